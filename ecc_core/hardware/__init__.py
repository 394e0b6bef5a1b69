"""Amaranth components: field units, and the processor that runs a program on them."""
