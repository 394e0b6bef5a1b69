"""The shape of a modular multiplier by Karatsuba's method, on DSP blocks.

The operands are cut into 2^levels *digits*, as polynomials with no carry between them. Each level
makes a product from three of half the length, down to *leaves*, which multiply two digits by the
schoolbook. The upper levels may take their three in turns, on one copy of what is below them.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from ..model.bounds import Bounds
from .fold import Fold
from .tiling import BLOCK_STAGES, Factor, blocks_of
from .tree_shape import CARRY_STAGES, LIMB_BITS, Span, levels

_MOST_DIGIT_BITS = 72  # A carry crosses a digit in one cycle.
_MOST_LEVELS = 4
_MOST_IN_TURNS = 2

JOINING_STAGES = 2
"""Each level subtracts in two steps."""


@dataclass(frozen=True)
class KaratsubaShape:
    """A multiplier for signed integers of ``width`` bits, whose product is reduced by a ``fold``.

    Attributes
    ----------
    in_turns : how many of the ``levels`` take turns.
    block : in place of a DSP block's factors, for a miniature.
    """

    p: int
    width: int
    levels: int
    in_turns: int
    limb_bits: int = LIMB_BITS
    block: tuple[Factor, Factor] | None = None

    scale = 1

    @property
    def digit_bits(self) -> int:
        """The bits of each digit. The highest has a sign above those."""
        return -(-(self.width - 1) // (1 << self.levels))

    @property
    def leaf_bits(self) -> int:
        """The bits of a leaf's factors, without a sign: each level may add two digits."""
        return self.digit_bits + self.levels

    def factors(self, target: str) -> tuple[list[Span], list[Span]]:
        """The parts of a leaf's two factors. A block multiplies one of each."""
        first, second = self.block or blocks_of(target)
        return first.cut(self.leaf_bits), second.cut(self.leaf_bits)

    def has_square_blocks(self, target: str) -> bool:
        """Whether the DSP blocks are square, as the ECP5's, with no adders to sum their rows."""
        first, second = self.block or blocks_of(target)
        return first == second

    def dsps(self, target: str = "xc7") -> int:
        first, second = self.factors(target)
        return len(first) * len(second) * 3 ** (self.levels - self.in_turns)

    @property
    def leaf_latency(self) -> int:
        """A leaf's cycles, alike on every target. Xilinx's blocks sum each row, a block in each
        cycle. The ECP5's give a row for each diagonal, after a further register."""
        (chained, rows), (across, down) = self.factors("xc7"), self.factors("ecp5")
        diagonals = len(across) + len(down) - 1
        return BLOCK_STAGES + max(len(chained) + levels(len(rows)), 1 + levels(diagonals))

    @property
    def interval(self) -> int:
        return 3**self.in_turns

    @property
    def carrying(self) -> int:
        """The cycles that make one number of the product's digits.

        A digit overlaps the next by a few bits for each level. In a miniature, that is more than
        the next has, and further adders pass it on.
        """
        return CARRY_STAGES + (self.digit_bits < self.overlap_bits) * levels(self.overlap_bits)

    @property
    def overlap_bits(self) -> int:
        """The most by which a digit of the product is longer than one of an operand."""
        return 4 * self.levels + 8

    @property
    def product_bits(self) -> int:
        """The bits of the product, with a bias that makes each digit but the highest positive."""
        biased = ((2 << self.levels) - 1) * self.digit_bits + self.overlap_bits + 2
        return max(2 * self.width, biased)

    @cached_property
    def fold(self) -> Fold:
        fold = Fold.of(self.p, self.product_bits)
        assert fold, "the prime has to be near a power of two"
        return fold

    @property
    def latency(self) -> int:
        """A level in turns has registers for its operands, and waits for its other two turns."""
        own = self.levels * (1 + JOINING_STAGES) + max(self.in_turns, 1) + self.interval - 1
        return own + self.leaf_latency + self.carrying + self.fold.latency(self.limb_bits)

    @property
    def bounds(self) -> Bounds:
        """What the result stays within. The fold has a further constant, from 0 to p - 1."""
        return self.fold.bounds.plus(1, Bounds(0, self.p - 1))


@lru_cache(maxsize=256)
def karatsuba_shape(p: int, width: int, dsps: int) -> KaratsubaShape | None:
    """The quickest within so many blocks of Xilinx 7. None if there is none, or p has no fold."""
    if not Fold.of(p, 2 * width):
        return None
    shapes = (
        KaratsubaShape(p, width, count, in_turns)
        for in_turns in range(_MOST_IN_TURNS + 1)
        for count in range(max(in_turns, 1), _MOST_LEVELS + 1)
    )
    # Shorter digits would leave the blocks half empty, and only add to the adders.
    sized = (s for s in shapes if _MOST_DIGIT_BITS // 3 < s.digit_bits <= _MOST_DIGIT_BITS)
    return next((shape for shape in sized if shape.dsps() <= dsps), None)
