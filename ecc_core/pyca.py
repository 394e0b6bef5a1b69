"""A slot as a private key of pyca/cryptography."""

from typing import Any, NoReturn, Self

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from .errors import InputError, RefusedError
from .formats.keys import Key, encode_public_key
from .host.device import Device
from .host.request import Slot, as_slot
from .model.curve import Curve, Point

__all__ = ["SlotKey"]

_Buffer = bytes | bytearray | memoryview


class SlotKey(ec.EllipticCurvePrivateKey):
    """The key that a device's slot holds now. The device has to stay open.

    It can do what the slot can: sign, or else agree a secret.
    """

    def __init__(self, device: Device, slot: Slot | int) -> None:
        if not isinstance(device, Device):
            raise InputError(f"this takes a Board or a Simulator, not {type(device).__name__}")
        device = device.on(as_slot(slot))
        if device.curve.raw_key_bytes:
            raise InputError(
                f"a SlotKey is for ECDSA and ECDH, not {device.curve.name}: give the slot to the "
                "device's `.ed25519` or `.x25519`"
            )
        self._device, self._slot = device, as_slot(slot)
        _public_key(device.curve, device.curve.generator)  # before the device is put to work
        self._public = _public_key(device.curve, device.public_key(self._slot))

    @property
    def curve(self) -> ec.EllipticCurve:
        return self._public.curve

    @property
    def key_size(self) -> int:
        return self._public.key_size

    def public_key(self) -> ec.EllipticCurvePublicKey:
        return self._public

    def sign(self, data: _Buffer, signature_algorithm: ec.EllipticCurveSignatureAlgorithm) -> bytes:
        """In DER. The host hashes the data, and checks the signature against the public key."""
        if not isinstance(signature_algorithm, ec.ECDSA):
            raise UnsupportedAlgorithm("a slot signs only by ECDSA")
        algorithm, digest = _digest(data, signature_algorithm.algorithm)
        deterministic = signature_algorithm.deterministic_signing
        signature = self._device.sign(
            self._slot, digest, hash=algorithm.name, deterministic=deterministic
        ).to_der()
        try:
            self._public.verify(signature, digest, ec.ECDSA(utils.Prehashed(algorithm)))
        except InvalidSignature:
            raise self._replaced() from None
        return signature

    def exchange(self, algorithm: ec.ECDH, peer_public_key: ec.EllipticCurvePublicKey) -> bytes:
        if not isinstance(algorithm, ec.ECDH):
            raise UnsupportedAlgorithm("a slot agrees a secret only by ECDH")
        if not isinstance(peer_public_key, ec.EllipticCurvePublicKey):
            kind = type(peer_public_key).__name__
            raise InputError(f"the peer's key must be an EllipticCurvePublicKey, not {kind}")
        if (name := peer_public_key.curve.name) != self.curve.name:
            raise InputError(f"the peer's key is on {name}, not {self.curve.name}")
        if self._device.public_key(self._slot) != _point(self._public):
            raise self._replaced()
        return self._device.ecdh(self._slot, _point(peer_public_key))

    def private_numbers(self) -> NoReturn:
        raise RefusedError(f"the private key cannot be read: it stays in slot {self._slot.number}")

    def private_bytes(self, encoding: Any, format: Any, encryption_algorithm: Any) -> NoReturn:
        self.private_numbers()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[Any, Any]) -> Self:
        return self

    def _replaced(self) -> RefusedError:
        return RefusedError(f"slot {self._slot.number} no longer holds this key")


def _public_key(curve: Curve, point: Point) -> ec.EllipticCurvePublicKey:
    try:
        key = serialization.load_der_public_key(
            encode_public_key(Key(curve, None, point), der=True)
        )
    except (UnsupportedAlgorithm, ValueError):
        raise InputError(f"cryptography has no keys on {curve.name}") from None
    assert isinstance(key, ec.EllipticCurvePublicKey)
    return key


def _point(key: ec.EllipticCurvePublicKey) -> Point:
    numbers = key.public_numbers()
    return Point(numbers.x, numbers.y)


def _digest(
    data: _Buffer, algorithm: utils.Prehashed | hashes.HashAlgorithm
) -> tuple[hashes.HashAlgorithm, bytes]:
    if not isinstance(algorithm, utils.Prehashed):
        hasher = hashes.Hash(algorithm)
        hasher.update(data)
        return algorithm, hasher.finalize()
    # Nothing public names the hash, and its size does not tell SHA-2 from SHA-3.
    inner, digest = algorithm._algorithm, bytes(memoryview(data))
    if len(digest) != inner.digest_size:
        raise InputError(f"a {inner.name} digest is {inner.digest_size} bytes, not {len(digest)}")
    return inner, digest
