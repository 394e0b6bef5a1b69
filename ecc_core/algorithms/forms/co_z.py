"""Sums of y^2 = x^3 + a x + b that a table of multiples wants, over any type with field arithmetic.

Jacobian points that share their Z are affine points of the curve whose a is a Z^4. So a table of
them needs no inversion for its sums to be mixed ones. See Meloni, "New point addition formulae for
ECC applications" (WAIFI 2007); and for the modified coordinates (X, 2Y, Z, a Z^4), ``jacobian``.
"""

from ..fields.element import F


def first_pair(p: tuple[F, F], a: F) -> tuple[tuple[F, F], tuple[F, F]]:
    """An affine P, and 2P, as (X, Y) with the same Z: twice the y of P."""
    x, y = p
    two_yy = (2 * y) * y
    m, s, big_y = (3 * x) * x + a, (2 * x) * two_yy, (2 * two_yy) * two_yy
    doubled = m * m - 2 * s
    return (s, big_y), (doubled, m * (s - doubled) - big_y)


def add_and_update(p: tuple[F, F], q: tuple[F, F], h: F) -> tuple[tuple[F, F], tuple[F, F]]:
    """P + Q, and Q again, both with their Z times h: the X of P less that of Q, which is not 0."""
    (x1, y1), (x2, y2) = p, q
    hh, r = h * h, y1 - y2
    u, v = x1 * hh, x2 * hh
    x, w = r * r - u - v, y2 * (u - v)
    return (x, r * (v - x) - w), (v, w)


def double(p: tuple[F, F, F, F]) -> tuple[F, F, F, F]:
    """2P in modified coordinates: ``double_modified``, with a sum fewer and a longer chain."""
    x, y, z, w = p
    yy = y * y
    m, s, yyyy = 3 * (x * x) + w, x * yy, yy * yy
    doubled = m * m - 2 * s
    return doubled, (2 * m) * (s - doubled) - yyyy, y * z, w * yyyy


def add_affine(p: tuple[F, F, F], q: tuple[F, F]) -> tuple[F, F, F]:
    """(X, 2Y, Z) plus an affine (x, 2y), unless they are equal or opposite."""
    (x1, y1, z1), (x2, y2) = p, q
    zz = z1 * z1
    h, r = x2 * zz - x1, (y2 * z1) * zz - y1
    hh = (2 * h) * (2 * h)
    v = x1 * hh
    hhh = h * hh
    x = (r * r - hhh) - 2 * v
    return x, 2 * (r * (v - x) - y1 * hhh), z1 * (2 * h)
