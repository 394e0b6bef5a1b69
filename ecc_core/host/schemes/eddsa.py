"""Ed25519. Keys and signatures are bytes, as in RFC 8032."""

from collections.abc import Iterable

from ...errors import InputError, NotOnCurveError, RefusedError
from ...model.edwards_curve import EdwardsCurve
from ...protocol.codes import Status
from ...schemes.keys.uses import SIGNING
from ..channel import Channel
from ..key_schemes import RawKeys, Verification
from ..messages import Pieces
from ..request import Slot


class Ed25519(RawKeys):
    """Signatures by RFC 8032. The core hashes the message, which may come in pieces."""

    curve: EdwardsCurve

    def public_key(self, key: bytes | Slot) -> bytes:
        self._check_use(key)
        return super().public_key(key)

    def sign(self, key: bytes | Slot, message: Pieces) -> bytes:
        """R and then S. The message is read twice, and refused unless it is the same both times."""
        return self._sign_twice(("sign", "sign_again"), key, message)

    def verify(self, public: bytes, message: Pieces, signature: bytes) -> bool:
        """Whether the signature is good. A key that is no point, or of small order, is an error."""
        response, commitment = self._check("verify", public, message, signature)
        if response.status is Status.NOT_ON_CURVE:
            raise NotOnCurveError(
                f"the hardware refused the public key: no point of {self.curve.name} is encoded so"
            )
        if response.status is Status.WRONG_ORDER:
            raise RefusedError(
                "the hardware refused the public key: it has small order, as a blank one has, so "
                "anyone could sign for it"
            )
        return self._device._verdict(response, commitment, self.curve.scalar_bits)

    def verify_many(self, jobs: Iterable[Verification]) -> list[bool]:
        """``verify`` for each ``(public, message, signature)``, with the core kept busy.

        All are checked before any is sent. A key that is not valid gives False.
        """
        return self._check_many("verify", jobs)

    def needs(self, *names: str) -> set[str]:
        """``sign`` serves a sealed key too, and only that tells its slots from those of X25519."""
        return {*names, *(["sign"] if "load_key" in names else [])} - {"sign_sealed"}

    @property
    def _loading(self) -> str:
        return "load_signing_key"


class EddsaCalls(Channel):
    """A device's Ed25519."""

    @property
    def ed25519(self) -> Ed25519:
        """Ed25519 operations on this core."""
        if not isinstance(self.curve, EdwardsCurve):
            raise InputError(f"this core is for {self.curve.name}, not Ed25519")
        return Ed25519(self, self.curve, SIGNING)
