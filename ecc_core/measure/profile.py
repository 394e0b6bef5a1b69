"""Where an operation's cycles go: how busy each unit is, by the control words that are played."""

from collections import Counter

from ..compiler.microcode import Entry, Program, Setting
from ..designs.plan import Plan
from ..ir import passes
from ..verify.execution import steps


def busy_shares(plan: Plan) -> dict[str, dict[str, float]]:
    """For each operation that the processor runs, each unit's share of its cycles, busiest first.

    A unit is busy while it could not be started again. In a batch, every lane has a job, and a
    unit is busy for the steps in which it is started.
    """
    program, operations = plan.program, plan.operations.in_processor
    routines = {operations[code].name: entry for code, entry in program.entries.items()}
    found = {
        name: _serial_shares(plan, entry) if plan.design.is_serial else _shares(program, entry)
        for name, entry in routines.items()
    }
    return {name: shares for name, shares in found.items() if shares}


def _serial_shares(plan: Plan, entry: Entry) -> dict[str, float]:
    """The word-serial unit's multiplier and its adders are busy in the steps of their passes."""
    busy, words = Counter[str](), plan.program.context.row_words
    for statement, times in plan.code.counted(entry.word, words):
        for each in (each for each in passes.PASSES[statement.op] if each.walk):
            busy["multiplier" if each.multiplies else "adder"] += times * len(
                passes.steps(each, words)
            )
    shares = {name: round(count / entry.cycles, 2) for name, count in busy.most_common()}
    return shares if shares.get("multiplier") else {}


def _shares(program: Program, entry: Entry) -> dict[str, float]:
    """Units that are busy for less than a hundredth of the time are left out."""
    if entry is program.wipe:
        return {}
    busy, context = Counter[str](), program.context
    for settings in steps(program, entry):
        for name in (key.removesuffix("_start") for key in settings if key.endswith("_start")):
            used = program.units[name]
            timing = used.timings[used.functions[settings.get(f"{name}_mode", Setting(0, 0))[0]]]
            busy[name] += timing.lockstep or timing.interval
    if not any(name.startswith(context.units[0].name) for name in busy):
        return {}
    cycles = program.interval_for(entry.cycles) / context.pace
    shares = ((name, round(count / cycles, 2)) for name, count in busy.most_common())
    return {name: share for name, share in shares if share}
