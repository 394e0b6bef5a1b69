// The ECP5's multiplier, of which Yosys has no model: the product, and the registers at its inputs
// and its output, on CLK0, CE0 and RST0. Any other feature is an error when it is compiled or run.
module MULT18X18D #(
  parameter REG_INPUTA_CLK = "NONE", REG_INPUTA_CE = "CE0", REG_INPUTA_RST = "RST0",
  parameter REG_INPUTB_CLK = "NONE", REG_INPUTB_CE = "CE0", REG_INPUTB_RST = "RST0",
  parameter REG_OUTPUT_CLK = "NONE", REG_OUTPUT_CE = "CE0", REG_OUTPUT_RST = "RST0",
  parameter REG_INPUTC_CLK = "NONE", REG_PIPELINE_CLK = "NONE", RESETMODE = "SYNC", GSR = "ENABLED"
) (
  input CLK0, CE0, RST0, SIGNEDA, SIGNEDB, SOURCEA, SOURCEB,
  input
    A17, A16, A15, A14, A13, A12, A11, A10, A9, A8, A7, A6, A5, A4, A3, A2, A1, A0,
    B17, B16, B15, B14, B13, B12, B11, B10, B9, B8, B7, B6, B5, B4, B3, B2, B1, B0,
    C17, C16, C15, C14, C13, C12, C11, C10, C9, C8, C7, C6, C5, C4, C3, C2, C1, C0,
  output
    P35, P34, P33, P32, P31, P30, P29, P28, P27, P26, P25, P24, P23, P22, P21, P20, P19, P18, P17,
    P16, P15, P14, P13, P12, P11, P10, P9, P8, P7, P6, P5, P4, P3, P2, P1, P0
);
  wire [17:0] a_pins = {
    A17, A16, A15, A14, A13, A12, A11, A10, A9, A8, A7, A6, A5, A4, A3, A2, A1, A0
  };
  wire [17:0] b_pins = {
    B17, B16, B15, B14, B13, B12, B11, B10, B9, B8, B7, B6, B5, B4, B3, B2, B1, B0
  };
  wire signed [18:0] a_in = {SIGNEDA & A17, a_pins}, b_in = {SIGNEDB & B17, b_pins};

  reg signed [18:0] a_held = 0, b_held = 0;
  reg [35:0] product_held = 0;
  wire signed [18:0] a = REG_INPUTA_CLK == "CLK0" ? a_held : a_in;
  wire signed [18:0] b = REG_INPUTB_CLK == "CLK0" ? b_held : b_in;
  wire signed [35:0] product = a * b;

  always @(posedge CLK0)
    if (RST0) {a_held, b_held, product_held} <= 0;
    else if (CE0) {a_held, b_held, product_held} <= {a_in, b_in, product};

  assign {
    P35, P34, P33, P32, P31, P30, P29, P28, P27, P26, P25, P24, P23, P22, P21, P20, P19, P18, P17,
    P16, P15, P14, P13, P12, P11, P10, P9, P8, P7, P6, P5, P4, P3, P2, P1, P0
  } = REG_OUTPUT_CLK == "CLK0" ? product_held : product;

  function automatic modelled(input [31:0] clock, input [23:0] enable, input [31:0] reset);
    modelled = clock == "NONE" || clock == "CLK0" && enable == "CE0" && reset == "RST0";
  endfunction

  always @*
    if (SOURCEA || SOURCEB || RESETMODE != "SYNC"
        || REG_INPUTC_CLK != "NONE" || REG_PIPELINE_CLK != "NONE"
        || !modelled(REG_INPUTA_CLK, REG_INPUTA_CE, REG_INPUTA_RST)
        || !modelled(REG_INPUTB_CLK, REG_INPUTB_CE, REG_INPUTB_RST)
        || !modelled(REG_OUTPUT_CLK, REG_OUTPUT_CE, REG_OUTPUT_RST))
      $fatal(1, "this use of MULT18X18D is not modelled");
endmodule
