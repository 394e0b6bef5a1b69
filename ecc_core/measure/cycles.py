"""Cycles that are counted on a running core, whose answers are checked meanwhile."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from math import ceil, log2
from random import Random
from statistics import fmean
from typing import Any

from ..designs.plan import Plan
from ..errors import DeviceError
from ..gateware.vault.ledger import runs_alone
from ..protocol.codes import Flag, Status
from ..protocol.operation import Operation
from ..protocol.schema import Request
from ..schemes.points.operations import MULTIPLY
from ..sim.simulator import Simulator, is_worth_compiling
from ..tools.progress import waiting
from ..verify.harness import Harness
from ..verify.jobs import example
from ..verify.netlist import ProofError

_CERTAINTY = 10  # bits, that one of several jobs has had no candidate refused
_MESSAGE = bytes(32)
_ROUNDS = 2  # of as many jobs as run at once. The first fills the core.
_MIXED_JOBS = 40

MIXED = "mixed"


def simulator_for(plan: Plan, **settings: Any) -> Simulator:
    design, operations = plan.design, plan.operation_names
    return Simulator(plan.named_curves, design, operations=operations, **settings, **design.options)


def counted_cycles(plan: Plan) -> int:
    """The cycles of a multiplication by a full-width scalar, counted on the simulated clock."""
    return counted_operations(plan, plan.operations.public[:1])["multiply"]


def counted_operations(plan: Plan, operations: Iterable[Operation] = ()) -> dict[str, int]:
    """By name, the cycles of these operations, or of all, on inputs that they accept.

    A message to sign or verify has 32 bytes, and a signature counts both of its readings. A message
    that is only hashed is empty.
    """
    plan, rng = replace(plan, target="generic"), Random(0)
    runs = [
        (
            operation,
            example(plan, operation, rng, b"" if "digest" in operation.results else _MESSAGE),
        )
        for operation in operations or plan.operations.on_the_curve
        if not operation.rereads
        for _ in range(_draws(plan, operation))
    ]
    work = sum(plan.about(plan.operation(job)) for _, jobs in runs for job in jobs)
    counts: dict[str, int] = {}
    with waiting(f"simulating {plan}"):
        harness = Harness(plan, "auto" if is_worth_compiling(plan, work) else "builtin")
        with closing(harness.bench):
            for operation, jobs in runs:
                if cycles := _counted(harness, operation, jobs):
                    counts[operation.name] = min(cycles, counts.get(operation.name, cycles))
    return counts


def _counted(harness: Harness, operation: Operation, jobs: list[Request]) -> int:
    """The cycles from the last of the jobs that begins the operation; or 0 if one is refused."""
    total = 0
    for job in jobs:
        try:
            response = harness.put(job._replace(curve=harness.plan.number))
        except ProofError as error:
            raise DeviceError(f"the simulated core for {harness.plan} is wrong: {error}") from None
        if response.status not in (Status.POINT, Status.INFINITY):
            return 0
        begins = job.op == operation.code and not job.flags & Flag.CONTINUES
        total = response.cycles + (0 if begins else total)
    return total


def _draws(plan: Plan, operation: Operation) -> int:
    """How often to run an operation: a refused candidate adds time, and half may be refused."""
    n, script = plan.curve.order, operation.script
    if plan.curve.raw_key_bytes or not (script and script.is_keyed and operation.results):
        return 1
    return ceil(_CERTAINTY / (n.bit_length() - log2((1 << n.bit_length()) - n + 1)))


def counted_interval(plan: Plan, backend: str = "builtin") -> float:
    """The cycles from one product to the next when requests never run out, on the clock."""
    return counted_intervals(plan, plan.operations.public[:1], backend)["multiply"]


def counted_intervals(
    plan: Plan, operations: Iterable[Operation] = (), backend: str = "auto"
) -> dict[str, float]:
    """By name, the same for these operations, or for all whose jobs can follow each other closely.

    If there are several beside multiplication, ``MIXED`` is for those in a random order.
    """
    plan, rng = replace(plan, target="generic"), Random(0)
    chosen = list(operations) or [each for each in plan.operations if _streams(plan, each)]
    intervals, samples = {}, []
    with waiting(f"simulating {plan}"):
        harness = Harness(plan, backend)
        with closing(harness.bench):
            for operation in chosen:
                *preparing, job = example(plan, operation, rng, _MESSAGE)
                harness.run_quickly(preparing)
                intervals[operation.name] = _interval(harness, operation, job)
                samples += [job] if operation.routine and operation is not MULTIPLY else []
            if len(samples) > 1:
                intervals[MIXED] = fmean(_gaps(harness, rng.choices(samples, k=_MIXED_JOBS)))
    return intervals


def _streams(plan: Plan, operation: Operation) -> bool:
    """Whether an operation multiplies or signs, and the next job need not wait for its answer."""
    if operation.script:
        return bool(operation.results) and not (
            operation.rereads or runs_alone(plan.script, operation)
        )
    return operation is MULTIPLY or operation.on_generator or operation.on_public_key


def _interval(harness: Harness, operation: Operation, job: Request) -> float:
    """The mean cycles between results, once such jobs have filled the core."""
    at_once = harness.plan.jobs_at_once
    if not operation.script or at_once == 1:
        return fmean(_gaps(harness, [job] * _ROUNDS * at_once)[-at_once:])
    # The vault may leave batches short. So take whole ones, but neither the first nor the last.
    gaps = _gaps(harness, [job] * (_ROUNDS + 1) * at_once)
    starts = [i for i, gap in enumerate(gaps) if i and gap >= fmean(gaps[1:])]
    return fmean(gaps[starts[0] : starts[-1]] or gaps[1:])


def _gaps(harness: Harness, jobs: list[Request]) -> list[int]:
    """The cycles to each response from the one before, with a request always waiting."""
    try:
        return [response.cycles for response in harness.stream(jobs)]
    except ProofError as error:
        raise DeviceError(f"the simulated core for {harness.plan} is wrong: {error}") from None
