"""The registers, the units, and the multiplexers between them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..compiler.microcode import Program
from ..ir.functions import Multiply
from ..protocol.schema import ASKED
from ..rtl.fanout import Fanout
from ..rtl.logic import delay, widened
from ..rtl.lookahead import Lookahead
from ..rtl.parity import next_upset
from .register_file import FlipFlopFile, RamFile
from .selector import Multiplexer
from .sequencer import ControlField, control_layout


def connect_unit(
    m: Module, name: str, component: Any, offered: Mapping[str, Value], outputs: Any
) -> Value | None:
    """Wire a unit to those inputs that it has, and to the ``outputs``. Return its result."""
    pins = component.signature.members
    for pin, member in pins.items():
        if member.flow == In and pin in offered:
            m.d.comb += getattr(component, pin).eq(offered[pin])
        elif pin.startswith("response_"):
            m.d.comb += outputs[pin.removeprefix("response_")].eq(getattr(component, pin))
    if "result" not in pins:
        return None
    component.result.name = f"{name}_result"
    return component.result


def unit_fields(program: Program, components: Mapping[str, Any]) -> dict[str, ControlField]:
    """The control fields for those of ``start``, ``wipe`` and ``mode`` that each unit has."""
    fields: dict[str, ControlField] = {}
    for name, used in program.units.items():
        pins = components[name].signature.members
        fields |= {f"{name}_{pin}": ControlField(1) for pin in ("start", "wipe") if pin in pins}
        if "mode" in pins:
            modes = [used.unit.mode(f, used.functions, program.context) for f in used.functions]
            fields[f"{name}_mode"] = ControlField(len(components[name].mode), modes.__getitem__)
    return fields


class Datapath(wiring.Component):
    """Builds the wiring that a program describes. It does what ``control`` says in each cycle.

    It treats every unit alike: see ``Unit`` for the ports that a component may have.

    Attributes
    ----------
    fields : the control fields.
    registers : the register file.
    components, multiplexers : by name.

    Ports
    -----
    control, upcoming : In(a struct of ``fields``), as the sequencer gives them.
    capture : In(1), the input registers take ``inputs``.
    capture_soon : In(1), ``capture`` a cycle early.
    capture_k, capture_k_soon : In(1), the same for ``k``, which a key slot supplies later.
    inputs : In(a struct of the program's inputs)
    outputs : Out(a struct of its outputs), meaningful while ``control.respond`` is high.
    flags : Out(len(program.flags))
    asked : Out, the ``op`` and ``infinity`` of the request, if the program has them.
    upset : Out(1), a bit has flipped in a register, an input or a flag. Only in a hardened core.
    """

    def __init__(self, program: Program, target: str) -> None:
        self._program, context = program, replace(program.context, target=target)
        self.fanout = Fanout(context.width, target)
        self.registers = (RamFile if program.ram else FlipFlopFile)(program, self.fanout)
        self.components = {
            name: used.unit.build(used.functions, context) for name, used in program.units.items()
        }
        self.multiplexers = {
            name: Multiplexer(name, selector, context.packing)
            for name, selector in program.selectors.items()
        }

        enables = {
            name for word in program.words for name in word.settings if name.endswith("_enable")
        }
        self.fields = dict.fromkeys(["idle", "begin", "respond", *sorted(enables)], ControlField(1))
        self.fields |= self.registers.fields
        for name, multiplexer in self.multiplexers.items():
            if multiplexer.control_width:
                self.fields[name] = ControlField(multiplexer.control_width, multiplexer.code)
        self.fields |= unit_fields(program, self.components)

        inputs = program.datapath_fields
        outputs = dict.fromkeys(program.outputs, context.operand_bits)
        optional = {}
        if program.has_opcodes:
            optional["asked"] = Out(context.asked_bits)
        if context.hardening:
            optional["upset"] = Out(1)
        super().__init__(
            {
                "control": In(control_layout(self.fields)),
                "upcoming": In(control_layout(self.fields)),
                "capture": In(1),
                "capture_soon": In(1),
                "capture_k": In(1),
                "capture_k_soon": In(1),
                "inputs": In(data.StructLayout(inputs)),
                "outputs": Out(data.StructLayout(outputs)),
                "flags": Out(len(program.flags)),
                **optional,
            }
        )

    @property
    def levels(self) -> dict[str, int]:
        """Ranks the units by how late in the cycle their results come."""
        levels = {}
        for name, used in self._program.units.items():
            function, timing = next(iter(used.timings.items()))
            if timing.ports:  # One with no latency has the others' results for its operands.
                levels[name] = 1 + (function == Multiply()) + 2 * (timing.latency == 0)
        return levels

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        program, control, context = self._program, self.control, self._program.context
        sources, sinks = self.registers.build(m, self)
        shared = {f"request_{name}": self.inputs[name] for name, _ in self.inputs.shape()}
        shared |= {
            "begin": self.capture,
            "capture": self.capture,
            "capture_soon": self.capture_soon,
        }
        if program.has_opcodes:
            asked = Lookahead(m, context.asked_bits, "asked")
            m.d.comb += self.asked.eq(asked.now)
            with m.If(control.idle):
                m.d.comb += asked.next.eq(Cat(self.inputs[name] for name in ASKED))
            shared["asked"] = self.asked

        for name, used in program.units.items():
            m.submodules[name] = component = self.components[name]
            offered = shared | {
                pin: control[f"{name}_{pin}"]
                for pin in ("start", "mode", "wipe")
                if f"{name}_{pin}" in self.fields
            }
            if "request_k" in component.signature.members:
                offered |= {"capture": self.capture_k, "capture_soon": self.capture_k_soon}
            for port in used.ports:
                selector = f"{name}_{port.name}"
                sinks[selector] = Signal(context.width, name=selector)
                offered[port.name] = delay(m, sinks[selector], selector, port.early)
            if (result := connect_unit(m, name, component, offered, self.outputs)) is not None:
                sources[name] = widened(result, context.width)

        for name, multiplexer in self.multiplexers.items():
            copies = [(slice(0, context.width), Const(0))]
            if name in self.fields:
                copies = self.fanout.copies(m, name, control[name], self.upcoming[name])
            pieces = (multiplexer.build(m, bits, c, sources, self.levels) for bits, c in copies)
            m.d.comb += sinks[name].eq(Cat(pieces))

        flags = [Lookahead(m, 1, f"flag_{n}") for n in range(len(program.flags))]
        for number, (name, flag) in enumerate(zip(program.flags, flags, strict=True)):
            m.d.comb += self.flags[number].eq(flag.now)
            with m.If(control[f"flag_{number}_enable"]):
                m.d.comb += flag.next.eq(self.components[name].flag)
        if context.hardening:
            units = (c.upset for c in self.components.values() if "upset" in c.signature.members)
            upsets = Cat(*self.registers.upsets, *units, next_upset(m, *flags))
            m.d.comb += self.upset.eq(upsets.any())
        return m
