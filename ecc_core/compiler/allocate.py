"""Give every stored value a register, and every flag one of its unit's."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from math import log
from typing import Any

from ..ir.functions import Constant, Load, Multiply
from .instructions import Instruction, Term, owner
from .schedule import Schedule
from .timetable import Placement, Read, Timetable

JUMP_DELAY = 4
"""Cycles from a flag's being ready to the first cycle that it can make the sequencer skip."""

_MOVES = 8000
_OTHER = {"a": "b", "b": "a"}

Lifetimes = dict[Term, int]
"""For each owner of a register, a bit for every cycle in which the register must hold it."""


@dataclass
class Allocation:
    registers: dict[Term, int]
    """By ``owner``, as are the flags."""
    flags: dict[Term, int]
    flag_units: list[str]
    """The unit that sets each flag register."""
    commuted: set[Term] = field(default_factory=set)
    """The multiplications whose a and b change places."""

    def port(self, instruction: Instruction, name: str) -> str:
        """The port that takes the operand of this name."""
        return _OTHER.get(name, name) if _original(instruction) in self.commuted else name


def allocate(schedule: Schedule) -> Allocation:
    """In a RAM, the lowest free address will do. Flip-flops are chosen for small multiplexers."""
    table, lifetimes = schedule.table, _lifetimes(schedule)
    allocation = Allocation({}, {}, [])
    flags: dict[str, Lifetimes] = defaultdict(dict)
    words: Lifetimes = {}
    for instruction, placement in sorted(table.placements.items(), key=lambda item: item[1].ready):
        if cycles := lifetimes.get(value := owner(instruction)):
            (flags[placement.unit] if instruction.function.gives_flag else words)[value] = cycles
    for unit, own in flags.items():
        numbers = _first_fit(own)
        allocation.flags |= {flag: len(allocation.flag_units) + n for flag, n in numbers.items()}
        allocation.flag_units += [unit] * (max(numbers.values()) + 1)
    allocation.registers = _first_fit(words)
    if words and not table.ram:
        _anneal(table, allocation, words, max(allocation.registers.values()) + 2)
    return allocation


def _first_fit(lifetimes: Lifetimes) -> dict[Term, int]:
    occupied: list[int] = []
    numbers = {}
    for value, cycles in lifetimes.items():
        number = next((i for i, busy in enumerate(occupied) if not busy & cycles), len(occupied))
        if number == len(occupied):
            occupied.append(0)
        occupied[number] |= cycles
        numbers[value] = number
    return numbers


def _uses(table: Timetable) -> Iterator[tuple[Term, int]]:
    """Each use of a register or a flag, with the last cycle in which that has to hold."""
    for reader, placement in table.placements.items():
        for flag in reader.after:
            yield flag, placement.ready + JUMP_DELAY * reader.guarded
        for port in placement.timing.ports:
            cycle, route = placement.issue + port.offset, table.routes[reader, port.name]
            yield from ((s.term, cycle) for case in route for s in case if isinstance(s, Read))
            if steering := reader.operands[port.name].flag:
                yield steering, cycle


def _lifetimes(schedule: Schedule) -> Lifetimes:
    table, last_use = schedule.table, dict[Term, int]()
    for term, cycle in _uses(table):
        if isinstance(term, Instruction):
            # What a plain loop takes from outside has to last through all of its iterations.
            around = (s for s in schedule.loops if s.plain and s.start <= cycle < s.end)
            ends = (s.end - 1 for s in around if table.placements[term].ready < s.start)
            last_use[term] = max([last_use.get(term, 0), cycle, *ends])
    lifetimes: Lifetimes = defaultdict(int)
    for instruction, placement in table.placements.items():
        # Without a RAM, an input stays in the register that caught it.
        is_kept = table.ram or not isinstance(instruction.function, Load)
        is_used_flag = instruction.function.gives_flag and instruction in last_use
        if is_used_flag or (is_kept and instruction in table.stored):
            first = placement.ready + (not is_used_flag)
            last = max(first, last_use.get(instruction, 0))
            lifetimes[owner(instruction)] |= (2 << last) - (1 << first)
            # One that shares another's register is a move into a plain loop's variable.
            if owner(instruction) is not _original(instruction):
                loop = next(
                    s for s in schedule.loops if s.plain and s.start <= placement.issue < s.end
                )
                lifetimes[owner(instruction)] |= (1 << loop.end) - (1 << loop.start)
    return lifetimes


def _original(copy: Instruction) -> Instruction:
    """The listing's instruction that one in the timetable is a copy of."""
    assert copy.shares
    return copy.shares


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
        (sources[owner(each)], number(sources, placement.unit))
        for each, placement in table.placements.items()
        if owner(each) in lifetimes
    }
    reads = set()
    for (reader, port), route in table.routes.items():
        unit, commutes = table.placements[reader].unit, _commutes(table.placements[reader], reader)
        product = number(products, _original(reader)) if commutes else 0
        ends = tuple(
            number(sinks, (unit, p)) for p in (port, _OTHER.get(port, port) if commutes else port)
        )
        for source in (owner(s.term) if isinstance(s, Read) else s for case in route for s in case):
            if source != Constant(1):  # It only reaches one bit.
                reads.add((ends, product, number(sources, source)))

    start = (*allocation.registers.values(), *range(count, count + len(sources) - len(values)))
    places, flips = _search(start, spans, frozenset(writes), frozenset(reads), count, len(products))
    allocation.registers = dict(zip(values, places, strict=False))
    allocation.commuted = {
        each for each, flip in zip(products, flips, strict=True) if each and flip
    }


def _commutes(placement: Placement, instruction: Instruction) -> bool:
    """Whether it is a product whose factors are taken in the same cycle."""
    offsets = {port.offset for port in placement.timing.ports if port.name in _OTHER}
    return instruction.function == Multiply() and len(offsets) == 1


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
