"""One `tiny` core for several curves, and for those that it loads."""

import hashlib
from contextlib import closing
from random import Random

import pytest

from ecc_core import (
    InputError,
    Opcode,
    RefusedError,
    Simulator,
    Slot,
    SlotOccupiedError,
    Status,
    get_curve,
)
from ecc_core.designs.plan import Plan
from ecc_core.flow.verilog import top_module
from ecc_core.model import eddsa
from ecc_core.protocol.schema import Request
from ecc_core.protocol.sealing import SEED_SAMPLES, root_number
from ecc_core.sim.requests import run_request
from ecc_core.sim.simulator import open_bench, open_core
from ecc_core.verify.harness import Harness
from ecc_core.verify.jobs import random_jobs
from ecc_core.verify.several import TRIAL_CURVE, on_curve, trial_plans
from ecc_core.verify.trials import choose_jobs, choose_refusals
from model_device import ModelDevice
from support import TOY_EDWARDS, TOY_FILE, TOY_FILES, TOY_MONTGOMERY

PRIME, ROOT = TOY_FILES["prime"], bytes(range(32))
P192 = get_curve("P-192")


def with_verilator(test):
    return pytest.mark.slow(pytest.mark.needs("verilator")(test))


@pytest.mark.parametrize(
    ("curves", "options", "said"),
    [
        ("P-256,P-384", {"design": "balanced"}, "tiny"),
        ("P-256", {"design": "fast", "any_curve": 256}, "tiny"),
        ("P-256,B-163", {}, "B-163"),
        ("P-256,secp256r1", {}, "same curve"),
        ("P-256,P-384", {"cores": 2}, "cores"),
        ("P-256", {"cores": 2, "harden": True}, "cores"),
        ("P-256", {"any_curve": 100_000}, "any.curve"),
        ("P-256", {"word": 48}, "word"),
    ],
)
def test_what_no_such_core_can_have_is_refused(curves, options, said):
    with pytest.raises(InputError, match=said):
        Plan.of(curves, **{"design": "tiny"} | options)


def test_a_short_curve_takes_the_time_that_it_would_alone_but_for_its_operands():
    def computing(plan):
        breakdown = plan.program.entries[0].breakdown
        return sum(breakdown.values()) - breakdown["operands and results"]

    together = Plan.of("P-384,P-192", "tiny").per_curve[1]
    assert computing(together) == computing(Plan.of("P-192", "tiny"))


def test_a_loaded_curves_time_goes_by_its_size_alone():
    plan = Plan.of(PRIME, "tiny", operations="ecdsa", any_curve=256)
    names = "P-256", "brainpoolP256r1", "P-224", "P-192"
    p256, brainpool, p224, p192 = (plan.with_loaded(get_curve(name)).latencies for name in names)
    assert p256 == brainpool == p224
    assert p192["verify"] < p256["verify"]


def test_a_request_finds_its_curve_in_the_built_in_simulator():
    plan = Plan.of([PRIME, TRIAL_CURVE], "tiny", operations="double")
    rng, harness = Random(0), Harness(plan)
    for each in reversed(plan.per_curve):
        doubling = (job for job in random_jobs(each, 1, rng) if job.op)
        harness.put(on_curve(each, next(doubling)))


@with_verilator
@pytest.mark.parametrize(
    ("curves", "operations", "options", "bus"),
    [
        ([PRIME, TOY_EDWARDS], "sealed", {"harden": True}, "wishbone"),
        pytest.param(
            [PRIME, TOY_EDWARDS, TOY_MONTGOMERY],
            "all,sealed",
            {"any_curve": 64, "harden": True},
            "wishbone",
            marks=pytest.mark.benchmark,
        ),
        ([TRIAL_CURVE, PRIME], "ecdh,ecdsa,slots", {"any_curve": 128, "word": 64}, None),
        pytest.param(
            [PRIME, TOY_EDWARDS], "sealed,sha384", {}, "axi-stream", marks=pytest.mark.benchmark
        ),
        pytest.param([PRIME], "sealed", {"cores": 2}, None, marks=pytest.mark.benchmark),
    ],
    ids=["hardened", "everything", "wide words", "packets", "two processors"],
)
def test_no_answer_depends_on_the_curve_before_and_every_refusal_comes(
    curves, operations, options, bus
):
    plan, rng = Plan.of(curves, "tiny", operations=operations, **options), Random(1)
    mixed = [on_curve(each, job) for each in trial_plans(plan) for job in random_jobs(each, 2, rng)]
    rng.shuffle(mixed)
    with closing(open_bench(lambda: top_module(plan, bus), "verilator")) as bench:
        harness = Harness(plan, bench, bus)
        for job in (*choose_jobs(plan), *mixed):
            harness.put(job)
        for trial in choose_refusals(plan):
            harness.run_trial(trial)


