"""Lay a whole listing out in time: loops by their kernels, the rest by list scheduling."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

from .machine import Action, Machine
from .modulo import kernels
from .operations import Carried, Listing, Loop, Operation, Sum, Term
from .timetable import Read, Slot, Timetable

DISPATCH_CYCLES = 2
"""The words that the sequencer has fetched before a request says which listing it wants."""


@dataclass(frozen=True)
class Stretch:
    """Where a loop lies in a timetable, which holds only its first few iterations."""

    start: int
    period: int
    laid: int
    """The iterations in the timetable: enough to reach the steady state, and see it repeat."""
    count: int
    """The iterations that run."""

    @property
    def end(self) -> int:
        return self.start + self.laid * self.period


@dataclass(frozen=True)
class Schedule:
    """Listings one after another. Only one of them runs for a request."""

    table: Timetable
    stretches: list[Stretch]
    spans: list[range]
    """The cycles of each listing. Any before the first are run by all."""


def lay_out(listings: Sequence[Listing], machine: Machine) -> Schedule:
    scheduler = _Scheduler(machine, floor=DISPATCH_CYCLES if len(listings) > 1 else 0)
    spans = list(map(scheduler.place, listings))
    return Schedule(scheduler.table, scheduler.stretches, spans)


class _Scheduler:
    def __init__(self, machine: Machine, floor: int) -> None:
        self.table = Timetable(machine.ram)
        self.stretches: list[Stretch] = []
        self._machine, self._floor = machine, floor
        self._latest: dict[Term, Operation] = {}  # each operation's newest copy in the table
        self._read: set[Term] = set()  # the copies that some reader takes from the register file

    def place(self, listing: Listing) -> range:
        """Place a listing after everything else, and return its cycles."""
        start, self._listing = self._floor, listing
        everything = [*listing.operations, *(op for loop in listing.loops for op in loop.body)]
        self._readers = Counter(term for op in everything for _, term in op.needs())
        self._readers.update(t for loop in listing.loops for v in loop.state for t in v.initial)

        # Taking the inputs first frees their registers for the next request.
        ports = (port for unit in self._machine.units for port in unit.ports)
        if not any(name.startswith("input_") for port in ports for name in port.bypass):
            self.place_straight(o for o in listing.operations if o.function.action is Action.LOAD)
        for loop in listing.loops:
            needed = [term for operation in loop.body for _, term in operation.needs()]
            self.place_straight([*needed, *(t for var in loop.state for t in var.initial)])
            self.place_loop(loop)
        if self._machine.beat:  # With the inversion kept apart, the count has a closed form.
            self.place_straight(op for op in listing.operations if op.phase == "inversion")
            self._floor = self._settled
        self.place_straight(listing.operations)
        self._floor = self._settled + 1
        return range(start, self._floor)

    @property
    def _settled(self) -> int:
        return max((slot.emerges for slot in self.table.slots.values()), default=0)

    def place_straight(self, wanted: Iterable[Term]) -> None:
        """Place these operations and what they need, those on the longest path first."""
        pending = [op for op in self._listing.operations if op not in self._latest]
        height = dict.fromkeys(wanted, 0)
        for operation in reversed(pending):
            if operation in height:
                height[operation] += self._machine.units_for(operation.function)[0].latency + 1
                for _, term in operation.needs():
                    height[term] = max(height.get(term, 0), height[operation])
        for operation in sorted(filter(height.__contains__, pending), key=lambda op: -height[op]):
            self._place_earliest(operation)

    def place_loop(self, loop: Loop) -> None:
        settled = self._settled
        for kernel in kernels(loop, self._machine):
            # What came before may reach into the first iteration, but no further.
            for start in range(max(self._floor, settled + 1 - kernel.period), settled + 5):
                if self._lay_out(loop, kernel, start):
                    return

    def _place_earliest(self, operation: Operation) -> None:
        copy = _copy(operation, self._current)
        units = self._machine.units_for(operation.function)
        offsets = {port.name: port.offset for port in units[0].ports}
        ready = [
            self.table.slots[term].emerges - offsets.get(port or "", 0)
            for port, term in copy.needs()
            if isinstance(term, Operation)
        ]
        floor = self._floor + units[0].lead
        # Reserve the write now, as a reader that is placed later may need it.
        store = operation.function.action is not Action.RESPOND
        slots = (Slot(unit, t) for t in count(max([floor, *ready])) for unit in units)
        self.table = next(filter(None, (self.table.placing(copy, s, store=store) for s in slots)))
        self._latest[operation] = copy

        for port in copy.operands:
            route = self.table.routes[copy, port]
            self._read.update(s.term for case in route for s in case if isinstance(s, Read))
        for _, term in operation.needs():
            self._readers[term] -= 1
            if isinstance(term, Operation) and not term.loop and not self._readers[term]:
                producer = self._latest[term]
                if producer in self.table.stored and producer not in self._read:
                    self.table.unstore(producer)

    def _current(self, term: Term) -> Sum:
        return (self._latest.get(term, term),)

    def _lay_out(self, loop: Loop, kernel: Timetable, start: int) -> bool:
        """Place the first iterations, if they fit. They differ in where their operands are."""
        first = min(slot.issue - slot.unit.lead for slot in kernel.slots.values())
        span = max(slot.emerges for slot in kernel.slots.values()) - first
        stretch = Stretch(
            start, kernel.period, min(loop.count, span // kernel.period + 4), loop.count
        )
        table: Timetable | None = self.table
        latest = dict(self._latest)
        state = {v: tuple(latest.get(term, term) for term in v.initial) for v in loop.state}

        def current(term: Term) -> Sum:
            return state[term] if isinstance(term, Carried) else (latest.get(term, term),)

        for iteration_start in range(stretch.start, stretch.end, stretch.period):
            for operation in loop.body:
                copy = latest[operation] = _copy(operation, current)
                unit, issue = kernel.slots[operation]
                slot = Slot(unit, iteration_start + issue - first)
                table = table and table.placing(copy, slot, store=operation in kernel.stored)
            if table is None:
                return False
            state.update({variable: (latest[variable.updated],) for variable in loop.state})
        assert table is not None
        self.table, self._latest = table, latest
        self.stretches.append(stretch)
        self._floor = stretch.end
        return True


def _copy(operation: Operation, current: Callable[[Term], Sum]) -> Operation:
    """A copy for the timetable, which reads the copies that are already there."""
    after = (flag for earlier in operation.after for flag in current(earlier))
    return replace(
        operation,
        operands={port: o.substitute(current) for port, o in operation.operands.items()},
        after=tuple(flag for flag in after if isinstance(flag, Operation)),
        original=operation,
    )
