"""Write-only key slots."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from ..protocol.opcodes import LOADS, OPCODE_BITS, SLOT_BITS, Opcode
from ..protocol.schema import PRIVATE
from ..rtl.logic import in_range, named

_NO_OPERATION = (1 << OPCODE_BITS) - 1


class KeyStore(wiring.Component):
    """Passes requests on, with a stored key for ``k`` where one names a slot.

    That is the only way out of a slot, and it is open only to the operations that validate their
    point. A key that may not be used becomes 0, which they refuse. The slots are wiped after a
    reset or a request to clear, and no request is taken meanwhile.

    Ports
    -----
    i : In(stream of ``fields``)
    o : Out(stream of the same without ``slot``)
    """

    def __init__(self, fields: dict[str, int], order: int) -> None:
        self._order = order
        passed = {name: width for name, width in fields.items() if name != "slot"}
        i, o = (stream.Signature(data.StructLayout(each)) for each in (fields, passed))
        super().__init__({"i": In(i), "o": Out(o)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request, passed = self.i.payload, self.o.payload
        entry = data.StructLayout({"key": self._order.bit_length(), "signs": 1})
        m.submodules.slots = slots = memory.Memory(
            shape=entry, depth=1 << SLOT_BITS, init=[], attrs={"ram_style": "distributed"}
        )
        read, write = slots.read_port(domain="comb"), slots.write_port()

        unwiped = Signal(SLOT_BITS, init=(1 << SLOT_BITS) - 1)  # the highest such slot
        wiping = named(m, "wiping", unwiped.any())
        m.d.comb += [
            self.o.valid.eq(self.i.valid & ~wiping),
            self.i.ready.eq(self.o.ready & ~wiping),
        ]
        accepted, names_slot = self.i.valid & self.i.ready, request.slot.any()
        loads, private = (
            named(m, name, request.op.matches(*map(int, ops)))
            for name, ops in (("loads", LOADS), ("private", PRIVATE))
        )

        for name, _ in passed.shape():
            m.d.comb += passed[name].eq(request[name])
        m.d.comb += read.addr.eq(request.slot)
        with m.If(request.op == Opcode.CLEAR):
            m.d.comb += [passed.eq(0), passed.op.eq(Opcode.CLEAR)]
        with m.Elif(Mux(names_slot, ~private & ~loads, loads)):
            m.d.comb += passed.op.eq(_NO_OPERATION)
        with m.Elif(private & names_slot):
            allowed = read.data.signs | (request.op != Opcode.SIGN)
            m.d.comb += passed.k.eq(Mux(allowed, read.data.key, 0))

        with m.If(wiping):
            m.d.comb += [write.addr.eq(unwiped), write.en.eq(1)]
            m.d.sync += unwiped.eq(unwiped - 1)
        with m.Else():
            signs = request.op == Opcode.LOAD_SIGNING_KEY
            valid = names_slot & ~request.infinity.any() & in_range(request.k, self._order)
            m.d.comb += [
                write.addr.eq(request.slot),
                write.data.eq(Cat(request.k[: len(write.data.key)], signs)),
                write.en.eq(accepted & loads & valid),
            ]
            with m.If(accepted & (request.op == Opcode.CLEAR)):
                m.d.sync += unwiped.eq(unwiped.init)
        return m
