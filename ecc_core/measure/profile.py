"""Where an operation's cycles go: how busy each unit is, by the control words that are played."""

from collections import Counter

from ..compiler.microcode import Entry, Program, Setting
from ..designs.plan import Plan
from ..verify.execution import steps


def busy_shares(plan: Plan) -> dict[str, dict[str, float]]:
    """For each operation that the processor runs, each unit's share of its cycles, busiest first.

    A unit is busy while it could not be started again. In a batch, every lane has a job, and a
    unit is busy for the steps in which it is started.
    """
    program, operations = plan.program, plan.operations.in_processor
    routines = {operations[code].name: entry for code, entry in program.entries.items()}
    return {name: shares for name, entry in routines.items() if (shares := _shares(program, entry))}


def _shares(program: Program, entry: Entry) -> dict[str, float]:
    """Units that are busy for less than a hundredth of the time are left out."""
    if entry is program.wipe:
        return {}
    busy, context = Counter[str](), program.context
    for settings in steps(program, entry):
        for name in (key.removesuffix("_start") for key in settings if key.endswith("_start")):
            used = program.units[name]
            timing = used.timings[used.functions[settings.get(f"{name}_mode", Setting(0, 0))[0]]]
            # A word that is kept in force starts its unit in each of its cycles.
            busy[name] += 1 if timing.keeps_word else timing.lockstep or timing.interval
    if not any(name.startswith(context.units[0].name) for name in busy):
        return {}
    cycles = program.interval_for(entry.cycles) / context.pace
    shares = ((name, round(count / cycles, 2)) for name, count in busy.most_common())
    return {name: share for name, share in shares if share}
