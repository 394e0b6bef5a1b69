"""Whole engines as Yosys maps them, which has put right multipliers in wrong DSP blocks before.

The cells are Yosys's own models, but for the ECP5's multiplier, which is ours. It has none for
block RAMs, so the memories that it would put there are left unmapped: that mapping is not tested.
"""

import random
from contextlib import closing

import pytest
from amaranth import ClockSignal, Instance, Module
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ecc_core import Opcode, Status
from ecc_core.benchmark.engines import BUS, engine
from ecc_core.flow.route import PARTS
from ecc_core.flow.verilog import DEFAULT_NAME, convert, core_verilog, top_module
from ecc_core.gateware.bus import register_map as rm
from ecc_core.sim.verilator import port_widths
from netlists import LIBRARIES, netlist_bench, synthesise_netlist
from support import LONGEST, ROOT, slow_or_benchmark

pytestmark = pytest.mark.needs("verilator")

WIDE_TOY = ROOT / "tests" / "wide_prime.toml"
DSP_CELLS = {"xc7": "DSP48E1", "ecp5": PARTS["ecp5"].dsp_cell}
NUMBERS = {register.name: register for register in (*rm.OPERANDS, *rm.RESULTS)}


def transfer(bench, register, value=None, words=1):
    """Read a register over Wishbone, or write the value to it."""
    read = 0
    for i in range(words):
        bench.poke(wb_adr=register.address // 4 + i, wb_dat_w=(value or 0) >> 32 * i & 0xFFFF_FFFF)
        bench.poke(wb_cyc=1, wb_stb=1, wb_sel=0b1111, wb_we=value is not None)
        assert bench.run(16, until="wb_ack") < 16
        read |= bench.peek("wb_dat_r") << 32 * i
        bench.run()
        bench.poke(wb_cyc=0, wb_stb=0)
        bench.run()
    return read


@pytest.mark.parametrize(
    ("curve", "target"),
    [
        pytest.param("P-256", "xc7", marks=LONGEST),
        pytest.param("P-256", "ecp5", marks=pytest.mark.benchmark),
        pytest.param(WIDE_TOY, "xc7", marks=pytest.mark.benchmark, id="toy-xc7"),
        pytest.param(WIDE_TOY, "ecp5", marks=pytest.mark.slow, id="toy-ecp5"),
    ],
)
def test_the_synthesised_engine_signs(tmp_path, curve, target):
    plan = engine(curve, target=target)
    curve, n, rng = plan.curve, plan.curve.order, random.Random(0)
    cells = synthesise_netlist(tmp_path, core_verilog(plan, bus=BUS), DEFAULT_NAME, target)
    assert cells[DSP_CELLS[target]] > 1

    key, digest, nonce = (rng.randrange(1, n) for _ in range(3))
    r = curve.multiply(nonce, curve.generator).x % n
    s = (digest + r * key) * pow(nonce, -1, n) % n
    words, cycles = -(-n.bit_length() // 32), plan.program.entries[Opcode.SIGN].cycles
    ports = port_widths(top_module(plan, BUS))
    with closing(netlist_bench(tmp_path, LIBRARIES[target], DEFAULT_NAME, ports)) as bench:
        bench.poke(rst=1)
        bench.run()
        bench.poke(rst=0)
        bench.run(plan.program.wipe.cycles + 16)
        transfer(bench, rm.CONTROL, 1)
        for name, value in {"k": key, "x2": digest, "y2": nonce}.items():
            transfer(bench, NUMBERS[name], value, words)
        transfer(bench, rm.COMMAND, int(Opcode.SIGN))
        assert bench.run(2 * cycles, until="irq") == pytest.approx(cycles, abs=16)
        assert rm.STATUS.layout.from_bits(transfer(bench, rm.STATUS)).code == Status.POINT
        assert [transfer(bench, NUMBERS[name], words=words) for name in ("out_x", "out_y")] == [
            r,
            s,
        ]


class Table(wiring.Component):
    """A ROM for a block RAM, with logic on either side."""

    WORDS = tuple(random.Random(0).sample(range(1 << 40), 1024))

    def __init__(self):
        super().__init__({"address": In(10), "word": Out(40)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.rom = rom = memory.Memory(shape=40, depth=1024, init=self.WORDS)
        port = rom.read_port()
        m.d.comb += [port.addr.eq(~self.address), self.word.eq(port.data + 5)]
        return m


@pytest.mark.parametrize("target", slow_or_benchmark(LIBRARIES, "xc7"))
def test_a_memory_for_block_ram_is_left_unmapped_and_works(tmp_path, target):
    cells = synthesise_netlist(tmp_path, convert(Table(), "rom"), "rom", target)
    assert 0 < cells.total() < 150  # The adder is mapped, and the words are not logic.
    with closing(netlist_bench(tmp_path, LIBRARIES[target], "rom", port_widths(Table()))) as bench:
        for address in range(0, 1024, 31):
            bench.poke(address=address)
            bench.run()
            assert bench.peek("word") == Table.WORDS[~address] + 5


class Multipliers(wiring.Component):
    """An ECP5 multiplier for each choice of the registers for A, B and the product."""

    CHOICES = ("000", "100", "010", "001", "111")

    def __init__(self):
        members = {"a": In(18), "b": In(18), "signs": In(2), "enable": In(1)}
        super().__init__(members | {f"p{choice}": Out(36) for choice in self.CHOICES})

    def elaborate(self, platform):
        m = Module()
        for choice in self.CHOICES:
            pins = {"i_A": self.a, "i_B": self.b, "o_P": getattr(self, f"p{choice}")}
            registers = zip(("INPUTA", "INPUTB", "OUTPUT"), choice, strict=True)
            m.submodules += Instance(
                "MULT18X18D",
                **{f"p_REG_{name}_CLK": "CLK0" if on == "1" else "NONE" for name, on in registers},
                **{f"{pin}{i}": bit for pin, word in pins.items() for i, bit in enumerate(word)},
                i_CLK0=ClockSignal(),
                i_CE0=self.enable,
                i_SIGNEDA=self.signs[0],
                i_SIGNEDB=self.signs[1],
            )
        return m


@pytest.mark.slow
def test_the_model_of_the_ecp5s_multiplier_has_its_signs_and_registers(tmp_path):
    synthesise_netlist(tmp_path, convert(Multipliers(), "blocks"), "blocks", "ecp5")
    rng, taken = random.Random(0), [(0, 0), (0, 0)]
    with closing(netlist_bench(tmp_path, "ecp5", "blocks", port_widths(Multipliers()))) as bench:
        for cycle in range(400):
            signs, enable = cycle // 100, rng.random() < 0.7
            pins = [rng.choice([1 << 17, (1 << 18) - 1, rng.getrandbits(18)]) for _ in "ab"]
            bench.poke(a=pins[0], b=pins[1], signs=signs, enable=enable)
            now = [n - (n >> 17 & signs >> i) * (1 << 18) for i, n in enumerate(pins)]
            history = [now, taken[-1], taken[-2]]
            for choice in Multipliers.CHOICES:
                a, b, p = map(int, choice)
                assert bench.peek(f"p{choice}") == history[a + p][0] * history[b + p][1] % (1 << 36)
            bench.run()
            taken += [now] * enable
