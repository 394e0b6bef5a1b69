// Multiply the generator of B-163 by 0x1234:
//
//   ecc-core generate --curve B-163 -o core.v
//   iverilog -o bench core.v examples/testbench.v && vvp bench
module testbench;
  reg clk = 0, rst = 1, in_valid = 0;
  wire in_ready, out_valid;
  wire [162:0] x, y;
  wire [1:0] status;
  integer cycles = 0;

  ecc_core core (
      .clk(clk), .rst(rst),
      .in_valid(in_valid), .in_ready(in_ready), .in_k(163'h1234),
      .in_x(163'h3f0eba16286a2d57ea0991168d4994637e8343e36),
      .in_y(163'h0d51fbc6c71a0094fa2cdd545b11c5c0c797324f1),
      .out_valid(out_valid), .out_ready(1'b1), .out_x(x), .out_y(y), .out_status(status)
  );

  always #5 clk = !clk;

  // The core acts on rising edges, so drive and sample it on falling ones.
  initial begin
    @(posedge clk);
    @(negedge clk) {rst, in_valid} = 2'b01;
    while (!in_ready) @(negedge clk);
    @(negedge clk) in_valid = 0;
    while (!out_valid) @(negedge clk) cycles = cycles + 1;
    $display("status = %0d after %0d cycles\nx = %h\ny = %h", status, cycles, x, y);
    $finish;
  end
endmodule
