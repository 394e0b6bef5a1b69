"""What a core can be asked, and what it can answer."""

from collections.abc import Callable, Iterable
from enum import IntEnum
from itertools import product

from ..errors import DesignError, excerpt

OPCODE_BITS = 5


class Status(IntEnum):
    """What a core's response holds."""

    POINT = 0
    INFINITY = 1
    NOT_ON_CURVE = 2
    UNSUPPORTED = 3
    """The core was generated without that operation."""


class Opcode(IntEnum):
    """The values of a request's ``op``."""

    MULTIPLY = 0
    ADD = 1
    SUBTRACT = 2
    DOUBLE = 3

    @property
    def label(self) -> str:
        return self.name.lower()


Operations = str | Opcode | Iterable[str | Opcode] | None
"""Names, as a list or with commas between them."""


def get_operations(names: Operations) -> tuple[Opcode, ...]:
    """These and multiplication, which every core has, in the order of their codes."""
    known = {opcode.label: opcode for opcode in Opcode}
    chosen = {Opcode.MULTIPLY}
    if not isinstance(names, Iterable | None):
        names = [names]
    listed = names.split(",") if isinstance(names, str) else names or ()
    labels = (name.label if isinstance(name, Opcode) else str(name) for name in listed)
    for label in filter(None, (label.strip().lower() for label in labels)):
        if label not in known:
            raise DesignError(f"unknown operation {excerpt(label)}; there are {', '.join(known)}")
        chosen.add(known[label])
    return tuple(sorted(chosen))


def requests(holds: Callable[[int, bool, bool], object]) -> int:
    """A set of requests, told by their ``op`` and by whether each point is infinity.

    It is a truth table, whose index is ``op`` with the two bits of ``infinity`` above it.
    """
    cases = product((False, True), (False, True), range(1 << OPCODE_BITS))
    return sum(bool(holds(op, p, q)) << index for index, (q, p, op) in enumerate(cases))


EVERY_REQUEST = requests(lambda *_: True)
