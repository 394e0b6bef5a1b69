"""Sending a message of any length to a core, in pieces."""

import secrets
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from ..errors import DeviceError, InputError
from ..protocol.codes import NAME_BITS, Flag, Status
from ..protocol.schema import Request, Response
from .channel import Channel, KeyLike

Bytes = bytes | bytearray | memoryview
Pieces = bytes | Iterable[bytes]

_DROPPED = "the core has dropped the message: it was reset, or used meanwhile"
_CHANGED = "; or the message has changed between its two readings"

_names = count(secrets.randbits(NAME_BITS))  # Another process is unlikely to use the same.


class MessageSender:
    """Sends one message, under a name by which the core tells its pieces from another caller's.

    The device's ``cycles`` count every reading of it so far.
    """

    def __init__(self, device: Channel, message: Pieces) -> None:
        self._device, self._message, self._cycles = device, message, 0
        self._name = next(_names) % (1 << min(NAME_BITS, device.curve.coordinate_bits))

    def read_by(self, operation: str, key: KeyLike = 0, **operands: int) -> Response:
        """Send it in portions, each when the one before has been answered."""
        device = self._device
        for request in self.requests(key, **operands):
            (response,) = device._ask_many(operation, [request])
            self.check(operation, request, response)
            self._cycles += response.cycles
        device.cycles = self._cycles
        return response

    def requests(self, key: KeyLike = 0, **operands: int) -> Iterator[Request]:
        """One for each portion, the first with the key and operands. The last gets the answer."""
        device, flags = self._device, Flag.NAMED
        for data, is_last in _portions(self._message, device._digest_bytes):
            flags |= 0 if is_last else Flag.MORE
            yield device._request(
                key, (0, self._name), flags=flags, **data_members(data) | operands
            )
            flags, key, operands = Flag.NAMED | Flag.CONTINUES, 0, {}

    def check(self, operation: str, request: Request, response: Response) -> None:
        """Raise an error unless the core has taken this portion."""
        is_last = not request.flags & Flag.MORE
        if response.status is Status.BAD_DATA:
            is_compared = is_last and self._device._offered[operation].rereads
            raise DeviceError(_DROPPED + (_CHANGED if is_compared else ""))
        if not is_last:
            self._device._point(response)


def data_members(data: bytes) -> dict[str, Any]:
    """The members of a request that carry these bytes."""
    return {"data": int.from_bytes(data, "little"), "length": len(data)}


def _portions(message: Pieces, size: int) -> Iterator[tuple[bytes, bool]]:
    """So many bytes at a time, and whether they are the last."""
    waiting = b""
    is_whole = isinstance(message, Bytes | str) or not isinstance(message, Iterable)
    for piece in [message] if is_whole else message:
        if not isinstance(piece, Bytes):
            raise InputError(f"a message must be bytes, not {type(piece).__name__}")
        waiting += piece
        starts = range(0, len(waiting) - size, size)
        yield from ((waiting[start : start + size], False) for start in starts)
        waiting = waiting[len(starts) * size :]
    yield waiting, True
