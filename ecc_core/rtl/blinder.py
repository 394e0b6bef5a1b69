"""Scalar blinding, and a check that the scalar that was used is the one that was given."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .logic import delay, index_width, mux_tree, named


class Blinder(wiring.Component):
    """Makes k + r N, where N is the number of points: for every point, that is the same multiple.

    See Coron, "Resistance against differential power analysis for elliptic curve cryptosystems"
    (CHES 1999), section 5.1.

    A bit that flips in a scalar gives a wrong point that is still on the curve. So this predicts
    the blinded scalar modulo 3, and compares that with the bits that the ladder has read.

    Ports
    -----
    r : In, taken while ``idle``. A request's later scalars get the low bits of the one before.
    k : In, taken with ``start``.
    blinded : Out, right from the cycle of ``done`` until the next start.
    step, bit : In(1), the ladder reads this bit.
    mode : In, an index into ``readings``.
    flag : Out(1), that it has read those bits, and so many in all.
    """

    def __init__(
        self, points: int, bits: int, blinding_bits: int, blinded_bits: int, readings: Sequence[int]
    ) -> None:
        self._points, self._readings = points, readings
        inputs = {name: In(1) for name in ("idle", "start", "step", "bit")}
        inputs |= {"r": In(blinding_bits), "k": In(bits)}
        outputs = {"blinded": Out(blinded_bits), "done": Out(1), "flag": Out(1)}
        super().__init__({**inputs, "mode": In(index_width(len(readings))), **outputs})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        points, steps, length = self._points, len(self.r), len(self.blinded)
        low = Signal(steps, reset_less=True)  # r leaves it as the result comes in.
        high = Signal(length - steps, reset_less=True)
        left = Signal(range(steps + 1))
        m.d.comb += self.blinded.eq(Cat(low, high))
        m.d.sync += self.done.eq(left == 1)
        with m.If(self.start):
            m.d.sync += [high.eq(self.k), left.eq(steps)]
        with m.Elif(left.any()):
            total = named(m, "total", high + Mux(low[0], points, 0))
            m.d.sync += [Cat(low, high).eq(Cat(low[1:], total)), left.eq(left - 1)]
        with m.If(self.idle):
            m.d.sync += low.eq(self.r)

        predicted, seen = (Signal(2, name=name, reset_less=True) for name in ("predicted", "seen"))
        read = Signal(range(2 * max(2 * length, *self._readings)), reset_less=True)
        with m.If(delay(m, self.start, "started")):
            terms = [_modulo_3(m, high), *[_modulo_3(m, low)] * (points % 3)]
            m.d.sync += [predicted.eq(_modulo_3(m, Cat(terms))), seen.eq(0), read.eq(0)]
        with m.Elif(self.step):
            m.d.sync += read.eq(read + 1)
            with m.If(read < length):
                m.d.sync += seen.eq(_modulo_3(m, Cat(self.bit, seen)))
            with m.Elif(self.bit):  # Only zeros follow the scalar, and no prediction is 3.
                m.d.sync += seen.eq(3)
        counts = [read == count for count in self._readings]
        m.d.comb += self.flag.eq((seen == predicted) & mux_tree(self.mode, counts))
        return m


def _modulo_3(m: Module, word: Value) -> Value:
    """As 4 = 1 modulo 3, a word may be cut between any two pairs of bits."""
    if len(word) > 6:
        half = len(word) // 4 * 2
        word = Cat(_modulo_3(m, word[:half]), _modulo_3(m, word[half:]))
    word = named(m, "digits", word)
    tables = (sum((n % 3 >> bit & 1) << n for n in range(64)) for bit in range(2))
    return named(m, "modulo_3", Cat(Const(table, 64).bit_select(word, 1) for table in tables))
