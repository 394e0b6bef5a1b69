"""The curves of a core that has several, and the operations that each of them gets."""

from collections.abc import Callable, Sequence
from functools import cache

from ..errors import DesignError
from ..model.curve import Curve
from ..model.curve_table import fingerprint
from ..protocol.loading import LOADED, AnyCurve, any_curve
from ..protocol.operation import Operation, OperationNames
from ..protocol.operation_set import OperationSet
from ..protocol.sealing import hash_for, hash_for_order
from ..schemes.catalogue import (
    chosen_operations,
    curve_obstacle,
    listed_names,
    named_operations,
    offered,
)
from ..schemes.curves.operations import CURVES_SCHEME
from .design import Design

CurveAndOperations = tuple[Curve, OperationSet]
Obstacle = Callable[[Curve, Operation], str]

_SHARED = ("hash", "load_key", "seal_key")  # The hardware of these is the whole core's.


def members(
    curves: Sequence[Curve], design: Design, names: OperationNames, obstacle: Obstacle
) -> list[CurveAndOperations]:
    """Each curve gets those of the named operations that it can have. The loaded one comes last."""
    if not design.takes_several_curves:
        raise DesignError(f"{design.name} takes one curve: for several, choose the design tiny")
    if design.cores > 1:
        raise DesignError("a core for several curves has one processor: leave out cores")
    every = [*curves, *([any_curve(design.any_curve)] if design.any_curve else [])]
    wanted = listed_names(names)
    for name in wanted:
        if name != "all" and not any(_possible(curve, [name], obstacle) for curve in every):
            chosen_operations(curves[0], name)  # This says why, if the name does not suit.
            first, *_ = sorted(named_operations(name, (), curves[0]))
            reason = obstacle(curves[0], offered(curves[0])[first])
            raise DesignError(f"this core cannot have {first}: {reason}")
    had = {each.name for curve in every for each in _chosen(curve, wanted, obstacle)}
    wanted += (name for name in _SHARED if name in had)
    if "hash" in had:  # Each curve's hash is then there for any caller.
        wanted += {hash_for(curve).name for curve in curves} | _hashes_up_to(design.any_curve)
    sets = [OperationSet(_chosen(curve, wanted, obstacle)) for curve in every]
    least = max(each.op_bits for each in sets), max(each.asked["infinity"] for each in sets)
    return [
        (curve, OperationSet(each.public, least_bits=least))
        for curve, each in zip(every, sets, strict=True)
    ]


@cache
def loaded_classes(bits: int) -> list[tuple[range, AnyCurve]]:
    """The widths of an order that share a hash and a number of its digests, with their stand-in."""
    classes: dict[tuple[str, int], list[int]] = {}
    for order_bits in range(2, any_curve(bits).field.m + 1):
        sha = hash_for_order(order_bits)
        classes.setdefault((sha.name, -(-order_bits // (8 * sha.digest_bytes))), []).append(
            order_bits
        )
    return [(range(w[0], w[-1] + 1), any_curve(bits, w[-1])) for w in classes.values()]


def _hashes_up_to(bits: int) -> set[str]:
    return {hash_for(curve).name for _, curve in loaded_classes(bits)} if bits else set()


def _chosen(curve: Curve, names: Sequence[str], obstacle: Obstacle) -> tuple[Operation, ...]:
    own = _possible(curve, [name for name in names if name != "all"], obstacle)
    own += ["all"] if "all" in names else []
    own += [each.name for each in CURVES_SCHEME.operations] if isinstance(curve, AnyCurve) else []
    return chosen_operations(curve, own, lambda each: not obstacle(curve, each))


def _possible(curve: Curve, names: Sequence[str], obstacle: Obstacle) -> list[str]:
    """The operations that these names stand for, as far as this curve can have them."""
    suited = (n for n in named_operations(names, (), curve) if not curve_obstacle(curve, n))
    return [name for name in sorted(suited) if not obstacle(curve, offered(curve)[name])]


def check_list(curves: Sequence[Curve]) -> None:
    """Refuse curves that no design has together."""
    if len(curves) > 1 and (binary := [each.name for each in curves if each.field.kind != "prime"]):
        raise DesignError(f"only prime curves can share a core of tiny, and {binary[0]} is binary")
    if len(curves) > LOADED:
        raise DesignError(f"a core can name {LOADED} curves, not {len(curves)}: load the others")
    # Two curves with one fingerprint would derive the same keys.
    seen: dict[int, Curve] = {}
    for curve in curves:
        if (other := seen.get(fingerprint(curve))) is not None:
            reason = "are the same curve" if other == curve else "have the same fingerprint"
            raise DesignError(f"{other.name} and {curve.name} {reason}: name only one")
        seen[fingerprint(curve)] = curve
