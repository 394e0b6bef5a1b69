"""A register that gives up a scalar bit by bit."""

from typing import Any

from amaranth import Cat, Const, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .logic import delay, index_width, mux_tree

_WINDOW = 8
_GROUP = 16  # The most windows that are chosen among in one cycle.


class ScalarReader(wiring.Component):
    """Reads a scalar from its top bit down, with a zero before and after it.

    Shifting the whole scalar would take a LUT for each bit. Only a short window shifts, and a
    multiplexer in two stages fetches the next.

    Ports
    -----
    k : In(bits), taken while ``load`` is high. Unless it ``copies`` k, that has to hold.
    load : In(1)
    start : In(1), moves on to the next bit.
    bit : Out(1), the current bit. Zeros follow the last.
    swap : Out(1), whether that differs from the one before.
    """

    def __init__(self, bits: int, *, readings: int, copies: bool = True) -> None:
        """``readings`` is the most that follow one load."""
        self._length, self._copies = max(bits + 1, readings), copies
        inputs = {"k": In(bits), "load": In(1), "start": In(1)}
        super().__init__({**inputs, "bit": Out(1), "swap": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        padded = Cat(Const(0, self._length + -self._length % _WINDOW - len(self.k)), self.k)
        windows = len(padded) // _WINDOW
        window = Signal(_WINDOW + 1, reset_less=True)  # The top bit is the one before.
        position = Signal(range(_WINDOW * 2 ** index_width(windows - 1)), reset_less=True)
        shifts, fetched = position[: index_width(_WINDOW)], position[index_width(_WINDOW) :]
        following: Any = Const(0, _WINDOW)
        if windows > 1:
            rest = Signal(len(padded) - _WINDOW, name="scalar", reset_less=True)
            if self._copies:
                with m.If(self.load):
                    m.d.sync += rest.eq(padded)
            else:
                m.d.comb += rest.eq(padded)
            words = [rest.word_select(i, _WINDOW) for i in reversed(range(windows - 1))]
            groups = (words[i : i + _GROUP] for i in range(0, len(words), _GROUP))
            chosen = [delay(m, mux_tree(fetched, group), "chosen") for group in groups]
            following = delay(m, mux_tree(fetched[index_width(_GROUP) :], chosen), "following")

        m.d.comb += [self.bit.eq(window[-2]), self.swap.eq(window[-1] ^ window[-2])]
        with m.If(self.load):
            m.d.sync += [window.eq(padded[-_WINDOW:]), position.eq(0)]
        with m.Elif(self.start):
            m.d.sync += [window.eq(window << 1), position.eq(position + 1)]
            with m.If(shifts.all()):
                m.d.sync += window[:_WINDOW].eq(following)
        return m
