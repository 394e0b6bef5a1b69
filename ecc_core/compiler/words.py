"""Fold a schedule's cycles into control words, loops and jumps, and count the clock's cycles."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

from ..ir.functions import Respond
from ..model.runs import runs
from .allocate import JUMP_DELAY
from .instructions import Instruction, Term, owner
from .microcode import ControlWord, Jump, Setting, WordLoop
from .schedule import LoopSpan, Schedule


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
    ) -> None:
        self._schedule, self._settings = schedule, settings
        placements, spans = schedule.table.placements.values(), schedule.spans
        self._waits = {s.issue: s.timing.lockstep - 1 for s in placements if s.timing.lockstep > 1}
        skips = list(self._skips())
        repeating = [span for span in schedule.loops if span.laid < span.count]
        # The last of the cycles that all listings share has a word to itself, to dispatch from. So
        # has each one before that which is fetched ahead.
        self._cuts = {*range(spans[0].start - 1 - schedule.prefetch, spans[0].start)}
        self._cuts |= {span.start for span in spans}
        self._cuts |= {cycle for run, _ in skips for cycle in (run.start - 1, run.start, run.stop)}
        self._cuts |= {cycle for s in repeating if s.plain for cycle in (s.start, s.end)}

        self.words: list[ControlWord] = []
        self._first_words: dict[int, int] = {}
        at, done, loops = self._first_words, 0, []
        for span in (span for span in repeating if not span.plain):
            steady = self._steady_state(span)
            start = span.start + steady * span.period
            self._append(done, start)
            self._append(start, start + span.period)
            loops.append(WordLoop(at[start], len(self.words) - 1, span.count - steady))
            done = span.end
        self._append(done, spans[-1].stop)
        loops += [WordLoop(at[s.start], at[s.end] - 1, s.count) for s in repeating if s.plain]
        self.loops = [
            loop._replace(depth=sum(o.first <= loop.first and loop.last < o.last for o in loops))
            for loop in loops
        ]

        self.entries = [at[span.start] for span in spans]
        self.jumps = [Jump(entry - 1, len(self.words)) for entry in self.entries[1:]]
        self.jumps += [
            Jump(at[run.start] - 1, at[run.stop], flags[owner(flag)])
            for run, flag in skips
            if run.start in at
        ]
        self._elapsed = self._count_cycles()

    def breakdown(self, span: range) -> dict[str, int]:
        """A listing's clock cycles, from the end of each phase to the end of the next."""
        breakdown, done = {}, self._elapsed[span.start] - self._schedule.spans[0].start
        for phase, end in self._ends(span):
            breakdown[phase], done = self._elapsed[end] - done, self._elapsed[end]
        return breakdown

    def phases(self, span: range) -> tuple[tuple[str, int], ...]:
        """A listing's phases, each with the word before which it ends."""

        def word_from(cycle: int) -> int:
            later = (word for at, word in self._first_words.items() if at >= cycle)
            return min(later, default=len(self.words))

        return tuple((phase, word_from(end)) for phase, end in self._ends(span))

    def _ends(self, span: range) -> list[tuple[str, int]]:
        """In their order, each phase and the cycle of the timetable at which it ends."""
        schedule, ends = self._schedule, dict[str, int]()
        for instruction, placement in schedule.table.placements.items():
            if (instruction.phase or instruction.function == Respond()) and placement.issue in span:
                # A loop lasts to the end of its last period, even if its work is over before.
                loops = (
                    s for s in schedule.loops if instruction.loop and s.start <= placement.issue
                )
                end = max(placement.ready, placement.issue + 1, *(loop.end for loop in loops))
                end = min(end, span.stop - (instruction.function != Respond()))
                ends[instruction.phase] = max(ends.get(instruction.phase, 0), end)
        return [(phase or "other", ends[phase]) for phase in sorted(ends, key=ends.__getitem__)]

    def _count_cycles(self) -> list[int]:
        """For each cycle of the timetable, the clock cycles that pass before it."""
        lengths = [1 + self._waits.get(cycle, 0) for cycle in range(self._schedule.spans[-1].stop)]
        for span in self._schedule.loops:  # Its last cycle stands for the iterations not laid out.
            iteration = sum(lengths[span.end - span.period : span.end])
            lengths[span.end - 1] += (span.count - span.laid) * iteration
        return [0, *accumulate(lengths)]

    def _steady_state(self, span: LoopSpan) -> int:
        """The first iteration of a pipelined loop whose words are those of all that follow."""
        starts = range(span.start, span.end, span.period)
        windows = [[word for _, word in self._fold(at, at + span.period)] for at in starts]
        steady = min(i for i in range(span.laid) if all(w == windows[-1] for w in windows[i:]))
        assert steady < span.laid - 1, "the loop has not reached its steady state"
        return steady

    def _fold(self, start: int, stop: int) -> list[tuple[int, ControlWord]]:
        """The words for these cycles, each with the cycle that it begins in."""
        run: list[tuple[int, ControlWord]] = []
        for cycle in range(start, stop):
            current = self._settings.get(cycle, {})
            if run and run[-1][1].settings == current and cycle not in self._cuts:
                run[-1] = run[-1][0], ControlWord(current, run[-1][1].cycles + 1)
            else:
                run.append((cycle, ControlWord(current, 1)))
            if cycle in self._waits:
                run.append((cycle, ControlWord({}, self._waits[cycle])))
        return run

    def _append(self, start: int, stop: int) -> None:
        for cycle, word in self._fold(start, stop):
            self._first_words.setdefault(cycle, len(self.words))
            self.words.append(word)

    def _skips(self) -> Iterator[tuple[range, Instruction]]:
        """The runs of cycles in which only guarded instructions are under way, and their guards.

        Leaving one out shortens the gaps between the other instructions, and changes nothing else.
        """
        guarded: dict[Instruction, set[int]] = defaultdict(set)
        needed: set[int] = set()
        for instruction, placement in self._schedule.table.placements.items():
            end = placement.ready + instruction.function.gives_flag * JUMP_DELAY
            cycles = guarded[instruction.after[-1]] if instruction.guarded else needed
            cycles.update(range(placement.issue - placement.timing.lead, end + 1))
        for span in self._schedule.loops:  # A loop goes round at these.
            turns = range(span.start, span.end + 1, span.period)
            needed.update(cycle for turn in turns for cycle in (turn - 1, turn))
        for flag, cycles in guarded.items():
            yield from ((run, flag) for run in runs(cycles - needed) if len(run) > 1)
