"""A word-serial core behind streams that carry whole numbers."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...designs.passage import OPERAND_ROWS, RESULT_ROWS
from ...designs.plan import Plan
from ...ir.rows import WINDOW_BITS, Row
from ...protocol.codes import STATUS_BITS, Status
from ...rtl.logic import delay, mux_tree, named, one_of, widened
from ..streams import stream_members
from .core import RowCore
from .stage import LANES, RowWalk, place_layout


class PortedCore(wiring.Component):
    """Keeps a request in wide registers, writes it into the rows, and gathers the response.

    Its streams keep the rules of ``ProcessorStreams``, and it has the same attributes. As one of
    several processors with slots, it also has their ``key_soon`` and ``zeros_soon``.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan, self._core = plan, RowCore(plan, exact=not plan.has_several_curves)
        for path, _, port in self._core.signature.flatten(self._core):
            Value.cast(port).name = "__".join(("rows", *path))  # Or it may take our port's name.
        members = stream_members(plan.program, slot=False)
        if plan.design.cores == 1:
            outputs = dict(members["response"].signature.members["payload"].shape.members)
            outputs |= dict.fromkeys("xy", plan.operand_bits)
            if plan.hashes or plan.has_several_curves or plan.design.harden:
                outputs["status"] = STATUS_BITS
            outputs |= {"digest": plan.digest_bits} if plan.hashes else {}
            members["request"] = In(stream.Signature(data.StructLayout(plan.request_fields)))
            members["response"] = Out(stream.Signature(data.StructLayout(outputs)))
        members |= {
            n: m for n, m in self._core.signature.members.items() if n in ("noise", "root_secret")
        }
        if plan.passage.waits_for_key:
            members |= {"key_soon": In(1), "zeros_soon": In(1)}
        super().__init__(members)
        self.latency = plan.program.cycles
        self.answering, self.muted = self.response.valid, Signal(name="muted")

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, request, response = self._plan, self.request, self.response
        m.submodules.rows = core = self._core
        if "noise" in self.signature.members:
            wiring.connect(m, wiring.flipped(self.noise), core.noise)
            m.d.comb += core.root_secret.eq(self.root_secret)
        passage, place = plan.passage, place_layout(plan)
        filling = RowWalk(m, "filling", passage.incoming, place, guarded=plan.design.harden)
        reading = RowWalk(m, "reading", passage.outgoing, place, guarded=plan.design.harden)
        is_idle, accepted = Signal(name="is_idle", init=1), request.valid & request.ready
        waiting = Signal(passage.waits_for_key + 1, name="waiting")
        m.d.sync += waiting.eq(Cat(accepted, waiting))
        m.d.comb += [request.ready.eq(is_idle & core.request.ready), filling.start.eq(waiting[-1])]
        kept = self._keep(m, is_idle, filling.ends)
        self._fill(m, kept, filling)
        for name in filter(kept.__contains__, core.request.p.shape().members):
            m.d.comb += core.request.p[name].eq(kept[name])
        m.d.sync += core.request.valid.eq(filling.ends | core.request.valid & ~core.request.ready)

        status = Signal(STATUS_BITS, name="status")
        with m.If(accepted):
            m.d.sync += [is_idle.eq(0), status.eq(Status.FAULT)]
        with m.If(core.response.valid):
            m.d.sync += status.eq(core.response.p.status)
        is_void: Value = is_idle
        if plan.design.harden:
            alarm = Signal(name="alarm")
            m.d.sync += alarm.eq(~is_idle & (alarm | filling.upset | reading.upset))
            with m.If(alarm & ~is_idle):
                m.d.sync += status.eq(Status.FAULT)
            is_void |= alarm
        m.d.comb += [core.response.ready.eq(1), reading.start.eq(core.response.valid)]
        m.d.comb += core.window.read.eq(reading.at)
        gathered = Signal(2, name="gathered")
        m.d.sync += gathered.eq(Cat(reading.ends, gathered))
        self._offer(m, self._gather(m, reading, ~status.any(), is_void), status, gathered[-1])
        with m.If(response.valid & response.ready):
            m.d.sync += is_idle.eq(1)
        return m

    def _keep(self, m: Module, is_idle: Value, is_written: Value) -> dict[str, Signal]:
        """Registers that follow the request until it is taken. Its numbers stay until written."""
        kept, wide = {}, {*OPERAND_ROWS, "entropy", "data"}
        is_late = delay(m, self.key_soon, "is_late") if self._plan.passage.waits_for_key else 0
        for name, field in self.request.p.shape():
            kept[name] = Signal(field.width, name=f"kept_{name}", reset_less=name in wide)
            with m.If(is_written & (name in wide)):
                m.d.sync += kept[name].eq(0)
            with m.Elif(is_idle | is_late & (name == "k")):
                m.d.sync += kept[name].eq(self.request.p[name])
        return kept

    def _fill(self, m: Module, kept: dict[str, Signal], walk: RowWalk) -> None:
        numbers: dict[Row, Value] = {
            row: kept[name] for name, row in OPERAND_ROWS.items() if name in kept
        }
        spans = self._plan.passage.incoming
        if Row.DATA in spans:
            numbers[Row.DATA] = kept["data"]
        if Row.ENTROPY in spans:
            split = WINDOW_BITS * len(spans[Row.ENTROPY])
            numbers |= {Row.ENTROPY: kept["entropy"][:split], Row.BLINDING: kept["entropy"][split:]}
        words = (
            (
                delay(m, walk.active & walk.is_in(row), f"fills_{row.name}"),
                delay(m, mux_tree(walk.at.word, _words(number)), f"word_{row.name}"),
            )
            for row, number in numbers.items()
        )
        write, fills = self._core.window.write, Signal(name="fills")
        m.d.sync += [write.at.eq(walk.at), fills.eq(walk.active)]
        m.d.comb += [write.data.eq(one_of(list(words))), write.lanes.eq(fills.replicate(LANES))]

    def _gather(
        self, m: Module, walk: RowWalk, is_point: Value, is_void: Value
    ) -> dict[str, Value]:
        """Registers that take the results word by word, unless the request has been refused."""
        at = walk.at.shape()(delay(m, walk.at.as_value(), "read_at"))
        arrives, results = named(m, "arrives", delay(m, walk.active, "was_reading") & is_point), {}
        for name in filter(self.response.p.shape().members.__contains__, RESULT_ROWS):
            results[name] = Signal(
                len(self.response.p[name]), name=f"result_{name}", reset_less=True
            )
            for i in range(0, len(results[name]), WINDOW_BITS):
                is_due = arrives & (at.row == RESULT_ROWS[name]) & (at.word == i // WINDOW_BITS)
                word = results[name][i : i + WINDOW_BITS]
                m.d.sync += word.eq(Mux(is_void, 0, Mux(is_due, self._core.window.word, word)))
        return results

    def _offer(self, m: Module, results: dict[str, Value], status: Value, begins: Value) -> None:
        response = self.response
        valid_soon = Mux(response.valid, ~response.ready, begins) & ~self.muted
        if self._plan.design.harden:  # One flipped bit must not offer zeros as a result.
            offers, withholds = Signal(name="offers"), Signal(name="withholds", init=1)
            m.d.sync += [offers.eq(valid_soon), withholds.eq(~valid_soon)]
            m.d.comb += response.valid.eq(offers & ~withholds)
        else:
            m.d.sync += response.valid.eq(valid_soon)
        with m.If(response.valid & response.ready | self.muted):
            m.d.sync += response.payload.eq(0)
        with m.Elif(begins):
            m.d.sync += [response.p[name].eq(value) for name, value in results.items()]
            m.d.sync += response.p.status.eq(status)


def _words(number: Value) -> list[Value]:
    return [
        widened(number[i : i + WINDOW_BITS], WINDOW_BITS)
        for i in range(0, len(number), WINDOW_BITS)
    ]
