"""A device's signing slots, as the answers of an ssh-agent."""

import hashlib
from collections.abc import Callable

from ..errors import EccError, InputError, RefusedError
from ..formats.ecdsa_signature import Signature
from ..formats.openssh import SshScheme, slot_comment, strings, take_strings
from ..protocol.codes import SLOT_NUMBERS
from .device import Device, keys_on
from .request import Slot

LONGEST_MESSAGE = 256 << 10  # bytes, as in OpenSSH's own agent

_FAILURE = b"\x05"
_REQUEST_IDENTITIES, _IDENTITIES_ANSWER = b"\x0b", b"\x0c"
_SIGN_REQUEST, _SIGN_RESPONSE = b"\x0d", b"\x0e"


class Agent:
    """An agent that lists keys and signs, but adds, removes and locks none. Errors go to ``warn``.

    It has the device open only while it answers a request. So a board may be unplugged in between,
    and other commands can give it its keys again.
    """

    def __init__(self, open_device: Callable[[], Device], warn: Callable[[str], None]) -> None:
        self._open_device, self._warn = open_device, warn
        self._listed: dict[bytes, Slot] = {}

    def answer(self, message: bytes) -> bytes:
        """The reply to any message. Neither has its length before it."""
        try:
            if message == _REQUEST_IDENTITIES:
                with self._open_device() as device:
                    return _IDENTITIES_ANSWER + self._identities(device)
            if message.startswith(_SIGN_REQUEST):
                with self._open_device() as device:
                    return _SIGN_RESPONSE + self._signature(device, message[1:])
        except EccError as error:
            self._warn(f"a request has failed: {error}")
        return _FAILURE

    def _identities(self, device: Device) -> bytes:
        listed = self._list(device)
        entries = (strings(key, slot_comment(slot.number).encode()) for key, slot in listed.items())
        return len(listed).to_bytes(4) + b"".join(entries)

    def _signature(self, device: Device, request: bytes) -> bytes:
        key, data, flags = take_strings(request, 2)
        if len(flags) != 4:  # They only choose among RSA's hashes.
            raise InputError("it is truncated or damaged")
        slot = self._listed.get(key)
        # The device may have been reset, or given other keys, since they were listed.
        if not (slot and _key_in(device, slot) == key) and not (
            slot := self._list(device).get(key)
        ):
            raise RefusedError("no signing slot holds that key")
        device = device.on(slot)
        return strings(SshScheme.of(device.curve).signature(_sign(device, slot, data)))

    def _list(self, device: Device) -> dict[bytes, Slot]:
        slots = map(Slot, SLOT_NUMBERS)
        self._listed = {key: slot for slot in slots if (key := _key_in(device, slot))}
        return self._listed


def _sign(device: Device, slot: Slot, data: bytes) -> Signature | bytes:
    if device.curve.raw_key_bytes:  # The core hashes the data.
        return device.ed25519.sign(slot, data)
    hash = SshScheme.of(device.curve).hash
    return device.sign(slot, hashlib.new(hash, data).digest(), hash=hash)


def _key_in(device: Device, slot: Slot) -> bytes | None:
    """The slot's key, if it signs and OpenSSH has its curve."""
    try:
        device = device.on(slot)
        scheme = SshScheme.of(device.curve)
    except (InputError, RefusedError):
        return None
    is_signing = device.can_sign(slot)
    return scheme.key(keys_on(device, device.curve).public_key(slot)) if is_signing else None
