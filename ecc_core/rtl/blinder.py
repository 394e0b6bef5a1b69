"""Scalar blinding, and a check that the scalar that was used is the one that was given."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..protocol.hardening import Hardening
from .logic import delay, index_width, mux_tree, named, widened
from .skew import HalvingRegister, Skew, skewed_limbs
from .tree_shape import LIMB_BITS, Span


def _limbs(hardening: Hardening) -> list[Span]:
    """The limbs of the running sum, which has a bit to spare, and a sign."""
    return skewed_limbs(hardening.scalar_bits - hardening.blinding_bits + 2, LIMB_BITS)


def blinding_cycles(hardening: Hardening) -> int:
    """From ``start`` to ``done``: a step for each bit of r, and the last one's way up the limbs."""
    return hardening.blinding_bits + len(_limbs(hardening))


def tallying_cycles(bits: int) -> int:
    """From a tally of so many bits to the first ``flag`` that has counted it."""
    return 1 if bits <= 2 else 1 + tallying_cycles(2 * -(-bits // 6))


class Blinder(wiring.Component):
    """Makes k + r N, where N is the number of points: for every point, that is the same multiple.

    See Coron, "Resistance against differential power analysis for elliptic curve cryptosystems"
    (CHES 1999), section 5.1.

    A bit that flips in a scalar gives a wrong point that is still on the curve. So this predicts
    the blinded scalar modulo 3, and compares that with the bits that the method has read.

    Ports
    -----
    r : In, taken while ``idle``. A request's later scalars get the low bits of the one before.
    k : In, taken with ``start``.
    blinded : Out, right from the cycle of ``done`` until the next start.
    step, bit : In(1), the ladder reads this bit.
    tallies : In(1), a digit is read instead. Only if there are ``tally_bits``.
    tally : In(tally_bits), congruent modulo 3 to what that digit's bits are worth in the scalar.
    mode : In, an index into ``readings``.
    flag : Out(1), that it has read those bits, and so many in all.
    """

    def __init__(
        self, hardening: Hardening, bits: int, readings: Sequence[int], tally_bits: int = 0
    ) -> None:
        self._hardening, self._readings = hardening, readings
        inputs = {name: In(1) for name in ("idle", "start", "step", "bit")}
        inputs |= {"r": In(hardening.blinding_bits), "k": In(bits)}
        if tally_bits:
            inputs |= {"tallies": In(1), "tally": In(tally_bits)}
        outputs = {"blinded": Out(hardening.scalar_bits), "done": Out(1), "flag": Out(1)}
        super().__init__({**inputs, "mode": In(index_width(len(readings))), **outputs})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        points, steps, length = self._hardening.points, len(self.r), len(self.blinded)
        skew = Skew(m, _limbs(self._hardening))
        low = Signal(steps, reset_less=True)  # r leaves it as the result comes in.
        high = HalvingRegister(m, skew, "high")
        stored = Cat(register.now for register in high.registers)
        left, stepping = Signal(range(steps + 1)), Signal()
        stops = [self.start] * len(skew.spans)
        waves = skew.wave("wave", named(m, "wave", Cat(stepping, stepping & low[0])), stops).now
        halves, addend = [wave[0] for wave in waves], Const(points, len(stored))
        terms = [Mux(w[1], addend[slice(*s)], 0) for w, s in zip(waves, skew.spans, strict=True)]
        total = skew.add("total", high.value, terms, Const(0))
        high.take(total, halves)
        m.d.comb += self.blinded.eq(Cat(low, stored))
        with m.If(self.start):
            m.d.comb += Cat(register.next for register in high.registers).eq(self.k)
            m.d.sync += [left.eq(steps), stepping.eq(1)]
        with m.Elif(stepping):
            m.d.sync += [low.eq(Cat(low[1:], total.limbs[0][0])), left.eq(left - 1)]
            m.d.sync += stepping.eq(left != 1)
        with m.If(self.idle):
            m.d.sync += low.eq(self.r)
        m.d.sync += self.done.eq(skew.wave("last", named(m, "last", left == 1), stops).now[-1])

        predicted, seen = (Signal(2, name=name, reset_less=True) for name in ("predicted", "seen"))
        read = Signal(range(2 * max(2 * length, *self._readings)), reset_less=True)
        # As 4 = 1 modulo 3, words of even lengths may be joined, or cut between pairs of bits.
        word: Value = widened(stored, len(stored) + len(stored) % 2)
        word = Cat(word, low.shift_left(points % 3 - 1)) if points % 3 else word
        started = delay(m, self.start, "started")
        word, taken = _in_stages_modulo_3(m, word, started)
        with m.If(taken):
            m.d.sync += predicted.eq(word)
        if "tally" in self.signature.members:
            residue, tallied = _in_stages_modulo_3(m, self.tally, self.tallies)
            with m.If(tallied):
                m.d.sync += [read.eq(read + 1), seen.eq(_modulo_3(m, Cat(residue, seen)))]
        with m.If(started):
            m.d.sync += [seen.eq(0), read.eq(0)]
        with m.Elif(self.step):
            m.d.sync += read.eq(read + 1)
            with m.If(read < length):
                m.d.sync += seen.eq(_modulo_3(m, Cat(self.bit, seen)))
            with m.Elif(self.bit):  # Only zeros follow the scalar, and no prediction is 3.
                m.d.sync += seen.eq(3)
        counts = [read == count for count in self._readings]
        m.d.comb += self.flag.eq((seen == predicted) & mux_tree(self.mode, counts))
        return m


def _in_stages_modulo_3(m: Module, word: Value, valid: Value) -> tuple[Value, Value]:
    """Two bits that are congruent to the word, and ``valid`` as many cycles later."""
    while len(word) > 2:
        residues = (_modulo_3(m, word[i : i + 6]) for i in range(0, len(word), 6))
        word, valid = delay(m, Cat(residues), "residues"), delay(m, valid, "taken")
    return word, valid


def _modulo_3(m: Module, word: Value) -> Value:
    """A word of six bits at most, modulo 3."""
    word = named(m, "digits", word)
    tables = (sum((n % 3 >> bit & 1) << n for n in range(64)) for bit in range(2))
    return named(m, "modulo_3", Cat(Const(table, 64).bit_select(word, 1) for table in tables))
