"""Cores for X25519 and Ed25519, against the model."""

import hashlib
from contextlib import closing
from functools import cache
from itertools import product
from random import Random

import pytest

from ecc_core import (
    DesignError,
    DeviceError,
    InputError,
    NotOnCurveError,
    Opcode,
    Point,
    PrimeField,
    RefusedError,
    Simulator,
    Slot,
    Status,
    get_curve,
)
from ecc_core.benchmark import curves_25519 as benchmark
from ecc_core.benchmark.targets import CYCLES_25519
from ecc_core.designs.plan import Plan
from ecc_core.measure.cycles import counted_operations
from ecc_core.model import eddsa, xdh
from ecc_core.model.edwards_curve import EdwardsCurve
from ecc_core.protocol.codes import REPLACE, Flag
from ecc_core.protocol.schema import Request
from ecc_core.sim.requests import run_request
from ecc_core.sim.simulator import open_core
from ecc_core.verify.harness import Harness
from ecc_core.verify.jobs import accepted_jobs, edge_jobs
from ecc_core.verify.references.base import reading_jobs
from model_device import ModelDevice
from support import ROOT, TOY_EDWARDS, TOY_MONTGOMERY

on_verilator = pytest.mark.needs("verilator")
slow = pytest.mark.slow

BYTES = range(256)
EDWARDS = get_curve(TOY_EDWARDS)
# Its cofactor is 4, its square roots take ten passes, and b is not 1 in its Montgomery form.
OTHER = EdwardsCurve(PrimeField(113), a=-1, b=5, generator=Point(1, 13), order=31)
ORDER_8 = 0x7A03AC9277FDC74EC6CC392CFA53202A0F67100D760B3CBA4FD84D3D706A17C7  # such a point's y
BOTH = "public_key,ecdh,sign,verify"


@cache
def toy_plan():
    return Plan.of(EDWARDS, operations="all,sealed")


@pytest.fixture
def ask():
    """Put requests to a toy core that has just been reset, and give the last response."""
    with closing(open_core(toy_plan(), "verilator")) as bench:
        yield lambda *jobs: [run_request(bench, toy_plan(), job) for job in jobs][-1]


def first(message, **members):
    return reading_jobs(Opcode.SIGN, message, 64, **{"k": 7} | members)


def again(message, size=64):
    return reading_jobs(Opcode.SIGN_AGAIN, message, size)


def test_both_schemes_and_the_hash_in_the_built_in_simulator():
    key, message = b"\x32", b"hello"
    with Simulator(EDWARDS, operations="ecdh,sign,slots", backend="builtin") as core:
        assert core.hash(message) == hashlib.sha512(message).digest()
        assert core.ed25519.sign(key, message) == eddsa.sign(EDWARDS, key, message)
        assert core.x25519.ecdh(key, b"\x05") == xdh.agree(EDWARDS.montgomery, key, b"\x05")


@slow
def test_a_slots_x25519_public_key_if_an_edwards_field_has_whole_bytes():
    curve, key = get_curve(ROOT / "tests" / "edwards_24.toml"), b"\x08\x01\x02"
    with Simulator(curve, operations="public_key,ecdh,slots", backend="builtin") as core:
        core.x25519.load_key(1, key)
        public = core._ask("public_key", Slot(1)).x.to_bytes(3, "little")
    assert public == xdh.agree(curve.montgomery, key, xdh.base_string(curve.montgomery))


def test_x25519_keeps_every_byte_of_its_key_if_an_edwards_field_has_whole_bytes():
    curve, peer = get_curve(ROOT / "tests" / "edwards_24.toml"), b"\x09\0\0"
    keys = b"\x08\x01\x02", b"\xf8\x01\x02"
    with Simulator(curve, operations="ecdh", backend="builtin") as core:
        agreed = [core.x25519.ecdh(key, peer) for key in keys]
    assert agreed == [xdh.agree(curve.montgomery, key, peer) for key in keys]
    assert agreed[0] != agreed[1]


@slow
@on_verilator
def test_every_point_and_scalar_on_a_montgomery_curve():
    """With every string as a peer's key: of small order, on the twist, from p up, or too long."""
    harness = Harness(Plan.of(TOY_MONTGOMERY, operations="public_key,ecdh"), "verilator")
    harness.run_quickly((k, *point) for k, point in product(BYTES, harness.plan.curve.points()))
    harness.run_quickly(Request(k, op=Opcode.PUBLIC_KEY) for k in BYTES)
    # These keys give every clamped scalar, with the bits that clamping drops all clear and all set.
    keys = [k | dropped for k in range(0, 64, 8) for dropped in (0, 0b11000111)]
    harness.run_quickly(Request(k, u, op=Opcode.ECDH) for k, u in product(keys, BYTES))


