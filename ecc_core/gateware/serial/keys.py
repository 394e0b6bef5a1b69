"""Write-only key slots in RAM, for a word-serial core."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from ...designs.passage import COPYING_STAGES
from ...designs.plan import Plan
from ...ir.rows import WINDOW_BITS, Row
from ...protocol.codes import REPLACE, SLOT_BITS, SLOT_NUMBERS, Status
from ...protocol.loading import CURVE_BITS, LOADED
from ...protocol.operation import CurveRole, Operation, SlotRole
from ...rtl.logic import delay, index_width, named, one_of
from ..asking import asks
from ..keys import sealed_use
from .memories import CheckedRam
from .stage import LANES, per_curve, stage_signature


def lending_signature(plan: Plan) -> wiring.Signature:
    """What the vault may know of the job's slot, while the key store is ready.

    ``use`` is 0 for a key on another curve, though the slot ``is_taken``. With ``lend``, ``word``
    is the word of the key that the window's ``read`` counts; but 0 for such a key.
    """
    given = {"use": In(plan.operations.asked["infinity"]), "word": In(WINDOW_BITS)}
    return wiring.Signature({"lend": Out(1), "is_taken": In(1), "upset": In(1), **given})


class RowKeys(wiring.Component):
    """Copies a slot's key to the row ``K`` before a job, and that row to a slot after one.

    A key has a use and a curve. It leaves its slot only for an operation that names that use, on
    that curve, and any other gets zeros. A key is kept only if its routine has accepted it. A reset
    or a request to clear wipes the slots, and one that begins a curve those of the loaded curve.
    Both copyings take their time in every job, whether or not they write.

    Ports
    -----
    outer, inner : the stage's own, and the processor's.
    lending : In(``lending_signature``)
    has_loaded_keys : Out(1), a slot has a key on the loaded curve.
    upset : In(1), the processor's.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan, stage = plan, stage_signature(plan)
        others = {"lending": In(lending_signature(plan)), "has_loaded_keys": Out(1), "upset": In(1)}
        super().__init__({"outer": In(stage), "inner": Out(stage), **others})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        outer, inner, job, words = self.outer, self.inner, self.outer.job, self._plan.passage.words
        wiring.connect(m, wiring.flipped(outer), wiring.flipped(inner))
        word, counting = Signal(index_width(words), name="word"), Signal(name="counting", init=1)
        swept = Signal(SLOT_BITS, name="swept")  # The wipe's slot. There is no slot 0.
        wiping, wipes_all = Signal(name="wiping", init=1), Signal(name="wipes_all", init=1)
        slot = named(m, "slot", Mux(wiping, swept, job.slot))
        ends_row = named(m, "ends_row", counting & (word == words - 1))
        with m.If(counting):
            m.d.sync += [word.eq(Mux(ends_row, 0, word + 1)), counting.eq(~ends_row)]
        copied = Signal(COPYING_STAGES, name="copied")
        m.d.sync += copied.eq(Cat(ends_row & ~wiping, copied))

        labels = _Labels(m, self._plan, slot, job.curve)
        m.d.comb += self.has_loaded_keys.eq(labels.has_loaded_keys)
        is_malformed, fetches, permitted = self._check_request(m, labels)
        status = Signal(len(outer.status), name="status")
        m.d.comb += [
            outer.ready.eq(0),
            outer.done.eq(0),
            outer.status.eq(status),
            inner.start.eq(0),
        ]
        with m.FSM(init="wipe") as fsm:
            with m.State("idle"):
                m.d.comb += outer.ready.eq(inner.ready)
                m.d.sync += status.eq(Status.FAULT)
                with m.If(outer.start):
                    m.next = "look"
            with m.State("look"):
                m.next = "decide"
            with m.State("decide"):
                clears, begins = self._is_for(SlotRole.CLEARS), self._asks(_begins_curve)
                m.d.sync += [counting.eq(1), wiping.eq(clears | begins), wipes_all.eq(clears)]
                m.next = "fetch"
                with m.If(is_malformed):
                    m.d.sync += [counting.eq(0), wiping.eq(0), status.eq(Status.UNSUPPORTED)]
                    m.next = "answer"
                with m.Elif(clears | begins):
                    m.next = "wipe for a job"
            with m.State("wipe"), m.If(~wiping):
                m.next = "idle"
            with m.State("wipe for a job"), m.If(~wiping):
                m.d.sync += counting.eq(1)
                m.next = "fetch"
            with m.State("fetch"), m.If(copied[-1]):
                m.next = "start"
            with m.State("start"):
                m.d.comb += inner.start.eq(1)
                m.next = "run"
            with m.State("run"), m.If(inner.done):
                m.d.sync += [status.eq(inner.status), counting.eq(1)]
                m.next = "store"
            with m.State("store"), m.If(copied[-1]):
                m.next = "label"
            with m.State("label"):
                m.next = "answer"
            with m.State("answer"):
                m.d.comb += outer.done.eq(1)
                m.next = "idle"
        with m.If(wiping & ends_row):
            m.d.sync += [swept.eq(swept + 1), wiping.eq(~swept.all()), counting.eq(~swept.all())]

        is_idle, fetching, storing = (
            named(m, name, fsm.ongoing(state))
            for name, state in (("is_idle", "idle"), ("fetching", "fetch"), ("storing", "store"))
        )
        stores = delay(m, self._is_for(SlotRole.STORES), "stores")
        changes = named(
            m,
            "changes",
            (stores | delay(m, self._is_for(SlotRole.ERASES), "erases")) & ~status.any(),
        )
        wipes = named(m, "wipes", wiping & (wipes_all | labels.is_loaded))
        releases = Signal(name="releases")
        m.d.sync += releases.eq(counting & fetching & fetches & permitted)
        stored, is_faulty = self._keep(m, slot, word, is_idle, labels, releases)

        # A word is read, a cycle later it is in `moved`, and in the next it is written.
        moved, reads = Signal(WINDOW_BITS, name="moved"), delay(m, counting & ~wiping, "reads")
        takes_row = reads & (fetching & ~fetches | storing & stores)
        m.d.sync += moved.eq(
            named(m, "released", Mux(releases, stored, 0)) | Mux(takes_row, inner.window.word, 0)
        )
        at, writes = delay(m, word, "at", COPYING_STAGES), Signal(name="writes")
        m.d.sync += writes.eq(reads)
        written = Cat(Mux(wiping, word, at), slot)
        self._keys.write(written, moved, (wipes | writes & storing & changes).replicate(LANES))
        with m.If(wipes & ends_row):
            labels.write(Const(0))
        with m.If(fsm.ongoing("label") & changes):
            labels.write(Mux(stores & ~is_faulty, self._use_asked_for(), 0))
        with m.If(fsm.ongoing("label") & is_faulty):
            m.d.sync += status.eq(Status.FAULT)

        window, mark = inner.window, self._mark(m, at, fetches)
        with m.If(~is_idle):
            m.d.comb += [window.read.word.eq(word), window.read.row.eq(Row.K)]
            m.d.comb += [window.write.at.word.eq(at), window.write.at.row.eq(Row.K)]
            m.d.comb += window.write.data.eq(moved | mark)
            m.d.comb += window.write.lanes.eq((writes & fetching).replicate(LANES))
        if self._plan.has_several_curves:
            with m.If(fsm.ongoing("label") & self._asks(_describes)):
                m.d.comb += [window.write.at.word.eq(0), window.write.at.row.eq(Row.OUT_Y)]
                m.d.comb += [window.write.data.eq(labels.curve), window.write.lanes.eq(1)]
        return m

    def _asks(self, is_wanted: Callable[[Operation], object]) -> Value:
        job = self.outer.job
        return asks(self._plan, job.op, job.curve, lambda operation, _: is_wanted(operation))

    def _is_for(self, *roles: SlotRole) -> Value:
        return self._asks(lambda operation: operation.slot in roles)

    def _check_request(self, m: Module, labels: "_Labels") -> tuple[Value, Value, Value]:
        """Tell the routine of the slot, in ``infinity``: see ``schemes.keys.routines``.

        Return whether the request is malformed, whether it wants a key, and whether it may have it.
        """
        job, passed = self.outer.job, self.inner.job
        names_slot = job.slot.any()
        stores, private, inquires, erases, clears = (
            delay(m, self._is_for(*roles), name)
            for name, roles in (
                ("loads", [SlotRole.STORES]),
                ("private", [SlotRole.MAY_READ, SlotRole.READS]),
                ("inquires", [SlotRole.INQUIRES]),
                ("empties", [SlotRole.ERASES]),
                ("clears", [SlotRole.CLEARS]),
            )
        )
        needs_slot, replaces = stores | inquires | erases, stores & (job.infinity == REPLACE)
        misuses_slot = Mux(names_slot, ~needs_slot & ~private & ~clears, needs_slot)
        is_malformed = misuses_slot | needs_slot & job.infinity.any() & ~replaces
        with m.If(stores):
            m.d.comb += passed.infinity.eq(labels.use.any() & ~replaces)
        with m.Elif(inquires):
            m.d.comb += passed.infinity.eq(Mux(self._asks(_describes), labels.use, labels.own_use))
        uses = range(1, 1 << len(labels.use))
        permits = (self._asks(lambda each, use=use: each.permits(use)) for use in uses)  # type: ignore[misc]
        permitted = delay(m, Cat(Const(0, 1), *permits), "permits").bit_select(labels.own_use, 1)
        return named(m, "is_malformed", is_malformed), private & names_slot, permitted

    def _use_asked_for(self) -> Value:
        job = self.outer.job

        def on(each: Plan) -> Value:
            operations, choices = each.operations, list[tuple[Value, Value | int]]()
            for operation in operations.with_role(SlotRole.STORES):
                use, *others = operation.key_uses or ()
                code = sealed_use(operations, job.flags) if others else use.code
                choices.append((job.op == operation.code, code))
            return one_of(choices)

        return per_curve(self._plan, job.curve, on)

    def _keep(
        self,
        m: Module,
        slot: Value,
        word: Value,
        is_idle: Value,
        labels: "_Labels",
        releases: Value,
    ) -> tuple[Value, Value]:
        """Add the keys' RAM, and lend from it. Return its word, and whether a bit has flipped."""
        plan, lending = self._plan, self.lending
        depth = 1 << SLOT_BITS + len(word)
        self._keys = keys = CheckedRam(m, "slots", WINDOW_BITS, depth, parity=plan.design.harden)
        lends, index = Signal(name="lends"), word
        if plan.operations.lends_keys:
            index = Mux(is_idle, self.outer.window.read.word[: len(word)], word)
            is_within = self.outer.window.read.word < plan.passage.words
            m.d.sync += lends.eq(is_idle & lending.lend & labels.own_use.any() & is_within)
        stored = named(m, "stored", keys.read(Cat(index, slot), releases | lends))
        is_faulty = Signal(name="is_faulty")
        if plan.design.harden:
            upsets = Cat(*keys.upsets, labels.upset, self.upset).any()
            m.d.sync += is_faulty.eq(is_faulty & ~is_idle | upsets)
        m.d.comb += [
            lending.word.eq(Mux(lends, stored, 0)),
            lending.use.eq(labels.own_use),
            lending.is_taken.eq(labels.use.any()),
            lending.upset.eq(is_faulty),
        ]
        return stored, is_faulty

    def _mark(self, m: Module, at: Value, fetches: Value) -> Value:
        """Zeros stand for a refused key. Clamping clears a raw key's lowest bit, so that marks one
        which the caller has given."""
        is_raw = per_curve(self._plan, self.outer.job.curve, lambda p: bool(p.curve.raw_key_bytes))
        return delay(m, is_raw & self._is_for(SlotRole.MAY_READ), "marks") & ~fetches & ~at.any()


