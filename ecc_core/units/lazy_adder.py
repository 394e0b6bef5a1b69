"""The adder for GF(p) that reduces nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Module, Mux
from amaranth.lib import wiring

from ..ir.functions import Add, Correct, Function
from ..ir.unit import Context, Cost
from ..model.bounds import Bounds
from ..rtl.adder_tree import add_two
from ..rtl.fanout import Fanout
from ..rtl.logic import delay, named
from ..rtl.targets import LUT_SIZES, carrying_luts
from ..rtl.tree_shape import LIMB_BITS, limbs, sum_latency
from .adding import ADDER_MODE, AdderPorts, AddingUnit


@dataclass(frozen=True, kw_only=True)
class LazyAdderUnit(AddingUnit):
    """An adder of signed integers, whose result's bounds are the sum of its operands'."""

    limb_bits: int = LIMB_BITS

    lazy = True
    sums = (Add(1), Add(-1), Add(2), Add(-2), Correct(-1), Correct(0))

    def latency(self, context: Context) -> int:
        return 1 + sum_latency(2, context.width, self.limb_bits)

    def bounds(self, function: Function, context: Context, *operands: Bounds) -> Bounds:
        assert isinstance(function, Add | Correct)
        a, b = operands[:2]
        if isinstance(function, Add):
            return a.plus(function.factor, b)
        negative, others = Bounds(a.low, min(a.high, -1)), Bounds(max(a.low, 0), a.high)
        cases = (negative, 1), (others, function.factor)
        return Bounds.covering(e.plus(factor, b) for e, factor in cases if e.low <= e.high)

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        size = LUT_SIZES[context.target]
        per_bit = (1 if size == 6 else 3) + 1 / (size - 1)
        luts = per_bit * context.width + carrying_luts(context.width, context.target)
        return Cost(luts, depth=4, carry=min(context.width, self.limb_bits))

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return LazyAdder(context.width, self.limb_bits, context.packing, batched=context.lanes > 1)


class LazyAdder(AdderPorts):
    """Adds signed integers, limb by limb. Of ``c``, it takes the sign, a cycle before the rest.

    If it is ``batched``, it has no ``c``. No bypass delays ``a`` there, so its own sign is in time.
    """

    def __init__(self, width: int, limb_bits: int, target: str, *, batched: bool = False) -> None:
        self._limb_bits, self._target, self._batched = limb_bits, target, batched
        super().__init__(width, "ab" if batched else "abc")

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        mode, width = ADDER_MODE(self.mode), len(self.a)
        negative = self.a[-1] if self._batched else delay(m, self.c[-1], "negative")
        skips = mode.correct & ~mode.subtract & ~negative
        subtracts = mode.subtract & ~(mode.correct & negative)
        soon = named(m, "factor", Cat(~skips & ~mode.double, mode.double, subtracts))
        a, b = delay(m, self.a, "a"), delay(m, self.b, "b")
        factor = delay(m, soon, "factor")

        copies, parts = Fanout(width, self._target).copies(m, "factor", factor, soon), []
        for bits, (once, twice, subtract) in copies:
            part = Mux(once, b[bits], 0) | Mux(twice, b.shift_left(1)[bits], 0)
            parts.append(Mux(subtract, ~part, part))
        carry = copies[0][1][-1]
        total = add_two(m, "sum", a, Cat(parts), width, self._limb_bits, self._target, carry)
        m.d.comb += self.result.eq(total)

        cycles = sum_latency(2, width, self._limb_bits)
        nonzero = Cat(a[span.start : span.stop].any() for span in limbs(width, self._limb_bits))
        zero = delay(m, delay(m, nonzero, "nonzero") == 0, "zero", cycles - 1)
        compare = delay(m, mode.compare, "compare", 1 + cycles)
        m.d.comb += self.flag.eq(Mux(compare, self.result[-1], zero))
        return m
