"""What lies under a device's operations: requests out, and responses or errors back."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from ..errors import DeviceError, InputError, NotOnCurveError, RefusedError, SlotOccupiedError
from ..model import ecdsa
from ..model.curve import Curve, Point
from ..model.normal_basis import NormalBasis
from ..protocol.codes import Status
from ..protocol.loading import LOADED, any_curve
from ..protocol.operation import CurveRole, Operation
from ..protocol.schema import Request, Response
from ..protocol.sealing import hash_for
from ..schemes.catalogue import CODES, curve_obstacle, offered, option_for
from ..schemes.keys.uses import SIGNING
from ..schemes.xdh.operations import montgomery_form
from .request import PointLike, Slot, coordinates, fitted

KeyLike = int | Slot

_REFUSALS = {
    Status.INFINITY: "the result is the point at infinity",
    Status.WRONG_ORDER: "the hardware refused the point: it is not of the generator's order",
    Status.BAD_KEY: "the hardware refused the private key: it is not from 1 to n - 1",
    Status.BAD_NONCE: "the hardware refused the nonce: it is out of range, or makes r or s 0",
    Status.BAD_DATA: "the hardware refused the data: it is too wide, or no point holds it",
}


class CurveOffer(NamedTuple):
    """A curve that a core has by name, or None for the one that it loads; and its operations."""

    curve: Curve | None
    operations: tuple[str, ...]


class Channel(ABC):
    """A core that takes requests. Each scheme's calls are written on top of this."""

    curve: Curve
    operations: tuple[str, ...] = ("multiply",)
    cycles = 0
    """The cycles that the last call was counted to take, over all of its requests."""
    any_curve = 0
    """The size of the largest curve that the core can load, in bits; or 0."""
    _offers: tuple[CurveOffer, ...] = ()
    """Empty unless the core has several curves."""
    _number = _handle = 0
    """What names this device's curve in a request."""
    _basis: NormalBasis | None = None
    _entropy_bits = 0

    @property
    def hash_name(self) -> str:
        """The core's hash, if it has one, as hashlib spells it. The curve decides it."""
        return hash_for(self.curve).name

    @property
    def key_curves(self) -> tuple[Curve, ...]:
        """The curves that its keys may be on: an Edwards core agrees on its Montgomery curve."""
        return tuple(dict.fromkeys((self.curve, montgomery_form(self.curve))))

    def _ask(
        self, name: str, key: KeyLike = 0, point: PointLike = (0, 0), **others: Any
    ) -> Response:
        """The response to one request for the operation of this name."""
        (response,) = self._ask_many(name, [self._request(key, point, **others)])
        return response

    def _request(self, key: KeyLike = 0, point: PointLike = (0, 0), **others: Any) -> Request:
        if isinstance(key, Slot):
            self._require("load_key")
            request = Request(0, *self._finite(point), slot=key.number)
        else:
            request = Request(self._scalar(key), *self._finite(point))
        return request._replace(**others)

    def _ask_many(self, name: str, requests: list[Request]) -> list[Response]:
        """The responses to requests that the core may work on side by side."""
        responses = list(self._serve(name, requests))
        self.cycles = sum(response.cycles for response in responses)
        for request, response in zip(requests, responses, strict=True):
            self._check_slot(name, request, response)
        return responses

    def _check_slot(self, name: str, request: Request, response: Response) -> None:
        """Raise an error if the response says that the request's slot is in the wrong state."""
        if response.status is Status.OCCUPIED:
            raise SlotOccupiedError(
                f"slot {request.slot} already holds a key: choose another slot, or destroy that "
                "key with --force (in Python, force=True)"
            )
        operation = self._offered[name]
        if request.slot and operation.slot.reads and response.status is Status.BAD_KEY:
            elsewhere = [f"its key is not on {self.curve.name}"] if self._offers else []
            causes = ", or ".join(["it is empty", *elsewhere, *self._wrong_use(operation)])
            raise RefusedError(f"the hardware refused slot {request.slot}: {causes}")

    def _wrong_use(self, operation: Operation) -> list[str]:
        """How a key that a slot does hold may be wrong for the operation, if it can be."""
        if operation.key_uses is None:
            return []
        if (use := (operation.key_uses or (SIGNING,))[0]).flags:
            return [f"its key is not for {use.name}"]
        return ["its key is sealed, and is not for that"] if self._has("seal_key") else []

    def _scalar(self, key: int) -> int:
        return fitted(self.curve, "the private key", key, self.curve.scalar_bits)

    def _finite(self, point: PointLike) -> Point:
        if point is None:
            raise InputError("the point at infinity cannot be an input to this operation")
        return coordinates(self.curve, point)

    def _digest(self, digest: bytes) -> int:
        if not isinstance(digest, bytes | bytearray):
            raise InputError(f"a digest must be bytes, not {type(digest).__name__}")
        if not digest:
            raise InputError("the digest is empty: anyone could forge a signature of that")
        return ecdsa.leftmost_bits(digest, self.curve.order)

    @property
    def _offered(self) -> dict[str, Operation]:
        return offered(self.curve)

    @property
    def _digest_bytes(self) -> int:
        return hash_for(self.curve).digest_bytes

    def _has(self, name: str) -> bool:
        return name in self.operations

    def _require(self, name: str) -> None:
        if not self._has(name):
            if self._number == LOADED and (
                reason := curve_obstacle(any_curve(self.any_curve), name)
            ):
                raise InputError(f"this core cannot {name} on {self.curve.name}: {reason}")
            if reason := curve_obstacle(self.curve, name):
                raise InputError(f"this core cannot {name}: {reason}")
            option = f"--operations {option_for(self._offered[name])}"
            raise InputError(f"this core cannot {name}: it was generated without `{option}`")

    def _require_numbers(self, method: str) -> None:
        """Refuse a method whose keys are numbers and points, on a curve with raw keys."""
        if self.curve.raw_key_bytes:
            schemes = {"ecdh": ["x25519"], "sign": ["ed25519"], "verify": ["ed25519"]}
            schemes["verify_many"] = ["ed25519"]
            calls = (f"`.{each}.{method}`" for each in schemes.get(method, ["x25519", "ed25519"]))
            raise InputError(f"the keys of {self.curve.name} are bytes: call {' or '.join(calls)}")

    def _serve(self, name: str, requests: list[Request]) -> Iterator[Response]:
        """``_exchange``, for an operation that the core has, and in the field's own basis."""
        self._require(name)
        operation, basis = self._offered[name], self._basis

        def sent(request: Request) -> Request:
            request = request._replace(op=CODES[name], entropy=secrets.randbits(self._entropy_bits))
            request = request._replace(curve=self._number, handle=self._handle)
            return operation.request_in(request, basis.to_normal) if basis else request

        def received(response: Response) -> Response:
            self.cycles = response.cycles
            if response.status is Status.NO_CURVE and operation.loading is CurveRole.NONE:
                raise RefusedError(
                    f"the core no longer has {self.curve.name}: it was reset, or another curve "
                    "has been loaded. Call `on` again"
                )
            return operation.response_in(response, basis.from_normal) if basis else response

        return map(received, self._exchange(operation, list(map(sent, requests))))

    def _point(self, response: Response) -> Point:
        """The response's values, unless it is a refusal."""
        if response.status is Status.NOT_ON_CURVE:
            raise NotOnCurveError(f"the hardware refused the point: it is not on {self.curve.name}")
        if response.status in _REFUSALS:
            raise RefusedError(_REFUSALS[response.status])
        if response.status is Status.FAULT:
            raise DeviceError("the hardware has found a fault in its own work, and withheld it")
        if response.status is Status.NO_ENTROPY:
            raise DeviceError(
                "the core has no randomness: its noise source is silent, or has failed a test"
            )
        if response.status is not Status.POINT:
            raise DeviceError("the hardware does not have the operation that it was said to have")
        return Point(response.x, response.y)

    def _verdict(self, response: Response, r: int, bits: int) -> bool:
        """Whether a signature whose r has so many bits is valid, by the response to its check.

        Status 0 is also what blank hardware gives. So the core has to give r back, and that must
        not be what a blank or a stuck register reads as.
        """
        if response.status is Status.BAD_SIGNATURE:
            return False
        if self._point(response).x != r:
            raise DeviceError(
                "the hardware calls the signature valid, but does not give its r back: it has a "
                "fault, or is a board that has to be flashed again with this release"
            )
        return 0 < r < (1 << bits) - 1

    def _verdict_among_many(self, response: Response, r: int, bits: int) -> bool:
        """``_verdict``, but False for a key that is not valid: that must not cost the others."""
        has_bad_key = response.status in (Status.NOT_ON_CURVE, Status.WRONG_ORDER)
        return not has_bad_key and self._verdict(response, r, bits)

    @abstractmethod
    def _exchange(self, operation: Operation, requests: list[Request]) -> Iterator[Response]:
        """The hardware's response to each request, in order."""

    @abstractmethod
    def close(self) -> None:
        """Release what the device holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
