"""A word-serial processor's memories: its rows, its constants, and the curve that is loaded."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from ...designs.plan import Plan
from ...ir.rows import WINDOW_BITS
from ...protocol.loading import NUMBERS
from ...rtl.logic import bytes_of, delay, index_width, named, widened
from ...rtl.targets import BLOCK_DEPTH
from ...units.serial.arithmetic import memory_signature
from .stage import LANES, place_layout, window_signature


def block_rom(m: Module, name: str, words: Sequence[int], width: int, target: str) -> Any:
    """Add a ROM, and return its read port.

    Only a deep one is sure to be put in block RAM. Any depth but a power of two is made of banks,
    with a multiplexer behind their outputs, for which the ECP5's blocks are too slow.
    """
    depth = max(len(words), BLOCK_DEPTH)
    depth = 1 << index_width(depth) if target == "ecp5" else depth
    m.submodules[name] = rom = memory.Memory(shape=width, depth=depth, init=words)
    return rom.read_port()


def curve_port(plan: Plan) -> wiring.Signature:
    """The vault's way to the loaded curve: ``read.row`` counts its numbers."""
    return wiring.Signature({"read": Out(place_layout(plan)), "word": In(WINDOW_BITS)})


class CheckedRam:
    """Adds a RAM to a module, with a write enable for each byte; and if asked, a parity bit."""

    def __init__(self, m: Module, name: str, width: int, depth: int, *, parity: bool) -> None:
        self._m, self._name, self._parity = m, name, parity
        self._lanes = data.ArrayLayout(8 + parity, width // 8)
        m.submodules[name] = self._ram = memory.Memory(shape=self._lanes.size, depth=depth, init=[])
        self.upsets: list[Value] = []

    def write(self, address: Value, word: Value, lanes: Value) -> None:
        port = self._ram.write_port(granularity=8 + self._parity)
        stored = (Cat(byte, byte.xor()) if self._parity else byte for byte in bytes_of(word))
        self._m.d.comb += [
            port.addr.eq(named(self._m, f"{self._name}_address", address)),
            port.data.eq(Cat(stored)),
            port.en.eq(named(self._m, f"{self._name}_lanes", lanes)),
        ]

    def read(self, address: Value, counts: Value) -> Value:
        """The word, a cycle after its address. If it then ``counts``, its parity is checked."""
        port = self._ram.read_port()
        self._m.d.comb += port.addr.eq(address)
        lanes = self._lanes(port.data)
        if self._parity:
            odd = Mux(counts, Cat(lane.xor() for lane in lanes), 0)
            self.upsets.append(delay(self._m, odd, f"{self._name}_odd").any())
        return Cat(lane[:8] for lane in lanes)


class Memories(wiring.Component):
    """Unless the processor is ``running``, the window has the RAM's first and write ports.

    Ports
    -----
    ports : In, the arithmetic's.
    idle_word : Out, the word that the window would write.
    from_curve : In(1), the constant that is being read is the loaded curve's.
    may_load : In(1), the loaded curve may be written.
    upset : Out(1), a word that was read has the wrong parity.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan, self._ram = plan, plan.code.ram
        inputs = {"ports": memory_signature(self._ram.word_bits), "window": window_signature(plan)}
        inputs |= {"curve": curve_port(plan), "running": 1, "from_curve": 1, "may_load": 1}
        outputs = {"idle_word": Out(self._ram.word_bits), "upset": Out(1)}
        super().__init__({name: In(each) for name, each in inputs.items()} | outputs)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, ports, window, bits = self._plan, self.ports, self.window, self._ram.word_bits
        code, hardened, parts = plan.code, plan.design.harden, bits // WINDOW_BITS
        depth = 1 << index_width(code.depth) if plan.target == "ecp5" else code.depth
        rows = CheckedRam(m, "rows", bits, depth, parity=hardened)
        was_idle = delay(m, ~self.running, "was_idle")
        x_address = Mux(self.running, ports.x.address, self._address(window.read))
        m.d.comb += [
            ports.x.word.eq(rows.read(x_address, ports.x.taken | was_idle)),
            ports.y.word.eq(rows.read(ports.y.address, ports.y.taken)),
            window.word.eq(self._part(m, ports.x.word, window.read)),
            self.idle_word.eq(window.write.data.replicate(parts)),
        ]
        own = (ports.write.enable & ~ports.write.to_curve).replicate(LANES * parts)
        part = window.write.at.word[: parts - 1] if parts > 1 else Const(0, 1)
        lanes = Cat(Mux(part == i, window.write.lanes, 0) for i in range(parts))
        address = Mux(self.running, ports.write.address, self._address(window.write.at))
        rows.write(address, ports.write.word, Mux(self.running, own, lanes))

        constants = block_rom(m, "constants", code.constants, bits, plan.target)
        m.d.comb += [
            constants.addr.eq(ports.constant.address),
            ports.constant.word.eq(constants.data),
        ]
        upsets = rows.upsets + (self._keep_curve(m) if plan.design.any_curve else [])
        m.d.comb += self.upset.eq(Cat(Const(0, 1), *upsets).any())
        return m

    def _keep_curve(self, m: Module) -> list[Value]:
        ports, ram = self.ports, self._ram
        depth = ram.address(1 << index_width(len(NUMBERS)))
        curve = CheckedRam(m, "curve", ram.word_bits, depth, parity=self._plan.design.harden)
        loads = named(m, "loads", ports.write.enable & ports.write.to_curve & self.may_load)
        curve.write(ports.write.address, ports.write.word, loads.replicate(ram.word_bits // 8))
        address = Mux(self.running, ports.constant.address, self._address(self.curve.read))
        word = named(m, "curve_word", curve.read(address, ports.constant.taken & self.from_curve))
        m.d.comb += self.curve.word.eq(self._part(m, word, self.curve.read))
        with m.If(self.from_curve):
            m.d.comb += ports.constant.word.eq(word)
        return curve.upsets

    def _address(self, place: Any) -> Value:
        """The word of a memory that has this word of the window's."""
        bits, skipped = (self._ram.stride - 1).bit_length(), self._ram.word_bits // WINDOW_BITS - 1
        return Cat(widened(place.word[skipped:], bits)[:bits], place.row)

    def _part(self, m: Module, word: Value, place: Any) -> Value:
        if len(word) == WINDOW_BITS:
            return word
        return word.word_select(delay(m, place.word[0], "part"), WINDOW_BITS)
