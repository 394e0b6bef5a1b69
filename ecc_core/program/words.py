"""Fold a schedule's cycles into control words, loops and jumps, and count the clock's cycles."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from .allocate import home
from .machine import Action
from .microcode import Cycle, Jump, Setting, Word
from .operations import Operation, Term
from .runs import runs
from .schedule import Schedule

_JUMP_DELAY = 4  # from a flag's emerging to the first cycle that it can skip


class Words:
    """Runs of equal cycles become one word, and each loop's steady state one pass.

    Attributes
    ----------
    words, loops, jumps : as in a program.
    entries : the first word of each listing.
    """

    def __init__(
        self,
        schedule: Schedule,
        settings: Mapping[int, dict[str, Setting]],
        flags: Mapping[Term, int],
        beat: int,
    ) -> None:
        self._schedule, self._settings = schedule, settings
        slots = schedule.table.slots
        products = (s.issue for op, s in slots.items() if op.function.action is Action.MULTIPLY)
        self._waits = dict.fromkeys(products, beat - 1) if beat > 1 else {}
        skips = list(self._skips())
        spans = schedule.spans
        self._cuts = {*range(spans[0].start), *(span.start for span in spans)}
        self._cuts |= {cycle for run, _ in skips for cycle in (run.start - 1, run.start, run.stop)}

        self.words: list[Word] = []
        self.loops: list[Cycle] = []
        self._first_words: dict[int, int] = {}
        done = 0
        for stretch in (s for s in schedule.stretches if s.laid < s.count):
            starts = range(stretch.start, stretch.end, stretch.period)
            windows = [
                [w for _, w in self._fold(start, start + stretch.period)] for start in starts
            ]
            steady = min(
                i for i in range(len(starts)) if all(w == windows[-1] for w in windows[i:])
            )
            assert steady < stretch.laid - 1, "the loop has not reached its steady state"
            self._append(done, starts[steady])
            first = len(self.words)
            self._append(starts[steady], starts[steady + 1])
            self.loops.append(Cycle(first, len(self.words) - 1, stretch.count - steady))
            done = stretch.end
        self._append(done, spans[-1].stop)

        at = self._first_words
        self.entries = [at[span.start] for span in spans]
        self.jumps = [Jump(entry - 1, len(self.words)) for entry in self.entries[1:]]
        self.jumps += [
            Jump(at[run.start] - 1, at[run.stop], flags[home(flag)])
            for run, flag in skips
            if run.start in at
        ]

    def breakdown(self, span: range) -> dict[str, int]:
        """A listing's clock cycles, from the end of each phase to the end of the next."""
        schedule, ends = self._schedule, dict[str, int]()
        for operation, slot in schedule.table.slots.items():
            if operation.phase and slot.issue in span:
                # A loop lasts to the end of its last period, even if its operations finish before.
                loops = (s for s in schedule.stretches if operation.loop and s.start <= slot.issue)
                end = max(slot.emerges, slot.issue + 1, *(loop.end for loop in loops))
                ends[operation.phase] = max(ends.get(operation.phase, 0), end)
        breakdown, done = {}, self._elapsed(span.start) - schedule.spans[0].start
        for phase in sorted(ends, key=ends.__getitem__):
            breakdown[phase] = self._elapsed(ends[phase]) - done
            done += breakdown[phase]
        return breakdown

    def _elapsed(self, cycle: int) -> int:
        """The clock cycles that pass before this cycle of the timetable."""

        def length(start: int, stop: int) -> int:
            return stop - start + sum(n for at, n in self._waits.items() if start <= at < stop)

        passed = (s for s in self._schedule.stretches if cycle >= s.end)
        return length(0, cycle) + sum(
            (s.count - s.laid) * length(s.end - s.period, s.end) for s in passed
        )

    def _fold(self, start: int, stop: int) -> list[tuple[int, Word]]:
        """The words for these cycles, each with the cycle that it begins in."""
        run: list[tuple[int, Word]] = []
        for cycle in range(start, stop):
            current = self._settings.get(cycle, {})
            if run and run[-1][1].settings == current and cycle not in self._cuts:
                run[-1] = run[-1][0], Word(current, run[-1][1].cycles + 1)
            else:
                run.append((cycle, Word(current, 1)))
            if cycle in self._waits:
                run.append((cycle, Word({}, self._waits[cycle])))
        return run

    def _append(self, start: int, stop: int) -> None:
        for cycle, word in self._fold(start, stop):
            self._first_words.setdefault(cycle, len(self.words))
            self.words.append(word)

    def _skips(self) -> Iterator[tuple[range, Operation]]:
        """The runs of cycles in which only guarded operations are under way, and their guards.

        Leaving one out shortens the gaps between the other operations, and changes nothing else.
        """
        guarded: dict[Operation, set[int]] = defaultdict(set)
        needed: set[int] = set()
        for operation, slot in self._schedule.table.slots.items():
            end = slot.emerges + operation.function.gives_flag * _JUMP_DELAY
            cycles = guarded[operation.after[-1]] if operation.guarded else needed
            cycles.update(range(slot.issue - slot.unit.lead, end + 1))
        for stretch in self._schedule.stretches:  # A loop turns at these.
            turns = range(stretch.start, stretch.end + 1, stretch.period)
            needed.update(cycle for turn in turns for cycle in (turn - 1, turn))
        for flag, cycles in guarded.items():
            yield from ((run, flag) for run in runs(cycles - needed) if len(run) > 1)
