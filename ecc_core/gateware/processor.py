"""A program in hardware, behind a request stream and a response stream."""

from functools import reduce
from operator import and_
from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetSignal, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..compiler.microcode import Program
from ..protocol.opcodes import EVERY_REQUEST, STATUS_BITS, Status
from ..rtl.logic import delay, first_of, is_in_set, named
from ..rtl.ring import Ring
from .datapath import Datapath
from .keys import KeyStore
from .sequencer import Sequencer


class Processor(wiring.Component):
    """Runs its program once for each request.

    The request needs to hold only in the cycle in which it is accepted. Responses come in order,
    and each holds until it is taken. Their payload is zero at every other time, and its values are
    zero unless its status is. No output depends combinationally on an input. After a reset, it
    wipes itself before it takes a request.

    With one lane, no request is accepted while a response waits. With several, each lane takes a
    request in its turn, and waits at the end of the program until it can respond.

    Attributes
    ----------
    latency : the clock edges after the one that accepts a request, up to and including the one
        that raises ``response.valid``, if earlier responses are taken as they come.

    Ports
    -----
    request : In(a stream of the program's inputs)
    response : Out(a stream of its outputs, and of ``status`` if it has checks)
    """

    def __init__(self, program: Program, target: str = "generic") -> None:
        self._program = program
        self._datapath = Datapath(program, target)
        self._may_respond_soon = Signal(name="may_respond_soon")
        self.latency = program.cycles
        members = dict(self._datapath.outputs.shape().members)
        if program.checks:
            basic = all(check.code <= Status.UNSUPPORTED for check in program.checks)
            members["status"] = Status.UNSUPPORTED.bit_length() if basic else STATUS_BITS
        super().__init__(
            {
                "request": In(stream.Signature(data.StructLayout(program.request_fields))),
                "response": Out(stream.Signature(data.StructLayout(members))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        program, request, response = self._program, self.request, self.response
        if program.has_slots:
            m.submodules.keys = keys = KeyStore(program.request_fields, program.context.order)
            wiring.connect(m, wiring.flipped(request), keys.i)
            request = keys.o
        m.submodules.datapath = datapath = self._datapath
        m.submodules.sequencer = sequencer = Sequencer(program, datapath.fields)
        control = sequencer.control
        if program.context.lanes > 1:
            m.d.comb += datapath.planned.eq(sequencer.planned)
        if program.has_opcodes:
            m.d.comb += sequencer.op.eq(request.p.op)
        # The wipe ends with a response, which nobody has asked for if a reset began it.
        unasked = Ring(m, program.context.lanes, 1, "unasked", init=1)
        with m.If(control.respond):
            m.d.comb += unasked.next.eq(0)
        answers = named(m, "answers", control.respond & ~unasked.now)
        may_accept, may_respond = self._take_turns(m, control, sequencer.upcoming, answers)
        responding = answers & may_respond
        m.d.comb += [
            datapath.control.eq(control),
            datapath.upcoming.eq(sequencer.upcoming),
            datapath.inputs.eq(request.payload),
            sequencer.flags.eq(datapath.flags),
            request.ready.eq(control.idle & may_accept),
            sequencer.hold.eq(
                control.idle & ~(may_accept & request.valid) | answers & ~may_respond
            ),
        ]

        statuses = []
        for check in program.checks:
            conditions = [datapath.flags[flag] == value for flag, value in check.flags]
            if check.requests != EVERY_REQUEST:
                conditions.append(is_in_set(datapath.asked, check.requests))
            statuses.append((reduce(and_, conditions), int(check.code)))
        code = first_of(m, statuses)
        status = Signal(len(code))
        m.d.comb += status.eq(code)

        one_lane = program.context.lanes == 1
        with m.If(response.valid & response.ready):
            m.d.sync += response.valid.eq(0)
            m.d.sync += (response.payload if one_lane else response.payload.status).eq(0)
        with m.Elif(responding):
            m.d.sync += response.valid.eq(1)
            if program.checks:
                m.d.sync += response.payload.status.eq(status)
            if one_lane:
                with m.If(status == 0):
                    m.d.sync += [response.p[n].eq(datapath.outputs[n]) for n in program.outputs]
        if not one_lane:
            self._steer_early(m, sequencer.upcoming.respond & ~unasked.soon, responding, status)
        return m

    def _steer_early(
        self, m: Module, answers_soon: Value, responding: Value, status: Value
    ) -> None:
        """Load and clear the response's values from registers of their own, slice by slice.

        A deep pipeline has no time to decide in one cycle and then reach every bit.
        """
        response, fanout = self.response, self._datapath.fanout
        is_point = delay(m, status == 0, "is_point", self._program.context.lanes - 1)
        loads_soon = answers_soon & self._may_respond_soon & is_point & ~ResetSignal()
        valid_soon = responding | response.valid & ~response.ready
        loads = Signal()
        m.d.sync += loads.eq(loads_soon)
        for name in self._program.outputs:
            value, output = response.payload[name], self._datapath.outputs[name]
            fanout.enable(m, f"loads_{name}", loads, loads_soon, value, output)
            for bits, valid in fanout.copies(m, f"valid_{name}", response.valid, valid_soon):
                with m.If(valid & response.ready):
                    m.d.sync += value[bits].eq(0)

    def _take_turns(
        self, m: Module, control: Any, upcoming: Any, answers: Value
    ) -> tuple[Value, Value]:
        """Whether the lane whose turn it is may accept a request, and whether it may respond."""
        datapath, lanes = self._datapath, self._program.context.lanes
        if lanes == 1:
            m.d.comb += [
                datapath.capture.eq(control.begin),
                datapath.capture_soon.eq(upcoming.begin),
            ]
            return ~self.response.valid, Const(1)
        m.d.sync += datapath.lane.eq(Mux(datapath.lane == lanes - 1, 0, datapath.lane + 1))

        def token(name: str, used: Value) -> Value:
            """A right that stays with one lane until it is used, and then passes to the next.

            Bit i is set if the lane whose turn comes in i cycles has it.
            """
            turns = Signal(lanes, name=name, init=1)
            m.d.sync += turns.eq(Mux(used, turns, turns.rotate_right(1)))
            return turns

        accepted = self.request.valid & self.request.ready
        # The lanes share the input registers, which a request needs for its first few turns.
        taken = Signal(self._program.loading * lanes)
        free = Signal(init=1)
        m.d.sync += [taken.eq(Cat(accepted, taken)), free.eq(datapath.capture_soon)]
        m.d.comb += [
            datapath.capture.eq(free),
            datapath.capture_soon.eq(~accepted & (free | taken[-1])),
        ]
        may_respond = Signal()
        responding = answers & may_respond
        turns = token("responder", responding)
        m.d.comb += self._may_respond_soon.eq(turns[1] & ~self.response.valid)
        m.d.sync += may_respond.eq(self._may_respond_soon)
        return token("acceptor", accepted)[0] & free, may_respond
