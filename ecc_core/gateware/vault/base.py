"""What a vault has wherever its processor keeps numbers: its script's tests, hashes and noise."""

from collections.abc import Callable, Mapping
from typing import Any

from amaranth import Cat, ClockDomain, ClockSignal, Const, DomainRenamer, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from ...designs.plan import Plan
from ...ir.script import (
    AsksFor,
    Branch,
    Condition,
    Effect,
    HashEngine,
    HashStage,
    InSection,
    Move,
    Script,
    SlotHolds,
    Source,
    Step,
    Test,
)
from ...protocol.codes import REPLACE, Flag
from ...protocol.operation import Operation, SlotRole
from ...protocol.operation_set import OperationSet
from ...protocol.sealing import MOST_CANDIDATES, ROOT_BYTES
from ...rtl.logic import any_set, delay, index_width, named
from ...rtl.lookahead import Lookahead
from ...rtl.parity import next_upset
from ..asking import Wanted, asks
from ..hashing.hasher import Hasher, Hmac
from ..hashing.station import HashStation, share
from ..keys import sealed_use
from ..serial.stage import per_curve
from .mover import Mover
from .noise import NOISE, NoiseTester
from .player import Player

SEALING_PORTS = {"noise": In(NOISE), "root_secret": In(8 * ROOT_BYTES)}


def is_in_vault(operation: Operation, operations: OperationSet) -> bool:
    return operation in operations.in_vault


