import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecc_core import DesignError, get_curve
from ecc_core.units import Inverter, Multiplier, Reducer, Squarer
from support import fields, simulate, words

some_fields = fields(130) | st.sampled_from([get_curve(n).field for n in ("B-163", "sect239k1")])


@pytest.mark.parametrize("stages", [1, 2, 3, 4])
@settings(max_examples=15)
@given(field=some_fields, late=st.booleans(), data=st.data())
def test_the_multiplier_takes_new_operands_in_every_cycle(stages, field, late, data):
    jobs = data.draw(st.lists(st.tuples(*[words(field.m)] * 3), min_size=8, max_size=8))
    dut = Multiplier(field, stages=stages, late_addend=late)
    assert (dut.latency, dut.interval) == (stages, 1)

    async def testbench(ctx):
        for cycle in range(len(jobs) + stages):
            if cycle >= stages:
                a, b, c = jobs[cycle - stages]
                assert ctx.get(dut.result) == field.multiply(a, b) ^ c
            ctx.set(dut.a, jobs[cycle % len(jobs)][0])
            ctx.set(dut.b, jobs[cycle % len(jobs)][1])
            ctx.set(dut.c, jobs[(cycle - late * (stages - 1)) % len(jobs)][2])
            await ctx.tick()

    simulate(dut, testbench)


def check_function(dut, function, data):
    values = data.draw(st.lists(words(len(dut.i)), min_size=4, max_size=4))

    async def testbench(ctx):
        for value in values:
            ctx.set(dut.i, value)
            assert ctx.get(dut.o) == function(value)

    simulate(dut, testbench, clocked=False)


@given(some_fields, st.integers(0, 40), st.data())
def test_the_squarer_squares_any_number_of_times(field, times, data):
    check_function(Squarer(field, times=times), lambda a: field.square(a, times), data)


@given(some_fields, st.data())
def test_the_reducer_follows_the_polynomial(field, data):
    check_function(Reducer(field), field.reduce, data)


@settings(max_examples=20)
@given(fields(70), st.integers(1, 4), st.data())
def test_the_inverter_takes_its_stated_time(field, stages, data):
    values = [0, *data.draw(st.lists(words(field.m), min_size=3, max_size=3))]
    dut = Inverter(field, stages=stages)

    async def testbench(ctx):
        ctx.set(dut.response.ready, 1)
        for a in values:
            ctx.set(dut.request.payload.a, a)
            ctx.set(dut.request.valid, 1)
            await ctx.tick().until(dut.request.ready)
            ctx.set(dut.request.valid, 0)
            for _ in range(dut.latency):
                assert not ctx.get(dut.response.valid)
                await ctx.tick()
            assert ctx.get(dut.response.valid)
            assert ctx.get(dut.response.payload.inverse) == (a and field.inverse(a))

    simulate(dut, testbench)


@pytest.mark.parametrize(
    ("unit", "options"),
    [(Multiplier, {"stages": 0}), (Inverter, {"stages": 9}), (Squarer, {"times": -1})],
)
def test_an_impossible_unit_fails_in_its_constructor(unit, options):
    with pytest.raises(DesignError):
        unit(get_curve("B-163").field, **options)
