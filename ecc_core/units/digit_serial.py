"""The digit-serial multiply-accumulator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Function
from ..ir.unit import Context, Cost, Port, Timing
from ..model.binary_field import BinaryField
from ..model.curve import Curve
from ..rtl.linear import Reducer
from ..rtl.logic import delay, index_width, mux_tree, xor_tree
from ..rtl.lut import circuits
from ..rtl.lut.primitives import instantiate
from ..rtl.targets import LUT_SIZES, mux_luts
from .multiplying import MultiplyingUnit, binary_field, stage_depth


@dataclass(frozen=True, kw_only=True)
class DigitSerialUnit(MultiplyingUnit):
    """a * b + c in GF(2^m), slowly enough to fetch its operands in turn through one read port."""

    digit: int
    """The bits of b that it takes in a cycle."""

    def suited_to(self, curve: Curve) -> Self:
        return replace(self, digit=min(self.digit, curve.field.m))

    def product_timing(self, context: Context) -> Timing:
        steps = _steps(binary_field(context), self.digit)
        ports = Port("b"), Port("a", offset=1), Port("c", offset=steps)
        return Timing(steps + 2, ports, interval=max(steps + 1, 4))

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        field, target = binary_field(context), context.target
        netlist = circuits.digit_step(field, self.digit, LUT_SIZES[target])
        return Cost(len(netlist.luts) + mux_luts(field.m, target), stage_depth(netlist, 1, context))

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return SerialMultiplier(binary_field(context), self.digit, context.packing)


def _steps(field: BinaryField, digit: int) -> int:
    """At least two, so that the operands have a cycle each."""
    return max(2, -(-field.m // digit))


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
        field, size, steps = self._field, self._digit, _steps(self._field, self._digit)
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
            netlist = circuits.digit_step(field, size, LUT_SIZES[self._target])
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
