from itertools import combinations_with_replacement

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecc_core import DesignError, PrimeField, get_curve, standard_curves, units
from ecc_core.designs.plan import Plan
from ecc_core.rtl.karatsuba_shape import KaratsubaShape, karatsuba_shape
from ecc_core.rtl.multiplier_shape import multiplier_shape
from ecc_core.rtl.tiling import Factor
from ecc_core.units import (
    InterleavedMultiplier,
    JacobianAdder,
    JacobianDoubler,
    ModularAdder,
    ModularSubtractor,
)
from ecc_core.units.karatsuba_multiplier import KaratsubaMultiplier
from ecc_core.units.tiled import TiledMultiplier
from support import (
    carry_makers,
    point_near,
    prime_curve_with,
    primes,
    residues,
    simulate,
    slow_except,
)

STANDARD = [curve.field.p for curve in standard_curves("prime").values()]
some_fields = (primes(70) | st.sampled_from(STANDARD)).map(PrimeField)


def pairs(values, count):
    return st.lists(st.tuples(values, values), min_size=count, max_size=count)


@pytest.mark.parametrize(("unit", "sign"), [(ModularAdder, 1), (ModularSubtractor, -1)])
@given(field=some_fields, data=st.data())
def test_adding_and_subtracting_take_one_cycle(unit, sign, field, data):
    dut, p = unit(field), field.p
    jobs = data.draw(pairs(residues(p), 6))
    # Results of 0 and p - 1 lie on either side of the final reduction.
    jobs += [(a, sign * (result - a) % p) for a, _ in jobs for result in (0, -1)]

    async def testbench(ctx):
        for a, b in jobs:
            ctx.set(dut.a, a)
            ctx.set(dut.b, b)
            await ctx.tick()
            assert ctx.get(dut.result) == (a + sign * b) % p

    simulate(dut, testbench)


@settings(max_examples=15)
@given(field=some_fields, data=st.data())
def test_the_interleaved_multiplier_takes_a_cycle_for_each_bit_and_one_more(field, data):
    dut = InterleavedMultiplier(field)
    jobs = [*data.draw(pairs(residues(field.p), 2)), (field.p - 1, field.p - 1)]

    async def testbench(ctx):
        for a, b in jobs:
            for port, value in ((dut.a, a), (dut.b, b), (dut.start, 1)):
                ctx.set(port, value)
            await ctx.tick()
            for port in (dut.a, dut.b, dut.start):
                ctx.set(port, 0)
            await ctx.tick().repeat(field.m - 1)
            assert not ctx.get(dut.done)
            for _ in range(2):
                await ctx.tick()
                assert (ctx.get(dut.done), ctx.get(dut.result)) == (1, a * b % field.p)

    assert dut.latency == field.m + 1
    simulate(dut, testbench)


def check_multiplier(shape, jobs):
    """Start a product as often as the shape allows, with noise on the operands in between."""
    kind = KaratsubaMultiplier if isinstance(shape, KaratsubaShape) else TiledMultiplier
    dut, top = kind(shape), 1 << shape.width - 1
    ends = top, top - 1, 2 * top - 1  # the least, the greatest, and -1, whose every limb is full
    jobs = [*combinations_with_replacement(ends, 2), (0, top), *jobs]

    def signed(n):
        return (n ^ top) - top

    async def testbench(ctx):
        for cycle in range(shape.interval * (len(jobs) - 1) + shape.latency + 1):
            job, late = divmod(cycle - shape.latency, shape.interval)
            if job >= 0 and not late:
                (a, b), result = map(signed, jobs[job]), signed(ctx.get(dut.result))
                assert (result * shape.scale - a * b) % shape.p == 0
                assert shape.bounds.low <= result <= shape.bounds.high
            job, late = divmod(cycle, shape.interval)
            a, b = jobs[(job + late) % len(jobs)]
            for port, value in ((dut.a, a), (dut.b, b), (dut.start, not late)):
                ctx.set(port, value)
            await ctx.tick()

    simulate(dut, testbench)


