"""Tests on the bits of a word."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Function, InRange, Parity
from ..ir.unit import Context, Cost, Port, Timing, Unit
from ..rtl.logic import delay, held, in_range, index_width, mux_tree
from ..rtl.targets import target_luts


@dataclass(frozen=True, kw_only=True)
class TesterUnit(Unit):
    """``InRange`` and ``Parity``, in a cycle."""

    name: str = "tester"

    def timing(self, function: Function, context: Context) -> Timing | None:
        return (
            Timing(1, (Port("a"),), holds=True) if isinstance(function, InRange | Parity) else None
        )

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        return Cost(target_luts(0.8 * context.operand_bits, context.target), added_depth=2)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return Tester(context.operand_bits, context.order, functions, context.lanes)


class Tester(wiring.Component):
    """Says whether a word is a valid scalar, or gives the parity of some of its bits.

    It takes ``a`` and ``mode``, an index into ``functions``, with ``start``. ``flag`` comes
    ``latency`` cycles later, and holds until the next start reaches it.
    """

    def __init__(self, width: int, order: int, functions: Sequence[Function], latency: int) -> None:
        self._order, self._functions, self._latency = order, functions, latency
        inputs = {"start": In(1), "a": In(width), "mode": In(index_width(len(functions)))}
        super().__init__({**inputs, "flag": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        a, mode = held(m, "a", self.a, self.start), held(m, "mode", self.mode, self.start)
        flags = [
            (a & function.mask).xor() if isinstance(function, Parity) else in_range(a, self._order)
            for function in self._functions
        ]
        m.d.comb += self.flag.eq(delay(m, mux_tree(mode, flags), "flag", self._latency - 1))
        return m
