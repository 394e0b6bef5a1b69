"""Gathers requests into batches."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...compiler.batch import KEEPING_CYCLES, gathering_cycles
from ...compiler.microcode import Program
from ...protocol.operation import SlotRole
from ...rtl.fanout import Fanout
from ...rtl.logic import delay, held, index_width, named, one_of, widened
from ...rtl.rams import lut_ram
from ...units.batch.inputs import filing_layout


class Intake(wiring.Component):
    """Keeps a request in registers, and then files its operands one by one, for the next batch.

    That batch is *due* when it is full, when a request for another operation is waiting, or when
    no job has joined it for ``gathering_cycles``. It goes on taking jobs until it starts. So who
    shares a batch, and when that runs, depends only on the requests' ``op`` and on when they come.

    A wipe would take the operands of the next batch too. So after a reset or a request to clear, no
    request is taken until ``wiped``.

    Ports
    -----
    request : In(stream of the program's ``datapath_fields``)
    capture, capture_k, and both with ``_soon`` : In(1), as a datapath has them.
    is_empty, is_empty_soon : Out(1), no request is being kept, so the registers may follow.
    due : Out(1)
    takes : In(1), the batch starts. Only while it is due.
    wiped : In(1), a wipe has ended.
    filing, bank : Out, for ``QueuedInputs``.
    jobs, op : Out, of the batch that was taken last.
    lane : In, and ``asked`` : Out, that lane's ``op`` and ``infinity``, a cycle later.
    """

    def __init__(self, program: Program, target: str) -> None:
        self._program, self._target, context = program, target, program.context
        controls = ["capture", "capture_soon", "capture_k", "capture_k_soon", "takes", "wiped"]
        outputs: dict[str, Any] = dict.fromkeys(("is_empty", "is_empty_soon", "due", "bank"), 1)
        outputs |= {"filing": filing_layout(len(program.inputs), context)}
        outputs |= {"jobs": range(context.lanes + 1), "op": context.operations.asked["op"]}
        super().__init__(
            {
                "request": In(stream.Signature(data.StructLayout(program.datapath_fields))),
                **dict.fromkeys(controls, In(1)),
                "lane": In(index_width(context.lanes)),
                **{name: Out(shape) for name, shape in outputs.items()},
                "asked": Out(context.asked_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, program, request = Module(), self._program, self.request
        context = program.context
        accepted = named(m, "accepted", request.valid & request.ready)
        op, infinity = (
            held(m, name, request.p[name], self.is_empty) if program.has_opcodes else Const(0, 1)
            for name in ("op", "infinity")
        )
        keeping = Signal(KEEPING_CYCLES - 2, name="keeping")  # A bit travels up each of these.
        filing = Signal(len(program.inputs) + 1, name="filing")
        count, gathered = Signal.like(self.jobs, name="count"), Signal.like(op, name="gathered")
        waits, fits, is_kept = Signal(name="waits"), Signal(name="fits"), Signal(name="is_kept")
        files = named(m, "files", waits & fits & ~self.takes)
        m.d.comb += [
            self.is_empty.eq(~is_kept),
            self.is_empty_soon.eq(~accepted & (~is_kept | filing[-1])),
        ]
        m.d.sync += [
            is_kept.eq(~self.is_empty_soon),
            keeping.eq(Cat(accepted, keeping)),
            waits.eq(keeping[-1] | waits & ~files),
            fits.eq(~count.any() | (op == gathered) & (count != context.lanes)),
            filing.eq(Cat(files, filing)),
        ]
        self._file(m, files, filing, count)
        with m.If(filing[-1]):
            m.d.sync += [count.eq(count + 1), gathered.eq(op)]
        with m.If(self.takes):
            m.d.sync += [
                count.eq(0),
                self.jobs.eq(count),
                self.op.eq(gathered),
                self.bank.eq(~self.bank),
            ]

        patience = Signal(range(gathering_cycles(context) + 1), name="patience")
        m.d.sync += patience.eq(
            Mux(filing[-1], gathering_cycles(context), patience - patience.any())
        )
        is_closed = ~patience.any() | (count == context.lanes) | waits & ~fits
        m.d.sync += self.due.eq(count.any() & is_closed & ~files & ~filing.any() & ~self.takes)

        clears = context.operations.codes_of(context.operations.with_role(SlotRole.CLEARS))
        awaits_wipe = Signal(name="awaits_wipe", init=1)
        m.d.sync += awaits_wipe.eq(keeping[0] & op.matches(*clears) | awaits_wipe & ~self.wiped)
        m.d.comb += request.ready.eq(~is_kept & ~awaits_wipe)
        self._keep_infinity(m, infinity, count, filing[0])
        return m

    def _file(self, m: Module, files: Value, filing: Value, lane: Value) -> None:
        """Drive ``filing``. A member's word is chosen in the cycle of its bit of ``filing``."""
        members, word, choices = self._program.inputs, self.filing.word, []
        soon = Cat(files, filing)
        for i, name in enumerate(members):
            value = self.request.p[name]
            kept = Signal(len(value), name=f"kept_{name}", reset_less=True)
            own = (
                (self.capture_k, self.capture_k_soon)
                if name == "k"
                else (self.capture, self.capture_soon)
            )
            Fanout(len(kept), self._target).enable(m, f"keeps_{name}", *own, kept, value)
            copies = Fanout(len(word), self._target).copies(m, f"files_{name}", filing[i], soon[i])
            choices.append(
                [(is_filed, widened(kept, len(word))[bits]) for bits, is_filed in copies]
            )
        m.d.comb += word.eq(Cat(one_of(each) for each in zip(*choices, strict=True)))
        m.d.comb += [
            self.filing.valid.eq(filing[:-1].any()),
            self.filing.member.eq(one_of([(filing[i], i) for i in range(len(members))])),
            self.filing.lane.eq(lane),
        ]

    def _keep_infinity(self, m: Module, infinity: Value, lane: Value, writes: Value) -> None:
        """Drive ``asked``. The lanes of a batch share their ``op``, but not their ``infinity``."""
        if not self._program.has_opcodes:
            return
        lanes = self._program.context.lanes
        m.submodules.infinities = words = lut_ram(len(infinity), 2 * lanes)
        write, read = words.write_port(), words.read_port(domain="comb")
        m.d.comb += [
            write.addr.eq(Cat(~self.bank, lane)),
            write.data.eq(infinity),
            write.en.eq(writes),
        ]
        m.d.comb += read.addr.eq(Cat(self.bank, self.lane))
        # A lane with no job has a word that may never have been written.
        asked = Cat(self.op, Mux(self.lane < self.jobs, read.data, 0))
        m.d.comb += self.asked.eq(delay(m, asked, "asked"))
