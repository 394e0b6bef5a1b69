"""A core behind the register map, on a port that no bus has shaped yet."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetSignal, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from ...designs.plan import Plan
from ...protocol.codes import Status
from ...protocol.operation import SlotRole
from ...protocol.schema import REQUEST
from ...rtl.fanout import Fanout
from ...rtl.logic import delay, first_of, named, one_of
from ..reset import ResetWiper
from ..vault.pins import connect_pins, sealing_pins
from ..whole import processors
from . import register_map as rm
from .identification import identification
from .own_map import command_register
from .ownership import keep_ticket, operands_lost
from .window import WindowedCore, has_window

ACCESS = wiring.Signature(
    {
        "valid": Out(1),
        "write": Out(1),
        "address": Out(rm.ADDRESS_BITS - 2),
        "data": Out(32),
        "strobes": Out(4),
        "reply": In(32),
        "error": In(1),
    }
)
"""An access to a word is given for one cycle, and another may follow at once, unless both write.
``reply`` and ``error`` answer it in the next cycle. At every other time ``reply`` is 0, and
``error`` is high."""


class Registers(wiring.Component):
    """An access that is an error changes nothing, and reads as 0.

    Operands cannot be read back, and are zeroed as the core takes them. Results are not copied:
    the core holds its response until ``done`` is cleared or the next command is given.

    If jobs overlap, a command may ``queue``. It is then busy only until the core has taken it, and
    leaves the earlier results alone. They are shown one by one, each when the last is dismissed.

    An access is decoded into a register for each word that it may read or write. Those select the
    reply and enable the writes. All that steers the core or a whole operand is a register too.

    Attributes
    ----------
    status : the register ``STATUS``. It shows a write two cycles after the access.
    refusal : for a cycle, the code with which a command is refused before it reaches the core.

    Ports
    -----
    access : In(``ACCESS``)
    irq : Out(1)
    The core's ``sealing_pins``.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._command = command_register(plan)
        layout = (rm.STATUS if plan.has_several_curves else rm.STATUS.without("several")).layout
        at_reset = {"extra_cores": plan.design.cores - 1, "busy": has_window(plan)}
        at_reset |= {"form": rm.FORMS.index(plan.curve.form), "queues": self._queues}
        at_reset |= {"several": True} if plan.has_several_curves else {}
        self.status = Signal(layout, name="status", init=at_reset)
        self.refusal = Signal(len(self.status.code), name="refusal")
        super().__init__({"access": In(ACCESS), "irq": Out(1), **sealing_pins(plan)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        window = WindowedCore(self._plan) if has_window(self._plan) else None
        m.submodules.core = core = window or processors(self._plan)
        connect_pins(m, self, core)
        access, fields = self.access, _members(core)
        command, control = Signal(self._command.layout), Signal(rm.CONTROL.layout)
        # While `showing`, the status is that of the core's response, and not of a refusal.
        showing, status = Signal(), self.status
        numbers = {
            r: Signal(-(-fields[r.name] // 32) * 32, name=f"operand_{r.name}", reset_less=True)
            for r in rm.OPERANDS
            if r.name in fields
        }
        operands = {register.name: number for register, number in numbers.items()}
        m.d.comb += self.irq.eq(status.done & control.interrupt)

        def decoded(name: str, condition: Value) -> Signal:
            """Whether there was an access in the cycle before, and this held for it."""
            register = Signal(name=name)
            m.d.sync += register.eq(access.valid & condition)
            return register

        def at(register: rm.Register, word: int = 0) -> Value:
            return access.address == register.address // 4 + word

        def within(values: Mapping[rm.Register, Any]) -> Value:
            words = (r.address // 4 + i for r, v in values.items() for i in range(len(_words(v))))
            return access.address.matches(*words)

        ticket, shows_ticket = (
            Signal(32, name="ticket", reset_less=True),
            Signal(name="shows_ticket"),
        )
        readable = {each: Const(word, 32) for each, word in identification(self._plan).items()}
        readable |= {rm.STATUS: status, rm.CONTROL: control}
        readable[rm.TICKET] = ticket
        outputs = {f"out_{name}": core.response.p[name] for name, _ in core.response.p.shape()}
        results = {r: outputs[r.name] for r in rm.RESULTS if r.name in outputs}
        readable |= results
        reads = dict.fromkeys(readable, ~access.write) | {rm.TICKET: ~access.write & shows_ticket}
        if self._queues:  # A later command's response may be waiting behind a refusal.
            is_shown = showing
            if _excesses(core, operands):
                is_shown &= status.code != rm.TOO_WIDE
            reads |= dict.fromkeys(results, ~access.write & is_shown)
        replies = [
            (decoded(f"reads_{register.name}_{i}", reads[register] & at(register, i)), word)
            for register, value in readable.items()
            for i, word in enumerate(_words(value))
        ]
        if window:
            gives = ~access.write & window.is_result & showing & ~status.code.any()
            replies.append((decoded("reads_result", gives), window.word))
        m.d.comb += access.reply.eq(one_of(replies))

        lanes = Cat(strobe.replicate(8) for strobe in access.strobes)
        given = named(m, "given", access.data & lanes)
        # It may be part of a secret, so it is kept no longer than it is needed.
        written, strobes = Signal(32, name="written"), delay(m, access.strobes, "strobes")
        m.d.sync += written.eq(Mux(access.valid, given, 0))
        # The operands lie all over the chip, so a write takes a further cycle to reach one.
        stored = delay(m, written, "stored")
        takes_operands = named(m, "takes_operands", ~status.busy)
        for register, number in numbers.items():
            for i, word in enumerate(_words(number)):
                selected = decoded(f"writes_{register.name}_{i}", access.write & at(register, i))
                enables = Mux(selected & takes_operands, strobes, 0)
                for byte, enable in enumerate(delay(m, enables, f"stores_{register.name}_{i}")):
                    with m.If(enable):
                        m.d.sync += word.word_select(byte, 8).eq(stored.word_select(byte, 8))

        stray_bits = named(m, "stray_bits", (given & self.reserved).any())
        is_command = named(m, "is_command", at(rm.COMMAND) & ~stray_bits)
        settings = at(rm.STATUS) | at(rm.CONTROL)
        is_readable = within(readable) | window.is_result if window else within(readable)
        always = decoded("always_allowed", Mux(access.write, settings, is_readable))
        is_operand = within(numbers) | window.is_operand if window else within(numbers)
        writes_operand, drops = decoded("operand_allowed", access.write & is_operand), Const(0)
        if window:
            m.d.comb += [window.address.eq(access.address), window.data.eq(written)]
            writes_row = writes_operand
            if numbers:
                writes_row = decoded("writes_row", access.write & window.is_operand)
            m.d.comb += window.lanes.eq(Mux(writes_row & takes_operands, strobes, 0))
            drops = writes_operand & self._wait_for_wipe(m, window, status)
        writes_ticket = decoded("writes_ticket", access.write & at(rm.TICKET))
        if_idle = (
            writes_operand | writes_ticket | decoded("command_allowed", access.write & is_command)
        )
        m.d.comb += access.error.eq(~always & (~if_idle | status.busy))

        writes_low_byte = access.write & access.strobes[0]
        with m.If(decoded("writes_control", writes_low_byte & at(rm.CONTROL))):
            m.d.sync += [control[n].eq(rm.CONTROL.layout(written)[n]) for n in rm.CONTROL.fields]
        takes_command = named(m, "takes_command", ~status.busy)
        starts = decoded("writes_command", writes_low_byte & is_command) & takes_command
        m.d.comb += shows_ticket.eq(
            keep_ticket(m, ticket, writes_ticket & takes_command, written, starts)
        )
        clears_done = access.write & at(rm.STATUS) & rm.STATUS.layout(given).done
        supersedes = starts & ~rm.COMMAND.layout(written).queue if self._queues else starts
        dismisses = supersedes | decoded("clears_done", clears_done) & status.done
        with m.If(starts):
            m.d.sync += [command.eq(written), status.busy.eq(1)]
        begun = {
            r.name: decoded(f"begins_{r.name}", access.write & at(r)) & takes_operands
            for r in rm.OPERANDS
            if r.name in self._plan.request_fields
        }
        ends = Signal(name="ends")
        lost = operands_lost(m, self._plan, command, begun, drops, ends)
        if window:  # The window zeroes a refused command's operands, so it also does the refusing.
            m.d.comb += window.lost.eq(lost)
            lost = Const(0)
        dismisses = named(m, "dismisses", dismisses)
        m.d.comb += ends.eq(
            self._run(m, core, starts, dismisses, showing, command, operands, lost, status)
        )
        return m

    @staticmethod
    def _wait_for_wipe(m: Module, core: WindowedCore, status: Any) -> Value:
        """Stay busy after a reset until the core has wiped its RAM, which would undo any write.

        Return whether it is still doing so.
        """
        wiping = Signal(init=1)
        with m.If(wiping & core.request.ready):
            m.d.sync += [wiping.eq(0), status.busy.eq(0)]
        return wiping

    @property
    def reserved(self) -> int:
        """A mask of the bits that a command may not have."""
        known = (b for name, b in self._command.fields.items() if name != "queue" or self._queues)
        return ~sum((1 << bits.width) - 1 << bits.offset for bits in known)

    @property
    def _queues(self) -> bool:
        return self._plan.design.overlaps_jobs

    def _run(
        self,
        m: Module,
        core: ResetWiper | WindowedCore,
        starts: Value,
        dismisses: Value,
        showing: Signal,
        command: Any,
        numbers: Mapping[str, Signal],
        lost: Value,
        status: Any,
    ) -> Value:
        """Check a command, put it to the core or refuse it, zero its operands, and end it.

        One that does not queue first discards the earlier responses, so the next is its own. A
        refusal waits for its place among them. Return whether a command is passed on or refused.
        """
        request, response, fields = core.request, core.response, _members(core)
        given = {
            **numbers,
            **{name: command[name] for name in REQUEST if name in self._command.fields},
        }
        m.d.comb += [request.p[name].eq(given[name]) for name in fields]
        zeroing = Signal(reset_less=True)
        overflows = [
            delay(m, excess.any() & ~zeroing, f"overflows_{name}")
            for name, excess in _excesses(core, numbers).items()
        ]
        too_wide = Cat(Const(0, 1), *overflows).any()
        for clear in self._plan.operations.with_role(SlotRole.CLEARS):
            too_wide &= command.op != clear.code  # Nothing that is half written may hold that up.
        lacking = Cat(Const(0, 1), *(v for name, v in given.items() if name not in fields)).any()
        rides = Const(0)
        if self._queues and overflows:
            rides = named(m, "rides", too_wide & self._may_ride(command) & ~lacking & ~lost)
            too_wide &= ~rides
        reasons = [
            (named(m, "too_wide", too_wide), rm.TOO_WIDE),
            (named(m, "lacking", lacking), int(Status.UNSUPPORTED)),
            (lost, int(Status.FAULT)),
        ]
        is_refused = Cat(holds for holds, _ in reasons).any()

        queued, most = command.queue if self._queues else Const(0), self._plan.most_owed
        owed = Signal(range(most + 1))  # responses that have yet to be shown
        checking, refusal = Signal(), self.refusal
        is_alone = ~owed.any() & ~status.done if self._queues else Const(1)
        m.d.sync += refusal.eq(0)
        with m.If(starts):
            m.d.sync += checking.eq(1)
        with m.Elif(checking & (is_alone | queued & ~is_refused)):
            m.d.sync += [
                checking.eq(0),
                request.valid.eq(~is_refused),
                refusal.eq(first_of(m, reasons)),
            ]
        with m.If(accepted := request.valid & request.ready):
            m.d.sync += request.valid.eq(0)

        is_free = ~status.done & ~response.ready & ~starts if self._queues else Const(1)
        arrives = named(m, "arrives", owed.any() & response.valid & is_free)
        discards = arrives & checking & ~queued if self._queues else Const(0)
        m.d.sync += [
            owed.eq(owed + accepted - arrives),
            response.ready.eq(dismisses & showing | discards),
        ]
        if self._queues:
            m.d.sync += status.owes.eq(owed.any() | accepted)
        with m.If(dismisses):
            m.d.sync += [status.done.eq(0), status.code.eq(0), showing.eq(0)]
        with m.If(refusal.any() | arrives & ~discards):
            m.d.sync += [status.done.eq(1), showing.eq(arrives)]
            m.d.sync += status.code.eq(response.p.status | refusal)
        if self._queues and overflows:
            m.submodules.riders = riders = SyncFIFO(width=1, depth=most)
            m.d.comb += [riders.w_en.eq(accepted), riders.w_data.eq(rides), riders.r_en.eq(arrives)]
            with m.If(arrives & ~discards & riders.r_data):
                m.d.sync += status.code.eq(rm.TOO_WIDE)
        with m.If(refusal.any() | Mux(queued, accepted, arrives & ~discards)):
            m.d.sync += status.busy.eq(0)

        zeroing_soon = named(m, "zeroing_soon", accepted | refusal.any() | ResetSignal())
        m.d.sync += zeroing.eq(zeroing_soon)
        for name, number in numbers.items():
            fanout = Fanout(len(number), self._plan.target)
            for bits, zeroes in fanout.copies(m, f"zeroing_{name}", zeroing, zeroing_soon):
                with m.If(zeroes):
                    m.d.sync += number[bits].eq(0)
        return accepted | refusal.any()

    def _may_ride(self, command: Any) -> Value:
        """Whether a command with too wide a number is run all the same, and its results hidden.

        To refuse it at once would split a batch, and so let its data delay other jobs. Only a
        queued one that changes no key and no message does so.
        """
        operations = self._plan.operations
        harmless = (
            each
            for each in operations.public
            if not each.reads_message and (each.slot.reads or each.slot is SlotRole.NONE)
            if each.results or not each.script
        )
        return command.queue & command.op.matches(*operations.codes_of(harmless))


def _members(core: ResetWiper | WindowedCore) -> dict[str, int]:
    """The members of the core's requests, with their widths."""
    return {name: field.width for name, field in core.request.p.shape()}


def _excesses(core: ResetWiper | WindowedCore, numbers: Mapping[str, Signal]) -> dict[str, Value]:
    """For each operand whose words have more bits than the core takes, those bits."""
    fields = _members(core)
    return {name: n[fields[name] :] for name, n in numbers.items() if len(n) > fields[name]}


def _words(value: Any) -> list[Value]:
    bits = Value.cast(value)
    return [bits[start : start + 32] for start in range(0, len(bits), 32)]
