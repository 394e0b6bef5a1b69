"""What holds for every design, seen from the ports of the simulated core."""

import random
from collections import deque
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecc_core import BinaryField, Status, get_curve
from ecc_core.hardware.top import Top
from ecc_core.program.designs import DESIGNS
from ecc_core.program.plan import Plan
from ecc_core.tools.simulator import open_bench
from support import (
    TOY_FILES,
    carry_makers,
    curve_with,
    curves,
    point_near,
    points,
    prime_curve_with,
    prime_curves,
    random_field,
)

VARIANTS = {
    "binary": [
        *({"design": "balanced", "stages": stages} for stages in (1, 2, 4)),
        *({"design": "li", "stages": stages} for stages in (2, 4)),
        *({"design": "throughput", "stages": stages} for stages in (6, 8)),
        *(
            {"design": "fast", "multipliers": n, "stages": s}
            for n, s in ((1, 1), (2, 1), (2, 2), (3, 3))
        ),
        *({"design": "compact", "digit": digit} for digit in (1, 2, 3)),
    ],
    "prime": [
        *({"design": "compact", "digit": digit} for digit in (1, 5)),
        *({"design": "jacobian", "multipliers": n} for n in (1, 8)),
    ],
}

TOYS = {
    "binary": [
        curve_with(BinaryField(0b10011), a=0b1000, b=0b1001),
        curve_with(BinaryField(0b11111), a=0, b=0b0110),
        curve_with(BinaryField(0b11001), a=1, b=1),
    ],
    "prime": [
        prime_curve_with(7, a=6, b=0),  # Three points have y = 0, and one of them x = 0 too.
        prime_curve_with(5, a=2, b=1),  # a prime order, and x = 0
        prime_curve_with(7, a=0, b=1),
    ],
}
OUTPUTS = ("out_status", "out_x", "out_y")


def label(value):
    return "-".join(map(str, value.values())) if isinstance(value, dict) else value


@pytest.fixture(
    params=[(kind, name) for kind, designs in DESIGNS.items() for name in designs],
    ids="-".join,
    scope="module",
)
def kind_and_name(request):
    return request.param


@pytest.fixture(scope="module")
def kind(kind_and_name):
    return kind_and_name[0]


@pytest.fixture(scope="module")
def design(kind_and_name):
    return {"design": kind_and_name[1]}


class Harness:
    """Drives a core one cycle at a time, and checks every output in every cycle."""

    def __init__(self, curve, design, backend="builtin"):
        self.plan = Plan.of(curve, **design)
        self.bench = open_bench(lambda: Top(self.plan), backend)
        self.latency = self.plan.program.cycles
        self.rng = random.Random(0)
        self.now = self.last_taken = 0
        self.stalled = False  # whether an answer has been kept waiting since the core was empty
        self.in_flight = deque()  # (the cycle in which the answer is due, the answer)

    def expected(self, k, x, y):
        if (x, y) not in self.plan.curve:
            return Status.NOT_ON_CURVE, 0, 0
        point = self.plan.curve.multiply(k, (x, y))
        return (Status.POINT, *point) if point else (Status.INFINITY, 0, 0)

    def cycle(self, job=None, *, take=True, reset=False):
        """Offer the job, or else noise, for a cycle. Return whether the job was accepted."""
        bench = self.bench
        due = bool(self.in_flight) and self.now >= self.in_flight[0][0]
        if due and self.stalled and self.plan.design.lanes > 1:
            due = bool(bench.peek("out_valid"))  # It may be late, but it is never early.
            assert self.now < self.last_taken + self.latency or due
        assert bench.peek("out_valid") == due
        self.stalled = bool(self.in_flight) and (self.stalled or (due and not take))
        assert tuple(map(bench.peek, OUTPUTS)) == (self.in_flight[0][1] if due else (0, 0, 0))

        k, x, y = job or (self.rng.getrandbits(self.plan.curve.field.m) for _ in range(3))
        bench.poke(in_valid=bool(job), in_k=k, in_x=x, in_y=y, out_ready=take, rst=reset)
        accepted = bool(job) and bench.peek("in_ready")
        bench.run()
        self.now += 1
        if due and take:
            self.in_flight.popleft()
            self.last_taken = self.now
        if accepted:
            self.in_flight.append((self.now + self.latency, self.expected(k, x, y)))
        if reset:
            self.in_flight.clear()
        return accepted

    def submit(self, job, *, stalls=0.0):
        patience = range(3 * self.latency + 200)
        assert any(self.cycle(job, take=self.rng.random() >= stalls) for _ in patience)

    def run(self, jobs, *, stalls=0.0):
        for job in jobs:
            while self.rng.random() < stalls:
                self.cycle(take=self.rng.random() >= stalls)
            self.submit(job, stalls=stalls)
        while self.in_flight:
            self.cycle(take=self.rng.random() >= stalls)
        self.cycle()

    def run_quickly(self, jobs):
        """One job at a time, looking only at the answer and when it comes."""
        bench = self.bench
        for k, x, y in jobs:
            bench.poke(in_valid=1, in_k=k, in_x=x, in_y=y, out_ready=1)
            assert bench.run(self.latency, until="in_ready") < self.latency
            bench.run()
            bench.poke(in_valid=0)
            assert bench.run(self.latency + 1, until="out_valid") == self.latency
            assert tuple(map(bench.peek, OUTPUTS)) == self.expected(k, x, y), (k, x, y)
            bench.run()


def every_job(curve):
    return ((k, *point) for k, point in product(range(1 << curve.scalar_bits), curve.points()))


