"""Prove that a word-serial core's instructions compute its formulas, and wipe its RAM."""

from collections.abc import Iterator

from ...designs.plan import Plan
from ...ir.functions import InRange, IsAmong, Load, Sort
from ...ir.routine import Routine, functions_of
from ...ir.rows import Row
from ...ir.serial import Op, Space
from ...model.binary_field import BinaryField, set_bits
from ...protocol.operation import SlotRole
from ...protocol.request_sets import EVERY_REQUEST
from ..netlist import ProofError
from .execution import Rule, SerialExecution
from .meaning import RowMeaning
from .values import RowAlgebra, RowValue


def prove_code(plan: Plan) -> Iterator[str]:
    """Each instruction is taken at its word, which the miniature holds the hardware to."""
    for each in plan.per_curve:
        for routine in each.program.routines:
            name = each.operations.in_processor.get(routine.opcodes[0])
            try:
                _prove_routine(each, routine)
            except ProofError as error:
                where = f"{name.name if name else 'the routine'} on {each.curve.name}"
                raise ProofError(f"{where}: {error}") from None
        names = ", ".join(op.name for op in each.operations.in_processor.values() if op.routine)
        yield f"on {each.curve.name}, the instructions compute the formulas: {names}"
    _prove_wipe(plan)
    yield "the wipe zeroes every word of the RAM, sets every flag from that, and ends the digit"


def _prove_routine(plan: Plan, routine: Routine) -> None:
    code, context, section = plan.code, plan.program.context, plan.code.sections[plan.number]
    (entry, *others), bits = (
        map(section.entries.get, routine.opcodes),
        section.words * code.ram.word_bits,
    )
    if entry is None or set(others) - {entry}:
        raise ProofError("not all that share it reach it")
    values = RowAlgebra(context, bits)
    run = SerialExecution(code, entry, section.words, values, _inputs(routine, values))
    meaning = RowMeaning(routine, values.algebra, values.integers, context, bits)
    if max(run.ram) >= code.depth:
        raise ProofError("it writes beyond the RAM")
    for name, node in routine.outputs.items():
        row = run.row(code.ram.address(Row[f"OUT_{name.upper()}"]))
        is_integer = node.function.gives is Sort.INTEGER
        if (values.integer(row) if is_integer else values.plain(row)) != meaning[node]:
            raise ProofError(f"its {name} is not what the formulas give")
    if run.rules != list(_rules(routine, meaning, values)):
        raise ProofError("its status is not the one that its rules give")
    if run.kept != meaning.kept:
        raise ProofError("it does not keep the numbers of the curve that it is given")
    uses_order = any(each.by_order for each, _ in code.counted(entry, section.words))
    if section.space is Space.ROM:
        _check_moduli(plan, list(map(run.in_rom, section.moduli)), bits, uses_order=uses_order)


def _inputs(routine: Routine, values: RowAlgebra) -> dict[str, RowValue]:
    """One that a rule refuses unless it is in range counts as reduced, as no result leaves else."""
    tests = (
        r.if_clear[0]
        for r in routine.rules
        if r.requests == EVERY_REQUEST and r.flags == r.if_clear[:1] != ()
    )
    in_range = {test.arguments[0].function for test in tests if test.function == InRange()}
    names = {"k", *(each.member for each in functions_of([routine], Load)), *routine.inputs}
    return {name: values.given(("input", name), *"n" * (Load(name) in in_range)) for name in names}


def _rules(routine: Routine, meaning: RowMeaning, values: RowAlgebra) -> Iterator[Rule]:
    for rule in routine.rules:
        conditions = [(meaning[flag], i < len(rule.if_set)) for i, flag in enumerate(rule.flags)]
        if not conditions or rule.requests != EVERY_REQUEST:
            conditions.insert(
                0, (values.algebra.name(IsAmong(rule.requests & EVERY_REQUEST)), True)
            )
        yield rule.code, conditions


def _check_moduli(plan: Plan, found: list[int], bits: int, *, uses_order: bool) -> None:
    (p, p_inverse, n, n_inverse), field = found, plan.curve.field
    product = p * p_inverse
    if isinstance(field, BinaryField):
        product = 0
        for position in set_bits(p):
            product ^= p_inverse << position
    is_right = p == (field.polynomial if isinstance(field, BinaryField) else field.p)
    is_right &= product % (1 << bits) == 1
    if uses_order:
        is_right &= n == plan.curve.order and n * n_inverse % (1 << bits) == 1
    if not is_right:
        raise ProofError("a modulus or its inverse is wrong in the ROM")


def _prove_wipe(plan: Plan) -> None:
    """A reset runs it with the first curve's rows, and a request to clear is on that curve."""
    code, first = plan.code, plan.per_curve[0]
    section, operations = code.sections[0], first.operations
    values = RowAlgebra(first.program.context, section.words * code.ram.word_bits)
    run = SerialExecution(code, 0, section.words, values)
    words = (run.ram.get(at, (None, 0))[0] for at in range(code.depth))
    if not all(isinstance(word, RowValue) and word.integer == 0 for word in words):
        raise ProofError("the wipe leaves something in the RAM")
    ops = {each.op for each, _ in code.counted(0, section.words)}
    if {each.flag for each in code.statements} - run.flags.keys() or Op.SEEK not in ops:
        raise ProofError("the wipe leaves a flag or the digit")
    if any(
        section.entries[op] for op in operations.codes_of(operations.with_role(SlotRole.CLEARS))
    ):
        raise ProofError("a request to clear does not run the wipe")
