"""From request messages to the core, and from its answers to reply messages."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from ...designs.plan import Plan
from ...protocol.codes import OPCODE_BITS
from ...protocol.schema import REQUEST
from ...rtl.logic import named
from ..reset import ResetWiper
from . import messages
from .framing import RECEIVED, TO_SEND
from .jobs import Jobs
from .messages import CHECKSUM_BYTES, HEADER, HEADER_BYTES, Identity, MessageType, Refusal
from .repeats import Repeats

_EMPTY = HEADER_BYTES + CHECKSUM_BYTES  # the length of a frame with no body


class Dispatcher(wiring.Component):
    """Answers each intact request, in order, and ignores damaged ones.

    It starts a job whenever a processor is free, and sends the replies meanwhile. A request that
    needs no processor waits until the jobs before it have been answered. So does one that
    changes the core's state: see ``Repeats``.

    Ports
    -----
    i : In(stream of ``RECEIVED``), held back while no processor is free.
    o : Out(stream of ``TO_SEND``)
    busy : Out(1), high while it takes bytes or works on a request.
    answered, rejected : Out(1), strobes: for a product; for a damaged or refused request.
    """

    i: In(stream.Signature(RECEIVED))
    o: Out(stream.Signature(TO_SEND))
    busy: Out(1)
    answered: Out(1)
    rejected: Out(1)

    def __init__(self, core: ResetWiper, identity: Identity, plan: Plan) -> None:
        self._core, self._identity, self._plan = core, identity, plan
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        header = Signal(HEADER, reset_less=True)
        layouts = self._identity.requests
        *_, layout = layouts.values()
        job = Signal(layout)  # It may hold a key, so a reset clears it.
        longest = HEADER_BYTES + layout.size // 8
        length = Signal(range(longest + CHECKSUM_BYTES + 2))  # It stops at one too many.
        is_kind = {k: named(m, f"is_{k.name.lower()}", header.kind == k) for k in layouts}
        job_end = Signal(range(longest + 1), init=longest)
        for job_kind, each in layouts.items():
            with m.If(is_kind[job_kind]):
                m.d.comb += job_end.eq(HEADER_BYTES + each.size // 8)
        own_reply, refusal = Signal(8), Signal(8)  # for a request that needs no processor

        padding, ports = [], core.request.p.shape().members
        for name in layout.members:
            lacking = [is_kind[k] for k, each in layouts.items() if name not in each.members]
            value = Mux(Cat(lacking).any(), 0, job[name]) if lacking else job[name]
            if name in ports:
                m.d.comb += core.request.p[name].eq(value)
                padding.append(value[ports[name] :])
            elif REQUEST[name].public:  # To ignore one would answer another question.
                padding.append(value)

        starts, asks_reply = Signal(), Signal()
        ends = core.response.valid & core.response.ready
        jobs = Jobs(m, core.answering, starts, ends, header.tag)
        checksum = Signal(8 * CHECKSUM_BYTES)  # the last bytes that have come
        op = core.request.p.op if "op" in ports else Const(0, OPCODE_BITS)
        curve = core.request.p.curve if "curve" in ports else Const(0)
        repeats = Repeats(m, self._plan, op, curve, Cat(header.tag, checksum))
        all_answered = named(m, "all_answered", jobs.empty | repeats.held)
        replied = self._answer(
            m, jobs, repeats, all_answered, asks_reply, header, own_reply, refusal
        )

        def refuse(reason: Refusal) -> None:
            m.d.comb += self.rejected.eq(1)
            m.d.sync += [own_reply.eq(MessageType.REFUSAL), refusal.eq(reason)]

        with m.FSM() as fsm:
            with m.State("receive"), m.If(repeats.held | ~jobs.full & ~repeats.keeps):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid & ~self.i.p.end):
                    m.d.sync += length.eq(length + (length <= longest + CHECKSUM_BYTES))
                    m.d.sync += checksum.eq(Cat(checksum[8:], self.i.p.byte))
                    with m.If(length < HEADER_BYTES):
                        m.d.sync += header.eq(Cat(header.as_value()[8:], self.i.p.byte))
                    with m.Elif(length < job_end):
                        m.d.sync += job.eq(Cat(job.as_value()[8:], self.i.p.byte))
                with m.Elif(self.i.valid & self.i.p.intact & (length >= _EMPTY)):
                    m.next = "decide"
                with m.Elif(self.i.valid):
                    m.d.comb += self.rejected.eq(length != 0)
                    m.d.sync += length.eq(0)

            with m.State("decide"):
                m.d.sync += length.eq(0)
                m.next = "reply"
                identify = header.kind == MessageType.IDENTIFY
                with m.If(header.version != messages.VERSION):
                    refuse(Refusal.UNKNOWN_VERSION)
                with m.Elif(~identify & ~Cat(is_kind.values()).any()):
                    refuse(Refusal.UNKNOWN_KIND)
                with m.Elif(length != Mux(identify, _EMPTY, job_end + CHECKSUM_BYTES)):
                    refuse(Refusal.WRONG_LENGTH)
                with m.Elif(identify):
                    m.d.sync += own_reply.eq(MessageType.IDENTITY)
                with m.Elif(Cat(Const(0, 1), *padding).any()):
                    refuse(Refusal.TOO_WIDE)
                with m.Else():
                    m.next = "start"

            with m.State("start"):
                with m.If(repeats.held & repeats.is_repeat):
                    repeats.send_again()
                    m.next = "receive"
                with m.Elif(repeats.held):
                    m.d.comb += core.response.ready.eq(1)
                    repeats.forget()
                with m.Elif(jobs.empty | ~repeats.changes_state):
                    m.d.comb += [core.request.valid.eq(1), starts.eq(core.request.ready)]
                    with m.If(core.request.ready):
                        repeats.start()
                        m.next = "receive"

            with m.State("reply"):
                m.d.comb += asks_reply.eq(all_answered)
                with m.If(replied & all_answered):
                    m.next = "receive"

        m.d.comb += self.busy.eq(self.i.valid | ~fsm.ongoing("receive") | ~all_answered)
        return m

    def _answer(
        self,
        m: Module,
        jobs: Jobs,
        repeats: Repeats,
        all_answered: Value,
        asked: Value,
        header: Any,
        own_reply: Value,
        refusal: Value,
    ) -> Value:
        """Send the oldest job's product, or the reply that is ``asked`` for. Return its end."""
        response, kind, ends = self._core.response, Signal(8), Signal()
        has_cores = len(self._core.answering) > 1
        tag = Mux(all_answered, header.tag, jobs.tag) if has_cores else header.tag
        is_due = response.valid & ~repeats.held
        product: Any = MessageType.PRODUCT
        if self._identity.hash:  # That core runs one job at a time, so the header is still its.
            is_full = header.kind >= MessageType.FULL_COMMAND
            product = Mux(is_full, MessageType.FULL_PRODUCT, product)
        position = self._reply(m, tag, kind, refusal, jobs.cycles)
        with m.FSM(name="answering"):
            with m.State("wait"):
                m.d.comb += self.answered.eq(is_due)
                m.d.sync += [position.eq(0), kind.eq(Mux(asked, own_reply, product))]
                with m.If(asked | is_due):
                    m.next = "fetch"
            with m.State("fetch"):
                m.next = "choose"
            with m.State("choose"):
                m.next = "send"
            with m.State("send"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.d.sync += position.eq(position + 1)
                    m.next = "fetch"
                    with m.If(self.o.p.last):
                        # The core has held its answer until now, which saves a copy of it.
                        m.d.comb += ends.eq(1)
                        with m.If(repeats.keeps):
                            repeats.hold()
                        with m.Else():
                            m.d.comb += response.ready.eq(1)
                        m.next = "wait"
        return ends

    def _reply(self, m: Module, tag: Value, kind: Value, refusal: Value, cycles: Value) -> Signal:
        """Drive ``o.payload`` with the reply's byte at a position, two cycles after it is set."""
        products = dict(map(self._identity.reply_to, self._identity.requests))
        header, product = Signal(HEADER), Signal(max(products.values(), key=lambda p: p.size))
        m.d.comb += [header.version.eq(messages.VERSION), header.kind.eq(kind), header.tag.eq(tag)]
        m.d.comb += product.cycles.eq(cycles)
        for name, _ in self._core.response.p.shape():
            m.d.comb += product[name].eq(self._core.response.p[name])

        identity = bytes(HEADER_BYTES) + self._identity.encode()
        m.submodules.identity = rom = memory.Memory(shape=8, depth=len(identity), init=identity)
        text = rom.read_port()
        live = Cat(header, product)
        sizes = {
            MessageType.IDENTITY: len(identity),
            **{reply: HEADER_BYTES + body.size // 8 for reply, body in products.items()},
            MessageType.REFUSAL: HEADER_BYTES + 1,
        }
        position = Signal(range(max(sizes.values())))
        live_byte, in_header = Signal(8), Signal()
        m.d.comb += text.addr.eq(position)
        m.d.sync += [
            live_byte.eq(live.word_select(position[: (len(live) // 8).bit_length()], 8)),
            in_header.eq(position < HEADER_BYTES),
        ]
        bodies = {
            MessageType.IDENTITY: text.data,
            **dict.fromkeys(products, live_byte),
            MessageType.REFUSAL: refusal,
        }
        with m.Switch(kind):
            for reply, body in bodies.items():
                with m.Case(reply):
                    m.d.sync += self.o.p.byte.eq(Mux(in_header, live_byte, body))
                    m.d.sync += self.o.p.last.eq(position == sizes[reply] - 1)
        return position
