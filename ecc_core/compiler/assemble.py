"""Write a schedule out as control words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..ir.functions import Constant, Function, Respond
from ..ir.routine import Routine, inputs_of
from ..ir.unit import Context, Port, Timing
from ..protocol.codes import Status
from ..protocol.operation import SlotRole
from ..protocol.request_sets import EVERY_REQUEST, request_set
from .allocate import Allocation, allocate
from .batch import answering_cycles, waiting_cycles
from .control import ControlTable
from .instructions import Instruction, Listing, Term, owner
from .machine import Machine
from .microcode import Entry, Program, StatusCheck, UsedUnit
from .schedule import Schedule, dispatch_cycles
from .timetable import Placement, Read, Timetable
from .wipe import add_wipe
from .words import Words


def assemble(
    routines: Sequence[Routine], listings: Sequence[Listing], schedule: Schedule, machine: Machine
) -> Program:
    """The program that runs one of these routines for each request. ``listings`` are theirs."""
    table, context, allocation = schedule.table, machine.context, allocate(schedule)
    if context.hardening and machine.ram:
        # A read port that has nothing to fetch passes register 0 on, so that holds no secret.
        allocation.registers = {value: at + 1 for value, at in allocation.registers.items()}
    assembler = _Assembler(table, allocation, machine)
    control, units = assembler.control, assembler.units
    wipe = add_wipe(control, schedule.spans[-1].stop, units, allocation, context, ram=machine.ram)
    selectors = control.encode_selectors()
    with_wipe = replace(schedule, spans=[*schedule.spans, wipe])
    words = Words(with_wipe, control.settings, allocation.flags)

    entries: dict[int, Entry] = {}
    inputs = inputs_of(routines)
    for routine, word, span in zip(routines, words.entries, schedule.spans, strict=False):
        breakdown = _on_the_clock(words.breakdown(span), context, len(inputs))
        entries |= dict.fromkeys(routine.opcodes, Entry(word, breakdown, words.phases(span)))
    clearing = {"clear": dispatch_cycles(schedule.prefetch) + len(wipe)}
    wiping = Entry(words.entries[-1], _on_the_clock(clearing, context, len(inputs)))
    clears = context.operations.with_role(SlotRole.CLEARS)
    entries |= dict.fromkeys(context.operations.codes_of(clears), wiping)
    return Program(
        context=context,
        ram=machine.ram,
        inputs=inputs,
        outputs=tuple(routines[0].outputs),
        units=units,
        selectors=selectors,
        registers=max(allocation.registers.values(), default=0) + 1,
        constants=tuple(assembler.constants),
        prefetch=schedule.prefetch,
        flags=tuple(allocation.flag_units),
        checks=tuple(_checks(routines, listings, allocation.flags, list(entries))),
        status_lead=schedule.status_lead,
        words=tuple(words.words),
        loops=tuple(words.loops),
        jumps=tuple(words.jumps),
        entries=dict(sorted(entries.items())),
        wipe=wiping,
        routines=tuple(routines),
    )


def _on_the_clock(breakdown: dict[str, int], context: Context, inputs: int) -> dict[str, int]:
    """A routine's cycles by phase. A batch counts in steps, the last of which answers instead."""
    if context.lanes == 1:
        return breakdown
    cycles = {phase: steps * context.step_cycles for phase, steps in breakdown.items()}
    cycles[list(cycles)[-1]] += answering_cycles(context) - context.step_cycles
    return {"waiting for a batch": waiting_cycles(context, inputs), **cycles}


def _checks(
    routines: Sequence[Routine],
    listings: Sequence[Listing],
    numbers: Mapping[Term, int],
    known: Sequence[int],
) -> Iterator[StatusCheck]:
    def asking_for(opcodes: Sequence[int]) -> int:
        return request_set(lambda op, *_: op in opcodes) if len(routines) > 1 else EVERY_REQUEST

    if unknown := EVERY_REQUEST & ~asking_for(known):
        yield StatusCheck(Status.UNSUPPORTED, (), unknown)
    for routine, listing in zip(routines, listings, strict=True):
        flags = (numbers[flag] for flag in listing.body[-1].after)
        for rule in routine.rules:
            values = [True] * len(rule.if_set) + [False] * len(rule.if_clear)
            conditions = tuple((next(flags), value) for value in values)
            yield StatusCheck(rule.code, conditions, rule.requests & asking_for(routine.opcodes))


class _Assembler:
    """Constructing it enters every instruction of the timetable in ``control``."""

    def __init__(self, table: Timetable, allocation: Allocation, machine: Machine) -> None:
        self._table, self._allocation = table, allocation
        self.control = ControlTable()
        self.constants: dict[int, int] = {}
        used: dict[str, dict[Function, Timing]] = defaultdict(dict)
        stated = (  # A placement that spans a loop has the timetable's cycles instead.
            (each.function, offer)
            for each, placement in table.placements.items()
            for offer in machine.offers(each.function, looping=True)
            if offer.unit == placement.unit
        )
        for function, offer in sorted(stated, key=lambda pair: pair[1].timing.latency):
            used[offer.unit][function] = offer.timing
        self.units = {n: UsedUnit(unit, used[n]) for n, unit in machine.units.items() if n in used}
        for instruction, placement in table.placements.items():
            self._add(instruction, placement)

    def _add(self, instruction: Instruction, placement: Placement) -> None:
        control, allocation, value = self.control, self._allocation, owner(instruction)
        mode = self.units[placement.unit].functions.index(instruction.function)
        control.put(placement.issue, f"{placement.unit}_start", [1])
        control.put(placement.issue, f"{placement.unit}_mode", [mode])
        control.put(placement.issue, "respond", [instruction.function == Respond()])
        if value in allocation.flags:
            control.put(placement.ready, f"flag_{allocation.flags[value]}_enable", [1])
        if instruction in self._table.stored and value in allocation.registers:
            address = allocation.registers[value]
            sink = placement.timing.write_port if self._table.ram else f"register_{address}"
            control.choose(placement.ready, sink, [(placement.unit,)])
            control.put(placement.ready, f"{sink}_enable", [1])
            if self._table.ram:
                control.put(placement.ready, f"{sink}_address", [address])
        for port in placement.timing.ports:
            self._add_operand(instruction, placement, port)

    def _add_operand(self, instruction: Instruction, placement: Placement, port: Port) -> None:
        allocation, cycle = self._allocation, placement.issue + port.offset
        steering = instruction.operands[port.name].flag
        flag = None if steering is None else allocation.flags[owner(steering)]
        route = self._table.routes[instruction, port.name]
        sink = f"{placement.unit}_{allocation.port(instruction, port.name)}"
        self.control.choose(cycle, sink, [tuple(map(self._source, case)) for case in route], flag)
        for number in port.reads if self._table.ram else ():
            reads = [s for case in route for s in case if isinstance(s, Read) and s.port == number]
            if reads:
                addresses = [allocation.registers[owner(read.term)] for read in reads]
                self.control.put(cycle, f"read_{number}_address", addresses, flag)

    def _source(self, source: str | Read) -> str:
        if isinstance(source, str):
            return source
        if self._table.ram:
            return f"read_{source.port}"
        term, registers = source.term, self._allocation.registers
        if isinstance(term, Constant):
            return f"constant_{self.constants.setdefault(term.value, len(self.constants))}"
        if owner(term) in registers:
            return f"register_{registers[owner(term)]}"
        assert isinstance(term, Instruction)
        return self._table.placements[term].unit
