"""The figures in docs/. Run it as ``python -m ecc_core.benchmark``."""
