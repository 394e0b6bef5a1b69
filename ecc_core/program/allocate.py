"""Give every stored value a register."""

import random
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from math import log
from typing import Any

from .machine import Action
from .operations import Constant, Operation, Term
from .timetable import Read, Timetable

_ALWAYS = -1
_MOVES = 8000
_OTHER = {"a": "b", "b": "a"}


def home(term: Term) -> Term:
    """What the term shares its register with: every iteration's copy of a result has the same."""
    return term.original or term if isinstance(term, Operation) else term


@dataclass
class Allocation:
    registers: dict[Term, int] = field(default_factory=dict)
    """By ``home``."""
    commuted: set[Term] = field(default_factory=set)
    """The multiplications whose a and b change places."""

    def port(self, operation: Operation, name: str) -> str:
        """The port that takes the operand of this name."""
        return _OTHER.get(name, name) if home(operation) in self.commuted else name


def allocate(table: Timetable) -> Allocation:
    """In a RAM, the lowest free address will do. Flip-flops are chosen for small multiplexers."""
    lifetimes = _lifetimes(table)
    occupied: list[int] = []
    allocation = Allocation()
    for value, cycles in lifetimes.items():
        number = next((i for i, busy in enumerate(occupied) if not busy & cycles), len(occupied))
        if number == len(occupied):
            occupied.append(0)
        occupied[number] |= cycles
        allocation.registers[value] = number
    if not table.ram:
        _anneal(table, allocation, lifetimes, len(occupied) + 1)
    return allocation


def _lifetimes(table: Timetable) -> dict[Term, int]:
    """For each home, a bit for every cycle in which its register must hold it.

    Without a RAM, constants are wires and inputs stay in the registers that caught them.
    """
    lifetimes: dict[Term, int] = {}
    last_read: dict[Term, int] = {}
    for reader, slot in table.slots.items():
        for port in slot.unit.ports:
            for case in table.routes[reader, port.name]:
                for term in (source.term for source in case if isinstance(source, Read)):
                    last_read[term] = max(last_read.get(term, 0), slot.issue + port.offset)
                    if isinstance(term, Constant) and table.ram:
                        lifetimes[term] = _ALWAYS
    for operation, slot in sorted(table.slots.items(), key=lambda item: item[1].emerges):
        if operation in table.stored and (
            table.ram or operation.function.action is not Action.LOAD
        ):
            first = slot.emerges + 1
            last = max(first, last_read.get(operation, 0))
            value = home(operation)
            lifetimes[value] = lifetimes.get(value, 0) | (2 << last) - (1 << first)
    return lifetimes


def _anneal(
    table: Timetable, allocation: Allocation, lifetimes: dict[Term, int], count: int
) -> None:
    """Move values between ``count`` registers and commute products, for the fewest wires."""
    # Everything is numbered, for speed. Stored values come first; other sources never move.
    values, spans = list(lifetimes), tuple(lifetimes.values())
    sources: dict[object, int] = {value: i for i, value in enumerate(values)}
    sinks: dict[tuple[str, str], int] = {}
    products: dict[Term | None, int] = {None: 0}

    def number(numbers: dict[Any, int], key: object) -> int:
        return numbers.setdefault(key, len(numbers))

    writes = {
        (sources[home(op)], number(sources, slot.unit.name))
        for op, slot in table.slots.items()
        if home(op) in lifetimes
    }
    reads = set()
    for (reader, port), route in table.routes.items():
        unit, commutes = table.slots[reader].unit.name, reader.function.action is Action.MULTIPLY
        product = number(products, home(reader)) if commutes else 0
        ends = tuple(
            number(sinks, (unit, p)) for p in (port, _OTHER.get(port, port) if commutes else port)
        )
        for source in (
            home(s.term) if isinstance(s, Read) else s.name for case in route for s in case
        ):
            if source != Constant(1):  # It only reaches one bit.
                reads.add((ends, product, number(sources, source)))

    start = (*allocation.registers.values(), *range(count, count + len(sources) - len(values)))
    places, flips = _search(start, spans, frozenset(writes), frozenset(reads), count, len(products))
    allocation.registers = dict(zip(values, places, strict=False))
    allocation.commuted = {op for op, flip in zip(products, flips, strict=True) if op and flip}


@lru_cache(maxsize=16)  # Designs that differ only in their digit pose the same problem.
def _search(
    start: tuple[int, ...],
    spans: tuple[int, ...],
    writes: frozenset[tuple[int, int]],
    reads: frozenset[tuple[tuple[int, ...], int, int]],
    count: int,
    products: int,
) -> tuple[list[int], list[bool]]:
    """Each source's place, and whether each product is commuted."""

    def cost(places: list[int], flips: list[bool]) -> int:
        wires = {(ends[flips[product]], places[source]) for ends, product, source in reads}
        wires |= {(~places[value], unit) for value, unit in writes}
        # A register with one source needs no multiplexer, and a wide one costs time as well.
        return sum(50 * (n - 1) + n * n for n in Counter(sink for sink, _ in wires).values())

    rng = random.Random(0)
    places, flips = list(start), [False] * products
    current = cost(places, flips)
    for move in range(_MOVES):
        new_places, new_flips = places, flips
        if rng.random() < 0.3:
            flipped = int(rng.random() * len(flips))
            new_flips = [flip != (i == flipped) for i, flip in enumerate(flips)]
        else:
            value, to = int(rng.random() * len(spans)), int(rng.random() * count)
            new_places = _exchange(places, spans, value, to)
        proposed = cost(new_places, new_flips)
        if proposed - current <= -25 * (1 - move / _MOVES) * log(1 - rng.random()):
            places, flips, current = new_places, new_flips, proposed
    return places, flips


def _exchange(places: list[int], spans: tuple[int, ...], value: int, to: int) -> list[int]:
    """Move a value to another register, and whatever is in its way to the one that it leaves."""
    pair = places[value], to
    rivals = [i for i in range(len(spans)) if places[i] in pair]
    cycles, before = spans[value], 0
    while cycles != before:
        before = cycles
        for i in rivals:
            if spans[i] & cycles:
                cycles |= spans[i]
    moved = list(places)
    for i in rivals:
        if spans[i] & cycles:
            moved[i] = sum(pair) - places[i]
    return moved
