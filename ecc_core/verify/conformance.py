"""What has to hold for every design, seen from the ports of its simulated core."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import product
from random import Random

from ..designs.catalogue import DesignLike, resolve_design
from ..designs.design import Design
from ..designs.plan import Plan
from ..errors import DesignError, DeviceError, choose
from ..files.curves import CurveLike
from ..model.binary_curve import BinaryCurve
from ..model.binary_field import BinaryField
from ..model.curve import Curve, Field, Point
from ..model.prime_curve import PrimeCurve
from ..model.prime_field import PrimeField
from ..schemes.catalogue import CODES
from ..sim.simulator import BACKENDS
from .harness import Harness, Job
from .jobs import accepted_jobs, edge_jobs
from .netlist import ProofError
from .references.points import point_near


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
    # A batch is too long for that. This stride comes to each cycle of a step in turn.
    stride = 1 + harness.plan.program.context.step_cycles * harness.plan.design.is_batched
    for delay in range(0, harness.latency + 3, stride):
        job = (delay % (1 << curve.scalar_bits), *choices[delay % len(choices)])
        harness.submit((ones, *choices[3]))
        harness.bench.poke(in_valid=0, out_ready=0)
        harness.now += harness.bench.run(delay)
        harness.cycle(job if delay % 2 else None, take=False, reset=True)
        if delay % 3:
            harness.cycle()
        harness.run_quickly([job])


def the_wipe_after_a_reset_takes_its_time(harness: Harness) -> None:
    """A wipe that ends early may leave a secret. It is a step shorter with its words in logic."""
    program = harness.plan.program
    harness.cycle(reset=True)
    harness.bench.poke(rst=0)
    # After a reset, the sequencer takes a cycle to start afresh.
    stated, step = 1 + program.wiping_cycles, program.context.step_cycles
    cycles = harness.bench.run(stated + 1, until="in_ready")
    harness.now += cycles
    if cycles not in (stated, stated - step):
        raise ProofError(f"the wipe takes {cycles} cycles, not {stated}")


def every_operation_gives_the_models_answers(harness: Harness) -> None:
    harness.run_quickly([*accepted_jobs(harness.plan, harness.rng), *harness.random_jobs(2)])


def the_edges_of_the_scalar(harness: Harness) -> None:
    harness.run_quickly([*edge_jobs(harness.plan), *harness.random_jobs(2)])


Check = Callable[[Harness], None]

ON_ONE_TOY = (
    every_point_off_the_curve_is_refused,
    jobs_back_to_back_and_under_back_pressure,
    an_answer_holds_until_it_is_taken,
    a_reset_in_any_cycle_drops_the_job_and_spoils_no_other,
    the_wipe_after_a_reset_takes_its_time,
)


def _suite(design: Design, curve: CurveLike | None) -> Iterator[tuple[Plan, Sequence[Check]]]:
    """Each method gets all of it, as if it were the design's only one."""
    kind, for_keys = design.field_kind, _curve_for_keys(design.field_kind)
    methods = {id(method): method for method in map(design.method_for, CODES)}.values()
    for method in methods:
        alone = replace(design, method=method, methods={})
        toys = [Plan.of(toy, alone) for toy in toy_curves(kind) if not method.obstacle(toy)]
        if not toys and curve is None:
            raise DesignError(
                f"{type(method).__name__} declines every toy curve: give one it takes"
            )
        yield from ((plan, [every_point_times_every_scalar]) for plan in toys)
        if toys and method is design.method_for("multiply"):
            yield toys[0], ON_ONE_TOY
        if curve is not None:
            yield Plan.of(curve, alone), [the_edges_of_the_scalar]
        with suppress(DesignError):  # It need not allow hardening.
            if (hardened := Plan.of(for_keys, alone, harden=True)).program:
                yield hardened, [the_edges_of_the_scalar]
    if not any(method.obstacle(for_keys) for method in methods):
        yield (
            Plan.of(for_keys, design, operations="all"),
            [every_operation_gives_the_models_answers],
        )


def check_conformance(
    design: DesignLike, curve: CurveLike | None = None, *, backend: str = "auto"
) -> list[str]:
    """Run the suite that our own designs pass, on simulated hardware, and return what has held.

    It uses toy curves, and a few multiplications on ``curve`` too if that is given. A toy curve
    that a method declines is left out. The first wrong answer raises ``DeviceError``.
    """
    if not isinstance(design := resolve_design(design), Design):
        raise DesignError("check_conformance takes a design from new_design, or its file")
    backend, suite = choose("simulator", backend, BACKENDS), list(_suite(design, curve))
    held = []
    for plan, checks in suite:
        with closing((harness := Harness(plan, backend)).bench):
            for check in checks:
                what, method = check.__name__.replace("_", " "), type(plan.design.method).__name__
                name = f"{what}: {method} over {plan.curve.field.symbol}"
                name += ", hardened" if plan.design.harden else ""
                try:
                    check(harness)
                except ProofError as error:
                    raise DeviceError(f'{design.name} fails "{name}": {error}') from None
                held.append(name)
    return held
