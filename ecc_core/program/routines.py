"""Whole computations: formulas joined by loops and selections."""

from enum import IntEnum

from ..model.curve import BinaryCurve
from ..model.field import BinaryField
from . import formulas
from .trace import Node, Routine, Tracer, Verdict


class Status(IntEnum):
    """What a core's response holds."""

    POINT = 0
    INFINITY = 1
    NOT_ON_CURVE = 2


def scalar_multiplication(
    curve: BinaryCurve, double: formulas.Doubling, *, skips_product_by_one: bool
) -> Routine:
    """kP by the Montgomery ladder of Lopez and Dahab, for every k and every P on the curve."""
    t, field = Tracer(skips_product_by_one), curve.field
    x, y, zero, one = t.input("x"), t.input("y"), t.constant(0), t.constant(1)

    def root_of_b(n: int) -> Node:
        return t.constant(field.square(curve.b, -n))

    # The ladder's pair (jP, (j + 1)P) is kept as (last sum, last double), never swapped. Addition
    # is symmetric, so the scalar only picks which of the two to double.
    def pick(swap: Node, p: tuple[Node, Node], q: tuple[Node, Node]) -> tuple[Node, Node]:
        return t.select(swap, p[0], q[0]), t.select(swap, p[1], q[1])

    def step(sum_x: Node, sum_z: Node, double_x: Node, double_z: Node) -> tuple[Node, ...]:
        p, q = (sum_x, sum_z), (double_x, double_z)
        return *formulas.add(p, q, x), *double(pick(t.next_swap(), p, q), root_of_b)

    with t.phase("ladder"):
        # Starting from (P, infinity) makes leading zeros of k ordinary steps.
        sum_x, sum_z, double_x, double_z = t.repeat(curve.scalar_bits, step, x, one, one, zero)

    with t.phase("inversion"):
        inverse = formulas.root_of_inverse(x * sum_z * double_z, field.m).square()

    with t.phase("affine result"):
        odd = t.next_swap()
        result = pick(odd, (sum_x, sum_z), (double_x, double_z))
        following = pick(odd, (double_x, double_z), (sum_x, sum_z))
        # The inverse is 0 if either point is infinity, as one always is when x = 0. Recovery
        # then gives P. If (k + 1)P is the one, kP is -P, so hand it -P in P's place.
        signed_y = t.select(t.is_zero(following[1]), x + y, y)
        out_x, out_y = formulas.recover((x, signed_y), result, following, sum_z * double_z, inverse)
        residue = formulas.curve_residue(x, y, t.constant(curve.a), t.constant(curve.b))
        verdicts = (
            Verdict(Status.NOT_ON_CURVE, t.is_zero(residue), when=False),
            Verdict(Status.INFINITY, t.is_zero(result[1]), when=True),
        )
    return Routine(field, ("x", "y"), {"x": out_x, "y": out_y}, verdicts, curve.scalar_bits)


def inversion(field: BinaryField) -> Routine:
    """1/a, or 0 for a = 0."""
    t = Tracer()
    with t.phase("inversion"):
        inverse = formulas.root_of_inverse(t.input("a"), field.m).square()
    return Routine(field, ("a",), {"inverse": inverse})
