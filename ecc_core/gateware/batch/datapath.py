"""The units of a batch, and the ways between them and the lanes' registers."""

from dataclasses import replace
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...compiler.batch import WRITE_PRODUCT, reading_cycles
from ...compiler.microcode import Program
from ...ir.functions import Function
from ...ir.unit import WRITE, Timing
from ...rtl.fanout import Fanout
from ...rtl.logic import delay, index_width, widened
from ...rtl.rams import lut_ram
from ...units.batch.inputs import filing_layout
from ..datapath import connect_unit, unit_fields
from ..selector import Multiplexer
from ..sequencer import ControlField, ControlStore, played_layout, steered
from .cadence import Cadence, beat_layout
from .registers import CHOSEN, LaneRegisters

_FLAGS_READ = 1  # the cycle of a turn in which its flags and `asked` are in registers
_USUAL_LATENCY = 3  # A unit with no operands is started so that its result comes with such ones.


class BatchDatapath(wiring.Component):
    """Does what ``control`` says for each lane in turn, and keeps each lane's registers and flags.

    Nothing is bypassed. Operands leave the RAM in a fixed cycle of their turn, and each unit starts
    then, so its controls are those of the word, as many cycles late.

    Attributes
    ----------
    fields : the control fields.
    components, multiplexers : by name.

    Ports
    -----
    control : In, as the sequencer gives it.
    beat : In(``beat_layout``)
    filing, bank : In, for ``QueuedInputs``.
    asked : In, the ``op`` and ``infinity`` of the lane's request, a cycle after its number.
    flags : Out(len(program.flags)), the lane's, in that same cycle.
    outputs : Out(a struct of the program's outputs): ``reading_cycles`` after the lane's number,
        while ``control.respond`` is high and the beat has no turns.
    """

    def __init__(self, program: Program, target: str) -> None:
        self._program, context = program, replace(program.context, target=target)
        self.fanout = Fanout(context.width, target)
        self.components = {
            name: used.unit.build(used.functions, context) for name, used in program.units.items()
        }
        ports = (WRITE, WRITE_PRODUCT)
        self.multiplexers = {
            name: Multiplexer(name, selector, "generic")
            for name, selector in program.selectors.items()
            if name not in ports
        }
        sources = {s for name in self.multiplexers for s in program.selectors[name].sources}
        self._reads = sorted(int(source.removeprefix("read_")) for source in sources)

        enables = [*ports, *(f"flag_{number}" for number in range(len(program.flags)))]
        bits = ["idle", "begin", "respond", *(f"{name}_enable" for name in enables)]
        self.fields = dict.fromkeys(bits, ControlField(1))
        for name in (*ports, *(f"read_{number}" for number in self._reads)):
            self.fields[f"{name}_address"] = ControlField(index_width(program.registers))
        self.fields |= {name: ControlField(len(program.selectors[name].sources)) for name in ports}
        for name, multiplexer in self.multiplexers.items():
            if multiplexer.control_width:
                self.fields[name] = ControlField(multiplexer.control_width, multiplexer.code)
        self.fields |= unit_fields(program, self.components)

        outputs = dict.fromkeys(program.outputs, context.operand_bits)
        super().__init__(
            {
                "control": In(played_layout(program, self.fields)),
                "beat": In(beat_layout(program)),
                "filing": In(filing_layout(len(program.inputs), context)),
                "bank": In(1),
                "asked": In(context.asked_bits),
                "flags": Out(len(program.flags)),
                "outputs": Out(data.StructLayout(outputs)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, program = Module(), self._program
        cadence = Cadence(m, self.beat, self.control)
        registers = LaneRegisters(m, program, cadence, self.fanout)
        chosen = self._steer(m)
        words = registers.read({n: chosen[f"read_{n}_address"] for n in self._reads})
        results, flags = {}, {}
        for name in program.units:
            m.submodules[name] = component = self.components[name]
            start = self._start(name)
            offered = self._controls(m, cadence, name, start)
            offered |= self._operands(m, name, start, chosen, words)
            if (result := connect_unit(m, name, component, offered, self.outputs)) is not None:
                results[name] = widened(result, program.context.width), start + self._latency(name)
            if "flag" in component.signature.members:
                flag = delay(m, component.flag, f"{name}_flag")
                flags[name] = flag, start + self._latency(name) + 1
        registers.write(results)
        for number, name in enumerate(program.flags):
            self._keep_flag(m, cadence, number, *flags[name])
        return m

    def _timing(self, name: str, function: Function) -> Timing:
        """In cycles, as the unit states it."""
        timing = self._program.units[name].unit.timing(function, self._program.context)
        assert timing
        return timing

    def _latency(self, name: str) -> int:
        """The cycles to a unit's words and flags, which all of its functions have to share."""
        functions = self._program.units[name].functions
        giving = (f for f in functions if f.gives_word or f.gives_flag)
        (latency,) = {self._timing(name, function).latency for function in giving}
        return latency

    def _start(self, name: str) -> int:
        """The cycle of a turn in which the unit starts."""
        context, used = self._program.context, self._program.units[name]
        start = reading_cycles(context) + (context.pace > 1 and used.unit is not context.units[0])
        if used.ports:
            return start
        if any(function.gives_word for function in used.functions):
            return start + _USUAL_LATENCY - self._latency(name)
        return CHOSEN

    def _steer(self, m: Module) -> dict[str, Value]:
        """The fields that choose operands, as the lane's flags steer them, in cycle ``CHOSEN``."""
        control, steering = self.control, ControlStore(self._program, self.fields).steering
        choosing = [*(f"read_{n}_address" for n in self._reads), *self.multiplexers]
        word = control.shape()(delay(m, control.as_value(), "word", _FLAGS_READ))
        return {
            name: delay(m, steered(word, name, [self.flags[n] for n in steering[name]]), name)
            for name in choosing
            if name in self.fields
        }

    def _controls(self, m: Module, cadence: Cadence, name: str, start: int) -> dict[str, Value]:
        """All that a unit may take but its operands."""
        offered = {
            "filing": self.filing,
            "bank": self.bank,
            "asked": delay(m, self.asked, f"{name}_asked", CHOSEN - _FLAGS_READ),
        }
        offered["begin"] = delay(m, self.control.begin, f"{name}_begin")
        pins = self.components[name].signature.members
        offered |= {
            pin: cadence.beat(pin, start) for pin in ("turn", "lane", "last_lane") if pin in pins
        }
        offered |= {
            pin: cadence.field(f"{name}_{pin}", start) for pin in ("mode", "wipe") if pin in pins
        }
        if "start" in pins:
            offered["start"] = cadence.strobe(f"{name}_start", start)
        return offered

    def _operands(
        self, m: Module, name: str, start: int, chosen: dict[str, Value], words: dict[str, Value]
    ) -> dict[str, Value]:
        """A unit's operands, each as late as it takes that. One that takes steps waits for none."""
        used, width, operands = self._program.units[name], self._program.context.width, {}
        timings = [self._timing(name, function) for function in used.functions]
        waits = {port.name: 0 if t.steps else port.offset for t in timings for port in t.ports}
        for port, cycles in waits.items():
            selector = f"{name}_{port}"
            copies: list[tuple[slice, Value]] = [(slice(0, width), Const(0))]
            if selector in chosen:
                soon = delay(m, chosen[selector], f"{selector}_soon", start - CHOSEN - 1)
                copies = self.fanout.copies(m, selector, delay(m, soon, f"{selector}_now"), soon)
            pieces = (self.multiplexers[selector].build(m, *copy, words, {}) for copy in copies)
            m.d.comb += (operand := Signal(width, name=selector)).eq(Cat(pieces))
            operands[port] = delay(m, operand, selector, cycles)
        return operands

    def _keep_flag(self, m: Module, cadence: Cadence, number: int, flag: Value, cycle: int) -> None:
        m.submodules[f"flag_{number}"] = bits = lut_ram(1, self._program.context.lanes)
        write, read = bits.write_port(), bits.read_port(domain="comb")
        m.d.comb += [
            write.addr.eq(cadence.beat("lane", cycle)),
            write.data.eq(flag),
            write.en.eq(cadence.strobe(f"flag_{number}_enable", cycle)),
            read.addr.eq(self.beat.lane),
            self.flags[number].eq(delay(m, read.data, f"flag_{number}", _FLAGS_READ)),
        ]
