"""The pairs (a, b) for which a + b * eigenvalue is 0 modulo n, and short vectors among them."""

from itertools import product

Vector = tuple[int, int]
Basis = tuple[Vector, Vector]


def short_basis(eigenvalue: int, n: int) -> Basis:
    """By Lagrange's reduction. Each exchange negates a vector, which keeps the determinant n."""

    def dot(p: Vector, q: Vector) -> int:
        return p[0] * q[0] + p[1] * q[1]

    u, v = (n, 0), (-eigenvalue, 1)
    while True:
        times = (2 * dot(u, v) + dot(v, v)) // (2 * dot(v, v))
        u = u[0] - times * v[0], u[1] - times * v[1]
        if dot(u, u) >= dot(v, v):
            return u, v
        u, v = v, (-u[0], -u[1])


def near_zero(value: int, basis: Basis) -> list[Vector]:
    """Pairs that stand for the value and lie around the origin, several of each parity."""
    (a1, b1), (a2, b2) = basis
    n = a1 * b2 - a2 * b1
    c1, c2 = value * b2 // n, -value * b1 // n
    nearby = product(range(c1 - 1, c1 + 3), range(c2 - 1, c2 + 3))
    return [(value - i * a1 - j * a2, -i * b1 - j * b2) for i, j in nearby]
