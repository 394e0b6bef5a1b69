"""Whole computations: formulas joined by loops and selections."""

from ...model.binary_curve import BinaryCurve
from ...model.binary_field import BinaryField
from ..ladder import in_order, ladder
from ..status import Status
from ..trace import Node, Routine, Tracer, Verdict
from . import formulas


def scalar_multiplication(
    curve: BinaryCurve, double: formulas.Doubling, *, skips_product_by_one: bool
) -> Routine:
    """kP by the Montgomery ladder of Lopez and Dahab, for every k and every P on the curve."""
    t, field = Tracer(skips_product_by_one), curve.field
    x, y = t.input("x"), t.input("y")

    def root_of_b(n: int) -> Node:
        return t.constant(field.square(curve.b, -n))

    last_sum, last_double = ladder(
        t, curve.scalar_bits, x, lambda p, q: formulas.add(p, q, x), lambda p: double(p, root_of_b)
    )
    sum_z, double_z = last_sum[1], last_double[1]

    with t.phase("inversion"):
        inverse = formulas.root_of_inverse(x * sum_z * double_z, field.m).square()

    with t.phase("affine result"):
        result, following = in_order(t, last_sum, last_double)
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
