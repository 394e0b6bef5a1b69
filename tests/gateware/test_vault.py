"""The hash and sealed keys at a core's ports, against the model."""

import hashlib
from contextlib import closing
from functools import cache, partial
from math import comb
from random import Random

import pytest

from ecc_core import (
    Core,
    DesignError,
    Opcode,
    PrimeCurve,
    PrimeField,
    Simulator,
    Slot,
    Status,
    get_curve,
)
from ecc_core.benchmark import sealing as benchmark
from ecc_core.designs.plan import Plan
from ecc_core.errors import InputError, RefusedError, SlotOccupiedError
from ecc_core.gateware.vault.noise import NoiseTester
from ecc_core.measure.cycles import counted_operations
from ecc_core.model.ecdsa import is_signature
from ecc_core.protocol import sealing
from ecc_core.protocol.codes import REPLACE, Flag
from ecc_core.protocol.schema import Request
from ecc_core.sim.requests import run_request
from ecc_core.sim.simulator import open_core
from ecc_core.verify.harness import Harness
from ecc_core.verify.jobs import accepted_jobs
from ecc_core.verify.references.keys import is_healthy
from ecc_core.verify.references.points import point_near
from support import TOY_FILE, TOY_FILES, TWO_WORDS_FILE, harness_for, simulate

BY_NAME_ONLY = set(map(Opcode, range(Opcode.HASH, Opcode.PROBE + 1)))

SAMPLES = sealing.SEED_SAMPLES
GOOD_NOISE = Random(0).getrandbits(SAMPLES)

on_verilator = pytest.mark.needs("verilator")


@cache
def sealed_plan():
    return Plan.of(TWO_WORDS_FILE, operations="sealed,verify,encryption")


@pytest.fixture
def ask():
    """Put requests to a core that has just been reset."""
    with closing(open_core(sealed_plan(), "verilator")) as bench:

        def run(op, noise=GOOD_NOISE, **members):
            return run_request(bench, sealed_plan(), Request(op=op, **members), noise=noise)

        yield run


@pytest.mark.slow
def test_each_operation_gives_the_models_answer_in_the_built_in_simulator():
    plan = Plan.of(TOY_FILE, operations="sign_sealed")
    jobs = [job for job in accepted_jobs(plan, Random(0)) if job.op in BY_NAME_ONLY]
    with closing(open_core(plan, "builtin")) as bench:
        Harness(plan, bench).run_quickly(jobs)


def test_a_core_may_have_the_hash_alone():
    with Simulator(TOY_FILE, operations="hash", backend="builtin") as core:
        for message in (b"", bytes(range(32)), bytes(range(200))):
            assert core.hash(message) == hashlib.sha256(message).digest()
        assert (
            core.hash([b"in ", b"", b"pieces" * 9])
            == hashlib.sha256(b"in " + b"pieces" * 9).digest()
        )
        assert core.multiply(5).cycles == Core(TOY_FILE, operations="hash").latency
        with pytest.raises(InputError, match="must be bytes"):
            core.hash("text")
        with pytest.raises(InputError, match="--operations sealed"):
            core.generate_key(1)


@pytest.mark.slow
@on_verilator
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("binary", {}),
        ("prime", {"harden": True}),
        ("binary", {"design": "cheung", "operations": "sealed"}),
        ("prime", {"operations": "hash,slots"}),
    ],
)
def test_random_requests_with_stalls_and_resets(kind, settings):
    harness = harness_for(TOY_FILES[kind], {"operations": "all,sealed"} | settings, "verilator")
    harness.run_quickly(harness.random_jobs(25))
    jobs = [job for job in accepted_jobs(harness.plan, harness.rng) if job.op in BY_NAME_ONLY]
    harness.run([*jobs, Request(5, *harness.plan.curve.generator)], stalls=0.3)
    for job in jobs[-3:]:
        harness.submit(job)
        for _ in range(harness.rng.randrange(400)):
            harness.cycle()
        harness.cycle(reset=True)
        harness.run(jobs[1:2])


@on_verilator
def test_a_sealed_key_serves_its_one_use_and_takes_no_nonce(ask):
    curve, d = sealed_plan().curve, 0x1234_5678
    (x, y), public = curve.generator, curve.multiply(d, curve.generator)
    x2, y2 = point_near(curve, 5)
    operands = {"slot": 3, "x": x, "y": y, "x2": x2, "y2": y2, "flags": Flag.DETERMINISTIC}
    served = {}
    for flags in (Flag.SIGNING, 0):
        assert not ask(Opcode.SEAL_KEY, k=d, slot=3, flags=flags, infinity=REPLACE).status
        assert ask(Opcode.PUBLIC_KEY, slot=3)[1:3] == public
        users = Opcode.MULTIPLY, Opcode.ECDH, Opcode.DECRYPT, Opcode.ENCRYPT, Opcode.SIGN_SEALED
        assert ask(Opcode.DECRYPT, **operands | {"slot": 0, "k": d}).status is Status.POINT
        served[flags] = [op for op in users if not ask(op, **operands).status]
        assert ask(Opcode.SIGN, slot=3, x2=1, y2=1)[:3] == (Status.BAD_KEY, 0, 0)
    assert served == {Flag.SIGNING: [Opcode.SIGN_SEALED], 0: [Opcode.ECDH]}


