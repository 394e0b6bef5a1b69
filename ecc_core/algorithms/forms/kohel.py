"""Sums on y^2 + xy = x^3 + a x^2 + b that are complete on points of odd order, over any type.

A point is (X, Y, Z) with x = X/Z and x^2 + y = Y/Z^2, and infinity is (1, 1, 0). Then
(X^2, Y, Z^2, Y + XZ) is the point in the form of Kohel, "Twisted mu4-normal form for elliptic
curves" (EUROCRYPT 2017), and this is that form's addition law which also doubles.

An addition law is right wherever it does not give (0, 0, 0). The X of this one is the square of
X1 X2 + sqrt(b) Z1 Z2. If both points are finite, that is 0 only where x1 x2 = sqrt(b), which is to
say that P + Q or P - Q has order 2. If one is infinity, it is 0 only where the other has x = 0,
and so has order 2 itself.

``a`` is None where it is 0.
"""

from ..fields.element import F


def add(p: tuple[F, F, F], q: tuple[F, F, F], a: F | None, root_of_b: F) -> tuple[F, F, F]:
    """P + Q. If the Z of Q is 1, it takes eight products where a is 1, and one fewer for each of
    a = 0 and b = 1."""
    (x1, y1, z1), (x2, y2, z2) = p, q
    s1, s2, yy = x1 * z1, x2 * z2, y1 * y2
    w = (root_of_b * (z1 * z2)).square()
    x, z = (x1 * x2).square() + w, (y1 + s1) * (y2 + s2) + yy
    return x, x * (yy if a is None else yy + a * (s1 * s2)) + w * z, z


def double(p: tuple[F, F, F], a: F | None, b: F) -> tuple[F, F, F]:
    """P + P, in which most of those products are squares."""
    x1, y1, z1 = p
    w, z = b * z1.square(2), (x1 * z1).square()
    x, yy = x1.square(2) + w, y1.square()
    return x, x * (yy if a is None else yy + a * z) + w * z, z