@pytest.mark.parametrize("design", ["balanced", "fast", "compact"])
@pytest.mark.parametrize(
    "curve", slow_except(standard_curves("prime"), "secp256r1", "brainpoolP256r1")
)
@settings(max_examples=2)
@given(data=st.data())
def test_a_standard_cores_multiplier_keeps_its_bound_for_any_operands(curve, design, data):
    context = Plan.of(curve, design).program.context
    shape = context.units[0].shape(context)
    jobs = data.draw(pairs(carry_makers(shape.width, shape.p), min(20, 400 // shape.interval)))
    check_multiplier(shape, jobs)


@pytest.mark.slow
@settings(max_examples=40)
@given(primes(90), st.integers(3, 30), st.none() | st.integers(1, 24), st.data())
def test_a_multiplier_of_any_shape(p, dsps, digit, data):
    shape = multiplier_shape(p, p.bit_length() + data.draw(st.integers(6, 9)), dsps, digit)
    assert sum(tiling.dsps() for tiling in shape.tilings) <= dsps
    check_multiplier(shape, data.draw(pairs(carry_makers(shape.width, p), 3)))


@pytest.mark.parametrize(
    ("curve", "dsps", "interval"),
    slow_except(
        [
            ("P-256", 40, 3),
            ("P-256", 120, 1),
            ("P-256", 12, 9),
            ("secp256k1", 40, 3),
            ("X25519", 120, 1),
            ("P-384", 120, 3),
            ("P-521", 48, 9),
        ],
        ("P-256", 40, 3),
    ),
)
@settings(max_examples=2)
@given(data=st.data())
def test_karatsubas_multiplier_is_as_quick_as_its_budget_allows(curve, dsps, interval, data):
    field = get_curve(curve).field
    shape = karatsuba_shape(field.p, field.m + 8, dsps)
    assert (shape.interval, shape.dsps() <= dsps) == (interval, True)
    check_multiplier(shape, data.draw(pairs(carry_makers(shape.width, shape.p), 12)))


@pytest.mark.parametrize("block", [None, (Factor(18, 18),) * 2], ids=["chains", "diagonals"])
@settings(max_examples=6)
@given(st.sampled_from([2**61 - 1, 2**89 - 1, 2**96 - 17]), st.integers(1, 3), st.data())
def test_karatsubas_multiplier_of_any_shape(block, p, levels, data):
    width, in_turns = p.bit_length() + data.draw(st.integers(6, 9)), data.draw(st.integers(0, 2))
    shape = KaratsubaShape(p, width, levels, min(in_turns, levels), block=block)
    check_multiplier(shape, data.draw(pairs(carry_makers(width, p), 4)))


@pytest.mark.parametrize(
    ("curve", "design", "dsps", "pays"),
    [
        ("P-256", "balanced", 40, False),  # A lone job waits longer for its products.
        ("P-256", "balanced", 12, True),
        ("P-256", "throughput", 40, True),
        ("brainpoolP256r1", "throughput", 120, False),
    ],
)
def test_a_design_takes_karatsubas_multiplier_where_it_pays(curve, design, dsps, pays):
    context = Plan.of(curve, design, dsps=dsps).program.context
    assert isinstance(context.units[0].shape(context), KaratsubaShape) == pays


def check_points(dut, curve, jobs, expected):
    """Each job is affine points, which go in with a Z of their own."""
    p = curve.field.p

    def lift(point, z):
        return (
            (z * z % p, z**3 % p, 0)
            if point is None
            else (point.x * z * z % p, point.y * z**3 % p, z)
        )

    async def testbench(ctx):
        ctx.set(dut.response.ready, 1)
        for job in jobs:
            values = [n for i, point in enumerate(job) for n in lift(point, p - 2 - i)]
            ctx.set(
                dut.request.payload, dict(zip(dut.request.p.shape().members, values, strict=True))
            )
            ctx.set(dut.request.valid, 1)
            await ctx.tick().until(dut.request.ready)
            ctx.set(dut.request.valid, 0)
            await ctx.tick().repeat(dut.latency - 1)
            assert not ctx.get(dut.response.valid)
            await ctx.tick()
            assert ctx.get(dut.response.valid)
            got = ctx.get(dut.response.payload)
            affine = got.z and (got.x * pow(got.z, -2, p) % p, got.y * pow(got.z, -3, p) % p)
            assert (affine or None) == expected(*job)

    simulate(dut, testbench)


@pytest.mark.parametrize("name", ["P-256", "secp256k1"])
def test_doubling_and_addition_keep_to_the_published_cycles(name):
    curve = get_curve(name)
    doubler, adder, g = JacobianDoubler(curve), JacobianAdder(curve), curve.generator
    assert doubler.latency <= 1031
    assert adder.latency <= 1546
    check_points(doubler, curve, [(g,)], lambda p: curve.add(p, p))
    check_points(adder, curve, [(g, point_near(curve, 1 << 255))], curve.add)


@pytest.mark.slow
@pytest.mark.parametrize(("a", "b"), [(0, 1), (-3, 0), (1, 0)])
def test_doubling_and_addition_are_right_for_every_pair_of_points(a, b):
    curve = prime_curve_with(7, a, b)
    everything = [None, *curve.points()]
    check_points(JacobianDoubler(curve), curve, zip(everything), lambda p: curve.add(p, p))
    check_points(
        JacobianAdder(curve), curve, [(p, q) for p in everything for q in everything], curve.add
    )


@pytest.mark.parametrize("name", units.__all__)
def test_every_unit_refuses_the_other_kind_of_field(name):
    unit = getattr(units, name)
    curve = get_curve(
        "B-163" if name.startswith(("Interleaved", "Jacobian", "Modular")) else "P-256"
    )
    with pytest.raises(DesignError, match=r"takes a \w+, not a|B-163 is binary"):
        unit(curve if name.startswith("Jacobian") else curve.field)
