"""What a core can be asked, and what it can answer."""

from collections.abc import Callable, Iterable
from enum import IntEnum
from itertools import product

from ..errors import DesignError, excerpt

OPCODE_BITS = 5
STATUS_BITS = 4
SLOT_BITS = 4
"""Slots are numbered from 1. A request with slot 0 brings its own key."""


class Status(IntEnum):
    """What a core's response holds."""

    POINT = 0
    """The operation is done, whether or not its result is a point."""
    INFINITY = 1
    NOT_ON_CURVE = 2
    UNSUPPORTED = 3
    """The core lacks that operation, or the operation takes no slot or no infinite point."""
    WRONG_ORDER = 4
    """A public key is on the curve, but its order is not n."""
    BAD_KEY = 5
    """The private key is not from 1 to n - 1, or its slot is empty or may not sign."""
    BAD_NONCE = 6
    """The nonce is not from 1 to n - 1, or makes r or s zero."""
    BAD_SIGNATURE = 7
    BAD_DATA = 8
    """The data is too wide to embed, or no point holds it."""
    FAULT = 9
    """A hardened core has found its own result wrong."""


class Opcode(IntEnum):
    """The values of a request's ``op``."""

    MULTIPLY = 0
    ADD = 1
    SUBTRACT = 2
    DOUBLE = 3
    VALIDATE = 4
    DECOMPRESS = 5
    PUBLIC_KEY = 6
    ECDH = 7
    COFACTOR_ECDH = 8
    SIGN = 9
    VERIFY = 10
    EMBED = 11
    ENCRYPT = 12
    DECRYPT = 13
    EXTRACT = 14
    LOAD_KEY = 15
    LOAD_SIGNING_KEY = 16
    CLEAR = 17

    @property
    def label(self) -> str:
        return self.name.lower()


POINT_OPERATIONS = (Opcode.ADD, Opcode.SUBTRACT, Opcode.DOUBLE)
ENCRYPTION = (Opcode.EMBED, Opcode.ENCRYPT, Opcode.DECRYPT, Opcode.EXTRACT)
LOADS = (Opcode.LOAD_KEY, Opcode.LOAD_SIGNING_KEY)
SLOTS = (*LOADS, Opcode.CLEAR)

# Those that multiply the generator, and those that multiply a public key which they validate.
ON_GENERATOR = {Opcode.PUBLIC_KEY, Opcode.SIGN, Opcode.VERIFY}
ON_PUBLIC_KEY = {Opcode.ECDH, Opcode.COFACTOR_ECDH, Opcode.VERIFY, Opcode.ENCRYPT, Opcode.DECRYPT}

GROUPS = {"ecdsa": (Opcode.SIGN, Opcode.VERIFY), "encryption": ENCRYPTION, "slots": SLOTS}
_IMPLIED = {Opcode.ENCRYPT: (Opcode.PUBLIC_KEY,), **dict.fromkeys(SLOTS, SLOTS)}

OperationNames = str | Opcode | Iterable[str | Opcode] | None
"""Names, as a list or with commas between them."""


def named_opcodes(names: OperationNames, everything: Iterable[Opcode] = Opcode) -> set[Opcode]:
    """Just those that are named. ``everything`` is what the name ``all`` stands for."""
    known: dict[str, Iterable[Opcode]] = {opcode.label: (opcode,) for opcode in Opcode}
    known |= {**GROUPS, "all": everything}
    chosen: set[Opcode] = set()
    if not isinstance(names, Iterable | None):
        names = [names]
    listed = names.split(",") if isinstance(names, str) else names or ()
    labels = (name.label if isinstance(name, Opcode) else str(name) for name in listed)
    for label in filter(None, (label.strip().lower().replace("-", "_") for label in labels)):
        if label not in known:
            raise DesignError(f"unknown operation {excerpt(label)}; there are {', '.join(known)}")
        chosen.update(known[label])
    return chosen


def get_operations(names: OperationNames, everything: Iterable[Opcode] = ()) -> tuple[Opcode, ...]:
    """Those, what they imply, and multiplication, which every core has; in the order of codes."""
    chosen = {Opcode.MULTIPLY, *named_opcodes(names, everything)}
    return tuple(sorted(chosen.union(*(_IMPLIED.get(opcode, ()) for opcode in chosen))))


def request_set(holds: Callable[[int, bool, bool], object]) -> int:
    """A set of requests, told by their ``op`` and by whether each point is infinity.

    It is a truth table, whose index is ``op`` with the two bits of ``infinity`` above it.
    """
    cases = product((False, True), (False, True), range(1 << OPCODE_BITS))
    return sum(bool(holds(op, p, q)) << index for index, (q, p, op) in enumerate(cases))


EVERY_REQUEST = request_set(lambda *_: True)