@slow
@on_verilator
def test_every_point_and_scalar_on_an_edwards_curve():
    harness = Harness(Plan.of(EDWARDS), "verilator")
    harness.run_quickly((k, *point) for k, point in product(BYTES, [(0, 1), *EDWARDS.points()]))


@slow
@on_verilator
def test_every_key_signs_and_every_string_is_tried_as_a_public_key_and_as_r_and_s():
    harness, rng, verdicts = Harness(toy_plan(), "verilator"), Random(0), set()
    for n in BYTES:
        harness.run_quickly([Request(n, op=Opcode.PUBLIC_KEY), *first(b"m", k=n), *again(b"m")])
        pairs = ((rng.randrange(256), rng.randrange(EDWARDS.order)) for _ in range(2000))
        good = (p for p in pairs if eddsa.is_signature(EDWARDS, bytes([n]), b"m", bytes(p)))
        r, s = next(good, (1, 0)) if EDWARDS.decode(bytes([n])) else (1, 0)
        for x2, y2 in ((r, s), (r ^ 128, s), (r, s + EDWARDS.order), (n, s), (r, n)):
            (job,) = reading_jobs(Opcode.VERIFY, b"m", 64, x=n, x2=x2, y2=y2)
            harness.run_quickly([job])
            verdicts.add(harness.reference.answer(job)[0])
    assert verdicts == {Status.POINT, Status.BAD_SIGNATURE, Status.NOT_ON_CURVE, Status.WRONG_ORDER}


@slow
@on_verilator
@pytest.mark.parametrize(
    ("curve", "design", "settings"),
    [
        (EDWARDS, "balanced", {"operations": "all,sealed"}),
        (OTHER, "fast", {"operations": "all,sealed", "harden": True}),
        (EDWARDS, "tiny", {"operations": "all"}),
        (OTHER, "compact", {"operations": "public_key,verify"}),
        (OTHER.montgomery, "compact", {"operations": "sealed", "harden": True}),
        (EDWARDS.montgomery, "balanced", {"operations": "all", "cores": 2}),
    ],
)
def test_random_requests_with_stalls_and_resets(curve, design, settings):
    harness = Harness(Plan.of(curve, design, **settings), "verilator")
    accepted = accepted_jobs(harness.plan, harness.rng)
    harness.run_quickly([*edge_jobs(harness.plan), *accepted, *harness.random_jobs(25)])
    harness.run(accepted[-6:], stalls=0.3)
    for job in accepted[-4:]:
        harness.submit(job)
        for _ in range(harness.rng.randrange(400)):
            harness.cycle()
        harness.cycle(reset=True)
        harness.run_quickly(accepted[-4:])


@on_verilator
def test_a_second_reading_that_differs_in_any_way_gives_no_s(ask):
    message = bytes(range(150))
    s = eddsa.sign(EDWARDS, b"\7", message)[1]
    assert ask(*first(message), *again(message, size=37))[:2] == (Status.POINT, s)
    flipped = (message[:at] + bytes([message[at] ^ 1]) + message[at + 1 :] for at in (0, 64, 149))
    for other in (*flipped, message[:-1], message + b"\0", b""):
        assert ask(*first(message), *again(other))[:3] == (Status.BAD_DATA, 0, 0)
        assert ask(*again(message)).status is Status.BAD_DATA  # There is no second try.


@on_verilator
def test_a_nonce_serves_once_and_its_hash_cannot_be_taken_over(ask):
    assert ask(*again(b"")).status is Status.BAD_DATA
    assert ask(*first(b""), *again(b""), *again(b"")).status is Status.BAD_DATA
    for op in (Opcode.HASH, Opcode.SIGN_AGAIN, Opcode.VERIFY):
        begun, ended = first(bytes(65))[0], Request(op=op, flags=Flag.CONTINUES)
        response = ask(begun, ended)
        assert (response.status, response.x, response.digest) == (Status.BAD_DATA, 0, 0)
    for op in (Opcode.HASH, Opcode.PUBLIC_KEY, Opcode.VERIFY, Opcode.CLEAR):
        assert ask(*first(b""), Request(9, op=op), *again(b"")).status is Status.BAD_DATA


@on_verilator
def test_a_refused_piece_ends_its_message(ask):
    for op in (Opcode.HASH, Opcode.SIGN, Opcode.VERIFY):
        begun, middle, last = reading_jobs(op, b"abc", 1)
        for bad in (middle._replace(length=65), begun._replace(length=65), begun._replace(slot=9)):
            assert ask(begun, bad).status
            assert ask(last).status is Status.BAD_DATA


