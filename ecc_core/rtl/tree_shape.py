"""The shape of a pipelined sum of many shifted words, which is added up limb by limb."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

LIMB_BITS = 48
"""The most bits in a limb. On an FPGA, a carry crosses so many in the time of two LUTs."""

CARRY_STAGES = 2
"""One finds the limbs that would pass a carry on. The other looks ahead, and adds."""


class Span(NamedTuple):
    """The bits of a number that a word or a limb takes up."""

    start: int
    stop: int

    @property
    def bits(self) -> int:
        return self.stop - self.start


def limbs(width: int, most_bits: int, start: int = 0) -> list[Span]:
    """The bits from ``start`` up to ``width``, in the fewest limbs, of nearly equal size."""
    count = -(-(width - start) // most_bits)
    edges = (start + i * (width - start) // count for i in range(count + 1))
    return [Span(*pair) for pair in pairwise(edges)]


def rows(spans: Sequence[Span]) -> list[list[int]]:
    """The words' indices, in the fewest rows in which none overlap. Each row is one addend."""
    packed: list[list[int]] = []
    for i in sorted(range(len(spans)), key=spans.__getitem__):
        row = next((r for r in packed if spans[r[-1]].stop <= spans[i].start), None)
        if row is None:
            packed.append([i])
        else:
            row.append(i)
    return packed


def levels(addends: int) -> int:
    """The depth of a tree of adders."""
    return (addends - 1).bit_length()


def stages(levels: int) -> int:
    """The registers of a tree that ends in one.

    They follow the odd levels. Two adders in a stage cost little more than one, as their carries
    ripple side by side; but the first stage has just one, since its operands come from afar.
    """
    return levels // 2 + 1


def sum_latency(addends: int, width: int, limb_bits: int) -> int:
    """The registers of a whole sum. The last of them holds its result."""
    if width <= limb_bits:
        return stages(levels(addends))
    # Each level adds a bit of overlap. If that outgrows a limb, a further level passes it on.
    depth, narrowest = levels(addends), min(span.bits for span in limbs(width, limb_bits))
    return stages(depth + (depth > narrowest)) + CARRY_STAGES
