"""How an integer product is cut into DSP blocks."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

from .tree_shape import Span, levels, stages

_LIMBS = {"ecp5": (17, 17)}
_XILINX_LIMBS = (17, 24)  # Each has a sign bit beside it, which makes 18 x 25.


def _limbs(bits: int, size: int) -> list[Span]:
    """The limbs of a signed word. The last one has the sign."""
    starts = range(0, bits, size)
    return [Span(i, bits + 1 if i == starts[-1] else i + size) for i in starts]


@dataclass(frozen=True)
class Tiling:
    """A product of signed integers, whose widths are given without their signs.

    ``a`` is taken in so many ``segments``, one in each cycle. The timing is that of every target.
    """

    a_bits: int
    b_bits: int
    segments: int
    limb_bits: tuple[int, int] | None = None
    """In place of a DSP block's, for a miniature."""

    @classmethod
    def within(cls, a_bits: int, b_bits: int, dsps: int) -> "Tiling | None":
        """The quickest that needs at most so many blocks."""
        options = (cls(a_bits, b_bits, n) for n in range(1, a_bits // min(_XILINX_LIMBS) + 2))
        return next((tiling for tiling in options if tiling.dsps() <= dsps), None)

    @property
    def segment_bits(self) -> int:
        return -(-self.a_bits // self.segments)

    def limbs(self, target: str = "xc7") -> tuple[list[Span], list[Span]]:
        """Those of a segment and those of b. A block multiplies one of each."""
        sizes = self.limb_bits or _LIMBS.get(target, _XILINX_LIMBS)
        ways = (
            (_limbs(self.segment_bits, s), _limbs(self.b_bits, t)) for s, t in (sizes, sizes[::-1])
        )
        return min(ways, key=lambda way: len(way[0]) * len(way[1]))

    def dsps(self, target: str = "xc7") -> int:
        a, b = self.limbs(target)
        return len(a) * len(b)

    def tiles(self, target: str) -> list[Span]:
        return [Span(a.start + b.start, a.stop + b.stop) for a, b in product(*self.limbs(target))]

    @cached_property
    def tree_stages(self) -> int:
        return stages(max(levels(self.tiles(target)) for target in ("xc7", "ecp5")))

    @property
    def latency(self) -> int:
        """Registers come before and after the blocks, in the tree, and after each segment."""
        return 2 + self.tree_stages + self.segments
