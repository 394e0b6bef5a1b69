"""From a plan to Verilog, area and clock."""
