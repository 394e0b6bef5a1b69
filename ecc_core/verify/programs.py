"""Prove that the microcode computes the formulas that it was compiled from."""

from collections.abc import Iterator

from ..compiler.microcode import Entry, Program
from ..ir.functions import Sort
from ..ir.routine import Routine
from ..protocol.operation import SlotRole
from ..protocol.request_sets import EVERY_REQUEST, request_set
from .algebra import Algebra
from .execution import Execution
from .meaning import Meaning
from .netlist import ProofError


def prove_program(program: Program) -> Iterator[str]:
    """Prove a program, taking each unit at its word: other proofs hold the units to that."""
    operations = program.context.operations.in_processor
    for routine in program.routines:
        algebra, entry = Algebra(program.context.field), program.entries[routine.opcodes[0]]
        run = Execution(program, entry, name := _name(program, routine), algebra)
        _check_cycles(program, name, entry, run)
        _compare(program, routine, run, Meaning(routine, algebra))
        if any(program.entries[other] != entry for other in routine.opcodes):
            raise ProofError(f"{name}'s routine is not reached by all that share it")
    names = ", ".join(each.name for each in operations.values() if each.routine)
    yield f"at the units' stated timing, the microcode computes the formulas: {names}"

    run = Execution(program, program.wipe, "the wipe", algebra)
    for code, operation in operations.items():
        if operation.slot is SlotRole.CLEARS:
            _check_cycles(program, operation.name, program.entries[code], run)
    words = map(run.registers.get, range(program.registers))
    if any(word is None or word.integer != 0 for word in words):
        raise ProofError("the wipe leaves something in a register")
    yield "the wipe zeroes every register of the register file"


def _name(program: Program, routine: Routine) -> str:
    operation = program.context.operations.in_processor.get(routine.opcodes[0])
    return operation.name if operation else "the routine"


def _check_cycles(program: Program, name: str, entry: Entry, run: Execution) -> None:
    stated: float = entry.cycles
    if program.is_batched:  # The last of its words is no step.
        stated = program.stepping(entry.cycles) / program.context.step_cycles + 1
    if run.cycles != stated:
        raise ProofError(f"{name} does not take the cycles that it is said to")


def _compare(program: Program, routine: Routine, run: Execution, meaning: Meaning) -> None:
    label = _name(program, routine)
    for name, word in run.outputs.items():
        node = routine.outputs[name]
        is_integer = node.function.gives is Sort.INTEGER
        if (run.integer(word) if is_integer else run.reduced(word)) != meaning[node]:
            raise ProofError(f"{label}'s {name} is not what the formulas give")

    own = (
        request_set(lambda op, *_: op in routine.opcodes) if program.has_opcodes else EVERY_REQUEST
    )
    made = [
        (
            check.code,
            check.requests & own,
            [(run.flag(number), value) for number, value in check.flags],
        )
        for check in program.checks
        if check.requests & own
    ]
    wanted = [
        (
            v.code,
            v.requests & own,
            [(meaning[flag], i < len(v.if_set)) for i, flag in enumerate(v.flags)],
        )
        for v in routine.rules
        if v.requests & own
    ]
    if made != wanted:
        raise ProofError(f"{label}'s status is not the one that its rules give")
