"""Inversion by Euclid's algorithm, as Hossain et al. have it.

The uniform steps are from Brunner, Curiger and Hofstetter, "On computing multiplicative inverses in
GF(2^m)" (1993).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring

from ..errors import check_type
from ..ir.functions import Function, Invert
from ..ir.unit import Context, Cost, Port, Timing, Unit
from ..model.binary_field import BinaryField
from ..rtl.iterating import IteratingUnit
from ..rtl.linear import times_x
from ..rtl.logic import named
from ..rtl.targets import target_luts
from .multiplying import binary_field


@dataclass(frozen=True, kw_only=True)
class EuclidUnit(Unit):
    """1 / a in GF(2^m), or 0 for 0."""

    name: str = "inverter"

    def timing(self, function: Function, context: Context) -> Timing | None:
        cycles = 2 * context.field.m + 1
        return Timing(cycles, (Port("a"),), cycles, holds=True) if function == Invert() else None

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        return Cost(target_luts(5.5 * context.field.m, context.target), depth=6)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return EuclideanInverter(binary_field(context))


def _over_x(value: Value, polynomial: int) -> Value:
    return (value ^ Mux(value[0], polynomial, 0))[1:]


class EuclideanInverter(IteratingUnit):
    """Computes 1 / ``a``, or 0 for 0, in 2m + 1 cycles, by Euclid's algorithm in uniform steps.

    ``IteratingUnit`` gives the ports and their timing.
    """

    def __init__(self, field: BinaryField) -> None:
        check_type(field, BinaryField)
        self._polynomial = field.polynomial
        super().__init__(field.m, "a", 2 * field.m + 1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        width, f = len(self.a), self._polynomial
        busy, _ = self._count(m)
        # The divisor r and the dividend s are kept against the top; u and v are their cofactors.
        r, s = (Signal(width + 1, name=name, reset_less=True) for name in "rs")
        u, v = (Signal(width, name=name, reset_less=True) for name in "uv")
        lead = Signal(range(2 * width + 1), reset_less=True)  # how far r has been shifted past s

        cancels = r[-1] & s[-1]
        rest = named(m, "rest", (s ^ Mux(cancels, r, 0)).shift_left(1)[:-1])
        cofactor = named(m, "cofactor", v ^ Mux(cancels, u, 0))
        with m.If(self.start):
            m.d.sync += [r.eq(self.a), s.eq(f), lead.eq(0)]
            m.d.sync += [u.eq(self.a.any()), v.eq(0)]
        with m.Elif(busy & ~r[-1]):
            m.d.sync += [r.eq(r << 1), u.eq(times_x(u, f)), lead.eq(lead + 1)]
        with m.Elif(busy & (lead == 0)):  # A division has ended, and its remainder divides next.
            m.d.sync += [r.eq(rest), s.eq(r), u.eq(times_x(cofactor, f)), v.eq(u), lead.eq(1)]
        with m.Elif(busy):
            m.d.sync += [s.eq(rest), u.eq(_over_x(u, f)), v.eq(cofactor), lead.eq(lead - 1)]
        m.d.comb += self.result.eq(u)
        return m
