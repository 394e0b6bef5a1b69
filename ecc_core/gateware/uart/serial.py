"""A UART with 8 data bits, no parity and 1 stop bit."""

from typing import Any

from amaranth import Cat, Const, Module, Signal
from amaranth.lib import cdc, stream, wiring
from amaranth.lib.wiring import In, Out

MIN_CYCLES_PER_BIT = 8
"""With fewer, the receiver no longer tolerates a sender whose clock is 2% off."""


def _bit_timer(m: Module, cycles_per_bit: float, running: Signal, *, first: float) -> Signal:
    """A strobe once a bit while ``running``, the first after ``first`` cycles.

    It is the carry of a phase accumulator, so the clock need not be a multiple of the baud rate.
    """
    width = int(cycles_per_bit).bit_length() + 10
    step = round((1 << width) / cycles_per_bit)
    start = max(0, round((1 << width) - first * step))
    phase, strobe = Signal(width, init=start), Signal()
    total = phase + step
    m.d.comb += strobe.eq(running & total[width])
    m.d.sync += phase.eq(total)
    with m.If(~running):
        m.d.sync += phase.eq(start)
    return strobe


class Receiver(wiring.Component):
    """Samples each bit in its middle. A byte with no stop bit, as in a break, is dropped.

    Ports
    -----
    rx : In(1), asynchronous.
    o : Out(stream of bytes). A line cannot wait: a byte that is not taken at once is lost.
    """

    rx: In(1, init=1)
    o: Out(stream.Signature(8))

    def __init__(self, cycles_per_bit: float) -> None:
        self._cycles_per_bit = cycles_per_bit
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        line, before, running = Signal(init=1), Signal(init=1), Signal()
        m.submodules.synchroniser = cdc.FFSynchronizer(self.rx, line, init=1)
        # The start bit is seen half a cycle late on average, and the strobe waits for an edge.
        sample = _bit_timer(m, self._cycles_per_bit, running, first=self._cycles_per_bit / 2 - 1)
        count = Signal(range(10))

        m.d.sync += [before.eq(line), self.o.valid.eq(0)]
        with m.If(~running):
            m.d.sync += [running.eq(before & ~line), count.eq(0)]
        with m.Elif(sample):
            m.d.sync += count.eq(count + 1)
            with m.If(count == 0):
                m.d.sync += running.eq(~line)  # It was a glitch if the line is high again.
            with m.Elif(count == 9):
                m.d.sync += [running.eq(0), self.o.valid.eq(line)]
            with m.Else():
                m.d.sync += self.o.payload.eq(Cat(self.o.payload[1:], line))
        return m


class Transmitter(wiring.Component):
    """Sends bytes back to back.

    Ports
    -----
    i : In(stream of bytes)
    tx : Out(1), from a register.
    """

    i: In(stream.Signature(8))
    tx: Out(1, init=1)

    def __init__(self, cycles_per_bit: float) -> None:
        self._cycles_per_bit = cycles_per_bit
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        running = Signal()
        advance = _bit_timer(m, self._cycles_per_bit, running, first=self._cycles_per_bit)
        rest = Signal(9)  # the bits still to send, the stop bit last

        m.d.comb += self.i.ready.eq(~running | advance & (rest == 0))
        with m.If(self.i.ready):
            m.d.sync += [running.eq(self.i.valid), self.tx.eq(~self.i.valid)]
            m.d.sync += rest.eq(Cat(self.i.payload, Const(1)))
        with m.Elif(advance):
            m.d.sync += [self.tx.eq(rest[0]), rest.eq(rest[1:])]
        return m
