"""The vault of a processor that takes whole numbers, between the core's streams and its own."""

from collections.abc import Iterable
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from ...designs.plan import Plan
from ...ir.script import GIVEN, OPERANDS, RESULTS, Sink, Source, Test, asked_in
from ...protocol.codes import NAME_BITS, STATUS_BITS, Status
from ...protocol.operation import Operation, SlotRole
from ...rtl.fanout import Fanout
from ...rtl.logic import any_set, bytes_of, delay, in_range, named
from ...rtl.parity import register_upset
from ..cluster import cluster_or_processor
from .base import ScriptRunner
from .ledger import Ledger, runs_alone
from .mover import Mover
from .register_mover import RegisterMover

_KEPT = {"op", "infinity", "slot", "flags", "length", "data", "entropy"}


class Vault(ScriptRunner):
    """A processor, with a hash and a generator of keys and nonces before it.

    Most requests pass straight through. For its own, the vault runs its script, a byte at a time,
    and puts requests to the processor itself. One of those gives the response, so the streams keep
    the processor's rules. A key or a nonce leaves the vault only as an operand of those. The
    processor's ``op`` has one bit more than the core's, which only the vault can set.

    If jobs overlap, the vault leaves its last request with the processor, and takes the next. Its
    ``Ledger`` then keeps the responses in order.

    Ports
    -----
    request, response : the processor's, and the members of a core that hashes.
    noise : In(stream of bits). Like ``root_secret``, only in a core that seals keys.
    root_secret : In, which holds while a key is derived.
    """

    def __init__(self, plan: Plan) -> None:
        self._operations, self._sources = plan.operations, plan.script.sources
        self._processor = cluster_or_processor(plan)
        outputs = dict(self._processor.response.p.shape().members)
        outputs |= {"status": STATUS_BITS, "digest": plan.digest_bits}
        members = {
            "request": In(stream.Signature(data.StructLayout(plan.request_fields))),
            "response": Out(stream.Signature(data.StructLayout(outputs))),
        }
        super().__init__(plan, members)
        self.answering, self.muted = self.response.valid, self._processor.muted

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, request = self._plan, self.request
        m.submodules.processor = processor = self._processor
        player = self._begin(m)
        self._ledger = Ledger(m, plan.most_owed) if plan.design.overlaps_jobs else None

        # `own` and `is_free` are never both high. Each has copies, so each is a register.
        is_free, taken = Signal(), Signal()
        accepted = named(m, "accepted", request.valid & request.ready)
        is_free_soon = named(m, "is_free_soon", ~accepted & ~taken & ~player.busy)
        m.d.sync += [is_free.eq(is_free_soon), taken.eq(accepted)]
        is_open = is_free & self._ledger.has_room if self._ledger else is_free
        m.d.comb += request.ready.eq(processor.request.ready & is_open)
        self._kept = self._keep(m, is_free, is_free_soon)
        self._check_request(m)
        is_own, was_own = (
            named(m, name, self._is_any(op, self._operations.in_vault))
            for name, op in (("is_own", request.p.op), ("was_own", self._kept["op"]))
        )

        begins = taken & was_own
        if self._ledger:
            alone = (each for each in self._operations.in_vault if runs_alone(plan.script, each))
            self._is_alone = named(m, "is_alone", self._is_any(self._kept["op"], alone))
            waits = named(m, "waits", taken & self._is_alone & ~self._ledger.is_empty)
            m.d.sync += taken.eq(accepted | waits)
            begins &= ~waits

        mover = self._move(m)
        sinks = {move.sink for move in self._script.moves}
        registers = {sink: self._operand(m, mover, sink) for sink in OPERANDS if sink in sinks}
        if self._operations.lends_keys:
            sealing = processor.sealing
            m.d.sync += sealing.lend.eq(player.busy & self._borrows_key())
            self._slot_use = sealing.use
            self._upsets.append(sealing.upset)
        if plan.seals:
            self._seal(m, mover, registers[Sink.NUMBER])
        self._ask(m, request.valid & is_open & ~is_own, registers)
        self._run(m, begins, mover.busy)
        return m

    def _keep(self, m: Module, is_free: Value, is_free_soon: Value) -> dict[str, Signal]:
        """Registers that follow the request until the vault takes one."""
        request, kept = self.request, {}
        read = _KEPT | {GIVEN[source] for source in self._sources if source in GIVEN}
        values = {name: request.p[name] for name in self._plan.request_fields if name in read}
        for name, value in (values | {"name": request.p.y[:NAME_BITS]}).items():
            # A reset must not be taken for a request to clear, and the wipe reads the entropy.
            is_reset = name in ("op", "entropy")
            kept[name] = Signal(len(value), name=f"kept_{name}", reset_less=not is_reset)
            fanout = Fanout(len(value), self._plan.target)
            fanout.enable(m, f"keeps_{name}", is_free, is_free_soon, kept[name], value)
        if self._plan.design.harden:
            checked = Cat(value for name, value in kept.items() if name != "entropy")
            self._upsets.append(register_upset(m, checked, is_free))
        return kept

    def _is_any(self, op: Value, operations: Iterable[Operation]) -> Value:
        return op.matches(*self._operations.codes_of(operations))

    def _move(self, m: Module) -> Mover:
        """Add the mover and the hash, whose digest alone can fill the response's."""
        plan, step, request, response = self._plan, self._player.step, self.request, self.response
        mover = RegisterMover(
            self._script, step.shape(), self._registers(m), plan.curve.order, plan.target
        )
        m.d.comb += mover.is_odd.eq(self._results.get("y", Const(0))[0])
        shows = self._connect(m, mover)
        slot = request.p.slot if "slot" in self._kept else Const(0)
        self._follow_stages(m, request.valid & request.ready, request.p.op, Const(0), slot)

        byte, showing = Signal(8, name="shown"), Signal(name="showing")
        m.d.sync += [byte.eq(Mux(shows, mover.digest.p.byte, 0)), showing.eq(shows & ~self._alarm)]
        digest = Signal(len(response.p.digest), name="digest")
        m.d.comb += response.p.digest.eq(digest)
        sizes = sorted(
            {move.source.size for move in self._script.moves if move.sink is Sink.RESULT}
        )
        for size in sizes:
            with m.If(showing & (step.size == size) if len(sizes) > 1 else showing):
                m.d.sync += digest[: 8 * size].eq(Cat(digest[8 : 8 * size], byte))
        self._zero_between_requests(m, digest)
        with m.If(self.muted):
            m.d.sync += digest.eq(0)
        return mover

    def _registers(self, m: Module) -> dict[Source, list[Value]]:
        """The bytes of each source that is a register or a port."""
        context, kept = self._plan.program.context, self._kept

        def in_order(number: Value) -> list[Value]:
            lowest_first = bytes_of(number[: context.key_bits])
            return lowest_first if context.raw_key_bytes else lowest_first[::-1]

        self._results: dict[str, Signal] = {}
        fixed = {Source.DATA: bytes_of(kept["data"])}
        for source in self._sources:
            if source is Source.KEY:
                fixed[source] = in_order(self._processor.sealing.key)
            elif source is Source.ROOT:
                fixed[source] = bytes_of(self.root_secret)[::-1]
            elif source in GIVEN:
                fixed[source] = in_order(kept[GIVEN[source]])
            elif member := RESULTS.get(source):
                self._results[member] = Signal(context.key_bits, name=f"result_{member}")
                fixed[source] = in_order(self._results[member])
        return fixed

    def _operand(self, m: Module, mover: Mover, sink: Sink) -> Value:
        """A register that the script fills for the processor, from its lowest byte up."""
        step, bits = self._player.step, self._plan.program.context.key_bits
        name = "number" if sink is Sink.NUMBER else f"operand_{OPERANDS[sink]}"
        octets = Signal(-(-bits // 8) * 8, name=name, reset_less=True)
        byte, shifts = delay(m, mover.byte, f"{name}_byte"), Signal(name=f"{name}_shifts")
        shifts_soon = mover.arrives & step.sink[sink.name]
        m.d.sync += shifts.eq(shifts_soon)
        fanout = Fanout(len(octets), self._plan.target)
        fanout.enable(m, shifts.name, shifts, shifts_soon, octets, Cat(octets[8:], byte))
        self._zero_between_requests(m, octets)
        if self._plan.design.harden:
            self._upsets += [
                delay(m, shifts & step.again & (byte != octets[:8]), f"{name}_differs"),
                register_upset(m, octets, shifts | ~self._own),
            ]
        return octets[-bits:]

    def _zero_between_requests(self, m: Module, register: Signal) -> None:
        fanout = Fanout(len(register), self._plan.target)
        for bits, own in fanout.copies(m, f"own_{register.name}", self._own, self._player.busy):
            with m.If(~own):
                m.d.sync += register[bits].eq(0)

    def _seal(self, m: Module, mover: Mover, number: Value) -> None:
        """Add what only sealed keys need. The number is a key, or a nonce."""
        kept, curve, sealing = self._kept, self._plan.curve, self._processor.sealing
        self._draw_noise(m, mover, sealing.use.any())
        m.d.comb += sealing.flags.eq(Mux(self._own, kept["flags"], self.request.p.flags))
        is_key = any_set(m, number) if curve.raw_key_bytes else in_range(m, number, curve.order)
        excess = kept.get("x2", Const(0))[curve.order.bit_length() :]
        has_use = sealing.use == self._use_asked_for()
        self._tests |= {
            Test.TOO_WIDE: Cat(Const(0, 1), excess).any(),
            Test.HOLDS_NUMBER: ~any_set(m, number ^ sealing.key) & has_use,
            Test.IN_RANGE: is_key,
        }

    def _ask(self, m: Module, passes: Value, registers: dict[Sink, Value]) -> None:
        """Drive the processor's request: the core's while it ``passes``, and else the vault's."""
        player, own, outer, inner = self._player, self._own, self.request, self._processor.request
        asking, op = Signal(name="asking"), Signal(len(inner.p.op), name="asked")
        refusal, quiet = Signal(STATUS_BITS, name="refusal"), Signal(name="quiet")
        asks = named(m, "asks", player.starts & player.step.asks)
        with m.If(inner.ready):
            m.d.sync += asking.eq(0)
        with m.If(asks):
            m.d.sync += [asking.eq(1), quiet.eq(player.step.quiet)]
            m.d.sync += [
                register.eq(new) for register, new in zip((op, refusal), player.asked, strict=True)
            ]
            with m.If(self._alarm):
                m.d.sync += [
                    op.eq(self._operations.code_of(self._script.answering)),
                    refusal.eq(int(Status.FAULT)),
                ]
        with m.If(~own):
            m.d.sync += [refusal.eq(0), quiet.eq(0), op.eq(0)]
        with m.If(~own | ~player.busy):  # So it never outlasts `own`, whatever the script does.
            m.d.sync += asking.eq(0)

        # Between requests the key store is shown the slot, so that it can say what that holds.
        asked = asked_in(self._script.steps)
        storing = [each for each in asked if each.slot is SlotRole.STORES]
        hides_slot = asking & ~self._is_any(op, [*storing, *(e for e in asked if e.slot.reads)])
        stores = self._is_any(op, storing)  # Only that is to be told whether it may replace a key.
        instead = {
            member: self._chosen(op, registers, places)
            for member, places in self._script.operands().items()
        }
        instead |= {"op": op, "infinity": Mux(stores, self._kept["infinity"], 0)}
        instead |= {"entropy": self._kept["entropy"]} if "entropy" in self._kept else {}
        if "slot" in self._kept:
            instead["slot"] = Mux(hides_slot, 0, self._kept["slot"])
        m.d.comb += inner.valid.eq(passes | asking)
        for name, field in inner.p.shape():
            m.d.comb += inner.p[name].eq(outer.p[name])
            if name in instead:
                fanout, value = (
                    Fanout(field.width, self._plan.target),
                    Signal(field.width, name=f"own_{name}"),
                )
                m.d.comb += value.eq(instead[name])
                for bits, is_own in fanout.copies(m, f"is_own_{name}", own, player.busy):
                    with m.If(is_own):
                        m.d.comb += inner.p[name][bits].eq(value[bits])
        handed_over = Const(0)
        if ledger := self._ledger:
            is_answer = self._is_any(op, [self._script.answering])
            settles = named(m, "settles", asking & ~self._is_alone & is_answer)
            with m.If(settles):
                m.d.comb += inner.valid.eq(0)
                m.d.sync += asking.eq(0)
            is_passed = inner.valid & inner.ready & ~(own & self._is_alone)
            ledger.enter(is_passed, settles, refusal)
            handed_over = named(m, "handed_over", own & (is_passed | settles))
        self._answer(m, asks, op, refusal, quiet, handed_over)

    def _chosen(
        self, op: Value, registers: dict[Sink, Value], places: dict[Source | Sink, list[Operation]]
    ) -> Value:
        """An operand for the processor: from the first place, unless ``op`` wants another."""
        values = [registers[p] if isinstance(p, Sink) else self._kept[GIVEN[p]] for p in places]
        chosen = values[0]
        for value, operations in list(zip(values, places.values(), strict=True))[1:]:
            chosen = Mux(self._is_any(op, operations), value, chosen)
        return chosen

    def _answer(
        self, m: Module, asks: Value, op: Value, refusal: Value, quiet: Value, handed_over: Value
    ) -> None:
        """Pass the processor's response on, unless it is for the vault alone: then it is empty."""
        outer, inner = self.response, self._processor.response
        status = Signal(STATUS_BITS, name="inner_status")
        m.d.comb += status.eq(inner.p.status)
        retrying = (ask.operation for ask in self._script.asks if ask.retries)
        retries = delay(m, self._is_any(op, retrying), "retries")
        refuses_nonce = named(m, "refuses_nonce", retries & (status == int(Status.BAD_NONCE)))
        hidden = named(m, "hidden", quiet | refuses_nonce)
        drops, awaited, succeeded, nonce_refused = (
            Signal(name=name) for name in ("drops", "awaited", "succeeded", "nonce_refused")
        )
        m.d.sync += drops.eq(inner.valid & hidden & ~inner.ready)
        m.d.comb += [
            inner.ready.eq(outer.ready | drops),
            outer.valid.eq(inner.valid & ~hidden),
            outer.p.status.eq(Mux(outer.valid, Mux(refusal.any(), refusal, status), 0)),
        ]
        withholds = [quiet] * any(ask.quiet and ask.keeps for ask in self._script.asks)
        ends = inner.valid & inner.ready
        if ledger := self._ledger:
            self._answer_from(m, ledger, status)
            withholds, ends = [*withholds, ledger.is_settled], ends & self._is_alone | handed_over
        for name in RESULTS.values():
            value = inner.p[name]
            m.d.comb += outer.p[name].eq(
                Mux(Cat(withholds).any(), 0, value) if withholds else value
            )
        with m.If(inner.valid):
            m.d.sync += [
                succeeded.eq(~status.any() & ~refusal.any()),
                nonce_refused.eq(refuses_nonce),
            ]
        awaited_soon = named(m, "awaited_soon", asks | awaited & ~ends)
        m.d.sync += awaited.eq(awaited_soon)
        if self._results:
            self._keep_results(m, awaited_soon & ~asks & ~inner.valid, op)
        self._tests |= {
            Test.ANSWERED: ~awaited & ~asks,
            Test.SUCCEEDED: succeeded,
            Test.NONCE_REFUSED: nonce_refused,
        }

    def _answer_from(self, m: Module, ledger: Ledger, status: Value) -> None:
        """Give the oldest response that is owed. While none is, the script has the processor's."""
        outer, inner, oldest = self.response, self._processor.response, ledger.oldest
        with m.If(ledger.is_due | ~(self._own & self._is_alone)):
            m.d.comb += [
                outer.valid.eq(ledger.is_settled | ledger.is_due & inner.valid),
                outer.p.status.eq(
                    Mux(ledger.is_settled, oldest.status, Mux(outer.valid, status, 0))
                ),
                inner.ready.eq(outer.ready & ledger.is_due & ~oldest.is_settled),
            ]
        ledger.close(outer.valid & outer.ready)

    def _keep_results(self, m: Module, awaited_soon: Value, op: Value) -> None:
        """The results' registers follow a response until it has come. A clear so leaves zeros.

        They do not follow a response that waits: a caller can prolong that, and it has no parity.
        """
        kept, response = Cat(self._results.values()), self._processor.response.p
        answer = Cat(response[name][: len(each)] for name, each in self._results.items())
        keeping = (ask.operation for ask in self._script.asks if ask.keeps)
        follows_soon = awaited_soon & self._is_any(op, keeping)
        follows = delay(m, follows_soon, "follows")
        fanout = Fanout(len(kept), self._plan.target)
        fanout.enable(m, "follows", follows, follows_soon, kept, answer)
        if self._plan.design.harden:
            self._upsets.append(register_upset(m, kept, follows))
