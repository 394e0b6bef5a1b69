"""A proof that no path through the vault's script reaches a step without the tests it needs."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ..designs.plan import Plan
from ..ir.script import (
    CLOSED,
    Ask,
    Branch,
    Effect,
    HashEngine,
    HashStage,
    Move,
    Script,
    Sink,
    SlotHolds,
    Source,
    Step,
    Test,
)
from ..protocol.codes import Flag, Status
from ..protocol.operation import Operation, SlotRole
from ..schemes.keys.operations import CLEAR
from ..schemes.keys.scripts import SEEDING
from ..schemes.writer import ANSWER
from .netlist import ProofError
from .reference import REFERENCES
from .references.base import Fact


class _Deed(Enum):
    """Something that the script has done, for this request."""

    WITNESSED = auto()
    """The witness has been given the request's data."""
    COMPARED = auto()
    """The witness's digest has been compared with that of the first reading."""
    DREW_NOISE = auto()
    UNSEEDED = auto()
    ABANDONED = auto()
    SIGNED = auto()
    KEPT = auto()
    """A new key is in its slot, and the hash has turned to its public key."""


_Needs = Iterator[Sequence[Fact]]
"""What has to be known before a step: one at least of each list."""

_OF_AN_ANSWER = (Test.ANSWERED, Test.SUCCEEDED, Test.NONCE_REFUSED)


class _Moment(NamedTuple):
    place: int
    facts: frozenset[Fact]


def prove_guards(script: Script, plan: Plan) -> Iterator[str]:
    """Every branch may go either way, but for those on the request's ``op``."""
    operations = plan.operations
    for operation in dict.fromkeys((*operations.in_vault, CLEAR)):  # A reset is like that one.
        rules = _Rules(plan, operation)
        for step, facts in _reached(script, operation):
            for alternatives in rules.needs(step, facts):
                if facts.isdisjoint(alternatives):
                    wanted = " or ".join(map(_described, alternatives))
                    raise ProofError(
                        f"{operation.name} can reach a step of the script without {wanted}"
                    )
    yield "on every path of the script, a request is well formed, and a piece is its message's"
    if plan.seals:
        yield "on every path, noise passes its health tests before it seeds anything"
        yield "on every path, a new key is in range, has passed its test, and has its slot"
    if Test.TOO_WIDE in script.conditions:
        yield "on every path, a digest with more bits than the order is refused before it is signed"
    for name in (each.name for each in operations if each.rereads):
        yield f"on every path, {name} answers only once both readings have been compared, and agree"


class _Rules:
    """What the steps need, on the paths of one operation."""

    def __init__(self, plan: Plan, operation: Operation) -> None:
        self._plan, self._operation = plan, operation
        is_reread = any(each.rereads == operation.name for each in plan.operations)
        self._is_witnessed = is_reread or bool(operation.rereads)
        self._guards = {op: needs for each in REFERENCES for op, needs in each.guards.items()}

    def needs(self, step: Step, facts: frozenset[Fact]) -> _Needs:
        operation, clears = self._operation, self._operation.slot is SlotRole.CLEARS
        if not clears and not isinstance(step, Branch) and _does_work(step):
            yield [(Test.MALFORMED, False)]
        if isinstance(step, Ask) or step is Effect.STOP:
            yield [(Test.ANSWERED, True)]
            yield from [[(Test.HASH_READY, True)]] if clears else ()
        match step:
            case Move():
                yield from self._of_move(step)
            case Ask() if step.operation is ANSWER:
                yield from self._of_answer(step.refusal, facts)
            case Ask():
                yield from self._of_request(step)
            case Effect.SEEDED:
                yield [(Test.NOISE_FAILED, False)]
            case Effect.STOP if (_Deed.SIGNED, True) in facts:
                yield [(Test.NONCE_REFUSED, False)]
            case Effect.UNKEYED:
                yield [(Test.SUCCEEDED, True), (Test.HOLDS_NUMBER, True)]
            case HashStage() if step == CLOSED:
                yield [(Test.FOREIGN, False), (HashStage.reading(operation.name), True)]
            case HashStage() if step == HashStage.after(operation.name):
                yield [(Test.SUCCEEDED, True)]
            case HashStage() if operation.rereads:
                yield [(HashStage.after(operation.rereads), True)]

    def _of_move(self, move: Move) -> _Needs:
        operation = self._operation
        match move.source.place:
            case Source.DATA:
                yield [(Test.TOO_LONG, False)]
                if operation.reads_message:
                    yield [(HashStage.reading(operation.name), True)]
            case Source.KEY:
                uses = operation.key_uses or self._plan.operations.key_uses
                yield [(SlotHolds(use), True) for use in uses]
            case Source.RESULT_X | Source.RESULT_Y if not operation.rereads:
                yield [(Test.SUCCEEDED, True)]
            case Source.ROOT:
                yield [(Test.HAS_ROOT, True)]
            case Source.NOISE if operation.script is SEEDING:
                yield [(Test.OCCUPIED, False)]
            case Source.CELLS if self._plan.draws_noise(operation):
                yield [(Test.NOISE_FAILED, False), (_Deed.DREW_NOISE, False)]
        if move.sink is Sink.NUMBER:
            yield [(Test.EXHAUSTED, False)]

    def _of_answer(self, status: Status, facts: frozenset[Fact]) -> _Needs:
        """The needs of a response that the vault has settled itself."""
        if status is Status.NO_ENTROPY and (Test.NOISE_FAILED, True) in facts:
            yield [(_Deed.UNSEEDED, True)]
        if status is not Status.POINT and self._operation.reads_message:
            yield [(_Deed.ABANDONED, True), (Test.FOREIGN, True)]
        if status is Status.POINT and self._is_witnessed:
            yield [(_Deed.WITNESSED, True)]

    def _of_request(self, ask: Ask) -> _Needs:
        yield from self._guards.get(ask.operation, ())
        if ask.operation.slot is SlotRole.STORES:
            yield [(Test.SUCCEEDED, True)]
        if ask.quiet:
            return
        if self._operation.slot is SlotRole.CREATES:
            yield [(Test.SUCCEEDED, True), (Test.HOLDS_NUMBER, True), (_Deed.KEPT, True)]
        if self._is_witnessed:
            yield [(_Deed.WITNESSED, True)]
        if self._operation.rereads:
            yield from ([(_Deed.COMPARED, True)], [(Test.DIFFERS, False)])


