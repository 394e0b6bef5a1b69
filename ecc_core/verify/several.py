"""What a core with several curves has to answer, and the trials that only such a core has."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from random import Random

from ..designs.plan import Plan
from ..errors import EccError
from ..model.curve import Curve, Point
from ..model.prime_curve import PrimeCurve
from ..model.prime_field import PrimeField
from ..protocol.codes import REPLACE, Status
from ..protocol.loading import (
    HANDLE_BITS,
    LOADED,
    NUMBERS,
    PART_MEMBERS,
    PARTS,
    description,
    whole_size,
)
from ..protocol.operation import CurveRole, Operation, SlotRole
from ..protocol.schema import Request
from .reference import Reference
from .references.base import TRIAL_SLOT, Trial, TrialStep, request_for, storing
from .references.state import Answer, RefusalError, require

CURRENT, STALE = -1, -2
"""In a trial, stand for the loaded curve's handle, and for the one before it."""
TRIAL_CURVE = PrimeCurve(PrimeField(113), a=1, b=4, generator=Point(68, 108), order=31, name="toy")
"""The curve that trials load. Its cofactor is 4."""

_LOADING = ("begin_curve", "continue_curve", "finish_curve")
_STAGES = (CurveRole.BEGINS, CurveRole.CONTINUES, CurveRole.FINISHES)


