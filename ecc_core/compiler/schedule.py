"""Lay a listing out in time: pipelined loops by their kernels, the rest by list scheduling."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from math import inf
from typing import cast

from ..ir.functions import Constant, Load
from .instructions import Block, Carried, Instruction, Listing, Loop, Sum, Term
from .machine import Machine
from .modulo import NoKernelError, kernels
from .timetable import Placement, Read, Timetable

DISPATCH_CYCLES = 3
"""The cycles whose words the sequencer fetches before it knows which listing a request wants."""
PREFETCH = 2
"""How many words further ahead a large control store is read: its address and its output then each
have a register."""

_STATUS_STAGES = 3  # with several listings: each rule, the first that holds, and the enables

_FETCH_AHEAD = 4  # cycles
_LONG = 16  # cycles, from which a wait is worth avoiding
_KERNELS = 400  # to try, before giving a loop up

_State = dict[Carried, Sum]
"""For each variable of a loop, the copy in the timetable that has its value."""


@dataclass(frozen=True)
class LoopSpan:
    """Where a loop lies in a timetable, which holds only its first few iterations."""

    start: int
    period: int
    laid: int
    """The iterations in the timetable: one of a plain loop; and of a pipelined one, enough to reach
    the steady state and see it repeat."""
    count: int
    """The iterations that run."""
    plain: bool = False

    @property
    def end(self) -> int:
        return self.start + self.laid * self.period


@dataclass(frozen=True)
class Schedule:
    """Listings one after another. Only one of them runs for a request."""

    table: Timetable
    loops: list[LoopSpan]
    """Each comes after the loops inside it."""
    spans: list[range]
    """The cycles of each listing. Any before the first are run by all."""
    status_lead: int
    """How many cycles before a response the flags are read for its status."""
    prefetch: int
    """``PREFETCH``, or 0 if the sequencer does without."""


@dataclass
class _Background:
    """A long instruction that runs beside loops. Its unit holds the result until that is wanted."""

    instruction: Instruction
    unit: str
    due: int
    """The timetable's cycle by which it is over, given the iterations that are not laid out."""


def dispatch_cycles(prefetch: int) -> int:
    """With a prefetch: a cycle for each word of it, and one in which to decode the request."""
    return DISPATCH_CYCLES + prefetch + bool(prefetch)


def lay_out(listings: Sequence[Listing], machine: Machine) -> Schedule:
    # A jump on a flag cannot be foreseen.
    jumps = any(each.guarded for listing in listings for each in listing.instructions())
    several = len(listings) > 1
    prefetch = PREFETCH if several and not jumps else 0
    scheduler = _Scheduler(machine, several=several, prefetch=prefetch)
    spans = list(map(scheduler.place, listings))
    return Schedule(scheduler.table, scheduler.loops, spans, scheduler.status_lead, prefetch)


