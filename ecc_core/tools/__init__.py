"""What is done with the hardware: Verilog, simulation and synthesis."""
