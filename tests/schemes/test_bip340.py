"""BIP 340, on a toy curve and on secp256k1."""

import csv
import json
from random import Random

import pytest

from c_driver import Key, Rig, sized, write_driver
from ecc_core import (
    DesignError,
    DeviceError,
    InputError,
    RefusedError,
    Signature,
    Simulator,
    Slot,
    Status,
    get_curve,
)
from ecc_core.designs.plan import Plan
from ecc_core.formats import keys
from ecc_core.model import bip340
from ecc_core.verify.harness import Harness
from ecc_core.verify.jobs import accepted_jobs
from ecc_core.verify.references.base import GOOD_NOISE, TRIAL_ROOT
from ecc_core.verify.refusals import directed_trials
from model_device import ModelDevice
from support import TOY_EDWARDS, TOY_FILES, TOY_K1_FILE

slow, on_verilator = pytest.mark.slow, pytest.mark.needs("verilator")

TOY, K1 = get_curve(TOY_K1_FILE), get_curve("secp256k1")
KEY, AUX, TEXT = b"\x12\x34", b"\xab\xcd", bytes(range(70))


def signature_of(message):
    return b"".join(n.to_bytes(2) for n in bip340.sign(TOY, 0x1234, message, 0xABCD))


def published(folder):
    with open(folder / "bip340-test-vectors.csv") as file:
        for _, *strings, verdict, _ in list(csv.reader(file))[1:]:
            yield *map(bytes.fromhex, strings), verdict == "TRUE"


def assert_published_vectors_pass(scheme, folder):
    cases = list(published(folder))
    assert len(cases) == 19
    for key, public, aux, message, signature, is_valid in cases:
        if key:
            assert scheme.public_key(key) == public
            assert scheme.sign(key, message, aux) == signature
        assert scheme.verify(public, message, signature) is is_valid


def test_the_model_passes_the_published_vectors(nist_vectors):
    assert_published_vectors_pass(ModelDevice(K1, "bip340").bip340, nist_vectors)


def test_a_core_signs_and_verifies_in_the_built_in_simulator():
    with Simulator(TOY, operations="bip340", backend="builtin") as core:
        scheme = core.bip340
        assert (signature := scheme.sign(KEY, b"hi", AUX)) == signature_of(b"hi")
        assert scheme.verify(bip340.public_key(TOY, 0x1234).to_bytes(2), b"hi", signature)


def test_a_key_for_it_has_no_other_use_and_no_other_key_serves_it():
    device = ModelDevice(TOY, "bip340,sealed")
    public = device.bip340.derive_key(1, "door")
    assert device.derive_key(2, "door").x != int.from_bytes(public)
    assert device.list_slots() == {1: "bip340", 2: "signing"}
    assert device.bip340.verify(public, TEXT, device.bip340.sign(Slot(1), TEXT))
    assert not device.can_sign(1)
    for refused, cause in (
        (lambda: device.sign(Slot(1), b"digest"), "not for signing"),
        (lambda: device.ecdh(Slot(1), TOY.generator), "not for that"),
        (lambda: device.bip340.sign(Slot(2), TEXT), "not for bip340"),
        (lambda: device.bip340.public_key(Slot(2)), "no key for BIP 340"),
    ):
        with pytest.raises(RefusedError, match=cause):
            refused()


def test_a_root_secret_gives_the_same_key_in_every_release():
    assert ModelDevice(K1, "bip340,sealed").bip340.derive_key(1, "door").hex() == (
        "100ade9e22b8c468fe56661bd69d9b4fb771be6091156adff9bbe70e5ed2bfb0"
    )


def test_a_core_without_it_is_not_asked_to_seal_such_a_key():
    device = ModelDevice(TOY, "sealed")  # This core would seal the key for agreement.
    for sealing in (device.bip340.seal_key, lambda *_: device.generate_key(1, use="bip340")):
        with pytest.raises(InputError, match="without `--operations bip340`"):
            sealing(1, KEY)
    assert device.list_slots() == {}


def test_bad_input_is_named():
    scheme = ModelDevice(K1, "bip340").bip340
    key = (3).to_bytes(32)
    for call, error, cause in (
        (lambda: scheme.sign(key[1:], b""), InputError, "32 bytes, not 31"),
        (lambda: scheme.sign(key, b"", b""), InputError, "aux on secp256k1 must be 32 bytes"),
        (lambda: scheme.sign(key, "text"), InputError, "must be bytes"),
        (lambda: scheme.sign(key, iter([b""])), InputError, "read twice"),
        (lambda: scheme.sign(bytes(32), b""), RefusedError, "not from 1 to n - 1"),
        (lambda: scheme.verify(key, b"", bytes(65)), InputError, "64 bytes, not 65"),
        (lambda: ModelDevice("P-256").bip340, InputError, "for secp256k1, not P-256"),
    ):
        with pytest.raises(error, match=cause):
            call()
    for curve in ("P-256", TOY_FILES["prime"], "B-163", TOY_EDWARDS):
        with pytest.raises(DesignError, match="BIP 340 is for secp256k1"):
            Plan.of(curve, operations="bip340")


