"""What the top module of an AXI or APB core tells Vivado, and AMBA's own clock and reset.

The attributes are those of AMD's UG1118 and UG994. Without them Vivado goes by the ports' names.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError


class _Interface(NamedTuple):
    names: tuple[str, ...]
    """The interfaces' names. A port is one of these, an underscore, and its standard name."""
    definition: str
    parameters: str
    clock: str
    reset: str


_INTERFACES = {
    "axi-lite": _Interface(("s_axi",), "aximm", "PROTOCOL AXI4LITE", "aclk", "aresetn"),
    "apb": _Interface(("s_apb",), "apb", "", "pclk", "presetn"),
    "axi-stream": _Interface(("s_axis", "m_axis"), "axis", "", "aclk", "aresetn"),
}


def clock_and_reset(bus: str | None, resetn: bool) -> tuple[str, str]:
    """The names of those two ports."""
    if not resetn:
        return "clk", "rst"
    if bus not in _INTERFACES:
        raise InputError(f"resetn is only for the bus {' or '.join(_INTERFACES)}")
    return _INTERFACES[bus].clock, _INTERFACES[bus].reset


def with_interfaces(
    verilog: str, name: str, bus: str | None, ports: Sequence[str], resetn: bool
) -> str:
    """``name`` is the top module, which has ``clk``, ``rst`` and these ports."""
    if bus not in _INTERFACES:
        return verilog
    start = verilog.index(f"\nmodule {name}(")
    end = verilog.index("\nendmodule", start)
    top, (clock, reset) = verilog[start:end], clock_and_reset(bus, resetn)
    if resetn:
        top = top.replace("(clk, rst,", f"({clock}, {reset},", 1)
        for old, new, value in (("clk", clock, clock), ("rst", reset, f"~{reset}")):
            top = top.replace(f"  input {old};\n", f"  input {new};\n  wire {new};\n")
            top = top.replace(f"  wire {old};\n", f"  wire {old} = {value};\n")
    for port, (info, parameters) in _attributes(_INTERFACES[bus], ports, clock, reset).items():
        lines = f'  (* X_INTERFACE_INFO = "xilinx.com:{info}" *)\n'
        lines += f'  (* X_INTERFACE_PARAMETER = "{parameters}" *)\n' * bool(parameters)
        top, count = re.subn(rf"(?m)^(?=  (?:in|out)put (?:\S+ )?{port};)", lines, top)
        assert count == 1, port
    return verilog[:start] + top + verilog[end:]


def _attributes(
    bus: _Interface, ports: Sequence[str], clock: str, reset: str
) -> dict[str, tuple[str, str]]:
    """For each port: what it is part of, and any parameters of that."""
    polarity = "ACTIVE_LOW" if reset == bus.reset else "ACTIVE_HIGH"
    associated = f"ASSOCIATED_BUSIF {':'.join(bus.names)}, ASSOCIATED_RESET {reset}"
    attributes = {
        clock: (f"signal:clock:1.0 {clock} CLK", associated),
        reset: (f"signal:reset:1.0 {reset} RST", f"POLARITY {polarity}"),
    }
    if "irq" in ports:
        attributes["irq"] = "signal:interrupt:1.0 irq INTERRUPT", "SENSITIVITY LEVEL_HIGH"
    for name in bus.names:
        for i, port in enumerate(port for port in ports if port.startswith(name)):
            pin = port.removeprefix(f"{name}_").upper()
            info = f"interface:{bus.definition}:1.0 {name} {pin}"
            attributes[port] = info, "" if i else bus.parameters
    return attributes
