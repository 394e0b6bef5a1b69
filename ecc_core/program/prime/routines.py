"""Whole computations: formulas joined by loops and selections."""

from ...model.prime_curve import PrimeCurve
from ...model.prime_field import PrimeField
from ..affine import Group
from ..ladder import in_order, ladder
from ..trace import Node, Routine, Tracer
from . import formulas

Triple = tuple[Node, Node, Node]

SMALL = 28
"""Up to this size a coefficient multiplies by additions. That covers 4b on secp256k1."""


class PrimeGroup(Group):
    curve: PrimeCurve

    def __init__(self, curve: PrimeCurve, tracer: Tracer) -> None:
        super().__init__(curve, tracer)
        self.a1, self.a2, self.a4 = 0, tracer.constant(0), tracer.constant(curve.a)

    def inverse(self, value: Node) -> Node:
        return _inverse(self.tracer, self.curve.field, value)

    def checks(self, x: str, y: str) -> tuple[Node, ...]:
        t, curve = self.tracer, self.curve
        a, b = _coefficient(t, curve, curve.a), t.constant(curve.b)
        residue = formulas.curve_residue(t.input(x), t.input(y), a, b)
        return t.is_reduced(x), t.is_reduced(y), t.is_zero(residue)


def by_ladder(curve: PrimeCurve) -> Routine:
    """kP by the Montgomery ladder on x alone, for every k and every P on the curve."""
    t = Tracer()
    x, y = t.input("x"), t.input("y")
    a, two_b, four_b = (_coefficient(t, curve, n) for n in (curve.a, 2 * curve.b, 4 * curve.b))
    pair = ladder(
        t,
        curve.scalar_bits,
        x,
        lambda p, q: formulas.add_x(p, q, x, a, four_b),
        lambda p: formulas.double_x(p, a, four_b),
    )
    with t.phase("inversion"):
        result, following = in_order(t, *pair)
        big_x, big_y, z = formulas.recover((x, y), result, following, a, two_b)
        inverse = _inverse(t, curve.field, z)
    with t.phase("affine result"):
        opposite = t.is_zero(following[1])  # If (k + 1)P is infinity, kP is -P.
        affine = t.select(opposite, x, big_x * inverse), t.select(opposite, -y, big_y * inverse)
        return _checked(t, curve, affine, result[1])


def by_double_and_add(curve: PrimeCurve) -> Routine:
    """kP in Jacobian coordinates, with a doubling and an addition for every bit."""
    t = Tracer()
    a, zero, one = _coefficient(t, curve, curve.a), t.constant(0), t.constant(1)
    p = t.input("x"), t.input("y"), one

    def step(x: Node, y: Node, z: Node) -> Triple:
        doubled = formulas.double_jacobian((x, y, z), a)
        return t.pick(t.next_bit(), _sum(t, doubled, p, twice), doubled)

    with t.phase("double and add"):
        twice = formulas.double_jacobian(p, a)
        x, y, z = t.repeat(curve.scalar_bits, step, one, one, zero)
    with t.phase("inversion"):
        inverse = _inverse(t, curve.field, z)
    with t.phase("affine result"):
        square = inverse * inverse
        return _checked(t, curve, (x * square, (y * inverse) * square), z)


def doubling(curve: PrimeCurve) -> Routine:
    """2P in Jacobian coordinates."""
    t, names = Tracer(), ("x", "y", "z")
    with t.phase("doubling"):
        x, y, z = map(t.input, names)
        doubled = formulas.double_jacobian((x, y, z), _coefficient(t, curve, curve.a))
    return Routine(curve.field, names, dict(zip(names, doubled, strict=True)))


def addition(curve: PrimeCurve) -> Routine:
    """P + Q in Jacobian coordinates, for every P and Q on the curve."""
    t, names = Tracer(), ("x1", "y1", "z1", "x2", "y2", "z2")
    with t.phase("addition"):
        x1, y1, z1, x2, y2, z2 = map(t.input, names)
        p, q = (x1, y1, z1), (x2, y2, z2)
        twice = formulas.double_jacobian(q, _coefficient(t, curve, curve.a))
        total = t.pick(t.is_zero(z2), p, _sum(t, p, q, twice))
    return Routine(curve.field, names, dict(zip("xyz", total, strict=True)))


def _coefficient(t: Tracer, curve: PrimeCurve, value: int) -> Node | int:
    p = curve.field.p
    centred = (value + p // 2) % p - p // 2
    return centred if abs(centred) <= SMALL else t.constant(value % p)


def _sum(t: Tracer, p: Triple, q: Triple, twice_q: Triple) -> Triple:
    """P + Q for any P and a finite Q. For P = -Q the formula itself gives infinity."""
    total, x_difference, y_difference = formulas.add_jacobian(p, q)
    equal = t.is_zero(t.select(t.is_zero(x_difference), y_difference, x_difference))
    return t.pick(t.is_zero(p[2]), q, t.pick(equal, twice_q, total))


def _inverse(t: Tracer, field: PrimeField, value: Node) -> Node:
    """value^(p - 2), which is its inverse, or 0 for 0.

    From the lowest bit up, a step's two products are independent. A pipelined multiplier does both
    in the time of one, as quickly as it would run the best addition chain for any p.
    """
    exponent, one = field.p - 2, t.constant(1)

    def step(power: Node, total: Node) -> tuple[Node, Node]:
        return power * power, total * t.select(t.exponent_bit(exponent), power, one)

    return t.repeat(exponent.bit_length(), step, value, one)[1]


def _checked(t: Tracer, curve: PrimeCurve, affine: tuple[Node, Node], z: Node) -> Routine:
    """The routine that answers with this point, unless the input is bad or ``z`` is 0."""
    verdicts = PrimeGroup(curve, t).product_verdicts(z)
    outputs = dict(zip("xy", affine, strict=True))
    return Routine(curve.field, ("x", "y"), outputs, verdicts, curve.scalar_bits)
