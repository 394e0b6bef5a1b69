"""Amaranth's simulator and Verilator, behind one bench."""
