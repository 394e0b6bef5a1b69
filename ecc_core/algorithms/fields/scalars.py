"""How a machine keeps scalars, and computes with them modulo the group's order."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from ...ir.rows import WORD_BITS, row_words
from ...ir.trace import Node
from ...model.curve import Curve
from .prime import power


@dataclass(frozen=True)
class Scalars:
    """Scalars in units of their own: a reader as wide as two of them, and a divider."""

    at_once: ClassVar[int] = 2
    """How many scalars a method can read side by side."""
    holds_k: ClassVar[bool] = True
    """Whether the request's ``k`` is the scalar until a routine scans another."""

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


@dataclass(frozen=True)
class ScalarsInRows(ScalarsInRegisters):
    """Scalars as rows of words, with no divider. A reciprocal is then a power."""

    def halvings(self, curve: Curve) -> int:
        return WORD_BITS * row_words(curve.field, curve.scalar_bits)

    def reciprocal(self, curve: Curve, a: Node, products: int) -> Node:
        t, n, halvings = a.tracer, curve.order, self.halvings(curve)
        # As Montgomery's forms, a stands for a / R, and so its power is R^2 / a.
        product = partial(t.product, halvings=halvings)
        inverse = power(a, n - 2, product, t.literal(pow(2, halvings, n)))
        rescaling = t.literal(pow(2, (products - 1) * halvings, n))
        return inverse if products == 2 else product(inverse, rescaling)
