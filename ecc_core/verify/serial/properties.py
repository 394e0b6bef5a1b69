"""What a word-serial core's stages hold to in every cycle, by a model checker."""

from collections.abc import Callable, Iterable

from ...designs.plan import Plan
from ...ir.passes import PASSES
from ...protocol.codes import SLOT_BITS
from ...protocol.loading import LOADED
from ...protocol.operation import CurveRole, Operation, SlotRole
from ..claims import Claims, holds_until_taken, opened
from ..solver import Bit, BitVector, Graph
from ..subject import Subject

_Wire = Callable[[str], BitVector]


def _asks(
    g: Graph, plan: Plan, op: BitVector, curve: BitVector, wanted: Callable[[Operation], object]
) -> Bit:
    return g.any(
        g.equal(op, code) & (g.equal(curve, each.number) if plan.has_several_curves else g.true)
        for each in plan.per_curve
        for code, operation in (each.operations.by_code | each.operations.in_processor).items()
        if wanted(operation)
    )


def _in_rows(subject: Subject, paths: Iterable[str]) -> list[str]:
    return [subject.rows + path for path in paths]


def _open_rows(subject: Subject, *cut: str) -> tuple[Graph, Bit, _Wire]:
    """A wire of ``cut`` that this core lacks is passed over."""
    g, reset, wire = opened(subject, *filter(subject.has_wire, _in_rows(subject, cut)))
    return g, reset, lambda path: wire(subject.rows + path)


_BEHIND_DOOR = tuple(f"door.inner__{pin}" for pin in ("ready", "done", "status", "window__word"))


def streams(subject: Subject) -> Claims:
    """Whatever the stages behind the door do."""
    inputs = ("request__valid", "request__payload", "response__ready")
    behind = _in_rows(subject, (*_BEHIND_DOOR, "door.has_loaded_keys", "door.lost"))
    g, reset, wire = opened(subject, *inputs, *filter(subject.has_wire, behind))
    (offered,), (ready,) = wire("request__valid"), wire("request__ready")
    (valid,), (taken,) = wire("response__valid"), wire("response__ready")
    is_owed = g.since(offered & ready, valid & taken | reset)
    claims = {
        "a response holds until it is taken": holds_until_taken(
            g, valid, taken, reset, wire("response__payload")
        ),
        "no response comes without a request since the last reset": valid.implies(is_owed),
        "no more requests are taken than there is room for (1)": ready.implies(~is_owed),
    }
    if not subject.is_windowed:
        values = [bit for name in "xy" for bit in wire(f"response__payload.{name}")]
        is_blank = (~valid | g.any(wire("response__payload.status"))).implies(~g.any(values))
        claims["x and y are zero unless a response of status 0 is offered"] = is_blank
    return Claims(g, claims)


def offsets(subject: Subject) -> Claims:
    """A digit is added to the same register that a loop's count and a jump's target come from."""
    cut = (f"processor.stepper.{pin}" for pin in ("following", "start", "words"))
    g, reset, wire = _open_rows(subject, *cut, "processor.reader_index")

    def acts(*names: str) -> Bit:
        return g.any(wire(f"processor.stepper.acts.{name}")[0] for name in names)

    passes = sum(len(PASSES[op]) for op in subject.plan.code.ops)
    unlawful = g.since(g.at_least(wire("processor.stepper.following"), passes), g.false)
    adds = acts("ADD_INDEX", "ADD_SIZE", "ADD_CURSOR", "ADD_TOOTH", "ADD_PASSES")
    reloads = wire("processor.stepper.takes")[0] & ~acts("RESPOND")
    has_digit = g.since(adds & g.past(g.any(wire("processor.digit_factor"))), reloads | reset)
    claim = (has_digit & ~unlawful).implies(~acts("LOOP", "REPEAT", "SEEK"))
    return Claims(g, {"a digit of the scalar never enters a loop's count or a jump": claim})


def _open_door(subject: Subject, *cut: str) -> tuple[Graph, Bit, _Wire, Callable[..., Bit]]:
    """Whatever the caller and the later stages do. The last value tests the job's role."""
    inputs = ("request__valid", "request__payload", "response__ready", "lost", "has_loaded_keys")
    g, reset, wire = _open_rows(subject, *_BEHIND_DOOR, *(f"door.{p}" for p in (*inputs, *cut)))
    op, curve = wire("door.inner__job.op"), wire("door.inner__job.curve")

    def has_role(*roles: CurveRole) -> Bit:
        return _asks(g, subject.plan, op, curve, lambda each: each.loading in roles)

    return g, reset, wire, has_role


def loading(subject: Subject) -> Claims:
    g, reset, wire, has_role = _open_door(subject, "is_current_1", "is_spent_1", "too_wide")
    (start,), (done,) = wire("door.inner__start"), wire("door.inner__done")
    stages = [has_role(role) for role in CurveRole if role.loads]
    loads, is_running = g.any(stages), g.since(start, done & ~start | reset)
    succeeds = is_running & done & ~g.any(wire("door.inner__status"))
    first, second, whole = (g.since(succeeds & stage, start & loads | reset) for stage in stages)
    claims = {
        "a curve's parts are taken only in their order, each after the last has succeeded": (
            start.implies(stages[1].implies(first) & stages[2].implies(second))
        ),
        "nothing runs on the loaded curve unless all of it has been loaded, and checked": (
            (start & g.equal(wire("door.inner__job.curve"), LOADED) & ~loads).implies(whole)
        ),
        "the loaded curve may be written only for a request that loads it": (
            wire("door.loads")[0].implies(g.past(is_running & loads))
        ),
    }
    return Claims(g, claims)


