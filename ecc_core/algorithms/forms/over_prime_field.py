"""What the forms over GF(p) share."""

from ...ir.trace import Node, Pair, Triple
from ..fields.prime import invert_by_fermat, is_reduced, power, power_by_chain
from .form import Form

_SMALL = 28
"""Up to this size a coefficient multiplies by additions. That covers 4b on secp256k1."""


class PrimeFieldForm(Form):
    """A form over GF(p), whose triples have x = X/Z and y = Y/Z."""

    def inverse(self, value: Node) -> Node:
        return (self.formulas.inversion or invert_by_fermat)(value)

    def power(self, value: Node, exponent: int) -> Node:
        return (power_by_chain if self.formulas.is_batched else power)(value, exponent)

    def range_checks(self, *members: str) -> tuple[Node, ...]:
        return tuple(is_reduced(self.tracer, member) for member in members)

    def triple(self, p: Pair) -> Triple:
        return *p, self.constant(1)

    def rescaled(self, p: Triple, factor: Node) -> Triple:
        return p[0] * factor, p[1] * factor, p[2] * factor

    def affine(self, p: Triple, inverse: Node) -> Pair:
        return p[0] * inverse, p[1] * inverse

    def _factor(self, coefficient: int) -> Node | int:
        """A small coefficient as an integer, and any other as an element."""
        p = self.curve.field.size
        centred = (coefficient + p // 2) % p - p // 2
        return centred if abs(centred) <= _SMALL else self.constant(coefficient % p)
