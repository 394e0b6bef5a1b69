"""BIP 340. Keys and signatures are bytes, as in the BIP."""

import secrets
from collections.abc import Iterable

from ...errors import InputError, RefusedError
from ...model.ecdsa import order_bytes
from ...protocol.codes import Status
from ...schemes.bip340.scripts import BIP340
from ...schemes.catalogue import curve_obstacle
from ..channel import Channel
from ..key_schemes import IntegerKeys, RawKeys, Verification
from ..messages import Pieces
from ..request import Slot
from .keys import use_of


class Bip340(RawKeys):
    """Schnorr signatures by BIP 340. The core hashes the message, which may come in pieces.

    A slot serves it only with a sealed key whose use is ``"bip340"``, so ``load_key`` seals too.
    """

    _byte_order = "big"

    def new_key(self) -> bytes:
        return IntegerKeys(self._device, self.curve, BIP340).new_key().to_bytes(self._size)

    def public_key(self, key: bytes | Slot) -> bytes:
        """The x of the key's point."""
        if isinstance(key, Slot) and use_of(self._device, key) != self.use:
            raise RefusedError(f"slot {key.number} holds no key for BIP 340")
        return super().public_key(key)

    def sign(self, key: bytes | Slot, message: Pieces, aux: bytes | None = None) -> bytes:
        """r and then s. The message is read twice, and refused unless it is the same both times.

        ``aux`` is the BIP's auxiliary randomness, which by default comes from the operating system.
        """
        (x2,) = self._numbers(
            "value of aux", secrets.token_bytes(self._size) if aux is None else aux
        )
        return self._sign_twice(("bip340_sign", "bip340_sign_again"), key, message, x2=x2)

    def verify(self, public: bytes, message: Pieces, signature: bytes) -> bool:
        """Whether the signature is good. As the BIP has it, none is for a key that is no point."""
        response, r = self._check("bip340_verify", public, message, signature)
        if response.status is Status.NOT_ON_CURVE:
            return False
        return self._device._verdict(response, r, self.curve.scalar_bits)

    def verify_many(self, jobs: Iterable[Verification]) -> list[bool]:
        """``verify`` for each ``(public, message, signature)``, with the core kept busy."""
        return self._check_many("bip340_verify", jobs)

    @property
    def _size(self) -> int:
        return order_bytes(self.curve)


class Bip340Calls(Channel):
    """A device's BIP 340."""

    @property
    def bip340(self) -> Bip340:
        """BIP 340 operations on this core."""
        if reason := curve_obstacle(self.curve, "bip340_sign"):
            raise InputError(reason)
        return Bip340(self, self.curve, BIP340)
