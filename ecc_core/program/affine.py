"""Point operations in affine coordinates, for every field.

The formulas are those of y^2 + a1 xy = x^3 + a2 x^2 + a4 x + a6, which covers both kinds of curve.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..model.curve import Curve
from .requests import Opcode, Status, requests
from .trace import Node, Pair, Routine, Tracer, Verdict

POINT_OPERATIONS = (Opcode.ADD, Opcode.SUBTRACT, Opcode.DOUBLE)


class Sum(NamedTuple):
    """P + Q for finite P and Q. It is infinity, and ``point`` is garbage, if both flags are set."""

    point: Pair
    same_x: Node
    opposite_y: Node


class Group(ABC):
    """A curve's points, in one tracer."""

    a1: int
    a2: Node
    a4: Node

    def __init__(self, curve: Curve, tracer: Tracer) -> None:
        self.curve, self.tracer = curve, tracer

    @abstractmethod
    def inverse(self, value: Node) -> Node:
        """1 / value, or 0 for 0."""

    @abstractmethod
    def checks(self, x: str, y: str) -> tuple[Node, ...]:
        """Flags that are all set exactly when these inputs are a point of the curve."""

    def product_verdicts(self, zero_at_infinity: Node) -> tuple[Verdict, ...]:
        """A multiplication's: the input is refused, or else the result is infinity."""
        return (
            *(Verdict(Status.NOT_ON_CURVE, if_clear=(check,)) for check in self.checks("x", "y")),
            Verdict(Status.INFINITY, if_set=(self.tracer.is_zero(zero_at_infinity),)),
        )

    def negative(self, p: Pair) -> Pair:
        return p[0], -p[1] - self.a1 * p[0]

    def double(self, p: Pair) -> tuple[Pair, Node]:
        """2P for a finite P, and the flag that it is infinity."""
        rise, run = self._tangent(p)
        return self._along(p, p, rise, run), self.tracer.is_zero(run)

    def add(self, p: Pair, q: Pair) -> Sum:
        t = self.tracer
        same_x = t.is_zero(q[0] - p[0])
        rise, run = t.pick(same_x, self._tangent(p), (q[1] - p[1], q[0] - p[0]))
        return Sum(self._along(p, q, rise, run), same_x, t.is_zero(p[1] - self.negative(q)[1]))

    def _tangent(self, p: Pair) -> Pair:
        x, y = p
        rise = 3 * x.square() + self.a4 - self.a1 * y  # 2 a2 x is 0 on both kinds of curve.
        return rise, 2 * y + self.a1 * x

    def _along(self, p: Pair, q: Pair, rise: Node, run: Node) -> Pair:
        slope = rise * self.inverse(run)
        x = slope.square() + self.a1 * slope - self.a2 - p[0] - q[0]
        return x, slope * (p[0] - x) - p[1] - self.a1 * x


def point_operations(group: Group, opcodes: Sequence[Opcode]) -> Routine:
    """One routine for those of P + Q, P - Q and 2P that are asked for, whatever P and Q are."""
    t = group.tracer

    def when(opcode: Opcode, special: Pair, usual: Pair) -> Pair:
        if opcode not in opcodes or len(opcodes) == 1:
            return special if opcode in opcodes else usual
        return t.pick(t.is_among(requests(lambda op, *_: op == opcode)), special, usual)

    p_infinite = requests(lambda op, p, q: p)
    q_infinite = requests(lambda op, p, q: p if op == Opcode.DOUBLE else q)
    q_given = requests(lambda op, p, q: op != Opcode.DOUBLE and not q)
    two_points = list(opcodes) != [Opcode.DOUBLE]
    with t.phase("point operation"):
        p, q = (t.input("x"), t.input("y")), (t.input("x2"), t.input("y2"))
        bad = [(check, ~p_infinite) for check in group.checks("x", "y")]
        infinite: tuple[Node, ...]
        if two_points:
            bad += [(check, q_given) for check in group.checks("x2", "y2")]
            q = when(Opcode.DOUBLE, p, when(Opcode.SUBTRACT, group.negative(q), q))
            total = group.add(p, q)
            result = t.pick(
                t.is_among(p_infinite), q, t.pick(t.is_among(q_infinite), p, total.point)
            )
            infinite = total.same_x, total.opposite_y
        else:
            result, vertical = group.double(p)
            infinite = (vertical,)
    verdicts = (
        *(Verdict(Status.NOT_ON_CURVE, if_clear=(check,), requests=r) for check, r in bad),
        Verdict(Status.INFINITY, requests=p_infinite & q_infinite),
        Verdict(Status.INFINITY, if_set=infinite, requests=~p_infinite & ~q_infinite),
    )
    inputs = ("x", "y", "x2", "y2") if two_points else ("x", "y")
    outputs = dict(zip("xy", result, strict=True))
    return Routine(group.curve.field, inputs, outputs, verdicts, opcodes=tuple(opcodes))


def double_and_add(group: Group) -> Routine:
    """kP, in a time that depends on k: a zero bit skips its addition."""
    t, curve = group.tracer, group.curve
    p, zero, one = (t.input("x"), t.input("y")), t.constant(0), t.constant(1)

    def step(x: Node, y: Node, finite: Node) -> tuple[Node, ...]:
        (x, y), vanishes = group.double((x, y))
        finite, bit = t.select(vanishes, zero, finite), t.next_bit()
        with t.only_if(bit):
            total = group.add((x, y), p)
            survives = t.select(total.same_x, t.select(total.opposite_y, zero, one), one)
            added = t.pick(t.is_zero(finite), (*p, one), (*total.point, survives))
        return t.pick(bit, added, (x, y, finite))

    with t.phase("double and add"):
        x, y, finite = t.repeat(curve.scalar_bits, step, zero, zero, zero)
    with t.phase("curve check"):
        verdicts = group.product_verdicts(finite)
    return Routine(curve.field, ("x", "y"), {"x": x, "y": y}, verdicts, curve.scalar_bits)


def with_point_operations(
    multiplication: Routine, group: Group, opcodes: Sequence[Opcode]
) -> list[Routine]:
    """The routines of a core that offers these operations."""
    if not (extra := [opcode for opcode in opcodes if opcode in POINT_OPERATIONS]):
        return [multiplication]
    of_infinity = Verdict(Status.INFINITY, requests=requests(lambda op, p, q: p))
    verdicts = (of_infinity, *multiplication.verdicts)
    return [replace(multiplication, verdicts=verdicts), point_operations(group, extra)]
