"""Everything that is known of one core: what was proved, what was tested, and what was not."""

from collections.abc import Callable, Iterator
from enum import Enum
from functools import partial
from typing import NamedTuple

from ..errors import DeviceError
from ..units.custom import CustomUnit
from ..units.euclid import EuclidUnit
from ..units.expander import ExpanderUnit
from ..units.points import PointsUnit
from ..units.splicer import SplicerUnit
from ..units.tester import TesterUnit
from . import binary_units, flow, prime_units, trials
from .guards import prove_guards
from .latency import prove_constants, prove_latencies
from .netlist import ProofError
from .programs import prove_program
from .properties import groups, prove_properties
from .scripts import prove_script
from .sealing import prove_sealing
from .serial.miniature import prove_instructions
from .serial.programs import prove_code
from .serial.properties import offsets
from .solver import UndecidedError
from .subject import Subject
from .tables import prove_tables
from .verdicts import prove_verdicts


class Standing(Enum):
    FAILED = "FAILED"
    PROVED = "proved"
    TESTED = "only tested"
    UNEXAMINED = "not examined"


class Scope(Enum):
    """What a claim is about."""

    VERILOG = "Verilog"
    PLAN = "plan"
    """The microcode, and the units' statements. The Verilog is made from those, but not read."""
    MINIATURE = "miniature"
    NEITHER = ""


class Finding(NamedTuple):
    standing: Standing
    topic: str
    claim: str
    scope: Scope = Scope.NEITHER

    def __str__(self) -> str:
        return self.claim if self.scope is Scope.NEITHER else f"{self.claim} [{self.scope.value}]"


Proof = Callable[[Subject], Iterator[str]]


def _of_units(subject: Subject) -> Iterator[tuple[str, Scope, Proof]]:
    """The proofs that need operands as wide as a number."""
    if subject.plan.curve.field.kind == "binary":
        yield "arithmetic", Scope.VERILOG, _in_each(binary_units.prove_units)
    yield "arithmetic", Scope.PLAN, prime_units.prove_bounds
    yield "arithmetic", Scope.MINIATURE, prime_units.prove_miniatures
    yield "arithmetic", Scope.VERILOG, _in_each(prove_constants)
    yield "arithmetic", Scope.VERILOG, _in_each(prove_tables)
    yield "programs", Scope.PLAN, lambda subject: prove_program(subject.plan.program)
    yield "timing", Scope.VERILOG, _in_each(prove_latencies)


def _of_rows() -> Iterator[tuple[str, Scope, Proof]]:
    """Those of a word-serial machine."""
    yield "arithmetic", Scope.MINIATURE, prove_instructions
    yield "programs", Scope.PLAN, lambda subject: prove_code(subject.plan)
    yield "timing", Scope.VERILOG, partial(prove_properties, group=offsets)


def proofs(subject: Subject) -> Iterator[tuple[str, Scope, Proof]]:
    yield from _of_rows() if subject.plan.design.is_serial else _of_units(subject)
    yield "timing", Scope.VERILOG, flow.prove_constant_time
    for group in groups(subject):
        yield "ports", Scope.VERILOG, partial(prove_properties, group=group)
    yield "ports", Scope.VERILOG, flow.prove_write_only
    yield "sealing", Scope.VERILOG, prove_sealing
    yield "sealing", Scope.VERILOG, prove_verdicts
    if subject.plan.hashes:
        yield "sealing", Scope.PLAN, _prove_scripts


def _prove_scripts(subject: Subject) -> Iterator[str]:
    """Each curve has its own, and the loaded curves one for each hash."""
    plans, claims = {each.number: each for each in subject.plan.per_curve}, list[str]()
    for number, script, operations, _ in subject.plan.script_sections:
        claims += prove_guards(script, plan := plans[number])
        if plan.seals:
            claims += prove_script(script, operations, is_loaded=plan.is_loaded)
    yield from dict.fromkeys(claims)


def _in_each(proof: Proof) -> Proof:
    """The proof on every processor. Their claims are alike, so those of the last stand for all."""

    def whole(subject: Subject) -> Iterator[str]:
        *others, last = subject.processors
        for processor in others:
            list(proof(processor))
        yield from proof(last)

    return whole


