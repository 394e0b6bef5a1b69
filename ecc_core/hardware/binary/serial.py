"""The digit-serial multiply-accumulator."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...model.binary_field import BinaryField
from ...program.binary.equip import digit_steps
from ..logic import delay, index_width, mux_tree, xor_tree
from ..lut import circuits
from ..lut.primitives import instantiate
from .linear import Reducer


class SerialMultiplier(wiring.Component):
    """Computes a * b + c by Horner's rule, ``digit`` bits of b at a time, highest first.

    With N steps, it takes ``b`` with ``start``, ``a`` a cycle later and ``c`` N cycles later, so
    that they can share a bus. ``result`` is right N + 2 cycles after ``start``, in that cycle
    alone, and the next start may come after N + 1.

    Ports
    -----
    start : In(1)
    a, b, c : In(m)
    result : Out(m)
    """

    def __init__(self, field: BinaryField, digit: int, target: str) -> None:
        self._field, self._digit, self._target = field, digit, target
        operands = {name: In(field.m) for name in "abc"}
        super().__init__({"start": In(1), **operands, "result": Out(field.m)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        field, size, steps = self._field, self._digit, digit_steps(self._field, self._digit)
        a, b, c, total = (Signal(field.m, name=name, reset_less=True) for name in (*"abc", "total"))
        index = Signal(index_width(steps), reset_less=True)
        second = delay(m, self.start, "started")

        # b stays put and a multiplexer walks over it, which takes fewer LUTs than shifting it.
        padded = Cat(b, Const(0, steps * size - field.m))
        digit = delay(
            m, mux_tree(index, [padded.word_select(i, size) for i in range(steps)]), "digit"
        )

        if self._target == "generic":
            m.submodules.reduce = reducer = Reducer(field, width=field.m + size)
            rows = [Mux(bit, a, 0).shift_left(i) for i, bit in enumerate(digit)]
            m.d.comb += reducer.i.eq(xor_tree([total.shift_left(size), c, *rows]))
            following = reducer.o
        else:
            netlist = circuits.digit_step(field, size, circuits.LUT_SIZES[self._target])
            inputs = {"total": total, "a": a, "b": digit, "c": c}
            following = instantiate(m, "logic", netlist, self._target, inputs)

        m.d.sync += [index.eq(index - 1), total.eq(following)]
        with m.If(self.start):
            m.d.sync += [b.eq(self.b), index.eq(steps - 1)]
        with m.If(second):
            m.d.sync += [a.eq(self.a), total.eq(0)]
        m.d.sync += c.eq(Mux(index == 0, self.c, 0))  # It joins in the last step alone.
        m.d.comb += self.result.eq(total)
        return m