class _Scheduler:
    def __init__(self, machine: Machine, *, several: bool, prefetch: int) -> None:
        """If there are ``several`` listings, the first cycles choose among them."""
        self._batched = machine.context.lanes > 1
        self.table = Timetable(machine)
        self.loops: list[LoopSpan] = []
        self.status_lead = _STATUS_STAGES if several and not self._batched else 1
        self._machine, self._floor = machine, dispatch_cycles(prefetch) if several else 0
        # A constant that is fetched again spares a register. A bare core has those to spare.
        self._fetches_again = several
        self._latest: dict[Term, Instruction] = {}  # each result's newest copy in the table
        self._read: set[Term] = set()  # the copies that some reader takes from the register file
        self._background: _Background | None = None

    def place(self, listing: Listing) -> range:
        """Place a listing after everything else, and return its cycles."""
        start, (*work, response) = self._floor, listing.body
        self._readers = Counter(term for each in listing.instructions() for _, term in each.needs())
        for variable in listing.variables():
            self._readers.update([*variable.initial, variable.updated])

        # Taking the inputs first frees their registers for the next request.
        loads = [each for each in work if isinstance(each.function, Load)]
        if not self._can_bypass(loads, listing) and not self._batched:
            self._place_straight(listing, loads)
        self._place_loops(listing)
        if phase := self._machine.scheduling.apart:
            self._place_straight(listing, [each for each in work if each.phase == phase])
            self._floor = max(self._floor, self._settled)
        self._place_straight(
            listing, [each for each in work if each.function.state], along=response
        )
        self._floor = self._settled + 1
        return range(start, self._floor)

    @property
    def _settled(self) -> int:
        """The cycle in which the last result so far is ready."""
        return max((placement.ready for placement in self.table.placements.values()), default=0)

    def _is_fetched(self, instruction: Instruction) -> bool:
        """Whether it can be had again at any time: a constant, or a batch's input."""
        function = instruction.function
        return isinstance(function, Constant) or (self._batched and isinstance(function, Load))

    def _can_bypass(self, producers: Sequence[Instruction], listing: Listing) -> bool:
        units = {offer.unit for each in producers for offer in self._machine.offers(each.function)}
        timings = (self._machine.timing(each.function) for each in listing.body)
        return any(port.bypass & units for timing in timings for port in timing.ports)

    def _place_loops(self, block: Block) -> None:
        for loop in block.loops:
            needed = [term for each in loop.instructions() for term in each.predecessors()]
            for variable in (*loop.state, *loop.variables()):
                needed += variable.initial
            self._place_straight(block, needed)
            units = {unit for each in loop.instructions() for unit in self._units(each)}
            self._collect(needed, units)
            outermost = not isinstance(block, Loop)
            self._place_in_pieces(loop, block if outermost else None, units)
            for each in block.body if outermost and self._fetches_again else ():
                if self._is_fetched(each):
                    self._latest.pop(each, None)

    def _place_in_pieces(self, loop: Loop, listing: Listing | None, units: set[str]) -> None:
        """Place a loop, with the listing's long instructions beside it.

        If one of those ends early and another is waiting, the loop may be cut there.
        """
        state = {v: tuple(self._latest.get(term, term) for term in v.initial) for v in loop.state}
        left, pieces = loop.count, loop.source.pieces
        while left:
            if listing:
                self._start_background(listing, loop, units)
            place = self._place_pipelined if loop.pipelined else self._place_plain
            span, pieces = place(loop, state, left), pieces - 1
            if background := self._background:
                if pieces and listing and self._next_background(listing, loop, units):
                    enough = -((span.start - background.due) // span.period)
                    span = replace(span, count=min(left, max(span.laid, enough)))
                background.due -= (span.count - span.laid) * span.period
            self.loops.append(span)
            left -= span.count
            if left:  # The pieces share their registers, so they may not overlap.
                state = {variable: (self._latest[variable.updated],) for variable in loop.state}
                self._floor = max(self._floor, self._settled + 1)

    def _next_background(self, listing: Listing, loop: Loop, busy: set[str]) -> Instruction | None:
        """A long instruction that could run beside the loop, which keeps these units busy."""
        if any(each.guarded for each in listing.instructions()):
            return None  # A jump over cycles would leave it less time than was counted.
        # To these is added what can be had before the loop at little cost. An earlier piece of the
        # loop has been placed, but its results are not the final ones.
        at_hand = set(self._latest).difference(loop.instructions())
        for each in listing.body:
            awaited = {term for term in each.predecessors() if not isinstance(term, Constant)}
            if each in at_hand or each.function.state or not awaited <= at_hand:
                continue
            timing = self._machine.timing(each.function)
            if timing.latency < _LONG and not (self._batched and timing.holds):
                at_hand.add(each)
            elif timing.holds and busy.isdisjoint(self._units(each)):
                return each
        return None

    def _start_background(self, listing: Listing, loop: Loop, busy: set[str]) -> None:
        """Start a long instruction beside the next loop, unless the last is far from over."""
        if not (each := self._next_background(listing, loop, busy)):
            return
        timing = self._machine.timing(each.function)
        if last := self._background:
            if 2 * (last.due - self._floor) > timing.latency:
                return
            self._collect([last.instruction], ())
        self._place_straight(listing, list(each.predecessors()))
        earlier = (s for s in self.table.placements.values() if s.unit in self._units(each))
        free = max((s.issue + s.timing.interval for s in earlier), default=0)
        self._place_earliest(each, not_before=free, beside_loop=True)
        placement = self.table.placements[self._latest[each]]
        self._background = _Background(each, placement.unit, placement.issue + timing.latency)

    def _collect(self, terms: Iterable[Term], units: Collection[str]) -> None:
        """End the instruction in the background, if its result or its unit is among these."""
        background = self._background
        if background and (background.instruction in terms or background.unit in units):
            copy = self._latest[background.instruction]
            self.table.collect(copy, max(background.due, self._floor))
            self._background = None

    def _units(self, instruction: Instruction) -> list[str]:
        return [offer.unit for offer in self._machine.offers(instruction.function, looping=True)]

    def _place_straight(
        self, block: Block, wanted: Sequence[Term], along: Instruction | None = None
    ) -> None:
        """Place these of a block's instructions and what they need, longest path first.

        ``along``, the response, is placed with them. It issues only when all else is over, and its
        flags have had the time to become a status.
        """
        pending = [each for each in block.body if each not in self._latest]
        height = dict.fromkeys([*wanted, *filter(None, [along])], 0)
        for instruction in reversed(pending):
            if instruction in height:
                height[instruction] += self._machine.timing(instruction.function).latency + 1
                for term in instruction.predecessors():
                    height[term] = max(height.get(term, 0), height[instruction])
        for instruction in sorted(
            filter(height.__contains__, pending), key=lambda each: -height[each]
        ):
            # A constant waits for its first reader, unless that is in a loop.
            waits = self._is_fetched(instruction) and instruction not in wanted
            if instruction is not along and not waits and instruction not in self._latest:
                self._place_earliest(instruction)
        if along:
            flags = (self.table.placements[self._latest[flag]] for flag in along.after)
            known = (flag.ready + 1 + self.status_lead for flag in flags)
            # In a batch, a result that is ready in a step is there only at its end.
            settled = self._settled + self._batched
            self._place_earliest(along, not_before=max([settled, *known]))

    def _place_earliest(
        self, instruction: Instruction, not_before: int = 0, *, beside_loop: bool = False
    ) -> None:
        """Place an instruction no earlier than ``not_before``, with no operand before the floor.

        One that is to run ``beside_loop`` is placed only as far as the reading of its operands.
        """
        self._collect(instruction.predecessors(), self._units(instruction))
        self._fetch_for(instruction)
        copy = _copy(instruction, self._current)
        timing, offers = self._machine.timing(copy.function), self._machine.offers(copy.function)
        offsets = {port.name: port.offset for port in timing.ports}
        ready = [
            self.table.placements[term].ready - offsets.get(port or "", 0)
            for port, term in copy.needs()
            if isinstance(term, Instruction)
        ]
        first = max([self._floor + timing.lead, not_before, *ready])
        placements = (Placement(*offer, cycle) for cycle in count(first) for offer in offers)
        if beside_loop:
            placements = (s.lasting(1 + max(offsets.values())) for s in placements)
        # Reserve the write now, as a reader that is placed later may need it.
        tables = (self.table.placing(copy, s, store=not beside_loop) for s in placements)
        self.table = next(filter(None, tables))
        self._latest[instruction] = copy

        for port in copy.operands:
            route = self.table.routes[copy, port]
            self._read.update(s.term for case in route for s in case if isinstance(s, Read))
        for _, term in instruction.needs():
            self._readers[term] -= 1
            if isinstance(term, Instruction) and not term.loop and not self._readers[term]:
                producer = self._latest[term]
                if producer in self.table.stored and producer not in self._read:
                    self.table.unstore(producer)

    def _fetch_for(self, reader: Instruction) -> None:
        """Fetch its constants just before its other operands are ready. Any sooner, and they would
        take up registers while they wait. One that is fetched far later is fetched for it too."""
        terms = [term for _, term in reader.needs() if isinstance(term, Instruction)]
        placed = (term for term in terms if term in self._latest)
        ready = {term: self.table.placements[self._latest[term]].ready for term in placed}
        others = [cycle for term, cycle in ready.items() if not self._is_fetched(term)]
        late = max([self._floor, *others]) + _LONG if self._fetches_again else inf
        in_time = {term: cycle for term, cycle in ready.items() if cycle <= late}
        for term in dict.fromkeys(terms):
            if term not in in_time:
                last = max(in_time.values(), default=0)
                self._place_earliest(term, not_before=last - _FETCH_AHEAD)

    def _current(self, term: Term) -> Sum:
        return (self._latest.get(term, term),)

    def _place_plain(self, loop: Loop, state: _State, iterations: int) -> LoopSpan:
        """Lay out one iteration. Nothing is under way as it begins, or as it ends."""
        start = self._floor = max(self._floor, self._settled + self._machine.flag_delay)
        moves = [variable.updated for variable in loop.state]
        for each in loop.body:  # An earlier piece has placed them too.
            self._latest.pop(each, None)
        for variable, (first,) in state.items():
            self._latest[variable] = cast(Instruction, first)
        self._place_loops(loop)
        self._place_straight(loop, [each for each in loop.body if each not in moves])
        for move in moves:  # By now, all that reads the old values has been issued.
            self._place_earliest(move, not_before=self._last_read)
        idle = max(
            placement.issue + placement.timing.interval
            for placement in self.table.placements.values()
        )
        self._floor = max(self._floor + 1, self._settled + 1, idle)
        return LoopSpan(start, self._floor - start, 1, iterations, plain=True)

    @property
    def _last_read(self) -> int:
        placements = self.table.placements.values()
        return max(s.issue + port.offset for s in placements for port in s.timing.ports)

    def _place_pipelined(self, loop: Loop, state: _State, iterations: int) -> LoopSpan:
        settled = self._settled
        for kernel in islice(kernels(loop, self._machine), _KERNELS):
            # What came before may reach into the first iteration, but no further.
            for start in range(
                max(self._floor, settled + 1 - kernel.period), max(self._floor, settled) + 5
            ):
                if span := self._lay_out(loop, kernel, start, dict(state), iterations):
                    return span
        raise NoKernelError(loop)

    def _lay_out(
        self, loop: Loop, kernel: Timetable, start: int, state: _State, iterations: int
    ) -> LoopSpan | None:
        """Place the first iterations, if they fit. They differ in where their operands are."""
        first = min(
            placement.issue - placement.timing.lead for placement in kernel.placements.values()
        )
        length = max(placement.ready for placement in kernel.placements.values()) - first
        laid = min(iterations, length // kernel.period + 4)
        span = LoopSpan(start, kernel.period, laid, iterations)
        table: Timetable | None = self.table
        latest = dict(self._latest)

        def current(term: Term) -> Sum:
            return (
                state[term]
                if isinstance(term, Carried) and term in state
                else (latest.get(term, term),)
            )

        for iteration_start in range(span.start, span.end, span.period):
            for instruction in loop.body:
                copy = latest[instruction] = _copy(instruction, current)
                placement = kernel.placements[instruction]
                placement = placement._replace(issue=iteration_start + placement.issue - first)
                table = table and table.placing(copy, placement, store=instruction in kernel.stored)
            if table is None:
                return None
            state.update({variable: (latest[variable.updated],) for variable in loop.state})
        assert table is not None
        self.table, self._latest = table, latest
        self._floor = span.end
        return span


def _copy(instruction: Instruction, current: Callable[[Term], Sum]) -> Instruction:
    """A copy for the timetable, which reads the copies that are already there."""

    def newest(earlier: Instruction) -> Instruction:
        return cast(Instruction, current(earlier)[0])

    return replace(
        instruction,
        operands={port: o.substitute(current) for port, o in instruction.operands.items()},
        after=tuple(map(newest, instruction.after)),
        follows=instruction.follows and newest(instruction.follows),
        shares=instruction,
    )
