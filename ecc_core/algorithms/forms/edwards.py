"""Curves -x^2 + y^2 = 1 + d x^2 y^2 over GF(p), where d is no square.

The sums are those of Hisil, Wong, Carter and Dawson, "Twisted Edwards curves revisited" (ASIACRYPT
2008), sections 3.1 and 3.3. They have no exceptional case, whatever the points' orders. The ladder
runs on the Montgomery curve that has the same group.
"""

from collections.abc import Sequence

from ...ir.functions import Constant
from ...ir.trace import BackgroundWork, Node, Pair, Triple
from ...model.curve import Point
from ...model.edwards_curve import NEUTRAL, EdwardsCurve
from ...model.montgomery_curve import MontgomeryCurve
from ..fields.prime import background_root, finished_root
from .form import Multiple, ProjectiveForm
from .montgomery import MontgomeryLine

_Fractions = tuple[Node, Node, Node, Node]
"""E, F, G and H, for the point whose x is E / G and whose y is H / F."""


class EdwardsForm(MontgomeryLine, ProjectiveForm):
    """The Z of a triple is never 0: the neutral element is (0, 1, 1)."""

    curve: EdwardsCurve

    @property
    def montgomery(self) -> MontgomeryCurve:
        return self.curve.montgomery

    def residue(self, p: Pair) -> Node:
        numerator, denominator = self._x_squared(p[1])
        return p[0].square() * denominator - numerator

    def search_for_x(self, y: Node, steps: int) -> BackgroundWork:
        """The long part of ``x_for``."""
        numerator, denominator = self._x_squared(y)
        return background_root(numerator * denominator, self.curve.field, steps)

    def x_for(self, y: Node, search: BackgroundWork) -> Node:
        """The x of one of the points with this y, or garbage if there is none."""
        numerator, denominator = self._x_squared(y)
        return finished_root(numerator, numerator * denominator, search.state[-1], self.curve.field)

    def x_at_once(self, y: Node) -> Node:
        """``x_for``, with no loop to take the search along."""
        numerator, denominator = self._x_squared(y)
        square, field = numerator * denominator, self.curve.field
        return finished_root(
            numerator, square, self.power(square, field.two_adic_parts[1] // 2), field
        )

    def negative(self, p: Pair) -> Pair:
        return -p[0], p[1]

    def ladder_x(self, p: Pair) -> Node:
        one, y = self.constant(1), p[1]
        if y.function == Constant(self.curve.generator.y):
            return self.constant(self.montgomery.generator.x)
        return (one + y) * self.inverse(one - y)

    def recover(self, p: Pair, last: tuple[Pair, Pair], swapped: Node) -> Multiple:
        """Only the neutral element has y = 1, and it is reported as infinity."""
        triple = _, y, z = self.recover_triple(p, last, swapped)
        return Multiple(y - z, z, lambda inverse: self.affine(triple, inverse))

    def recover_triple(self, p: Pair, last: tuple[Pair, Pair], swapped: Node) -> Triple:
        """The addition law for the y of (k + 1)P, solved for the x of kP. It holds for every kP.

        Its denominator is 0 only if the x of P is. Then P is (0, 1) or (0, -1), and kP follows
        from ``swapped``, which is the scalar's lowest bit.
        """
        t, (x, y), one = self.tracer, p, self.constant(1)
        (y1, z1), (y2, z2) = ((u - w, u + w) for u, w in self._in_order(last, swapped))
        numerator = y2 * z1 - (y * y1) * z2
        denominator = x * (z1 * z2 + (y * y1) * (self._factor(self.curve.b) * y2))
        usual = numerator * z1, y1 * denominator, z1 * denominator
        return t.pick(t.is_zero(x), (self.constant(0), t.select(swapped, y, one), one), usual)

    def constant_triple(self, p: Point | None) -> tuple[int, int, int]:
        return *(p or NEUTRAL), 1

    def constant_entry(self, p: Point) -> tuple[int, ...]:
        modulus = self.curve.field.p
        return tuple(n % modulus for n in (p.y + p.x, p.y - p.x, 2 * self.curve.b * p.x * p.y))

    def entry(self, p: Triple) -> tuple[Node, ...]:
        """The words of ``constant_entry``, over a fourth: for a table that the core makes."""
        x, y, z = p
        return (y + x) * z, (y - x) * z, self._factor(2 * self.curve.b) * x * y, z * z

    def complete_sum(self, p: Triple, q: Triple) -> Triple:
        (x1, y1, z1), (x2, y2, z2) = p, q
        zz, cross = z1 * z2, self._factor(2 * self.curve.b) * (x1 * y1) * (x2 * y2)
        plus, minus = zz * ((y1 + x1) * (y2 + x2)), zz * ((y1 - x1) * (y2 - x2))
        return _triple(_sum(plus, minus, cross, zz * zz))

    def complete_double(self, p: Triple) -> Triple:
        return _triple(_double(p))

    def double_and_add(self, p: Triple, entry: Sequence[Node], negative: Node) -> Triple:
        t, doubled = self.tracer, _double(p)
        (x, y, z), xy = _triple(doubled), doubled[0] * doubled[3]
        plus, minus, cross, *scale = entry
        z = z * scale[0] if scale else z
        plus, minus, cross = t.pick(negative, (minus, plus, -cross), (plus, minus, cross))
        return _triple(_sum((y + x) * plus, (y - x) * minus, xy * cross, z))

    def _x_squared(self, y: Node) -> Pair:
        """As a numerator, and a denominator that is never 0."""
        one = self.constant(1)
        return y.square() - one, self._factor(self.curve.b) * y.square() + one


def _double(p: Triple) -> _Fractions:
    x, y, z = p
    xx, yy = x.square(), y.square()
    return (-2 * x) * y, (xx - yy) + 2 * z.square(), xx - yy, yy + xx


def _sum(plus: Node, minus: Node, cross: Node, z: Node) -> _Fractions:
    """Over z, these are (y1 + x1) (y2 + x2), (y1 - x1) (y2 - x2) and 2 d x1 y1 x2 y2."""
    return plus - minus, 2 * z - cross, 2 * z + cross, plus + minus


def _triple(fractions: _Fractions) -> Triple:
    e, f, g, h = fractions
    return e * f, g * h, f * g
