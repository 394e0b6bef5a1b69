"""The group's own operations: kP, P + Q, P - Q and 2P."""

from collections.abc import Sequence

from ...ir.routine import Routine, StatusRule
from ...ir.trace import Node, Pair
from ...protocol.opcodes import Opcode, Status, request_set
from .group import Group, Outcome


def multiply(group: Group, *, scans: bool) -> Outcome:
    t = group.tracer
    product = group.product(t.integer_input("k") if scans else None, group.input())
    with t.phase("affine result"):
        infinity = StatusRule(Status.INFINITY, if_set=(product.infinite,))
        return product.point, [*group.off_curve(), infinity]


def point_operations(group: Group, opcodes: Sequence[Opcode]) -> Routine:
    """One routine for those of P + Q, P - Q and 2P that are asked for, whatever P and Q are."""
    t = group.tracer

    def when(opcode: Opcode, special: Pair, usual: Pair) -> Pair:
        if opcode not in opcodes or len(opcodes) == 1:
            return special if opcode in opcodes else usual
        return t.pick(t.is_among(request_set(lambda op, *_: op == opcode)), special, usual)

    p_infinite = request_set(lambda op, p, q: p)
    q_infinite = request_set(lambda op, p, q: p if op == Opcode.DOUBLE else q)
    q_given = request_set(lambda op, p, q: op != Opcode.DOUBLE and not q)
    two_points = list(opcodes) != [Opcode.DOUBLE]
    with t.phase("point operation"):
        p, q = (t.input("x"), t.input("y")), (t.input("x2"), t.input("y2"))
        bad = [(check, ~p_infinite) for check in group.checks("x", "y")]
        infinite: tuple[Node, ...]
        if two_points:
            bad += [(check, q_given) for check in group.checks("x2", "y2")]
            q = when(Opcode.DOUBLE, p, when(Opcode.SUBTRACT, group.form.negative(q), q))
            total = group.form.add(p, q)
            result = t.pick(
                t.is_among(p_infinite), q, t.pick(t.is_among(q_infinite), p, total.point)
            )
            infinite = total.same_x, total.opposite_y
        else:
            result, vertical = group.form.double(p)
            infinite = (vertical,)
        group.guard(result)
    rules = (
        *(StatusRule(Status.NOT_ON_CURVE, if_clear=(check,), requests=r) for check, r in bad),
        StatusRule(Status.INFINITY, requests=p_infinite & q_infinite),
        StatusRule(Status.INFINITY, if_set=infinite, requests=~p_infinite & ~q_infinite),
        *group.point_checks,
    )
    inputs = ("x", "y", "x2", "y2") if two_points else ("x", "y")
    outputs = dict(zip("xy", result, strict=True))
    return Routine(inputs, outputs, rules, tuple(opcodes))
