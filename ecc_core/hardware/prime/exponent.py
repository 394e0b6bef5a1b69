"""The bits of a constant exponent."""

from typing import Any

from amaranth import Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


class ExponentReader(wiring.Component):
    """``flag`` is a bit of the exponent, the lowest first. ``start`` moves on, round and round."""

    def __init__(self, exponent: int) -> None:
        self._exponent = exponent
        super().__init__({"start": In(1), "flag": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        exponent = Const(self._exponent)
        index = Signal(range(len(exponent)))
        with m.If(self.start):
            m.d.sync += index.eq(Mux(index == len(exponent) - 1, 0, index + 1))
        m.d.comb += self.flag.eq(exponent.bit_select(index, 1))
        return m
