"""Figures that are taken from a running core."""

from contextlib import closing
from dataclasses import replace
from typing import Any

from ..errors import DeviceError
from ..hardware.top import Top
from ..program.plan import Plan
from .bench import BuiltinBench
from .simulator import Simulator


def simulator_for(plan: Plan, **settings: Any) -> Simulator:
    design = plan.design
    return Simulator(plan.curve, design.name, operations=plan.opcodes, **settings, **design.options)


def counted_cycles(plan: Plan) -> int:
    """The cycles of a multiplication by a full-width scalar, counted on the simulated clock."""
    curve = plan.curve
    k = (1 << curve.scalar_bits) - 1
    with simulator_for(plan) as simulator:
        result = simulator.multiply(k)
    if result.point != curve.multiply(k, curve.generator):
        raise DeviceError(f"the simulated core for {plan} disagrees with the model")
    return result.cycles


def counted_latencies(plan: Plan) -> dict[str, int]:
    """Likewise for each of the core's other operations, by name."""
    curve, g = plan.curve, plan.curve.generator
    twice, counts = curve.add(g, g), {}
    samples = {
        "add": ((twice, g), curve.add(twice, g)),
        "subtract": ((twice, g), g),
        "double": ((g,), twice),
    }
    with simulator_for(plan) as simulator:
        for label in simulator.operations[1:]:
            points, expected = samples[label]
            result = getattr(simulator, label)(*points)
            if result.point != expected:
                raise DeviceError(f"the simulated core for {plan} disagrees with the model")
            counts[label] = result.cycles
    return counts


def counted_interval(plan: Plan) -> float:
    """The cycles from one response to the next when requests never run out, counted likewise."""
    plan, lanes = replace(plan, target="generic"), plan.design.lanes
    k, (x, y) = (1 << plan.curve.scalar_bits) - 1, plan.curve.generator
    with closing(BuiltinBench(Top(plan))) as bench:
        bench.poke(in_valid=1, in_k=k, in_x=x, in_y=y, out_ready=1)
        gaps = []
        for _ in range(2 * lanes):
            gaps.append(bench.run() + bench.run(2 * plan.program.cycles, until="out_valid"))
            if not bench.peek("out_valid"):
                raise DeviceError(f"the simulated core for {plan} has stopped answering")
    return sum(gaps[lanes:]) / lanes
