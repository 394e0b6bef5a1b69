"""The unit's pipeline: addresses, two adders and a multiplier, all one word wide."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...ir.passes import CARRYLESS_LATENCY, OPERAND_STAGE, PASSES, SUM_LATENCY, product_latency
from ...ir.serial import Op
from ...rtl.logic import delay, index_width, named, one_of
from .accumulators import carryless_column, integer_column
from .stepper import PASS, PLACE, step_layout

ADDRESS_BITS = 20
"""More than any memory needs. The bits that none takes are left to the synthesiser to drop."""
ROWS = data.StructLayout(
    dict.fromkeys(("A", "B", "D", "LOW", "HIGH", "QUOTIENT", "MODULUS", "INVERSE"), ADDRESS_BITS)
)
"""The first word of each ``Place``."""
VERDICTS = data.StructLayout(dict.fromkeys(("IS_ZERO", "IN_RANGE", "IS_BELOW", "IS_ODD", "bit"), 1))

_READ_STAGE = OPERAND_STAGE - 1  # from a step to the cycle in which its words leave the memories


def memory_signature(word_bits: int) -> wiring.Signature:
    """Two read ports of the RAM, one of the constants, and the write port.

    A word comes in the cycle after its address. Its ``taken`` is then high, if it counts.
    """
    port = {"address": Out(ADDRESS_BITS), "word": In(word_bits), "taken": Out(1)}
    write = {
        "address": Out(ADDRESS_BITS),
        "word": Out(word_bits),
        "enable": Out(1),
        "to_curve": Out(1),
    }
    reads = dict.fromkeys(("x", "y", "constant"), Out(wiring.Signature(port)))
    return wiring.Signature(reads | {"write": Out(wiring.Signature(write))})


class SerialArithmetic(wiring.Component):
    """Carries out a ``Stepper``'s steps. While there are none, zeros run through it.

    Ports
    -----
    now, step : In, the stepper's.
    rows, b_is_constant : In, where the instruction's operands are. They hold as long as it runs.
    flag, accepted : In(1), what ``SELECT`` and ``RELEASE`` go by, a cycle after a step.
    position : In, the bit of y's word that ``verdicts.bit`` takes.
    verdicts : Out, each right in the cycle of the action that takes it.
    idle_word : In, what ``memory.write.word`` is while nothing is written.
    """

    def __init__(self, ops: Sequence[Op], word_bits: int, words: int, target: str) -> None:
        self._passes = [each for op in ops for each in PASSES[op]]
        self._word_bits, self._words, self._target = word_bits, words, target
        inputs = {"now": PASS, "step": step_layout(words), "rows": ROWS, "idle_word": word_bits}
        inputs |= {"b_is_constant": 1, "flag": 1, "accepted": 1, "position": index_width(word_bits)}
        super().__init__(
            {name: In(shape) for name, shape in inputs.items()}
            | {"memory": Out(memory_signature(word_bits)), "verdicts": Out(VERDICTS)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        x, y, factor = self._read(m)
        m.d.sync += self.verdicts.bit.eq(y.bit_select(self.position, 1))
        now, step = self.now, self.step
        multiplies = named(
            m, "multiplies", Cat(now.walk.LOWER, now.walk.WHOLE, now.walk.UPPER).any()
        )
        results = [("sum", ~multiplies, SUM_LATENCY, self._add(m, x, y))]
        kinds = {each.carryless for each in self._passes if each.multiplies}
        if False in kinds:
            latency = product_latency(self._word_bits)
            keeps, shifts = (delay(m, step[n], n, latency - 1) for n in ("keeps", "shifts"))
            column = integer_column(m, x, y, keeps, shifts, self._words, self._target)
            results.append(("integer", multiplies & ~now.carryless, latency, column))
        if True in kinds:
            upper = delay(m, step.half, "half", _READ_STAGE)
            half = delay(m, factor.word_select(upper, self._word_bits // 2), "half_word")
            keeps, shifts = (
                delay(m, step[n], n, CARRYLESS_LATENCY - 1) for n in ("keeps", "shifts")
            )
            upper = delay(m, upper, "upper")
            column = carryless_column(m, x, half, upper, keeps, shifts, self._target)
            results.append(("carryless", multiplies & now.carryless, CARRYLESS_LATENCY, column))
        self._write(m, results)
        return m

    def _later(self, m: Module, name: str, holds: Value, cycles: int) -> Value:
        """Whether a step was issued so many cycles ago, and this held for it."""
        return delay(m, self.step.valid & holds, name, cycles)

    def _first_word(self, places: Any, *names: str) -> Value:
        return one_of([(places[name], self.rows[name]) for name in names])

    def _read(self, m: Module) -> tuple[Value, Value, Value]:
        """The operands' registers, which are 0 unless a step reads them; and y's next value."""
        now, step, memory = self.now, self.step, self.memory
        constants = PLACE(now.y.as_value() | now.constant.as_value())
        constant = Mux(constants.MODULUS, self.rows.MODULUS, self.rows.B)
        for port, first, index in (
            (memory.x, self._first_word(now.x, "A", "LOW", "HIGH", "QUOTIENT"), step.i),
            (memory.y, Mux(now.y.LOW, self.rows.LOW, self.rows.B), step.j),
            (memory.constant, Mux(now.y.INVERSE, self.rows.INVERSE, constant), step.j),
        ):
            m.d.sync += port.address.eq(first + index)

        is_constant = now.y.MODULUS | now.y.INVERSE | now.y.B & self.b_is_constant
        selects, releases = (delay(m, now[name], name) for name in ("selects", "releases"))
        has_x = self._later(m, "has_x", now.x.as_value().any(), 1)
        has_y = self._later(m, "has_y", now.y.LOW | now.y.B & ~self.b_is_constant, 1)
        has_constant = self._later(m, "has_constant", is_constant, 1)
        takes_constant, leaves_y = Signal(name="takes_constant"), selects & ~self.flag
        m.d.sync += [
            memory.x.taken.eq(has_x & ~(selects & self.flag) & ~(releases & ~self.accepted)),
            memory.y.taken.eq(has_y & ~leaves_y),
            takes_constant.eq(has_constant & ~leaves_y),
        ]
        uses_constant = is_constant | now.constant.as_value().any()
        m.d.comb += memory.constant.taken.eq(self._later(m, "reads", uses_constant, _READ_STAGE))
        x, y = (Signal(self._word_bits, name=name, reset_less=True) for name in "xy")
        factor = named(m, "factor", Mux(takes_constant, memory.constant.word, memory.y.word))
        m.d.sync += x.eq(Mux(memory.x.taken, memory.x.word, 0))
        m.d.sync += y.eq(Mux(memory.y.taken | takes_constant, factor, 0))
        return x, y, factor

    def _add(self, m: Module, x: Value, y: Value) -> Value:
        """x and y in one cycle, and the constant in the next. Drive the verdicts on that word."""
        now, bits = self.now, self._word_bits
        linear = [each for each in self._passes if not each.multiplies]

        def early(name: str, holds: Value | None = None) -> Value:
            return self._later(m, name, now[name] if holds is None else holds, OPERAND_STAGE)

        begins, subtracts = early("begins", self.step.is_first), early("subtracts")
        total, carry = Signal(bits, name="total", reset_less=True), Signal(reset_less=True)
        if any(each.x and each.y and not (each.carryless or each.selects) for each in linear):
            y = y ^ subtracts.replicate(bits)
            with_carries = _sum(x, y, Mux(begins, subtracts, carry))
            has_both = any(each.carryless for each in linear)
            plain = Mux(early("carryless"), x ^ y, with_carries) if has_both else with_carries
            m.d.sync += Cat(total, carry).eq(plain)
        else:
            m.d.sync += total.eq(x ^ y)

        constant = delay(
            m, Mux(self.memory.constant.taken, self.memory.constant.word, 0), "constant", 2
        )
        is_outside = Signal(name="is_outside")  # of the residues, as the last comparison found
        applies = early("applies", now.raises | now.lowers) & (~early("conditional") | is_outside)
        corrects, lowers = (
            delay(m, applies, "corrects"),
            delay(m, applies & early("lowers"), "lowering"),
        )
        term = Mux(corrects, constant ^ lowers.replicate(bits), 0)
        kept = total
        if any(each.masks for each in linear):
            kept = Mux(delay(m, early("masks"), "masking"), total & constant, total)
        corrected, second = Signal(bits, name="corrected", reset_less=True), Signal(reset_less=True)
        began, first = delay(m, begins, "began"), delay(m, carry, "first_carry")
        nonzero, odd = Signal(name="nonzero"), Signal(name="odd")
        m.d.sync += [
            Cat(corrected, second).eq(_sum(kept, term, Mux(began, lowers, second))),
            nonzero.eq(nonzero & ~began | total.any()),
            odd.eq(odd & ~began ^ (total & constant).xor()),
        ]
        subtracted = delay(m, subtracts, "subtracted", SUM_LATENCY - OPERAND_STAGE)
        with m.If(self._later(m, "decides", now.decides & self.step.is_final, SUM_LATENCY)):
            m.d.sync += is_outside.eq(Mux(subtracted, ~first, first | second))
        m.d.comb += [
            self.verdicts.IS_ZERO.eq(~nonzero),
            self.verdicts.IN_RANGE.eq(nonzero & ~second),
            self.verdicts.IS_BELOW.eq(~first),
            self.verdicts.IS_ODD.eq(odd),
        ]
        return corrected

    def _write(self, m: Module, results: Sequence[tuple[str, Value, int, Value]]) -> None:
        """Each result has a name, a condition on its pass, its latency and its word.

        The write's address counts on by itself, unless a word opens its target.
        """
        write, step, opened = self.memory.write, self.step, Const(0, PLACE.size)
        m.d.comb += write.word.eq(self.idle_word)
        enables = []
        for name, is_chosen, latency, word in results:
            target = Mux(is_chosen, step.target.as_value(), 0)
            opened |= _line(m, f"opens_{name}", Mux(step.opens, target, 0), latency - 1)
            enables.append(_line(m, f"writes_{name}", target.any(), latency))
            with m.If(enables[-1]):
                m.d.comb += write.word.eq(word)
        m.d.comb += write.enable.eq(Cat(enables).any())
        places = PLACE(named(m, "opened", opened))
        first = self._first_word(places, "B", "D", "LOW", "HIGH", "QUOTIENT")
        with m.If(places.as_value().any() & ~places.ONWARD):
            m.d.sync += write.address.eq(first | Mux(places.CURVE, self.rows.D, 0))
            m.d.sync += write.to_curve.eq(places.CURVE)
        with m.Elif(write.enable):
            m.d.sync += write.address.eq(write.address + 1)


def _line(m: Module, name: str, value: Value, cycles: int) -> Value:
    """The value so many cycles later; or 0, if a reset has come since."""
    for cycle in range(cycles):
        register = Signal(len(value), name=f"{name}_{cycle + 1}")
        m.d.sync += register.eq(value)
        value = register
    return value


def _sum(a: Value, b: Value, carry: Value) -> Value:
    """With the carry in a bit below them, which keeps it to one chain."""
    return (Cat(carry, a) + Cat(carry, b))[1:]
