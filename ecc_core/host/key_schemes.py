"""The keys of a scheme on a device: making them, and keeping them in slots.

Every scheme does that alike. They differ in whether a key is a number or raw bytes.
"""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Generic, Literal, TypeVar

from ..errors import InputError, RefusedError, check_flag
from ..model.curve import Curve, Point
from ..model.ecdsa import random_scalars
from ..model.encoding import encode_point, parse_point
from ..protocol.codes import REPLACE, Status
from ..protocol.operation import KeyUse
from ..protocol.schema import Response
from ..schemes.catalogue import OPERATIONS
from ..schemes.keys.uses import SIGNING
from .channel import Channel, KeyLike
from .messages import Bytes, MessageSender, Pieces, data_members
from .request import Slot, job_list

Private = TypeVar("Private", int, bytes)
Public = TypeVar("Public", Point, bytes)
Verification = tuple[bytes, Pieces, bytes]
"""A public key, a message and a signature."""


class KeyScheme(ABC, Generic[Private, Public]):
    """A device's keys on one curve, for one use. A sealed key never leaves its slot.

    Attributes
    ----------
    curve : the curve that the keys are on.
    """

    def __init__(self, device: Channel, curve: Curve, use: KeyUse) -> None:
        self._device, self.curve, self._use = device, curve, use

    @property
    def use(self) -> str:
        """What the keys are for, as ``list_slots`` calls it."""
        return self._use.name

    @abstractmethod
    def new_key(self) -> Private:
        """A private key, from the operating system."""

    def public_key(self, key: Private | Slot) -> Public:
        return self._public(self._device._ask("public_key", self._key(key)))

    def load_key(self, slot: int, key: Private, *, force: bool = False) -> Slot:
        """Keep a private key in the core. Only with ``force`` may it replace another."""
        return self._store(self._loading, slot, key, force)

    def seal_key(self, slot: int, key: Private, *, force: bool = False) -> Slot:
        """Keep a private key in the core, sealed. Only with ``force`` may it replace another."""
        return self._store("seal_key", slot, key, force)

    def generate_key(self, slot: int, *, force: bool = False) -> Public:
        """Have the core make a sealed key, and return its public key."""
        own_bits = data_members(secrets.token_bytes(self._device._digest_bytes))
        return self._public(self._fill("generate_key", slot, force, **own_bits))

    def derive_key(self, slot: int, label: str | bytes, *, force: bool = False) -> Public:
        """Have the core derive a sealed key from its root secret, and return its public key."""
        if not isinstance(label, str | Bytes):
            raise InputError(f"a label must be text or bytes, not {type(label).__name__}")
        data = label.encode(errors="surrogateescape") if isinstance(label, str) else bytes(label)
        if len(data) > (most := self._device._digest_bytes):
            raise InputError(f"the label has {len(data)} bytes, and this core takes {most}")
        response = self._fill("derive_key", slot, force, **data_members(data))
        if response.status is Status.BAD_KEY:
            raise RefusedError(
                "the core has no root secret: that port is all zeros or all ones. A board gets one "
                "with `board flash --root-secret FILE`"
            )
        return self._public(response)

    def needs(self, *names: str) -> set[str]:
        """The operations that the device has to have, to do these with the scheme's keys."""
        needed = set(names)
        if "load_key" in needed and self._use.code > SIGNING.code:
            # A core that lacks this use's scheme would seal the key for another use.
            needed |= {each.name for each in OPERATIONS if self._use in (each.key_uses or ())}
        return needed

    @abstractmethod
    def encode(self, public: Public) -> bytes:
        """A public key as it is sent to a peer."""

    @abstractmethod
    def decode(self, encoded: bytes) -> Public:
        """A public key from what a peer has sent."""

    @abstractmethod
    def _number(self, key: Private) -> int:
        """A private key as the port ``k`` takes it."""

    @abstractmethod
    def _public(self, response: Response) -> Public:
        """The public key in a response."""

    @property
    def _loading(self) -> str:
        """The operation of ``load_key``. It seals a key that may not be loaded otherwise."""
        return "seal_key" if self._use.flags else "load_key"

    def _key(self, key: Private | Slot) -> KeyLike:
        return key if isinstance(key, Slot) else self._number(key)

    def _store(self, name: str, slot: int, key: Private, force: bool) -> Slot:
        self._device._point(self._fill(name, slot, force, k=self._number(key)))
        return Slot(slot)

    def _fill(self, name: str, slot: int, force: bool, **members: Any) -> Response:
        """Ask for an operation that puts a key in a slot."""
        where = {
            "slot": Slot(slot).number,
            "infinity": REPLACE if check_flag("force", force) else 0,
        }
        self._device._require(name)
        for needed in sorted(self.needs("load_key") - {"load_key"}):  # Else no such key is usable.
            self._device._require(needed)
        members |= where
        return self._device._ask(name, flags=self._use.flags, **members)


