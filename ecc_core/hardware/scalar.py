"""The only place where the scalar is kept."""

from typing import Any

from amaranth import Cat, Const, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


class ScalarReader(wiring.Component):
    """Reads a scalar from its top bit down, with a zero before and after it.

    The scalar stays put and a multiplexer walks over it: a third of the LUTs of a shift register.

    Ports
    -----
    k : In(bits), taken while ``load`` is high.
    load : In(1)
    start : In(1), moves on to the next bit.
    flag : Out(1), whether the current bit differs from the one before.
    """

    def __init__(self, bits: int) -> None:
        super().__init__({"k": In(bits), "load": In(1), "start": In(1), "flag": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        k = Signal.like(self.k, name="scalar", reset_less=True)
        position = Signal(range(len(k) + 1), reset_less=True)
        previous = Signal(reset_less=True)
        current = Signal()
        m.d.comb += current.eq(Cat(Const(0, 1), k).bit_select(position, 1))
        m.d.comb += self.flag.eq(current ^ previous)
        with m.If(self.load):
            m.d.sync += [k.eq(self.k), position.eq(len(k)), previous.eq(0)]
        with m.Elif(self.start):
            m.d.sync += [position.eq(position - 1), previous.eq(current)]
        return m
