"""Telling which operation a request asks for, in a core whose curves may differ in that."""

from collections.abc import Callable

from amaranth import Cat, Value

from ..designs.plan import Plan
from ..protocol.operation import Operation
from ..protocol.operation_set import OperationSet

Wanted = Callable[[Operation, OperationSet], object]
"""Takes an operation, and all those of its curve."""


def asks(plan: Plan, op: Value, curve: Value, is_wanted: Wanted) -> Value:
    """Whether the operation of this code, on the curve of this number, is wanted."""
    curves: dict[tuple[int, ...], list[int]] = {}
    for each in plan.per_curve:
        known = each.operations.by_code | each.operations.in_processor
        codes = tuple(code for code, found in known.items() if is_wanted(found, each.operations))
        curves.setdefault(codes, []).append(each.number)
    if len(curves) == 1:
        return op.matches(*next(iter(curves)))
    return Cat(op.matches(*codes) & curve.matches(*own) for codes, own in curves.items()).any()
