"""Whole cores with LUT primitives, run in Icarus on Yosys's models of them."""

import subprocess

import pytest

from ecc_core import generate_verilog
from ecc_core.designs.plan import Plan
from ecc_core.tools.external import find_tool
from netlists import LIBRARIES, model_files
from support import EVERY_DESIGN, curve_with, point_near, prime_curve_with, random_field

# Wide enough for a Karatsuba split, and for two slices of control registers.
CURVES = {
    "binary": curve_with(random_field(26), a=0x123, b=0x2A_BCDE),
    "prime": prime_curve_with(0x3FF0001, a=-3, b=0x2A_BCDE),
}

BENCH = """
module bench;
  reg clk = 0, rst = 1;
  reg [77:0] jobs [0:1];
  reg [1:0] sent = 0, done = 0;
  wire ready, valid;
  wire [25:0] x, y;
  wire [1:0] status;
  wire [77:0] job = jobs[sent[0]];
  ecc_core core(clk, rst, !rst && sent < 2, ready, job[77:52], job[51:26], job[25:0],
                valid, 1'b1, x, y, status);
  always #1 clk = !clk;
  initial begin
    jobs[0] = 78'd%d;
    jobs[1] = 78'd%d;
    #60000 $finish;
  end
  always @(posedge clk) begin
    rst <= 0;
    if (!rst && ready && sent < 2) sent <= sent + 1;
    if (!rst && valid) begin
      $display("%%0d %%0d %%0d", status, x, y);
      done <= done + 1;
    end
    if (done == 2) $finish;
  end
endmodule
"""


@pytest.mark.slow
@pytest.mark.needs("iverilog", "vvp")
@pytest.mark.parametrize("target", LIBRARIES)
@pytest.mark.parametrize(("kind", "design"), EVERY_DESIGN)
def test_a_core_for_a_target_gives_the_models_answers(tmp_path, kind, design, target):
    curve = CURVES[kind]
    jobs = [(0x3FF_FFFF, *point_near(curve, 77)), (0x123_4567, *point_near(curve, 1 << 25))]
    verilog = generate_verilog(curve, design, target=target)
    if kind == "binary":
        assert ("\n  LUT" in verilog) == Plan.of(curve, design).design.packed
    basis = Plan.of(curve, design).basis
    at_port = basis.to_normal if basis else int
    (tmp_path / "core.v").write_text(verilog)
    (tmp_path / "bench.v").write_text(
        BENCH % tuple(k << 52 | at_port(x) << 26 | at_port(y) for k, x, y in jobs)
    )
    models = model_files(LIBRARIES[target])
    build = [find_tool("iverilog"), "-g2012", "-I", models[0].parent, "-s", "bench"]
    build += ["bench.v", "core.v", *models]
    subprocess.run(build, cwd=tmp_path, check=True)
    output = subprocess.check_output([find_tool("vvp"), "a.out"], cwd=tmp_path, text=True)
    expected = ["0 {} {}".format(*map(at_port, curve.multiply(k, (x, y)))) for k, x, y in jobs]
    assert output.splitlines()[:2] == expected


def test_the_generic_target_has_no_vendor_primitive():
    verilog = generate_verilog(CURVES["binary"], "fast")
    assert not any(name in verilog for name in ("LUT", "TRELLIS", "FDRE", "RAM32"))
