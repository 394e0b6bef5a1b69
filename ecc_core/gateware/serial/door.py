"""The first stage of a word-serial core: it admits a request, and cleans up after it."""

from functools import partial
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...designs.passage import MEASURING_STAGES
from ...designs.plan import Plan
from ...ir.rows import WINDOW_BITS, Row
from ...protocol.codes import SLOT_BITS, STATUS_BITS, Status
from ...protocol.loading import PART_MEMBERS, PARTS, SIZE_STEP
from ...protocol.operation import SlotRole
from ...rtl.logic import delay, first_of, index_width, named
from ...rtl.parity import register_upset
from ..asking import asks
from .loading import LoadedCurve
from .stage import LANES, RowWalk, per_curve, place_layout, stage_signature, window_signature

_ORDER_ROW = Row[PART_MEMBERS[PARTS[0].index("n")].upper()]


def door_members(plan: Plan) -> dict[str, Any]:
    """A request without its numbers, a response that is only a status, and the window.

    With ``lost``, a request says that a reset has taken some of its operands.
    """
    asked = plan.operations.asked
    if plan.design.cores == 1:  # Otherwise the vault and the key store stand before the door.
        asked = {"op": plan.operations.op_bits, "infinity": plan.request_fields.get("infinity", 2)}
    others = ("flags", "length", "curve", "handle")
    fields = (
        asked | {"slot": SLOT_BITS} | {n: w for n, w in plan.request_fields.items() if n in others}
    )
    return {
        "request": In(stream.Signature(data.StructLayout(fields))),
        "lost": In(1),
        "response": Out(stream.Signature(data.StructLayout({"status": STATUS_BITS}))),
        "window": In(window_signature(plan)),
    }


