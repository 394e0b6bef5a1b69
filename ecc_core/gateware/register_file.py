"""The registers: a LUT-RAM with a few ports, or flip-flops behind multiplexers."""

from abc import ABC, abstractmethod
from typing import Any

from amaranth import Const, Module, Signal, Value

from ..compiler.microcode import Program
from ..ir.unit import WRITE
from ..rtl.fanout import Fanout
from ..rtl.logic import index_width
from ..rtl.parity import RamParity, register_upset
from ..rtl.rams import lut_ram
from .sequencer import ControlField


class RegisterFile(ABC):
    """A datapath's registers. They hold nothing between requests, and have no initial contents.

    Attributes
    ----------
    fields : the control fields that it needs, beside its enables and selectors.
    upsets : once a hardened one is built, bits that are high soon after one of its own has flipped.
    """

    fields: dict[str, ControlField]

    def __init__(self, program: Program, fanout: Fanout) -> None:
        self._program, self._fanout, self._width = program, fanout, program.context.width
        self.upsets: list[Value] = []

    @abstractmethod
    def build(self, m: Module, ports: Any) -> tuple[dict[str, Value], dict[str, Value]]:
        """Add it to the datapath that has these ports. Return its sources and sinks, by name."""


class RamFile(RegisterFile):
    """A LUT-RAM with one write port, which is read in the cycle of the address."""

    def __init__(self, program: Program, fanout: Fanout) -> None:
        super().__init__(program, fanout)
        sources = {source for selector in program.selectors.values() for source in selector.sources}
        self.read_ports = sorted(source for source in sources if source.startswith("read_"))
        self.depth = program.registers
        address = ControlField(index_width(program.registers))
        self.fields = {f"{name}_address": address for name in (*self.read_ports, WRITE)}

    def build(self, m: Module, ports: Any) -> tuple[dict[str, Value], dict[str, Value]]:
        fanout, control, upcoming = self._fanout, ports.control, ports.upcoming
        written = Signal(self._width, name="written")
        read = {name: Signal(self._width, name=name) for name in self.read_ports}

        def address(field: str) -> list[Value]:
            """A copy for each slice."""
            return [copy for _, copy in fanout.copies(m, field, control[field], upcoming[field])]

        write_address = address("write_address")
        write_enable = fanout.copies(m, "write_enable", control.write_enable, upcoming.write_enable)
        read_addresses = {name: address(f"{name}_address") for name in read}

        for i, bits in enumerate(fanout.slices):
            m.submodules[f"registers_{bits.start}"] = registers = lut_ram(
                bits.stop - bits.start, max(self.depth, 2)
            )
            port = registers.write_port()
            m.d.comb += [
                port.addr.eq(write_address[i]),
                port.en.eq(write_enable[i][1]),
                port.data.eq(written[bits]),
            ]
            for name, word in read.items():
                port = registers.read_port(domain="comb")
                m.d.comb += [port.addr.eq(read_addresses[name][i]), word[bits].eq(port.data)]
        if self._program.context.hardening:
            writes = control.write_address, written, control.write_enable
            parities = RamParity(m, max(self.depth, 2), *writes)
            for name, word in read.items():  # Register 0 is read only for want of another.
                at = control[f"{name}_address"]
                self.upsets.append(parities.upset(at, word, at.any()))
        return dict(read), {WRITE: written}


class FlipFlopFile(RegisterFile):
    """Constants are wires. ``wipe`` uses the flip-flops' own resets, which costs no LUT."""

    def __init__(self, program: Program, fanout: Fanout) -> None:
        super().__init__(program, fanout)
        self.fields = {"wipe": ControlField(1)}

    def build(self, m: Module, ports: Any) -> tuple[dict[str, Value], dict[str, Value]]:
        program, width = self._program, self._width
        control, upcoming = ports.control, ports.upcoming
        sources = {
            f"constant_{n}": Const(value, width) for n, value in enumerate(program.constants)
        }
        sinks = {}
        for name in (name for name in program.selectors if name.startswith("register_")):
            sources[name] = Signal(width, name=name, reset_less=True)
            sinks[name] = Signal(width, name=f"{name}_next")
            now, soon = control[f"{name}_enable"], upcoming[f"{name}_enable"]
            self._fanout.enable(m, f"{name}_enable", now, soon, sources[name], sinks[name])
            if program.context.hardening:
                self.upsets.append(register_upset(m, sources[name], now | control.wipe))
        for bits, wiping in self._fanout.copies(m, "wipe", control.wipe, upcoming.wipe):
            with m.If(wiping):
                m.d.sync += [sources[name][bits].eq(0) for name in sinks]
        return sources, sinks
