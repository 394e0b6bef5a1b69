"""The comb in several blocks, for the generator of a prime Weierstrass curve."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ...ir.recoding import Recoding, ScalarBit
from ...ir.trace import Node, Pair, Triple
from ...model.curve import Curve, Point
from ...model.prime_curve import PrimeCurve
from ..forms import xyzz
from ..forms.prime import PrimeForm
from ..forms.weierstrass import WeierstrassForm
from .comb import signed_sums
from .method import SubgroupMethod

BLOCKS = 4
_SPLIT_TEETH = 2  # Four blocks with so many teeth fewer fill the same ROM as one.
_MOST_SPARE_BITS = 10  # of a scalar beyond the order. Each doubles the cases to rule out.
_PIECES = 3  # A signature has a reciprocal and two products to run beside the loop.

_Quadruple = tuple[Node, Node, Node, Node]


class BlockTables(NamedTuple):
    columns: int
    rows: tuple[range, ...]
    """For each block, the positions in the scalar of its teeth in the lowest column."""
    entries: tuple[tuple[Point, ...], ...]
    """By block, and by the index of a digit."""
    start: Point


@dataclass(frozen=True)
class BlockComb(SubgroupMethod):
    """Four additions for each doubling, from a table of 2^(teeth - 1) points in all.

    This is ``Comb`` with Lim and Lee's blocks: the scalar is cut in four, and each part has its own
    rows and its own table. A column's four points are added in pairs, while the column before is
    added to the total and that is doubled. So a deep multiplier has three chains of products to
    work on. The first block has one more column, whose point alone stands before the others.

    The formulas are not complete. But each point that they meet is a sum of signed powers of two
    times G / 2, so whether two can be equal or opposite is a question about the bits of n. The
    method suits a curve only if, for every scalar, none can. The last sum is a complete one.
    """

    teeth: int

    def suits(self, curve: Curve, bits: int) -> bool:
        return isinstance(curve, PrimeCurve) and self.tables(curve, bits) is not None

    def tables(self, curve: Curve, bits: int) -> BlockTables | None:
        teeth = self.teeth - _SPLIT_TEETH
        fits = 2 <= teeth <= bits // (2 * BLOCKS)
        has_few_cases = bits - curve.order.bit_length() <= _MOST_SPARE_BITS
        return _tables(curve, teeth, bits) if fits and has_few_cases else None

    def multiply(self, form: WeierstrassForm, k: Node, point: Pair, bits: int) -> Triple:
        t, one, tables = form.tracer, form.constant(1), self.tables(form.curve, bits)
        assert isinstance(form, PrimeForm)
        assert tables is not None
        order = [(0, tables.columns)]
        order += ((b, column) for column in reversed(range(tables.columns)) for b in range(BLOCKS))
        positions = ((row + column for row in tables.rows[block]) for block, column in order)
        recoding = Recoding(tuple(tuple(i < bits and ScalarBit(i) for i in p) for p in positions))

        def entry(block: int) -> _Quadruple:
            digit = t.next_digit(recoding)
            x, y = (t.look_up(each, digit) for each in zip(*tables.entries[block], strict=True))
            return x, t.select(t.is_negative(digit), -y, y), one, one

        def step(*state: Node) -> tuple[Node, ...]:
            total = xyzz.double(xyzz.add(*_halves(state)), form.a)
            return *total, *xyzz.add(xyzz.add(entry(0), entry(1)), xyzz.add(entry(2), entry(3)))

        t.scan(k)
        with t.phase("comb"):
            start = *map(form.constant, tables.start), one, one, *entry(0)
            overlaps = form.formulas.is_batched
            last = t.repeat(tables.columns, step, *start, overlaps=overlaps, pieces=_PIECES)
            return form.complete_sum(*map(xyzz.projective, _halves(last)))


def _halves(state: tuple[Node, ...]) -> tuple[_Quadruple, _Quadruple]:
    """The total, and the column that has yet to be added to it."""
    return (state[0], state[1], state[2], state[3]), (state[4], state[5], state[6], state[7])


@lru_cache(maxsize=32)
def _tables(curve: Curve, teeth: int, bits: int) -> BlockTables | None:
    """None if a point may be infinity, or a sum exceptional."""
    n, columns = curve.order, -(-(-(-bits // teeth) - 1) // BLOCKS)
    rows, length = [], 0
    for spacing in (columns + 1, *[columns] * (BLOCKS - 1)):
        rows.append(range(length, length := length + teeth * spacing, spacing))
    offset = (1 << length) - 1
    if any(_may_meet(*operands, n, bits) for operands in _sums(rows, columns, offset)):
        return None
    half = curve.multiply(pow(2, -1, n), curve.generator)
    entries = [signed_sums(curve, [curve.multiply(1 << i, half) for i in each]) for each in rows]
    start = curve.multiply(offset * pow(2, -columns, n) % n, half)
    finite = tuple(each for each in entries if each)
    return BlockTables(columns, tuple(rows), finite, start) if start and all(entries) else None


def _sums(rows: list[range], columns: int, offset: int) -> Iterator[tuple[int, int, int]]:
    """Each incomplete sum: a constant, and masks of the bits that its two operands stand for."""
    masks = [sum(1 << i for i in each) for each in rows]
    total, waiting = 0, masks[0] << columns
    for column in reversed(range(columns)):
        yield offset, total, waiting
        a, b, c, d = (mask << column for mask in masks)
        yield from ((0, a, b), (0, c, d), (0, a | b, c | d))
        total, waiting = total | waiting, a | b | c | d


def _may_meet(constant: int, first: int, second: int, n: int, bits: int) -> bool:
    """Whether the operands are equal or opposite for any scalar of so many bits.

    An operand is twice its set bits less its mask. Negating the second inverts its bits, which
    changes nothing among all scalars, but for the bits above theirs, which are always clear.
    """
    free = (first | second) & (1 << bits) - 1
    for sign in (1, -1):
        fixed = constant - free - (first & ~free) - sign * (second & ~free)
        if any(not ones & ~free for ones in range(-fixed * pow(2, -1, n) % n, 1 << bits, n)):
            return True
    return False
