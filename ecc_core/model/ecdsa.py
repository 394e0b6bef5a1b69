"""The parts of ECDSA that the caller does: the digest and the nonce; and its verification."""

import hashlib
import re
import secrets
from collections.abc import Iterator

from ..errors import InputError, excerpt
from .curve import Curve
from .drbg import Drbg

_SIZES = (224, 256, 384, 512)
HASHES = (
    "sha1",
    *(f"sha{n}" for n in _SIZES),
    *("sha512_224", "sha512_256"),
    *(f"sha3_{n}" for n in _SIZES),
)
_SHA1_STRENGTH = 63  # bits: what the collision of Stevens et al. (2017) cost


def order_bytes(curve: Curve) -> int:
    return (curve.order.bit_length() + 7) // 8


def hash_name(text: str) -> str:
    """As hashlib spells it. Letter case and separators do not matter, and SHA2-256 is SHA-256."""
    if found := known_hash(text):
        return found
    raise InputError(f"unknown hash {excerpt(str(text))}; there are {', '.join(HASHES)}")


def known_hash(text: str | None) -> str | None:
    """What ``hash_name`` gives; or None, if that is an error."""
    plain = {name.replace("_", ""): name for name in HASHES}
    return plain.get(re.sub(r"[-_/\s]|(?<=sha)2[-_](?=\d{3})", "", str(text).lower()))


def digest_bytes(hash: str) -> int:
    return hashlib.new(hash).digest_size


def stronger_hash(hash: str, curve: Curve) -> str | None:
    """The SHA-2 that is as strong as the curve, if this hash's collisions come cheaper.

    Strengths go in steps of 16 bits, which pairs curves and hashes as SP 800-57 and RFC 5639 do.
    """
    strength = _SHA1_STRENGTH if hash == "sha1" else 4 * digest_bytes(hash)
    is_enough = strength >= min(curve.security_bits // 16 * 16, 256)
    return None if is_enough else default_hash(curve)


def hash_of_strength(bits: int) -> str:
    """The smallest SHA-2 that has this strength in those steps, and never less than SHA-256."""
    return next((f"sha{n}" for n in (256, 384) if n >= 2 * (bits // 16 * 16)), "sha512")


def default_hash(curve: Curve) -> str:
    """The smallest SHA-2 that is as strong as the curve, and never less than SHA-256."""
    return hash_of_strength(curve.security_bits)


def likely_hash(digest: bytes) -> str:
    """The first that gives a digest of this length, or else SHA-256."""
    return next((n for n in HASHES if digest_bytes(n) == len(digest)), "sha256")


def leftmost_bits(octets: bytes, order: int) -> int:
    """The integer that FIPS 186 makes of a digest: at most as many bits as the order has."""
    return int.from_bytes(octets) >> max(8 * len(octets) - order.bit_length(), 0)


def is_signature(curve: Curve, public: tuple[int, int], e: int, signature: tuple[int, int]) -> bool:
    """Whether it is one of the digest e, by FIPS 186-5, section 6.4.2."""
    (r, s), n = signature, curve.order
    if not (0 < r < n and 0 < s < n):
        return False
    u1, u2 = (value * pow(s, -1, n) for value in (e, r))
    total = curve.add(curve.multiply(u1, curve.generator), curve.multiply(u2, public))
    return total is not None and total.x % n == r


def random_scalars(order: int) -> Iterator[int]:
    """Uniform from 1 to order - 1, from the operating system."""
    while True:
        yield 1 + secrets.randbelow(order - 1)


def deterministic_nonces(
    key: int, digest: bytes, order: int, hash: str, extra: bytes = b""
) -> Iterator[int]:
    """The nonces of RFC 6979, section 3.2. Any after the first is for when r or s is 0.

    ``extra`` is the additional data of its section 3.6.
    """
    size = (order.bit_length() + 7) // 8
    seed = key.to_bytes(size) + (leftmost_bits(digest, order) % order).to_bytes(size)
    return (k for k in candidates(Drbg(hash, seed + extra), order) if 0 < k < order)


def candidates(generator: Drbg, order: int) -> Iterator[int]:
    """Numbers of as many bits as the order has."""
    while True:
        yield leftmost_bits(generator.generate((order.bit_length() + 7) // 8), order)
