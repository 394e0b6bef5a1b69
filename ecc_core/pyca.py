"""A slot as a private key of pyca/cryptography."""

from typing import Any, NoReturn, Self

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils, x25519

from .errors import InputError, RefusedError
from .files.curves import get_curve
from .formats.keys import Key, encode_public_key
from .host.device import Device
from .host.request import Slot, as_slot
from .model.curve import Curve, Point

__all__ = ["SlotKey"]

_Buffer = bytes | bytearray | memoryview


class SlotKey:
    """The key that a device's slot holds now. The device has to stay open.

    It is an ``EllipticCurvePrivateKey``, an ``Ed25519PrivateKey`` or an ``X25519PrivateKey``, and
    can do what the slot can: sign, or else agree a secret.
    """

    def __new__(cls, device: Device, slot: Slot | int) -> Any:
        if not isinstance(device, Device):
            raise InputError(f"this takes a Board or a Simulator, not {type(device).__name__}")
        if not (device := device.on(as_slot(slot))).curve.raw_key_bytes:
            return super().__new__(_EcKey)
        if (curve := device.curve) not in map(get_curve, ("Ed25519", "X25519")):
            raise InputError(f"cryptography has no keys on {curve.name}")
        return super().__new__(_Ed25519Key if device.can_sign(slot) else _X25519Key)

    def __init__(self, device: Device, slot: Slot | int) -> None:
        self._slot = as_slot(slot)
        self._device = device.on(self._slot)
        self._public = self._read_public_key()

    def public_key(self) -> Any:
        return self._public

    def private_bytes(self, encoding: Any, format: Any, encryption_algorithm: Any) -> NoReturn:
        self.private_bytes_raw()

    def private_bytes_raw(self) -> NoReturn:
        raise RefusedError(f"the private key cannot be read: it stays in slot {self._slot.number}")

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[Any, Any]) -> Self:
        return self

    def _read_public_key(self) -> Any:
        raise NotImplementedError

    def _replaced(self) -> RefusedError:
        return RefusedError(f"slot {self._slot.number} no longer holds this key")


class _Ed25519Key(SlotKey, ed25519.Ed25519PrivateKey):
    def _read_public_key(self) -> ed25519.Ed25519PublicKey:
        return ed25519.Ed25519PublicKey.from_public_bytes(
            self._device.ed25519.public_key(self._slot)
        )

    def sign(self, data: _Buffer) -> bytes:
        """The host checks the signature against the public key."""
        signature = self._device.ed25519.sign(self._slot, message := bytes(memoryview(data)))
        try:
            self._public.verify(signature, message)
        except InvalidSignature:
            raise self._replaced() from None
        return signature


class _X25519Key(SlotKey, x25519.X25519PrivateKey):
    def _read_public_key(self) -> x25519.X25519PublicKey:
        return x25519.X25519PublicKey.from_public_bytes(self._device.x25519.public_key(self._slot))

    def exchange(self, peer_public_key: x25519.X25519PublicKey) -> bytes:
        if not isinstance(peer_public_key, x25519.X25519PublicKey):
            kind = type(peer_public_key).__name__
            raise InputError(f"the peer's key must be an X25519PublicKey, not {kind}")
        if self._read_public_key() != self._public:
            raise self._replaced()
        return self._device.x25519.ecdh(self._slot, peer_public_key.public_bytes_raw())


class _EcKey(SlotKey, ec.EllipticCurvePrivateKey):
    def _read_public_key(self) -> ec.EllipticCurvePublicKey:
        curve = self._device.curve
        _public_key(curve, curve.generator)  # before the device is put to work
        return _public_key(curve, self._device.public_key(self._slot))

    @property
    def curve(self) -> ec.EllipticCurve:
        return self._public.curve

    @property
    def key_size(self) -> int:
        return self._public.key_size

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
        self.private_bytes_raw()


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
