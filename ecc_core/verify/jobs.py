"""Requests for every operation: random ones, and ones that the core accepts."""

from random import Random

from ..designs.plan import Plan
from ..protocol.codes import REPLACE, Flag, Status
from ..protocol.operation import PAIRS, Content, Operation, SlotRole
from ..protocol.schema import Request
from .reference import Reference
from .references.base import GOOD_NOISE, TRIAL_ROOT, TRIAL_SLOT, ways_to_store
from .references.points import point_near

_DRAWS = 100
_MESSAGE_BYTES = 70  # more than a piece


def random_job(plan: Plan, operation: Operation, rng: Random) -> Request:
    """A request that is often right, and often wrong in one way or another."""
    job = _random_operands(plan, operation, rng)
    entropy = rng.getrandbits(plan.request_fields.get("entropy", 0))
    job = job._replace(entropy=entropy * (rng.random() < 0.9))
    if operation.script or (plan.hashes and operation.slot.fills):
        size = plan.script.sha.digest_bytes
        job = job._replace(
            data=rng.getrandbits(8 * size),
            length=rng.choice([0, size, size, size + 1, *(rng.randrange(size) for _ in range(8))]),
            flags=rng.getrandbits(len(Flag)) | Flag.SIGNING * (rng.random() < 0.5),
            y=rng.choice([0, 0, 1, job.y]),  # Few names, so that some pieces continue a message.
        )
    share = 0.93 if operation.slot.needs_slot else 0.5 if operation.slot.reads else 0.05
    if plan.operations.has_slots and rng.random() < share:
        job = job._replace(slot=rng.choice([1, 15]))
    if operation.slot.fills and rng.random() < 0.7:
        job = job._replace(infinity=REPLACE)
    return job._replace(infinity=rng.randrange(4)) if job.op and rng.random() < 0.05 else job


def random_jobs(plan: Plan, each: int, rng: Random) -> list[Request]:
    """So many for each operation that the core has, shuffled. Wiping is rare, so keys last."""
    rare = plan.operations.with_role(SlotRole.CLEARS, SlotRole.ERASES)
    chosen = [op for op in plan.operations.on_the_curve for _ in range(1 if op in rare else each)]
    rng.shuffle(chosen)
    return [random_job(plan, operation, rng) for operation in chosen]


def edge_jobs(plan: Plan) -> list[Request]:
    curve, (x, y) = plan.curve, plan.curve.generator
    ones = (1 << curve.scalar_bits) - 1
    return [*(Request(k, x, y) for k in (ones, curve.order - 1, 0)), Request(1, x, y ^ 1)]


def example(plan: Plan, operation: Operation, rng: Random, message: bytes) -> list[Request]:
    """Requests that succeed and end with this operation; none, if a toy curve has no such."""
    for _ in range(_DRAWS):
        reference = Reference(plan.curve, plan.operations, TRIAL_ROOT)
        reference.noise = GOOD_NOISE
        job = _random_operands(plan, operation, rng)
        jobs = reference.schemes[operation].example(operation, job, message, rng)
        # A multiplication's example is fixed, and on a toy curve it may give infinity.
        accepted = (Status.POINT,) if operation.code else (Status.POINT, Status.INFINITY)
        if all(reference.answer(job)[0] in accepted for job in jobs):
            bits = plan.request_fields.get("entropy", 0)
            return [job._replace(entropy=rng.getrandbits(bits)) for job in jobs]
    return []


def accepted_jobs(plan: Plan, rng: Random) -> list[Request]:
    """An example of each operation, and the use of a stored key of each kind."""
    message = rng.randbytes(_MESSAGE_BYTES)
    examples = {
        op: example(plan, op, rng, message) for op in plan.operations.on_the_curve if not op.rereads
    }
    jobs = [job for each in examples.values() for job in each]
    for use, store in ways_to_store(plan.operations, 0).items():
        users = [op for op in examples if op.slot is SlotRole.MAY_READ and op.permits(use.code)]
        if users and (by_given_key := examples[users[-1]]):
            first, *rest = by_given_key
            jobs += [store._replace(k=first.k), first._replace(k=0, slot=TRIAL_SLOT), *rest]
    return jobs


def _random_operands(plan: Plan, operation: Operation, rng: Random) -> Request:
    """Each operand is drawn by its content. A member that the operation ignores is noise."""
    curve = plan.curve
    n, bits, m = curve.order, curve.scalar_bits, curve.field.m

    def scalar() -> int:
        edge = rng.choice([0, 1, n - 1, n, rng.getrandbits(bits), (1 << bits) - 1])
        return edge if rng.random() < 0.2 else rng.randrange(1, n)

    def point() -> tuple[int, int]:
        if rng.random() < 0.1:
            return rng.getrandbits(m), rng.getrandbits(m)
        if rng.random() < 0.25:
            return point_near(curve, rng.getrandbits(m) * (rng.random() < 0.9), rng.getrandbits(1))
        return curve.multiply(rng.randrange(1, n), curve.generator) or curve.generator

    members = {name: rng.getrandbits(m) for name in ("k", "x", "y", "x2", "y2")}
    for name, (_, content) in operation.operands.items():
        if content.is_point:
            members[name], members[PAIRS[name]] = point()
        elif content is Content.BYTES or (content is Content.PRIVATE_KEY and curve.raw_key_bytes):
            members[name] = rng.getrandbits(bits) * (rng.random() < 0.95)
        elif content is not Content.ELEMENT:
            members[name] = scalar()
    job = Request(op=plan.operations.code_of(operation), **members)
    return Reference(curve, plan.operations).schemes[operation].drawn(operation, job, rng)
