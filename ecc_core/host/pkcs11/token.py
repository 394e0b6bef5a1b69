"""One program's view of the token: its sessions and handles, and the calls that it can make."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from ...errors import InputError, RefusedError, SlotOccupiedError
from ...protocol.codes import SLOT_NUMBERS
from ..device import Device, agreement_on, keys_on
from ..request import Slot
from .codes import (
    NUMBER,
    Attribute,
    Mechanism,
    ObjectClass,
    ReturnValue,
    TokenError,
    number,
    require,
    structure,
)
from .objects import (
    NO,
    Attributes,
    HeldKey,
    curve_of,
    key_in,
    key_objects,
    peer_of,
    secret_object,
)

LONGEST_MESSAGE = 16 << 20
"""The bytes of a call, and of all that EdDSA is given to sign."""
MOST_SESSIONS = MOST_SECRETS = 1024

_MAKER, _VERSION, _UNKNOWN = "ecc-core".ljust(32), bytes([1, 0]), NUMBER(-1).value
INFO = structure(bytes([2, 40]), _MAKER, 0, "the slots of a board".ljust(32), _VERSION)
_PRESENT_HARDWARE = 0b101
SLOT_INFO = structure("ecc-core agent".ljust(64), _MAKER, _PRESENT_HARDWARE, _VERSION, _VERSION)
TOKEN_INFO = structure(
    *(_MAKER, _MAKER, "board".ljust(16), "0".ljust(16), 0x400),  # initialised, and needs no login
    *(MOST_SESSIONS, _UNKNOWN, MOST_SESSIONS, _UNKNOWN, 255, 0, *[_UNKNOWN] * 4),
    *(_VERSION, _VERSION, " " * 16),
)
_READ_WRITE, _SERIAL = 2, 4
_HARDWARE, _SIGNS, _MAKES_PAIRS, _DERIVES = 1, 0x800, 0x10000, 0x80000
_PRIME_NAMED_UNCOMPRESSED = 0x100000 | 0x800000 | 0x1000000
_GENERATORS = {
    Mechanism.EC_KEY_PAIR_GEN: "weierstrass",
    Mechanism.EC_EDWARDS_KEY_PAIR_GEN: "edwards",
    Mechanism.EC_MONTGOMERY_KEY_PAIR_GEN: "montgomery",
}
_ECDSA = tuple(each for each in Mechanism if each.name.startswith("ECDSA"))


def mechanisms_of(device: Device) -> dict[int, bytes]:
    """The mechanisms that the device can serve, each with its CK_MECHANISM_INFO."""
    sizes: dict[tuple[Mechanism, int], list[int]] = {}
    for own in map(device.on, device.curves):
        for curve in own.key_curves:
            found = [(m, _MAKES_PAIRS) for m, form in _GENERATORS.items() if form == curve.form]
            found *= "generate_key" in own.operations
            found += [(m, _SIGNS) for m in _ECDSA if "sign_sealed" in own.operations]
            if curve.form == "edwards":
                found += [(Mechanism.EDDSA, _SIGNS)] * ("sign" in own.operations)
            else:
                found += [(Mechanism.ECDH1_DERIVE, _DERIVES)] * ("ecdh" in own.operations)
            for each in found:
                sizes.setdefault(each, []).append(curve.field.m)
    return {
        mechanism: structure(
            min(bits), max(*bits, device.any_curve), _HARDWARE | use | _PRIME_NAMED_UNCOMPRESSED
        )
        for (mechanism, use), bits in sorted(sizes.items())
    }


@dataclass
class _Signing:
    key: HeldKey
    hash: Any
    """For a mechanism that hashes on the host. Any other gathers ``data``."""
    data: bytearray = field(default_factory=bytearray)


@dataclass
class _Session:
    flags: int
    found: list[int] | None = None
    signing: _Signing | None = None
    secrets: dict[int, Attributes] = field(default_factory=dict)


class Token:
    """Each public method is the call of that name, and returns its results.

    A handle stands for a key and not for a slot. Before it is used, the slot is checked to hold
    that key still, so a reset or another program's change gives an error, and no other's answer.
    """

    def __init__(self, open_device: Callable[[], Device], mechanisms: dict[int, bytes]) -> None:
        self._open_device, self._mechanisms, self._numbers = open_device, mechanisms, count(1)
        self._sessions: dict[int, _Session] = {}
        self._handles: dict[HeldKey, list[int]] = {}
        self._objects: dict[int, tuple[HeldKey, Attributes]] = {}

    def get_info(self) -> list[bytes]:
        return [INFO]

    def get_slot_list(self, present: int, room: int) -> list[bytes]:
        return _numbers([0])

    def get_slot_info(self, slot: int) -> list[bytes]:
        return _of_slot(slot, SLOT_INFO)

    def get_token_info(self, slot: int) -> list[bytes]:
        return _of_slot(slot, TOKEN_INFO)

    def get_mechanism_list(self, slot: int, room: int) -> list[bytes]:
        return _of_slot(slot, *_numbers(list(self._mechanisms)))

    def get_mechanism_info(self, slot: int, mechanism: int) -> list[bytes]:
        require(mechanism in self._mechanisms, ReturnValue.MECHANISM_INVALID)
        return _of_slot(slot, self._mechanisms[mechanism])

    def open_session(self, slot: int, flags: int) -> list[bytes]:
        require(flags & _SERIAL, ReturnValue.SESSION_PARALLEL_NOT_SUPPORTED)
        require(len(self._sessions) < MOST_SESSIONS, ReturnValue.SESSION_COUNT)
        results = _of_slot(slot, number(handle := next(self._numbers)))
        self._sessions[handle] = _Session(flags)
        return results

    def check_session(self, session: int) -> None:
        self._session(session)

    def close_session(self, session: int) -> None:
        self._session(session)
        del self._sessions[session]

    def close_all_sessions(self, slot: int) -> None:
        _of_slot(slot)
        self._sessions.clear()

    def get_session_info(self, session: int) -> list[bytes]:
        flags = self._session(session).flags
        state = flags & _READ_WRITE  # The states of public sessions are 0 and 2.
        return [structure(0, state, flags, 0)]

    def find_objects_init(self, session: int, template: Attributes) -> None:
        own, wanted = self._session(session), template.get(Attribute.ID)
        require(own.found is None, ReturnValue.OPERATION_ACTIVE)
        classes = map(number, (ObjectClass.PUBLIC_KEY, ObjectClass.PRIVATE_KEY))
        handles = list(self._secrets)
        if Attribute.CLASS not in template or template[Attribute.CLASS] in classes:
            with self._open_device() as device:
                slots = (Slot(n) for n in SLOT_NUMBERS if wanted in (None, bytes([n])))
                keys = [key for slot in slots if (key := key_in(device, slot))]
            handles += (handle for key in keys for handle in self._handles_of(key))
        own.found = [h for h in handles if template.items() <= self._attributes(h).items()]

    def find_objects(self, session: int, room: int) -> list[bytes]:
        own = self._session(session)
        require(own.found is not None, ReturnValue.OPERATION_NOT_INITIALIZED)
        found = own.found or []
        own.found = found[room:]
        return _numbers(found[:room])

    def find_objects_final(self, session: int) -> None:
        require(
            (own := self._session(session)).found is not None, ReturnValue.OPERATION_NOT_INITIALIZED
        )
        own.found = None

    def get_attribute_value(self, session: int, handle: int, template: list[int]) -> list[bytes]:
        self._session(session)
        attributes, results = self._attributes(handle), []
        for kind in template:
            is_secret = kind == Attribute.VALUE and Attribute.SENSITIVE in attributes
            lack = (
                ReturnValue.ATTRIBUTE_SENSITIVE if is_secret else ReturnValue.ATTRIBUTE_TYPE_INVALID
            )
            results += [
                number(ReturnValue.OK if kind in attributes else lack),
                attributes.get(kind, b""),
            ]
        return results

    def destroy_object(self, session: int, handle: int) -> None:
        """A public key is worked out from its slot, and goes only with the private one."""
        own, attributes = self._session(session), self._attributes(handle)
        if handle not in self._objects:
            for each in self._sessions.values():
                each.secrets.pop(handle, None)
            return
        require(own.flags & _READ_WRITE, ReturnValue.SESSION_READ_ONLY)
        require(
            attributes[Attribute.CLASS] == number(ObjectClass.PRIVATE_KEY),
            ReturnValue.ACTION_PROHIBITED,
        )
        key, _ = self._objects[handle]
        with self._holding(key, ReturnValue.OBJECT_HANDLE_INVALID) as device:
            device.erase_slot(key.slot)
        for stale in self._handles.pop(key):
            del self._objects[stale]

    def generate_key_pair(
        self, session: int, mechanism: int, peer: bytes, shown: Attributes, kept: Attributes
    ) -> list[bytes]:
        """A key that is asked both to sign and to derive, as some programs always ask, signs."""
        require(self._session(session).flags & _READ_WRITE, ReturnValue.SESSION_READ_ONLY)
        require(
            mechanism in self._mechanisms.keys() & _GENERATORS.keys(), ReturnValue.MECHANISM_INVALID
        )
        asked = shown | kept
        require(Attribute.EC_PARAMS in asked, ReturnValue.TEMPLATE_INCOMPLETE)
        curve = curve_of(asked[Attribute.EC_PARAMS])
        only_derives = kept.get(Attribute.DERIVE, NO) != NO and kept.get(Attribute.SIGN, NO) == NO
        signs = curve.form == "edwards" or (curve.form == "weierstrass" and not only_derives)
        is_guarded = NO not in (kept.get(Attribute.SENSITIVE), kept.get(Attribute.TOKEN))
        is_guarded &= kept.get(Attribute.EXTRACTABLE, NO) == NO
        require(
            is_guarded and _GENERATORS[Mechanism(mechanism)] == curve.form,
            ReturnValue.TEMPLATE_INCONSISTENT,
        )
        slots = [n for n in SLOT_NUMBERS if asked.get(Attribute.ID) in (None, b"", bytes([n]))]
        require(slots, ReturnValue.ATTRIBUTE_VALUE_INVALID)
        with self._open_device() as device, suppress(SlotOccupiedError):
            require(not device.obstacle(curve), ReturnValue.CURVE_NOT_SUPPORTED)
            for slot in sorted(set(slots) - device.list_slots().keys())[:1]:
                scheme = keys_on(device.on(curve), curve, "signing" if signs else "agreement")
                key = HeldKey(Slot(slot), curve, signs, scheme.generate_key(slot))
                return list(map(number, self._handles_of(key)[::-1]))
        raise TokenError(ReturnValue.DEVICE_MEMORY)

    def sign_init(self, session: int, mechanism: int, peer: bytes, handle: int) -> None:
        own, key = self._session(session), self._private_key(handle, signs=True)
        require(own.signing is None, ReturnValue.OPERATION_ACTIVE)
        require(
            mechanism in self._mechanisms.keys() & {*_ECDSA, Mechanism.EDDSA},
            ReturnValue.MECHANISM_INVALID,
        )
        require(
            (mechanism == Mechanism.EDDSA) == (key.curve.form == "edwards"),
            ReturnValue.KEY_TYPE_INCONSISTENT,
        )
        name = Mechanism(mechanism).name.partition("_")[2].lower()
        own.signing = _Signing(key, hashlib.new(name) if name else None)

    def sign_update(self, session: int, data: bytes) -> None:
        own, signing = self._session(session), self._signing(session)
        if signing.hash:
            return signing.hash.update(data)
        if len(signing.data) + len(data) > LONGEST_MESSAGE:
            own.signing = None
            raise TokenError(ReturnValue.DATA_LEN_RANGE)
        signing.data += data

    def abandon_signing(self, session: int) -> None:
        """The module calls this at any error, as the token does not see those that it finds."""
        self._session(session).signing = None

    def sign_final(self, session: int, room: int) -> list[bytes]:
        return self.sign(session, b"", room)

    def sign(self, session: int, data: bytes, room: int) -> list[bytes]:
        signing = self._signing(session)
        key = signing.key
        size = 2 * (key.curve.raw_key_bytes or -(-key.curve.order.bit_length() // 8))
        if room < size:
            return [number(size)]
        self.sign_update(session, data)
        self._session(session).signing = None
        message = signing.hash.digest() if signing.hash else bytes(signing.data)
        require(message or key.curve.raw_key_bytes, ReturnValue.DATA_LEN_RANGE)
        with self._holding(key, ReturnValue.KEY_HANDLE_INVALID) as device:
            if key.curve.raw_key_bytes:
                return [number(size), device.ed25519.sign(key.slot, message)]
            return [number(size), device.sign(key.slot, message).to_raw(key.curve)]

    def derive_key(
        self, session: int, mechanism: int, peer: bytes, handle: int, template: Attributes
    ) -> list[bytes]:
        """A secret that is longer than asked for loses its first bytes."""
        own, key = self._session(session), self._private_key(handle, signs=False)
        require(
            mechanism in self._mechanisms.keys() & {Mechanism.ECDH1_DERIVE},
            ReturnValue.MECHANISM_INVALID,
        )
        require(template.get(Attribute.TOKEN, NO) == NO, ReturnValue.TEMPLATE_INCONSISTENT)
        require(len(self._secrets) < MOST_SECRETS, ReturnValue.DEVICE_MEMORY)
        with self._holding(key, ReturnValue.KEY_HANDLE_INVALID) as device:
            try:
                public = keys_on(device, key.curve).decode(peer_of(peer, key))
                secret = agreement_on(device).ecdh(key.slot, public)
            except (InputError, RefusedError):
                raise TokenError(ReturnValue.MECHANISM_PARAM_INVALID) from None
        sizes = {number(n): n or len(secret) for n in range(len(secret) + 1)}
        require(
            (size := template.get(Attribute.VALUE_LEN, number(0))) in sizes,
            ReturnValue.TEMPLATE_INCONSISTENT,
        )
        own.secrets[made := next(self._numbers)] = secret_object(secret[-sizes[size] :], template)
        return [number(made)]

    def _session(self, handle: int) -> _Session:
        require(handle in self._sessions, ReturnValue.SESSION_HANDLE_INVALID)
        return self._sessions[handle]

    def _signing(self, session: int) -> _Signing:
        if not (signing := self._session(session).signing):
            raise TokenError(ReturnValue.OPERATION_NOT_INITIALIZED)
        return signing

    @property
    def _secrets(self) -> dict[int, Attributes]:
        return {h: each for own in self._sessions.values() for h, each in own.secrets.items()}

    def _attributes(self, handle: int) -> Attributes:
        if handle in self._objects:
            return self._objects[handle][1]
        require(handle in self._secrets, ReturnValue.OBJECT_HANDLE_INVALID)
        return self._secrets[handle]

    def _handles_of(self, key: HeldKey) -> list[int]:
        """The private key's and the public key's, or none for a curve that has no encoding."""
        if key not in self._handles:
            made = {}
            with suppress(InputError):
                made = {next(self._numbers): (key, each) for each in key_objects(key)}
            self._handles[key], self._objects = list(made), self._objects | made
        return self._handles[key]

    def _private_key(self, handle: int, *, signs: bool) -> HeldKey:
        require(handle in self._objects, ReturnValue.KEY_HANDLE_INVALID)
        key, attributes = self._objects[handle]
        is_private = attributes[Attribute.CLASS] == number(ObjectClass.PRIVATE_KEY)
        require(is_private and key.signs == signs, ReturnValue.KEY_FUNCTION_NOT_PERMITTED)
        return key

    @contextmanager
    def _holding(self, key: HeldKey, otherwise: ReturnValue) -> Iterator[Device]:
        """The device, on the key's curve, once its slot has been found to hold that key."""
        with self._open_device() as device:
            require(key_in(device, key.slot) == key, otherwise)
            yield device.on(key.slot)


def _numbers(values: list[int]) -> list[bytes]:
    return [number(len(values)), b"".join(map(number, values))]


def _of_slot(slot: int, *results: bytes) -> list[bytes]:
    """PKCS #11's slot is the token's reader. There is one."""
    require(slot == 0, ReturnValue.SLOT_ID_INVALID)
    return list(results)
