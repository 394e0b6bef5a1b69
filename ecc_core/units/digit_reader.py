"""Reading a scalar as signed digits."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..ir.recoding import Digit, Recoding, ScalarBit
from ..rtl.logic import delay, index_width, mux_tree

DIGIT_LATENCY = 3
_GROUP = 16  # The most digits that are chosen among in one cycle.


class DigitReader(wiring.Component):
    """A counter, and a multiplexer in two stages. Any grouping of the bits costs the same.

    Ports
    -----
    scalars : In(2 * bits), the scalar, and above it the earlier one. They have to hold.
    load : In(1), goes back to the first digit.
    start : In(1), reads a digit and moves on.
    digit : Out, that digit as a word, ``DIGIT_LATENCY`` cycles later. It may have a ``parity``.
    tally : Out, with it: congruent modulo 3 to what its bits are worth in their scalar.
    """

    def __init__(self, recoding: Recoding, bits: int, *, parity: bool = False) -> None:
        self._recoding, self._bits = recoding, bits
        inputs = {"scalars": In(2 * bits), "load": In(1), "start": In(1)}
        outputs = {"digit": Out(recoding.size + parity), "tally": Out(2 * recoding.size)}
        super().__init__(inputs | outputs)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        digits = self._recoding.digits
        position = Signal(index_width(len(digits)), reset_less=True)
        with m.If(self.load):
            m.d.sync += position.eq(0)
        with m.Elif(self.start):
            m.d.sync += position.eq(position + 1)
        group = delay(m, position, "position")[index_width(_GROUP) :]

        def chosen(name: str, word: Callable[[Digit], Value]) -> Value:
            groups = (digits[i : i + _GROUP] for i in range(0, len(digits), _GROUP))
            first = [delay(m, mux_tree(position, list(map(word, g))), name) for g in groups]
            return delay(m, mux_tree(group, first), f"{name}_chosen")

        bits = chosen("bits", lambda digit: Cat(map(self._source, digit)))
        negative = ~bits[-1]
        signed = Cat(negative, bits[:-1] ^ negative.replicate(len(bits) - 1))
        if len(self.digit) > len(signed):
            signed = Cat(signed, signed.xor())
        tally = Cat(bit.replicate(2) for bit in bits) & chosen("worths", _worths)
        m.d.comb += [
            self.digit.eq(delay(m, signed, "digit")),
            self.tally.eq(delay(m, tally, "tally")),
        ]
        return m

    def _source(self, bit: ScalarBit | bool) -> Value:
        if isinstance(bit, ScalarBit):
            return self.scalars[bit.position + self._bits * bit.earlier]
        return Const(bit, 1)


def spoilt(m: Module, word: Value, digit: Value, cycles: int) -> Value:
    """A coordinate, with a bit inverted if the digit had an odd parity so many cycles before.

    A flipped bit in a digit would pick another point of the curve, which no later check could tell.
    This takes the point off the curve.
    """
    return word ^ delay(m, digit.xor(), "odd_parity", cycles)


def _worths(digit: Digit) -> Value:
    """Two bits for each of the digit's: what it is worth in the scalar, modulo 3."""
    return Cat(
        Const(pow(2, bit.position, 3) if isinstance(bit, ScalarBit) else 0, 2) for bit in digit
    )
