"""Area and logic depth without synthesis."""

from dataclasses import dataclass
from math import ceil

from ..hardware.units import karatsuba
from ..program.plan import Plan


@dataclass(frozen=True)
class Estimate:
    luts: int
    depth: int


def estimate(plan: Plan, target: str) -> Estimate:
    """A rough figure, scaled from Yosys's for B-163."""
    field = plan.curve.field
    dense = field.m**2 // 3 if field.polynomial.bit_count() > 9 else 0
    luts = 8000 * (field.m / 163) ** 1.6 + 11 * field.m + dense
    levels = sum(layer.depth for layer in karatsuba.layers(field.m)) + 3 + 2 * bool(dense)
    scale = 1.4 if target == "ecp5" else 1
    return Estimate(round(scale * luts), ceil(scale * (levels / plan.design.stages + 2)))
