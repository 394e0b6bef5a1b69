"""A multiplier from a user's own package, as a unit."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..errors import DesignError
from ..ir.functions import Function
from ..ir.unit import Context, Cost, Timing
from ..rtl.logic import delay
from ..rtl.targets import target_luts
from .multiplying import FACTORS, MultiplyingUnit, with_addend


class CustomMultiplier(ABC):
    """What a user states of a multiplier. Each method is given the curve's field.

    In GF(2^m), values are in the polynomial basis. In GF(p), they are from 0 to p - 1.
    """

    @abstractmethod
    def build(self, field: Any) -> wiring.Component:
        """A component with inputs ``a`` and ``b`` and an output ``result``, each of m bits.

        It may have an input ``start``, which is high in the one cycle that has the operands.
        """

    @abstractmethod
    def latency(self, field: Any) -> int:
        """The cycles from the operands to the one in which ``result`` is a * b: at least 1."""

    def interval(self, field: Any) -> int:
        """The fewest cycles from one pair of operands to the next. By default, the latency."""
        return self.latency(field)

    @abstractmethod
    def luts(self, field: Any) -> int:
        """A guess at its LUT6s, by which a board that is too small is refused early."""


@dataclass(frozen=True, kw_only=True)
class CustomUnit(MultiplyingUnit):
    """In a binary field it gains an addend, so that it fits where our own multipliers do."""

    multiplier: CustomMultiplier = dataclasses.field(hash=False)

    copies_in_loops_only = True

    def product_timing(self, context: Context) -> Timing:
        latency, interval = (self._stated(name, context) for name in ("latency", "interval"))
        ports = with_addend(latency) if context.field.kind == "binary" else FACTORS
        return Timing(latency, ports, interval)

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        return Cost(target_luts(self._stated("luts", context), context.target), depth=6)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        inner, m = self.multiplier.build(context.field), context.field.m
        wanted = {"a": In(m), "b": In(m), "result": Out(m)}
        members = dict(inner.signature.members) if isinstance(inner, wiring.Component) else {}
        inputs = {name for name, member in members.items() if member.flow == In}
        lacks_a_port = any(members.get(name) != port for name, port in wanted.items())
        if lacks_a_port or inputs - {"a", "b", "start"}:
            raise DesignError(
                f"{type(self.multiplier).__name__}.build must give a wiring.Component with "
                f"a: In({m}), b: In({m}) and result: Out({m}), and no other input but start"
            )
        return _WithAddend(inner) if context.field.kind == "binary" else inner

    def _stated(self, figure: str, context: Context) -> int:
        value = getattr(self.multiplier, figure)(context.field)
        if type(value) is not int or value < 1:
            owner = type(self.multiplier).__name__
            raise DesignError(f"{owner}.{figure} must give a whole number from 1 up, not {value!r}")
        return value


class _WithAddend(wiring.Component):
    """``result`` is the inner one's, plus the ``c`` of the cycle before."""

    def __init__(self, inner: wiring.Component) -> None:
        self._inner, m = inner, len(inner.a)
        self._inputs = {n: port for n, port in inner.signature.members.items() if port.flow == In}
        super().__init__({**self._inputs, "c": In(m), "result": Out(m)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.inner = inner = self._inner
        m.d.comb += [getattr(inner, name).eq(getattr(self, name)) for name in self._inputs]
        m.d.comb += self.result.eq(inner.result ^ delay(m, self.c, "c"))
        return m