def test_only_a_core_that_has_it_has_a_wider_op():
    widths = [Plan.of(TOY, operations=o).operations.op_bits for o in ("sealed", "bip340_verify")]
    assert widths == [5, 6]


@slow
@on_verilator
@pytest.mark.parametrize(
    "settings",
    [
        {"operations": "bip340,sealed,recover", "harden": True},
        {"operations": "bip340,slots", "design": "tiny"},
    ],
    ids=["hardened and sealed", "tiny"],
)
def test_random_requests_and_each_refusal(settings):
    harness = Harness(plan := Plan.of(TOY, **settings), "verilator")
    for seed in range(8):  # Both parities of the key's y and of the nonce's.
        harness.run_quickly(accepted_jobs(plan, Random(seed)))
    harness.run_quickly(harness.random_jobs(15))
    trials = directed_trials(plan)
    assert {
        "bip340_sign_again of another message",
        "bip340_verify whose R has an odd y",
        "bip340_verify whose R is infinity",
        "bip340_sign by a key for general",
    } <= {trial.topic for trial in trials}
    assert any("by a key that is erased" in trial.topic for trial in trials) == plan.seals
    for trial in trials:
        harness.run_trial(trial)
    if not plan.design.is_serial:  # The answers that are for the vault alone stay off the ports.
        harness.run([job for job in accepted_jobs(plan, Random(0)) if job.op >= 32], stalls=0.3)


@slow
@pytest.mark.needs("verilator")
def test_prove_shows_that_readings_which_differ_are_refused(cli):
    options = "--operations", "bip340,slots", "--bus", "wishbone"
    status, out, _ = cli("prove", "--curve", TOY_K1_FILE, *options)
    assert (status, "not decided" in out) == (0, False), out
    assert "bip340_sign_again answers only once both readings have been compared" in out
    assert "digests of a message's two readings differ is noticed" in out


@slow
@pytest.mark.needs("cc", "verilator")
def test_the_c_driver_has_it_with_sealed_keys(tmp_path):
    rig = Rig(write_driver(tmp_path), Plan.of(TOY, operations="bip340,sealed"))
    rig.noise, call = lambda: GOOD_NOISE, rig.call
    rig.bench.poke(root_secret=TRIAL_ROOT)
    assert call("init", None, None) == call("bip340_seal_key", 1, KEY) == 0
    public, right = bip340.public_key(TOY, 0x1234).to_bytes(2), signature_of(TEXT)
    for key in (Key(KEY, 0), Key(None, 1)):
        assert call("bip340_public_key", key, gives=2) == (0, public)
        assert call("bip340_sign", key, *sized(TEXT), AUX, gives=4) == (0, right)
    assert call("bip340_verify", public, *sized(TEXT), right) == 0
    assert call("bip340_verify", public, *sized(TEXT[1:]), right) == Status.BAD_SIGNATURE

    derived = ModelDevice(TOY, "bip340,sealed").bip340.derive_key(1, "door")
    assert call("bip340_derive_key", 2, *sized(b"door"), gives=2) == (0, derived)
    _, generated = call("bip340_generate_key", 3, gives=2)
    _, signature = call("bip340_sign", Key(None, 3), *sized(b""), None, gives=4)
    assert call("bip340_verify", generated, *sized(b""), signature) == 0
    assert call("seal_key", 4, KEY, 1) == 0
    assert call("list_slots", gives=16) == (0, bytes([0, 4, 4, 4, 3]).ljust(16, b"\0"))
    assert call("bip340_sign", Key(None, 4), *sized(b""), AUX, gives=4)[0] == Status.BAD_KEY
    assert call("bip340_public_key", Key(None, 4), gives=2)[0] == Status.BAD_KEY
    assert call("sign_sealed", 1, *sized(TEXT), 1, gives=4)[0] == Status.BAD_KEY
    assert not rig.errors