def test_a_slots_key_is_not_replaced_by_one_that_the_core_could_not_use():
    core = ModelDevice(EDWARDS, "generate_key")
    public = core.ed25519.generate_key(1)
    with pytest.raises(InputError, match="--operations ecdh"):
        core.x25519.generate_key(1)
    assert core.ed25519.public_key(Slot(1)) == public


def test_asking_what_a_slot_holds_leaves_a_message_open():
    core = ModelDevice(EDWARDS, "slots,sign")
    slots = core.ed25519.load_key(1, b"\7"), core.ed25519.load_key(2, b"\x55")

    class Asking(list):
        def __iter__(self):
            yield bytes(65)
            assert core.can_sign(slots[1])

    assert core.ed25519.sign(slots[0], Asking()) == eddsa.sign(EDWARDS, b"\7", bytes(65))


@pytest.mark.parametrize("interloper", ["verify", "sign", "hash"])
def test_a_host_whose_message_is_interrupted_gets_an_error_and_not_anothers_result(interloper):
    core, text = ModelDevice("Ed25519", "public_key,sign,verify"), bytes(130)
    key = bytes(range(32))
    public, signature = core.ed25519.public_key(key), core.ed25519.sign(key, text)

    def unfinished():
        yield text[:129]
        raise TimeoutError

    class Unfinished(list):
        def __iter__(self):
            return unfinished()

    def interrupted():
        yield b"forged" * 22
        with pytest.raises(TimeoutError):
            {
                "verify": lambda: core.ed25519.verify(public, unfinished(), signature),
                "sign": lambda: core.ed25519.sign(key, Unfinished()),
                "hash": lambda: core.hash(unfinished()),
            }[interloper]()

    with pytest.raises(DeviceError, match="dropped the message"):
        core.ed25519.verify(public, interrupted(), signature)


@on_verilator
def test_requests_that_leave_the_hash_alone_may_come_between_the_readings(ask):
    between = Request(5, *EDWARDS.generator), Request(5, 9, op=Opcode.ECDH)
    between += (Request(9, op=Opcode.LOAD_SIGNING_KEY, slot=3, infinity=REPLACE),)
    between += (Request(op=Opcode.PROBE, slot=2),)
    signed = ask(Request(7, op=Opcode.LOAD_SIGNING_KEY, slot=1), *first(b"m", k=0, slot=1))
    assert ask(*between).status is Status.BAD_KEY
    assert bytes([signed.x, ask(*again(b"m")).x]) == eddsa.sign(EDWARDS, b"\7", b"m")


@on_verilator
def test_replacing_the_key_between_the_readings_ends_the_signature(ask):
    load = Request(7, op=Opcode.LOAD_SIGNING_KEY, slot=1, infinity=REPLACE)
    assert ask(load, *first(b"m", k=0, slot=1)).status is Status.POINT
    assert ask(load._replace(k=9), *again(b"m"))[:2] == (Status.BAD_DATA, 0)


@on_verilator
def test_the_time_depends_on_a_messages_length_alone(ask):
    rng, times = Random(0), set()
    for _ in range(8):
        message, key = rng.randbytes(100), rng.randrange(256)
        times.add(tuple(ask(job).cycles for job in (*first(message, k=key), *again(message))))
    assert len(times) == 1


@on_verilator
def test_a_sealed_key_belongs_to_one_scheme(ask):
    for slot, flags in ((1, Flag.SIGNING), (2, 0)):
        ask(Request(0x2A, op=Opcode.SEAL_KEY, slot=slot, flags=flags))
    public = [bytes([ask(Request(op=Opcode.PUBLIC_KEY, slot=slot)).x]) for slot in (1, 2)]
    agreed = xdh.agree(EDWARDS.montgomery, b"\x2a", xdh.base_string(EDWARDS.montgomery))
    assert public == [eddsa.public_key(EDWARDS, b"\x2a"), agreed]
    assert ask(Request(x=9, op=Opcode.ECDH, slot=1))[:2] == (Status.BAD_KEY, 0)
    assert ask(*first(b"", slot=2))[:2] == (Status.BAD_KEY, 0)
    assert ask(Request(x=9, op=Opcode.ECDH, slot=3)).status is Status.BAD_KEY
    assert (
        ask(Request(0, 9, op=Opcode.ECDH)).status is Status.POINT
    )  # That is a key like any other.


