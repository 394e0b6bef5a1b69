"""Figures that are taken from a running core."""

from ..errors import DeviceError
from ..program.plan import Plan
from .simulator import Simulator


def counted_cycles(plan: Plan) -> int:
    """The cycles of a multiplication by a full-width scalar, counted on the simulated clock."""
    curve = plan.curve
    k = (1 << curve.scalar_bits) - 1
    with Simulator(curve, plan.design.name, **plan.design.options) as simulator:
        result = simulator.multiply(k)
    if result.point != curve.multiply(k, curve.generator):
        raise DeviceError(f"the simulated core for {plan} disagrees with the model")
    return result.cycles
