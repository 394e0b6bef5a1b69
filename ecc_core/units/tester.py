"""Tests on the bits of a word."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Function, InRange, IsNegative, Parity
from ..ir.unit import Context, Cost, Port, Timing, Unit
from ..rtl.logic import delay, held, in_range, index_width, mux_tree, named, parity
from ..rtl.targets import target_luts

_STAGES = 3  # the operand, its groups of bits, and the flag


@dataclass(frozen=True, kw_only=True)
class TesterUnit(Unit):
    """``InRange``, ``Parity`` and ``IsNegative``, in three cycles."""

    name: str = "tester"

    def timing(self, function: Function, context: Context) -> Timing | None:
        if not isinstance(function, InRange | Parity | IsNegative):
            return None
        # A flag has to outlast a wait for a unit in lockstep, so a lone job's tests do not overlap.
        return Timing(
            _STAGES, (Port("a"),), interval=1 if context.lanes > 1 else _STAGES, holds=True
        )

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        return Cost(target_luts(0.8 * context.operand_bits, context.target))

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return Tester(context.operand_bits, context.order, functions)


class Tester(wiring.Component):
    """Says whether a word is a valid scalar or a negative digit, or gives a parity of its bits.

    It takes ``a`` and ``mode``, an index into ``functions``, with ``start``. ``flag`` comes
    three cycles later, and holds until the next start reaches it.
    """

    def __init__(self, width: int, order: int, functions: Sequence[Function]) -> None:
        self._order, self._functions = order, functions
        inputs = {"start": In(1), "a": In(width), "mode": In(index_width(len(functions)))}
        super().__init__({**inputs, "flag": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        a, mode = held(m, "a", self.a, self.start), held(m, "mode", self.mode, self.start)

        def test(function: Function) -> Value:
            if isinstance(function, Parity):
                return parity(m, named(m, "masked", a & function.mask))
            if function == IsNegative():
                return delay(m, a[0], "negative")
            return in_range(m, a, self._order)

        flags = list(map(test, self._functions))
        flag = mux_tree(delay(m, mode, "mode"), flags)
        m.d.comb += self.flag.eq(delay(m, flag, "flag"))
        return m
