"""Formulas, designs and machines for GF(2^m)."""