class ScriptRunner(wiring.Component):
    """Plays the core's script on a request. A subclass moves numbers, and asks the processor.

    That sets ``_kept``, the request's small members by name, and ``_slot_use``, the use of the key
    in its slot. It adds the outcomes of its own tests to ``_tests``.
    """

    _kept: Mapping[str, Value]
    _slot_use: Value

    def __init__(self, plan: Plan, members: Mapping[str, Any]) -> None:
        self._plan, self._script = plan, plan.linked_script
        super().__init__({**members, **(SEALING_PORTS if plan.seals else {})})

    def _begin(self, m: Module) -> Player:
        self._player = Player(m, self._script, self._plan.operations.asked["op"])
        self._tests: dict[Condition, Value] = {}
        self._upsets: list[Value] = []
        self._alarm, self._own = Signal(name="alarm"), Signal(name="own", init=1)
        self._restart, self._section = Signal(name="restart", init=1), Const(0)
        m.d.sync += [
            self._own.eq(self._player.busy),
            self._restart.eq(self._player.does(Effect.RESTART)),
        ]
        return self._player

    def _run(self, m: Module, begins: Value, waits: Value) -> None:
        """Step through the script from ``begins`` on. No step ends while it ``waits``."""
        self._player.run(begins, waits, lambda condition: self._holds(m, condition))
        if self._plan.design.harden:
            upsets = Cat(self._alarm, self._player.upset(), *self._upsets)
            m.d.sync += self._alarm.eq(self._own & upsets.any())

    def _asks(self, is_wanted: Wanted) -> Value:
        """Whether the kept request is for such an operation."""
        return asks(self._plan, self._kept["op"], self._kept.get("curve", Const(0)), is_wanted)

    def _asks_by_script(self, is_wanted: Callable[[Script, Operation], bool]) -> Value:
        """Whether the kept request is for an operation of the vault's that its script picks out."""
        wanted = {
            operation
            for _, script, operations, _ in self._plan.script_sections
            for operation in operations.in_vault
            if is_wanted(script, operation)
        }
        return self._asks(lambda operation, _: operation in wanted)

    def _on_curve(self, value_of: Callable[[Plan], Value | int]) -> Value:
        return per_curve(self._plan, self._kept.get("curve", Const(0)), value_of)

    def _use_asked_for(self) -> Value:
        return self._on_curve(lambda each: sealed_use(each.operations, self._kept["flags"]))

    def _check_request(self, m: Module) -> None:
        """Find the request's section of the script, and test what needs none of its numbers."""
        kept, sections = self._kept, self._plan.script_sections

        def is_for(is_wanted: Callable[[SlotRole], bool]) -> Value:
            return self._asks(lambda op, among: is_in_vault(op, among) and is_wanted(op.slot))

        slot = self._tests[Test.NAMES_SLOT] = kept.get("slot", Const(0)).any()
        is_optional = is_for(lambda role: role is SlotRole.MAY_READ)
        misuses_slot = (slot != is_for(lambda role: role.needs_slot)) & ~is_optional
        replaces = is_for(lambda role: role.fills) & (kept["infinity"] == REPLACE)
        self._tests[Test.MALFORMED] = misuses_slot | kept["infinity"].any() & ~replaces
        most: Value = Const(sections[0].script.sha.digest_bytes)
        if len(sections) > 1:
            self._section, most = Signal(index_width(len(sections)), name="section"), Signal(7)
            for number, (curve, script, _, widths) in enumerate(sections):
                is_wide_enough = kept["order_bits"] >= widths.start if widths else 1
                with m.If((kept["curve"] == curve) & is_wide_enough):
                    m.d.sync += [self._section.eq(number), most.eq(script.sha.digest_bytes)]
        self._tests[Test.TOO_LONG] = kept["length"] > most

    def _holds(self, m: Module, condition: Condition) -> Value:
        match condition:
            case Operation():  # The script is already in the section for the request's curve.
                return self._kept["op"] == condition.code
            case Flag():
                return (self._kept["flags"] & int(condition)).any()
            case AsksFor(use):
                return self._use_asked_for() == use.code
            case SlotHolds(use):
                return named(m, f"holds_{use.name}", self._slot_use == use.code)
            case InSection(number):
                return self._section == number
        return named(m, f"test_{condition.name}", self._tests[condition])

    def _borrows_key(self) -> Value:
        """Whether the request's steps can read its slot's key."""

        def reads_key(step: Step) -> bool:
            if isinstance(step, Move):
                return step.source.place is Source.KEY
            return isinstance(step, Branch) and step.condition is Test.HOLDS_NUMBER

        return self._asks_by_script(lambda script, op: any(map(reads_key, script.steps_for(op))))

    def _connect(self, m: Module, mover: Mover) -> Value:
        """Add the mover and the hashes. Return whether a byte of a digest may be shown."""
        player, restart = self._player, self._restart
        m.submodules.mover = mover
        m.d.comb += [
            mover.step.eq(player.step),
            mover.start.eq(player.starts & player.step.moves),
            mover.length.eq(self._kept["length"]),
        ]
        if Test.DIFFERS in self._script.conditions:
            differs = Lookahead(m, 1, "differs")
            m.d.comb += differs.next.eq(mover.differs | differs.now & ~restart)
            self._tests[Test.DIFFERS] = differs.now
            self._upsets += [next_upset(m, differs)] if self._plan.design.harden else []
        self._hash(m, mover)
        # The script never shows a secret's digest. This holds even if it has gone astray. A reset's
        # restart does not count, as bytes from before it may still be on their way.
        is_public, has_run = Signal(name="is_public"), Signal(name="has_run")
        feeds = mover.message.valid & mover.byte.any()
        m.d.sync += [has_run.eq(1), is_public.eq(restart & has_run | is_public & ~feeds)]
        return named(m, "shows", mover.digest.valid & player.step.sink.RESULT & is_public)

    def _hash(self, m: Module, mover: Mover) -> None:
        """Add the stations. Only the main one of a curve's own hash can be keyed.

        A restart is their only reset, and follows the core's. To merge the two would put a gate on
        the longest wires of the chip. As in ``ResetWiper``, their inputs pass through assignments.
        """
        plan, step, stations = self._plan, self._player.step, []
        m.domains += (domain := ClockDomain("hashing", local=True))
        m.d.comb += [domain.clk.eq(ClockSignal()), domain.rst.eq(self._restart)]
        own = {section.script.sha.word_bits for section in plan.script_sections}
        keyed = self._keyed(m) if plan.seals else None
        for station, variants in self._script.stations.items():
            is_hmac = plan.seals and station.engine is HashEngine.MAIN and station.word_bits in own
            stage = (Hmac if is_hmac else Hasher)(*variants)
            stations.append((step.station[station.name], queued := HashStation(stage)))
            m.submodules[station.name] = DomainRenamer(domain.name)(queued)
            if is_hmac:
                m.d.comb += stage.keyed.eq(delay(m, keyed, f"{station.name}_keyed"))
            if len(variants) > 1:
                variant = Signal(name=f"{station.name}_variant")
                m.d.comb += stage.variant.eq(variant)
                with m.If(mover.start & step.station[station.name]):
                    m.d.sync += variant.eq(step.variant)
        share(m, mover.message, mover.digest, stations)
        is_clean = Cat(each.is_clean for _, each in stations).all()
        self._tests[Test.HASH_READY] = is_clean & ~self._restart

    def _keyed(self, m: Module) -> Value:
        """Whether the main hash is an HMAC."""
        player, unkeyed = self._player, Signal(name="unkeyed")
        m.d.sync += unkeyed.eq(player.does(Effect.UNKEYED) | unkeyed & self._own)
        keyed = self._asks(lambda each, _: each.script and each.script.is_keyed) & ~unkeyed
        for effect in filter(self._script.steps.__contains__, (Effect.HMAC_ON, Effect.HMAC_OFF)):
            holds = Signal(name=effect.name.lower())
            m.d.sync += holds.eq(player.does(effect) | holds & self._own & ~self._restart)
            keyed = Mux(holds, effect is Effect.HMAC_ON, keyed)
        return keyed

    def _follow_stages(
        self, m: Module, passes: Value, op: Value, curve: Value, slot: Value
    ) -> None:
        """A message goes on only for requests of its name and its curve, and not after an upset.

        The arguments are a request as it ``passes`` into the core.
        """
        player, kept, restart = self._player, self._kept, self._restart
        name = named(m, "name", Mux(self._holds(m, Flag.NAMED), kept["name"], 0))
        name = Cat(name, self._section) if len(self._plan.script_sections) > 1 else name
        owner, foreign = Signal(len(name), name="owner"), Signal(name="foreign")
        with m.If(restart):
            m.d.sync += owner.eq(name)
        m.d.sync += foreign.eq(name != owner)
        self._tests[Test.FOREIGN] = foreign
        ends, every = self._alarm, (op for each in self._plan.per_curve for op in each.operations)
        if self._plan.operations.has_slots and any(e.reads_message and e.slot.reads for e in every):
            # The script keeps what it has made of a key, and must not go on to sign with that once
            # its slot has been filled or erased.
            signer = Signal.like(kept["slot"], name="signer")
            with m.If(restart):
                m.d.sync += signer.eq(kept["slot"])
            roles = SlotRole.STORES, SlotRole.ERASES
            changes = asks(self._plan, op, curve, lambda each, _: each.slot in roles)
            ends |= delay(m, passes & changes & (slot == signer) & signer.any(), "revoked")
        enters = named(m, "enters", player.starts & player.step.stage.as_value().any())
        for stage in (each for each in self._script.conditions if isinstance(each, HashStage)):
            flag = Signal(name=stage.name)
            self._tests[stage] = flag & ~foreign
            entered = Mux(enters, player.step.stage[stage.name], flag & ~restart)
            m.d.sync += flag.eq(entered & ~ends)

    def _draw_noise(self, m: Module, mover: Mover, is_taken: Value) -> None:
        """Add what only sealed keys need, but for the tests of a number."""
        player, kept = self._player, self._kept
        m.submodules.tester = tester = NoiseTester()
        wiring.connect(m, wiring.flipped(self.noise), tester.i)
        wiring.connect(m, tester.o, mover.noise)
        m.d.comb += tester.start.eq(player.starts & player.step.source.NOISE)

        # Each section has its own generator, and a wipe unseeds them all.
        seeded = Signal(len(self._plan.script_sections), name="seeded")
        wipes = self._restart & self._asks(lambda each, _: each.slot is SlotRole.CLEARS)
        for number, flag in enumerate(seeded):
            with m.If(wipes):
                m.d.sync += flag.eq(0)
            with m.Elif(self._section == number):
                m.d.sync += flag.eq(
                    player.does(Effect.SEEDED) | flag & ~player.does(Effect.UNSEEDED)
                )
        refused, root = Signal(range(MOST_CANDIDATES + 1), name="refused"), self.root_secret
        m.d.sync += refused.eq(Mux(self._own, refused + player.does(Effect.REFUSE_CANDIDATE), 0))
        self._tests |= {
            Test.SEEDED: seeded.bit_select(self._section, 1),
            Test.NOISE_FAILED: tester.failed,
            Test.EXHAUSTED: refused[-1],
            Test.HAS_ROOT: any_set(m, root[1:] ^ root[:-1]),
            Test.OCCUPIED: kept["slot"].any() & is_taken & (kept["infinity"] != REPLACE),
        }
