"""Modulo scheduling: overlap a loop's iterations, at the shortest period that can be found.

The terms are those of Rau, "Iterative modulo scheduling" (1994): the *kernel* is one iteration's
timetable, which starts again every *period*.
"""

import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from heapq import merge
from itertools import islice, pairwise, product
from math import ceil, inf
from operator import itemgetter

from ..ir.unit import Port
from .instructions import Carried, Instruction, Loop, Term
from .machine import Machine
from .packing import Distances, Pins, packing
from .timetable import Placement, Read, Timetable

_EFFORT = 3000  # placements to try at one period, before settling for a longer one
_SOLUTIONS = 200  # kernels to choose among
_PERIODS = 16  # periods to search, before giving the loop up
_LONGEST_SEARCHED = 32  # instructions in a body
_SAMPLES = 40  # list schedules to try at one period
_MISSES = 5  # searches for a packing that may fail at one period
_BREADTH = 12  # placements to try for one instruction


class NoKernelError(Exception):
    """The scheduler has found no way to overlap this loop's iterations."""

    def __init__(self, loop: Loop) -> None:
        self.loop = loop


def kernels(loop: Loop, machine: Machine) -> Iterator[Timetable]:
    """Timetables for the loop's body, the best first."""
    load: Counter[tuple[str, ...]] = Counter()
    shortest, exhaustive = machine.scheduling.shortest_period, machine.scheduling.exhaustive
    serial = shortest + machine.flag_delay
    for instruction in loop.body:
        offers = machine.offers(instruction.function, looping=True)
        timing = offers[0].timing
        load[tuple(offer.unit for offer in offers)] += timing.interval
        serial += timing.interval + timing.latency + timing.lead
    busiest = max(ceil(cycles / len(units)) for units, cycles in load.items())
    periods = range(max(busiest, shortest), serial + 1)
    if exhaustive and len(loop.body) <= _LONGEST_SEARCHED:
        yield from _searched(loop, machine, periods)
    else:
        yield from _sampled(loop, machine, periods)


def _searched(loop: Loop, machine: Machine, periods: range) -> Iterator[Timetable]:
    # A unit that takes several cycles starts at regular times, so the period is a multiple of them.
    timings = (machine.timing(each.function, looping=True) for each in loop.body)
    candidates = periods[:: max(timing.interval for timing in timings)]
    possible = ((period, _distances(loop, machine, period)) for period in candidates)
    for period, distances in islice(filter(itemgetter(1), possible), _PERIODS):
        assert distances
        found = _Search(loop, machine, distances).solutions(period)
        yield from sorted(islice(found, _SOLUTIONS), key=_cost)


def _sampled(loop: Loop, machine: Machine, periods: range) -> Iterator[Timetable]:
    """For a body too long to search: list scheduling, with seeded noise on the priorities."""

    def attempts(period: int) -> Iterator[Timetable]:
        if distances := _distances(loop, machine, period):
            misses = 0
            for rng in map(random.Random, range(_SAMPLES)):
                if (pins := _pins(loop, machine, distances, period, rng)) is None:
                    if (misses := misses + 1) == _MISSES:
                        return
                elif kernel := _list_schedule(loop, machine, distances, period, rng, pins):
                    yield kernel

    shortest = bisect_left(periods, True, key=lambda period: any(attempts(period)))
    for period in periods[shortest:]:
        yield from attempts(period)


def _pins(
    loop: Loop, machine: Machine, least: Distances, period: int, rng: random.Random
) -> Pins | None:
    """Fixed cycles for the unit that is to be packed, if there is one. None if they do not fit."""
    offers = {each: machine.offers(each.function, looping=True)[0] for each in loop.body}
    packed = [each for each in loop.body if offers[each].unit == machine.scheduling.packed]
    return packing(packed, offers[packed[0]].timing.interval, least, period, rng) if packed else {}


def _list_schedule(
    loop: Loop, machine: Machine, least: Distances, period: int, rng: random.Random, pins: Pins
) -> Timetable | None:
    """Each instruction as early as it can be, those on the longest path first."""
    offers = {each: machine.offers(each.function, looping=True) for each in loop.body}
    height: dict[Term, float] = {}
    for instruction in reversed(loop.body):
        own = (offers[instruction][0].timing.latency + 1) * rng.uniform(0.5, 1.5)
        height[instruction] = height.get(instruction, 0) + own
        for term in instruction.predecessors():
            height[term] = max(height.get(term, 0), height[instruction])

    aligned = rng.random() < 0.5 and not pins
    table = Timetable(machine, period, frozenset(loop.body))
    # The timetable books a read only once the producer is placed, which may be too late to move.
    claimed: set[tuple[int, int]] = set()

    def reads(placement: Placement) -> set[tuple[int, int]]:
        ports = placement.timing.ports
        return {(n, (placement.issue + port.offset) % period) for port in ports for n in port.reads}

    def suits(placement: Placement) -> bool:
        return (
            not (aligned and placement.issue % placement.timing.interval)
            and not reads(placement) & claimed
        )

    # What has no operands gains nothing by being early, and might not last until it is read.
    for instruction in sorted(
        loop.body, key=lambda each: (each not in pins, not each.operands, -height[each])
    ):
        first, last = _window(least, table, instruction)
        first = int(max(first, 0) if instruction.operands or last == inf else last)
        last = int(min(last, first + period))
        first, last = (pins[instruction],) * 2 if instruction in pins else (first, last)
        free = (table.free_placements(offer, first, last) for offer in offers[instruction])
        placements = filter(suits, merge(*free, key=lambda placement: placement.issue))
        options = (
            table.placing(instruction, placement, store=True)
            for placement in islice(placements, _BREADTH)
        )
        if (extended := next(filter(None, options), None)) is None:
            return None
        table = extended
        claimed |= reads(table.placements[instruction])
    return table


