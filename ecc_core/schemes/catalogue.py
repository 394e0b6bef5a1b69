"""The schemes that there are, and the operations that a user's names stand for."""

from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import cache
from typing import Any

from ..errors import DesignError, excerpt
from ..model.curve import Curve
from ..model.primes import is_prime
from ..protocol.operation import KeyUse, Operation, OperationNames
from .bip340.operations import BIP340_SCHEME
from .curves.operations import CURVES_SCHEME
from .ecdh.operations import ECDH_SCHEME
from .ecdsa.operations import ECDSA_SCHEME
from .eddsa.operations import EDDSA_SCHEME
from .elgamal.operations import ELGAMAL_SCHEME
from .hashing.operations import HASHING_SCHEME
from .keys.operations import KEYS_SCHEME
from .points.operations import MULTIPLY, POINTS_SCHEME
from .recover.operations import RECOVER_SCHEME
from .xdh.operations import XDH_SCHEME

SCHEMES = (
    POINTS_SCHEME,
    ECDH_SCHEME,
    ECDSA_SCHEME,
    RECOVER_SCHEME,
    ELGAMAL_SCHEME,
    XDH_SCHEME,
    EDDSA_SCHEME,
    BIP340_SCHEME,
    HASHING_SCHEME,
    KEYS_SCHEME,
    CURVES_SCHEME,
)
"""The vault looks for its operations in this order, at four cycles for each."""

OPERATIONS = tuple(operation for scheme in SCHEMES for operation in scheme.operations)
CODES = dict(sorted({each.name: each.code or 0 for each in OPERATIONS}.items(), key=lambda p: p[1]))
"""Each operation's code, by name. One name has one code, on whichever curve."""
GROUPS = {
    group: tuple(name for scheme in SCHEMES for name in scheme.groups.get(group, ()))
    for each in SCHEMES
    for group in each.groups
}
KEY_USES: dict[int, KeyUse] = {u.code: u for each in OPERATIONS for u in each.key_uses or ()}


class _Labelled(IntEnum):
    @property
    def label(self) -> str:
        """The operation's name, as ``--operations`` takes it."""
        return self.name.lower()


_members = {name.upper(): code for name, code in CODES.items()}
Opcode: Any = _Labelled("Opcode", _members, module=__name__)  # type: ignore[call-arg, arg-type]
Opcode.__doc__ = "The values of a request's ``op``."

_is_prime = cache(is_prime)


def offered(curve: Curve) -> dict[str, Operation]:
    """By name, the operations that suit the curve."""
    return {operation.name: operation for operation in OPERATIONS if operation.suits(curve)}


def curve_obstacle(curve: Curve, name: str) -> str:
    """Why no core for this curve can have the operation of this name; empty if one can."""
    if not (operation := offered(curve).get(name)):
        *_, scheme = (s for s in SCHEMES if any(each.name == name for each in s.operations))
        return scheme.elsewhere(curve)
    if reason := operation.obstacle(curve):
        return reason
    if not operation.any_order and (curve.order == 2 or not _is_prime(curve.order)):
        return f"the order of {curve.name}'s generator is not an odd prime"
    return ""


def listed_names(names: OperationNames) -> list[str]:
    """The names of operations and of groups that a user has given, as they are spelt here."""
    if not isinstance(names, Iterable | None):
        names = [names]
    listed = names.split(",") if isinstance(names, str) else names or ()
    texts = (name.name if isinstance(name, Opcode) else str(name) for name in listed)
    found = list(filter(None, (text.strip().lower().replace("-", "_") for text in texts)))
    known = CODES | GROUPS | {"all": ()}
    for name in found:
        if name not in known:
            raise DesignError(f"unknown operation {excerpt(name)}; there are {', '.join(known)}")
    return found


def named_operations(
    names: OperationNames, everything: Iterable[str] = CODES, curve: Curve | None = None
) -> set[str]:
    """Just the operations that are named, with ``everything`` for the name ``all``.

    A name that is both an operation's and a group's stands for the group only on a ``curve`` that
    the operation does not suit.
    """
    own = CODES if curve is None else offered(curve)
    groups = {name: members for name, members in GROUPS.items() if name not in own}
    groups["all"] = tuple(everything)
    return {member for name in listed_names(names) for member in groups.get(name, (name,))}


def chosen_operations(
    curve: Curve, names: OperationNames, is_possible: Callable[[Operation], bool] = lambda _: True
) -> tuple[Operation, ...]:
    """The named operations, what they imply, and multiplication; in the order of their codes.

    ``all`` names those that the curve can have, and that are possible.
    """
    own = offered(curve)
    usual = (each for each in own.values() if each.in_all and not curve_obstacle(curve, each.name))
    everything = (each.name for each in usual if is_possible(each))
    chosen = {MULTIPLY.name, *named_operations(names, everything, curve)}
    for name in sorted(chosen - own.keys(), key=CODES.__getitem__):
        raise DesignError(f"this core cannot have {name}: {curve_obstacle(curve, name)}")
    while more := _brought_by(chosen, own) - chosen:
        chosen |= more
    return tuple(own[name] for name in CODES if name in chosen)


def _brought_by(chosen: set[str], own: dict[str, Operation]) -> set[str]:
    implied = {other for name in chosen for other in own[name].implies}
    return implied | {n for n, each in own.items() if any(map(chosen.issuperset, each.comes_with))}


def option_for(operation: Operation) -> str:
    """The name by which to ask for an operation: its group's, if it is of little use alone."""
    if operation.in_all:
        return operation.name
    names = (operation.name, *operation.implies)
    groups = (g for name in names for g, members in GROUPS.items() if name in members)
    return next((group for group in groups if group not in CODES), operation.name)
