"""The multiplier that takes one bit in a cycle, as Hossain et al. have it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring

from ..errors import check_type
from ..ir.functions import Function
from ..ir.unit import Context, Cost, Timing
from ..model.binary_field import BinaryField
from ..rtl.iterating import IteratingUnit
from ..rtl.linear import times_x
from ..rtl.logic import held, mux_tree
from ..rtl.targets import target_luts
from .multiplying import FACTORS, MultiplyingUnit, binary_field


@dataclass(frozen=True, kw_only=True)
class BitSerialUnit(MultiplyingUnit):
    """a * b in GF(2^m), in m cycles."""

    def product_timing(self, context: Context) -> Timing:
        return Timing(context.field.m, FACTORS, interval=context.field.m, holds=True)

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        return Cost(target_luts(1.4 * context.field.m, context.target), depth=6)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return BitSerialMultiplier(binary_field(context))


class BitSerialMultiplier(IteratingUnit):
    """Computes ``a`` * ``b`` in m cycles by Horner's rule, reducing after each bit of b.

    ``IteratingUnit`` gives the ports and their timing.
    """

    def __init__(self, field: BinaryField) -> None:
        check_type(field, BinaryField)
        self._polynomial = field.polynomial
        super().__init__(field.m, "ab", field.m)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        busy, step = self._count(m)
        a, b = held(m, "a", self.a, self.start), held(m, "b", self.b, self.start)
        total, bit = Signal(len(a), reset_less=True), Signal(reset_less=True)
        with m.If(self.start):  # The first step needs no reduction, and is taken at once.
            m.d.sync += [total.eq(Mux(self.b[-1], self.a, 0)), bit.eq(self.b[-2])]
        with m.Elif(busy):
            m.d.sync += total.eq(times_x(total, self._polynomial) ^ Mux(bit, a, 0))
            m.d.sync += bit.eq(mux_tree(step, list(b)[-3::-1]))
        m.d.comb += self.result.eq(total)
        return m
