"""The register file, the field units, and the multiplexers between them."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from ..program.machine import Action, Unit
from ..program.microcode import WRITE, Program
from .logic import index_width, mux_tree, xor_tree
from .scalar import ScalarReader
from .units.multiplier import Multiplier
from .units.squaring import SquaringUnit


class Datapath(wiring.Component):
    """Builds the wiring that a program describes. It does what ``control`` says in each cycle.

    Attributes
    ----------
    fields : the width of each control field.

    Ports
    -----
    control : In(a struct of ``fields`` and ``idle``)
    inputs : In(a struct of the program's inputs), taken while ``control.idle`` is high.
    outputs : Out(a struct of its outputs), meaningful while ``control.response_start`` is high.
    flags : Out(len(program.flags))
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._units = {unit.name: self._component(unit) for unit in program.units}
        sources = {source for s in program.selectors.values() for source in s.sources if source}
        self._read_ports = sorted(source for source in sources if source not in self._units)

        self.fields = {"response_start": 1, "write_enable": 1}
        for name, selector in program.selectors.items():
            choices = len(selector.sources)
            self.fields[name] = choices if selector.adds else index_width(choices)
        for name in (*self._read_ports, WRITE):
            self.fields[f"{name}_address"] = index_width(len(program.registers))
        for name, component in self._units.items():
            for pin in ("start", "mode"):
                if hasattr(component, pin):
                    self.fields[f"{name}_{pin}"] = len(getattr(component, pin))
        self.fields |= {f"flag_{number}_enable": 1 for number in range(len(program.flags))}

        inputs = {"k": program.scalar_bits} if program.scalar_bits else {}
        inputs |= dict.fromkeys(program.inputs, program.field.m)
        super().__init__(
            {
                "control": In(data.StructLayout({**self.fields, "idle": 1})),
                "inputs": In(data.StructLayout(inputs)),
                "outputs": Out(data.StructLayout(dict.fromkeys(program.outputs, program.field.m))),
                "flags": Out(len(program.flags)),
            }
        )

    def _component(self, unit: Unit) -> Any:
        """The unit's hardware, or None for one that is only a register or a set of wires."""
        field = self._program.field
        match unit.functions[0].action:
            case Action.MULTIPLY:
                return Multiplier(field, stages=unit.latency, late_addend=True)
            case Action.SQUARE:
                return SquaringUnit(field, [f.mode for f in unit.functions if not f.gives_flag])
            case Action.SWAP:
                return ScalarReader(self._program.scalar_bits)
        return None

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        program, control, width = self._program, self.control, self._program.field.m
        sources: dict[str | None, Value] = {None: Const(0, width)}
        sinks: dict[str, Value] = {
            f"response_{name}": self.outputs[name] for name in program.outputs
        }

        m.submodules.registers = registers = memory.Memory(
            shape=width,
            depth=len(program.registers),
            init=program.registers,
            attrs={"ram_style": "distributed"},
        )
        write = registers.write_port()
        m.d.comb += [write.addr.eq(control.write_address), write.en.eq(control.write_enable)]
        sinks[WRITE] = write.data
        for name in self._read_ports:
            read = registers.read_port(domain="comb")
            m.d.comb += read.addr.eq(control[f"{name}_address"])
            sources[name] = read.data
            read.data.name, read.addr.name = name, f"{name}_address"

        for name in program.inputs:
            sources[f"input_{name}"] = register = Signal(
                width, name=f"input_{name}", reset_less=True
            )
            with m.If(control.idle):
                m.d.sync += register.eq(self.inputs[name])

        for unit in program.units:
            if (component := self._units[unit.name]) is None:
                continue
            m.submodules[unit.name] = component
            for pin in component.signature.members:  # Waveforms would call them a$1, a$2...
                getattr(component, pin).name = f"{unit.name}_{pin}"
            if isinstance(component, ScalarReader):
                m.d.comb += [component.k.eq(self.inputs.k), component.load.eq(control.idle)]
            else:
                sources[unit.name] = component.result
            sinks |= {
                f"{unit.name}_{port.name}": getattr(component, port.name) for port in unit.ports
            }
            for pin in ("start", "mode"):
                if hasattr(component, pin):
                    m.d.comb += getattr(component, pin).eq(control[f"{unit.name}_{pin}"])

        for name, selector in program.selectors.items():
            values = [sources[source] for source in selector.sources]
            if selector.adds:
                gated = [Mux(on, value, 0) for on, value in zip(control[name], values, strict=True)]
                m.d.comb += sinks[name].eq(xor_tree(gated))
            else:
                m.d.comb += sinks[name].eq(mux_tree(control[name], values))

        for number, name in enumerate(program.flags):
            with m.If(control[f"flag_{number}_enable"]):
                m.d.sync += self.flags[number].eq(self._units[name].flag)
        return m
