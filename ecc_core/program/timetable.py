"""Operations placed on units and cycles, and the rules that a placement has to keep."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from copy import copy
from typing import NamedTuple

from .machine import FLAG_DELAY, Port, Unit
from .operations import Carried, Constant, Operand, Operation, Term

_WRITE_PORT = "write port"


class Slot(NamedTuple):
    unit: Unit
    issue: int

    @property
    def emerges(self) -> int:
        return self.issue + self.unit.latency


class Read(NamedTuple):
    """A term that comes from the register file."""

    port: int
    term: Term


Route = tuple[tuple[Unit | Read, ...], ...]
"""For each case of an operand, where each of its terms comes from."""


class Timetable:
    """A partial schedule that breaks no rule.

    With a ``period``, it is the body of a loop that starts an iteration every so many cycles: each
    resource is then booked modulo the period, and a result lasts until its successor is written.
    """

    def __init__(
        self, ram: bool, period: int = 0, body: frozenset[Operation] = frozenset()
    ) -> None:
        self.ram, self.period = ram, period
        self.slots: dict[Operation, Slot] = {}
        self.routes: dict[tuple[Operation, str], Route] = {}
        self.stored: frozenset[Operation] = frozenset()
        self._body = body
        self._busy: dict[Hashable, int] = {}  # a bit for each cycle
        self._waiting: tuple[tuple[Operation, Port], ...] = ()  # for a producer to be placed

    def is_free(self, slot: Slot) -> bool:
        """Whether the slot's unit is idle for long enough: a quick test before ``placing``."""
        return not self._busy.get(slot.unit.name, 0) & self._mask(slot.issue, slot.unit.interval)

    def free_slots(self, unit: Unit, first: int, last: int) -> Iterator[Slot]:
        """Those at which the unit is idle for long enough, from cycle ``first`` to ``last``."""
        busy = self._busy.get(unit.name, 0)
        busy |= busy << self.period
        while first <= last:
            clash = busy >> (first % self.period) & ((1 << unit.interval) - 1)
            if not clash:
                yield Slot(unit, first)
            first += clash.bit_length() or 1

    def placing(self, operation: Operation, slot: Slot, *, store: bool) -> Timetable | None:
        """This timetable with one more operation, or None if that breaks a rule.

        Without ``store``, the result is written only if a later placement needs it.
        """
        if not self.is_free(slot):
            return None
        new = copy(self)
        new.slots = {**self.slots, operation: slot}
        new.routes, new._busy, new._waiting = dict(self.routes), dict(self._busy), ()
        new._book(slot.unit.name, slot.issue, slot.unit.interval)
        if store and not new._store(operation):
            return None
        if not all(new._flag_is_usable(flag, slot.issue) for flag in operation.after):
            return None
        for reader, port in (*self._waiting, *((operation, port) for port in slot.unit.ports)):
            if any(map(new._is_unplaced, reader.operands[port.name].needs())):
                new._waiting += ((reader, port),)
            elif not new._route(reader, port):
                return None
        return new

    def unstore(self, operation: Operation) -> None:
        """Give back the write of a result that every reader takes by bypass."""
        self.stored -= {operation}
        if self.ram:
            self._busy[_WRITE_PORT] &= ~self._mask(self.slots[operation].emerges)

    def _mask(self, cycle: int, length: int = 1) -> int:
        if not self.period:
            return ((1 << length) - 1) << cycle
        mask = ((1 << length) - 1) << cycle % self.period
        return (mask | mask >> self.period) & ((1 << self.period) - 1)

    def _book(self, resource: Hashable, cycle: int, length: int = 1) -> bool:
        busy, mask = self._busy.get(resource, 0), self._mask(cycle, length)
        self._busy[resource] = busy | mask
        return not busy & mask

    def _store(self, operation: Operation) -> bool:
        if operation in self.stored or operation.function.gives_flag:
            return True
        self.stored |= {operation}
        return not self.ram or self._book(_WRITE_PORT, self.slots[operation].emerges)

    def _is_unplaced(self, term: Term) -> bool:
        producer = term.updated if isinstance(term, Carried) else term
        return producer in self._body and producer not in self.slots

    def _origin(self, term: Term) -> tuple[Operation, int] | None:
        """What produces the term and when it emerges; None if it is there from the start."""
        if isinstance(term, Carried):
            return term.updated, self.slots[term.updated].emerges - self.period
        if isinstance(term, Operation) and term in self.slots:
            return term, self.slots[term].emerges
        return None

    def _lasts(self, age: int) -> bool:
        """Whether a register holds its value in the ``age``-th cycle after the write."""
        return age >= 1 and (not self.period or age <= self.period)

    def _flag_is_usable(self, flag: Operation | None, cycle: int) -> bool:
        origin = None if flag is None else self._origin(flag)
        return origin is None or self._lasts(cycle - origin[1] - FLAG_DELAY + 1)

    def _route(self, reader: Operation, port: Port) -> bool:
        operand: Operand = reader.operands[port.name]
        cycle = self.slots[reader].issue + port.offset
        if not self._flag_is_usable(operand.flag, cycle):
            return False
        route, reads = [], 0
        for case in operand.cases:
            sources: list[Unit | Read] = []
            read_ports = iter(port.reads)
            # Where no multiplexer could make a zero, it is read like any other constant.
            for term in case or ((Constant(0),) if self.ram and not port.bypass else ()):
                if origin := self._origin(term):
                    producer, emerges = origin
                    unit = self.slots[producer].unit
                    if emerges == cycle and unit.name in port.bypass:
                        sources.append(unit)
                        continue
                    if not (self._lasts(cycle - emerges) and self._store(producer)):
                        return False
                if (read_port := next(read_ports, None)) is None:
                    return False
                sources.append(Read(read_port, term))
            if port.fixed and len(sources) != len(port.bypass):
                return False
            route.append(tuple(sources))
            reads = max(reads, sum(isinstance(source, Read) for source in sources))
        self.routes[reader, port.name] = tuple(route)
        return not self.ram or all(self._book(read_port, cycle) for read_port in port.reads[:reads])
