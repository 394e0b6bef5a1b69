"""The interface that every way of running a core offers."""

from collections.abc import Iterator
from typing import Any

from ..errors import check_flag
from ..files.curves import CurveLike, get_curve
from ..model.curve import Curve
from ..protocol.operation import Operation
from ..protocol.schema import Request, Response
from ..schemes.scheme import is_edwards, is_montgomery
from .key_schemes import KeyScheme
from .request import Slot
from .schemes.bip340 import Bip340Calls
from .schemes.curves import CurveCalls
from .schemes.ecdh import Ecdh, EcdhCalls
from .schemes.ecdsa import EcdsaCalls
from .schemes.eddsa import EddsaCalls
from .schemes.elgamal import ElgamalCalls
from .schemes.hashing import HashCalls
from .schemes.points import PointCalls
from .schemes.recover import RecoverCalls
from .schemes.xdh import XdhCalls


class Device(
    PointCalls,
    EcdhCalls,
    EcdsaCalls,
    RecoverCalls,
    ElgamalCalls,
    XdhCalls,
    EddsaCalls,
    Bip340Calls,
    HashCalls,
    CurveCalls,
):
    """A core that can be given work. As a context manager, it closes itself.

    Points are in the field's own basis, whichever the core's ports use.
    """

    def on(self, curve: CurveLike | Slot, *, force: bool = False) -> "Device":
        """A device for another of this core's curves, or for the curve of a slot's key.

        A curve that the core does not name is loaded, unless it is there already. That is refused
        while the last loaded curve has keys, unless it may ``force``, which erases those. Devices
        for that curve then give errors. Closing the new device leaves this one open.
        """
        device = _OnCurve(self)
        wanted = curve if isinstance(curve, Slot) else get_curve(curve)
        device._select(wanted, force=check_flag("force", force))
        return device


class _OnCurve(Device):
    """Another's core, with a curve of its own."""

    def __init__(self, owner: Device) -> None:
        self._owner = owner
        shared = (
            "curve",
            "operations",
            "any_curve",
            "_offers",
            "_number",
            "_handle",
            "_basis",
            "_entropy_bits",
        )
        vars(self).update({name: getattr(owner, name) for name in shared})

    def _exchange(self, operation: Operation, requests: list[Request]) -> Iterator[Response]:
        return self._owner._exchange(operation, requests)

    def close(self) -> None:
        """The core is its owner's to close."""


def keys_on(device: Device, curve: Curve, use: str = "agreement") -> KeyScheme[Any, Any]:
    """The device's keys on one of its ``key_curves``. Some curves decide the use."""
    if is_edwards(curve):
        return device.ed25519
    return device.x25519 if is_montgomery(curve) else device._keys("public_key", use)


def agreement_on(device: Device) -> Any:
    """The device's scheme for agreeing a secret, whose ``ecdh`` takes its own kind of keys."""
    return device.x25519 if device.curve.raw_key_bytes else Ecdh(device)
