"""Multiplication in a normal basis, as Cheung et al. have it.

It is the multiplier of Massey and Omura, US patent 4,587,627 (1986), which has expired.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, log
from typing import Any, Self

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..errors import check_choice, check_type
from ..ir.functions import Function
from ..ir.unit import Context, Cost, Timing
from ..model.curve import Curve, Field
from ..model.normal_basis import NormalBasis, normal_basis
from ..rtl.logic import delay, held, named, xor_tree
from ..rtl.lut.primitives import MULTIPLEXER_LEVELS
from ..rtl.targets import LUT_SIZES
from .multiplying import UNPACKED, MultiplyingUnit, with_addend


@dataclass(frozen=True, kw_only=True)
class NormalBasisUnit(MultiplyingUnit):
    """a * b + c. The rest of the core waits for each product, and so sees it take one cycle."""

    digit: int
    """The bits of a product that it gives in a cycle of the clock."""

    copies_in_loops_only = True

    def suited_to(self, curve: Curve) -> Self:
        return replace(self, digit=min(self.digit, curve.field.m))

    def basis(self, field: Field) -> NormalBasis:
        return normal_basis(field)

    def product_timing(self, context: Context) -> Timing:
        return Timing(1, with_addend(1), lockstep=-(-context.field.m // self.digit))

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        m, size = context.field.m, LUT_SIZES[context.target]
        inputs = sum(len(row) + 1 for row in self.basis(context.field).table)
        luts = UNPACKED * self.digit * inputs / (size - 1) + m * (3 if self.digit < m else 1)
        return Cost(luts, ceil(log(inputs, size)) + MULTIPLEXER_LEVELS + 3)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return NormalMultiplier(self.basis(context.field), digit=self.digit)


class NormalMultiplier(wiring.Component):
    """Computes a * b + c on ``digit`` bit-serial multipliers side by side.

    Each is the basis's table, wired to a and b at its own rotation. Together they give ``digit``
    bits of the product in a cycle, and then a and b rotate by as many. ``digit`` need not divide m.

    It takes its operands with ``start``. ``result`` is right ``latency`` = ceil(m / digit) cycles
    later, in that cycle alone, and the next start may come in that cycle.

    Ports
    -----
    start : In(1)
    a, b, c : In(m), in the normal basis.
    result : Out(m), likewise.
    """

    def __init__(self, basis: NormalBasis, *, digit: int = 1) -> None:
        check_type(basis, NormalBasis)
        width = basis.field.m
        check_choice("the digit", digit, range(1, width + 1))
        self._basis, self._digit = basis, digit
        self.latency = self.interval = -(-width // digit)
        operands = {name: In(width) for name in "abc"}
        super().__init__({"start": In(1), **operands, "result": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        size, width = self._digit, len(self.a)
        a, b = (Signal(width, name=f"{name}_held", reset_less=True) for name in "ab")
        for register, operand in ((a, self.a), (b, self.b)):
            turned = register.rotate_right(size) if self.latency > 1 else operand
            m.d.sync += register.eq(Mux(self.start, operand, turned))

        # The built-in simulator reruns a whole module when any signal that it reads changes.
        m.submodules.table = table = Module()
        a, b = (named(m, f"{n}_twice", Cat(w, w)) for n, w in (("a", a), ("b", b)))
        terms = [
            a[i : i + size] & xor_tree([b[j : j + size] for j in row])
            for i, row in enumerate(self._basis.table)
        ]
        bits = [named(table, "bits", xor_tree(terms))]
        for step in range(1, self.latency):
            bits.insert(0, delay(m, bits[0], f"bits_{step}"))
        m.d.comb += self.result.eq(Cat(bits)[:width] ^ held(m, "c", self.c, self.start))
        return m
