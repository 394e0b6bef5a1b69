"""The registers behind a pair of AXI4-Stream ports, with a packet for each request and response."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...designs.plan import Plan
from ...protocol.codes import NO_OPERATION, Flag
from ...rtl.logic import mux_tree, named
from ..asking import asks
from ..vault.pins import connect_pins, sealing_pins
from . import register_map as rm
from .registers import Registers

_QUEUE = 1 << rm.COMMAND.fields["queue"].offset
_DONE = 1 << rm.STATUS.fields["done"].offset
_VERDICT = rm.STATUS.layout.const({"done": 1, "code": rm.TOO_WIDE}).as_bits()


def request_words(plan: Plan) -> list[tuple[rm.Register, int]]:
    """The words of a request's packet after its first, each as a register and a place in it."""
    return _words(rm.OPERANDS, [plan.request_fields.get(each.name, 0) for each in rm.OPERANDS])


def response_words(plan: Plan) -> list[tuple[rm.Register, int]]:
    """The words of a response's packet after its first, in the same form."""
    return _words(rm.RESULTS, [plan.operand_bits, plan.operand_bits, plan.digest_bits])


def _words(registers: tuple[rm.Register, ...], widths: list[int]) -> list[tuple[rm.Register, int]]:
    return [
        (r, i) for r, bits in zip(registers, widths, strict=True) for i in range(-(-bits // 32))
    ]


class AxiStream(wiring.Component):
    """AXI4-Stream, 32 bits wide. No output depends combinationally on an input.

    A request is a ``COMMAND`` and then every operand; a response is ``done`` and ``code`` as
    ``STATUS`` has them, and then every result. Each packet that ends gets one response, in order.
    One of the wrong length, or with a stray bit in its command, asks for no operation.

    It drives the registers as a CPU would, with an access in every other cycle. A word that can
    leave goes before one that comes, and neither stream waits for the other.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        incoming = {"tdata": In(32), "tlast": In(1), "tvalid": In(1), "tready": Out(1)}
        ports = {f"s_axis_{name}": port for name, port in incoming.items()}
        ports |= {f"m_axis_{name}": port.flip() for name, port in incoming.items()}
        super().__init__(ports | sealing_pins(plan))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.registers = registers = Registers(self._plan)
        connect_pins(m, self, registers)
        may_access = Signal(name="may_access")
        m.d.sync += may_access.eq(~may_access)
        m.d.comb += registers.access.strobes.eq(-1)
        sends = self._send(m, registers, may_access)
        self._receive(m, registers, may_access & ~sends)
        return m

    def _send(self, m: Module, registers: Registers, may_access: Value) -> Value:
        """Read a response's words, and then dismiss it. Return whether that takes this access."""
        access, words = registers.access, [(rm.STATUS, 0), *response_words(self._plan)]
        place, has_read = Signal(range(len(words) + 1), name="sent"), Signal(name="has_read")
        is_over = named(m, "is_sent", place == len(words))
        sends = named(
            m, "sends", may_access & registers.status.done & (is_over | ~self.m_axis_tvalid)
        )
        with m.If(sends):
            m.d.comb += [access.valid.eq(1), access.write.eq(is_over), access.data.eq(_DONE)]
            m.d.comb += access.address.eq(_address([*words, (rm.STATUS, 0)], place))
            m.d.sync += place.eq(Mux(is_over, 0, place + 1))
        m.d.sync += has_read.eq(sends & ~is_over)
        with m.If(has_read):
            word = Mux(place == 1, access.reply & _VERDICT, access.reply)
            m.d.sync += [
                self.m_axis_tvalid.eq(1),
                self.m_axis_tdata.eq(word),
                self.m_axis_tlast.eq(is_over),
            ]
        with m.Elif(self.m_axis_tready):
            m.d.sync += [self.m_axis_tvalid.eq(0), self.m_axis_tdata.eq(0), self.m_axis_tlast.eq(0)]
        return sends

    def _receive(self, m: Module, registers: Registers, may_access: Value) -> None:
        """Keep a request's command, write its operands as they come, and then give that command."""
        access, status, words = registers.access, registers.status, request_words(self._plan)
        word, command = Signal(32, name="word"), Signal(32, name="command")
        is_kept, is_last, has_ended, is_sound = (
            Signal(name=name) for name in ("is_kept", "is_last", "has_ended", "is_sound")
        )
        # The count of a packet's words stops one beyond the last that a request has.
        place = Signal(range(len(words) + 2), name="received")
        m.d.comb += self.s_axis_tready.eq(~is_kept)
        with m.If(self.s_axis_tvalid & ~is_kept):
            m.d.sync += [is_kept.eq(1), word.eq(self.s_axis_tdata), is_last.eq(self.s_axis_tlast)]

        queues = self._plan.design.overlaps_jobs
        gives, is_good = Signal(name="gives"), is_sound
        if self._plan.hashes:
            is_good = self._guard_messages(m, registers, gives, command, is_sound)
        with m.If(may_access & ~status.busy):
            with m.If(has_ended):
                with m.If(queues | ~status.done):  # Without a queue, it would drop that result.
                    m.d.comb += gives.eq(1)
                    given = Mux(is_good, command, NO_OPERATION) | _QUEUE * queues
                    m.d.comb += [access.valid.eq(1), access.write.eq(1), access.data.eq(given)]
                    m.d.comb += access.address.eq(rm.COMMAND.address // 4)
                    m.d.sync += [has_ended.eq(0), place.eq(0)]
            with m.Elif(is_kept):
                m.d.comb += [access.write.eq(1), access.data.eq(word)]
                m.d.comb += access.valid.eq(place.any() & (place <= len(words)))
                m.d.comb += access.address.eq(_address([words[0], *words], place))
                with m.If(place == 0):
                    m.d.sync += command.eq(word)
                is_known = ~(command & (registers.reserved | _QUEUE)).any()
                m.d.sync += [is_kept.eq(0), word.eq(0), place.eq(place + (place <= len(words)))]
                m.d.sync += [has_ended.eq(is_last), is_sound.eq(is_known & (place == len(words)))]

    def _guard_messages(
        self, m: Module, registers: Registers, gives: Value, word: Value, is_sound: Value
    ) -> Value:
        """Whether a packet may go on. None continues a message that may have lost a piece.

        The vault never sees a packet that is refused here, and a stream's sender does not wait.
        """
        command = rm.COMMAND.layout(word)
        reads = asks(self._plan, command.op, command.curve, lambda each, _: each.reads_message)
        is_piece = named(m, "is_piece", reads)
        continues = is_piece & (command.flags & int(Flag.CONTINUES)).any()
        is_broken = Signal(name="is_broken")
        with m.If(gives & ~is_sound | registers.refusal.any() & is_piece):
            m.d.sync += is_broken.eq(1)
        with m.Elif(gives & is_piece & ~continues):
            m.d.sync += is_broken.eq(0)
        return named(m, "is_good", is_sound & ~(continues & is_broken))


def _address(words: list[tuple[rm.Register, int]], place: Value) -> Value:
    return mux_tree(place, [Const(register.address // 4 + i) for register, i in words])
