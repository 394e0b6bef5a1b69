"""Requests on the core, against the model: what covers the parts that no proof does."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from enum import Enum
from random import Random
from typing import NamedTuple

from ..designs.plan import Plan
from ..protocol.codes import Status
from ..protocol.loading import description
from ..protocol.schema import Request
from ..protocol.sealing import NOISE_PATIENCE
from ..sim.bench import Bench
from ..sim.simulator import open_core
from ..sim.verilator import VerilatorBench
from ..tools.external import find_tool
from .bus_trials import try_registers
from .gates import GateBench
from .harness import Harness
from .jobs import accepted_jobs, edge_jobs, random_jobs
from .packets import PacketMaster, try_packets
from .references.base import Trial, TrialStep
from .refusals import directed_trials
from .several import TRIAL_CURVE, curve_trials, loading_jobs, on_curve, trial_plans
from .subject import Subject

_GATE_STEPS = 1.5e9  # what the gate simulator does in about a minute
_CYCLES = 150_000
_BUS_TRIALS = 20  # about how many multiplications those of the registers take


class Ground(Enum):
    """What the trials run on."""

    GATES = "on this netlist"
    VERILATOR = "on this Verilog, in Verilator"
    STAND_IN = "in Amaranth's simulator, on this core for the generic target and with no bus"


class Programme(NamedTuple):
    """What is to be run, and where."""

    ground: Ground
    jobs: Sequence[Request]
    refusals: Sequence[Trial]
    left_out: Sequence[Trial] = ()
    """The trials of refusals for which that ground is too slow."""


def choose_jobs(plan: Plan) -> list[Request]:
    """A refusal shows little, so each operation of each curve also gets a good request."""
    jobs = loading_jobs(description(TRIAL_CURVE)) if plan.design.any_curve else []
    for each in trial_plans(plan):
        rng, total = Random(0), sum(map(each.about, each.operations.on_the_curve))
        own = edge_jobs(each)[: max(1, _CYCLES // each.program.cycles)] + accepted_jobs(each, rng)
        own += random_jobs(each, min(_CYCLES // 10 // total, 8), rng)
        jobs += (on_curve(each, job) for job in own)
    return jobs


def choose_refusals(plan: Plan) -> list[Trial]:
    if not plan.has_several_curves:
        return directed_trials(plan)
    own = [
        Trial(
            f"{topic} on {each.curve.name}",
            [step._replace(request=on_curve(each, step.request)) for step in steps],
        )
        for each in trial_plans(plan)
        for topic, steps in directed_trials(each)
    ]
    return [*own, *curve_trials(plan)]


def choose_programme(subject: Subject) -> Programme:
    """Everything, on the gates if that is quick or else in Verilator; or else what time allows."""
    plan, gates = subject.plan, subject.netlist.gates
    jobs, refusals = choose_jobs(plan), choose_refusals(plan)
    cycles = _cycles(plan, map(TrialStep, jobs)) + _BUS_TRIALS * plan.program.cycles * bool(
        subject.bus
    )
    is_whole = all(gate.table is not None for gate in gates.values())
    spare = int(_GATE_STEPS / len(gates)) - cycles if is_whole else -1
    needed = sum(_cycles(plan, trial.steps) for trial in refusals)
    if spare < needed and find_tool("verilator"):
        return Programme(Ground.VERILATOR, jobs, refusals)
    ground, spare = (Ground.GATES, spare) if spare >= 0 else (Ground.STAND_IN, _CYCLES)
    chosen: list[Trial] = []
    left_out: list[Trial] = []
    for trial in sorted(refusals, key=lambda trial: _cycles(plan, trial.steps)):
        spare -= _cycles(plan, trial.steps)
        (chosen if spare >= 0 else left_out).append(trial)
    return Programme(ground, jobs, chosen, left_out)


def _cycles(plan: Plan, steps: Iterable[TrialStep]) -> int:
    plans = {each.number: each for each in trial_plans(plan)}
    on_curves = ((plans.get(step.request.curve, plan), step) for step in steps)
    return sum(
        own.about(own.operation(step.request)) + NOISE_PATIENCE * (step.noise is None)
        for own, step in on_curves
    )


def untried_statuses(plan: Plan, refusals: Iterable[Trial]) -> list[str]:
    """The refusals among the routines' rules that none of these trials gets, with their operations.

    A ``FAULT`` is left out, as no request can cause one.
    """
    tried = {(step.request.op, step.status) for trial in refusals for step in trial.steps}
    ruled = (
        (op, Status(rule.code))
        for routine in plan.program.routines
        for op in routine.opcodes
        for rule in routine.rules
        if op in plan.operations.by_code and rule.code != Status.FAULT
    )
    untried = (pair for pair in dict.fromkeys(ruled) if pair not in tried)
    return [f"{plan.operations.by_code[op].name} {code.name}" for op, code in untried]


def run_trials(subject: Subject, programme: Programme) -> Iterator[str]:
    """Each claim comes once the requests that show it have been answered."""
    plan, (ground, jobs, refusals, _) = subject.plan, programme
    with closing(_open(subject, ground)) as bench:
        harness = Harness(plan, bench, None if ground is Ground.STAND_IN else subject.bus)
        for job in jobs:
            harness.put(job)
        yield f"{len(jobs)} requests, for every operation, get the model's answers {ground.value}"
        for trial in refusals:
            harness.run_trial(trial)
        if refusals:
            topics = "; ".join(trial.topic for trial in refusals)
            yield f"{len(refusals)} refusals come when only their own cause holds: {topics}"
        if plan.design.overlaps_jobs:
            harness.run_together(_side_by_side(plan))
            yield "jobs that run side by side, good and bad, get their own answers, in order"
        if harness.master:
            harness.master.plan = plan
        if isinstance(harness.master, PacketMaster):
            yield from try_packets(harness.master)
        elif harness.master:
            yield from try_registers(harness.master)


def _side_by_side(plan: Plan) -> list[Request]:
    """A multiplication for each lane of each processor. Every third has another y."""
    x, y = plan.curve.generator
    return [Request(1 + i % 15, x, y ^ (i % 3 == 2)) for i in range(plan.jobs_at_once)]


def _open(subject: Subject, ground: Ground) -> Bench:
    netlist = subject.netlist
    if ground is Ground.GATES:
        return GateBench(netlist)
    if ground is Ground.STAND_IN:
        return open_core(replace(subject.plan, target="generic"), "builtin")
    ports = {
        n: len(netlist[n]) for n in (*netlist.inputs, *netlist.outputs) if n not in ("clk", "rst")
    }
    return VerilatorBench(subject.verilog, subject.name, ports)
