"""A core behind the register map, on a port that no bus has shaped yet."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...designs.plan import Plan
from ...model.curve_file import fingerprint
from ...protocol.opcodes import Opcode, Status
from ...rtl.logic import mux_tree, named
from ..processor import Processor
from . import register_map as rm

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
"""An access to a word takes one cycle, in which ``reply`` and ``error`` answer it."""


class Registers(wiring.Component):
    """An access that is an error changes nothing, and reads as 0.

    Operands cannot be read back, and are zeroed as the core takes them. Results are not copied:
    the core holds its response until ``done`` is cleared or the next command is given.

    Ports
    -----
    access : In(``ACCESS``)
    irq : Out(1)
    """

    access: In(ACCESS)
    irq: Out(1)

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = core = Processor(self._plan.program, self._plan.target)
        access, request, response = self.access, core.request, core.response
        fields = self._plan.program.request_fields
        lanes = Cat(strobe.replicate(8) for strobe in access.strobes)
        written = named(m, "written", access.data & lanes)
        command, control = Signal(rm.COMMAND.layout), Signal(rm.CONTROL.layout)
        status = Signal(rm.STATUS.layout)
        pending, running, refusal = Signal(), Signal(), Signal(len(status.code))

        m.d.comb += [
            status.done.eq(~pending & (response.valid | refusal.any())),
            status.busy.eq(pending | running & ~response.valid),
            status.code.eq(Mux(pending, 0, response.p.status | refusal)),
            self.irq.eq(status.done & control.interrupt),
        ]

        numbers = {
            r.name: Signal(-(-fields[r.name] // 32) * 32, name=f"operand_{r.name}")
            for r in rm.OPERANDS
            if r.name in fields
        }
        given = numbers | {name: command[name] for name in rm.COMMAND.fields}
        m.d.comb += [request.p[name].eq(given[name]) for name in fields]
        too_wide = Cat(Const(0, 1), *(word[fields[name] :] for name, word in numbers.items())).any()
        too_wide &= command.op != Opcode.CLEAR  # Nothing that is half written may hold that up.
        lacking = Cat(Const(0, 1), *(v for name, v in given.items() if name not in fields)).any()

        # The last response goes first, so that `done` can only be the new command's.
        starts = named(m, "starts", pending & ~response.valid)
        m.d.comb += [response.ready.eq(pending), request.valid.eq(starts & ~too_wide & ~lacking)]
        with m.If(response.valid):
            m.d.sync += running.eq(0)
        with m.If(starts & (request.ready | ~request.valid)):
            m.d.sync += [
                pending.eq(0),
                running.eq(request.valid),
                *(n.eq(0) for n in numbers.values()),
            ]
            m.d.sync += refusal.eq(
                Mux(too_wide, rm.TOO_WIDE, Mux(lacking, int(Status.UNSUPPORTED), 0))
            )

        readable = self._identification() | {rm.STATUS: status, rm.CONTROL: control}
        readable |= {r: response.p[r.name.removeprefix("out_")] for r in rm.RESULTS}
        hits = {register: self._hits(m, register, value) for register, value in readable.items()}
        for register, value in readable.items():
            with m.If(hits[register] & ~access.write):
                m.d.comb += access.reply.eq(mux_tree(access.address, _words(value)))

        def writes(register: rm.Register, value: Any, allowed: Any = 1) -> Value:
            accepted.append(self._hits(m, register, value) & allowed)
            return access.valid & access.write & accepted[-1]

        accepted: list[Value] = []
        reserved = ~sum((1 << bits.width) - 1 << bits.offset for bits in rm.COMMAND.fields.values())
        with m.If(
            writes(rm.COMMAND, command, ~status.busy & (written & reserved == 0))
            & access.strobes[0]
        ):
            m.d.sync += [command.eq(written), pending.eq(1), refusal.eq(0)]
        with m.If(writes(rm.STATUS, status) & rm.STATUS.layout(written).done & status.done):
            m.d.comb += response.ready.eq(1)
            m.d.sync += refusal.eq(0)
        with m.If(writes(rm.CONTROL, control) & access.strobes[0]):
            m.d.sync += control.interrupt.eq(rm.CONTROL.layout(written).interrupt)
        for register in (r for r in rm.OPERANDS if r.name in numbers):
            number = numbers[register.name]
            selected = named(m, f"writes_{register.name}", writes(register, number, ~status.busy))
            index = access.address[: (register.words - 1).bit_length()]
            for byte in range(len(number) // 8):
                with m.If(selected & (index == byte // 4) & access.strobes[byte % 4]):
                    m.d.sync += number.word_select(byte, 8).eq(access.data.word_select(byte % 4, 8))
        m.d.comb += access.error.eq(
            ~Mux(access.write, Cat(accepted).any(), Cat(hits.values()).any())
        )
        return m

    def _identification(self) -> dict[rm.Register, Any]:
        curve = self._plan.curve
        config = {"field_bits": curve.field.m, "order_bits": curve.order.bit_length()}
        config |= {"binary": curve.field.kind == "binary", "normal_basis": bool(self._plan.basis)}
        config["entropy_words"] = self._plan.program.request_fields.get("entropy", 0) // 32
        constants = {
            rm.ID: rm.IDENTIFICATION,
            rm.CONFIG: data.Const.as_bits(rm.CONFIG.layout.const(config)),
            rm.OPERATIONS: sum(1 << opcode for opcode in self._plan.opcodes),
            rm.CURVE: fingerprint(curve),
        }
        return {register: Const(value, 32) for register, value in constants.items()}

    def _hits(self, m: Module, register: rm.Register, value: Any) -> Value:
        """Whether the address is that of one of the value's words."""
        first, address = register.address // 4, self.access.address
        within = address < first + len(_words(value))
        if first:  # Linters object to a comparison that cannot fail.
            within = (address >= first) & within
        return named(m, f"at_{register.name}", within)


def _words(value: Any) -> list[Value]:
    bits = Value.cast(value)
    return [bits[start : start + 32] for start in range(0, len(bits), 32)]
