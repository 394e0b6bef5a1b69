"""The core as a memory-mapped peripheral: one register map, behind either of two buses."""
