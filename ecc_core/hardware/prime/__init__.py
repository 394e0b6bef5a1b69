"""Arithmetic in GF(p)."""
