"""Curves over GF(2^m), with textbook affine arithmetic."""

from ..errors import CurveError
from .binary_field import BinaryField
from .curve import Curve, Point


class BinaryCurve(Curve):
    """y^2 + xy = x^3 + a x^2 + b, and a generator. See ``Curve`` for the parameters."""

    field: BinaryField
    equation = "y^2 + xy = x^3 + a x^2 + b"

    def negate(self, p: Point | None) -> Point | None:
        return None if p is None else Point(p[0], p[0] ^ p[1])

    def _satisfies(self, x: int, y: int) -> bool:
        f = self.field
        return f.multiply(y, x ^ y) == f.multiply(f.square(x), x ^ self.a) ^ self.b

    def _finite_sum(self, p: Point, q: Point) -> Point:
        f, (x1, y1), (x2, y2) = self.field, p, q
        slope = x1 ^ f.divide(y1, x1) if p == q else f.divide(y1 ^ y2, x1 ^ x2)
        x3 = f.square(slope) ^ slope ^ x1 ^ x2 ^ self.a
        return Point(x3, f.multiply(slope, x1 ^ x3) ^ x3 ^ y1)

    def _lift(self, x: int, y_bit: int) -> Point | None:
        f = self.field
        if x == 0:
            return None if y_bit else Point(0, f.square(self.b, -1))
        # With y = xz, the curve's equation is a quadratic in z.
        z = f.solve_quadratic(x ^ self.a ^ f.divide(self.b, f.square(x)))
        return None if z is None else Point(x, f.multiply(x, z & ~1 | y_bit))

    def _check_field(self) -> None:
        if not isinstance(self.field, BinaryField):
            raise CurveError("field must be a BinaryField")

    def _check_smooth(self) -> None:
        if self.b == 0:
            raise CurveError("the curve is singular: b must not be 0")
