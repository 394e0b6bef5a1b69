"""Sums in limbs, with every way in which carries can be made and passed on."""

from itertools import product

import pytest
from amaranth import Module, Signal

from ecc_core.rtl.adder_tree import add_two
from ecc_core.rtl.tree_shape import sum_latency
from support import simulate

LIMB_BITS = 2
# Pairs of limbs whose sum is two short of a carry, one short, just carries, and is the greatest.
LIMB_PAIRS = (1, 1), (1, 2), (2, 2), (3, 3)


@pytest.mark.parametrize("target", ["xc7", "ecp5"])
@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_a_carry_crosses_any_run_of_limbs(count, target):
    m, width = Module(), count * LIMB_BITS
    a, b, carry = Signal(width), Signal(width), Signal()
    total = add_two(m, "total", a, b, width, LIMB_BITS, target, carry)

    async def testbench(ctx):
        for carried, *pairs in product((0, 1), *[LIMB_PAIRS] * count):
            x, y = (sum(p[side] << i * LIMB_BITS for i, p in enumerate(pairs)) for side in (0, 1))
            for port, value in ((a, x), (b, y), (carry, carried)):
                ctx.set(port, value)
            await ctx.tick().repeat(sum_latency(2, width, LIMB_BITS))
            assert ctx.get(total.as_unsigned()) == (x + y + carried) % (1 << width)

    simulate(m, testbench)
