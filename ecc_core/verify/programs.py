"""Prove that the microcode computes the formulas that it was compiled from."""

from collections.abc import Iterator

from ..compiler.microcode import Program
from ..ir.functions import Sort
from ..ir.routine import Routine
from ..protocol.opcodes import EVERY_REQUEST, Opcode, request_set
from .algebra import Algebra
from .execution import Execution
from .meaning import Meaning
from .netlist import ProofError


def prove_program(program: Program) -> Iterator[str]:
    """It takes each unit at its word: other proofs hold the units to what they state."""
    for routine in program.routines:
        algebra, opcode = Algebra(program.context.field), routine.opcodes[0]
        run = Execution(program, opcode, algebra)
        _check_cycles(program, opcode, run)
        _compare(program, routine, run, Meaning(routine, algebra))
        if any(program.entries[other] != program.entries[opcode] for other in routine.opcodes):
            raise ProofError(f"{opcode.label}'s routine is not reached by all that share it")
    names = ", ".join(opcode.label for routine in program.routines for opcode in routine.opcodes)
    yield f"at the units' stated timing, the microcode computes the formulas: {names}"

    run = Execution(program, Opcode.CLEAR, algebra)
    if program.has_slots:
        _check_cycles(program, Opcode.CLEAR, run)
    words = map(run.registers.get, range(program.registers))
    if any(word is None or word.integer != 0 for word in words):
        raise ProofError("the wipe leaves something in a register")
    yield "the wipe zeroes every register of the register file"


def _check_cycles(program: Program, opcode: Opcode, run: Execution) -> None:
    if run.cycles * program.context.lanes != program.entries[opcode].cycles:
        raise ProofError(f"{opcode.label} does not take the cycles that it is said to")


def _compare(program: Program, routine: Routine, run: Execution, meaning: Meaning) -> None:
    label = routine.opcodes[0].label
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
