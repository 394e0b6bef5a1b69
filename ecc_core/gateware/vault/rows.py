"""The vault of a word-serial core, which has no register as wide as a number."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ...designs.plan import Plan
from ...ir.rows import WINDOW_BITS, Row, window_words
from ...ir.script import Adjustment, Script, Test
from ...protocol.codes import NAME_BITS, STATUS_BITS, Status
from ...protocol.operation import SlotRole
from ...rtl.logic import delay, mux_tree, named
from ...rtl.lookahead import Lookahead
from ...rtl.parity import next_upset, register_upset
from ..asking import asks
from ..serial.keys import lending_signature
from ..serial.memories import curve_port
from ..serial.stage import LANES, stage_signature
from .base import ScriptRunner, is_in_vault
from .row_mover import RowMover


class RowVault(ScriptRunner):
    """The stage that has the hash, and the generator of keys and nonces.

    Most jobs pass straight through. For its own, it runs its script on the caller's operands where
    they lie, and puts jobs to the next stage itself. A step that does so waits for the answer. The
    rows ``DATA`` and ``OUT_DIGEST`` are small memories here, which the processor cannot reach.

    Ports
    -----
    outer, inner : the stage's own, and the next one's.
    lending, curve : Out, to the key store and to the loaded curve's memory.
    upset : In(1), the processor's.
    noise, root_secret : as for a ``Vault``.
    """

    def __init__(self, plan: Plan) -> None:
        stage = stage_signature(plan)
        others = {
            "lending": Out(lending_signature(plan)),
            "curve": Out(curve_port(plan)),
            "upset": In(1),
        }
        super().__init__(plan, {"outer": In(stage), "inner": Out(stage), **others})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, outer, inner, job, lending = (
            self._plan,
            self.outer,
            self.inner,
            self.outer.job,
            self.lending,
        )
        wiring.connect(m, wiring.flipped(outer), wiring.flipped(inner))
        player = self._begin(m)
        self._kept = {name: job[name] for name in job.shape().members} | {"name": self._name(m)}
        self._slot_use = lending.use
        self._check_request(m)
        is_own = delay(m, self._asks(is_in_vault), "is_own")
        begins = named(m, "begins", outer.start & is_own)

        mover = RowMover(plan, player.step.shape())
        shows = self._connect(m, mover)
        self._follow_stages(m, outer.start, job.op, job.curve, job.slot)
        self._describe_curve(m, mover)
        m.d.sync += lending.lend.eq(player.busy & self._borrows_key())
        m.d.comb += mover.key_word.eq(lending.word)
        with m.If(self._own):
            m.d.comb += [
                inner.window.read.eq(mover.window.read),
                inner.window.write.eq(mover.window.write),
            ]
        m.d.comb += mover.window.word.eq(inner.window.word)
        is_clean = self._keep_messages(m, mover, shows)
        if plan.seals:
            self._draw_noise(m, mover, lending.is_taken)
            m.d.comb += mover.root_secret.eq(self.root_secret)
            has_use = lending.use == self._use_asked_for()
            self._tests |= {
                Test.TOO_WIDE: job.is_wide_digest,
                Test.HOLDS_NUMBER: mover.is_slots_key & has_use,
                Test.IN_RANGE: mover.in_range,
            }
        waits = self._ask(m, mover, begins)
        m.d.comb += outer.ready.eq(inner.ready & ~self._own & is_clean)
        with m.If(outer.start & ~is_own):
            m.d.comb += inner.start.eq(1)
        self._upsets += [self.upset, lending.upset, mover.has_changed]
        self._run(m, begins, mover.busy | waits)
        return m

    def _name(self, m: Module) -> Value:
        """The lowest word of ``y``, as the caller has written it."""
        name, write = Signal(NAME_BITS, name="kept_name"), self.outer.window.write
        for lane in range(LANES):
            with m.If(write.lanes[lane] & (write.at.row == Row.Y) & (write.at.word == 0)):
                m.d.sync += name.word_select(lane, 8).eq(write.data.word_select(lane, 8))
        return name

    def _describe_curve(self, m: Module, mover: RowMover) -> None:
        """Give the mover its sizes, and the curve's numbers. A named curve's order is in logic."""
        job, shape, at = self.outer.job, mover.shape, delay(m, mover.window.read.word, "order_at")
        raw_bytes = self._on_curve(lambda each: each.curve.raw_key_bytes)
        is_raw, is_constant = raw_bytes.any(), not self._plan.has_several_curves
        m.d["comb" if is_constant else "sync"] += [
            shape.key_bytes.eq(Mux(is_raw, raw_bytes, (job.order_bits + 7) // 8)),
            shape.curve_bytes.eq(job.words * (self._plan.code.ram.word_bits // 8)),
            shape.spare_bits.eq(Mux(is_raw, 0, -job.order_bits)),
            shape.is_raw.eq(is_raw),
        ]

        def word(each: Plan) -> Value:
            if each.is_loaded:
                return self.curve.word
            order = Const(
                each.curve.order, WINDOW_BITS * window_words(each.curve.order.bit_length())
            )
            return mux_tree(
                at, [order[i : i + WINDOW_BITS] for i in range(0, len(order), WINDOW_BITS)]
            )

        m.d.comb += [
            self.curve.read.word.eq(mover.window.read.word),
            self.curve.read.row.eq(mover.curve_number),
        ]
        if any(move.addend for move in self._script.moves):
            m.d.comb += mover.curve_word.eq(self._on_curve(word))

    def _keep_messages(self, m: Module, mover: RowMover, shows: Value) -> Value:
        """Add the rows ``DATA`` and ``OUT_DIGEST``. Return whether a reset's wipe is over."""
        window, write, spans = self.outer.window, self.outer.window.write, self._plan.passage
        depth = len(spans.outgoing[Row.OUT_DIGEST])
        wiped, is_clean = Signal(range(depth), name="wiped"), Signal(name="is_clean")
        with m.If(~is_clean):
            m.d.sync += [wiped.eq(wiped + 1), is_clean.eq(wiped == depth - 1)]
        ports = {}
        for row in (Row.DATA, Row.OUT_DIGEST):
            m.submodules[row.name.lower()] = ram = memory.Memory(
                shape=WINDOW_BITS, depth=1 << len(wiped), init=[]
            )
            port, _ = ports[row] = ram.write_port(granularity=8), ram.read_port()
            m.d.comb += port.addr.eq(Mux(is_clean, write.at.word, wiped))
            m.d.comb += port.en.eq(Mux(is_clean, Mux(write.at.row == row, write.lanes, 0), -1))
        (data_in, data_out), (digest_in, digest_out) = ports.values()
        m.d.comb += [
            data_in.data.eq(Mux(is_clean, write.data, 0)),
            data_out.addr.eq(mover.window.read.word),
        ]
        m.d.comb += [mover.data_word.eq(data_out.data), digest_out.addr.eq(window.read.word)]
        with m.If(~self._own & (write.at.row >= Row.DATA)):
            m.d.comb += self.inner.window.write.lanes.eq(0)
        with m.If(delay(m, window.read.row == Row.OUT_DIGEST, "reads_digest")):
            m.d.comb += window.word.eq(digest_out.data)

        byte, showing = Signal(8, name="shown"), Signal(name="showing")
        count = Signal(range(LANES * depth), name="shown_at")
        m.d.sync += [byte.eq(Mux(shows, mover.digest.p.byte, 0)), showing.eq(shows & ~self._alarm)]
        m.d.sync += count.eq(Mux(self._own, count + showing, 0))
        m.d.comb += digest_in.data.eq(byte.replicate(LANES))
        with m.If(showing):
            m.d.comb += digest_in.addr.eq(count // LANES)
            m.d.comb += digest_in.en.eq(Cat(count % LANES == lane for lane in range(LANES)))
        return is_clean

    def _ask(self, m: Module, mover: RowMover, begins: Value) -> Value:
        """Put a step's job to the next stage, and end the outer one with the script.

        Return whether an answer is awaited. After an upset, no more is asked.
        """
        plan, player, step, outer, inner = (
            self._plan,
            self._player,
            self._player.step,
            self.outer,
            self.inner,
        )
        (op, refusal), curve = player.asked, outer.job.curve
        awaits, starts = Lookahead(m, 1, "asking"), Lookahead(m, 1, "starts")
        asking = awaits.now
        status, succeeded = Signal(STATUS_BITS, name="status"), Signal(name="succeeded")
        wants, nonce_refused = (
            named(m, "asks", player.starts & step.asks),
            Signal(name="nonce_refused"),
        )
        settles = self._settles(m, op)
        puts = named(m, "puts", wants & ~settles & ~self._alarm)
        m.d.comb += [starts.next.eq(puts), awaits.next.eq(puts | asking & ~inner.done)]
        m.d.comb += inner.start.eq(starts.now)
        self._upsets += [next_upset(m, awaits, starts)] if plan.design.harden else []
        asked = delay(m, op, "asked")
        with m.If(asking):
            needs_slot = asks(
                plan, asked, curve, lambda each, _: each.slot.reads or each.slot is SlotRole.STORES
            )
            stores = asks(plan, asked, curve, lambda each, _: each.slot is SlotRole.STORES)
            m.d.comb += [
                inner.job.op.eq(asked),
                inner.job.slot.eq(Mux(needs_slot, outer.job.slot, 0)),
                inner.job.infinity.eq(Mux(stores, outer.job.infinity, 0)),
            ]
        refuses_nonce = named(m, "refuses_nonce", step.again & (inner.status == Status.BAD_NONCE))
        with m.If(begins):
            m.d.sync += status.eq(Status.FAULT)
        with m.If(wants):
            m.d.sync += [succeeded.eq(0), nonce_refused.eq(0)]
        with m.If(wants & settles):
            m.d.sync += status.eq(refusal)
        with m.If(asking & inner.done):
            m.d.sync += [
                succeeded.eq(~inner.status.any() & ~refusal.any()),
                nonce_refused.eq(refuses_nonce),
            ]
            with m.If(~step.quiet & ~refuses_nonce):
                m.d.sync += status.eq(Mux(refusal.any(), refusal, inner.status))
        with m.If(self._own):
            m.d.comb += outer.done.eq(~player.busy)
            m.d.comb += outer.status.eq(Mux(self._alarm, int(Status.FAULT), status))
        self._tests |= {
            Test.ANSWERED: ~asking,
            Test.SUCCEEDED: succeeded,
            Test.NONCE_REFUSED: nonce_refused,
        }
        if any(move.addend is Adjustment.NEGATION_IF_ODD for move in self._script.moves):
            self._keep_parity(m, mover, asking)
        return asking

    def _settles(self, m: Module, op: Value) -> Value:
        """Whether a step's answer is given here, as the processor has had no part in the request.

        The processor's routine would take several times as long as hashing a piece does.
        """
        only_hashes = delay(m, self._asks_by_script(Script.only_hashes), "only_hashes")
        answer, curve = self._script.answering, self.outer.job.curve
        is_answer = asks(self._plan, op, curve, lambda each, _: each is answer)
        return named(m, "settles", only_hashes & is_answer)

    def _keep_parity(self, m: Module, mover: RowMover, asking: Value) -> None:
        """Read the lowest bit of ``RESULT_Y`` after each answer."""
        read, is_odd = self.inner.window.read, Signal(name="is_odd")
        reads = delay(m, asking & self.inner.done, "reads_parity")
        with m.If(reads):
            m.d.comb += [read.word.eq(0), read.row.eq(Row.KEPT_Y)]
        with m.If(arrives := delay(m, reads, "parity_arrives")):
            m.d.sync += is_odd.eq(self.inner.window.word[0])
        m.d.comb += mover.is_odd.eq(is_odd)
        self._upsets += [register_upset(m, is_odd, arrives)] if self._plan.design.harden else []
