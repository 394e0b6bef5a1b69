"""Sums, products and quotients on skewed limbs, against Python's integers."""

import random
from itertools import product

import pytest

from ecc_core import get_curve
from ecc_core.ir.functions import Divide, Product, Quotient, Residue, quotient_halvings
from ecc_core.units.divstep import DivstepArithmetic
from ecc_core.units.divstep_stages import DivstepShape
from support import simulate, slow_except


def shape_for(p, n, bits, **limbs):
    divisions = Quotient(quotient_halvings(n)), Divide(quotient_halvings(p))
    return DivstepShape(p, n, bits, (Residue(1), Residue(-1), Product(bits), *divisions), **limbs)


def expected(function, modulus, a, b, c):
    if isinstance(function, Residue):
        return (a + function.sign * b) % modulus
    whole = a * b + c if isinstance(function, Product) else b and a * pow(b, -1, modulus)
    return whole * pow(2, -function.halvings, modulus) % modulus


def check(shape, jobs, target="generic"):
    """One job straight after another, with noise on the operands whenever they are not taken."""
    unit, rng = DivstepArithmetic(shape, target=target), random.Random(0)

    async def testbench(ctx):
        for function, a, b, c in jobs:
            ctx.set(unit.mode, shape.functions.index(function))
            for cycle, (taken, value) in enumerate(((unit.b, b), (unit.a, a), (unit.c, c))):
                for port in (unit.a, unit.b, unit.c):
                    ctx.set(port, value if port is taken else rng.getrandbits(shape.bits))
                ctx.set(unit.start, cycle == 0)
                await ctx.tick()
                ctx.set(unit.mode, rng.getrandbits(len(unit.mode)))
            await ctx.tick().repeat(shape.latency(function) - 3)
            right = expected(function, shape.modulus(function), a, b, c)
            assert ctx.get(unit.result) == right, (function, a, b, c)

    simulate(unit, testbench)


def is_allowed(shape, function, a, b):
    return not isinstance(function, Quotient | Divide) or max(a, b) < shape.modulus(function)


@pytest.mark.parametrize(
    ("p", "n", "limb_bits"), slow_except([(5, 3, 48), (7, 5, 2), (13, 11, 3)], (7, 5, 2))
)
@pytest.mark.parametrize("target", ["generic", "xc7"])
def test_every_pair_of_small_operands(p, n, limb_bits, target):
    shape = shape_for(p, n, p.bit_length(), limb_bits=limb_bits)
    words = range(1 << shape.bits)
    every = product(shape.functions, words, words)
    check(shape, [(f, a, b, a | b) for f, a, b in every if is_allowed(shape, f, a, b)], target)


@pytest.mark.parametrize("target", ["generic", "xc7"])
def test_a_job_is_right_after_one_that_was_cut_short(target):
    shape, rng = shape_for(251, 239, 8, limb_bits=4), random.Random(1)
    unit = DivstepArithmetic(shape, target)

    def cycles():
        """The inputs of each cycle, and the result that is due after it."""
        for function in rng.sample(shape.functions * 3, 15):
            modulus, latency = shape.modulus(function), shape.latency(function)
            for length in (rng.randrange(1, latency), latency):
                a, b, c = (rng.randrange(modulus) for _ in "abc")
                for turn in range(length):
                    inputs = {"start": turn == 0, "mode": shape.functions.index(function)}
                    due = expected(function, modulus, a, b, c) if turn == latency - 1 else None
                    yield inputs | {"a": a, "b": b, "c": c}, due

    async def testbench(ctx):
        for inputs, due in cycles():
            for name, value in inputs.items():
                ctx.set(getattr(unit, name), value)
            await ctx.tick()
            assert due in (None, ctx.get(unit.result))

    simulate(unit, testbench)


def test_a_limb_of_one_bit_is_refused():
    with pytest.raises(ValueError, match="lowest bit"):
        check(shape_for(61, 67, 7, limb_bits=2), [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *slow_except(["P-256", "secp256k1", "K-233"], "P-256"),
        pytest.param("P-521", marks=pytest.mark.benchmark),
    ],
)
def test_operands_at_the_ends_of_their_ranges_at_full_width(name):
    curve, rng = get_curve(name), random.Random(0)
    p = curve.field.size if curve.field.kind == "prime" else curve.order
    shape = shape_for(p, curve.order, curve.scalar_bits)
    most, jobs = (1 << shape.bits) - 1, []
    for function in shape.functions:
        top = shape.modulus(function) - 1
        pairs = [(most, most), (0, most), (most, 0), (top, top), (top, 1), (1, 0)]
        pairs.append((rng.randrange(top), rng.randrange(top)))
        jobs += [(function, a, b, a) for a, b in pairs if is_allowed(shape, function, a, b)]
    check(shape, jobs)
