"""The modular multiplier that needs no DSP block.

See Blakley, "A computer algorithm for calculating the product AB modulo M" (1983).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring

from ..errors import check_type
from ..ir.functions import Function
from ..ir.unit import Context, Cost, Timing
from ..model.prime_field import PrimeField
from ..rtl.adder_tree import plus
from ..rtl.iterating import IteratingUnit
from ..rtl.logic import held, mux_tree, named
from ..rtl.targets import mux_luts
from .multiplying import FACTORS, MultiplyingUnit, prime_field


@dataclass(frozen=True, kw_only=True)
class InterleavedUnit(MultiplyingUnit):
    """a * b modulo p, for operands from 0 to p - 1. So is the result."""

    def product_timing(self, context: Context) -> Timing:
        cycles = context.field.m + 1
        return Timing(cycles, FACTORS, interval=cycles, holds=True)

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        width = context.width
        return Cost(3 * width + mux_luts(width, context.target), depth=6, carry=width)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return InterleavedMultiplier(prime_field(context))


class InterleavedMultiplier(IteratingUnit):
    """Computes ``a`` * ``b`` modulo p in m + 1 cycles: it doubles, adds and reduces for each bit.

    Both must be below p. ``IteratingUnit`` gives the ports and their timing.
    """

    def __init__(self, field: PrimeField) -> None:
        check_type(field, PrimeField)
        self._p = field.p
        super().__init__(field.m, "ab", field.m + 1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits, (busy, step) = len(self.a), self._count(m)
        a, b = held(m, "a", self.a, self.start), held(m, "b", self.b, self.start)
        total, bit = Signal(bits, reset_less=True), Signal(reset_less=True)

        # The sum is below 3p, so one of these is below p.
        plain = named(m, "plain", plus(total.shift_left(1), Mux(bit, a, 0), bits + 2))
        once, twice = (named(m, f"less_{n}p", plain - n * self._p) for n in (1, 2))
        with m.If(self.start):
            m.d.sync += [bit.eq(self.b[-1]), total.eq(0)]
        with m.Elif(busy):
            m.d.sync += total.eq(Mux(twice[-1], Mux(once[-1], plain, once), twice))
            # b stays put and a multiplexer walks over it, which takes fewer LUTs than shifting it.
            m.d.sync += bit.eq(mux_tree(step, list(b)[-2::-1]))
        m.d.comb += self.result.eq(total)
        return m
