"""Yosys's netlist of the DSP multiplier. It has mapped correct Verilog to wrong blocks before."""

import random
import subprocess
from contextlib import closing
from itertools import product

import pytest

from ecc_core import get_curve
from ecc_core.designs.plan import Plan
from ecc_core.flow.synthesis import XILINX_COMMAND, yosys
from ecc_core.flow.verilog import convert
from ecc_core.rtl.karatsuba_shape import karatsuba_shape
from ecc_core.rtl.multiplier_shape import multiplier_shape
from ecc_core.tools.external import find_tool
from ecc_core.units.karatsuba_multiplier import KaratsubaMultiplier
from ecc_core.units.tiled import TiledMultiplier
from netlists import LIBRARIES, WRITE_NETLIST, cell_models, netlist_bench, synthesise_netlist
from support import TOY_FILES, slow_or_benchmark

P256 = get_curve("P-256").field.p

BENCH = """
module bench;
  reg clk = 0, start;
  reg [{top}:0] a, b;
  wire signed [{top}:0] result;
  unit dut(.clk(clk), .rst(1'b0), .start(start), .a(a), .b(b), .result(result));
  task multiply(input [{top}:0] x, y);
    begin
      {{a, b, start}} = {{x, y, 1'b1}};
      repeat ({latency}) begin #1 clk = 1; #1 {{clk, start}} = 0; end
      #1 $display("%0d", result);
    end
  endtask
  initial begin {calls} end
endmodule
"""


@pytest.mark.needs("iverilog", "vvp")
@pytest.mark.parametrize(
    "curve",
    slow_or_benchmark([TOY_FILES["prime"], "P-256", "brainpoolP256r1"], "P-256", "brainpoolP256r1"),
    ids=["toy", "P-256", "brainpoolP256r1"],
)
def test_the_netlist_multiplies(tmp_path, curve):
    context = Plan.of(curve).program.context
    shape = context.units[0].shape(context)
    rng, width = random.Random(0), shape.width
    signs = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    jobs = [[sign * rng.getrandbits(width - 1) for sign in pair] for pair in signs]
    calls = (f"multiply({width}'d{a % 2**width}, {width}'d{b % 2**width});" for a, b in jobs)
    bench = BENCH.format(top=width - 1, latency=shape.latency, calls=" ".join(calls))
    (tmp_path / "bench.v").write_text(bench)
    (tmp_path / "unit.v").write_text(convert(TiledMultiplier(shape, "xc7"), "unit"))

    script = f"read_verilog unit.v; {XILINX_COMMAND} -top unit; {WRITE_NETLIST}"
    cells = cell_models("xilinx")
    for command in (
        [yosys(), "-q", "-p", script],
        [find_tool("iverilog"), "-g2012", "-s", "bench", "bench.v", "netlist.v", cells],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
    results = subprocess.check_output([find_tool("vvp"), "a.out"], cwd=tmp_path, text=True).split()
    for (a, b), result in zip(jobs, results, strict=True):
        assert (int(result) * shape.scale - a * b) % shape.p == 0


@pytest.mark.needs("verilator")
@pytest.mark.parametrize("target", ["xc7", "ecp5"])
@pytest.mark.parametrize(
    ("p", "dsps"),
    slow_or_benchmark([(2**127 - 1, 12), (P256, 40), (P256, 120)], (P256, 40), (P256, 120)),
    ids=["127 bits", "P-256", "P-256, in every cycle"],
)
def test_karatsubas_netlist_multiplies_as_often_as_it_may(tmp_path, p, dsps, target):
    shape, rng = karatsuba_shape(p, p.bit_length() + 8, dsps), random.Random(0)
    verilog = convert(KaratsubaMultiplier(shape, target), "unit")
    cells = synthesise_netlist(tmp_path, verilog, "unit", target)
    assert cells["DSP48E1"] + cells["MULT18X18D"] == shape.dsps(target)

    top = 1 << shape.width - 1
    jobs = list(product([-top, top - 1, -1, 0], repeat=2))
    jobs += [(rng.randrange(-top, top), rng.randrange(-top, top)) for _ in range(200)]
    ports = {"start": 1, **dict.fromkeys(("a", "b", "result"), shape.width)}
    with closing(netlist_bench(tmp_path, LIBRARIES[target], "unit", ports)) as bench:
        for cycle in range(shape.latency + shape.interval * len(jobs)):
            job, late = divmod(cycle - shape.latency, shape.interval)
            if job >= 0 and not late:
                (a, b), result = jobs[job], (bench.peek("result") ^ top) - top
                assert (result - a * b) % p == 0
            job, late = divmod(cycle, shape.interval)
            a, b = jobs[(job + late) % len(jobs)]
            bench.poke(start=int(not late), a=a % (2 * top), b=b % (2 * top))
            bench.run()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("p", "width", "dsps", "digit"),
    [
        (97, 15, 80, None),  # Its one segment is wider than the operand.
        (0xD3C2_1BCE_CCED_A0FF_FFBD, 84, 4, 24),  # The segments of p pass through a multiplexer.
        (2**61 - 1, 66, 80, None),  # Two limbs make its one segment a bit too wide.
        (2**89 - 1, 95, 4, 68),
    ],
)
def test_moving_registers_into_the_blocks_leaves_no_bit_undriven(tmp_path, p, width, dsps, digit):
    unit = TiledMultiplier(multiplier_shape(p, width, dsps, digit), "xc7")
    (tmp_path / "unit.v").write_text(convert(unit, "unit"))
    script = f"read_verilog unit.v; {XILINX_COMMAND} -top unit -run :coarse; "
    script += "select -assert-min 1 t:DSP48E1; opt -fine -keepdc; check -assert"
    subprocess.run([yosys(), "-q", "-p", script], cwd=tmp_path, check=True)
