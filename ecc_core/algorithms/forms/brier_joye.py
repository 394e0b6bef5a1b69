"""The formulas of y^2 = x^3 + a x + b on x alone, written once over any type with field arithmetic.

A point is (X, Z) with x = X/Z. They are from Brier and Joye, "Weierstrass elliptic curves and
side-channel attacks" (PKC 2002), section 4. A coefficient is an element, or else a small integer,
which multiplies by additions alone.
"""

from ..fields.element import F


def y_squared(x: F, a: F | int, b: F) -> F:
    return (x * x) * x + (a * x + b)


def curve_residue(x: F, y: F, a: F | int, b: F) -> F:
    """Zero exactly when (x, y) is on the curve."""
    return y_squared(x, a, b) - y * y


def add_x(p: tuple[F, F], q: tuple[F, F], x: F, a: F | int, four_b: F | int) -> tuple[F, F]:
    """P + Q as (X, Z), given the affine x of P - Q. It is symmetric in P and Q.

    This is the form of Brier and Joye that subtracts x, not the one that divides by it. So it
    holds for x = 0, as it does when P, Q or their sum is infinity.
    """
    (x1, z1), (x2, z2) = p, q
    u, v, xx, zz = x1 * z2, x2 * z1, x1 * x2, z1 * z2
    z = (u - v) * (u - v)
    return (zz * (four_b * zz) + 2 * ((u + v) * (xx + a * zz))) - x * z, z


def double_x(p: tuple[F, F], a: F | int, four_b: F | int) -> tuple[F, F]:
    """2P as (X, Z), for every P."""
    x, z = p
    xx, zz, two_xz = x * x, z * z, 2 * (x * z)
    azz, e = a * zz, four_b * zz
    return (xx - azz) * (xx - azz) - two_xz * e, zz * e + 2 * (two_xz * (xx + azz))


def recover(
    p: tuple[F, F], q: tuple[F, F], r: tuple[F, F], a: F | int, two_b: F | int
) -> tuple[F, F, F]:
    """Q as (X, Y, Z) with x = X/Z and y = Y/Z, from an affine P, and Q and R = Q + P as (X, Z).

    It follows Okeya and Sakurai, "Efficient elliptic curve cryptosystems from a scalar
    multiplication algorithm with recovery of the y-coordinate on a Montgomery-form elliptic curve"
    (CHES 2001). Z is 0 if Q or R is infinity, or if the y of P is 0. For a multiple Q of P, the
    last case implies one of the others.
    """
    (x, y), (x1, z1), (x2, z2) = p, q, r
    u = x * z1
    scale = (2 * y) * (z1 * z2)
    cubic = two_b * (z1 * z1) + (a * z1 + x * x1) * (u + x1)
    return x1 * scale, z2 * cubic - x2 * ((u - x1) * (u - x1)), z1 * scale
