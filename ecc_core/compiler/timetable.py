"""Instructions placed on units and cycles, and the rules that a placement has to keep."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from ..ir.unit import Port, Timing
from .instructions import Carried, Instruction, Operand, Term
from .machine import Machine, Offer


class Placement(NamedTuple):
    """Where and when an instruction runs."""

    unit: str
    timing: Timing
    issue: int

    @property
    def ready(self) -> int:
        return self.issue + self.timing.latency

    def lasting(self, cycles: int) -> Placement:
        """As if it took, and kept its unit for, so many of the timetable's cycles."""
        return self._replace(timing=replace(self.timing, latency=cycles, interval=cycles))


class Read(NamedTuple):
    """A term that comes from the register file."""

    port: int
    term: Term


Route = tuple[tuple[str | Read, ...], ...]
"""For each case of an operand, where each term comes from: a unit, by name, or a register."""


class Timetable:
    """A partial schedule that breaks no rule.

    With a ``period``, it is the body of a loop that starts an iteration every so many cycles: each
    resource is then booked modulo the period, and a result lasts until its successor is written.
    """

    def __init__(
        self, machine: Machine, period: int = 0, body: frozenset[Instruction] = frozenset()
    ) -> None:
        self.ram, self._flag_delay, self.period = machine.ram, machine.flag_delay, period
        self.placements: dict[Instruction, Placement] = {}
        self.routes: dict[tuple[Instruction, str], Route] = {}
        self.stored: frozenset[Instruction] = frozenset()
        self._body = body
        self._busy: dict[Hashable, int] = {}  # a bit for each cycle
        self._waiting: tuple[tuple[Instruction, Port], ...] = ()  # for a producer to be placed

    def is_free(self, placement: Placement) -> bool:
        """Whether the placement's unit is idle for long enough: a quick test before ``placing``."""
        return not self._busy.get(placement.unit, 0) & self._mask(
            placement.issue, placement.timing.interval
        )

    def free_placements(self, offer: Offer, first: int, last: int) -> Iterator[Placement]:
        """The placements from cycle ``first`` to ``last`` at which the unit is idle long enough."""
        busy = self._busy.get(offer.unit, 0)
        busy |= busy << self.period
        while first <= last:
            clash = busy >> (first % self.period) & ((1 << offer.timing.interval) - 1)
            if not clash:
                yield Placement(*offer, first)
            first += clash.bit_length() or 1

    def placing(
        self, instruction: Instruction, placement: Placement, *, store: bool
    ) -> Timetable | None:
        """This timetable with one more instruction, or None if that breaks a rule.

        Without ``store``, the result is written only if a later placement needs it.
        """
        if not self.is_free(placement):
            return None
        new = copy(self)
        new.placements = {**self.placements, instruction: placement}
        new.routes, new._busy, new._waiting = dict(self.routes), dict(self._busy), ()
        new._book(placement.unit, placement.issue, placement.timing.interval)
        if store and not new._store(instruction):
            return None
        if not all(new._flag_is_usable(flag, placement.issue) for flag in instruction.after):
            return None
        earlier = self.placements.get(instruction.follows) if instruction.follows else None
        if earlier and placement.issue <= earlier.ready:
            return None
        for reader, port in (
            *self._waiting,
            *((instruction, port) for port in placement.timing.ports),
        ):
            if any(map(new._is_unplaced, reader.operands[port.name].needs())):
                new._waiting += ((reader, port),)
            elif not new._route(reader, port):
                return None
        return new

    def collect(self, instruction: Instruction, cycle: int) -> None:
        """Store a result that its unit has been holding, in the first free cycle from this on."""
        placement = self.placements[instruction]
        while self.ram and self._busy.get(placement.timing.write_port, 0) & self._mask(cycle):
            cycle += 1
        self.placements[instruction] = placement.lasting(cycle - placement.issue)
        self._book(placement.unit, placement.issue, cycle - placement.issue)
        self._store(instruction)

    def unstore(self, instruction: Instruction) -> None:
        """Give back the write of a result that every reader takes by bypass."""
        self.stored -= {instruction}
        if self.ram:
            placement = self.placements[instruction]
            self._busy[placement.timing.write_port] &= ~self._mask(placement.ready)

    def _mask(self, cycle: int, length: int = 1) -> int:
        if not self.period:
            return ((1 << length) - 1) << cycle
        mask = ((1 << length) - 1) << cycle % self.period
        return (mask | mask >> self.period) & ((1 << self.period) - 1)

    def _book(self, resource: Hashable, cycle: int, length: int = 1) -> bool:
        busy, mask = self._busy.get(resource, 0), self._mask(cycle, length)
        self._busy[resource] = busy | mask
        return not busy & mask

    def _store(self, instruction: Instruction) -> bool:
        if instruction in self.stored or not instruction.function.gives_word:
            return True
        self.stored |= {instruction}
        placement = self.placements[instruction]
        return not self.ram or self._book(placement.timing.write_port, placement.ready)

    def _is_unplaced(self, term: Term) -> bool:
        producer = term.updated if isinstance(term, Carried) else term
        return producer in self._body and producer not in self.placements

    def _origin(self, term: Term) -> tuple[Instruction, int] | None:
        """What produces the term and when it is ready; None if it is there from the start."""
        if isinstance(term, Carried) and term.updated in self._body:
            return term.updated, self.placements[term.updated].ready - self.period
        if isinstance(term, Instruction) and term in self.placements:
            return term, self.placements[term].ready
        return None

    def _lasts(self, age: int) -> bool:
        """Whether a register holds its value in the ``age``-th cycle after the write."""
        return age >= 1 and (not self.period or age <= self.period)

    def _flag_is_usable(self, flag: Instruction | None, cycle: int) -> bool:
        origin = None if flag is None else self._origin(flag)
        return origin is None or self._lasts(cycle - origin[1] - self._flag_delay + 1)

    def _route(self, reader: Instruction, port: Port) -> bool:
        operand: Operand = reader.operands[port.name]
        cycle = self.placements[reader].issue + port.offset
        if not self._flag_is_usable(operand.flag, cycle):
            return False
        route, reads = [], 0
        for case in operand.cases:
            sources: list[str | Read] = []
            read_ports = iter(port.reads)
            for term in case:
                if origin := self._origin(term):
                    producer, ready = origin
                    unit = self.placements[producer].unit
                    if ready == cycle and unit in port.bypass:
                        sources.append(unit)
                        continue
                    if not (self._lasts(cycle - ready) and self._store(producer)):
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