def _does_work(step: Step) -> bool:
    is_refusal = isinstance(step, Ask) and step.refusal is not Status.POINT
    return not (is_refusal or step is Effect.STOP or step == CLOSED)


def _reached(script: Script, operation: Operation) -> Iterator[tuple[Step, frozenset[Fact]]]:
    """Each step that this operation can come to, with each set of facts that it can come with."""
    at_first = frozenset(
        {(Test.ANSWERED, True), (Test.EXHAUSTED, False), (_Deed.DREW_NOISE, False)}
    )
    pending, seen = [_Moment(script.entry(operation), at_first)], set()
    while pending:
        if (now := pending.pop()) in seen:
            continue
        seen.add(now)
        yield (step := script.steps[now.place]), now.facts
        for place, holds in script.successors(now.place, operation):
            if not isinstance(step, Branch) or holds is None:
                pending.append(_Moment(place, _after(step, now.facts)))
            # A flag cannot have changed since it was last tested.
            elif (
                not isinstance(step.condition, Flag) or (step.condition, not holds) not in now.facts
            ):
                pending.append(_Moment(place, _learnt(now.facts, step.condition, holds)))


def _after(step: Step, facts: frozenset[Fact]) -> frozenset[Fact]:
    """A test's outcome is forgotten once a step has changed what it looks at."""
    match step:
        case Move(sink=Sink.NUMBER | Sink.Y2):
            return _without(facts, Test.IN_RANGE, Test.HOLDS_NUMBER)
        case Move(sink=Sink.COMPARISON, engine=HashEngine.WITNESS):
            return _learnt(_without(facts, Test.DIFFERS), _Deed.COMPARED)
        case Move(engine=HashEngine.WITNESS) if step.source.place is Source.DATA:
            return _learnt(facts, _Deed.WITNESSED)
        case Move() if step.source.place is Source.NOISE:
            return _learnt(_without(facts, Test.NOISE_FAILED), _Deed.DREW_NOISE)
        case Ask():
            facts = _without(facts, *_OF_AN_ANSWER, _Deed.SIGNED)
            return _learnt(facts, _Deed.SIGNED) if step.retries else facts
        case Effect.RESTART:
            return _without(facts, Test.HASH_READY, Test.DIFFERS, _Deed.COMPARED)
        case Effect.REFUSE_CANDIDATE:
            return _without(facts, Test.EXHAUSTED)
        case Effect.UNKEYED:
            return _learnt(facts, _Deed.KEPT)
        case Effect.UNSEEDED:
            return _learnt(facts, _Deed.UNSEEDED)
        case HashStage() if step == CLOSED:
            return _learnt(facts, _Deed.ABANDONED)
    return facts


def _learnt(facts: frozenset[Fact], subject: object, holds: bool = True) -> frozenset[Fact]:
    return _without(facts, subject) | {(subject, holds)}


def _without(facts: frozenset[Fact], *subjects: object) -> frozenset[Fact]:
    return frozenset(fact for fact in facts if fact[0] not in subjects)


def _described(fact: Fact) -> str:
    subject, holds = fact
    name = (
        f"a key for {subject.use.name}"
        if isinstance(subject, SlotHolds)
        else getattr(subject, "name", "")
    )
    return name if holds else f"a test against {name}"