class SeveralReference:
    """A ``Reference`` for each curve, with the slots and the open message that they share."""

    def __init__(self, plan: Plan, root: int = 0) -> None:
        self._plan, self.root, self.digest = plan, root, 0
        self.noise: int | None = None
        self.forget()

    def forget(self) -> None:
        """Lose everything, as after a reset."""
        self._plans = {each.number: each for each in self._plan.per_curve}
        self._references: dict[tuple[int, int], Reference] = {}
        self._last = Reference(self._plan.curve, self._plan.operations)
        self._numbers: dict[str, int] = {}
        self.handle = self._stage = self._size = 0

    def with_handle(self, request: Request) -> Request:
        handles = {CURRENT: self.handle, STALE: max(self.handle - 1, 0)}
        return request._replace(handle=handles.get(request.handle, request.handle))

    def plan_for(self, request: Request) -> Plan:
        """The plan for the request's curve; or the first one's, if there is no such curve."""
        clears = self._plan.operation(request).slot is SlotRole.CLEARS
        return self._plans.get(0 if clears else request.curve, self._plans[0])

    def runs(self, request: Request) -> Operation | None:
        """The operation whose cycles the request takes, if that is one on a whole curve."""
        with suppress(RefusalError):
            if self._admitted(request).loading is CurveRole.NONE:
                return Reference(
                    self.plan_for(request).curve, self.plan_for(request).operations
                ).runs(request)
        return None

    def answer(self, request: Request) -> tuple[Status, int, int]:
        self.digest = 0
        try:
            operation = self._admitted(request)
            if operation.loading is not CurveRole.NONE:
                return Status.POINT, *(self._of_curve(operation.loading, request) or (0, 0))
        except RefusalError as refusal:
            return refusal.args[0], 0, 0
        plan, last = self.plan_for(request), self._last
        # Each section of the script has its own generator, and its own messages.
        section = (
            [each.script for each in plan.script_sections].index(plan.script) if plan.hashes else 0
        )
        own = Reference(plan.curve, plan.operations, self.root)
        if earlier := self._references.get((plan.number, section)):
            own = earlier if earlier.curve == plan.curve else own
            own.random, own.hedge = earlier.random, earlier.hedge
        own.slots, own.slot_curves, own.number = last.slots, last.slot_curves, plan.number
        own.message, own.message_slot, own.noise, own.root = (
            last.message,
            last.message_slot,
            self.noise,
            self.root,
        )
        answer = own.answer(request._replace(curve=section))
        self._references[plan.number, section] = self._last = own
        if operation.slot is SlotRole.CLEARS:
            self._references.clear()
        self.digest = own.digest
        return answer

    def _admitted(self, r: Request) -> Operation:
        plan = self.plan_for(r)
        operation = plan.operations.by_code.get(r.op)
        if operation and operation.slot is SlotRole.CLEARS:
            return operation
        require(r.curve in self._plans, Status.NO_CURVE)
        bits, role = plan.curve.scalar_bits, operation.loading if operation else CurveRole.NONE
        if role is CurveRole.BEGINS:
            bits = plan.operand_bits
        elif plan.is_loaded:
            stage, bits = _STAGES.index(role) if role.loads else len(_STAGES), self._size
            is_current = r.handle == self.handle or role is CurveRole.FINDS
            require(is_current and self._stage == stage, Status.NO_CURVE)
        require(max(r[:5]) >> bits == 0, Status.TOO_WIDE)
        if not operation or (r.slot and not plan.operations.has_slots):
            raise RefusalError(Status.UNSUPPORTED)
        return operation

    def _of_curve(self, role: CurveRole, r: Request) -> Answer:
        allowed = {CurveRole.BEGINS: (0, REPLACE), CurveRole.DESCRIBES: range(4)}.get(role, (0,))
        require(not r.slot and r.infinity in allowed, Status.UNSUPPORTED)
        if role is CurveRole.DESCRIBES:
            x, y = (self._numbers[name] for name in NUMBERS[2 * r.infinity :][:2])
            return x, y
        if role is CurveRole.BEGINS:
            self._begin(r)
        if role.loads:
            part, self._stage = _STAGES.index(role), 0
            self._numbers |= {
                name: getattr(r, member)
                for name, member in zip(PARTS[part], PART_MEMBERS, strict=True)
            }
            if role is CurveRole.FINISHES:
                self._plans[LOADED] = self._plan.with_loaded(self._checked())
            self._stage = part + 1
        return self.handle if role in (CurveRole.BEGINS, CurveRole.FINDS) else 0, 0

    def _begin(self, r: Request) -> None:
        slots, curves = self._last.slots, self._last.slot_curves
        keys = [slot for slot in slots if curves[slot] == LOADED]
        require(not keys or r.infinity == REPLACE, Status.OCCUPIED)
        for slot in keys:
            del slots[slot]
        self.handle = self.handle + 1 if self.handle else r.handle % (1 << HANDLE_BITS - 1) | 1
        self._size = whole_size(max(1, *r[1:5]).bit_length())

    def _checked(self) -> Curve:
        """The model's own checks are the core's, and also that p and n are prime."""
        n = self._numbers
        with suppress(EccError):
            curve = PrimeCurve(
                PrimeField(n["p"]),
                a=n["a"],
                b=n["b"],
                generator=Point(n["gx"], n["gy"]),
                order=n["n"],
            )
            curve = replace(curve, cofactor=n["h"], _trusted=True)
            if n["h"] and description(curve) == n:
                return curve
        raise RefusalError(Status.BAD_CURVE)


def loading_jobs(numbers: dict[str, int], *, force: bool = True) -> list[Request]:
    """The requests that load a curve with these numbers."""
    jobs = [
        request_for(
            name,
            curve=LOADED,
            handle=CURRENT,
            **{m: numbers[n] for m, n in zip(PART_MEMBERS, part, strict=True)},
        )
        for name, part in zip(_LOADING, PARTS, strict=True)
    ]
    return [jobs[0]._replace(infinity=REPLACE * force), *jobs[1:]]


def on_curve(plan: Plan, request: Request) -> Request:
    """The request, for this plan's curve."""
    return request._replace(curve=plan.number, handle=CURRENT * plan.is_loaded)


def trial_plans(plan: Plan) -> list[Plan]:
    """The plan for each curve that trials run on. The loaded one is ``TRIAL_CURVE``."""
    return [each.with_loaded(TRIAL_CURVE) if each.is_loaded else each for each in plan.per_curve]


