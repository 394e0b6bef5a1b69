"""The unit that expands a scalar in powers of tau, and gives its digits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Expand, Function, NextDigit
from ..ir.recoding import Recoding
from ..ir.unit import Context, Cost, Port, Timing, Unit
from ..model.bounds import Bounds
from ..model.frobenius import Expansion
from ..rtl.logic import delay, mux_tree, named, widened
from ..rtl.scalar_reader import ScalarReader
from ..rtl.skew import HalvingRegister, Skew, Skewed, constant_limb, skewed_limbs
from ..rtl.targets import mux_luts, target_luts
from .digit_reader import DIGIT_LATENCY, DigitReader

_LIMB_BITS = 32
_STEP = data.StructLayout({"runs": 1, "divides": 1, "addend": 4})


@dataclass(frozen=True, kw_only=True)
class ExpanderUnit(Unit):
    """Expands a scalar in powers of tau, in about a cycle and a half for each of its bits."""

    name: str = "expander"
    limb_bits: int = _LIMB_BITS

    def timing(self, function: Function, context: Context) -> Timing | None:
        if isinstance(function, Expand):
            cycles = function.expansion.steps + function.expansion.length + 1
            return Timing(cycles, (Port("a"),), interval=cycles)
        if isinstance(function, NextDigit) and function.recoding.expanded:
            return Timing(DIGIT_LATENCY)
        return None

    def mode(self, function: Function, functions: Sequence[Function], context: Context) -> int:
        return int(isinstance(function, Expand))

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        signs, target = _parts(functions)[0], context.target
        reading = mux_luts(context.scalar_bits + signs.length, target) + 100
        return Cost(target_luts(4 * _width(signs), target) + reading, depth=4, carry=self.limb_bits)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return Expander(*_parts(functions), context.scalar_bits, self.limb_bits)


def _parts(functions: Sequence[Function]) -> tuple[Expansion, Recoding]:
    (signs,) = (each.expansion for each in functions if isinstance(each, Expand))
    (recoding,) = (each.recoding for each in functions if isinstance(each, NextDigit))
    return signs, recoding


def _width(signs: Expansion) -> int:
    """a is at most 1.07 times a pair's size, and b 0.76 times. So no sum is three times that."""
    return Bounds(-3 * signs.size, 3 * signs.size).bits


class Expander(wiring.Component):
    """Takes the steps that ``Expansion`` describes, one in each cycle, on two skewed adders.

    With ``start`` and ``mode``, it expands ``a``. With ``start`` alone, it reads the next digit of
    that, which is ``result`` after ``DIGIT_LATENCY`` cycles.
    """

    def __init__(self, signs: Expansion, recoding: Recoding, bits: int, limb_bits: int) -> None:
        self._signs, self._recoding = signs, recoding
        self._spans = skewed_limbs(_width(signs), limb_bits)
        super().__init__(
            {"start": In(1), "mode": In(1), "a": In(bits), "result": Out(recoding.size)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        signs, skew = self._signs, Skew(m, self._spans)
        a, b = HalvingRegister(m, skew, "a"), HalvingRegister(m, skew, "b")
        begins = named(m, "begins", self.start & self.mode)
        step = self._sequence(m, begins, a.value.lowest[0], b.value.lowest[0])
        steps = skew.wave("step", step, [Const(0)] * len(self._spans)).now

        # To divide by theta, a becomes (2b + 1 - a) / 2 and b becomes (1 - a) / 2, rounded down.
        # The top bit of each limb of b is a cycle old when the limb above takes that step.
        below = [Const(1), *(delay(m, limb[-1], "doubled") for limb in b.value.limbs[:-1])]
        twice_b = [Cat(bit, limb[:-1]) for bit, limb in zip(below, b.value.limbs, strict=True)]
        one = [Const(span.start == 0, span.bits) for span in self._spans]
        for index, (name, own, other) in enumerate((("a", a, twice_b), ("b", b, one))):
            first, second = Skewed([], [], own.value.carried), []
            for i, (span, now) in enumerate(zip(self._spans, steps, strict=True)):
                addend = mux_tree(
                    now.addend, [constant_limb(pair[index], span) for pair in signs.addends]
                )
                first.limbs.append(Mux(now.divides, ~a.value.limbs[i], own.value.limbs[i]))
                first.lowest.append(Mux(now.divides, ~a.value.lowest[i], own.value.lowest[i]))
                second.append(Mux(now.divides, other[i], addend))
            own.take(skew.add(f"{name}_sum", first, second, step.divides), [s.runs for s in steps])
            for register, span, now in zip(own.registers, self._spans, steps, strict=True):
                with m.If(~now.runs):
                    m.d.comb += register.next.eq(constant_limb(signs.start[index], span))

        remainders = Signal(signs.length, reset_less=True)
        divided, remainder = delay(m, Cat(step.divides, a.value.lowest[0]), "division")
        with m.If(divided):
            m.d.sync += remainders.eq(Cat(remainders[1:], remainder))
        inverted = sum(signs.alternates << i for i in range(1, signs.length, 2))
        m.submodules.digits = digits = DigitReader(self._recoding, signs.length)
        m.d.comb += [digits.scalars.eq(remainders ^ inverted), digits.load.eq(begins)]
        m.d.comb += [digits.start.eq(self.start), self.result.eq(digits.digit)]
        return m

    def _sequence(self, m: Module, begins: Value, a_odd: Value, b_odd: Value) -> Any:
        """The step that the lowest limbs take in this cycle."""
        signs, step = self._signs, Signal(_STEP)
        left, runs, divides = Signal(range(signs.steps + signs.length)), Signal(), Signal()
        with m.If(begins):
            m.d.sync += [left.eq(signs.steps + signs.length - 1), runs.eq(1)]
        with m.Elif(left == 0):
            m.d.sync += [runs.eq(0), divides.eq(0)]
        with m.Else():
            m.d.sync += [left.eq(left - 1), divides.eq(divides | (left == signs.length))]

        bits, k = [], widened(self.a, 2 * signs.steps)
        for name, half in (("lower", k[: signs.steps]), ("upper", k[signs.steps :])):
            m.submodules[name] = reader = ScalarReader(signs.steps, readings=signs.steps)
            m.d.comb += [reader.k.eq(half[::-1]), reader.load.eq(begins), reader.start.eq(runs)]
            bits.append(reader.bit)
        m.d.comb += step.eq(Cat(runs, divides, *bits, a_odd, b_odd))
        return step
