"""How a machine keeps scalars, and computes with them modulo the group's order."""

from dataclasses import dataclass
from typing import ClassVar

from ...ir.trace import Node, Tracer
from ...model.curve import Curve


@dataclass(frozen=True)
class Scalars:
    """Scalars in units of their own: a reader as wide as two of them, and a divider."""

    at_once: ClassVar[int] = 2
    """How many scalars a method can read side by side."""
    holds_k: ClassVar[bool] = True
    """Whether the request's ``k`` is the scalar until a routine scans another."""

    def tracer(self, curve: Curve, *, skips_product_by_one: bool) -> Tracer:
        return Tracer(curve.field, skips_product_by_one=skips_product_by_one)

    def halvings(self, curve: Curve) -> int:
        """How often a product modulo n is halved: it is Montgomery's."""
        return curve.scalar_bits

    def reciprocal(self, curve: Curve, a: Node, products: int) -> Node:
        """1 / a modulo n, doubled so as to make up for the halvings of so many products."""
        return a.tracer.reciprocal(a, curve.order, doublings=products * self.halvings(curve))


@dataclass(frozen=True)
class ScalarsInRegisters(Scalars):
    """Scalars that wait in registers, like every other number, until they are scanned."""

    at_once = 1
    holds_k = False