def handles(subject: Subject) -> Claims:
    g, reset, wire, has_role = _open_door(subject, "too_wide")
    (start,), handle = wire("door.inner__start"), wire("door.handle")
    is_loaded = g.equal(wire("door.inner__job.curve"), LOADED)
    needs_handle = start & is_loaded & ~has_role(CurveRole.BEGINS, CurveRole.FINDS)
    was, begun, has_grown = list(map(g.past, handle)), start & has_role(CurveRole.BEGINS), g.false
    for old, new in zip(was, handle, strict=True):
        has_grown = new & ~old | ~(new ^ old) & has_grown
    claims = {
        "nothing runs on the loaded curve without its present handle": (
            needs_handle.implies(g.equal(wire("door.taken.handle"), handle))
        ),
        "each loading has a greater handle than any since the last reset": (
            g.past(reset) | begun & has_grown | ~begun & g.equal(was, handle)
        ),
    }
    return Claims(g, claims, [g.true], depth=5)


def slots(subject: Subject) -> Claims:
    """For any one slot; and for any jobs on the core's curves, if each holds until it is done."""
    plan = subject.plan
    pins = ["outer__start", "outer__job", "outer__window__read", "lending__lend", "upset"]
    pins += ["inner__ready", "inner__done", "inner__status", "inner__window__word"]
    cut = (f"keys.{pin}" for pin in pins)
    g, reset, rows = _open_rows(subject, *cut, "keys.stored", "door.loads")

    def wire(path: str) -> BitVector:
        return rows(f"keys.{path}")

    (start,), (ready,), (done,) = (wire(f"outer__{pin}") for pin in ("start", "ready", "done"))
    op, curve, slot = (wire(f"outer__job.{name}") for name in ("op", "curve", "slot"))
    is_busy = g.since(start, done | reset)
    is_unlawful = is_busy & ~g.stable(wire("outer__job")) | start & (is_busy | ~ready)
    if plan.has_several_curves:
        is_unlawful |= start & ~g.any(g.equal(curve, each.number) for each in plan.per_curve)
    is_lawful = ~is_unlawful & ~g.since(is_unlawful, g.false)

    def asks(wanted: Callable[[Operation], object]) -> Bit:
        return _asks(g, plan, op, curve, wanted)

    watched = [g.constant() for _ in range(SLOT_BITS)]
    is_named = g.equal(slot, watched) & g.any(watched)
    labels = [(g.equal(watched, n), wire(f"labels[{n}]")) for n in range(1, 1 << SLOT_BITS)]
    label = [g.any(is_it & bits[i] for is_it, bits in labels) for i in range(len(labels[0][1]))]
    use, rest = label[: (bits := plan.operations.asked["infinity"])], label[bits:]
    is_own = g.equal(rest[: len(curve)], curve) if plan.has_several_curves else g.true
    was_own = (
        g.equal(rest[: len(curve)], list(map(g.past, curve))) if plan.has_several_curves else g.true
    )
    permitted = g.any(
        g.equal(use, n) & asks(lambda each, n=n: each.permits(n) and each.slot.reads)  # type: ignore[misc]
        for n in range(1, 1 << bits)
    )
    has_ended = is_busy & ~g.any(wire("outer__status"))
    stores = has_ended & is_named & asks(lambda each: each.slot is SlotRole.STORES)
    clears = asks(lambda each: each.slot is SlotRole.CLEARS)
    (runs,), (wipes,) = wire("inner__start"), wire("wipes")
    has_loaded_key = (
        g.any(use) & g.equal(rest[: len(curve)], LOADED) if plan.design.any_curve else g.false
    )
    claims = {
        "a stored key goes only to what it was loaded for": (
            (is_named & g.any(wire("released"))).implies(permitted)
        ),
        "a slot gets a label only from a request that stores a key there, and succeeds": (
            (g.any(use) & ~g.stable(label)).implies(g.past(stores) & was_own)
        ),
        "a slot is empty after a reset, and by the time that a request to clear runs": (
            (runs & clears | ready & g.since(reset, start & ~reset)).implies(~g.any(use))
        ),
        "a slot's key is written only by a wipe, or a request to fill or erase that slot": (
            g.any(wire("slots_lanes")).implies(
                wipes
                | has_ended
                & g.equal(wire("slots_address")[-SLOT_BITS:], slot)
                & asks(lambda each: each.slot in (SlotRole.STORES, SlotRole.ERASES))
            )
        ),
    }
    if plan.has_several_curves:
        is_steady = g.stable([*slot, *curve]) & g.past(g.stable([*slot, *curve]) & ready)
        is_lent = (
            is_steady & g.any(wire("lending__word")) if plan.operations.lends_keys else g.false
        )
        claims["a stored key goes to no request on another curve"] = (
            is_named & (g.any(wire("released")) | is_lent)
        ).implies(is_own)
    if plan.design.any_curve:
        begins = asks(lambda each: each.loading is CurveRole.BEGINS)
        (is_noticed,) = wire("has_loaded_keys")
        may_load = rows("processor.may_load")[0]
        claims["the loaded curve cannot be written while a slot has a key on it"] = (
            has_loaded_key & (ready | is_busy)
        ).implies(is_noticed) & is_noticed.implies(~may_load)
        claims["its keys are erased before a loading begins"] = (runs & begins).implies(
            ~has_loaded_key
        )
    return Claims(g, {text: is_lawful.implies(claim) for text, claim in claims.items()})
