"""The core that is examined: its plan, its netlist, and where its wires lie in that."""

from dataclasses import dataclass, field, replace

from ..designs.plan import Plan
from ..flow.verilog import DEFAULT_NAME, core_verilog
from ..gateware.bus.window import has_window
from ..ir.functions import Function
from ..ir.script import Script
from ..ir.unit import Timing
from ..protocol.schema import REQUEST
from .netlist import Net, Netlist

SECRETS = tuple(name for name, member in REQUEST.items() if not member.public)

_MOST_BITS_IN_GATES = 32  # In wider fields, DSP products are left whole.


@dataclass(frozen=True)
class Subject:
    plan: Plan
    netlist: Netlist
    bus: str | None = None
    verilog: str = field(default="", repr=False)
    name: str = DEFAULT_NAME
    processor: int | None = None
    """If the core has several: the one that ``wire`` looks into, or None for what they share."""

    @classmethod
    def of(cls, plan: Plan, bus: str | None = None, name: str = DEFAULT_NAME) -> "Subject":
        """From the very text that ``generate`` writes."""
        return cls.of_text(core_verilog(plan, name, bus), plan, bus, name)

    @classmethod
    def of_text(cls, verilog: str, plan: Plan, bus: str | None, name: str) -> "Subject":
        is_narrow = max(each.curve.field.m for each in plan.per_curve) <= _MOST_BITS_IN_GATES
        netlist = Netlist.of(verilog, name, products=is_narrow)
        return cls(plan, netlist, bus, verilog, name)

    @property
    def processors(self) -> list["Subject"]:
        cores = self.plan.design.cores
        return [replace(self, processor=i) for i in range(cores)] if cores > 1 else [self]

    @property
    def is_windowed(self) -> bool:
        """Whether the bus writes its operands straight into its RAM."""
        return bool(self.bus) and has_window(self.plan)

    @property
    def is_in_rows(self) -> bool:
        """Whether its vault and its key store are stages of one word-serial processor."""
        return has_window(self.plan)

    @property
    def rows(self) -> str:
        """From a word-serial processor to its stages."""
        return "" if self.is_windowed else "rows."

    @property
    def script(self) -> Script:
        """The vault's script, for all curves. It is empty if there is no vault."""
        return self.plan.linked_script

    def wire(self, path: str) -> list[Net]:
        return self.netlist[self._prefix + path]

    def has_wire(self, path: str) -> bool:
        return self._prefix + path in self.netlist.wires

    @property
    def _prefix(self) -> str:
        own = "" if self.processor is None else f"core_{self.processor}."
        return self._outermost + "processor." * (self.plan.hashes and not self.is_in_rows) + own

    @property
    def _wiper(self) -> str:
        return f"{'registers.' * bool(self.bus)}core.{'rows.' * self.is_windowed}"

    @property
    def _outermost(self) -> str:
        """The path of the processor, the cluster or the vault."""
        return f"{self._wiper}wiped."

    def wiper(self, path: str) -> list[Net]:
        """A wire of the ``ResetWiper`` that stands around all of those."""
        return self.netlist[self._wiper + path]

    @property
    def reset(self) -> Net:
        """The reset of the processors and the vault, which comes as the core's begins and ends."""
        (net,) = self.netlist[self._outermost + "wiped_rst"]
        return net

    def port(self, name: str) -> list[Net]:
        """One of the whole core's own, as the bus or the top module sees it."""
        return self.netlist["registers." * bool(self.bus) + name]

    def outermost(self, path: str) -> list[Net]:
        return self.netlist[self._outermost + path]

    @property
    def _vault(self) -> str:
        return self._outermost + f"{self.rows}vault." * self.is_in_rows

    def vault(self, path: str) -> list[Net]:
        return self.netlist[self._vault + path]

    def within(self, path: str) -> list[Net]:
        """Every net whose name goes on from this path, in the vault."""
        return self._named(self._vault + path)

    def _named(self, start: str) -> list[Net]:
        wires = self.netlist.wires.items()
        return sorted(
            {net for name, nets in wires if name.startswith(start) for net in nets} - {0, 1}
        )

    def request(self, *names: str) -> list[Net]:
        """The nets of those of these fields that the core has; or of the RAM that they are in."""
        if self.is_windowed:
            return self._named(self._outermost + "processor.memories.rows[")
        fields = self.plan.request_fields
        return [
            net for name in names if name in fields for net in self.port(f"request__payload.{name}")
        ]

    def timing(self, name: str, function: Function) -> Timing:
        """A function's timing in cycles. In a batch, all operands leave the RAM at once."""
        used, program = self.plan.program.units[name], self.plan.program
        if not program.is_batched:
            return used.timings[function]
        stated = used.unit.timing(function, program.context)
        assert stated
        return replace(stated, ports=tuple(replace(port, offset=0) for port in stated.ports))

    def controls(self, name: str, function: Function) -> tuple[list[Net], dict[Net, int]]:
        """A unit's ``start``, if it has one; and each bit of its mode for a function."""
        used, context = self.plan.program.units[name], self.plan.program.context
        pins = f"{name}." if self.plan.design.is_batched else f"control.{name}_"
        prefix = f"{self._prefix}datapath.{pins}"
        start, mode = (self.netlist.wires.get(prefix + pin, []) for pin in ("start", "mode"))
        code = used.unit.mode(function, used.functions, context) if mode else 0
        return start, {net: code >> i & 1 for i, net in enumerate(mode)}


def in_clock_cycles(timing: Timing) -> tuple[int, int]:
    """The latency and the interval, which are stated in the sequencer's steps."""
    return timing.lockstep or timing.latency, timing.lockstep or timing.interval
