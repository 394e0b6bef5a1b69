"""A program in hardware, for one job at a time."""

from typing import Any

from amaranth import Module

from ..compiler.microcode import Program
from ..rtl.logic import named
from ..rtl.lookahead import Lookahead
from .datapath import Datapath
from .sequencer import Sequencer
from .streams import ProcessorStreams
from .watchdog import watch


class Processor(ProcessorStreams):
    """Runs its program once for each request. No request is accepted while a response waits.

    Its ports are those of ``ProcessorStreams``.
    """

    def __init__(
        self, program: Program, target: str = "generic", *, shares_keys: bool = False
    ) -> None:
        super().__init__(program, target, Datapath(program, target), shares_keys=shares_keys)

    def elaborate(self, platform: Any) -> Module:
        m, program = Module(), self._program
        request, keys = self._through_keys(m)
        m.submodules.datapath = datapath = self._datapath
        m.submodules.sequencer = sequencer = Sequencer(program, datapath.fields, self._target)
        control, upcoming = sequencer.control, sequencer.upcoming
        if program.has_opcodes:
            m.d.comb += sequencer.op.eq(request.payload.op)
        # The wipe ends with a response, which nobody has asked for if a reset began it.
        unasked = Lookahead(m, 1, "unasked", init=1)
        with m.If(control.respond):
            m.d.comb += unasked.next.eq(0)
        answers = named(m, "answers", control.respond & ~unasked.now)
        m.d.comb += [
            datapath.control.eq(control),
            datapath.upcoming.eq(upcoming),
            datapath.inputs.eq(request.payload),
            sequencer.flags.eq(datapath.flags),
            request.ready.eq(control.idle & ~self.response.valid),
            sequencer.hold.eq(control.idle & ~(~self.response.valid & request.valid)),
        ]
        self._capture(m, datapath, keys, control.begin, upcoming.begin)
        faulty = None
        if program.context.hardening:
            upsets = [sequencer.upset, datapath.upset, *([keys.upset] if keys else [])]
            faulty = watch(m, program, control.idle, datapath, upsets)
        self._respond(m, answers, upcoming.respond & ~unasked.next, faulty)
        return m