class Door(wiring.Component):
    """Measures a request's operands, and refuses it or passes it on; then zeroes those operands.

    It refuses a curve that the core does not have, a number that is too wide for its curve, and an
    operation that the curve lacks. A request to clear always goes on, as one on the first curve.
    The window is open while it is idle or offers a response.

    Parameters
    ----------
    exact : whether an operand cannot be too wide, as it comes from a port of its own width.

    Ports
    -----
    Those of ``door_members``.
    inner : Out, the next stage.
    has_loaded_keys : In(1), the key store's.
    loads : Out(1), the job that is under way is one that loads a curve.
    """

    def __init__(self, plan: Plan, *, exact: bool) -> None:
        self._plan, self._exact = plan, exact
        others = {"inner": Out(stage_signature(plan)), "has_loaded_keys": In(1), "loads": Out(1)}
        super().__init__(door_members(plan) | others)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, request, response, inner = self._plan, self.request, self.response, self.inner
        passage, place, status = plan.passage, place_layout(plan), response.p.status
        taken, lost = Signal(request.p.shape(), name="taken"), Signal(name="lost")
        self._loaded = loaded = self._describe(m, taken)
        walk = partial(RowWalk, m, place=place, guarded=plan.design.harden)
        before = walk("before", passage.before) if passage.before else None
        after, is_open = walk("after", passage.after), Signal(name="is_open", init=1)
        measured = Signal(MEASURING_STAGES, name="measured")
        too_wide, size, order_bits = self._measure(m, before, is_open)
        refusal = delay(m, first_of(m, self._reasons(m, taken, too_wide, lost)), "refusal")

        with m.FSM() as fsm:
            with m.State("idle"):
                m.d.comb += request.ready.eq(inner.ready)
                with m.If(request.valid & inner.ready):
                    m.d.sync += [taken.eq(request.p), lost.eq(self.lost), is_open.eq(0)]
                    m.d.sync += status.eq(Status.FAULT)  # Only the inner stage's word changes that.
                    m.next = "look"
            with m.State("look"):
                m.d.comb += before.start.eq(1) if before else []
                m.next = "measure" if before else "check"
            if before:
                m.d.sync += measured.eq(Cat(before.ends, measured))
                with m.State("measure"), m.If(measured[-1]):
                    m.next = "check"
            with m.State("check"):
                m.next = "decide"
            with m.State("decide"):
                with m.If(refusal.any()):
                    m.d.sync += status.eq(refusal)
                    m.next = "leave"
                with m.Else():
                    if loaded:
                        loaded.accept(size, order_bits)
                    m.next = "start"
            with m.State("start"):
                m.d.comb += inner.start.eq(1)
                m.next = "run"
            with m.State("run"), m.If(inner.done):
                m.d.sync += status.eq(inner.status)
                m.next = "leave"
            with m.State("leave"):
                m.d.comb += after.start.eq(1)
                if loaded:
                    with m.If(~status.any()):
                        loaded.succeed()
                m.next = "sweep"
            with m.State("sweep"), m.If(after.ends):
                m.d.sync += [response.valid.eq(1), is_open.eq(1)]
                m.next = "respond"
            with m.State("respond"), m.If(response.ready):
                m.d.sync += [response.valid.eq(0), status.eq(0)]
                m.next = "idle"
        if plan.design.harden:
            is_upset = register_upset(
                m, Cat(taken, self._state()), fsm.ongoing("idle") | fsm.ongoing("decide")
            )
            # A walk that skips a word would leave an earlier request's result or operand there.
            is_upset |= after.upset | (before.upset if before else 0)
            alarm = Signal(name="alarm")
            m.d.sync += alarm.eq(~is_open & (alarm | is_upset))
            with m.If(alarm & ~is_open):
                m.d.sync += status.eq(Status.FAULT)
        if loaded:
            m.d.sync += self.loads.eq(fsm.ongoing("run") & loaded.loads)
        self._steer_window(m, is_open, before, after, fsm.ongoing("leave") & ~status.any())
        return m

    def _state(self) -> Value:
        loaded = self._loaded
        return Cat(loaded.size, loaded.order_bits) if loaded else Const(0, 1)

    def _describe(self, m: Module, taken: Any) -> LoadedCurve | None:
        """Drive the job, but for ``is_wide_digest``."""
        plan, job, members = self._plan, self.inner.job, taken.shape().members
        m.d.comb += [job[name].eq(taken[name]) for name in job.shape().members if name in members]
        clears = plan.operations.codes_of(plan.operations.with_role(SlotRole.CLEARS))
        self._clears = named(m, "clears", taken.op.matches(*clears))
        with m.If(self._clears):
            m.d.comb += job.curve.eq(0)
        loaded, word_bits = None, plan.code.ram.word_bits
        if plan.design.any_curve:
            asked = Signal(job.shape(), name="asked")
            m.d.comb += [asked[n].eq(taken[n]) for n in ("op", "infinity", "slot")]
            m.d.comb += asked.curve.eq(job.curve)
            loaded = LoadedCurve(m, plan, asked, taken.handle, self.has_loaded_keys)
            with m.If(loaded.begins):
                m.d.comb += job.infinity.eq(0)

        def words(each: Plan) -> Value | int:
            if loaded and each.is_loaded:
                return loaded.size * (SIZE_STEP // word_bits)
            return plan.code.sections[each.number].words

        def order_bits(each: Plan) -> Value | int:
            return loaded.order_bits if loaded and each.is_loaded else each.curve.order.bit_length()

        m.d.comb += job.words.eq(per_curve(plan, job.curve, words))
        bits = per_curve(plan, job.curve, order_bits)
        m.d.comb += job.order_bits.eq(
            delay(m, bits, "curve_order_bits") if plan.has_several_curves else bits
        )
        return loaded

    def _measure(
        self, m: Module, walk: RowWalk | None, is_open: Value
    ) -> tuple[Value, Value, Value]:
        """Whether an operand is too wide; and the size and the order's width that they would give a
        curve. Each word that is not 0 has its highest bit's position found."""
        plan, job, loaded = self._plan, self.inner.job, self._loaded
        too_wide, size = (
            Signal(name="too_wide"),
            Signal(range(-(-plan.code.ram.row_bits // SIZE_STEP) + 1), name="measured_size"),
        )
        order_bits = Signal.like(job.order_bits, name="measured_order_bits")
        if not walk or not (rows := plan.passage.operands.keys() & plan.passage.before.keys()):
            return too_wide, size, order_bits
        reads = delay(m, walk.active & walk.is_in(*sorted(rows)), "measures")
        word = delay(m, Mux(reads, self.inner.window.word, 0), "measured_word")
        highest = Signal(index_width(WINDOW_BITS), name="highest")
        for position, bit in enumerate(word):
            with m.If(bit):
                m.d.sync += highest.eq(position)
        at = walk.at.shape()(delay(m, walk.at.as_value(), "measured_at", MEASURING_STAGES))
        top = Cat(highest, at.word)

        def width(each: Plan) -> Value | int:
            if loaded and each.is_loaded:
                return Mux(loaded.begins, plan.operand_bits, loaded.size * SIZE_STEP)
            return each.curve.scalar_bits

        limit = per_curve(plan, job.curve, width)
        limit = delay(m, limit, "limit") if plan.has_several_curves else limit
        is_nonzero = delay(m, word.any(), "is_nonzero")
        with m.If(is_open):
            m.d.sync += [too_wide.eq(0), job.is_wide_digest.eq(0), size.eq(1), order_bits.eq(0)]
        with m.Elif(is_nonzero):
            if not self._exact:
                m.d.sync += too_wide.eq(too_wide | (top >= limit))
            with m.If((at.row == Row.X2) & (top >= job.order_bits)):
                m.d.sync += job.is_wide_digest.eq(1)
            if loaded:
                with m.If(at.row == _ORDER_ROW):
                    m.d.sync += order_bits.eq(top + 1)
                with m.If((at.row != Row.K) & (top // SIZE_STEP >= size)):
                    m.d.sync += size.eq(top // SIZE_STEP + 1)
        return too_wide, size, order_bits

    def _reasons(
        self, m: Module, taken: Any, too_wide: Value, lost: Value
    ) -> list[tuple[Value, int]]:
        """The conditions for a refusal, each with its status. The first that holds counts."""
        plan, job, loaded = self._plan, self.inner.job, self._loaded
        numbers = [each.number for each in plan.per_curve]
        is_unknown = ~job.curve.matches(*numbers) if plan.has_several_curves else Const(0)
        has = asks(
            plan, job.op, job.curve, lambda each, _: each.code is not None or plan.design.cores > 1
        )
        is_lacking = ~delay(m, has, "has_operation")
        if not plan.operations.has_slots:
            is_lacking |= job.slot.any()
        if not (plan.program.has_opcodes or plan.has_several_curves):
            is_lacking |= job.infinity.any()
        reasons = [
            (is_unknown, Status.NO_CURVE),
            (too_wide & ~self._clears, Status.TOO_WIDE),
            (is_lacking, Status.UNSUPPORTED),
            (lost, Status.FAULT),
        ]
        if loaded:
            reasons[0] = is_unknown | loaded.is_missing, Status.NO_CURVE
            reasons += [
                (loaded.is_malformed, Status.UNSUPPORTED),
                (loaded.is_occupied, Status.OCCUPIED),
            ]
        return [(holds, int(code)) for holds, code in reasons]

    def _steer_window(
        self, m: Module, is_open: Value, before: RowWalk | None, after: RowWalk, succeeds: Value
    ) -> None:
        window, passage = self.inner.window, self._plan.passage
        wiring.connect(m, wiring.flipped(self.window), wiring.flipped(window))
        with m.If(~is_open):
            m.d.comb += [window.write.at.eq(after.at), window.write.data.eq(0)]
            m.d.comb += window.write.lanes.eq(after.active.replicate(LANES))
            if before and passage.operands.keys() & passage.before.keys():
                m.d.comb += window.read.eq(before.at)
        if before and (stale := sorted(passage.outgoing.keys() & passage.before.keys())):
            with m.If(before.active):
                m.d.comb += window.write.at.eq(before.at)
                m.d.comb += window.write.lanes.eq(before.is_in(*stale).replicate(LANES))
        if loaded := self._loaded:
            with m.If(succeeds & loaded.gives_handle):
                m.d.comb += [window.write.at.word.eq(0), window.write.at.row.eq(Row.OUT_X)]
                m.d.comb += [window.write.data.eq(loaded.handle), window.write.lanes.eq(-1)]
