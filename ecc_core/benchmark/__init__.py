"""The figures of docs/performance.md. Run it as ``python -m ecc_core.benchmark``."""
