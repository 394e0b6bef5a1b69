"""A directed trial of each refusal: a request that is right but for one thing, and its status.

Random requests seldom come near a guard, and one that is wrong twice over shows nothing of either.
Most trials follow from what an operation's operands are. Each scheme's reference adds its own.
"""

from collections.abc import Iterator
from random import Random

from ..designs.plan import Plan
from ..model.curve import Curve
from ..protocol.codes import Flag, Status
from ..protocol.operation import PAIRS, Content, Operation, SlotRole
from ..protocol.schema import Request
from .jobs import example
from .reference import Reference
from .references.base import Spoilt, Trial, TrialStep, bad_data, unsupported, with_data
from .references.points import point_of_wrong_order

_ATTEMPTS = 12  # On a toy curve, a request that is spoilt may happen to be right, or wrong twice.
_OUT_OF_RANGE = {Content.PRIVATE_KEY: Status.BAD_KEY, Content.NONCE: Status.BAD_NONCE}


def directed_trials(plan: Plan) -> list[Trial]:
    """One for each refusal that this core and its curve allow, as far as the model confirms it."""
    found: dict[str, Trial] = {}
    for seed in range(_ATTEMPTS):
        trials = [each for each in _candidates(plan, Random(seed)) if each.topic not in found]
        found |= {each.topic: each for each in trials if _goes_as_stated(plan, each)}
        if all(each.topic in found for each in trials):
            break
    return list(found.values())


def _goes_as_stated(plan: Plan, trial: Trial) -> bool:
    reference = Reference(plan.curve, plan.operations)
    for request, status, reference.noise, reference.root in trial.steps:
        if reference.answer(request)[0] is not status:
            return False
    return True


def _candidates(plan: Plan, rng: Random) -> Iterator[Trial]:
    operations, schemes = plan.operations, Reference(plan.curve, plan.operations).schemes
    examples = {each: example(plan, each, rng, b"") for each in operations.on_the_curve}
    good = {
        operation.name: next(job for job in jobs if job.op == operation.code)
        for operation, jobs in examples.items()
        if jobs
    }
    good["multiply"] = Request(1, *plan.curve.generator)
    for name, job in good.items():
        operation = operations.named(name)
        spoilt = [*_spoilt(plan.curve, operation, job), *schemes[operation].spoilt(operation, job)]
        for what, request, status in spoilt:
            yield Trial(f"{name} {what}", [TrialStep(request, status)])
        if operation.rereads:
            yield from _of_two_readings(name, good[operation.rereads], job)
        elif operation.reads_message:
            yield from _of_pieces(name, job, plan.script.sha.digest_bytes)
    if len(operations) > 1:
        lacking = next(op for op in range(1 << operations.op_bits) if op not in operations.by_code)
        yield Trial("an operation that the core lacks", [unsupported(Request(op=lacking))])
    for scheme in dict.fromkeys(schemes.values()):
        yield from scheme.trials(good, rng)


def _spoilt(curve: Curve, operation: Operation, job: Request) -> Iterator[Spoilt]:
    """The ways to spoil a good request that follow from the contents of its operands."""
    if operation.slot not in (SlotRole.NONE, SlotRole.MAY_READ):
        return
    if not operation.has_operand(Content.POINT_OR_INFINITY):
        yield "of an infinite point", job._replace(infinity=1), Status.UNSUPPORTED
    for member, (meaning, content) in operation.operands.items():

        def with_operand(value: int, name: str = member) -> Request:
            return job._replace(**{name: value})

        if content in _OUT_OF_RANGE and not curve.raw_key_bytes:
            for name, value in (("0", 0), ("n", curve.order)):
                yield f"with {meaning} = {name}", with_operand(value), _OUT_OF_RANGE[content]
        if not content.is_point:
            continue
        x, y = getattr(job, member), getattr(job, PAIRS[member])
        off_curve = with_operand(y ^ 1, PAIRS[member])
        yield f"with {meaning} off the curve", off_curve, Status.NOT_ON_CURVE
        if curve.field.kind == "prime" and (above := x + curve.field.size) >> curve.field.m == 0:
            yield f"with the x of {meaning} above p", with_operand(above), Status.NOT_ON_CURVE
        if content is Content.PUBLIC_KEY and (stray := point_of_wrong_order(curve)):
            yield "of the wrong order", job._replace(x=stray.x, y=stray.y), Status.WRONG_ORDER


def _of_pieces(name: str, whole: Request, piece_bytes: int) -> Iterator[Trial]:
    """The refusals of a later piece of a message, given a good request with an empty one."""
    opens, ends = (
        TrialStep(whole._replace(flags=Flag.MORE)),
        Request(op=whole.op, flags=Flag.CONTINUES),
    )
    stray = {
        "of too long a piece": bad_data(ends._replace(length=piece_bytes + 1)),
        "of a later piece with an infinite point": unsupported(ends._replace(infinity=1)),
    }
    for what, refused in stray.items():  # The message must not go on without that piece.
        yield Trial(f"{name} {what}", [opens, refused, bad_data(ends)])
    yield Trial(f"{name} after its end", [TrialStep(whole), bad_data(ends)])
    foreign = bad_data(ends._replace(y=1, flags=Flag.CONTINUES | Flag.NAMED))
    yield Trial(f"{name} of another caller's piece", [opens, foreign, TrialStep(ends)])


def _of_two_readings(name: str, first: Request, second: Request) -> Iterator[Trial]:
    """The refusals of a second reading, given good requests for both with an empty message."""
    read, again = TrialStep(with_data(first, b"a")), with_data(second, b"a")
    other = bad_data(with_data(second, b"b"))
    yield Trial(f"{name} of another message", [read, other, bad_data(again)])
    yield Trial(f"{name} of a shorter message", [read, bad_data(second)])
    yield Trial(f"{name} twice", [read, TrialStep(again), bad_data(again)])
    foreign = bad_data(again._replace(y=1, flags=Flag.NAMED))
    yield Trial(f"{name} by another caller", [read, foreign, TrialStep(again)])