class _Labels:
    """Adds to a module the use and the curve of each slot's key.

    Attributes
    ----------
    use, curve : those of the slot of a cycle ago; both 0 if it is empty.
    own_use : that use, if the key is on the given curve.
    is_loaded : whether the present slot's key is on the loaded curve.
    """

    def __init__(self, m: Module, plan: Plan, slot: Value, curve: Value) -> None:
        self._m, self._slot, self._curve = m, slot, curve
        bits = plan.operations.asked["infinity"]
        layout = {
            "use": bits,
            "curve": CURVE_BITS * plan.has_several_curves,
            "parity": int(plan.design.harden),
        }
        layout = {name: width for name, width in layout.items() if width}
        m.submodules.labels = labels = memory.Memory(
            shape=data.StructLayout(layout), depth=1 << SLOT_BITS, init=[]
        )
        read, self._port = labels.read_port(), labels.write_port()
        m.d.comb += [read.addr.eq(slot), self._port.addr.eq(slot), self._port.en.eq(0)]
        # The wipe has to find these keys at once, and so has a request to load another curve.
        self._loaded = (
            Signal(1 << SLOT_BITS, name="on_loaded_curve") if plan.design.any_curve else None
        )
        loaded = Const(0, 1 << SLOT_BITS) if self._loaded is None else self._loaded
        self.is_loaded, self.has_loaded_keys = loaded.bit_select(slot, 1), loaded.any()
        self.use = read.data.use
        self.curve = read.data.curve if "curve" in layout else Const(0)
        is_own = self.curve == curve if "curve" in layout else Const(1)
        self.own_use = named(m, "own_use", Mux(is_own, self.use, 0))
        self.upset = delay(m, read.data.as_value().xor(), "label_is_odd")

    def write(self, use: Value) -> None:
        """Label the present slot, under the module's present condition. With 0, it is empty."""
        m, label = self._m, self._port.data
        curve = Mux(use.any(), self._curve, 0)
        m.d.comb += [self._port.en.eq(1), label.use.eq(use)]
        if "curve" in label.shape().members:
            m.d.comb += label.curve.eq(curve)
        if "parity" in label.shape().members:
            m.d.comb += label.parity.eq(
                use.xor() ^ (curve.xor() if "curve" in label.shape().members else 0)
            )
        if self._loaded is not None:
            for number in SLOT_NUMBERS:
                with m.If(self._slot == number):
                    m.d.sync += self._loaded[number].eq(curve == LOADED)


def _begins_curve(operation: Operation) -> bool:
    return operation.loading is CurveRole.BEGINS


def _describes(operation: Operation) -> bool:
    """Whether it tells of any slot. The other inquiry is about the request's own curve."""
    return operation.slot is SlotRole.INQUIRES and bool(operation.results)
