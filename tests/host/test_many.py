"""Many signatures in one call."""

import hashlib

import pytest

from ecc_core import InputError, RefusedError, Simulator, Slot, get_curve
from model_device import ModelDevice
from support import TOY_FILE, point_near

P256 = get_curve("P-256")
DIGESTS = [hashlib.sha256(bytes([i])).digest() for i in range(6)]


def test_each_job_gets_the_verdict_of_its_own_signature():
    device, keys = ModelDevice(P256, "public_key,ecdsa"), (5, 6, 7)
    jobs = list(zip(keys, DIGESTS, strict=False))
    signatures = device.sign_many(iter(jobs))
    assert signatures == [device.sign(*job) for job in jobs]
    a, b, c = ((device.public_key(d), e, s) for (d, e), s in zip(jobs, signatures, strict=True))
    bad_keys = [None, (a[0].x, a[0].y ^ 1), (1 << 256, 0), (-1, 0), point_near(P256, 3)]
    bad = [*((key, *a[1:]) for key in bad_keys), (a[0], b[1], a[2]), (*a[:2], (1 << 256, 1))]
    assert device.verify_many([a, *bad, b, c]) == [True, *[False] * len(bad), True, True]
    assert (device.verify_many([]), device.sign_many([])) == ([], [])


def test_sealed_keys_are_seeded_once_and_mix_with_others():
    device = ModelDevice(P256, "sealed,ecdsa")
    slot, public = device.seal_key(2, 9), device.public_key(9)
    signatures = device.sign_many(zip([slot, 9, slot], DIGESTS, strict=False))
    assert all(device.verify_many(zip([public] * 3, DIGESTS, signatures, strict=False)))
    assert len(signatures) == 3
    with pytest.raises(RefusedError, match="slot 3"):
        device.sign_many([(slot, DIGESTS[0]), (Slot(3), DIGESTS[0])])


@pytest.mark.parametrize(
    ("jobs", "cause"),
    [
        (None, "must be a list"),
        (b"abc", "must be a list"),
        ([(P256.generator, DIGESTS[0])], r"job 0 must be a tuple: \(public, digest, signature\)"),
        ([(P256.generator, DIGESTS[0], (1, 1)), (P256.generator, b"", (1, 1))], "digest is empty"),
        ([(P256.generator, DIGESTS[0], "rs")], "pair of integers"),
    ],
)
def test_a_malformed_job_is_an_error_before_any_is_sent(jobs, cause):
    device = ModelDevice(P256, "verify")
    device.is_unplugged = True
    with pytest.raises(InputError, match=cause):
        device.verify_many(jobs)


@pytest.mark.parametrize(
    ("curve", "operations", "name"),
    [
        ("Ed25519", "public_key,sign,verify", "ed25519"),
        ("secp256k1", "public_key,bip340", "bip340"),
    ],
)
def test_schemes_that_hash_take_messages_of_any_length(curve, operations, name):
    scheme = getattr(ModelDevice(curve, operations), name)
    public = scheme.public_key(key := scheme.new_key())
    short, long = ((public, text, scheme.sign(key, text)) for text in (b"", bytes(200)))
    bad = [(public, b"other", short[2]), (bytes(32), *long[1:]), (public[1:], *long[1:])]
    bad.append((*long[:2], long[2] + b"\0"))
    assert scheme.verify_many([short, *bad, long]) == [True, *[False] * len(bad), True]


@pytest.mark.parametrize(
    "options", [{"design": "throughput"}, {"cores": 6}], ids=["batch", "cores"]
)
def test_a_simulated_core_works_on_the_jobs_side_by_side(options):
    with Simulator(TOY_FILE, operations="sign", backend="builtin", **options) as core:
        model = ModelDevice(TOY_FILE, "sign")
        jobs = list(enumerate(DIGESTS, start=1))
        assert core.sign_many(jobs) == model.sign_many(jobs)
        assert core.cycles < 3 * core._plan.latencies["sign"]