class IntegerKeys(KeyScheme[int, Point]):
    """Keys on a Weierstrass curve: a number from 1 to n - 1, and a point."""

    def new_key(self) -> int:
        return next(random_scalars(self.curve.order))

    def encode(self, public: Point) -> bytes:
        return encode_point(public, self.curve)

    def decode(self, encoded: bytes) -> Point:
        return parse_point(encoded.hex(), self.curve)

    def _number(self, key: int) -> int:
        return self._device._scalar(key)

    def _public(self, response: Response) -> Point:
        return self._device._point(response)


class RawKeys(KeyScheme[bytes, bytes]):
    """Keys, secrets and signatures that are strings of bytes, as in their standards."""

    _byte_order: ClassVar[Literal["little", "big"]] = "little"

    def new_key(self) -> bytes:
        return secrets.token_bytes(self._size)

    def encode(self, public: bytes) -> bytes:
        return public

    def decode(self, encoded: bytes) -> bytes:
        return encoded

    @property
    def _size(self) -> int:
        """The bytes of a key."""
        return self.curve.raw_key_bytes

    def _number(self, key: bytes) -> int:
        (number,) = self._numbers("private key", key)
        return number

    def _numbers(self, what: str, string: bytes, count: int = 1) -> list[int]:
        """A string of so many keys' length, as the values of so many ports."""
        size = self._size
        if not isinstance(string, Bytes) or len(bytes(string)) != count * size:
            given = len(bytes(string)) if isinstance(string, Bytes) else type(string).__name__
            raise InputError(
                f"a {what} on {self.curve.name} must be {count * size} bytes, not {given}"
            )
        parts = (bytes(string)[i * size :][:size] for i in range(count))
        return [int.from_bytes(part, self._byte_order) for part in parts]

    def _public(self, response: Response) -> bytes:
        if response.status is Status.INFINITY:
            raise RefusedError("the hardware refused the peer's key: the secret would be all zeros")
        return self._device._point(response).x.to_bytes(self._size, self._byte_order)

    def _store(self, name: str, slot: int, key: bytes, force: bool) -> Slot:
        if not self._number(key):
            raise RefusedError(
                "a slot cannot hold a key of all zeros: that stands for an empty one"
            )
        return super()._store(name, slot, key, force)

    def _check_use(self, key: bytes | Slot) -> None:
        """Refuse a slot that holds another scheme's key, for which the core would answer too."""
        if isinstance(key, Slot) and can_sign(self._device, key) != (self._use is SIGNING):
            raise RefusedError(f"slot {key.number} holds no {self.curve.name} key")

    def _sign_twice(
        self, readings: tuple[str, str], key: bytes | Slot, message: Pieces, **operands: int
    ) -> bytes:
        """A signature, each half of which is the answer to one reading of the message."""
        if isinstance(message, Iterator):
            raise InputError(
                "a message to sign is read twice: give bytes or a list, not an iterator"
            )
        sender = MessageSender(self._device, message)
        commitment = self._public(sender.read_by(readings[0], self._key(key), **operands))
        return commitment + self._public(sender.read_by(readings[1]))

    def _check(
        self, name: str, public: bytes, message: Pieces, signature: bytes
    ) -> tuple[Response, int]:
        """The core's response to a signature, and the first half of that, which it has to echo."""
        r, s = self._numbers("signature", signature, 2)
        (x,) = self._numbers("public key", public)
        return MessageSender(self._device, message).read_by(name, x=x, x2=r, y2=s), r

    def _check_many(self, name: str, jobs: Iterable[Verification]) -> list[bool]:
        """Whether each signature is good. A key or a signature of the wrong length is not."""
        device, sent = self._device, []
        for public, message, signature in job_list(jobs, "public", "message", "signature"):
            strings = (public, self._size), (signature, 2 * self._size)
            if any(isinstance(each, Bytes) and len(bytes(each)) != n for each, n in strings):
                public, signature = bytes(self._size), bytes(2 * self._size)  # Never a good one.
            r, s = self._numbers("signature", signature, 2)
            (x,) = self._numbers("public key", public)
            sender = MessageSender(device, message)
            sent.append((sender, list(sender.requests(x=x, x2=r, y2=s))))
        responses = iter(device._ask_many(name, [each for _, pieces in sent for each in pieces]))
        verdicts = []
        for sender, pieces in sent:
            for request in pieces:
                sender.check(name, request, response := next(responses))
            verdicts.append(
                device._verdict_among_many(response, pieces[0].x2, self.curve.scalar_bits)
            )
        return verdicts


def can_sign(device: Channel, slot: Slot) -> bool:
    """Whether the slot holds a key for the curve's own signatures."""
    device._require("load_key")
    return device._has("probe") and not device._ask("probe", slot=slot.number).status
