"""A design of your own, for any binary curve: a multiplier, a formula and a scalar method.

python examples/own_design.py
ecc-core mul --curve B-163 --scalar 1234 --design examples/own_design.py
"""

from pathlib import Path
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ecc_core import BinaryField, Simulator, report
from ecc_core.extend import (
    CustomMultiplier,
    Ladder,
    Method,
    Multiple,
    check_conformance,
    new_design,
)
from ecc_core.units import Reducer

Pair = tuple[Any, Any]  # two traced elements of the field


class Schoolbook(wiring.Component):
    """Adds up a copy of a for each bit of b, and reduces that in the next cycle."""

    def __init__(self, field: BinaryField) -> None:
        self._field = field
        super().__init__({"a": In(field.m), "b": In(field.m), "result": Out(field.m)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.reducer = reducer = Reducer(self._field)
        a, b, product = Signal.like(self.a), Signal.like(self.b), Signal.like(reducer.i)
        rows = [Mux(bit, a, 0).shift_left(i) for i, bit in enumerate(b)]
        while len(rows) > 1:  # A tree keeps the logic shallow, and Amaranth's recursion too.
            rows = [*rows[2:], rows[0] ^ rows[1]]
        m.d.sync += [a.eq(self.a), b.eq(self.b), product.eq(rows[0])]
        m.d.comb += [reducer.i.eq(product), self.result.eq(reducer.o)]
        return m


class SchoolbookMultiplier(CustomMultiplier):
    def build(self, field: BinaryField) -> Schoolbook:
        return Schoolbook(field)

    def latency(self, field: BinaryField) -> int:
        return 2

    def interval(self, field: BinaryField) -> int:
        return 1

    def luts(self, field: BinaryField) -> int:
        return field.m**2 // 2


def double(form: Any, point: Pair) -> Pair:
    """2P = ((X^2 + sqrt(b) Z^2)^2, X^2 Z^2), for P = (X, Z)."""
    curve, (x, z) = form.curve, point
    sqrt_b = form.constant(curve.field.square(curve.b, curve.field.m - 1))
    return (x.square() + sqrt_b * z.square()).square(), x.square() * z.square()


class AffineAlways(Method):
    """Doubles and adds for every bit, in affine coordinates. It is slow, but easy to follow.

    A third coordinate is 1 for a finite point, and 0 for infinity.
    """

    def multiply(self, form: Any, point: Pair, bits: int) -> Multiple:
        t, zero, one = form.tracer, form.constant(0), form.constant(1)

        def step(x: Any, y: Any, finite: Any) -> tuple[Any, ...]:
            twice, vanishes = form.double((x, y))
            finite = t.select(vanishes, zero, finite)
            total, same_x, opposite_y = form.add(twice, point)
            survives = t.select(same_x, t.select(opposite_y, zero, one), one)
            added = t.pick(t.is_zero(finite), (*point, one), (*total, survives))
            return t.pick(t.next_bit(), added, (*twice, finite))

        x, y, finite = t.repeat(bits, step, zero, zero, zero)
        return Multiple(z=finite, denominator=one, affine=lambda inverse: (x, y))


DESIGN = new_design(
    "schoolbook",
    "binary",
    multiplier=SchoolbookMultiplier(),
    method=Ladder(double=double),
    methods={"sign": AffineAlways()},
)

if __name__ == "__main__":
    toy = Path(__file__).with_name("toy.toml")
    with Simulator(toy, DESIGN) as core:
        assert core.multiply(5).point == core.curve.multiply(5, core.curve.generator)
    figures = report(toy, DESIGN)
    print(f"{figures.cycles} cycles, and {figures.area.luts} LUTs by {figures.area.tool}")
    print(*check_conformance(DESIGN), sep="\n")
