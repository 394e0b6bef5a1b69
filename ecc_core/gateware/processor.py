"""A program in hardware, for one job at a time."""

from typing import Any

from amaranth import Module
from amaranth.lib.wiring import Out

from ..compiler.microcode import Program
from ..rtl.logic import named
from ..rtl.lookahead import Lookahead
from .datapath import Datapath
from .sequencer import Sequencer
from .serial_datapath import SerialDatapath
from .streams import ProcessorStreams
from .watchdog import watch


def datapath_for(
    program: Program, target: str, *, windowed: bool = False
) -> Datapath | SerialDatapath:
    if program.is_serial:
        return SerialDatapath(program, target, windowed=windowed)
    return Datapath(program, target)


class Processor(ProcessorStreams):
    """Runs its program once for each request. No request is accepted while a response waits.

    Ports
    -----
    Those of ``ProcessorStreams``.
    window, word : its datapath's, if that is serial and ``windowed``.
        The streams then carry no numbers.
    is_working : Out(1), with those: low while they may be used.
    """

    def __init__(
        self,
        program: Program,
        target: str = "generic",
        *,
        shares_keys: bool = False,
        windowed: bool = False,
    ) -> None:
        datapath, others = datapath_for(program, target, windowed=windowed), {}
        if windowed:
            others = {name: datapath.signature.members[name] for name in ("window", "word")}
            others["is_working"] = Out(1)
        super().__init__(program, target, datapath, shares_keys=shares_keys, **others)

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
        if "window" in self.signature.members:
            m.d.comb += [datapath.window.eq(self.window), self.word.eq(datapath.word)]
            m.d.comb += self.is_working.eq(~control.idle)
        faulty = None
        if program.context.hardening:
            upsets = [sequencer.upset, datapath.upset, *([keys.upset] if keys else [])]
            faulty = watch(m, program, control.idle, datapath, upsets)
        self._respond(m, answers, upcoming.respond & ~unasked.next, faulty)
        return m
