"""The shape of the modular multiplier that fits a budget of DSP blocks.

It takes any two signed integers of the register file's width. It multiplies a by a digit of b, or
by all of b; reduces; and carries what remains into the next digit's step.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

from ..errors import DesignError
from ..model.bounds import Bounds
from .fold import Fold
from .tiling import Tiling
from .tree_shape import sum_latency


@dataclass(frozen=True)
class Montgomery:
    """(t - q p) / 2^digit, where q is the one below 2^digit that makes this whole.

    See Montgomery, "Modular multiplication without trial division" (1985).
    """

    inverse: int
    """The inverse of p, modulo 2^digit: q is t times this."""
    quotient: Tiling
    multiple: Tiling


@dataclass(frozen=True)
class MultiplierShape:
    p: int
    width: int
    """The bits of an operand and of the result, the sign included."""
    steps: int
    product: Tiling
    reduction: Fold | Montgomery

    @property
    def streams(self) -> bool:
        """Whether Montgomery's three products overlap, each taking the digits of the one before."""
        return self.steps == 1 and isinstance(self.reduction, Montgomery)

    @property
    def digit(self) -> int:
        """The bits that a step takes of b; and that it drops, in Montgomery's reduction."""
        product = self.product
        return product.segments * product.segment_bits if self.streams else product.b_bits

    @property
    def limb_bits(self) -> int:
        return self.product.limb_bits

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
    def total_bits(self) -> int:
        """With several steps: those of a step's product, plus what the step before has left."""
        return self.width + self.digit + 2

    @property
    def carrying(self) -> int:
        """The cycles in which those two are added."""
        return sum_latency(2, self.total_bits, self.limb_bits)

    @property
    def subtracting(self) -> int:
        """The cycles in which Montgomery's reduction takes q p from t."""
        if self.streams:
            addends = self.tilings[-1].top_addends + 2
            return sum_latency(addends, self.product.segment_bits + self.width, self.limb_bits)
        return sum_latency(2, self.total_bits - self.digit, self.limb_bits)

    @property
    def reducing(self) -> int:
        """The cycles from a whole product to its reduction, unless that ``streams``."""
        if isinstance(self.reduction, Fold):
            return self.reduction.latency(self.limb_bits)
        return self.reduction.quotient.latency + self.reduction.multiple.latency + self.subtracting

    @property
    def period(self) -> int:
        """The cycles of a step."""
        busiest = max(tiling.segments for tiling in self.tilings)
        return busiest if self.steps == 1 else max(busiest, self.carrying + self.reducing)

    @property
    def interval(self) -> int:
        return self.steps * self.period

    @property
    def latency(self) -> int:
        if self.streams:
            product, quotient, multiple = self.tilings
            digits = product.digit_latency + quotient.digit_latency
            return 1 + digits + multiple.top_latency + self.subtracting
        # With several steps, there are registers for the operands and for the digit.
        stepping = 2 + (self.steps - 1) * self.period + self.carrying if self.steps > 1 else 0
        return stepping + self.product.latency + self.reducing


@lru_cache(maxsize=256)
def multiplier_shape(p: int, width: int, dsps: int, digit: int | None) -> MultiplierShape:
    """With this digit; or, for None, in the fewest steps that the budget allows."""
    folds = Fold.of(p, 2 * width) is not None
    # Montgomery's scale has to be large enough to bring any product down to about p.
    bits = width - 1 if folds else 2 * width - 1 - p.bit_length()
    for size in [min(digit, bits)] if digit else [-(-bits // n) for n in range(1, bits + 1)]:
        steps = -(-bits // size)
        shape = (_folding if folds else _montgomery)(p, width, steps, size, dsps)
        if shape:
            return shape
    raise DesignError(f"a digit of {digit} bits needs more than {dsps} DSPs: raise --dsps")


def _folding(p: int, width: int, steps: int, digit: int, dsps: int) -> MultiplierShape | None:
    product = Tiling.within(width - 1, digit, dsps)
    fold = product and Fold.of(p, width + digit + 1 + (steps > 1))
    return MultiplierShape(p, width, steps, product, fold) if product and fold else None


def _montgomery(p: int, width: int, steps: int, digit: int, dsps: int) -> MultiplierShape | None:
    """Each of its three products has a third of the blocks."""
    if steps > 1:
        sizes = (width - 1, digit), (digit, digit), (p.bit_length(), digit)
        product, quotient, multiple = (Tiling.within(*size, dsps // 3) for size in sizes)
        if not (product and quotient and multiple):
            return None
        reduction = Montgomery(pow(p, -1, 1 << digit), quotient, multiple)
        return MultiplierShape(p, width, steps, product, reduction)
    # The quotient's constant is the widest factor, and whole segments may make it wider still.
    fitting = Tiling.within(digit, digit, dsps // 3)
    for segments in range(fitting.segments, digit + 1) if fitting else ():
        shape = streaming_shape(p, width, Tiling(digit, width - 1, segments))
        if all(tiling.dsps() <= dsps // 3 for tiling in shape.tilings):
            return shape
    return None


def streaming_shape(p: int, width: int, product: Tiling) -> MultiplierShape:
    """Montgomery's in one step. The other two products have the same segments as this one."""
    digit = product.segments * product.segment_bits
    reduction = Montgomery(pow(p, -1, 1 << digit), replace(product, b_bits=digit), product)
    return MultiplierShape(p, width, 1, product, reduction)
