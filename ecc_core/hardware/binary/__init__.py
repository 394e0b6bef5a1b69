"""Arithmetic in GF(2^m). The processor is built from these, and each also works alone."""
