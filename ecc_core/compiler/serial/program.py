"""A word-serial core's program as the rest of the generator sees it: for one curve, with cycles."""

from collections import Counter
from collections.abc import Mapping

from ...ir import passes
from ...ir.routine import inputs_of
from ...ir.serial import Code
from ...protocol.codes import Status
from ...protocol.request_sets import EVERY_REQUEST
from ..microcode import Entry, Program, StatusCheck
from .assemble import CurveSource

HANDLING = "operands and results"


def serial_program(
    code: Code, number: int, source: CurveSource, words: int, handling: int
) -> Program:
    """The curve of this number, with rows of so many words.

    ``handling`` is the cycles that a request spends on its way to the processor, and back.
    """
    context, routines, _ = source

    def entry(start: int, words: int) -> Entry:
        breakdown = Counter({HANDLING: handling})
        for statement, times in code.counted(start, words):
            cycles = passes.cycles(statement.op, words, code.ram.word_bits)
            breakdown[statement.phase or "other"] += times * cycles
        return Entry(start, dict(breakdown))

    wipe = entry(0, code.sections[0].words)
    starts: Mapping[int, int] = code.sections[number].entries
    codes = {rule.code for routine in routines for rule in routine.rules}
    codes |= {Status.UNSUPPORTED} if len(starts) > 1 else set()
    return Program(
        context=context,
        inputs=inputs_of(routines),
        outputs=tuple(routines[0].outputs),
        checks=tuple(StatusCheck(each, (), EVERY_REQUEST) for each in sorted(codes)),
        entries={op: entry(at, words) if at else wipe for op, at in sorted(starts.items())},
        wipe=wipe,
        routines=tuple(routines),
        code=code,
    )
