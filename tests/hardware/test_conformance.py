"""What holds for every design, seen from the ports of the simulated core."""

import random
from collections import deque
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecc_core import BinaryField, Status, get_curve
from ecc_core.hardware.top import Top
from ecc_core.program.design import DESIGNS as NAMED
from ecc_core.program.plan import Plan
from ecc_core.tools.bench import BuiltinBench
from support import TOY_FILE, curve_with, curves, point_near, points, random_field, words

DESIGNS = [{"design": name} for name in NAMED]
VARIANTS = [
    *({"design": "balanced", "stages": stages} for stages in (1, 2, 4)),
    *({"design": "li", "stages": stages} for stages in (2, 4)),
    *({"design": "throughput", "stages": stages} for stages in (6, 8)),
    *(
        {"design": "fast", "multipliers": n, "stages": s}
        for n, s in ((1, 1), (2, 1), (2, 2), (3, 3))
    ),
    *({"design": "compact", "digit": digit} for digit in (1, 2, 3)),
]

TOYS = {
    "m=4": curve_with(BinaryField(0b10011), a=0b1000, b=0b1001),
    "m=4, dense, a=0": curve_with(BinaryField(0b11111), a=0, b=0b0110),
    "m=4, b=1": curve_with(BinaryField(0b11001), a=1, b=1),
}
OUTPUTS = ("out_status", "out_x", "out_y")


def label(design):
    return "-".join(map(str, design.values()))


@pytest.fixture(params=DESIGNS, ids=label, scope="module")
def design(request):
    return request.param


class Harness:
    """Drives a core one cycle at a time, and checks every output in every cycle."""

    def __init__(self, curve, design):
        self.plan = Plan.of(curve, **design)
        self.bench = BuiltinBench(Top(self.plan))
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


@pytest.mark.parametrize("name", TOYS)
def test_every_point_times_every_scalar(design, name):
    curve = TOYS[name]
    jobs = product(range(1 << curve.scalar_bits), curve.points())
    Harness(curve, design).run_quickly((k, *point) for k, point in jobs)


@pytest.mark.parametrize("variant", VARIANTS, ids=label)
def test_each_option_of_each_design(variant):
    Harness(TOY_FILE, variant).run(toy_jobs(8), stalls=0.5)
    for b in (1, 0x1234):
        curve = curve_with(random_field(17), a=0, b=b)
        Harness(curve, variant).run_quickly([(0x1_5A3C, *point_near(curve, 99))])


def test_every_point_off_the_curve_is_refused(design):
    curve = TOYS["m=4"]
    pairs = (point for point in product(range(16), repeat=2) if point not in curve)
    Harness(curve, design).run_quickly((i % 16, *point) for i, point in enumerate(pairs))


@settings(max_examples=8)
@given(curves(48), st.data())
def test_any_curve_scalar_and_point(design, curve, data):
    word = words(curve.field.m)
    point = points(curve) | points(curve) | st.tuples(word, word)
    jobs = data.draw(st.lists(st.tuples(word, point), min_size=2, max_size=2))
    Harness(curve, design).run_quickly((k, *point) for k, point in jobs)


def test_the_edges_of_a_standard_curve(design):
    if design["design"] == "compact":
        design = {**design, "digit": 38}  # a fifth of the cycles
    curve = get_curve("sect113r1")
    n, g = curve.order, curve.generator
    order_two = point_near(curve, 0)
    outside = curve.add(g, order_two)
    jobs = [(k, *g) for k in (0, 1, n - 1, n, n + 1, (1 << 113) - 1)]
    jobs += [(n, *outside), (n - 1, *outside), (2, *order_two), (3, *order_two)]
    Harness(curve, design).run_quickly(jobs)


def toy_jobs(count):
    """Every kind of answer, in no order."""
    curve, rng = get_curve(TOY_FILE), random.Random(count)
    choices = [*curve.points(), *[(1, 1)] * 20]
    return [
        (rng.choice([0, *rng.sample(range(128), 4)]), *rng.choice(choices)) for _ in range(count)
    ]


@pytest.mark.parametrize("stalls", [0.0, 0.5, 0.9], ids="stalls={}".format)
def test_jobs_back_to_back_and_under_back_pressure(design, stalls):
    Harness(TOY_FILE, design).run(toy_jobs(25), stalls=stalls)


def test_an_answer_holds_for_as_long_as_it_is_not_taken(design):
    harness = Harness(TOY_FILE, design)
    for job in toy_jobs(4):
        for _ in range(2 * harness.latency):
            harness.cycle(job, take=False)
    harness.run(toy_jobs(2))


def test_a_reset_in_any_cycle_drops_the_job_and_spoils_no_other(design):
    curve = TOYS["m=4"]
    harness, choices = Harness(curve, design), list(curve.points())
    for delay in range(harness.latency + 3):
        job = (delay % 16, *choices[delay % len(choices)])
        harness.submit((11, *choices[3]))
        for _ in range(delay):
            harness.cycle(take=False)
        harness.cycle(job if delay % 2 else None, reset=True)
        harness.run([job])
