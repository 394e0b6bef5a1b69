"""Several processors behind one pair of streams."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from ..designs.plan import Plan
from ..protocol.operation import SlotRole
from ..rtl.fanout import Fanout
from ..rtl.logic import named, one_of
from .batch.processor import BatchProcessor
from .keys import KeyStore, sealing_signature
from .processor import Processor
from .serial.ports import PortedCore
from .streams import ProcessorStreams, stream_members


def cluster_or_processor(plan: Plan) -> "ProcessorStreams | PortedCore | Cluster":
    """As many processors as the plan has, behind one pair of streams."""
    return Cluster(plan) if plan.design.cores > 1 else _processor(plan)


def _processor(plan: Plan, *, shares_keys: bool = False) -> ProcessorStreams | PortedCore:
    if plan.design.is_serial:
        return PortedCore(plan)
    kind = BatchProcessor if plan.design.is_batched else Processor
    return kind(plan.program, plan.target, shares_keys=shares_keys)


class Cluster(wiring.Component):
    """Gives requests to its processors in turn, and takes their responses in the same order.

    So a short job waits for a long one before it, and which processor runs a job depends only on
    how many came before. Its streams keep the rules of a single processor's.

    There is one key store. A request to clear waits until every processor is idle, and then goes
    to all of them. No other request is taken until it has been answered.

    Attributes
    ----------
    answering : a bit for each processor, high while that offers a response.
    muted : a signal that zeroes every processor's response while it is high.

    Ports
    -----
    request, response, sealing : as a processor with its own key store has them.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan, program = plan, plan.program
        self._cores = [_processor(plan, shares_keys=True) for _ in range(plan.design.cores)]
        self.answering = Cat(core.response.valid for core in self._cores)
        self.muted = Signal(name="muted")
        members = stream_members(program)
        if plan.operations.lends_keys:
            members["sealing"] = Out(sealing_signature(program.context))
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        cores, request, response = self._cores, self.request, self.response
        for number, core in enumerate(cores):
            m.submodules[f"core_{number}"] = core
            m.d.comb += core.muted.eq(self.muted)
        taking, giving = (Signal(len(cores), name=name, init=1) for name in ("taking", "giving"))
        with m.If(request.valid & request.ready):
            m.d.sync += taking.eq(taking.rotate_left(1))
        giving_soon = Mux(response.valid & response.ready, giving.rotate_left(1), giving)
        m.d.sync += giving.eq(giving_soon)

        idle = named(m, "idle", Cat(core.request.ready for core in cores))
        clearing = Signal()
        if self._plan.program.has_slots:
            offers, payload = self._with_keys(m, idle, taking, clearing)
        else:
            offers, payload = Mux(request.valid, taking, 0), request.payload
            m.d.comb += request.ready.eq((idle & taking).any())
        for core, offered, gives in zip(cores, named(m, "offers", offers), giving, strict=True):
            m.d.comb += [core.request.valid.eq(offered), core.request.payload.eq(payload)]
            m.d.comb += core.response.ready.eq(response.ready & (gives | clearing))
        m.d.comb += [
            response.valid.eq((self.answering & giving).any()),
            response.payload.eq(self._given(m, giving, giving_soon)),
        ]
        return m

    def _given(self, m: Module, giving: Value, giving_soon: Value) -> Value:
        """The response of the processor whose turn it is.

        The copies of ``giving`` miss a reset by a cycle, in which every response is zero.
        """
        payloads = [Value.cast(core.response.payload) for core in self._cores]
        fanout = Fanout(len(payloads[0]), self._plan.target)
        return Cat(
            one_of([(on, payload[bits]) for on, payload in zip(turn, payloads, strict=True)])
            for bits, turn in fanout.copies(m, "giving", giving, giving_soon)
        )

    def _with_keys(
        self, m: Module, idle: Value, taking: Value, clearing: Signal
    ) -> tuple[Value, Value]:
        """Pass requests through the key store. Return who is offered one, and its payload."""
        program, request = self._plan.program, self.request
        (clear,) = self._plan.operations.with_role(SlotRole.CLEARS)
        keys = KeyStore(program, self._plan.target)
        m.submodules.keys = keys
        if self._plan.operations.lends_keys:
            wiring.connect(m, wiring.flipped(self.sealing), keys.sealing)
        all_idle = named(m, "all_idle", idle.all() & self._owes_nothing(m, keys))
        waiting = Signal()  # A request to clear has been taken, and not yet passed on.
        is_open = named(m, "is_open", (idle & taking).any() & ~waiting & ~clearing)
        clears = named(m, "clears", waiting | (request.payload.op == clear.code))
        offered = named(m, "offered", waiting | request.valid & is_open)
        m.d.comb += [
            request.ready.eq(is_open & keys.i.ready),
            keys.i.valid.eq(offered & (~clears | all_idle)),
            keys.i.payload.eq(request.payload),
            keys.o.ready.eq(1),
        ]
        with m.If(waiting):
            m.d.comb += keys.i.payload.op.eq(clear.code)
        with m.If(offered & clears & keys.i.ready):
            m.d.sync += [waiting.eq(~all_idle), clearing.eq(all_idle)]
        with m.Elif(self.response.valid & self.response.ready):
            m.d.sync += clearing.eq(0)

        # The key follows its request, by when the turn has passed on. Zeros go to every processor.
        for core, took in zip(self._cores, taking.rotate_right(1), strict=True):
            m.d.comb += core.key_soon.eq(keys.zeros_soon | keys.key_soon & took)
            m.d.comb += core.zeros_soon.eq(keys.zeros_soon)
            if program.context.hardening:
                m.d.comb += core.upset.eq(keys.upset)
        return Mux(keys.o.valid, taking | clears.replicate(len(taking)), 0), keys.o.payload

    def _owes_nothing(self, m: Module, keys: KeyStore) -> Value:
        """Whether every job has been answered. A batch's processor is ready long before that."""
        if not self._plan.design.is_batched:
            return Const(1)
        owed, response = Signal(range(self._plan.most_owed + 1), name="owed"), self.response
        m.d.sync += owed.eq(
            owed + (keys.i.valid & keys.i.ready) - (response.valid & response.ready)
        )
        return ~owed.any()
