"""Give every stored value a register."""

from .operations import Constant, Operation, Term
from .timetable import Read, Timetable

_ALWAYS = -1


def home(term: Term) -> Term:
    """What the term shares its register with: every iteration's copy of a result has the same."""
    return term.original or term if isinstance(term, Operation) else term


def allocate(table: Timetable) -> dict[Term, int]:
    """The address of each ``home``: the lowest one that is free for as long as it is needed."""
    occupied: list[int] = []
    addresses = {}
    for value, cycles in _lifetimes(table).items():
        address = next((i for i, busy in enumerate(occupied) if not busy & cycles), len(occupied))
        if address == len(occupied):
            occupied.append(0)
        occupied[address] |= cycles
        addresses[value] = address
    return addresses


def _lifetimes(table: Timetable) -> dict[Term, int]:
    """For each home, a bit for every cycle in which its register must hold it."""
    lifetimes: dict[Term, int] = {}
    last_read: dict[Term, int] = {}
    for reader, slot in table.slots.items():
        for port in slot.unit.ports:
            for case in table.routes[reader, port.name]:
                for term in (source.term for source in case if isinstance(source, Read)):
                    last_read[term] = max(last_read.get(term, 0), slot.issue + port.offset)
                    if isinstance(term, Constant):
                        lifetimes[term] = _ALWAYS
    for operation, slot in sorted(table.slots.items(), key=lambda item: item[1].emerges):
        if operation in table.stored:
            first = slot.emerges + 1
            last = max(first, last_read.get(operation, 0))
            value = home(operation)
            lifetimes[value] = lifetimes.get(value, 0) | (2 << last) - (1 << first)
    return lifetimes