@on_verilator
def test_no_operand_but_the_digest_has_a_say_in_the_nonce_and_none_in_the_time(ask):
    curve, rng, times = sealed_plan().curve, Random(0), set()
    bits = curve.order.bit_length()
    for _ in range(12):
        key = rng.randrange(1, curve.order)
        assert not ask(Opcode.LOAD_SIGNING_KEY, k=key, slot=1, infinity=REPLACE).status
        request = {"slot": 1, "x2": rng.getrandbits(bits), "flags": Flag.DETERMINISTIC}
        others = {name: rng.getrandbits(bits) for name in ("k", "x", "y", "y2", "data")}
        signed = ask(Opcode.SIGN_SEALED, **request)
        assert signed.status is Status.POINT
        assert ask(Opcode.SIGN_SEALED, **request, **others, length=9) == signed
        times.add(signed.cycles)
    assert len(times) == 1  # This order is so near a power of two that no candidate is refused.


@on_verilator
@pytest.mark.parametrize("noise", [None, 0, (1 << SAMPLES) - 1], ids=["missing", "low", "high"])
def test_a_source_that_fails_gives_a_status_and_no_key_until_it_is_mended(ask, noise):
    signs, replaces = {"slot": 1, "x2": 7}, {"slot": 1, "infinity": REPLACE}
    ask(Opcode.SEAL_KEY, k=5, slot=1, flags=Flag.SIGNING)
    kept = ask(Opcode.PUBLIC_KEY, slot=1)
    assert ask(Opcode.SIGN_SEALED, **signs).status is Status.NO_ENTROPY
    assert ask(Opcode.SEED).status is Status.POINT
    assert len({ask(Opcode.SIGN_SEALED, **signs)[:3] for _ in range(3)}) == 3

    assert ask(Opcode.GENERATE_KEY, noise, **replaces)[:3] == (Status.NO_ENTROPY, 0, 0)
    assert ask(Opcode.PUBLIC_KEY, slot=1) == kept
    assert ask(Opcode.SIGN_SEALED, **signs).status is Status.NO_ENTROPY
    assert ask(Opcode.SIGN_SEALED, **signs, flags=Flag.DETERMINISTIC).status is Status.POINT
    made = ask(Opcode.GENERATE_KEY, **replaces)
    assert made[1:3] == ask(Opcode.PUBLIC_KEY, slot=1)[1:3] != kept[1:3]