@pytest.fixture
def files(run, monkeypatch, tmp_path):
    """Keys on secp256k1, for commands that run on the model."""
    monkeypatch.setattr(
        "ecc_core.cli.options.Simulator",
        lambda curve, operations, **_: ModelDevice(curve, operations),
    )
    key = keys.Key(K1, 3, K1.multiply(3, K1.generator))
    (tmp_path / "key").write_bytes(keys.encode_private_key(key, der=False))
    (tmp_path / "pub").write_bytes(keys.encode_public_key(key, der=False))
    (tmp_path / "x").write_bytes(key.public.x.to_bytes(32))
    (tmp_path / "x.hex").write_bytes(f"\ufeff{key.public.x:X}\r\n".encode())
    (tmp_path / "x.xxd").write_text(f"{key.public.x >> 16:x}\n{key.public.x & 0xFFFF:x}\n")
    (tmp_path / "half").write_text(f"{key.public.x >> 128:x}")
    (tmp_path / "line").write_bytes(key.public.x.to_bytes(32) + b"\n")
    (tmp_path / "ed").write_bytes(
        keys.encode_private_key(keys.Key(get_curve("Ed25519"), bytes(32), None), der=False)
    )
    (tmp_path / "message").write_bytes(bytes(32))
    return tmp_path


def test_the_commands_sign_and_verify_with_each_form_of_key(run, cli, files):
    run("sign --scheme bip340 --key key message -o fixed --deterministic")
    assert (files / "fixed").read_bytes().hex().startswith("e907831f80848d10")  # The BIP's first.
    run("sign --scheme bip340 --key key message -o fresh")
    assert (files / "fresh").read_bytes() != (files / "fixed").read_bytes()
    for key in ("pub", "x", "x.hex", "x.xxd"):
        assert "is valid" in run(f"verify --scheme bip340 --key {key} --signature fresh message")
    run("sign --key key message -o ecdsa")
    for line, status, cause in (
        ("verify --scheme bip340 --key x --signature fresh pub", 1, "not valid"),
        ("verify --scheme bip340 --key x --signature ecdsa message", 2, "ECDSA signature in DER"),
        ("sign --scheme bip340 --key key message --digest -o out", 2, "--digest does not go"),
        ("verify --scheme bip340 --key half --signature fresh message", 2, "this has 16"),
        ("verify --scheme bip340 --key line --signature fresh message", 2, "a line end follows"),
        ("slot load 1 --key ed --sealed --use bip340", 2, "make one on secp256k1"),
        ("sign --scheme ed25519 --key key message -o out", 2, "does not go with a key on"),
    ):
        found, _, err = cli(*line.split())
        assert (found, cause in err) == (status, True), err


@pytest.fixture
def secp256k1():
    with Simulator(K1, operations="bip340,recover", backend="verilator") as core:
        yield core


@slow
@on_verilator
def test_secp256k1_passes_both_sets_of_vectors_and_agrees_with_libsecp256k1(
    secp256k1, nist_vectors
):
    coincurve, core, rng = pytest.importorskip("coincurve"), secp256k1, Random(0)
    assert_published_vectors_pass(core.bip340, nist_vectors)
    for _ in range(8):
        key, aux, message = (rng.randbytes(32) for _ in range(3))
        theirs = coincurve.PrivateKey(key)
        assert (signature := core.bip340.sign(key, message, aux)) == theirs.sign_schnorr(
            message, aux
        )
        assert core.bip340.verify(theirs.public_key_xonly.format(), message, signature)
        assert core.cycles <= 30_000
        recoverable = theirs.sign_recoverable(message, hasher=None)
        pair = Signature.from_raw(recoverable[:64], K1)
        assert core.recover(message, pair, recoverable[64]) == theirs.public_key.point()
        assert core.cycles <= 30_000
        assert core.recovery_id(theirs.public_key.point(), message, pair) == recoverable[64]

    vectors = json.loads((nist_vectors / "secp256k1-ecdsa-recovery.json").read_text())
    assert len(vectors["valid"]) == 400
    for case in vectors["valid"]:
        d, digest, raw = (bytes.fromhex(case[name]) for name in ("d", "m", "signature"))
        found = core.recover(digest, Signature.from_raw(raw, K1), case["recoveryId"])
        assert found == coincurve.PrivateKey(d).public_key.point()
    for case in (case for case in vectors["invalid"]["recover"] if len(case["m"]) == 64):
        pair = Signature.from_raw(bytes.fromhex(case["signature"]), K1)
        with pytest.raises(RefusedError):
            core.recover(bytes.fromhex(case["m"]), pair, case.get("recoveryId", 0))

    class Changing(list):
        def __iter__(self):
            self.append(b"more")
            return super().__iter__()

    with pytest.raises(DeviceError, match="changed between its two readings"):
        core.bip340.sign(key, Changing())