def _window(least: Distances, table: Timetable, instruction: Instruction) -> tuple[float, float]:
    """The first and the last cycle in which what has been placed lets the instruction issue."""
    placements = table.placements.items()
    return (
        max(
            (placement.issue + least[each][instruction] for each, placement in placements),
            default=-inf,
        ),
        min(
            (placement.issue - least[instruction][each] for each, placement in placements),
            default=inf,
        ),
    )


def _cost(kernel: Timetable) -> tuple[int, int]:
    """How long one iteration takes from end to end, and then how many wires it needs."""
    placements = kernel.placements
    wires = {
        (placements[reader].unit, port, source.term if isinstance(source, Read) else source)
        for (reader, port), route in kernel.routes.items()
        for case in route
        for source in case
        if not (kernel.ram and isinstance(source, Read))
    }
    first = min(placement.issue for placement in placements.values())
    last = max(placement.ready for placement in placements.values())
    return last - first, len(wires)


def _distances(loop: Loop, machine: Machine, period: int) -> Distances | None:
    """For each (p, q), the fewest cycles by which q issues after p. None if they contradict."""
    body = loop.body
    offers = {each: machine.offers(each.function, looping=True) for each in body}
    in_lockstep = any(offers[each][0].timing.lockstep for each in body)
    least: Distances = {p: {q: 0 if p is q else -inf for q in body} for p in body}
    for reader in body:
        ports = {port.name: port for port in offers[reader][0].timing.ports}
        for name, term in reader.needs():
            producer = term.updated if isinstance(term, Carried) else term
            if not isinstance(producer, Instruction) or producer.loop is not loop:
                continue
            port = ports.get(name or "", Port("", ()))
            latencies = [offer.timing.latency for offer in offers[producer]]
            # The ages at which the result can be read, before the next iteration's replaces it.
            if producer.function.gives_flag:  # After a drawn-out cycle, a new one shows sooner.
                youngest, oldest = machine.flag_delay, machine.flag_delay + period - 1 - in_lockstep
            else:
                bypassed = any(offer.unit in port.bypass for offer in offers[producer])
                youngest, oldest = 0 if bypassed else 1, period
            shift = port.offset + period * isinstance(term, Carried)
            earliest, latest = min(latencies) + youngest - shift, max(latencies) + oldest - shift
            least[producer][reader] = max(least[producer][reader], earliest)
            least[reader][producer] = max(least[reader][producer], -latest)
    # The uses of a state keep their order, from one iteration into the next too.
    for state in {each.function.state for each in body} - {None}:
        uses = [each for each in body if each.function.state == state]
        for earlier, later in pairwise([*uses, uses[0]]):
            gap = offers[earlier][0].timing.latency + 1 - period * (later is uses[0])
            least[earlier][later] = max(least[earlier][later], gap)
    # Floyd and Warshall's longest paths, on lists for speed.
    rows = [list(row.values()) for row in least.values()]
    for via, p in product(range(len(body)), repeat=2):
        if (lead := rows[p][via]) > -inf:
            pairs = zip(rows[p], rows[via], strict=True)
            rows[p] = [direct if direct > lead + rest else lead + rest for direct, rest in pairs]
        if rows[p][p] > 0:
            return None
    return {p: dict(zip(body, row, strict=True)) for p, row in zip(body, rows, strict=True)}


class _Search:
    """Depth-first, always placing the instruction that has the least room left."""

    def __init__(self, loop: Loop, machine: Machine, distances: Distances) -> None:
        self._machine, self._least = machine, distances
        self._offers = {each: machine.offers(each.function, looping=True) for each in loop.body}
        self._kept = {variable.updated for variable in loop.state}  # read after the loop too
        self._effort = _EFFORT

    def solutions(self, period: int) -> Iterator[Timetable]:
        # Only differences of time matter, so the slowest instruction may as well start at 0.
        anchor = max(self._offers, key=lambda each: self._offers[each][0].timing.latency)
        empty = Timetable(self._machine, period, frozenset(self._offers))
        for offer in reversed(self._offers[anchor]):
            if table := empty.placing(anchor, Placement(*offer, 0), store=anchor in self._kept):
                yield from self._extend(table)

    def _extend(self, table: Timetable) -> Iterator[Timetable]:
        options = {
            each: self._placements(table, each)
            for each in self._offers
            if each not in table.placements
        }
        if not options:
            yield table
            return
        instruction = min(
            options, key=lambda each: (len(options[each]), -self._offers[each][0].timing.interval)
        )
        for placement in options[instruction]:
            self._effort -= 1
            if self._effort < 0:
                return
            if extended := table.placing(instruction, placement, store=instruction in self._kept):
                yield from self._extend(extended)

    def _placements(self, table: Timetable, instruction: Instruction) -> list[Placement]:
        offers = self._offers[instruction]
        first, last = _window(self._least, table, instruction)
        if first == -inf:  # It shares no result with what has been placed.
            first = 0 if last == inf else last - table.period + 1
        if last == inf:
            last = first + table.period - 1
        step = offers[0].timing.interval
        cycles = range(ceil(first / step) * step, int(last) + 1, step)
        if not instruction.operands:  # Nothing holds it back, and it gains nothing by being early.
            cycles = cycles[::-1]
        placements = (Placement(*offer, cycle) for cycle in cycles for offer in offers)
        return list(islice(filter(table.is_free, placements), _BREADTH))
