"""ECDSA signatures."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...errors import InputError, RefusedError, check_flag
from ...formats.ecdsa_signature import Signature, normalised
from ...model import ecdsa
from ...protocol.codes import Flag, Status
from ...protocol.schema import Request, Response
from ..channel import KeyLike
from ..request import Slot, job_list, nonces, within
from .keys import KeyCalls


class _Signing(NamedTuple):
    """A signature to make: the operation's name, and the requests to try until one succeeds."""

    operation: str
    tries: Iterator[Request]


class EcdsaCalls(KeyCalls):
    """A device's ECDSA."""

    def sign(
        self,
        key: KeyLike,
        digest: bytes,
        *,
        hash: str | None = None,
        nonce: int | None = None,
        deterministic: bool = False,
    ) -> Signature:
        """Sign a digest of one byte or more, by ECDSA.

        The nonce is that of RFC 6979, with the ``hash`` that made the digest: by default the SHA-1
        or SHA-2 of its length.

        A slot takes no ``nonce``. The core makes RFC 6979's, with its own hash, and adds
        fresh randomness unless the signature is to be ``deterministic``.

        On secp256k1, s is the lower of its two values.
        """
        self._require_numbers("sign")
        if check_flag("deterministic", deterministic) and nonce is not None:
            raise InputError("a deterministic signature takes no nonce")
        (signature,) = self._sign([self._signing(key, digest, hash, nonce, deterministic)])
        return signature

    def sign_many(
        self,
        jobs: Iterable[tuple[KeyLike, bytes]],
        *,
        hash: str | None = None,
        deterministic: bool = False,
    ) -> list[Signature]:
        """``sign`` for each ``(key, digest)``, with the core kept busy.

        All are checked before any is sent. If the core refuses a key, that is an error for all.
        """
        self._require_numbers("sign")
        deterministic = check_flag("deterministic", deterministic)
        listed = job_list(jobs, "key", "digest")
        return self._sign(
            [self._signing(key, digest, hash, None, deterministic) for key, digest in listed]
        )

    def verify(self, public: tuple[int, int], digest: bytes, signature: tuple[int, int]) -> bool:
        """Whether the signature is good. A public key that is not valid is an error."""
        self._require_numbers("verify")
        request = self._verification(public, digest, signature)
        (response,) = self._ask_many("verify", [request])
        return self._verdict(response, request.x2, self.curve.order.bit_length())

    def verify_many(
        self, jobs: Iterable[tuple[tuple[int, int], bytes, tuple[int, int]]]
    ) -> list[bool]:
        """``verify`` for each ``(public, digest, signature)``, with the core kept busy.

        All are checked before any is sent. A public key that is not valid gives False.
        """
        self._require_numbers("verify_many")
        curve, requests = self.curve, []
        for public, digest, signature in job_list(jobs, "public", "digest", "signature"):
            is_key = public is not None and within(public, curve.coordinate_bits)
            # What does not fit the ports goes as a signature that the core is sure to refuse.
            sent = (public, digest, signature) if is_key else (curve.generator, digest, (0, 0))
            requests.append(self._verification(*sent))
        pairs = zip(requests, self._ask_many("verify", requests), strict=True)
        bits = curve.order.bit_length()
        return [self._verdict_among_many(response, request.x2, bits) for request, response in pairs]

    def _verification(
        self, public: tuple[int, int], digest: bytes, signature: tuple[int, int]
    ) -> Request:
        r, s = signature if within(signature, self.curve.scalar_bits) else (0, 0)
        return self._request(self._digest(digest), public, x2=r, y2=s)

    def _signing(
        self, key: KeyLike, digest: bytes, hash: str | None, nonce: int | None, deterministic: bool
    ) -> _Signing:
        curve, e = self.curve, self._digest(digest)
        hash = ecdsa.likely_hash(digest) if hash is None else ecdsa.hash_name(hash)
        if not isinstance(key, Slot):
            drawn = ecdsa.random_scalars(curve.order)
            if 0 < self._scalar(key) < curve.order:
                drawn = ecdsa.deterministic_nonces(int(key), digest, curve.order, hash)
            return _Signing(
                "sign", (self._request(key, x2=e, y2=k) for k in nonces(curve, nonce, drawn))
            )
        if nonce is not None:
            raise RefusedError("a slot's key is sealed, and takes no nonce: that would reveal it")
        self._require("sign_sealed")
        if deterministic and hash != self.hash_name:
            raise InputError(
                f"a deterministic signature on {curve.name} needs a digest by "
                f"{self.hash_name}, not {hash}: the core makes the nonce with that"
            )
        request = self._request(key, x2=e, flags=Flag.DETERMINISTIC if deterministic else 0)
        return _Signing("sign_sealed", iter([request] * 2))

    def _sign(self, jobs: list[_Signing]) -> list[Signature]:
        """Ask for all, and again for those that want another nonce, or a seeded generator."""
        responses: dict[int, Response] = {}
        for name, setback in (("sign", Status.BAD_NONCE), ("sign_sealed", Status.NO_ENTROPY)):
            open_jobs = [i for i, job in enumerate(jobs) if job.operation == name]
            while requests := {i: each for i in open_jobs if (each := next(jobs[i].tries, None))}:
                if setback is Status.NO_ENTROPY and responses.keys() & requests.keys():
                    self.seed()
                answers = self._ask_many(name, list(requests.values()))
                responses |= zip(requests, answers, strict=True)
                open_jobs = [i for i in requests if responses[i].status is setback]
        signatures = (Signature(*self._point(responses[i])) for i in range(len(jobs)))
        return [normalised(signature, self.curve) for signature in signatures]
