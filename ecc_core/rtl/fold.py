"""Reduction by additions alone, for a prime that is near a power of two.

If p = 2^n - c, a bit of weight 2^(n + i) may be replaced by bits of weight c 2^i. For NIST's
primes, replacing until nothing is left above 2^n gives the sums of Solinas, "Generalized Mersenne
numbers" (1999). The result is congruent to the input, and within a stated range of a few times p.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from math import log2
from typing import NamedTuple

from ..model.bounds import Bounds
from ..model.primes import signed_digits
from ..model.runs import runs
from .tree_shape import Span, rows, sum_latency

_MOST_TERMS = 6  # in c
_MOST_GROWTH = 4  # bits above 2^n in the result
_MOST_ADDERS = 12  # as wide as p. Beyond that, Montgomery's reduction is smaller.


class Piece(NamedTuple):
    """Some bits of the input, to be added or subtracted ``shift`` places higher."""

    bits: Span
    shift: int
    sign: int

    @property
    def span(self) -> Span:
        return Span(self.bits.start + self.shift, self.bits.stop + self.shift)


@dataclass(frozen=True)
class Round:
    """One sum of pieces. A piece that reaches the input's sign bit is signed."""

    input_bits: int
    pieces: tuple[Piece, ...]
    bounds: Bounds

    def latency(self, limb_bits: int) -> int:
        """A constant is among its addends, which makes up for the pieces' signs."""
        addends = len(rows([piece.span for piece in self.pieces])) + 1
        return sum_latency(addends, self.bounds.bits, limb_bits)


@dataclass(frozen=True)
class Fold:
    rounds: tuple[Round, ...]

    @classmethod
    def of(cls, p: int, bits: int) -> "Fold | None":
        """The cheapest for a signed input of so many bits, or None if p has no good one."""
        n = round(log2(p))
        c = signed_digits((1 << n) - p)
        if len(c) > _MOST_TERMS:
            return None
        # Where c is short, its own overflow is cheaper to fold from the sum than from each piece.
        first = _round(n, c, bits, thorough=False)
        options = (
            cls((_round(n, c, bits, thorough=True),)),
            cls((first, _round(n, c, first.bounds.bits, thorough=True))),
        )
        good = (
            fold
            for fold in options
            if fold.bounds.bits <= n + _MOST_GROWTH + 1
            and fold.cost <= _MOST_ADDERS * max(n, bits // 2)
        )
        return min(good, key=lambda fold: fold.cost, default=None)

    @property
    def bounds(self) -> Bounds:
        return self.rounds[-1].bounds

    def latency(self, limb_bits: int) -> int:
        return sum(each.latency(limb_bits) for each in self.rounds)

    @property
    def cost(self) -> int:
        """The bits that are added up."""
        return sum(p.bits.stop - p.bits.start for r in self.rounds for p in r.pieces)


def _round(n: int, c: list[tuple[int, int]], bits: int, *, thorough: bool) -> Round:
    """Replace each bit from n up: once, or until what replaces it is below 2^n."""
    diagonals: dict[tuple[int, int], list[int]] = defaultdict(list)
    low = high = 0
    image = Counter({0: 1})  # what bit i stands for: a coefficient for each power of two
    for i in range(bits):
        if thorough or i == n:
            overflow = image.pop(n, 0)
            image.update({exponent: sign * overflow for exponent, sign in c})
        for exponent, coefficient in image.items():
            for more, sign in signed_digits(coefficient):
                diagonals[exponent + more - i, sign].append(i)
        weight = sum(coefficient << exponent for exponent, coefficient in image.items())
        weight *= -1 if i == bits - 1 else 1
        low, high = low + min(weight, 0), high + max(weight, 0)
        image = Counter({e + 1: coefficient for e, coefficient in image.items() if coefficient})

    pieces = []
    for (shift, sign), members in diagonals.items():
        # A bit can be on a diagonal more than once. Each time belongs to another run.
        remaining = Counter(members)
        while remaining:
            pieces += [Piece(Span(run.start, run.stop), shift, sign) for run in runs(remaining)]
            remaining -= Counter(remaining.keys())
    return Round(bits, tuple(pieces), Bounds(low, high))
