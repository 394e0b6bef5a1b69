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
from ..rtl.ring import Ring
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
        return ExponentReader(self.exponent, context.lanes)


class ExponentReader(wiring.Component):
    """``flag`` is a bit of the exponent: the lowest at ``begin``. ``start`` moves on, and round."""

    def __init__(self, exponent: int, lanes: int) -> None:
        self._exponent, self._lanes = exponent, lanes
        super().__init__({"begin": In(1), "start": In(1), "flag": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        exponent = Const(self._exponent)
        index = Ring(m, self._lanes, index_width(len(exponent)), "index")
        with m.If(self.begin | self.start & (index.now == len(exponent) - 1)):
            m.d.comb += index.next.eq(0)
        with m.Elif(self.start):
            m.d.comb += index.next.eq(index.now + 1)
        m.d.comb += self.flag.eq(exponent.bit_select(index.now, 1))
        return m
