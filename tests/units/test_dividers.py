"""The dividers of a batch, given each function as soon as their timing allows."""

from random import Random

import pytest
from amaranth.sim import Simulator

from ecc_core import BinaryField, PrimeField
from ecc_core.ir.functions import Product, Residue
from ecc_core.ir.unit import Context
from ecc_core.units.batch.dividers import DividersUnit

ORDER, BITS = 2**20 - 3, 20


@pytest.mark.parametrize("field", [BinaryField(0x100009), PrimeField(2**19 - 1)], ids=["1", "2"])
@pytest.mark.parametrize("halvings", [34, 35, 36])
def test_one_function_leaves_nothing_running_for_the_next(field, halvings):
    """For one of these lengths, a slot after the last would begin with the next function."""
    lanes, product = 10, Product(halvings=halvings)
    sizes = dict.fromkeys(("width", "operand_bits", "scalar_bits"), BITS)
    context = Context(field=field, order=ORDER, lanes=lanes, **sizes)
    unit, functions, rng = DividersUnit(), [Residue(1), product], Random(0)
    dut, timing = unit.build(functions, context), unit.timing(product, context)
    jobs = [[[rng.randrange(ORDER) for _ in "bac"] for _ in range(lanes)] for _ in range(2)]

    async def testbench(ctx):
        ctx.set(dut.mode, unit.mode(product, functions, context))
        ctx.set(dut.turn, 1)
        for cycle in range((2 * timing.steps + 1) * lanes + timing.latency):
            step, lane = divmod(cycle, lanes)
            batch, step = divmod(step, timing.steps)
            ctx.set(dut.start, step == 0)
            ctx.set(dut.lane, lane)
            ctx.set(dut.last_lane, lane == lanes - 1)
            ctx.set(dut.b, jobs[batch % 2][lane][step % 3])
            batch, lane = divmod(cycle - timing.latency, timing.steps * lanes)
            if batch > 0 and lane < lanes:
                b, a, c = jobs[batch - 1][lane]
                assert (ctx.get(dut.result) << halvings) % ORDER == (a * b + c) % ORDER
            await ctx.tick()

    simulator = Simulator(dut)
    simulator.add_clock(1e-6)
    simulator.add_testbench(testbench)
    simulator.run()
