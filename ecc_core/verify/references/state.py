"""What a core remembers between requests, as the references see it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...model.curve import Curve, Point
from ...model.drbg import Drbg
from ...protocol.codes import NAME_BITS, REPLACE, Flag, Status
from ...protocol.operation import KeyUse
from ...protocol.operation_set import OperationSet
from ...protocol.schema import Request
from ...protocol.sealing import hash_for

Answer = tuple[int, int] | None
"""A response's x and y; or None for the point at infinity."""


class RefusalError(Exception):
    """Carries the status of a refusal."""


def require(condition: object, status: Status) -> None:
    if not condition:
        raise RefusalError(status)


class OpenMessage(NamedTuple):
    op: int
    """The operation that has read it so far."""
    name: int
    data: bytes = b""
    has_ended: bool = False
    """Whether it has been read once, and waits to be read again."""


def message_name(r: Request) -> int:
    """Its curve is a part of its name."""
    return r.curve << NAME_BITS | (r.y % (1 << NAME_BITS) if r.flags & Flag.NAMED else 0)


class CoreState:
    """The slots, the open message and the random generator; and the checks that schemes share.

    Attributes
    ----------
    answers : for the name of each of the core's operations, the function that answers it.
    number, slot_curves : this curve's number, and that of each slot's key.
    root : the root secret, as its port has it.
    noise : the samples that the next seeding takes, the first lowest. None for a silent source.
    digest : the digest of the last answer, as its port has it.
    """

    def __init__(self, curve: Curve, operations: OperationSet, root: int = 0) -> None:
        self.curve, self.operations, self.root = curve, operations, root
        self.hash = hash_for(curve)
        self.answers: dict[str, Callable[[Request], Answer]] = {}
        self.slots: dict[int, tuple[int, KeyUse]] = {}
        self.number, self.slot_curves = 0, dict[int, int]()
        self.noise: int | None = None
        self.message: OpenMessage | None = None
        self.message_slot = 0  # the slot whose key is to sign the open message
        self.random: Drbg | None = None
        self.digest, self.hedge = 0, b""

    def forget(self) -> None:
        """Lose everything, as after a reset."""
        self.slots.clear()
        self.message = self.random = None
        self.digest = 0

    def has(self, name: str) -> bool:
        return name in self.operations.names

    def use(self, r: Request) -> KeyUse | None:
        """The use of the request's slot, if that has a key on this curve."""
        is_there = r.slot in self.slots and self.slot_curves.get(r.slot, 0) == self.number
        return self.slots[r.slot][1] if is_there else None

    def key(self, r: Request, *uses: KeyUse) -> int:
        """The request's key; or its slot's, which is refused unless it has one of these uses."""
        require(not r.slot or self.use(r) in uses, Status.BAD_KEY)
        return self.slots[r.slot][0] if r.slot else r.k

    def any_key(self, r: Request) -> int:
        return self.key(r, *self.operations.key_uses)

    def is_occupied(self, r: Request) -> bool:
        return r.slot in self.slots and r.infinity != REPLACE

    def secret(self, value: int, status: Status = Status.BAD_KEY) -> int:
        require(0 < value < self.curve.order, status)
        return value

    def points(self, r: Request, count: int) -> list[Any]:
        """The request's first point, or both. They are refused unless they are on the curve."""
        given = ((r.x, r.y), (r.x2, r.y2))[:count]
        points = [None if r.infinity >> i & 1 else Point(*p) for i, p in enumerate(given)]
        require(all(point in self.curve for point in points), Status.NOT_ON_CURVE)
        return points

    def public_key(self, r: Request) -> Point:
        """The request's first point, which is refused unless it is a valid public key."""
        (q,) = self.points(r, 1)
        require(self.curve.multiply(self.curve.order, q) is None, Status.WRONG_ORDER)
        return q

    def data(self, r: Request) -> bytes:
        require(r.length <= self.hash.digest_bytes, Status.BAD_DATA)
        return r.data.to_bytes(self.hash.digest_bytes, "little")[: r.length]

    def read(self, r: Request) -> bytes | None:
        """Add the request's data to its message. Return that, if it is whole."""
        data, begun = self.data(r), OpenMessage(r.op, message_name(r))
        if not (r.flags & Flag.CONTINUES or self.operations.by_code[r.op].rereads):
            self.message_slot = r.slot
        so_far = self.message if r.flags & Flag.CONTINUES else begun
        if so_far is None or so_far._replace(data=b"") != begun:
            raise RefusalError(Status.BAD_DATA)
        self.message = so_far._replace(data=so_far.data + data) if r.flags & Flag.MORE else None
        return None if self.message else so_far.data + data

    def await_second_reading(self, r: Request) -> None:
        self.message = OpenMessage(r.op, message_name(r), has_ended=True)

    def read_again(self, r: Request, first_op: int | None, first: bytes) -> bool:
        """Take a piece of a second reading, which must match the first. True for the last."""
        self.data(r)
        is_due = self.message == OpenMessage(first_op or 0, message_name(r), has_ended=True)
        require(r.flags & Flag.CONTINUES or is_due, Status.BAD_DATA)
        require((message := self.read(r)) in (None, first), Status.BAD_DATA)
        return message is not None
