"""The routine that leaves nothing of earlier requests. It runs after a reset, and for ``clear``."""

from collections.abc import Mapping, Sequence
from itertools import product

from ..ir.functions import Respond
from ..ir.unit import WRITE, Context
from .allocate import Allocation
from .control import Choice, ControlTable
from .microcode import UsedUnit

_FLAGS_STAND = 4  # cycles in which no flag changes before a response


def add_wipe(
    control: ControlTable,
    start: int,
    units: Mapping[str, UsedUnit],
    allocation: Allocation,
    context: Context,
    *,
    ram: bool,
) -> range:
    """Add its cycles from ``start`` on, and return them. It ends with a response.

    Every register is zeroed, and the units' own memories. Then each unit is run twice on zeros,
    which pushes the old values out of its pipeline, and the flags are taken again.
    """
    registers = range(max(allocation.registers.values(), default=-1) + 1)
    if ram:
        ports = {WRITE, *(t.write_port for used in units.values() for t in used.timings.values())}
        for (cycle, address), sink in product(enumerate(registers, start), sorted(ports)):
            control.choose(cycle, sink, [()])
            control.put(cycle, f"{sink}_enable", [1])
            control.put(cycle, f"{sink}_address", [address])
    else:
        control.put(start, "wipe", [1])
    first = start + (len(registers) if ram else 1)
    for name, used in units.items():
        steps = -(-used.unit.wipe_cycles(used.functions, context) // context.step_cycles)
        for cycle in range(start, start + steps):
            control.put(cycle, f"{name}_wipe", [1])
            first = max(first, cycle + 1)

    # Of a unit's functions that take operands, the quickest will do.
    runs = {
        name: next((i, t) for i, t in enumerate(unit.timings.values()) if t.ports)
        for name, unit in units.items()
        if unit.ports
    }
    lead = 1 + max((timing.lead for _, timing in runs.values()), default=0)
    lengths = (max(t.latency + 1, t.interval, t.lockstep + 1) for _, t in runs.values())
    length = max(lengths, default=_FLAGS_STAND) + (context.lanes > 1)
    cycles = range(first, first + lead + 2 * length + _FLAGS_STAND)
    for name, (mode, _) in runs.items():
        for port in (port for port in units[name].ports if not port.fixed):
            zero = _zero(control.choices(selector := f"{name}_{port.name}"))
            for cycle in cycles:
                control.choose(cycle, selector, [zero])
        responds = units[name].functions == [Respond()]
        for cycle in cycles[-1:] if responds else (cycles[lead], cycles[lead + length]):
            control.put(cycle, f"{name}_start", [1])
            control.put(cycle, f"{name}_mode", [mode])
    # Only the last of these counts. Equal cycles share a control word.
    for cycle in cycles[lead + length + 1 : 1 - _FLAGS_STAND]:
        for number in range(len(allocation.flag_units)):
            control.put(cycle, f"flag_{number}_enable", [1])
    control.put(cycles[-1], "respond", [1])
    return range(start, cycles.stop)


def _zero(choices: Sequence[Choice]) -> Choice:
    """A choice that holds no secret: if it can be, one that the selector has anyway."""
    for harmless in ("read_", "register_", "constant_"):
        for choice in choices:
            if all(source.startswith(harmless) for source in choice):
                return choice
    return ()
