"""The quickest sums of y^2 = x^3 + a x + b, written once over any type with field arithmetic.

A point is (X, Y, ZZ, ZZZ), with x = X/ZZ, y = Y/ZZZ and ZZ^3 = ZZZ^2. These are Jacobian
coordinates that keep the powers of Z in its place. They have no infinity, so they are only for
methods that are known never to meet it.
"""

from ..fields.element import F


def add(p: tuple[F, F, F, F], q: tuple[F, F, F, F]) -> tuple[F, F, F, F]:
    """P + Q, unless they are equal or opposite. It takes 14 products, or 6 if both are affine."""
    (x1, y1, zz1, zzz1), (x2, y2, zz2, zzz2) = p, q
    u, s = x1 * zz2, y1 * zzz2
    h, r = x2 * zz1 - u, y2 * zzz1 - s
    hh = h * h
    hhh, v = h * hh, u * hh
    x = (r * r - hhh) - 2 * v
    return x, r * (v - x) - s * hhh, (zz1 * zz2) * hh, (zzz1 * zzz2) * hhh


def double(p: tuple[F, F, F, F], a: F | int) -> tuple[F, F, F, F]:
    """2P, if P is of odd order."""
    x, y, zz, zzz = p
    u = 2 * y
    uu = u * u
    uuu, s = u * uu, x * uu
    m = (3 * (x - zz)) * (x + zz) if isinstance(a, int) and a == -3 else (3 * x) * x + a * (zz * zz)
    doubled = m * m - 2 * s
    return doubled, m * (s - doubled) - uuu * y, uu * zz, uuu * zzz


def projective(p: tuple[F, F, F, F]) -> tuple[F, F, F]:
    """P as (X, Y, Z), with x = X/Z and y = Y/Z."""
    x, y, zz, zzz = p
    return x * zzz, y * zz, zz * zzz