@slow
@on_verilator
def test_the_real_curves_pass_their_vectors_and_edges_in_their_cycles(nist_vectors):
    p, order, key = 2**255 - 19, get_curve("Ed25519").order, bytes(range(32))

    def string(*numbers):
        return b"".join(number.to_bytes(32, "little") for number in numbers)

    with Simulator("Ed25519", operations=BOTH, backend="verilator") as core:
        assert benchmark.passed_on(core, nist_vectors) == (3, 9)
        x, ed = core.x25519, core.ed25519
        assert {x.ecdh(key, string(u)) for u in (9, 9 + p, 9 + 2**255)} == {x.public_key(key)}
        for u in (0, 1, p - 1, p, p + 1):
            with pytest.raises(RefusedError, match="all zeros"):
                x.ecdh(key, string(u))
        public, signature = ed.public_key(key), ed.sign(key, b"")
        s = int.from_bytes(signature[32:], "little")
        assert ed.verify(public, b"", signature)
        assert not ed.verify(public, b"", signature[:32] + string(s + order))
        # Each has small order, and the first is what blank fuses hold.
        for small in (0, 2**255, 1, p - 1, ORDER_8, ORDER_8 + 2**255, p - ORDER_8):
            with pytest.raises(RefusedError, match="small order"):
                ed.verify(string(small), b"", bytes(64))
        for public in (1 + p, 1 + 2**255, 2):
            with pytest.raises(NotOnCurveError):
                ed.verify(string(public), b"", string(1, 0))
    counted = counted_operations(Plan.of("Ed25519", operations=BOTH))
    assert all(counted[name] <= most for name, most in CYCLES_25519.items())


@pytest.mark.parametrize(
    "operations",
    ["slots,ecdh", *(pytest.param(o, marks=slow) for o in ("slots,public_key", "all"))],
)
def test_an_edwards_cores_slots_are_counted_whatever_they_serve(operations):
    plan = Plan.of(TOY_EDWARDS, "compact", operations=operations)
    expected = set(plan.operations.names) - {"sign_again"}
    assert set(counted_operations(plan)) == expected


@slow
@on_verilator
def test_a_sealed_cores_operations_are_all_counted():
    plan = Plan.of(OTHER.montgomery, "compact", operations="sealed", harden=True)
    assert set(counted_operations(plan)) == set(plan.operations.names)


@pytest.mark.parametrize(
    ("curve", "settings", "message"),
    [
        ("X25519", {"operations": "sign"}, "A core for Ed25519 signs"),
        ("X25519", {"operations": "sealed,verify"}, "only agrees keys"),
        ("Ed25519", {"operations": "decompress"}, "for Weierstrass curves"),
        ("Ed25519", {"design": "jacobian"}, "choose balanced, fast, throughput, compact or tiny"),
        ("X25519", {"design": ROOT / "examples" / "own_design.py"}, "not for prime curves"),
        ("P-256", {"operations": "sign_again"}, "Ed25519"),
    ],
)
def test_what_a_core_cannot_have(curve, settings, message):
    with pytest.raises(DesignError, match=message):
        Plan.of(curve, **settings)


def test_a_device_takes_bytes_and_names_what_is_wrong():
    core, key = ModelDevice("Ed25519", "sealed,verify"), bytes(range(32))
    x, ed = core.x25519, core.ed25519
    assert x.ecdh(x.seal_key(1, key), x.generate_key(2)) == x.ecdh(Slot(2), x.public_key(key))
    public = ed.derive_key(3, "label")
    assert ed.verify(public, iter([b"in pie", b"ces"]), ed.sign(Slot(3), [b"in ", b"pieces"]))

    class Changing(list):
        def __iter__(self):
            self.append(b"more")
            return super().__iter__()

    for error, message, call in [
        (DeviceError, "has changed", lambda: ed.sign(key, Changing())),
        (InputError, "read twice", lambda: ed.sign(key, iter([b""]))),
        (InputError, "must be bytes", lambda: ed.sign(key, "text")),
        (InputError, "32 bytes, not 31", lambda: ed.sign(key[1:], b"")),
        (InputError, "32 bytes, not int", lambda: x.public_key(5)),
        (InputError, "64 bytes, not 32", lambda: ed.verify(public, b"", key)),
        (RefusedError, "holds no Ed25519 key", lambda: ed.public_key(Slot(1))),
        (RefusedError, "holds no X25519 key", lambda: x.ecdh(Slot(3), key)),
        (RefusedError, "all zeros", lambda: x.load_key(1, bytes(32))),
        (InputError, "ed25519.sign", lambda: core.sign(5, key)),
        (InputError, "for Weierstrass curves", lambda: core.validate((0, 1))),
        (InputError, "not X25519", lambda: ModelDevice("P-256").x25519),
    ]:
        with pytest.raises(error, match=message):
            call()
