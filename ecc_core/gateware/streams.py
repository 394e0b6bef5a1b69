"""What every processor has around its sequencer and its datapath: streams, keys and a status."""

from functools import reduce
from operator import and_
from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetSignal, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..compiler.microcode import Program
from ..protocol.codes import STATUS_BITS, Status
from ..protocol.request_sets import EVERY_REQUEST
from ..rtl.logic import delay, first_of, is_in_set, named
from .keys import KeyStore, sealing_signature

_BATCH_SPARE = 2  # cycles: a lane's flags are there well before its results


def stream_members(program: Program, *, slot: bool = True) -> dict[str, Any]:
    """The ports ``request`` and ``response``."""
    inputs = program.request_fields if slot else program.datapath_fields
    outputs = dict.fromkeys(program.outputs, program.context.operand_bits)
    if program.checks:
        basic = all(check.code <= Status.UNSUPPORTED for check in program.checks)
        outputs["status"] = Status.UNSUPPORTED.bit_length() if basic else STATUS_BITS
    return {
        "request": In(stream.Signature(data.StructLayout(inputs))),
        "response": Out(stream.Signature(data.StructLayout(outputs))),
    }


class ProcessorStreams(wiring.Component):
    """A program behind a request stream and a response stream. A subclass runs it.

    The request needs to hold only in the cycle in which it is accepted. Responses come in order,
    and each holds until it is taken. Their payload is zero at every other time, and its values are
    zero unless its status is. No output depends combinationally on an input. After a reset, it
    wipes itself before it takes a request.

    Attributes
    ----------
    latency : the clock edges after the one that accepts a lone request, up to and including the one
        that raises ``response.valid``.
    answering : ``response.valid``, under the name that a cluster has for each processor's.
    muted : a signal that zeroes the response while it is high, for a ``ResetWiper`` to drive.

    Ports
    -----
    request : In(a stream of the program's inputs)
    response : Out(a stream of its outputs, and of ``status`` if it has checks)
    key_soon, zeros_soon : In(1), a key store's. Only if it ``shares_keys`` with other processors:
        its requests then come through that store, and have no ``slot``. If it is hardened,
        ``upset`` is that store's too.
    sealing : Out, its own key store's. Only if the program lends keys.
    """

    def __init__(self, program: Program, target: str, datapath: Any, *, shares_keys: bool) -> None:
        self._program, self._target, self._datapath = program, target, datapath
        self._shares_keys = shares_keys and program.has_slots
        self.latency = program.cycles
        members = stream_members(program, slot=not shares_keys)
        if self._shares_keys:
            members |= {"key_soon": In(1), "zeros_soon": In(1)}
            members |= {"upset": In(1)} if program.context.hardening else {}
        elif program.context.operations.lends_keys:
            members["sealing"] = Out(sealing_signature(program.context))
        super().__init__(members)
        self.answering, self.muted = self.response.valid, Signal(name="muted")

    def _through_keys(self, m: Module) -> tuple[Any, Any]:
        """The requests behind the key store; and what has that store's signals, or None."""
        program = self._program
        if self._shares_keys or not program.has_slots:
            return self.request, self if self._shares_keys else None
        m.submodules.keys = keys = KeyStore(program, self._target)
        wiring.connect(m, wiring.flipped(self.request), keys.i)
        if program.context.operations.lends_keys:
            wiring.connect(m, wiring.flipped(self.sealing), keys.sealing)
        return keys.o, keys

    @staticmethod
    def _capture(m: Module, inputs: Any, keys: Any, captures: Value, captures_soon: Value) -> None:
        """Fill the input registers from the request, and again with what the key store adds."""
        for now, soon, again in (
            (inputs.capture, inputs.capture_soon, keys and keys.zeros_soon),
            (inputs.capture_k, inputs.capture_k_soon, keys and keys.key_soon),
        ):
            if again is None:
                m.d.comb += [now.eq(captures), soon.eq(captures_soon)]
            else:
                m.d.comb += soon.eq(captures_soon | again)
                m.d.sync += now.eq(soon)

    def _status(self, m: Module, faulty: Value | None) -> tuple[Value, Value]:
        """The status in the cycle of a response; and in the cycle before, whether it will be 0."""
        program, datapath = self._program, self._datapath
        if not program.checks:
            return Const(0), Const(1)
        rules, codes = [], [int(check.code) for check in program.checks]
        if faulty is not None:
            rules, codes = [faulty], [int(Status.FAULT), *codes]
        for check in program.checks:
            conditions = [datapath.flags[flag] == value for flag, value in check.flags]
            if check.requests != EVERY_REQUEST:
                requests = program.context.truth_table(check.requests)
                conditions.append(is_in_set(datapath.asked, requests))
            rules.append(reduce(and_, conditions))
        # Of the cycles to spare, one follows the choice among the rules, and the rest precede it.
        spare = _BATCH_SPARE if program.is_batched else program.status_lead - 1
        after = min(spare, 1)
        holding = delay(m, named(m, "rules", Cat(rules)), "rules", spare - after)
        code = first_of(m, list(zip(holding, codes, strict=True)))
        return delay(m, code, "status", after + 1), delay(m, ~holding.any(), "is_point", after)

    def _respond(
        self, m: Module, responding: Value, responding_soon: Value, faulty: Value | None
    ) -> None:
        """Load and clear the response's values from registers of their own, slice by slice.

        There is no time to decide in one cycle and then reach every bit.
        """
        response, fanout = self.response, self._datapath.fanout
        status, is_point = self._status(m, faulty)
        valid_soon = Mux(response.valid, ~response.ready, responding) & ~self.muted
        if faulty is None:
            m.d.sync += response.valid.eq(valid_soon)
        else:  # One flipped bit must not offer zeros as a result.
            offers, withholds = Signal(name="offers"), Signal(name="withholds", init=1)
            m.d.sync += [offers.eq(valid_soon), withholds.eq(~valid_soon)]
            m.d.comb += response.valid.eq(offers & ~withholds)
        if self._program.checks:
            with m.If(response.valid & response.ready | self.muted):
                m.d.sync += response.payload.status.eq(0)
            with m.Elif(responding):
                m.d.sync += response.payload.status.eq(status)

        loads, loads_soon = Signal(name="loads"), responding_soon & is_point & ~ResetSignal()
        m.d.sync += loads.eq(loads_soon)
        for name in filter(response.p.shape().members.__contains__, self._program.outputs):
            value, output = response.payload[name], self._datapath.outputs[name]
            fanout.enable(m, f"loads_{name}", loads, loads_soon, value, output)
            for bits, valid in fanout.copies(m, f"valid_{name}", response.valid, valid_soon):
                with m.If(valid & response.ready | self.muted):
                    m.d.sync += value[bits].eq(0)
