"""A program in hardware, behind a request stream and a response stream."""

from typing import Any

from amaranth import Const, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..program.microcode import Program
from .datapath import Datapath
from .sequencer import Sequencer


class Processor(wiring.Component):
    """Runs its program once for each request.

    The request needs to hold only in the cycle in which it is accepted. The response holds until
    it is taken, and no request is accepted meanwhile. Its payload is zero at every other time, and
    its values are zero unless its status is. No output depends combinationally on an input.

    Attributes
    ----------
    latency : the clock edges after the one that accepts a request, up to and including the one
        that raises ``response.valid``.

    Ports
    -----
    request : In(a stream of the program's inputs)
    response : Out(a stream of its outputs, and of ``status`` if it has checks)
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._datapath = Datapath(program)
        self.latency = program.cycles
        members = dict(self._datapath.outputs.shape().members)
        if program.checks:
            members["status"] = max(check.code for check in program.checks).bit_length()
        super().__init__(
            {
                "request": In(stream.Signature(self._datapath.inputs.shape())),
                "response": Out(stream.Signature(data.StructLayout(members))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        program, request, response = self._program, self.request, self.response
        m.submodules.datapath = datapath = self._datapath
        m.submodules.sequencer = sequencer = Sequencer(program, datapath.fields)
        m.d.comb += [
            datapath.control.eq(sequencer.control),
            datapath.inputs.eq(request.payload),
            sequencer.flags.eq(datapath.flags),
            request.ready.eq(sequencer.control.idle & ~response.valid),
            sequencer.start.eq(request.valid & request.ready),
        ]

        code = Const(0)
        for check in reversed(program.checks):
            code = Mux(datapath.flags[check.flag] == check.when, check.code, code)
        status = Signal(len(code))
        m.d.comb += status.eq(code)

        with m.If(response.valid & response.ready):
            m.d.sync += [response.valid.eq(0), response.payload.eq(0)]
        with m.Elif(sequencer.control.response_start):
            m.d.sync += response.valid.eq(1)
            if program.checks:
                m.d.sync += response.payload.status.eq(status)
            with m.If(status == 0):
                m.d.sync += [response.payload[n].eq(datapath.outputs[n]) for n in program.outputs]
        return m
