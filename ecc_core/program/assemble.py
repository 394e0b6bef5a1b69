"""Write a schedule out as control words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import xor

from .allocate import allocate, home
from .design import Design
from .machine import Action, Machine, Port, Unit
from .microcode import WRITE, Check, Cycle, Program, Selector, Setting, Word
from .operations import Constant, Listing, Operation
from .schedule import Schedule, lay_out
from .timetable import Read
from .trace import Routine

Choice = tuple[str, ...]  # the sources that a selector adds up


def assemble(routine: Routine, design: Design, machine: Machine, listing: Listing) -> Program:
    schedule = lay_out(listing, machine)
    table = schedule.table
    assembler = _Assembler(schedule)
    for operation in table.slots:
        assembler.add(operation)
    selectors = assembler.encode_selectors()

    registers = [0] * (max(assembler.addresses.values()) + 1)
    for value, address in assembler.addresses.items():
        if isinstance(value, Constant):
            registers[address] = value.value
    (response,) = (op for op in table.slots if op.function.action is Action.RESPOND)
    checks = (
        Check(int(verdict.code), assembler.flags[home(flag)], verdict.when)
        for verdict, flag in zip(routine.verdicts, response.after, strict=True)
    )
    flag_units = {home(op): slot.unit.name for op, slot in table.slots.items()}
    words, loops = _compress(assembler.settings, schedule, table.slots[response].issue + 1)
    return Program(
        field=routine.field,
        width=machine.width,
        design=design,
        inputs=routine.inputs,
        outputs=tuple(routine.outputs),
        scalar_bits=routine.scalar_bits,
        units=tuple(assembler.units.values()),
        selectors=selectors,
        registers=tuple(registers),
        constants=tuple(assembler.constants),
        loading=1
        + max(s.emerges for op, s in table.slots.items() if op.function.action is Action.LOAD),
        flags=tuple(flag_units[flag] for flag in assembler.flags),
        checks=tuple(checks),
        words=words,
        loops=loops,
        breakdown={phase: n * design.lanes for phase, n in _breakdown(schedule).items()},
    )


class _Assembler:
    def __init__(self, schedule: Schedule) -> None:
        table = self._table = schedule.table
        self._allocation = allocate(table)
        self.addresses = self._allocation.registers
        self.constants: dict[int, int] = {}
        flags = dict.fromkeys(home(op) for op in table.slots if op.function.gives_flag)
        self.flags = {flag: number for number, flag in enumerate(flags)}
        used = {(slot.unit, op.function) for op, slot in table.slots.items()}
        self.units = {
            unit.name: replace(
                unit, functions=tuple(f for f in unit.functions if (unit, f) in used)
            )
            for unit in dict.fromkeys(slot.unit for slot in table.slots.values())
        }
        self.settings: dict[int, dict[str, Setting]] = defaultdict(dict)
        self._choices: dict[str, dict[int, tuple[list[Choice], int | None]]] = defaultdict(dict)

    def add(self, operation: Operation) -> None:
        slot = self._table.slots[operation]
        unit = self.units[slot.unit.name]
        self._set(slot.issue, f"{unit.name}_start", [1])
        if operation.function.action is not Action.TEST:  # That is done in every mode.
            self._set(slot.issue, f"{unit.name}_mode", [unit.functions.index(operation.function)])
        if operation.function.gives_flag:
            self._set(slot.emerges, f"flag_{self.flags[home(operation)]}_enable", [1])
        if operation in self._table.stored and home(operation) in self.addresses:
            address = self.addresses[home(operation)]
            sink = WRITE if self._table.ram else f"register_{address}"
            self._choices[sink][slot.emerges] = ([(unit.name,)], None)
            self._set(slot.emerges, f"{sink}_enable", [1])
            if self._table.ram:
                self._set(slot.emerges, "write_address", [address])
        for port in unit.ports:
            self._add_operand(operation, unit, port, slot.issue + port.offset)

    def encode_selectors(self) -> dict[str, Selector]:
        selectors = {}
        for name, by_cycle in self._choices.items():
            choices = {choice for cases, _ in by_cycle.values() for choice in cases}
            sources = sorted({source for choice in choices for source in choice})
            masks = {c: reduce(xor, (1 << sources.index(s) for s in c), 0) for c in choices}
            selectors[name] = Selector(tuple(sources), tuple(sorted(set(masks.values()))))
            for cycle, (cases, flag) in by_cycle.items():
                self._set(cycle, name, [masks[choice] for choice in cases], flag)
        return selectors

    def _add_operand(self, operation: Operation, unit: Unit, port: Port, cycle: int) -> None:
        steering = operation.operands[port.name].flag
        flag = None if steering is None else self.flags[home(steering)]
        route = self._table.routes[operation, port.name]
        sink = f"{unit.name}_{self._allocation.port(operation, port.name)}"
        self._choices[sink][cycle] = ([tuple(map(self._source, case)) for case in route], flag)
        for number in port.reads if self._table.ram else ():
            reads = [s for case in route for s in case if isinstance(s, Read) and s.port == number]
            if reads:
                addresses = [self.addresses[home(read.term)] for read in reads]
                self._set(cycle, f"read_{number}_address", addresses, flag)

    def _source(self, source: Unit | Read) -> str:
        if isinstance(source, Unit):
            return source.name
        if self._table.ram:
            return f"read_{source.port}"
        term = source.term
        if isinstance(term, Constant):
            return f"constant_{self.constants.setdefault(term.value, len(self.constants))}"
        if home(term) in self.addresses:
            return f"register_{self.addresses[home(term)]}"
        assert isinstance(term, Operation)
        return self._table.slots[term].unit.name

    def _set(self, cycle: int, name: str, values: Sequence[int], flag: int | None = None) -> None:
        if any(values):
            steered = values[0] != values[-1]
            self.settings[cycle][name] = Setting(values[0], values[-1], flag if steered else None)


def _compress(
    settings: dict[int, dict[str, Setting]], schedule: Schedule, end: int
) -> tuple[tuple[Word, ...], tuple[Cycle, ...]]:
    """Fold runs of equal cycles into one word, and each loop's steady state into one pass."""

    def words_for(start: int, stop: int) -> list[Word]:
        run: list[Word] = []
        for cycle in range(start, stop):
            current = settings.get(cycle, {})
            if run and run[-1].settings == current:
                run[-1] = Word(current, run[-1].cycles + 1)
            else:
                run.append(Word(current, 1))
        return run

    words: list[Word] = []
    loops = []
    done = 0
    for stretch in schedule.stretches:
        if stretch.laid == stretch.count:
            continue
        starts = range(stretch.start, stretch.end, stretch.period)
        windows = [words_for(start, start + stretch.period) for start in starts]
        steady = min(i for i in range(stretch.laid) if all(w == windows[-1] for w in windows[i:]))
        assert steady < stretch.laid - 1, "the loop has not reached its steady state"
        words += words_for(done, starts[steady])
        loops.append(Cycle(len(words), len(words) + len(windows[-1]) - 1, stretch.count - steady))
        words += windows[-1]
        done = stretch.end
    return (*words, *words_for(done, end)), tuple(loops)


def _breakdown(schedule: Schedule) -> dict[str, int]:
    ends: dict[str, int] = {}
    for operation, slot in schedule.table.slots.items():
        if operation.phase:
            # A loop lasts to the end of its last period, even if its operations finish before.
            loop_ends = (
                s.end for s in schedule.stretches if operation.loop and s.start <= slot.issue
            )
            end = schedule.elapsed(max(slot.emerges, slot.issue + 1, *loop_ends))
            ends[operation.phase] = max(ends.get(operation.phase, 0), end)
    breakdown, done = {}, 0
    for phase in sorted(ends, key=ends.__getitem__):
        breakdown[phase], done = ends[phase] - done, ends[phase]
    return breakdown
