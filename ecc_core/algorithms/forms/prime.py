"""Curves y^2 = x^3 + a x + b over GF(p)."""

from ...ir.routine import StatusRule
from ...ir.trace import Node, Pair, Triple
from ...model.curve import Point
from ...model.prime_curve import PrimeCurve
from ...protocol.codes import Status
from ..fields.prime import square_root
from . import brier_joye, renes_costello_batina
from .form import Formulas, Multiple
from .over_prime_field import PrimeFieldForm
from .weierstrass import WeierstrassForm


class PrimeForm(PrimeFieldForm, WeierstrassForm):
    curve: PrimeCurve

    def __init__(self, curve: PrimeCurve, formulas: Formulas, *, randomised: bool = False) -> None:
        super().__init__(curve, formulas, randomised=randomised)
        self.a1, self.a2, self.a4 = 0, self.constant(0), self.constant(curve.a)
        self.a = self._factor(curve.a)
        self.b = self.constant(curve.b)
        self._two_b, self._three_b, self._four_b = (self._factor(n * curve.b) for n in (2, 3, 4))

    def residue(self, p: Pair) -> Node:
        residue = self.formulas.residue or brier_joye.curve_residue
        return residue(*p, self.a, self.b)

    def lift(self, x: Node, even: Node) -> tuple[Node, list[StatusRule]]:
        t = self.tracer
        square = brier_joye.y_squared(x, self.a, self.b)
        root = square_root(square, self.curve.field, self.power)
        even_root = t.select(t.parity(root, 1), -root, root)
        return t.select(even, even_root, -even_root), [
            StatusRule(Status.NOT_ON_CURVE, if_clear=(t.is_zero(root * root - square),)),
            StatusRule(Status.NOT_ON_CURVE, if_set=(t.is_zero(root),), if_clear=(even,)),
        ]

    def add_x(self, p: Pair, q: Pair, x_difference: Node) -> Pair:
        return brier_joye.add_x(p, q, x_difference, self.a, self._four_b)

    def double_x(self, p: Pair) -> Pair:
        return brier_joye.double_x(p, self.a, self._four_b)

    def recover(self, p: Pair, last: tuple[Pair, Pair], swapped: Node) -> Multiple:
        t = self.tracer
        with t.phase("inversion"):
            result, following = self._in_order(last, swapped)
            usual = brier_joye.recover(p, result, following, self.a, self._two_b)

        def affine(inverse: Node) -> Pair:
            opposite = t.is_zero(following[1])  # If (k + 1)P is infinity, kP is -P.
            return t.pick(opposite, (p[0], -p[1]), self.affine(usual, inverse))

        return Multiple(result[1], usual[2], affine)

    def recover_triple(self, p: Pair, last: tuple[Pair, Pair], swapped: Node) -> Triple:
        t, (result, following) = self.tracer, self._in_order(last, swapped)
        usual = brier_joye.recover(p, result, following, self.a, self._two_b)
        return t.pick(t.is_zero(following[1]), self.triple(self.negative(p)), usual)

    def constant_triple(self, p: Point | None) -> tuple[int, int, int]:
        return (0, 1, 0) if p is None else (*p, 1)

    def complete_sum(self, p: Triple, q: Triple) -> Triple:
        return renes_costello_batina.add(p, q, self.a, self._three_b)

    def complete_double(self, p: Triple) -> Triple:
        return renes_costello_batina.double(p, self.a, self._three_b)

    def triple_residue(self, p: Triple) -> Node:
        """Zero exactly when the point is on the curve, or all of its coordinates are 0."""
        return renes_costello_batina.curve_residue(p, self.a, self.b)