def curve_trials(plan: Plan) -> Iterator[Trial]:
    """The refusals that keep curves apart. Each leaves ``TRIAL_CURVE`` loaded, if a core can."""
    plans, rng = trial_plans(plan), Random(0)
    absent = Request(1, curve=len(plan.named_curves))
    if len(plan.named_curves) < LOADED:
        yield Trial("a curve that the core lacks", [TrialStep(absent, Status.NO_CURVE)])
    for own in plans:
        if (
            bits := whole_size(own.curve.scalar_bits) if own.is_loaded else own.curve.scalar_bits
        ) < plan.operand_bits:
            wide = on_curve(own, Request(1 << bits | 1, *own.curve.generator))
            yield Trial(
                f"a scalar too wide for {own.curve.name}", [TrialStep(wide, Status.TOO_WIDE)]
            )
    for own, other in zip(plans, [*plans[1:], plans[0]], strict=True):
        if plan.operations.has_slots and "ecdh" in other.operations.names:
            use = request_for(
                "ecdh", slot=TRIAL_SLOT, x=other.curve.generator.x, y=other.curve.generator.y
            )
            steps = (
                TrialStep(on_curve(own, storing(rng.randrange(1, 5)))),
                TrialStep(on_curve(other, use), Status.BAD_KEY),
            )
            yield Trial(f"a key of {own.curve.name} on {other.curve.name}", steps)
    if plan.design.any_curve:
        yield from _loading_trials(plans[-1])


def _loading_trials(plan: Plan) -> Iterator[Trial]:
    numbers = description(TRIAL_CURVE)
    begin, go_on, finish = whole = [TrialStep(each) for each in loading_jobs(numbers)]
    use = on_curve(plan, Request(1, *TRIAL_CURVE.generator))

    def missing(request: Request) -> TrialStep:
        return TrialStep(request, Status.NO_CURVE)

    yield Trial(
        "a curve that is loaded in part", [begin, missing(use), go_on, missing(use), finish]
    )
    yield Trial("a part that is left out", [begin, missing(finish.request), go_on, finish])
    yield Trial(
        "a part that comes again", [*whole, missing(go_on.request), missing(finish.request)]
    )
    stale = missing(go_on.request._replace(handle=STALE))
    yield Trial(
        "a stale handle", [begin, begin, stale, go_on, finish, missing(use._replace(handle=STALE))]
    )
    for what, wrong in _spoilt(numbers).items():
        *first, last = loading_jobs(wrong)
        yield Trial(
            f"a curve with {what}",
            [*map(TrialStep, first), TrialStep(last, Status.BAD_CURVE), missing(use), *whole],
        )
    if plan.operations.has_slots:
        unforced = TrialStep(begin.request._replace(infinity=0), Status.OCCUPIED)
        erased = request_for("describe_slot", slot=TRIAL_SLOT)
        steps = (
            TrialStep(on_curve(plan, storing(1))),
            unforced,
            TrialStep(use),
            *whole,
            TrialStep(erased),
        )
        yield Trial("loading while the last curve has keys", steps)


def _spoilt(good: dict[str, int]) -> dict[str, dict[str, int]]:
    """Descriptions that are right but for one thing."""
    p, n = good["p"], good["n"]
    names = ("p_inverse", "n_inverse", "p_radix", "n_radix", "points")
    wrong = {f"a wrong {name}": good | {name: good[name] ^ 2} for name in names}
    wrong |= {
        f"{name} above p": good | {name: good[name] + p}
        for name in ("a", "b", "gx", "gy", "p_radix")
    }
    wrong["n_radix above n"] = good | {"n_radix": good["n_radix"] + n}
    wrong["no cofactor"] = good | {"h": 0, "points": 0}
    wrong["G off it"] = good | {"gy": good["gy"] ^ 1}
    wrong["another order"] = description(replace(TRIAL_CURVE, order=29, _trusted=True))
    # The points of y^2 = x^3 other than (0, 0) are a group of order p.
    cusp = replace(TRIAL_CURVE, a=0, b=0, generator=Point(1, 1), order=p, cofactor=1, _trusted=True)
    return wrong | {"no discriminant": description(cusp)}
