"""The complete formulas of y^2 = x^3 + a x + b, written once over any type with field arithmetic.

A point is (X, Y, Z) with x = X/Z and y = Y/Z, and infinity is (0, 1, 0). See Renes, Costello and
Batina, "Complete addition formulas for prime order elliptic curves" (EUROCRYPT 2016), section 3.
The sum fails only where P - Q has order 2, so never among points of odd order.
"""

from ..fields.element import F


def curve_residue(p: tuple[F, F, F], a: F | int, b: F) -> F:
    x, y, z = p
    return (x * x) * x + (z * z) * (a * x + b * z) - (y * y) * z


def add(p: tuple[F, F, F], q: tuple[F, F, F], a: F | int, three_b: F | int) -> tuple[F, F, F]:
    """P + Q in twelve products, beside those by a and b. It is eleven if the Z of Q is 1."""
    (x1, y1, z1), (x2, y2, z2) = p, q
    xx, yy, zz = x1 * x2, y1 * y2, z1 * z2
    xy = (x1 + y1) * (x2 + y2) - (xx + yy)
    if zz is z1:  # A traced product by 1 is its other factor.
        return _from_products(xx, yy, zz, xy, x1 + x2 * z1, y1 + y2 * z1, a, three_b)
    xz, yz = (x1 + z1) * (x2 + z2) - (xx + zz), (y1 + z1) * (y2 + z2) - (yy + zz)
    return _from_products(xx, yy, zz, xy, xz, yz, a, three_b)


def double(p: tuple[F, F, F], a: F | int, three_b: F | int) -> tuple[F, F, F]:
    """P + P, where the curve's equation makes Z a single product."""
    x, y, z = p
    yy, yz = y * y, (2 * y) * z
    big_x, big_y, _ = _from_products(x * x, yy, z * z, (2 * x) * y, (2 * x) * z, yz, a, three_b)
    return big_x, big_y, (4 * yy) * yz


def _from_products(
    xx: F, yy: F, zz: F, xy: F, xz: F, yz: F, a: F | int, three_b: F | int
) -> tuple[F, F, F]:
    """Here xx is X1 X2, and xy is X1 Y2 + X2 Y1, and so on."""
    u = a * xz + three_b * zz
    v = a * (xx - a * zz) + three_b * xz
    w = 3 * xx + a * zz
    return xy * (yy - u) - yz * v, (yy + u) * (yy - u) + w * v, yz * (yy + u) + xy * w