@pytest.mark.parametrize("toy", range(3))
def test_every_point_times_every_scalar(kind, design, toy):
    Harness(TOYS[kind][toy], design).run_quickly(every_job(TOYS[kind][toy]))


@pytest.mark.slow
@pytest.mark.needs("verilator")
@pytest.mark.parametrize("name", DESIGNS["prime"])
def test_every_point_times_every_scalar_with_montgomerys_reduction(name):
    curve = prime_curve_with(107, a=40, b=0)
    Harness(curve, {"design": name}, "verilator").run_quickly(every_job(curve))


@pytest.mark.parametrize(
    ("field", "variant"), [(kind, v) for kind in VARIANTS for v in VARIANTS[kind]], ids=label
)
def test_each_option_of_each_design(field, variant):
    harness = Harness(TOY_FILES[field], variant)
    harness.run(mixed_jobs(harness, 600), stalls=0.5)
    for curve in (
        [curve_with(random_field(17), a=0, b=b) for b in (1, 0x1234)]
        if field == "binary"
        else [prime_curve_with(p, a=-3, b=77) for p in (107, 127)]
    ):
        Harness(curve, variant).run_quickly([(0x1_5A3C % curve.field.size, *point_near(curve, 99))])


def test_every_point_off_the_curve_is_refused(kind, design):
    """With a prime field, that includes those that are on it only modulo p."""
    curve = TOYS[kind][kind == "prime"]
    size = 1 << curve.field.m
    pairs = (point for point in product(range(size), repeat=2) if point not in curve)
    Harness(curve, design).run_quickly((i % size, *point) for i, point in enumerate(pairs))


@settings(max_examples=6)
@given(st.data())
def test_any_curve_scalar_and_point(kind, design, data):
    curve = data.draw(curves(48) if kind == "binary" else prime_curves(20))
    word = carry_makers(curve.field.m, curve.field.size)
    point = points(curve) | points(curve) | st.tuples(word, word)
    jobs = data.draw(st.lists(st.tuples(word, point), min_size=2, max_size=2))
    Harness(curve, design).run_quickly((k, *point) for k, point in jobs)


@pytest.mark.parametrize("name", DESIGNS["binary"])
def test_the_edges_of_a_binary_standard_curve(name):
    design = {"design": name, "digit": 38 if name == "compact" else None}  # a fifth of the cycles
    curve = get_curve("sect113r1")
    n, g = curve.order, curve.generator
    order_two = point_near(curve, 0)
    outside = curve.add(g, order_two)
    jobs = [(k, *g) for k in (0, 1, n - 1, n, n + 1, (1 << 113) - 1)]
    jobs += [(n, *outside), (n - 1, *outside), (2, *order_two), (3, *order_two)]
    Harness(curve, design).run_quickly(jobs)


@pytest.mark.needs("verilator")
@pytest.mark.parametrize(
    ("curve", "name"),
    [
        ("P-256", "balanced"),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in (
                ("P-256", "compact"),
                ("P-256", "jacobian"),
                ("secp256k1", "fast"),
                ("brainpoolP256r1", "balanced"),
            )
        ),
    ],
)
def test_the_edges_of_a_prime_standard_curve(curve, name):
    curve = get_curve(curve)
    n, p, g, low = curve.order, curve.field.p, curve.generator, point_near(curve, 0)
    assert (low.x == 0) == (curve.name == "P-256")
    jobs = [(k, *g) for k in (0, 1, 2, n - 2, n - 1, n, n + 1, n + 2, (1 << 256) - 1)]
    jobs += [(k, *low) for k in (2, n - 1, n // 3)]
    jobs += [(3, low.x + p, low.y), (3, g.x, g.y ^ 1), (3, (1 << 256) - 1, (1 << 256) - 1)]
    Harness(curve, {"design": name}, "verilator").run_quickly(jobs)


def mixed_jobs(harness, cycles):
    """About so many cycles' worth, with every kind of answer, in no order."""
    curve, rng = harness.plan.curve, random.Random(cycles)
    choices = list(curve.points())
    choices += [(1, 1)] * (1 + len(choices) // 7)
    scalars = range(1 << curve.scalar_bits)
    return [
        (rng.choice([0, *rng.sample(scalars, 4)]), *rng.choice(choices))
        for _ in range(max(2, cycles // harness.latency))
    ]


@pytest.mark.parametrize("stalls", [0.0, 0.5, 0.9], ids="stalls={}".format)
def test_jobs_back_to_back_and_under_back_pressure(kind, design, stalls):
    harness = Harness(TOYS[kind][0], design)
    harness.run(mixed_jobs(harness, 1500), stalls=stalls)


def test_an_answer_holds_for_as_long_as_it_is_not_taken(kind, design):
    harness = Harness(TOYS[kind][0], design)
    jobs = mixed_jobs(harness, 300)
    for job in jobs:
        for _ in range(2 * harness.latency):
            harness.cycle(job, take=False)
    harness.run(jobs)


def test_a_reset_in_any_cycle_drops_the_job_and_spoils_no_other(kind, design):
    curve = TOYS[kind][kind == "prime"]
    harness, choices = Harness(curve, design), list(curve.points())
    for delay in range(harness.latency + 3):
        job = (delay % (1 << curve.scalar_bits), *choices[delay % len(choices)])
        harness.submit((5, *choices[3]))
        harness.bench.poke(in_valid=0, out_ready=0)
        harness.now += harness.bench.run(delay)
        harness.cycle(job if delay % 2 else None, take=False, reset=True)
        if delay % 3:
            harness.cycle()
        harness.run_quickly([job])
