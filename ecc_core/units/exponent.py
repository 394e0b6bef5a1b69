"""The bits of a constant exponent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Const, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import ExponentBit, Function
from ..ir.unit import Context, Cost, Timing, Unit
from ..rtl.logic import index_width
from ..rtl.lookahead import Lookahead
from ..rtl.targets import LUT_SIZES


@dataclass(frozen=True, kw_only=True)
class ExponentUnit(Unit):
    """A counter, and a table of one constant's bits."""

    exponent: int

    def timing(self, function: Function, context: Context) -> Timing | None:
        return Timing(0) if function == ExponentBit(self.exponent) else None

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        return Cost(8 + self.exponent.bit_length() / 2 ** LUT_SIZES[context.target])

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return ExponentReader(self.exponent, batched=context.lanes > 1)


class ExponentReader(wiring.Component):
    """``flag`` is a bit of the exponent: the lowest at ``begin``. ``start`` moves on, and round.

    If it is ``batched``, every lane reads the same bit, and only the last moves on.
    """

    def __init__(self, exponent: int, *, batched: bool = False) -> None:
        self._exponent, self._batched = exponent, batched
        inputs = ["begin", "start", *["last_lane"] * batched]
        super().__init__({name: In(1) for name in inputs} | {"flag": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        exponent = Const(self._exponent)
        index = Lookahead(m, index_width(len(exponent)), "index")
        moves = self.start & self.last_lane if self._batched else self.start
        with m.If(self.begin | moves & (index.now == len(exponent) - 1)):
            m.d.comb += index.next.eq(0)
        with m.Elif(moves):
            m.d.comb += index.next.eq(index.now + 1)
        m.d.comb += self.flag.eq(exponent.bit_select(index.now, 1))
        return m
