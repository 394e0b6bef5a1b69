"""The mathematics, written once over any type with field arithmetic.

A point in Lopez-Dahab coordinates is (X, Z) with x = X/Z, and infinity is any (X, 0).
"""

from itertools import pairwise
from typing import Protocol, Self, TypeVar

from .chains import shortest_chain


class Element(Protocol):
    """An element of GF(2^m)."""

    def __add__(self, other: Self, /) -> Self: ...

    def __mul__(self, other: Self, /) -> Self: ...

    def square(self, times: int = 1) -> Self:
        """Square ``times`` times over."""


F = TypeVar("F", bound=Element)


def curve_residue(x: F, y: F, a: F, b: F) -> F:
    """Zero exactly when (x, y) is on y^2 + xy = x^3 + a x^2 + b."""
    return (x.square() * (x + a) + b) + y * (x + y)


def double(p: tuple[F, F], fourth_root_of_b: F) -> tuple[F, F]:
    """2P. Taking the root of b leaves every squaring to the end, right after a product."""
    x, z = p
    return (x + fourth_root_of_b * z).square(2), (x * z).square()


def add(p: tuple[F, F], q: tuple[F, F], x_difference: F) -> tuple[F, F]:
    """P + Q, given the affine x of P - Q. It is symmetric in P and Q."""
    (x1, z1), (x2, z2) = p, q
    u, v = x2 * z1, x1 * z2
    z = (u + v).square()
    return u * v + x_difference * z, z


def root_of_inverse(a: F, m: int) -> F:
    """The square root of 1/a, or 0 for a = 0, by the method of Itoh and Tsujii.

    That is a^(2^(m-1) - 1), and a^(2^(i+j) - 1) = (a^(2^i - 1))^(2^j) * a^(2^j - 1).
    """
    powers = {1: a}
    for i, total in pairwise(shortest_chain(m - 1)):
        powers[total] = powers[i].square(total - i) * powers[total - i]
    return powers[m - 1]


def recover(p: tuple[F, F], q: tuple[F, F], r: tuple[F, F], zz: F, inverse: F) -> tuple[F, F]:
    """Affine Q from an affine P, a projective Q and R = Q + P.

    ``zz`` is the product of the Z of Q and of R, and ``inverse`` is 1 / (x zz). If that is 0
    instead, the result is P.
    """
    (x, y), (x1, z1), (x2, z2) = p, q, r
    u = x1 + x * z1
    offset = u * (x * z2)  # times the inverse, this is x(Q) + x
    slope = u * (x2 + x * z2) + (x * x + y) * zz
    return x + offset * inverse, y + (offset * slope) * inverse.square()
