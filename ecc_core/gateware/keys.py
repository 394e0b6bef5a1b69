"""Write-only key slots."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetSignal, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..compiler.microcode import Program
from ..ir.unit import Context
from ..protocol.codes import KEY_DELAY, NO_OPERATION, REPLACE, SLOT_BITS, Flag
from ..protocol.operation import Operation, SlotRole
from ..protocol.operation_set import OperationSet
from ..protocol.schema import ASKED
from ..rtl.fanout import Fanout
from ..rtl.logic import any_set, delay, in_range, named, one_of, widened
from ..rtl.parity import settled_parity
from ..rtl.rams import lut_ram


def sealing_signature(context: Context) -> wiring.Signature:
    """The ports between a key store and the vault.

    ``flags`` go with a request to seal a key. Between requests, the store follows the slot that is
    at its input: it tells its ``use``, and on ``lend`` gives the key. That has the wrong parity if
    ``upset`` follows.
    """
    use_bits = context.operations.asked["infinity"]
    given = {"use": Out(use_bits), "key": Out(context.key_bits), "upset": Out(1)}
    return wiring.Signature({"flags": In(len(Flag)), "lend": In(1), **given})


def sealed_use(operations: OperationSet, flags: Value) -> Value:
    """The code of the use that a request with these flags seals a key for."""
    code = Const(0)
    for use in operations.sealed_uses:
        needed = int(use.flags or 0)
        code = Mux(flags & needed == needed, use.code, code)
    return code


class KeyStore(wiring.Component):
    """Passes requests on, and follows one that names a slot with the stored key for its ``k``.

    That way out of a slot is open only to the operations that name its use, all of
    which validate their point. A key that may not be used becomes 0, which they refuse. A slot that
    has a key takes another only from a request that asks to ``REPLACE`` it. A reset or a request to
    clear is followed by zeros for all operands, and wipes the slots. No request is taken meanwhile,
    nor in the ``KEY_DELAY`` cycles after another:

    ===== ========================= ============================== =========================
    cycle to use a key              to load one                    to clear
    ===== ========================= ============================== =========================
    1     its permission is read    its groups of bits are tested  the copy of k is zeroed
    2     it is read                the tests are joined           the first slot is wiped
    3     it is at ``o``            it is written                  zeros are at ``o``
    ===== ========================= ============================== =========================

    Ports
    -----
    i : In(stream of ``fields``)
    o : Out(stream of the same without ``slot``). A request about a slot gets what its routine has
        to know of that in ``infinity``: see ``schemes.keys.routines``.
    key_soon : Out(1), ``k`` is to be taken from ``o`` again in the next cycle.
    zeros_soon : Out(1), so are all the other operands.
    sealing : Out(``sealing_signature``), the only other way out. Only if the program lends keys.
    upset : Out(1), a key that was given has the wrong parity. Only if the program is hardened.
    """

    def __init__(self, program: Program, target: str) -> None:
        self._program, self._order, self._target = program, program.context.order, target
        self._operations = program.context.operations
        fields, passed = program.request_fields, program.datapath_fields
        i, o = (stream.Signature(data.StructLayout(each)) for each in (fields, passed))
        members = {"i": In(i), "o": Out(o), "key_soon": Out(1), "zeros_soon": Out(1)}
        if self._operations.lends_keys:
            members["sealing"] = Out(sealing_signature(program.context))
        if program.context.hardening:
            members["upset"] = Out(1)
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request, context = self.i.payload, self._program.context
        lends, hardened = self._operations.lends_keys, bool(context.hardening)
        entry = data.StructLayout({"key": context.key_bits} | ({"parity": 1} if hardened else {}))
        use = Signal(len(self.o.payload.infinity))  # of the key that is given
        m.submodules.slots = slots = lut_ram(entry, 1 << SLOT_BITS)
        m.submodules.uses = uses = lut_ram(len(use), 1 << SLOT_BITS)
        read, write = slots.read_port(domain="comb"), slots.write_port()
        read_use, write_use = uses.read_port(domain="comb"), uses.write_port()
        # This port answers in the cycle of the request, so that its routine can be told.
        peek = uses.read_port(domain="comb")
        m.d.comb += peek.addr.eq(request.slot)

        free = Signal()
        m.d.comb += [self.o.valid.eq(self.i.valid & free), self.i.ready.eq(self.o.ready & free)]
        accepted = named(m, "accepted", self.i.valid & self.i.ready)
        clears = named(m, "clears", self._asks_to(SlotRole.CLEARS))
        is_private, may_store, may_erase = self._check_request(m, peek.data)

        # Bit i of these is set in cycle i + 1. A reset counts as a request to clear.
        taken = Signal(KEY_DELAY - 1)
        clearing = Signal(KEY_DELAY - 1, init=1)
        m.d.sync += [taken.eq(Cat(accepted, taken)), clearing.eq(Cat(accepted & clears, clearing))]

        given = Signal(len(request.k), reset_less=True)
        slot = Signal(SLOT_BITS)
        fetches, stores, erases = Signal(), Signal(), Signal()
        permits = Signal(1 << len(use))  # for each use, whether the operation may have such a key
        with m.If(free):
            m.d.sync += [
                given.eq(self.o.payload.k),  # That is the request's, and takes one LUT for both.
                use.eq(self._use_asked_for()),
                slot.eq(request.slot),
                fetches.eq(is_private),
                permits.eq(Cat(map(self._permits, range(len(permits))))),
                stores.eq(may_store),
                erases.eq(may_erase),
            ]
        with m.If(clearing[0] | taken[0] & erases):
            m.d.sync += [given.eq(0), use.eq(0)]

        allowed = Signal()
        key = Signal(context.key_bits, reset_less=True)
        is_permitted = named(m, "is_permitted", permits.bit_select(read_use.data, 1))
        released = taken[0] & fetches & is_permitted
        if lends:  # There is no slot 0, so its word is never wiped, and may have any parity.
            released |= free & self.sealing.lend & request.slot.any()
        m.d.sync += [
            allowed.eq(released),
            key.eq(Mux(allowed, read.data.key, 0)),
        ]
        if lends:
            m.d.comb += [self.sealing.key.eq(key), self.sealing.upset.eq(hardened and self.upset)]
            m.d.sync += self.sealing.use.eq(read_use.data)
        if hardened:
            rest = delay(m, Cat(read_use.data, read.data.parity), "rest")
            is_odd = settled_parity(m, Cat(key, rest))
            m.d.comb += self.upset.eq(is_odd & delay(m, allowed, "was_allowed", 3))
        m.d.comb += [
            read.addr.eq(slot),
            read_use.addr.eq(slot),
            self.zeros_soon.eq(clearing[-1]),
            self.key_soon.eq(clearing[-1] | taken[-1] & fetches),
        ]
        self._pass_operands(m, key)
        if context.raw_key_bytes:
            # Zeros stand for a refused key. Clamping clears this bit, so it marks a given one.
            with m.If(free & self._asks_to(SlotRole.MAY_READ)):
                m.d.comb += self.o.payload.k[0].eq(1)

        unwiped = Signal(SLOT_BITS, init=(1 << SLOT_BITS) - 1)  # the highest such slot
        wiping, writes = named(m, "wiping", unwiped.any()), Signal(name="writes")
        is_key = any_set(m, given) if context.raw_key_bytes else in_range(m, given, self._order)
        m.d.sync += [
            writes.eq(wiping | taken[-1] & (stores & named(m, "is_key", is_key) | erases)),
            free.eq(~accepted & ~taken.any() & ~wiping),
        ]
        for port in (write, write_use):
            m.d.comb += [port.addr.eq(slot), port.en.eq(writes)]
        m.d.comb += [write.data.key.eq(given), write_use.data.eq(use)]
        if hardened:
            # The parity lags: as a slot is emptied, it is still that of the request's operand.
            parity = settled_parity(m, Cat(given[: context.key_bits], use))
            m.d.comb += write.data.parity.eq(parity & use.any())
        with m.If(wiping):
            m.d.sync += [slot.eq(unwiped), unwiped.eq(unwiped - 1)]
        with m.If(accepted & clears):
            m.d.sync += unwiped.eq(unwiped.init)
        return m

    def _asks(self, is_wanted: Callable[[Operation], bool]) -> Value:
        """Whether the request at the input is for such an operation."""
        operations = self._operations.in_processor.items()
        return self.i.payload.op.matches(*(code for code, each in operations if is_wanted(each)))

    def _asks_to(self, *roles: SlotRole) -> Value:
        return self._asks(lambda operation: operation.slot in roles)

    def _permits(self, use: int) -> Value:
        """Whether the request at the input may have a key of this use."""
        return self._asks(lambda operation: operation.permits(use))

    def _use_asked_for(self) -> Value:
        """The use of the key that the request at the input would store."""
        choices: list[tuple[Value, Value | int]] = []
        for operation in self._operations.with_role(SlotRole.STORES):
            use, *others = operation.key_uses or ()
            code = sealed_use(self._operations, self.sealing.flags) if others else use.code
            choices.append((self.i.payload.op.matches(operation.code), code))
        return one_of(choices)

    def _check_request(self, m: Module, held: Value) -> tuple[Value, Value, Value]:
        """Drive ``op`` and ``infinity``, given the use that the request's slot has now.

        Return whether the request wants its slot's key, may store one, and may erase one.
        """
        request, passed = self.i.payload, self.o.payload
        names_slot, loads = request.slot.any(), named(m, "loads", self._asks_to(SlotRole.STORES))
        private = named(m, "private", self._asks_to(SlotRole.MAY_READ, SlotRole.READS))
        inquires, erases = self._asks_to(SlotRole.INQUIRES), self._asks_to(SlotRole.ERASES)
        needs_slot = named(m, "needs_slot", loads | inquires | erases)
        clears = self._asks_to(SlotRole.CLEARS)

        lacks_slot = named(m, "lacks_slot", needs_slot & ~names_slot)
        stray_slot = named(m, "stray_slot", names_slot & ~needs_slot & ~private & ~clears)
        replaces = loads & (request.infinity == REPLACE)
        stray_bits = named(m, "stray_bits", needs_slot & request.infinity.any() & ~replaces)
        is_malformed = named(m, "is_malformed", lacks_slot | stray_slot | stray_bits)
        in_the_way = named(m, "in_the_way", held.any() & ~replaces)

        m.d.comb += passed.op.eq(Mux(is_malformed, NO_OPERATION, request.op))
        with m.If(loads & names_slot):
            m.d.comb += passed.infinity.eq(in_the_way)
        with m.Elif(inquires & names_slot):
            m.d.comb += passed.infinity.eq(held)
        with m.Elif(~clears):
            m.d.comb += passed.infinity.eq(request.infinity)
        return private & names_slot, loads & ~is_malformed & ~in_the_way, erases & ~is_malformed

    def _pass_operands(self, m: Module, key: Signal) -> None:
        """Pass the request's operands; except after ``key_soon``, when they are the key and 0."""
        late, late_soon = Signal(name="late"), self.key_soon & ~ResetSignal()
        m.d.sync += late.eq(late_soon)
        for name, field in self.o.payload.shape():
            if name not in ASKED:
                instead = widened(key, field.width) if name == "k" else Const(0, field.width)
                fanout = Fanout(field.width, self._target)
                for bits, is_late in fanout.copies(m, f"late_{name}", late, late_soon):
                    passed = Mux(is_late, instead[bits], self.i.payload[name][bits])
                    m.d.comb += self.o.payload[name][bits].eq(passed)
