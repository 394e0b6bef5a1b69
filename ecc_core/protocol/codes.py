"""The numbers that every core shares: its statuses, its flags, and the widths of small fields."""

from enum import IntEnum, IntFlag

OPCODE_BITS = 5
"""The width of ``op``, unless the core has an operation whose code needs ``WIDE_OPCODE_BITS``."""
WIDE_OPCODE_BITS = 6
NO_OPERATION = (1 << OPCODE_BITS) - 1
"""A code that no operation may have, so that every core refuses it."""
MAIN_OPERATION = 0
"""The code of the operation that every core has. A core without ``op`` has no other."""

STATUS_BITS = 4
SLOT_BITS = 4
"""Slots are numbered from 1. A request with slot 0 brings its own key."""
SLOT_NUMBERS = range(1, 1 << SLOT_BITS)
KEY_DELAY = 3
"""The cycles from a request to its stored key. They pass while the sequencer dispatches it."""

REPLACE = 1
"""In the ``infinity`` of a request that stores a key: it may replace the key that the slot has."""

NAME_BITS = 32
"""How many of the lowest bits of ``y`` name a message that has ``Flag.NAMED``."""


class Status(IntEnum):
    """What a core's response holds."""

    POINT = 0
    """The operation is done, whether or not its result is a point."""
    INFINITY = 1
    NOT_ON_CURVE = 2
    UNSUPPORTED = 3
    """The core lacks that operation, or the operation takes no slot or no infinite point."""
    WRONG_ORDER = 4
    """A public key is on the curve, but its order is not n; or for EdDSA, its order is small."""
    BAD_KEY = 5
    """The private key is not from 1 to n - 1, or its slot is empty or not for this operation."""
    BAD_NONCE = 6
    """The nonce is not from 1 to n - 1, or makes r or s zero."""
    BAD_SIGNATURE = 7
    BAD_DATA = 8
    """The data is too wide, no point holds it, or it continues no message."""
    FAULT = 9
    """The core has found its own result wrong, or a reset has taken the request's operands."""
    NO_ENTROPY = 10
    """The noise source has failed a test or fallen silent, or has not been drawn on yet."""
    OCCUPIED = 11
    """The slot holds a key, and the request has not asked to replace it; or the loaded curve has
    keys, and the request has not asked to erase them."""
    NO_CURVE = 12
    """The core has no such curve: it is not loaded in full, or the handle is an earlier one's."""
    BAD_CURVE = 13
    """The numbers that were loaded fail the core's checks."""
    TOO_WIDE = 15
    """An operand has more bits than the request's curve takes."""


class Flag(IntFlag):
    """The bits of a request's ``flags``. An operation ignores those that are not its own."""

    CONTINUES = 1
    """For a piece of a message: the data follows that of the request before."""
    MORE = 2
    """For a piece of a message: the message goes on, so there is no result yet."""
    SIGNING = 4
    """For a key that is being sealed: it is for signing, and not for agreement."""
    DETERMINISTIC = 8
    """For a signature by a sealed key: the nonce takes in no fresh randomness."""
    NAMED = 8
    """For a piece of a message: ``y`` is the message's name. Only a piece of the same name can
    continue a message, and without this flag the name is 0."""


MEANINGS = {
    Status.POINT: "done; for `validate`, valid",
    Status.INFINITY: (
        "the result is infinity or Edwards' (0, 1), or an X25519 secret is all zeros"
    ),
    Status.NOT_ON_CURVE: "a point is not on the curve, or no point has that x",
    Status.UNSUPPORTED: (
        "the core lacks the operation, or the operation takes no slot or no infinity"
    ),
    Status.WRONG_ORDER: (
        "a public key is on the curve, but not of order n; for Ed25519, of small order"
    ),
    Status.BAD_KEY: (
        "the private key is not from 1 to n - 1, or the slot is empty or not for this operation"
    ),
    Status.BAD_NONCE: "the nonce is not from 1 to n - 1, or makes r or s zero",
    Status.BAD_SIGNATURE: "the signature is wrong, or r or s is out of range",
    Status.BAD_DATA: (
        "`embed`'s data has over m - 5 bits, or no point; a sealed key's digest is wider than"
        " n; or a message is broken off or differs between two readings"
    ),
    Status.FAULT: (
        "a hardened core has found an upset, a new key has failed its test, or a reset has "
        "taken an operand"
    ),
    Status.NO_ENTROPY: "the entropy source has failed, or the generator is not seeded",
    Status.OCCUPIED: (
        "the slot holds a key, and the request has not asked to replace it; or the loaded "
        "curve has keys"
    ),
    Status.NO_CURVE: "the core has no such curve, or the handle is stale",
    Status.BAD_CURVE: "a curve that is being loaded fails the core's checks",
    Status.TOO_WIDE: "an operand has more bits than the request's curve takes",
}
"""What each status says, for the manual and for a data sheet."""
