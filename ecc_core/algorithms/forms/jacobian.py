"""The formulas of y^2 = x^3 + a x + b in Jacobian coordinates, over any type with field arithmetic.

They are from Cohen, Miyaji and Ono, "Efficient elliptic curve exponentiation using mixed
coordinates" (ASIACRYPT 1998), section 2.3.
"""

from ...ir.trace import Tracer, Triple
from ..fields.element import F


def double_jacobian(p: tuple[F, F, F], a: F | int) -> tuple[F, F, F]:
    """2P as (X, Y, Z) with x = X/Z^2 and y = Y/Z^3, for every P. Infinity has Z = 0.

    With M = 3 X^2 + a Z^4 and S = 4 X Y^2, Y is M (3 S - M^2) - 8 Y^4. That is multiplied out so
    that the additions are done while a multiplier is at work, but for one before M and one after.
    """
    x, y, z = p
    zz, yy = z * z, y * y
    if isinstance(a, int) and a % 3 == 0:  # M = c n, and the factor c can wait.
        c, n = 3, a // 3 * (zz * zz) + x * x
    else:
        c, n = 1, a * (zz * zz) + 3 * (x * x)
    s, nn = x * yy, n * n
    return (
        c * c * nn - 8 * s,
        (12 * c * (n * s) - 8 * (yy * yy)) - nn * (c**3 * n),
        (2 * y) * z,
    )


def double_modified(p: tuple[F, F, F, F]) -> tuple[F, F, F, F]:
    """2P as (X, 2Y, Z, a Z^4), for every P: the same paper's modified coordinates, section 3.

    It takes eight products for any a, of which no more than three depend on each other.
    """
    x, y, z, w = p
    yy = y * y
    m, s, yyyy = (3 * x) * x + w, x * yy, yy * yy
    return m * m - 2 * s, (2 * m) * ((s - m * m) + 2 * s) - yyyy, y * z, w * yyyy


def add_jacobian(p: tuple[F, F, F], q: tuple[F, F, F]) -> tuple[tuple[F, F, F], F, F]:
    """P + Q in Jacobian coordinates, and the scaled differences of their x and of their y.

    The sum is wrong if either point is infinity, or if both differences are 0.
    """
    (x1, y1, z1), (x2, y2, z2) = p, q
    u1, s1 = x1 * (z2 * z2), (y1 * z2) * (z2 * z2)
    h, r = x2 * (z1 * z1) - u1, (y2 * z1) * (z1 * z1) - s1
    hhh, v = h * (h * h), u1 * (h * h)
    x = (r * r - 2 * v) - hhh
    return (x, r * (v - x) - (s1 * h) * (h * h), (z1 * z2) * h), h, r


def complete_sum(t: Tracer, p: Triple, q: Triple, twice_q: Triple) -> Triple:
    """P + Q for any P and a finite Q. For P = -Q the formula itself gives infinity."""
    total, x_difference, y_difference = add_jacobian(p, q)
    equal = t.is_zero(t.select(t.is_zero(x_difference), y_difference, x_difference))
    return t.pick(t.is_zero(p[2]), q, t.pick(equal, twice_q, total))
