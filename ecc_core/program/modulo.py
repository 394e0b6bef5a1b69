"""Modulo scheduling: overlap a loop's iterations, at the shortest period that can be found."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from math import ceil, inf

from ..errors import DesignError
from .machine import FLAG_DELAY, Machine
from .operations import Carried, Loop, Operation
from .timetable import Slot, Timetable

_EFFORT = 20_000  # placements to try at one period, before settling for a longer one

Distances = dict[Operation, dict[Operation, float]]


def kernels(loop: Loop, machine: Machine) -> Iterator[Timetable]:
    """Timetables for the loop's body, those of the shortest period first."""
    load: Counter[tuple[str, ...]] = Counter()
    serial = FLAG_DELAY
    for operation in loop.body:
        units = machine.units_for(operation.function)
        load[tuple(unit.name for unit in units)] += units[0].interval
        serial += max(units[0].interval, units[0].latency + 1)
    shortest = max(ceil(cycles / len(units)) for units, cycles in load.items())
    for period in range(shortest, serial + 1):
        if distances := _distances(loop, machine, period):
            yield from _Search(loop, machine, distances).extend(
                Timetable(period, frozenset(loop.body))
            )
    raise DesignError("the scheduler found no way to run the loop on these units")


def _distances(loop: Loop, machine: Machine, period: int) -> Distances | None:
    """For each (p, q), the fewest cycles by which q issues after p. None if they contradict."""
    body = loop.body
    least: Distances = {p: {q: 0 if p is q else -inf for q in body} for p in body}
    for reader in body:
        offsets = {port.name: port.offset for port in machine.units_for(reader.function)[0].ports}
        for port, term in reader.needs():
            producer = term.updated if isinstance(term, Carried) else term
            if isinstance(producer, Operation) and producer.loop is loop:
                latencies = [unit.latency for unit in machine.units_for(producer.function)]
                shift = FLAG_DELAY * producer.function.gives_flag - offsets.get(port or "", 0)
                shift -= period * isinstance(term, Carried)
                # A reader comes after the result, and before the next iteration's replaces it.
                earliest, latest = min(latencies) + shift, max(latencies) + shift + period
                least[producer][reader] = max(least[producer][reader], earliest)
                least[reader][producer] = max(least[reader][producer], -latest)
    for via, p, q in product(body, repeat=3):
        least[p][q] = max(least[p][q], least[p][via] + least[via][q])
    return None if any(least[p][p] > 0 for p in body) else least


class _Search:
    """Depth-first, always placing the operation that has the least room left."""

    def __init__(self, loop: Loop, machine: Machine, distances: Distances) -> None:
        self._loop, self._machine, self._least = loop, machine, distances
        self._kept = {variable.updated for variable in loop.state}  # read after the loop too
        self._effort = _EFFORT

    def extend(self, table: Timetable) -> Iterator[Timetable]:
        options = {op: self._slots(table, op) for op in self._loop.body if op not in table.slots}
        if not options:
            yield table
            return
        operation = min(options, key=lambda op: len(options[op]))
        for slot in options[operation]:
            self._effort -= 1
            if self._effort < 0:
                return
            if extended := table.placing(operation, slot, store=operation in self._kept):
                yield from self.extend(extended)

    def _slots(self, table: Timetable, operation: Operation) -> list[Slot]:
        units = self._machine.units_for(operation.function)
        if not table.slots:
            return [Slot(unit, 0) for unit in units]
        first = max(slot.issue + self._least[op][operation] for op, slot in table.slots.items())
        last = min(slot.issue - self._least[operation][op] for op, slot in table.slots.items())
        if first == -inf:  # It shares no result with what has been placed.
            first, last = 0, table.period - 1
        slots = (Slot(unit, cycle) for cycle in range(int(first), int(last) + 1) for unit in units)
        return [slot for slot in slots if table.is_free(slot)]
