"""The shape of the modular multiplier that fits a budget of DSP blocks.

It takes any two signed integers of the register file's width. It multiplies a by a digit of b, or
by all of b; reduces; and carries what remains into the next digit's step.
"""

from dataclasses import dataclass
from functools import lru_cache

from ..errors import DesignError
from ..model.bounds import Bounds
from .fold import Fold
from .tiling import Tiling


@dataclass(frozen=True)
class Montgomery:
    """(t - q p) / 2^digit, where q is the one below 2^digit that makes this whole.

    See Montgomery, "Modular multiplication without trial division" (1985).
    """

    inverse: int
    """Of p, modulo 2^digit: q is t times this."""
    quotient: Tiling
    multiple: Tiling

    @property
    def latency(self) -> int:
        return self.quotient.latency + self.multiple.latency + 1


@dataclass(frozen=True)
class MultiplierShape:
    p: int
    width: int
    """The bits of an operand and of the result, the sign included."""
    steps: int
    product: Tiling
    reduction: Fold | Montgomery

    @property
    def digit(self) -> int:
        return self.product.b_bits

    @property
    def tilings(self) -> list[Tiling]:
        r = self.reduction
        return [self.product, *([r.quotient, r.multiple] if isinstance(r, Montgomery) else [])]

    @property
    def scale(self) -> int:
        """The result is congruent to a b / scale."""
        return 1 << self.steps * self.digit if isinstance(self.reduction, Montgomery) else 1

    @property
    def bounds(self) -> Bounds:
        """What the result stays within, whatever the operands."""
        if isinstance(self.reduction, Fold):
            return self.reduction.bounds
        # The result is (a b - Q p) / scale, for some Q from 0 to scale - 1.
        most = -(-(1 << 2 * self.width - 2) // self.scale)
        return Bounds(-most - self.p + 1, most)

    @property
    def period(self) -> int:
        """The cycles of a step."""
        busiest = max(tiling.segments for tiling in self.tilings)
        return busiest if self.steps == 1 else max(busiest, self.reduction.latency + 1, 2)

    @property
    def interval(self) -> int:
        return self.steps * self.period

    @property
    def latency(self) -> int:
        # With several steps, there are registers for the operands, the digit and the running sum.
        stepping = 3 + (self.steps - 1) * self.period if self.steps > 1 else 0
        return stepping + self.product.latency + self.reduction.latency


@lru_cache(maxsize=256)
def multiplier_shape(p: int, width: int, dsps: int, digit: int | None) -> MultiplierShape:
    """With this digit; or, for None, in the fewest steps that the budget allows."""
    folds = Fold.of(p, 2 * width) is not None
    # Montgomery's scale has to be large enough to bring any product down to about p.
    bits = width - 1 if folds else 2 * width - 1 - p.bit_length()
    for size in [min(digit, bits)] if digit else [-(-bits // n) for n in range(1, bits + 1)]:
        steps = -(-bits // size)
        product = Tiling.within(width - 1, size, dsps if folds else dsps // 3)
        if product is None:
            continue
        reduction: Fold | Montgomery | None = None
        if folds:
            reduction = Fold.of(p, width + size + 1 + (steps > 1))
        elif quotient := Tiling.within(size, size, dsps // 3):
            multiple = Tiling.within(p.bit_length(), size, dsps // 3)
            reduction = Montgomery(pow(p, -1, 1 << size), quotient, multiple) if multiple else None
        if reduction:
            return MultiplierShape(p, width, steps, product, reduction)
    raise DesignError(f"a digit of {digit} bits needs more than {dsps} DSPs: raise --dsps")
