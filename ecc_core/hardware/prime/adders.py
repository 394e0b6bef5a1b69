"""The processor's unit for everything that is not a product: sums, and tests."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Mux
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...model.prime_field import PrimeField
from ...program.machine import Action, Function
from ..logic import delay, named
from .modular import ModularAdder, ModularSubtractor
from .sums import plus

_MODE = data.StructLayout(dict.fromkeys(("subtract", "double", "correct", "compare"), 1))


class _Adder(wiring.Component):
    """``result`` and ``flag`` come a cycle after the operands and ``mode``, which ``code`` gives.

    The flag is a < b in a comparison, and otherwise a == 0.
    """

    def __init__(self, width: int, functions: Sequence[Function]) -> None:
        self._functions = functions
        operands = {"a": In(width), "b": In(width), "mode": In(_MODE.size)}
        super().__init__({**operands, "result": Out(width), "flag": Out(1)})

    def code(self, function: int) -> int:
        action, factor = self._functions[function]
        fields = {"subtract": factor < 0 or action is Action.COMPARE, "double": abs(factor) == 2}
        fields |= {"correct": action is Action.CORRECT, "compare": action is Action.COMPARE}
        return _MODE.const(fields).as_bits()


class LazyAdder(_Adder):
    """Adds signed integers, and reduces nothing."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        mode, negative = _MODE(self.mode), self.a[-1]
        a, b = delay(m, self.a, "a"), delay(m, self.b, "b")
        subtract = delay(m, mode.subtract & ~(mode.correct & negative), "subtract")
        skip = delay(m, mode.correct & ~mode.subtract & ~negative, "skip")
        double = delay(m, mode.double, "double")
        term = named(m, "term", Mux(skip, 0, Mux(double, b.shift_left(1), b))[: len(b)])
        m.d.comb += self.result.eq(plus(a, term, len(a), subtract))
        compare = delay(m, mode.compare, "compare")
        m.d.comb += self.flag.eq(Mux(compare, self.result[-1], a == 0))
        return m


class ExactAdder(_Adder):
    """Adds and subtracts modulo p."""

    def __init__(self, field: PrimeField, functions: Sequence[Function]) -> None:
        self._field = field
        super().__init__(field.m, functions)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.add = add = ModularAdder(self._field)
        m.submodules.subtract = subtract = ModularSubtractor(self._field)
        for unit in (add, subtract):
            m.d.comb += [unit.a.eq(self.a), unit.b.eq(self.b)]
        mode = _MODE(delay(m, self.mode, "mode"))
        m.d.comb += self.result.eq(Mux(mode.subtract, subtract.result, add.result))
        m.d.comb += self.flag.eq(Mux(mode.compare, subtract.borrow, delay(m, self.a, "a") == 0))
        return m
