"""A program in hardware, for a batch of jobs at a time."""

from typing import Any

from amaranth import Cat, EnableInserter, Module, Mux, Signal, Value

from ...compiler.batch import answering_cycles
from ...compiler.microcode import Program
from ...protocol.operation import SlotRole
from ...rtl.logic import named
from ..sequencer import Sequencer
from ..streams import ProcessorStreams
from .datapath import BatchDatapath
from .intake import Intake


class BatchProcessor(ProcessorStreams):
    """Runs its program once for each batch, and gathers the next meanwhile.

    The sequencer is that of a lone job, and moves on once in each step. A batch takes the same
    steps however many of its lanes have a job. At the word that responds, those that do are read
    out one by one, each when the response before has been taken.
    """

    def __init__(
        self, program: Program, target: str = "generic", *, shares_keys: bool = False
    ) -> None:
        super().__init__(program, target, BatchDatapath(program, target), shares_keys=shares_keys)

    def elaborate(self, platform: Any) -> Module:
        m, program = Module(), self._program
        request, keys = self._through_keys(m)
        m.submodules.intake = intake = Intake(program, self._target)
        m.submodules.datapath = datapath = self._datapath
        moves, sequencer = Signal(name="moves"), Sequencer(program, datapath.fields, self._target)
        m.submodules.sequencer = EnableInserter(moves)(sequencer)
        control = sequencer.control
        self._capture(m, intake, keys, intake.is_empty, intake.is_empty_soon)
        if program.has_opcodes:
            m.d.comb += sequencer.op.eq(intake.op)

        # The wipe ends with a response, which nobody has asked for if a reset began it.
        unasked = Signal(name="unasked", init=1)
        responds = named(m, "responds", control.respond & ~moves)
        with m.If(responds):
            m.d.sync += unasked.eq(0)
        answers, answers_soon = self._answer(m, responds & ~unasked)
        is_last = Signal(name="is_last")
        m.d.sync += is_last.eq(datapath.beat.lane + 1 == intake.jobs)
        is_over = named(m, "is_over", responds & unasked | answers & is_last)
        operations = program.context.operations
        clears = intake.op.matches(*operations.codes_of(operations.with_role(SlotRole.CLEARS)))
        m.d.comb += [
            intake.request.valid.eq(request.valid),
            intake.request.payload.eq(request.payload),
            request.ready.eq(intake.request.ready),
            intake.takes.eq(intake.due & control.idle & ~moves),
            intake.wiped.eq(is_over & (unasked | clears)),
            intake.lane.eq(datapath.beat.lane),
            datapath.control.eq(control),
            *(
                getattr(datapath, pin).eq(getattr(intake, pin))
                for pin in ("filing", "bank", "asked")
            ),
        ]
        ends = self._step(m, moves, sequencer.upcoming, answers & ~is_last)
        m.d.sync += moves.eq(ends | intake.takes | is_over)
        self._respond(m, answers, answers_soon, None)
        return m

    def _step(self, m: Module, moves: Value, upcoming: Any, answered: Value) -> Value:
        """Drive the beat. Return whether a step is in its last cycle but one.

        The idle word and the one that responds have no step, and so no turns.
        """
        program, beat = self._program, self._datapath.beat
        lanes, pace = program.context.lanes, program.context.pace
        stepping, left = Signal(name="stepping"), Signal(range(lanes * pace), name="left")
        ends, phase = Signal(name="ends", init=1), Signal(pace, name="phase", init=1)
        steps = named(m, "steps", ~upcoming.idle & ~upcoming.respond)
        passes = named(m, "passes", stepping & phase[-1] & ~beat.last_lane)
        m.d.sync += [
            left.eq(left - 1),
            ends.eq(stepping & (left == 2)),
            phase.eq(phase.rotate_left(1)),
            beat.tick.eq(moves & steps),
            beat.turn.eq(Mux(moves, steps, passes)),
        ]
        with m.If(moves):
            m.d.sync += [stepping.eq(steps), left.eq(lanes * pace - 1), phase.eq(1)]
            m.d.sync += Cat(beat.lane, beat.base, beat.last_lane).eq(0)
        with m.Elif(passes | answered):
            m.d.sync += [beat.lane.eq(beat.lane + 1), beat.base.eq(beat.base + program.registers)]
            m.d.sync += beat.last_lane.eq(beat.lane == lanes - 2)
        return ends

    def _answer(self, m: Module, responds: Value) -> tuple[Value, Value]:
        """Whether the lane's results go into the response: now, and in the next cycle."""
        settling = answering_cycles(self._program.context) - 2
        waited, answers = Signal(range(settling + 1), name="waited"), Signal(name="answers")
        soon = named(m, "answers_soon", (waited == settling) & ~self.response.valid & ~answers)
        m.d.sync += [
            answers.eq(soon),
            waited.eq(Mux(responds & ~answers, waited + (waited != settling), 0)),
        ]
        return answers, soon
