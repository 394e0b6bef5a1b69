import pytest

from ecc_core.flow.synthesis import synthesise

# Each output is a parity of 36 inputs: 7 LUT6 in 2 levels. The memory is one 4-LUT RAM32M.
KNOWN = """
module known(input clk, input [35:0] a, b, output reg p, q,
             input write, input [4:0] to, from, input [5:0] data, output [5:0] stored);
  reg [5:0] ram [0:31];
  assign stored = ram[from];
  always @(posedge clk) begin
    p <= ^a;
    q <= ^b;
    if (write) ram[to] <= data;
  end
endmodule
"""


@pytest.mark.slow
def test_memory_counts_as_the_luts_that_it_occupies():
    area = synthesise(KNOWN, "known")
    assert (area.memory_luts, area.flip_flops, area.block_rams) == (4, 2, 0)
    assert 4 + 14 <= area.luts <= 4 + 28  # Yosys does not find the best packing.
    assert area.depth in (2, 3)
    assert area.tool.startswith("Yosys ")
