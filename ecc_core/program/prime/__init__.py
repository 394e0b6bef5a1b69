"""Formulas, designs and machines for GF(p)."""
