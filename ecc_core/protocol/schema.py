"""The one declaration of requests and responses.

The ports, the bus's registers, the UART's messages, the host and the proofs all derive from it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Annotated, NamedTuple, get_type_hints

from .codes import MAIN_OPERATION, SLOT_BITS, STATUS_BITS, Flag, Status
from .loading import CURVE_BITS, HANDLE_BITS


class Width(Enum):
    """A width that depends on the core."""

    OPCODE = auto()
    SCALAR = auto()
    OPERAND = auto()
    """The width of a field element, or of a scalar if the core may have to put one there."""
    ENTROPY = auto()
    DIGEST = auto()
    """The width of the longest digest that the core gives."""
    PIECE = auto()
    """The width of a digest of the curve's hash; with several curves, the longest of those."""


class Tier(IntEnum):
    """The simplest kind of core that can have a member. Each has a UART message of its own."""

    MULTIPLIES = auto()
    OPERATES = auto()
    """A core that has several operations."""
    GUARDS = auto()
    """A core that has key slots, or is hardened."""
    HASHES = auto()
    """A core that has a hash, and may seal keys."""
    CHOOSES = auto()
    """A core that has several curves."""


@dataclass(frozen=True)
class Member:
    """One number of a request or a response."""

    width: Width | int
    note: str
    """The port's description, for the head of the Verilog."""
    tier: Tier = Tier.MULTIPLIES
    address: int | None = None
    """The member's register on a bus. Without one, it is part of the command or the status."""
    public: bool = False
    """Whether the time may depend on it. ``prove`` takes every other member for a secret."""

    def bits(self, widths: Mapping[Width, int]) -> int:
        return widths[self.width] if isinstance(self.width, Width) else self.width


_K = Member(Width.SCALAR, "the scalar; like in_x and in_y, needed only at that edge", address=0x100)
_X = Member(Width.OPERAND, "", address=0x200)
_Y = Member(Width.OPERAND, "", address=0x300)
_X2 = Member(Width.OPERAND, "with in_y2, the second pair of operands", Tier.OPERATES, 0x400)
_Y2 = Member(Width.OPERAND, "", Tier.OPERATES, 0x500)
_OP = Member(Width.OPCODE, "one of the operations below", Tier.OPERATES, public=True)
_INFINITY = Member(
    2, "bit 0: the first point is infinity; bit 1: the second is", Tier.OPERATES, public=True
)
_SLOT = Member(
    SLOT_BITS, "the private key's slot, from 1 to 15; or 0 to use in_k", Tier.GUARDS, public=True
)
_ENTROPY = Member(Width.ENTROPY, "fresh, secret random bits for each job", Tier.GUARDS, 0x600)
_DATA = Member(Width.PIECE, "a message or a label, its first byte lowest", Tier.HASHES, 0x700)
_LENGTH = Member(7, "how many bytes of in_data count", Tier.HASHES, public=True)
_FLAGS = Member(
    len(Flag),
    ", ".join(f"{flag.value} {name.lower()}" for name, flag in Flag.__members__.items()),
    Tier.HASHES,
    public=True,
)
_CURVE = Member(CURVE_BITS, "one of the curves above", Tier.CHOOSES, public=True)
_HANDLE = Member(
    HANDLE_BITS, "for the loaded curve: what begin_curve gave", Tier.CHOOSES, 0xB00, public=True
)

_STATUS = Member(STATUS_BITS, "0 a point, 1 infinity, 2 input not on the curve")
_OUT_X = Member(
    Width.OPERAND, "like out_y, zero unless out_valid is high and out_status is 0", address=0x800
)
_OUT_Y = Member(Width.OPERAND, "", address=0x900)
_DIGEST = Member(Width.DIGEST, "the hash's result, its first byte lowest", Tier.HASHES, 0xA00)


class Request(NamedTuple):
    """The values at a core's inputs, in the order of its ports."""

    k: Annotated[int, _K] = 0
    x: Annotated[int, _X] = 0
    y: Annotated[int, _Y] = 0
    x2: Annotated[int, _X2] = 0
    y2: Annotated[int, _Y2] = 0
    op: Annotated[int, _OP] = MAIN_OPERATION
    infinity: Annotated[int, _INFINITY] = 0
    slot: Annotated[int, _SLOT] = 0
    entropy: Annotated[int, _ENTROPY] = 0
    data: Annotated[int, _DATA] = 0
    length: Annotated[int, _LENGTH] = 0
    flags: Annotated[int, _FLAGS] = 0
    curve: Annotated[int, _CURVE] = 0
    handle: Annotated[int, _HANDLE] = 0


class Response(NamedTuple):
    """The values at a core's outputs, and the cycles that they were counted to take."""

    status: Annotated[Status, _STATUS]
    x: Annotated[int, _OUT_X]
    y: Annotated[int, _OUT_Y]
    cycles: int
    digest: Annotated[int, _DIGEST] = 0


def _members(record: type) -> dict[str, Member]:
    hints = get_type_hints(record, include_extras=True).items()
    return {name: member for name, hint in hints for member in getattr(hint, "__metadata__", ())}


REQUEST, RESPONSE = _members(Request), _members(Response)

ASKED = ("op", "infinity")
"""The members that say what is asked. Together they index a ``request_set``."""
