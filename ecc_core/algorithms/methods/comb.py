"""The signed comb, for the generator."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ...ir.recoding import Recoding, ScalarBit
from ...ir.trace import Node, Pair, Triple
from ...model.curve import Curve, Point
from ..forms.form import ProjectiveForm
from .method import SubgroupMethod


class CombTable(NamedTuple):
    teeth: int
    spacing: int
    entries: tuple[Point, ...]
    """By the index of a digit."""
    start: Point | None


@dataclass(frozen=True)
class Comb(SubgroupMethod):
    """A doubling and an addition for every ``teeth`` bits, from a table of 2^(teeth - 1) points.

    See Lim and Lee, "More flexible exponentiation with precomputation" (CRYPTO 1994); and for its
    signs, Hamburg, "Fast and compact elliptic-curve cryptography" (2012), section 3.3.

    The D bits of k are laid out in rows, one for each tooth, and each column is a signed digit.
    With each bit standing for +1 or -1, they spell 2k - (2^D - 1). So the table holds multiples of
    G / 2, and the sum starts from the point that the doublings turn into (2^D - 1) G / 2. That
    needs no arithmetic on k.

    Every point is a multiple of G, so of odd order, and the form's sums are complete on those: the
    running sum may meet an entry, its negative or infinity. Only an entry may not be infinity. One
    can be on a toy curve, which then gets fewer teeth.
    """

    teeth: int

    def suits(self, curve: Curve, bits: int) -> bool:
        return self.table(curve, bits) is not None

    def table(self, curve: Curve, bits: int) -> CombTable | None:
        """The table with the fewest steps, and the fewest teeth that take no more."""
        most = min(self.teeth, bits // 2, curve.field.m - 1)  # A register holds a digit and parity.
        spacings = (-(-bits // teeth) for teeth in range(most, 1, -1))
        return next(filter(None, (_table(curve, -(-bits // s), s) for s in spacings)), None)

    def multiply(self, form: ProjectiveForm, k: Node, point: Pair, bits: int) -> Triple:
        return self.multiply_each(form, [k], bits)[0]

    def multiply_each(
        self, form: ProjectiveForm, scalars: Sequence[Node], bits: int
    ) -> list[Triple]:
        """By one scalar, or by two at once: each sum's products then fill the other's gaps."""
        t, table = form.tracer, self.table(form.curve, bits)
        assert table is not None
        words = list(zip(*map(form.constant_entry, table.entries), strict=True))
        columns = (
            range(column, table.teeth * table.spacing, table.spacing)
            for column in reversed(range(table.spacing))
        )
        recoding = Recoding(
            tuple(
                tuple(i < bits and ScalarBit(i, earlier) for i in each)
                for each in columns
                for earlier in (True, False)[-len(scalars) :]
            )
        )

        def step(*state: Node) -> list[Node]:
            updated: list[Node] = []
            for total in _triples(state):
                digit = t.next_digit(recoding)
                entry = [t.look_up(each, digit) for each in words]
                updated += form.double_and_add(total, entry, t.is_negative(digit))
            return updated

        for k in scalars:
            t.scan(k)
        with t.phase("comb"):
            start = form.randomised(form.known_point(table.start)) * len(scalars)
            # A prime curve's step is long, and all of the next one waits for its last products.
            overlaps = t.field.kind == "binary" or form.formulas.is_batched
            return _triples(t.repeat(table.spacing, step, *start, overlaps=overlaps))


def _triples(values: Sequence[Node]) -> list[Triple]:
    return list(zip(values[::3], values[1::3], values[2::3], strict=True))


@lru_cache(maxsize=32)
def _table(curve: Curve, teeth: int, spacing: int) -> CombTable | None:
    """None if an entry is infinity."""
    n = curve.order
    half = curve.multiply(pow(2, -1, n), curve.generator)
    rows = [half]
    for _ in range(teeth - 1):
        rows.append(curve.multiply(1 << spacing, rows[-1]))
    entries = signed_sums(curve, rows)
    start = curve.multiply(((1 << teeth * spacing) - 1) * pow(2, -spacing, n) % n, half)
    return CombTable(teeth, spacing, entries, start) if entries else None


def signed_sums(curve: Curve, rows: Sequence[Point | None]) -> tuple[Point, ...] | None:
    """The last point, plus or minus each other: by a digit's index. None if one is infinity."""
    *lower, lowest = rows
    for row in lower:
        lowest = curve.add(lowest, curve.negate(row))
    entries = [lowest]
    for row in lower:  # Setting a bit turns its row's -1 into +1.
        twice = curve.add(row, row)
        entries += [curve.add(entry, twice) for entry in entries]
    finite = tuple(filter(None, entries))
    return finite if len(finite) == len(entries) else None
