"""The adder for GF(p) that reduces nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Module, Mux
from amaranth.lib import wiring

from ..ir.functions import Add, Correct, Function
from ..ir.unit import Context, Cost
from ..model.bounds import Bounds
from ..rtl.adder_tree import plus
from ..rtl.logic import delay, named
from ..rtl.targets import LUT_SIZES
from .adding import ADDER_MODE, AdderPorts, AddingUnit


@dataclass(frozen=True, kw_only=True)
class LazyAdderUnit(AddingUnit):
    """It takes signed integers, and its result's bounds are the sum of its operands'."""

    lazy = True
    sums = (Add(1), Add(-1), Add(2), Add(-2), Correct(-1), Correct(0))

    def bounds(self, function: Function, context: Context, *operands: Bounds) -> Bounds:
        assert isinstance(function, Add | Correct)
        a, b = operands
        if isinstance(function, Add):
            return a.plus(function.factor, b)
        negative, others = Bounds(a.low, min(a.high, -1)), Bounds(max(a.low, 0), a.high)
        cases = (negative, 1), (others, function.factor)
        return Bounds.covering(e.plus(factor, b) for e, factor in cases if e.low <= e.high)

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        size = LUT_SIZES[context.target]
        per_bit = (1 if size == 6 else 3) + 1 / (size - 1)
        return Cost(per_bit * context.width, depth=6, carry=context.width)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return LazyAdder(context.width)


class LazyAdder(AdderPorts):
    """Adds signed integers."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        mode, negative = ADDER_MODE(self.mode), self.a[-1]
        a, b = delay(m, self.a, "a"), delay(m, self.b, "b")
        subtract = delay(m, mode.subtract & ~(mode.correct & negative), "subtract")
        skip = delay(m, mode.correct & ~mode.subtract & ~negative, "skip")
        double = delay(m, mode.double, "double")
        term = named(m, "term", Mux(skip, 0, Mux(double, b.shift_left(1), b))[: len(b)])
        m.d.comb += self.result.eq(plus(a, term, len(a), subtract))
        compare = delay(m, mode.compare, "compare")
        m.d.comb += self.flag.eq(Mux(compare, self.result[-1], a == 0))
        return m
