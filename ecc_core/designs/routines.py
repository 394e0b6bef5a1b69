"""The routines of a core: one for each operation that its processor has.

Each computes on whatever it is given, for the same number of cycles, and its rules decide at the
end whether anything is released.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..algorithms.forms.binary import BinaryForm
from ..algorithms.forms.edwards import EdwardsForm
from ..algorithms.forms.form import Form, Formulas
from ..algorithms.forms.loaded import LoadedForm
from ..algorithms.forms.montgomery import MontgomeryForm
from ..algorithms.forms.prime import PrimeForm
from ..algorithms.group import GroupOn
from ..algorithms.methods.method import Methods
from ..ir.functions import Input, Load, Scan
from ..ir.routine import Routine, StatusRule, functions_of
from ..model.curve import Curve
from ..protocol.codes import Status
from ..protocol.hardening import Hardening
from ..protocol.loading import AnyCurve
from ..protocol.operation import Content, CurveRole, Operation, SlotRole
from ..protocol.operation_set import OperationSet
from ..protocol.request_sets import request_set
from ..protocol.schema import REQUEST

_FORMS: dict[tuple[str, str], Callable[..., Form]] = {
    ("weierstrass", "binary"): BinaryForm,
    ("weierstrass", "prime"): PrimeForm,
    ("montgomery", "prime"): MontgomeryForm,
    ("edwards", "prime"): EdwardsForm,
}

_ONLY_FINITE = StatusRule(Status.UNSUPPORTED, requests=request_set(lambda op, infinity: infinity))
_OF_INFINITY = StatusRule(Status.INFINITY, requests=request_set(lambda op, infinity: infinity & 1))


def core_routines(
    curve: Curve,
    operations: OperationSet,
    methods: Mapping[Operation, Methods],
    formulas: Formulas,
    hardening: Hardening | None,
) -> list[Routine]:
    """The routines of these operations, by these methods. The main operation's is first."""

    def traced(served: Sequence[Operation], *, shares_reader: bool = False) -> Routine:
        first, own = served[0], served[0].runs_on(curve)
        assert first.routine
        form: Any = LoadedForm if isinstance(own, AnyCurve) else _FORMS[own.form, own.field.kind]
        group = GroupOn(
            form(own, formulas, randomised=bool(hardening)),
            methods[first],
            hardening,
            scalar_bits=curve.scalar_bits,
            operations=operations,
            served=served,
            shares_reader=shares_reader,
        )
        with group.tracer.phase("" if first is operations.public[0] else first.name):
            (x, y), rules = first.routine(group)
        functions = (node.function for node in group.tracer.nodes)
        read = {f.member for f in functions if isinstance(f, Input | Load)}
        inputs = tuple(name for name in REQUEST if name in read)
        rules = (*group.scalar_checks, *rules, *group.point_checks)
        rules = rules if _reads_infinity(first) else (_ONLY_FINITE, *rules)
        return Routine(inputs, {"x": x, "y": y}, rules, tuple(operations.codes_of(served)))

    # Operations that come to the same thing share a routine.
    sharing: dict[object, list[Operation]] = defaultdict(list)
    for operation in operations.in_processor.values():
        if operation.routine:
            usual, *quicker = methods[operation]  # A user's method need not be hashable.
            sharing[operation.routine, id(usual), *quicker].append(operation)
    own, *rest = sharing.values()
    others = list(map(traced, rest))
    main = traced(own, shares_reader=bool(functions_of(others, Scan)))
    return [replace(main, rules=(_OF_INFINITY, *main.rules)) if others else main, *others]


def _reads_infinity(operation: Operation) -> bool:
    """A key store has its own use for ``infinity``, and refuses any other itself."""
    is_about_a_slot = operation.slot in (SlotRole.STORES, SlotRole.INQUIRES)
    counts_numbers = operation.loading is CurveRole.DESCRIBES
    return is_about_a_slot or counts_numbers or operation.has_operand(Content.POINT_OR_INFINITY)
