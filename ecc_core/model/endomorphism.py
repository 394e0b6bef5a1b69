"""The endomorphism (x, y) -> (beta x, y) of y^2 = x^3 + b, where p is 1 modulo 3."""

from functools import lru_cache
from itertools import count
from typing import NamedTuple

from .curve import Curve, Point
from .lattice import Basis, Vector, short_basis


class Endomorphism(NamedTuple):
    beta: int
    eigenvalue: int
    """What it multiplies the generator's subgroup by."""
    basis: Basis

    @property
    def extents(self) -> Vector:
        """The width and the height of the parallelogram that the basis spans."""
        (a1, b1), (a2, b2) = self.basis
        return abs(a1) + abs(a2), abs(b1) + abs(b2)


@lru_cache(maxsize=32)
def endomorphism(curve: Curve) -> Endomorphism | None:
    """None if it has none that keeps the subgroup. The generator's order has to be prime."""
    p, n, (x, y) = curve.field.size, curve.order, curve.generator
    if curve.field.kind != "prime" or curve.a or p % 3 != 1 or n % 3 != 1 or n == p:
        return None
    beta, root = _cube_root_of_one(p), _cube_root_of_one(n)
    for eigenvalue in (root, root * root % n):
        if curve.multiply(eigenvalue, curve.generator) == Point(beta * x % p, y):
            return Endomorphism(beta, eigenvalue, short_basis(eigenvalue, n))
    return None


def _cube_root_of_one(prime: int) -> int:
    return next(root for base in count(2) if (root := pow(base, prime // 3, prime)) != 1)