@pytest.fixture(scope="module")
def sealed():
    operations = "public_key,ecdh,ecdsa,sealed,sha256,sha384,sha512"
    settings = {"backend": "verilator", "root_secret": ROOT, "word": 64, "any_curve": 192}
    with Simulator("P-256,Ed25519", "tiny", operations=operations, **settings) as core:
        yield core


@with_verilator
def test_python_reaches_every_curve_and_a_key_stays_on_its_own(sealed):
    sealed.clear()
    digest, ed, loaded = (
        hashlib.sha256(b"text").digest(),
        sealed.on("Ed25519"),
        sealed.on("Ed25519").on(P192),
    )
    public = ed.ed25519.generate_key(1)
    assert eddsa.is_signature(ed.curve, public, b"text", ed.ed25519.sign(Slot(1), b"text"))
    keys = {2: sealed, 3: loaded}
    for slot, device in keys.items():
        point = device.generate_key(slot)
        assert device.verify(point, digest, device.sign(Slot(slot), digest))
    assert [sealed.on(Slot(slot)).curve for slot in (1, 2, 3)] == [
        ed.curve,
        sealed.curve,
        P192,
    ]
    for slot, device in ((1, sealed), (2, loaded), (3, sealed)):
        with pytest.raises(RefusedError, match=f"slot {slot}"):
            device.sign(Slot(slot), digest)

    with pytest.raises(SlotOccupiedError, match="force"):
        sealed.on(TRIAL_CURVE)
    assert sealed.on(P192).public_key(Slot(3)) == point  # It is there, and is not loaded again.
    assert sealed.on(TRIAL_CURVE, force=True).public_key(1) == TRIAL_CURVE.generator
    with pytest.raises(RefusedError, match="curve"):
        loaded.public_key(5)
    with pytest.raises(RefusedError, match="slot 3"):
        sealed.on(P192).public_key(Slot(3))
    assert sealed.list_slots().keys() == {1, 2}


@with_verilator
def test_what_cannot_be_loaded_is_named(sealed):
    for curve, said in (("P-384", "192 bits"), (TOY_FILE, "prime Weierstrass")):
        with pytest.raises(InputError, match=said):
            sealed.on(curve)


@with_verilator
def test_a_named_curve_derives_the_key_of_its_own_core_and_a_loaded_one_another(sealed):
    sealed.clear()
    with Simulator(P192, operations="sealed", backend="verilator", root_secret=ROOT) as alone:
        assert sealed.on(P192, force=True).derive_key(1, "door") != alone.derive_key(1, "door")
    assert sealed.derive_key(2, "door") == model_key("P-256", "door")
    assert sealed.on("Ed25519").ed25519.derive_key(3, "door") == model_key("Ed25519", "door")


def model_key(curve, label):
    """What the reference of a core for that curve alone derives, which frozen keys hold in turn."""
    device = ModelDevice(curve)
    device.reference.root = root_number(ROOT)
    return (device.ed25519 if device.curve.raw_key_bytes else device).derive_key(1, label)


@with_verilator
@pytest.mark.parametrize("name", ["sha256", "sha384", "sha512"])
def test_any_curve_hashes_by_each_sha2(sealed, name):
    for device in (sealed, sealed.on("Ed25519")):
        for message in (b"", bytes(range(200))):
            assert device.hash(message, name) == hashlib.new(name, message).digest()


@with_verilator
def test_a_hardened_sealed_core_blinds_though_its_caller_gives_no_entropy():
    plan = Plan.of(PRIME, "tiny", operations="public_key,sealed", harden=True)
    with closing(open_core(plan, "verilator")) as bench:
        request = Request(5, op=Opcode.PUBLIC_KEY)
        assert run_request(bench, plan, request, noise=None).status is Status.NO_ENTROPY
        noise = Random(0).getrandbits(SEED_SAMPLES)
        found = run_request(bench, plan, request, noise=noise)
    assert (found.x, found.y) == plan.curve.multiply(5, plan.curve.generator)
