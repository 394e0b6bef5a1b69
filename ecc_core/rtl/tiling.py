"""How an integer product is cut into DSP blocks, and how large the limbs of its sums get."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

from .tree_shape import LIMB_BITS, Span, levels, rows, stages, sum_latency


class Factor(NamedTuple):
    """The bits that an input of a DSP block takes: of a signed number, with its sign."""

    unsigned: int
    signed: int

    def cut(self, bits: int) -> list[Span]:
        """The parts of a signed word, of so many bits and a sign. The last part has the sign."""
        count = 1 + max(0, -(-(bits + 1 - self.signed) // self.unsigned))
        edges = [*range(0, count * self.unsigned, self.unsigned), bits + 1]
        return [Span(*pair) for pair in pairwise(edges)]


_XILINX_BLOCK = Factor(17, 18), Factor(24, 25)
_BLOCKS = {"ecp5": (Factor(18, 18), Factor(18, 18))}

BLOCK_STAGES = 2
"""A block has registers at its inputs and at its product."""


def blocks_of(target: str) -> tuple[Factor, Factor]:
    """The two factors of a target's DSP block."""
    return _BLOCKS.get(target, _XILINX_BLOCK)


@dataclass(frozen=True)
class Tiling:
    """A product of signed integers, whose widths are given without their signs.

    ``a`` is taken in so many ``segments``, one in each cycle. The blocks multiply a segment by b,
    which gives a *row*. The rows are accumulated in limbs that pass no carries, and each row
    completes one segment's worth of the product: a *digit*. The timing is that of every target.
    """

    a_bits: int
    b_bits: int
    segments: int
    limb_bits: int = LIMB_BITS
    block: tuple[Factor, Factor] | None = None
    """In place of a DSP block's, for a miniature."""

    @classmethod
    def within(cls, a_bits: int, b_bits: int, dsps: int) -> "Tiling | None":
        """The quickest within so many blocks, whose digits have two limbs at most."""
        fewest, most = -(-a_bits // (2 * LIMB_BITS)), a_bits // min(_XILINX_BLOCK).unsigned + 1
        options = (cls(a_bits, b_bits, n) for n in range(fewest, most + 1))
        return next((tiling for tiling in options if tiling.dsps() <= dsps), None)

    @property
    def segment_limbs(self) -> int:
        return -(-self.a_bits // (self.segments * self.limb_bits))

    @property
    def segment_bits(self) -> int:
        """The bits of a segment: a whole number of limbs, by which the accumulator moves down."""
        return -(-self.a_bits // (self.segments * self.segment_limbs)) * self.segment_limbs

    def factors(self, target: str = "xc7") -> tuple[list[Span], list[Span]]:
        """The parts of a segment and those of b. A block multiplies one of each."""
        block = self.block or blocks_of(target)
        ways = ((s.cut(self.segment_bits), t.cut(self.b_bits)) for s, t in (block, block[::-1]))
        return min(ways, key=lambda way: len(way[0]) * len(way[1]))

    def dsps(self, target: str = "xc7") -> int:
        a, b = self.factors(target)
        return len(a) * len(b)

    def tiles(self, target: str) -> list[Span]:
        return [Span(a.start + b.start, a.stop + b.stop) for a, b in product(*self.factors(target))]

    @cached_property
    def addends(self) -> int:
        """The most that a row has, a constant among them."""
        return max(len(rows(self.tiles(target))) for target in ("xc7", "ecp5")) + 1

    @property
    def bias_bit(self) -> int:
        """The accumulator holds this power of two more than its sum, so that no limb is signed."""
        return self.segment_bits + self.b_bits + 4

    @property
    def limbs(self) -> list[Span]:
        """The accumulator's."""
        size = self.segment_bits // self.segment_limbs
        return [Span(start, start + size) for start in range(0, self.bias_bit + 1, size)]

    @property
    def overflow_bits(self) -> int:
        """The bits by which a limb of the accumulator can outgrow its span, and those of the carry
        from one digit into the next. A limb has taken in the bias, and every row's addends."""
        return (self.segments * self.addends + 1).bit_length()

    @property
    def tree_stages(self) -> int:
        return stages(levels(self.addends))

    @property
    def row_latency(self) -> int:
        """Cycles from a segment in its register to its row in the accumulator."""
        return BLOCK_STAGES + self.tree_stages + 1

    @property
    def digit_latency(self) -> int:
        """Cycles from a segment to its digit of the product."""
        return self.row_latency + 1

    @property
    def top_latency(self) -> int:
        """From the first segment's being in its register to the last row's being accumulated.

        The accumulator then has the *top* of the product: the last digit, and all above it.
        """
        return self.row_latency + self.segments - 1

    @property
    def top_bits(self) -> int:
        return self.segment_bits + self.b_bits + 2

    @cached_property
    def top_addends(self) -> int:
        """The accumulator's limbs overlap each other, and the last digit's carry the lowest."""
        overflows = (Span(span.stop, span.stop + self.overflow_bits) for span in self.limbs)
        return len(rows([Span(0, self.overflow_bits), *overflows])) + 1

    @property
    def joining(self) -> int:
        """The cycles that bring the top out of its redundant form."""
        return sum_latency(self.top_addends, self.top_bits, self.limb_bits)

    @property
    def latency(self) -> int:
        """From the operands to their whole product."""
        return 1 + self.top_latency + self.joining
