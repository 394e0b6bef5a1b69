"""What a core with sealed keys promises its integrator and its callers."""

from ..errors import InputError
from ..model import eddsa
from ..model.curve import Curve
from ..model.ecdsa import hash_of_strength
from ..model.sha2 import SHA2, Sha2

ROOT_BYTES = 32

SEED_SAMPLES = 1024
"""The bits of noise that a seeding takes. At half a bit of min-entropy each, that is more than the
384 bits which SP 800-90A wants for an entropy input and a nonce at its highest strength."""

# The cut-offs of SP 800-90B, sections 4.4.1 and 4.4.2, for that entropy and for a false alarm in
# 2^20 samples. A seeding is one window of the second test, and as long as a start-up test.
REPETITION_CUTOFF = 41
PROPORTION_CUTOFF = 793

NOISE_PATIENCE = 1 << 16
"""The cycles without a sample after which the source counts as missing."""

MOST_CANDIDATES = 128
"""The most draws for a nonce or a key. Half or more are good, unless the curve is a toy."""

BLANK_ROOTS = (0, (1 << 8 * ROOT_BYTES) - 1)
"""What a port that is tied off, blank fuses or erased flash give for a root secret."""


def hash_for(curve: Curve) -> Sha2:
    """The hash that a core has: the smallest that is as strong as the curve, or else EdDSA's."""
    if curve.form == "edwards":
        return SHA2[eddsa.HASH]
    return hash_for_order(curve.order.bit_length())


def hash_for_order(bits: int) -> Sha2:
    """The hash of a curve that is not an Edwards curve, whose order has so many bits."""
    return SHA2[hash_of_strength(bits // 2)]


def root_number(secret: bytes) -> int:
    """What the port ``root_secret`` is given for these bytes."""
    if not isinstance(secret, bytes | bytearray) or len(secret) != ROOT_BYTES:
        raise InputError(f"a root secret must be {ROOT_BYTES} bytes")
    return int.from_bytes(secret)
