"""The C driver's use of the bus's queue, compiled, on a simulated Wishbone core."""

import ctypes
import hashlib
import secrets

import pytest

from c_driver import CUT_SHORT, NOT_FOUND, Handle, Key, Rig, octets, write_driver
from ecc_core import Signature, Status
from ecc_core.designs.plan import Plan
from ecc_core.gateware.bus import register_map as rm
from ecc_core.protocol.sealing import SEED_SAMPLES
from model_device import ModelDevice
from support import CURVE, KEY

pytestmark = [pytest.mark.slow, pytest.mark.needs("cc", "verilator")]

MODEL, SIZE = ModelDevice(CURVE, "ecdsa"), 5
POINT, PRIVATE = octets(SIZE, *KEY.public), octets(SIZE, KEY.private)
DIGESTS = [hashlib.sha256(bytes([i])).digest() for i in range(40)]
BYTES, LENGTH, STATUS = ctypes.c_char_p, ctypes.c_size_t, ("status", ctypes.c_int)


class VerifyJob(ctypes.Structure):
    _fields_ = (("point", BYTES), ("digest", BYTES), ("size", LENGTH), ("signature", BYTES), STATUS)


class SignJob(ctypes.Structure):
    _fields_ = (
        *(("key", Key), ("digest", BYTES), ("size", LENGTH), ("nonce", BYTES)),
        *(("signature", ctypes.c_void_p), STATUS),
    )


def opened(folder, **options):
    rig = Rig(write_driver(folder), Plan.of(CURVE, **{"operations": "ecdsa", **options}))
    assert rig.call("init", None, None) == 0
    return rig


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    rig = opened(tmp_path_factory.mktemp("driver"), design="throughput", operations="ecdsa,sealed")
    rig.noise = lambda: secrets.randbits(SEED_SAMPLES)
    return rig


def run(rig, function, jobs):
    array = (type(jobs[0]) * len(jobs))(*jobs)
    return rig.call(function, array, LENGTH(len(jobs))), [job.status for job in array]


def verifications(count):
    """They all have one signature, which is good for every third digest."""
    signature = MODEL.sign(KEY.private, DIGESTS[0]).to_raw(CURVE)
    jobs = [VerifyJob(POINT, DIGESTS[i % 3], 32, signature) for i in range(count)]
    return jobs, [Status.BAD_SIGNATURE if i % 3 else 0 for i in range(count)]


@pytest.mark.parametrize("options", [{}, {"cores": 2}], ids=["no queue", "cores"])
def test_each_job_gets_its_own_status(tmp_path, options):
    rig, (jobs, right) = opened(tmp_path, **options), verifications(7)
    jobs[1].size, jobs[5].point = 0, POINT[:-1] + bytes([POINT[-1] ^ 1])
    right[1], right[5] = Status.BAD_DATA, Status.NOT_ON_CURVE
    assert run(rig, "verify_many", jobs) == (Status.BAD_DATA, right)
    assert run(rig, "verify_many", jobs[::3]) == (0, [0] * 3)
    assert rig.call("verify_many", None, LENGTH(0)) == Status.BAD_DATA
    assert not rig.errors


def test_a_batch_is_kept_full(batch):
    transfers = []
    batch.bus = lambda *access: transfers.append(access) or batch.transfer(*access)
    lengths = []
    for count in (1, batch.plan.capacity):
        jobs, right = verifications(count)
        assert run(batch, "verify_many", jobs)[1] == right
        lengths.append(len(transfers) - sum(lengths))
    batch.bus = batch.transfer
    assert lengths[1] < batch.plan.capacity * lengths[0] / 4
    assert not batch.errors


def test_keys_in_bytes_and_in_slots_sign_together(batch):
    assert batch.call("seal_key", 1, PRIVATE, 1) == 0
    given, nonce = Key(PRIVATE, 0), octets(SIZE, 12345)
    cases = [(given, nonce), (Key(None, 1), None)] * 2
    cases += [(Key(None, 2), None), (given, None), (Key(None, 0), nonce), (given, bytes(SIZE))]
    outputs = [ctypes.create_string_buffer(2 * SIZE) for _ in cases]
    jobs = [
        SignJob(key, digest, 32, k, ctypes.addressof(output))
        for (key, k), digest, output in zip(cases, DIGESTS, outputs, strict=False)
    ]
    refusals = [Status.BAD_KEY, Status.BAD_NONCE] * 2
    assert run(batch, "sign_many", jobs) == (Status.BAD_KEY, [0] * 4 + refusals)
    for digest, output in zip(DIGESTS, outputs[:4], strict=False):
        assert MODEL.verify(KEY.public, digest, Signature.from_raw(output.raw, CURVE))
    assert {output.raw for output in outputs[4:]} == {bytes(2 * SIZE)}


def test_a_reset_at_any_access_gives_no_job_anothers_verdict(tmp_path):
    rig, (jobs, right), errors = opened(tmp_path, cores=2), verifications(4), set()

    def resetting(*access):
        nonlocal left
        is_poll = access == (rm.STATUS.address, None) or access == (rm.TICKET.address, None)
        if not (left := left - (not is_poll or was_write[0])):
            left -= 1
            rig.bench.poke(rst=1)
            rig.bench.run()
            rig.bench.poke(rst=0)
        was_write[0] = access[1] is not None
        return rig.transfer(*access)

    rig.bus, was_write = resetting, [False]
    for when in range(1, 60):
        left = when
        statuses = run(rig, "verify_many", jobs[1:])[1]
        errors |= {got for got, wanted in zip(statuses, right[1:], strict=True) if got != wanted}
    assert errors == {NOT_FOUND, Status.FAULT}


def test_the_results_of_a_call_that_was_cut_short_go_to_no_later_job(batch):
    handle, (jobs, right) = Handle.from_buffer(batch.core), verifications(4)
    handle.limit = 3
    assert run(batch, "verify_many", [jobs[0]] * 3) == (CUT_SHORT, [CUT_SHORT] * 3)
    handle.limit = 0
    assert run(batch, "verify_many", jobs[1:])[1] == right[1:]


def test_a_queue_that_was_left_full_is_emptied_by_the_next_call(batch):
    rig, (jobs, right) = batch, verifications(40)
    handle = Handle.from_buffer(rig.core)
    handle.limit = 3
    assert run(rig, "verify_many", jobs)[0] == CUT_SHORT
    assert rig.transfer(rm.STATUS.address, None) >> rm.STATUS.fields["busy"].offset & 1
    handle.limit = 20_000
    assert run(rig, "verify_many", jobs[1:4])[1] == right[1:4]


def test_too_wide_a_number_delays_no_other_job(batch):
    def polls(point):
        transfers, (jobs, right) = [], verifications(5)
        batch.bus = lambda *access: transfers.append(access) or batch.transfer(*access)
        jobs[2].point = point
        statuses = run(batch, "verify_many", jobs)[1]
        batch.bus = batch.transfer
        assert statuses[:2] + statuses[3:] == right[:2] + right[3:]
        return statuses[2], len(transfers)

    (_, usual), (status, count) = polls(POINT), polls(b"\x80" + POINT[1:])
    assert (status, count) == (rm.TOO_WIDE, pytest.approx(usual, abs=8))
