"""The way from a normal basis to the polynomial one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Function, ToInteger
from ..ir.unit import Context, Cost, Port, Timing, Unit
from ..model.normal_basis import NormalBasis, normal_basis
from ..rtl.linear import LinearMap
from ..rtl.logic import held
from ..rtl.targets import target_luts


@dataclass(frozen=True, kw_only=True)
class ConverterUnit(Unit):
    """The integer that stands for an element, in a core whose values are in a normal basis."""

    name: str = "converter"

    def timing(self, function: Function, context: Context) -> Timing | None:
        return Timing(1, (Port("a"),), holds=True) if function == ToInteger() else None

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        return Cost(target_luts(context.field.m**2 / 10, context.target))

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return BasisConverter(normal_basis(context.field))


class BasisConverter(wiring.Component):
    """``result`` is the ``a`` of the last ``start``, in the polynomial basis. ECDSA needs that."""

    def __init__(self, basis: NormalBasis) -> None:
        self._basis, width = basis, basis.field.m
        super().__init__({"start": In(1), "a": In(width), "result": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        images = [self._basis.from_normal(1 << i) for i in range(len(self.a))]
        m.submodules.matrix = matrix = LinearMap(images, len(images))
        m.d.comb += [matrix.i.eq(held(m, "a", self.a, self.start)), self.result.eq(matrix.o)]
        return m
