"""Define a curve in Python, check its core against the model, and write it as Verilog."""

from pathlib import Path

from ecc_core import BinaryCurve, BinaryField, Point, Simulator, generate_verilog

field = BinaryField.from_exponents(7, 1, 0)
curve = BinaryCurve(field, a=1, b=3, generator=Point(0x47, 0x6B), order=71, name="toy")

with Simulator(curve) as core:
    for k in range(curve.order + 1):
        assert core.multiply(k).point == curve.multiply(k, curve.generator)

Path("toy_core.v").write_text(generate_verilog(curve, name="toy_core"))
print("wrote toy_core.v")
