"""Whole computations: formulas joined by loops and selections."""

from ...model.binary_curve import BinaryCurve
from ...model.binary_field import BinaryField
from ..affine import Group
from ..ladder import in_order, ladder
from ..trace import Node, Routine, Tracer
from . import formulas
from .designs import BinaryDesign


class BinaryGroup(Group):
    def __init__(self, curve: BinaryCurve, design: BinaryDesign) -> None:
        super().__init__(curve, Tracer(design.skips_product_by_one, binary=True))
        self.a1, self.a2, self.a4 = 1, self.tracer.constant(curve.a), self.tracer.constant(0)
        self._design = design

    def inverse(self, value: Node) -> Node:
        if self._design.affine:
            return value.inverse()
        return formulas.root_of_inverse(value, self.curve.field.m, self._design.chain).square()

    def checks(self, x: str, y: str) -> tuple[Node, ...]:
        t, b = self.tracer, self.tracer.constant(self.curve.b)
        residue = formulas.expanded_residue if self._design.normal else formulas.curve_residue
        return (t.is_zero(residue(t.input(x), t.input(y), self.a2, b)),)


def by_ladder(curve: BinaryCurve, design: BinaryDesign) -> Routine:
    """kP by the Montgomery ladder of Lopez and Dahab, for every k and every P on the curve."""
    group, field, double = BinaryGroup(curve, design), curve.field, design.doubling
    t = group.tracer
    x, y = t.input("x"), t.input("y")

    def root_of_b(n: int) -> Node:
        return t.constant(field.square(curve.b, -n))

    last_sum, last_double = ladder(
        t, curve.scalar_bits, x, lambda p, q: formulas.add(p, q, x), lambda p: double(p, root_of_b)
    )
    sum_z, double_z = last_sum[1], last_double[1]

    with t.phase("inversion"):
        inverse = group.inverse(x * sum_z * double_z)

    with t.phase("affine result"):
        result, following = in_order(t, last_sum, last_double)
        # The inverse is 0 if either point is infinity, as one always is when x = 0. Recovery
        # then gives P. If (k + 1)P is the one, kP is -P, so hand it -P in P's place.
        signed_y = t.select(t.is_zero(following[1]), x + y, y)
        out_x, out_y = formulas.recover((x, signed_y), result, following, sum_z * double_z, inverse)
        verdicts = group.product_verdicts(result[1])
    return Routine(field, ("x", "y"), {"x": out_x, "y": out_y}, verdicts, curve.scalar_bits)


def inversion(field: BinaryField) -> Routine:
    """1/a, or 0 for a = 0."""
    t = Tracer()
    with t.phase("inversion"):
        inverse = formulas.root_of_inverse(t.input("a"), field.m).square()
    return Routine(field, ("a",), {"inverse": inverse})
