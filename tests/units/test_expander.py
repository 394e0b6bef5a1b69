"""The expansion in powers of tau, read from the unit's ports."""

import random

import pytest

from ecc_core import BinaryCurve, BinaryField, get_curve
from ecc_core.ir.recoding import Recoding, ScalarBit
from ecc_core.model.frobenius import expansion, tau_eigenvalue
from ecc_core.sim.bench import BuiltinBench
from ecc_core.units.digit_reader import DIGIT_LATENCY
from ecc_core.units.expander import Expander
from support import slow_except

TOY = BinaryCurve(BinaryField(0x805), a=1, b=1, generator=(1858, 1808), order=991)
CASES = [("toy", 3), ("toy", 32), ("K-163", 32), ("K-233", 32), ("K-283", 32)]


@pytest.mark.parametrize(("name", "limb_bits"), slow_except(CASES, ("toy", 3), ("K-233", 32)))
def test_the_signs_add_up_to_the_scalar(name, limb_bits):
    curve = TOY if name == "toy" else get_curve(name)
    signs, tau, n = expansion(curve, 2), tau_eigenvalue(curve), curve.order
    digits = tuple((ScalarBit(i), ScalarBit(i + 1)) for i in range(0, signs.length, 2))
    bench = BuiltinBench(Expander(signs, Recoding(digits), curve.scalar_bits, limb_bits))
    rng, ones = random.Random(0), (1 << curve.scalar_bits) - 1
    for k in (0, n, ones, *(rng.randrange(ones) for _ in range(2000 // signs.length**2 + 2))):
        bench.poke(start=1, mode=1, a=k)
        bench.run()
        bench.poke(start=0, mode=0, a=ones ^ k)
        bench.run(signs.steps + signs.length + 1)
        total = 0
        for i in range(0, signs.length, 2):
            bench.poke(start=1)
            bench.run()
            bench.poke(start=0)
            bench.run(DIGIT_LATENCY - 1)
            index, negative = divmod(bench.peek("result"), 2)
            total += (-1) ** negative * (tau + 2 * index - 1) * pow(tau, i, n)
        assert (total - k) % n == 0
