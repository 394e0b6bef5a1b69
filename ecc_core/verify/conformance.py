"""What has to hold for every design, seen from the ports of its simulated core."""

from contextlib import closing
from dataclasses import replace
from itertools import product
from random import Random

from ..designs.design import Design
from ..designs.plan import Plan
from ..errors import DesignError, DeviceError, choose
from ..model.binary_curve import BinaryCurve
from ..model.binary_field import BinaryField
from ..model.curve import Curve, Field, Point
from ..model.lookup import CurveLike
from ..model.prime_curve import PrimeCurve
from ..model.prime_field import PrimeField
from ..sim.simulator import BACKENDS
from .harness import Harness, Job
from .jobs import accepted_jobs, edge_jobs, point_near
from .netlist import ProofError


def uncounted_curve(field: Field, a: int, b: int) -> Curve:
    """Any curve, without counting its points. Its generator and order are only stand-ins."""
    if isinstance(field, BinaryField):
        return BinaryCurve(field, a=a, b=b, generator=Point(0, field.square(b, -1)), order=2)
    curve = PrimeCurve(field, a=a, b=b, generator=Point(0, 0), order=2, _trusted=True)
    return replace(curve, generator=point_near(curve, 0), _trusted=True)


def toy_curves(kind: str) -> list[Curve]:
    """Three that are small enough to try everything, and have every exceptional kind of point."""
    if kind == "binary":
        fields = map(BinaryField, (0b10011, 0b11111, 0b11001))
        return list(map(uncounted_curve, fields, (0b1000, 0, 1), (0b1001, 0b0110, 1)))
    # On the first, three points have y = 0, and one of them x = 0 too. The second's order is prime.
    return list(map(uncounted_curve, map(PrimeField, (7, 5, 7)), (6, 2, 0), (0, 1, 1)))


def _curve_for_keys(kind: str) -> Curve:
    """A small one whose generator has a prime order, and whose cofactor is 4."""
    if kind == "binary":
        return BinaryCurve(BinaryField(0x83), a=0, b=3, generator=Point(18, 42), order=29)
    return PrimeCurve(PrimeField(113), a=1, b=4, generator=Point(68, 108), order=31)


def every_job(curve: Curve) -> list[Job]:
    return [(k, *point) for k, point in product(range(1 << curve.scalar_bits), curve.points())]


def mixed_jobs(harness: Harness, cycles: int) -> list[Job]:
    """About so many cycles' worth, with every kind of answer, in no order."""
    curve, rng = harness.plan.curve, Random(cycles)
    choices: list[tuple[int, int]] = list(curve.points())
    choices += [(1, 1)] * (1 + len(choices) // 7)
    scalars = range(1 << curve.scalar_bits)
    return [
        (rng.choice([0, *rng.sample(scalars, 4)]), *rng.choice(choices))
        for _ in range(max(2, cycles // harness.latency))
    ]


def every_point_times_every_scalar(harness: Harness) -> None:
    harness.run_quickly(every_job(harness.plan.curve))


def every_point_off_the_curve_is_refused(harness: Harness) -> None:
    """With a prime field, that includes those that are on it only modulo p."""
    curve = harness.plan.curve
    size = 1 << curve.field.m
    pairs = (point for point in product(range(size), range(size)) if point not in curve)
    harness.run_quickly((i % size, *point) for i, point in enumerate(pairs))


def jobs_back_to_back_and_under_back_pressure(harness: Harness) -> None:
    for stalls in (0.0, 0.5, 0.9):
        harness.run(mixed_jobs(harness, 1500), stalls=stalls)


def an_answer_holds_until_it_is_taken(harness: Harness) -> None:
    jobs = mixed_jobs(harness, 300)
    for job in jobs:
        for _ in range(2 * harness.latency + harness.plan.program.wipe.cycles):
            harness.cycle(job, take=False)
    harness.run(jobs)


def a_reset_in_any_cycle_drops_the_job_and_spoils_no_other(harness: Harness) -> None:
    curve = harness.plan.curve
    choices, ones = list(curve.points()), (1 << curve.scalar_bits) - 1
    for delay in range(harness.latency + 3):
        job = (delay % (1 << curve.scalar_bits), *choices[delay % len(choices)])
        harness.submit((ones, *choices[3]))
        harness.bench.poke(in_valid=0, out_ready=0)
        harness.now += harness.bench.run(delay)
        harness.cycle(job if delay % 2 else None, take=False, reset=True)
        if delay % 3:
            harness.cycle()
        harness.run_quickly([job])


def every_operation_gives_the_models_answers(harness: Harness) -> None:
    harness.run_quickly([*accepted_jobs(harness.plan, harness.rng), *harness.random_jobs(2)])


def the_edges_of_the_scalar(harness: Harness) -> None:
    harness.run_quickly([*edge_jobs(harness.plan), *harness.random_jobs(2)])


ON_ONE_TOY = (
    every_point_off_the_curve_is_refused,
    jobs_back_to_back_and_under_back_pressure,
    an_answer_holds_until_it_is_taken,
    a_reset_in_any_cycle_drops_the_job_and_spoils_no_other,
)


def check_conformance(
    design: Design, curve: CurveLike | None = None, *, backend: str = "auto"
) -> list[str]:
    """Run the suite that our own designs pass, on simulated hardware, and return what has held.

    It uses toy curves, and a few multiplications on ``curve`` too if that is given. A curve that
    the design's method declines is left out. The first wrong answer raises ``DeviceError``.
    """
    if not isinstance(design, Design):
        raise DesignError(f"a design from new_design is needed, not {type(design).__name__}")
    backend, kind = choose("simulator", backend, BACKENDS), design.field_kind
    toys = [Plan.of(toy, design) for toy in toy_curves(kind) if not design.method.obstacle(toy)]
    suite = [(plan, [every_point_times_every_scalar]) for plan in toys]
    for _, checks in suite[:1]:
        checks += ON_ONE_TOY
    if not design.method.obstacle(for_keys := _curve_for_keys(kind)):
        plan = Plan.of(for_keys, design, operations="all")
        suite.append((plan, [every_operation_gives_the_models_answers]))
    if curve is not None:
        suite.append((Plan.of(curve, design), [the_edges_of_the_scalar]))
    if not suite:
        raise DesignError(f"{design.name} declines every toy curve: give a curve that it takes")

    held = []
    for plan, checks in suite:
        with closing((harness := Harness(plan, backend)).bench):
            for check in checks:
                name = f"{check.__name__.replace('_', ' ')}, over {plan.curve.field.symbol}"
                try:
                    check(harness)
                except ProofError as error:
                    raise DeviceError(f'{design.name} fails "{name}": {error}') from None
                held.append(name)
    return held