def test_the_health_tests_refuse_from_their_cut_offs_on():
    def with_run(length):
        return GOOD_NOISE & ~((1 << length + 2) - 1 << 99) | (1 << length) - 1 << 100

    def with_ones(count):
        return sum(1 << i * SAMPLES // count for i in range(count))

    longest, most = sealing.REPETITION_CUTOFF - 1, sealing.PROPORTION_CUTOFF - 1
    cases = [with_run(longest), with_run(longest + 1), with_ones(most), with_ones(most + 1)]
    cases += [samples ^ (1 << SAMPLES) - 1 for samples in cases]
    dut, passed = NoiseTester(), []

    async def testbench(ctx):
        for samples in cases:
            ctx.set(dut.start, 1)
            await ctx.tick()
            ctx.set(dut.start, 0)
            ctx.set(dut.i.valid, 1)
            for i in range(SAMPLES + 4):
                ctx.set(dut.i.payload, samples >> i & 1)
                await ctx.tick()
            passed.append(not ctx.get(dut.failed))

    simulate(dut, testbench)
    assert passed == list(map(is_healthy, cases)) == [True, False] * 4


def test_the_cut_offs_are_those_of_the_standards_formulas():
    p, false_alarm = 2**-0.5, 2**-20
    assert sealing.REPETITION_CUTOFF == 1 + 20 / 0.5

    def tail(least):
        return sum(
            comb(SAMPLES, n) * p**n * (1 - p) ** (SAMPLES - n) for n in range(least, SAMPLES)
        )

    assert tail(sealing.PROPORTION_CUTOFF) < false_alarm < tail(sealing.PROPORTION_CUTOFF - 1)


@on_verilator
def test_an_identity_outlives_a_reset_and_differs_by_root_label_and_use():
    def identities(root):
        with Simulator(
            TWO_WORDS_FILE, operations="sealed,verify,encryption", root_secret=root
        ) as core:
            found = [core.derive_key(1, label, force=True) for label in ("a", "a\0", "", "é" * 16)]
            found.append(core.derive_key(1, "a", use="agreement", force=True))
            core.clear()
            assert not core.can_sign(Slot(2))
            assert core.derive_key(2, b"a") == found[0] == core.public_key(Slot(2))
            assert core.can_sign(Slot(2))
            assert core.can_sign(2)
            return found

    first, second = (identities(bytes([n]) * 32) for n in (1, 2))
    assert first == identities(b"\1" * 32)
    assert len({*first, *second}) == 10
    for blank in (bytes(32), b"\xff" * 32):
        with pytest.raises(RefusedError, match="no root secret"):
            identities(blank)


@on_verilator
def test_no_key_is_replaced_unasked_but_a_slots_own_may_be_derived_again():
    with Simulator(TWO_WORDS_FILE, operations="sealed,verify,encryption") as core:
        public = core.derive_key(1, "a")
        assert core.derive_key(1, "a") == public
        for fill in (
            partial(core.load_key, 1, 5),
            partial(core.load_key, 1, 5, signing=True),
            partial(core.seal_key, 1, 5, use="agreement"),
            partial(core.generate_key, 1),
            partial(core.derive_key, 1, "b"),
            partial(core.derive_key, 1, "a", use="agreement"),
        ):
            with pytest.raises(SlotOccupiedError, match="force"):
                fill()
            assert core.public_key(Slot(1)) == public
            fill(force=True)
            assert core.public_key(Slot(1)) != public
            core.derive_key(1, "a", force=True)
        core.load_key(2, 5)
        core.seal_key(15, 5, use="agreement")
        assert core.list_slots() == {1: "signing", 2: "general", 15: "agreement"}
        for _ in range(2):
            core.erase_slot(1)
            assert list(core.list_slots()) == [2, 15]


@on_verilator
def test_a_key_that_is_loaded_for_signing_is_sealed_and_each_misuse_is_named():
    with Simulator(TWO_WORDS_FILE, operations="sealed,verify,encryption") as core:
        digest, g = hashlib.sha256().digest(), core.curve.generator
        sealed, plain = core.load_key(1, 77, signing=True), core.load_key(2, 77)
        assert core.verify(core.public_key(77), digest, core.sign(sealed, digest))
        assert core.sign(sealed, digest, deterministic=True) == core.sign(77, digest)
        for error, cause, misuse in (
            (RefusedError, "sealed", lambda: core.sign(sealed, digest, nonce=1)),
            (RefusedError, "sealed", lambda: core.ecdh(sealed, g)),
            (RefusedError, "not for signing", lambda: core.sign(plain, digest)),
            (InputError, "digest is empty", lambda: core.sign(sealed, b"")),
            (InputError, "digest is empty", lambda: core.verify(g, b"", (1, 1))),
            (InputError, "by sha256", lambda: core.sign(sealed, bytes(48), deterministic=True)),
            (InputError, "33 bytes", lambda: core.derive_key(3, "x" * 33)),
            (InputError, "unknown use", lambda: core.generate_key(3, use="both")),
        ):
            with pytest.raises(error, match=cause):
                misuse()


@pytest.mark.slow
@on_verilator
def test_a_curve_with_no_good_nonce_gets_a_refusal_and_not_a_hang():
    """Both of its finite points have x = 0, so r is always 0."""
    curve = PrimeCurve(PrimeField(7), a=0, b=4, generator=(0, 2), order=3)
    with Simulator(curve, operations="sign_sealed", backend="verilator") as core:
        with pytest.raises(RefusedError, match="nonce"):
            core.sign(core.seal_key(1, 2), b"digest")


@pytest.mark.slow
@on_verilator
def test_the_published_vectors_on_a_core_whose_nonce_takes_two_digests(nist_vectors):
    with Simulator("K-283", "compact", operations="sign_sealed", backend="verilator") as core:
        assert benchmark.passed_on(core, nist_vectors, "K-283") == (65, 2)
        public, long = core.generate_key(1, force=True), Random(0).randbytes(100_000)
        assert core.hash(long) == hashlib.sha256(long).digest()
        assert is_signature(core.curve, public, 1, core.sign(Slot(1), b"\1"))


@on_verilator
def test_a_report_counts_the_vaults_cycles_and_finds_the_others_as_stated():
    counted = counted_operations(plan := sealed_plan())
    assert plan.latencies.items() < counted.items()
    assert counted["sign_sealed"] > counted["sign"]


def test_only_a_core_that_names_them_has_them():
    assert not BY_NAME_ONLY & set(Plan.of(TOY_FILE, operations="all").operations.by_code)
    with pytest.raises(DesignError, match="secret"):
        Plan.of(TOY_FILE, "hossain", operations="sealed")
    hashes = {c: sealing.hash_for(get_curve(c)).name for c in ("P-256", "P-384", "P-521", "K-283")}
    assert list(hashes.values()) == ["sha256", "sha384", "sha512", "sha256"]
