"""A word-serial core's program as the rest of the generator sees it: for one curve, with cycles."""

from collections import Counter
from collections.abc import Mapping

from ...ir import passes
from ...ir.routine import inputs_of
from ...ir.serial import Code
from ...protocol.codes import Status
from ...protocol.operation import CurveRole, SlotRole
from ...protocol.request_sets import EVERY_REQUEST
from ..microcode import Entry, Program, StatusCheck
from .assemble import CurveSource

HANDLING = "operands and results"


def serial_program(
    code: Code, number: int, source: CurveSource, words: int, handling: int, erasing: int
) -> Program:
    """The curve of this number, with rows of so many words.

    ``handling`` is the cycles that a request spends on its way to the processor, and back.
    One that clears or begins a curve spends ``erasing`` more in the key store.
    """
    context, routines, _ = source

    def erases(code: int) -> bool:
        operation = context.operations.in_processor[code]
        return operation.slot is SlotRole.CLEARS or operation.loading is CurveRole.BEGINS

    def entry(start: int, more: int = 0) -> Entry:
        """The wipe, which comes first, always has the first curve's rows."""
        breakdown, size = (
            Counter({HANDLING: handling + more}),
            words if start else code.sections[0].words,
        )
        for statement, times in code.counted(start, size):
            cycles = passes.cycles(statement.op, size, code.ram.word_bits)
            breakdown[statement.phase or "other"] += times * cycles
        return Entry(start, dict(breakdown))

    starts: Mapping[int, int] = code.sections[number].entries
    codes = {rule.code for routine in routines for rule in routine.rules}
    codes |= {Status.UNSUPPORTED} if len(starts) > 1 else set()
    return Program(
        context=context,
        inputs=inputs_of(routines),
        outputs=tuple(routines[0].outputs),
        checks=tuple(StatusCheck(each, (), EVERY_REQUEST) for each in sorted(codes)),
        entries={op: entry(at, erasing * erases(op)) for op, at in sorted(starts.items())},
        wipe=entry(0),
        routines=tuple(routines),
        code=code,
    )