def examine(subject: Subject) -> Iterator[Finding]:
    for topic, scope, proof in proofs(subject):
        yield from (
            f._replace(scope=scope) for f in _attempt(subject, Standing.PROVED, topic, proof)
        )
    programme = trials.choose_programme(subject)
    run = partial(trials.run_trials, programme=programme)
    outcomes = list(_attempt(subject, Standing.TESTED, "the whole", run))
    yield from outcomes
    if outcomes[0].standing is Standing.TESTED:
        yield from _only_tested(subject)
    yield from _not_reached(subject, programme)
    unexamined = partial(Finding, Standing.UNEXAMINED)
    yield unexamined("physical", "what synthesis, placement and routing make of this Verilog")
    yield unexamined("physical", "power, radiation and injected faults")


def _attempt(subject: Subject, standing: Standing, topic: str, proof: Proof) -> Iterator[Finding]:
    try:
        for claim in proof(subject):
            yield Finding(standing, topic, claim)
    except (ProofError, DeviceError) as error:
        yield Finding(Standing.FAILED, topic, str(error))
    except UndecidedError as error:
        yield Finding(Standing.UNEXAMINED, topic, str(error))


def _only_tested(subject: Subject) -> Iterator[Finding]:
    """What no proof covers, and right answers to every operation have shown to work."""
    plan, program = subject.plan, subject.plan.program
    tested = partial(Finding, Standing.TESTED)
    yield tested("programs", "that the formulas are the curve's group law, and its protocols")
    yield tested(
        "the whole", "that the sequencer, multiplexers and registers do as the microcode says"
    )
    if plan.design.is_serial:
        yield tested("arithmetic", "the instructions at full width, and those that move a row")
        if plan.hashes and subject.is_in_rows:
            yield tested("sealing", "that only the vault's own jobs find its numbers in the RAM")
        if plan.design.any_curve:
            yield tested("programs", "that those for the loaded curve serve its smaller sizes")
    else:
        yield from _only_tested_units(subject)
    if not program.constant_time:
        yield tested("programs", "that the cycles which are skipped for a zero bit do nothing")
    if plan.design.is_batched:
        yield tested("ports", "that each request gets one response, in order")
        yield tested("the whole", "that the lanes keep apart, in the queues and the registers")
    if plan.hashes:
        yield tested("the whole", "that the vault's hash and script compute what the standards say")
        yield tested("ports", "that the vault gives one response to each request")


def _not_reached(subject: Subject, programme: trials.Programme) -> Iterator[Finding]:
    """What neither a proof nor this run's trials have come to."""
    plan, unexamined = subject.plan, partial(Finding, Standing.UNEXAMINED)
    if programme.ground is trials.Ground.STAND_IN:
        what = "that this file's wiring and integer units are right: install Verilator to run it"
        yield unexamined("the whole", what)
        if subject.bus:
            yield unexamined("ports", "the bus and its refusals, for the same reason")
    if programme.left_out:
        topics = "; ".join(trial.topic for trial in programme.left_out)
        yield unexamined("refusals", f"these take too long without Verilator: {topics}")
    if untried := trials.untried_statuses(plan, [*programme.refusals, *programme.left_out]):
        yield unexamined("refusals", f"no request is known to cause {', '.join(untried)}")
    if plan.design.cores > 1 and plan.program.has_slots:
        yield unexamined("ports", "that a key goes to one processor alone, and a clear to all")


def _only_tested_units(subject: Subject) -> Iterator[Finding]:
    plan, program = subject.plan, subject.plan.program
    tested = partial(Finding, Standing.TESTED)
    integers = [name for name, _ in prime_units.miniatures(plan)]
    others = [
        name
        for name, used in program.units.items()
        if isinstance(used.unit, EuclidUnit | ExpanderUnit | PointsUnit | SplicerUnit | TesterUnit)
        or (isinstance(used.unit, CustomUnit) and plan.curve.field.kind == "prime")
    ]
    scalar = "the scalar's reader and blinder" if plan.design.harden else "the scalar's reader"
    rest = ["zero tests", scalar, *others]
    yield tested("arithmetic", ", ".join([*(f"{name} at full width" for name in integers), *rest]))
    yield tested("timing", "that of the units which have a state, or read the request")
