"""The adder in limbs, at a real core's width, against Python's integers."""

from itertools import product

import pytest

from ecc_core.designs.plan import Plan
from ecc_core.ir.functions import Add, Correct, IsBelow, IsZero
from ecc_core.rtl.tree_shape import limbs
from support import simulate, slow_except


def expected(function, a, b):
    """The port that answers, and its value."""
    if isinstance(function, Add | Correct):
        factor = 1 if isinstance(function, Correct) and a < 0 else function.factor
        return "result", a + factor * b
    return "flag", a == 0 if function == IsZero() else a < b


@pytest.mark.parametrize("curve", slow_except(["P-256", "P-384", "P-521"], "P-256"))
def test_the_ends_of_the_bounds_and_a_carry_into_every_limb(curve):
    context = Plan.of(curve).program.context
    unit, width = context.units[1], context.width
    functions, top = (*unit.sums, IsBelow(), IsZero()), 1 << width - 1
    edges = [1 << span.start for span in limbs(width, unit.limb_bits)[1:]]
    pairs = [*product((-top, top - 1, -1, 0, 1), repeat=2)]
    pairs += [pair for edge in edges for pair in ((edge - 1, 1), (edge, 1), (-edge, edge))]
    # Only values that are not negative are compared.
    jobs = [(f, a, b) for f in functions for a, b in pairs if f != IsBelow() or min(a, b) >= 0]
    adder, latency = unit.build(functions, context), unit.latency(context)

    async def testbench(ctx):
        for cycle in range(-1, len(jobs) + latency):
            function, a, b = jobs[cycle % len(jobs)]
            ctx.set(adder.mode, unit.mode(function, functions, context))
            ctx.set(adder.a, a)
            ctx.set(adder.b, b)
            ctx.set(adder.c, jobs[(cycle + 1) % len(jobs)][1])
            if cycle >= latency:
                port, value = expected(*jobs[cycle - latency])
                assert ctx.get(getattr(adder, port)) == value % (1 << width), jobs[cycle - latency]
            await ctx.tick()

    simulate(adder, testbench)
