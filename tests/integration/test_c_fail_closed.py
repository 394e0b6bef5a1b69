"""Whatever befalls the core or its bus, a call of the C driver gives its own result or an error."""

import ctypes
import hashlib
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import pytest

from c_driver import (
    CUT_SHORT,
    IN_USE,
    NOT_FOUND,
    REPLACE,
    TIMEOUT,
    Handle,
    Key,
    Rig,
    new_handle,
    octets,
    sized,
    write_driver,
)
from ecc_core import Opcode, Status, get_curve
from ecc_core.designs.plan import Plan
from ecc_core.gateware.bus import register_map as rm
from ecc_core.model import eddsa, xdh
from ecc_core.model.ecdsa import is_signature, order_bytes
from ecc_core.model.encoding import coordinate_bytes
from ecc_core.verify.references.base import GOOD_NOISE, TRIAL_ROOT
from model_device import ModelDevice
from support import CURVE, KEY, ROOT, TOY_K1_FILE

pytestmark = [pytest.mark.slow, pytest.mark.needs("cc", "verilator")]

EDWARDS = get_curve(ROOT / "tests" / "edwards_24.toml")
TOY_K1 = get_curve(TOY_K1_FILE)
SIZE, ORDER_SIZE, N, G = coordinate_bytes(CURVE), order_bytes(CURVE), CURVE.order, CURVE.generator
PRIVATE, PUBLIC = octets(ORDER_SIZE, KEY.private), octets(SIZE, *KEY.public)
DIGEST, TEXT, SEED = hashlib.sha256(b"signed").digest(), bytes(range(70)), b"seed"
ED_PUBLIC, ED_SIGNATURE = eddsa.public_key(EDWARDS, SEED), eddsa.sign(EDWARDS, SEED, TEXT)
SIGNATURE = ModelDevice(CURVE).sign(KEY.private, DIGEST).to_raw(CURVE)
ONES = 0xFFFF_FFFF

CORES = {
    "balanced": (CURVE, "balanced", {"operations": "all,sealed"}),
    "tiny": (CURVE, "tiny", {"operations": "public_key,ecdh,ecdsa"}),
    "several": (CURVE, "balanced", {"operations": "public_key,ecdh,ecdsa,slots", "cores": 2}),
    "edwards": (EDWARDS, "balanced", {"operations": "all,sealed"}),
    "bitcoin": (TOY_K1, "balanced", {"operations": "bip340,recover"}),
}


def forged_for_zero():
    """With u1 = 0, any multiple of the public key gives a signature of the digest 0."""
    r = CURVE.multiply(5, KEY.public).x % N
    signature = r, r * pow(5, -1, N) % N
    assert is_signature(CURVE, KEY.public, 0, signature)
    return octets(ORDER_SIZE, *signature)


FORGED = forged_for_zero()


class Call(NamedTuple):
    op: Opcode
    function: str
    arguments: tuple = ()
    gives: int = 0
    finish: str = ""
    """What takes its result after ``ECC_TIMEOUT``."""
    prepare: Callable = lambda rig: 0
    status: int = 0

    def __call__(self, rig):
        outcome = rig.call(self.function, *self.arguments, gives=self.gives)
        return outcome if self.gives else (outcome, b"")


def calls_on_numbers():
    key, slot, g, point = Key(PRIVATE, 0), Key(None, 1), octets(SIZE, *G), 2 * SIZE
    digest, pair, off_curve = sized(DIGEST), 2 * ORDER_SIZE, octets(SIZE, G.x, G.y ^ 1)

    def loading(signing):
        return lambda rig: rig.call("load_key", 1 | REPLACE, PRIVATE, signing)

    def emptying(rig):
        return rig.call("erase_slot", 1)

    return [
        Call(
            Opcode.VERIFY,
            "verify",
            (PUBLIC, *digest, FORGED),
            0,
            "finish",
            status=Status.BAD_SIGNATURE,
        ),
        Call(Opcode.VERIFY, "verify", (PUBLIC, *digest, SIGNATURE), 0, "finish"),
        Call(Opcode.MULTIPLY, "multiply", (PRIVATE, g), point, "finish_point"),
        Call(Opcode.PUBLIC_KEY, "public_key", (key,), point, "finish_point"),
        Call(Opcode.ECDH, "ecdh", (key, PUBLIC, 0), SIZE, "finish_coordinate"),
        Call(Opcode.SIGN, "sign", (key, *digest, PRIVATE), pair, "finish_signature"),
        Call(Opcode.VALIDATE, "validate", (off_curve,), 0, "finish", status=Status.NOT_ON_CURVE),
        *(
            Call(Opcode.ADD, name, (PUBLIC, g), point, "finish_point")
            for name in ("add", "subtract")
        ),
        Call(Opcode.DOUBLE, "double", (g,), point, "finish_point"),
        Call(Opcode.DECOMPRESS, "decompress", (g, 1), point, "finish_point"),
        Call(Opcode.EMBED, "embed", (octets(SIZE, 0x2345_6789),), point, "finish_point"),
        Call(Opcode.EXTRACT, "extract", (g,), SIZE, "finish_coordinate"),
        Call(Opcode.ENCRYPT, "encrypt", (PRIVATE, PUBLIC, g), point, "finish_point"),
        Call(Opcode.DECRYPT, "decrypt", (key, PUBLIC, g), point, "finish_point"),
        Call(Opcode.LOAD_KEY, "ecdh", (slot, g, 0), SIZE, "finish_coordinate", loading(0)),
        Call(Opcode.LOAD_KEY, "load_key", (1, PRIVATE, 0), 0, "finish", emptying),
        Call(Opcode.LOAD_KEY, "erase_slot", (1,), 0, "finish", loading(0)),
        Call(Opcode.LOAD_KEY, "clear", (), 0, "finish"),
        Call(Opcode.HASH, "hash", sized(2 * TEXT), 32),  # Its middle pieces take the quick loop.
        Call(Opcode.SEED, "seed", (), 0, "finish"),
        Call(Opcode.SEED, "seal_key", (1, PRIVATE, 1), 0, "finish", emptying),
        Call(
            Opcode.SEED,
            "generate_key",
            (1, 1),
            point,
            "finish_point",
            lambda rig: rig.call("clear"),
        ),
        Call(Opcode.SEED, "derive_key", (1, *digest, 1), point, "finish_point", emptying),
        Call(Opcode.SEED, "sign_sealed", (1, *digest, 1), pair, "finish_signature", loading(1)),
    ]


def calls_on_strings():
    key, text, forged = Key(SEED, 0), sized(TEXT), ED_SIGNATURE[:4] + bytes(4)

    def loading(rig):
        return rig.call("25519_load_key", 1 | REPLACE, SEED, 1)

    def emptying(rig):
        return rig.call("clear")

    peer = xdh.base_string(EDWARDS.montgomery) + b"\0"
    return [
        Call(
            Opcode.VERIFY,
            "ed25519_verify",
            (ED_PUBLIC, *text, forged),
            0,
            "finish",
            status=Status.BAD_SIGNATURE,
        ),
        Call(Opcode.VERIFY, "ed25519_verify", (ED_PUBLIC, *text, ED_SIGNATURE), 0, "finish"),
        Call(Opcode.SIGN, "ed25519_sign", (key, *sized(b"short")), 8),
        Call(Opcode.PUBLIC_KEY, "ed25519_public_key", (Key(None, 1),), 4, prepare=loading),
        Call(Opcode.ECDH, "x25519", (key, peer), 4, "finish_x25519"),
        Call(Opcode.SEED, "25519_generate_key", (1, 1), 4, prepare=emptying),
        Call(Opcode.SEED, "25519_derive_key", (1, *sized(b"label"), 0), 4, prepare=emptying),
    ]


def calls_for_bitcoin():
    model, key, short = ModelDevice(TOY_K1, "sign,bip340"), b"\x12\x34", sized(b"short")
    public, signature = model.bip340.public_key(key), model.bip340.sign(key, b"short", key)
    ecdsa = *sized(DIGEST), model.sign(0x1234, DIGEST).to_raw(TOY_K1)
    forged = public, *sized(b"other"), signature
    return [
        Call(
            Opcode.BIP340_VERIFY, "bip340_verify", forged, 0, "finish", status=Status.BAD_SIGNATURE
        ),
        Call(Opcode.BIP340_VERIFY, "bip340_verify", (public, *short, signature), 0, "finish"),
        Call(Opcode.BIP340_SIGN, "bip340_sign", (Key(key, 0), *short, key), 4),
        Call(Opcode.RECOVER, "recover", (*ecdsa, 0), 4, "finish_point"),
        Call(Opcode.RECOVER, "recovery_id", (octets(2, *model.public_key(0x1234)), *ecdsa), 4),
    ]


class Bench(Rig):
    """Counts the driver's transfers. Before each read of STATUS, the core is left to fall idle."""

    def __init__(self, folder, name):
        curve, design, settings = CORES[name]
        super().__init__(write_driver(folder), Plan.of(curve, design, **settings))
        every = {EDWARDS: calls_on_strings, TOY_K1: calls_for_bitcoin}.get(
            curve, calls_on_numbers
        )()
        self.calls = [call for call in every if call.op in self.plan.operations.by_code]
        self.bus = self._disturbed
        self.disturb()
        if self.plan.seals:
            self.noise = lambda: GOOD_NOISE
            self.bench.poke(root_secret=TRIAL_ROOT)

    def disturb(self, *, reset_at=None, stuck=(), level=0, busy_at=None):
        """``reset_at`` and ``stuck`` count transfers, and ``busy_at`` the reads of STATUS."""
        self.transfers = self.waits = 0
        self._reset_at, self._stuck, self._level, self._busy_at = reset_at, stuck, level, busy_at

    def reset(self):
        self.bench.poke(rst=1)
        self.bench.run()
        self.bench.poke(rst=0)

    def fall_idle(self):
        steps = (min(8 << n, 20_000) for n in count())
        while self.transfer(rm.STATUS.address) & 1:
            self.bench.run(next(steps))

    def prepare(self, call):
        self.disturb()
        assert self.call("init", None, None) == call.prepare(self) == 0
        self.disturb()

    def _disturbed(self, offset, value):
        if self.transfers == self._reset_at:
            self.reset()
        is_stuck, self.transfers = self.transfers in self._stuck, self.transfers + 1
        if (offset, value) == (rm.STATUS.address, None):
            is_late, self.waits = self.waits == self._busy_at, self.waits + 1
            if is_late:
                return self.transfer(offset) & ~0xF02 | 1
            self.fall_idle()
        reply = self.transfer(offset, value)
        return self._level if is_stuck else reply


@pytest.fixture(scope="module")
def benches(tmp_path_factory):
    made = {}

    def bench(name):
        if name not in made:
            made[name] = Bench(tmp_path_factory.mktemp(name), name)
        made[name].disturb()
        assert made[name].call("init", None, None) == 0
        return made[name]

    return bench


def undisturbed(rig, call):
    """The call's outcome, its transfers and its waits."""
    rig.prepare(call)
    outcome = call(rig)
    assert outcome[0] == call.status, call.function
    return outcome, rig.transfers, rig.waits


def is_closed(outcome, right):
    """It is the right one; or an error, with nothing written."""
    return outcome == right or (outcome[0] != 0 and not any(outcome[1]))


@pytest.mark.parametrize("name", CORES)
def test_a_reset_before_any_transfer_and_a_bus_that_sticks(benches, name):
    rig = benches(name)
    for call in rig.calls:
        right, transfers, _ = undisturbed(rig, call)
        failures = 0
        for at in range(transfers):
            ways = [{"reset_at": at}]
            if at % 2 == transfers % 2 or transfers - at < 16:  # The reads are mostly at the end.
                lengths = range(at, at + 1), range(at, at + 4), range(at, 10**6)
                ways += [
                    {"stuck": lengths[(at + i) % 3], "level": v} for i, v in enumerate((0, ONES))
                ]
                ways += [
                    {"stuck": lengths[0], "level": v} for v in (0, ONES) if transfers - at < 16
                ]
            for way in ways:
                rig.prepare(call)
                rig.disturb(**way)
                outcome = call(rig)
                assert is_closed(outcome, right), (call.function, way, outcome)
                failures += outcome != right
        assert failures >= transfers // 2, "the faults did no harm, so they show nothing"


@pytest.mark.parametrize("name", CORES)
def test_a_time_limit_at_any_wait_leaves_this_calls_result_or_none(benches, name):
    rig = benches(name)
    finishes = {"finish": 0, "finish_point": 2 * SIZE, "finish_coordinate": SIZE}
    finishes |= {"finish_signature": 2 * ORDER_SIZE, "finish_x25519": 4}
    earlier = rig.calls[1]  # A good signature, whose verdict is left waiting.
    *_, earlier_waits = undisturbed(rig, earlier)
    for call in rig.calls:
        right, _, waits = undisturbed(rig, call)
        for at in range(waits):
            rig.prepare(call)
            Handle.from_buffer(rig.core).limit = 1
            rig.disturb(busy_at=earlier_waits - 1)
            assert earlier(rig)[0] == TIMEOUT
            rig.disturb(busy_at=at)
            status, _ = call(rig)
            rig.disturb()
            is_last = at == waits - 1 and call.finish
            assert status == (TIMEOUT if is_last else CUT_SHORT), (call.function, at)
            for finish in sorted(finishes, key=lambda f: (f == "finish", f != call.finish)):
                size = call.gives if finish == call.finish else finishes[finish]
                outcome = Call(call.op, finish, gives=size)(rig)
                assert outcome == right if is_last and finish == call.finish else outcome[0] < 0


@pytest.mark.parametrize("name", CORES)
def test_a_disturbed_init_finds_the_true_sizes_or_no_core(benches, name):
    rig = benches(name)

    def found():
        handle = Handle.from_buffer(rig.core)
        return [getattr(handle, field) for field, _ in Handle._fields_]

    rig.disturb()
    assert rig.call("init", None, None) == 0
    right, transfers = found(), rig.transfers
    for at in range(transfers):
        spans = (range(at, end) for end in (at + 1, at + 3, at + 7, 10**6))
        for way in (
            {"reset_at": at},
            *({"stuck": s, "level": v} for s in spans for v in (0, ONES)),
        ):
            rig.disturb(**way)
            assert rig.call("init", None, None) or found() == right, way


def test_a_list_of_slots_is_not_cut_short_by_a_reset(benches):
    rig = benches("several")

    def loading(rig):
        return rig.call("load_key", 2 | REPLACE, PRIVATE, 0) or rig.call(
            "load_key", 14 | REPLACE, PRIVATE, 0
        )

    call = Call(Opcode.LOAD_KEY, "list_slots", (), 16, prepare=loading)
    right, transfers, _ = undisturbed(rig, call)
    assert right == (0, bytes(n in (2, 14) for n in range(16)))
    for at in range(transfers):
        rig.prepare(call)
        rig.disturb(reset_at=at)
        assert is_closed(outcome := call(rig), right) or outcome == (0, bytes(16))


@pytest.mark.parametrize("name", ["balanced", "tiny", "several"])
def test_a_result_goes_only_to_its_own_caller_and_kind_of_finish(benches, name):
    rig, other, good = benches(name), new_handle(), (PUBLIC, *sized(DIGEST), SIGNATURE)
    call = rig.call
    assert call("init", None, None, core=other) == 0
    assert call("start_verify", PUBLIC, *sized(b"other"), SIGNATURE) == 0
    assert call("start_verify", *good, core=other) == 0
    assert (call("finish"), call("finish", core=other)) == (NOT_FOUND, 0)

    assert call("start_public_key", Key(PRIVATE, 0)) == 0
    assert call("finish_coordinate", gives=SIZE) == (NOT_FOUND, bytes(SIZE))
    assert (call("finish"), call("is_done")) == (NOT_FOUND, 0)

    # A call that fails before it reaches the core must not inherit a verdict either.
    for failing in (("start_verify", PUBLIC, *sized(b""), SIGNATURE), ("start_x25519", Key(), b"")):
        assert (call("start_verify", *good), call(*failing) != 0) == (0, True)
        assert call("finish") == NOT_FOUND

    # Nor does a command with no ticket, from a program that knows none, pass for this caller's.
    assert call("start_validate" if name == "balanced" else "start_verify", *good) == 0
    rig.fall_idle()
    rig.transfer(rm.COMMAND.address, Opcode.MULTIPLY)
    assert call("finish") == NOT_FOUND

    assert call("start_verify", *good) == 0
    rig.reset()
    rig.fall_idle()
    assert (call("is_done"), call("finish")) == (1, NOT_FOUND)


def test_an_empty_digest_is_refused(benches):
    call, empty = benches("balanced").call, sized(b"")
    assert call("load_key", 1 | REPLACE, PRIVATE, 1) == 0
    assert call("verify", PUBLIC, *sized(bytes(32)), FORGED) == 0
    assert call("verify", PUBLIC, *empty, FORGED) == Status.BAD_DATA
    assert call("sign", Key(PRIVATE, 0), *empty, PRIVATE, gives=1)[0] == Status.BAD_DATA
    assert call("sign_sealed", 1, *empty, 1, gives=1)[0] == Status.BAD_DATA


@pytest.mark.parametrize(
    ("r", "given", "status"),
    [
        (0, 0, Status.BAD_SIGNATURE),
        (ONES, ONES, Status.BAD_SIGNATURE),
        (0x0101_0101, 0, Status.FAULT),
    ],
)
def test_status_0_is_not_enough_for_a_verdict(benches, monkeypatch, r, given, status):
    rig = benches("balanced")
    honest = rig.bus

    def says_yes(offset, value):
        reply = honest(offset, value)
        is_result = offset >= rm.RESULTS[0].address
        return given if is_result else reply & ~0xF00 if offset == rm.STATUS.address else reply

    monkeypatch.setattr(rig, "bus", says_yes)
    signature = r.to_bytes(4)[:1] * ORDER_SIZE + SIGNATURE[ORDER_SIZE:]
    assert rig.call("verify", PUBLIC, *sized(DIGEST), signature) == status


def test_interleaved_messages_give_nobody_anothers_verdict_digest_or_signature(benches):
    rig, other = benches("edwards"), new_handle()
    call, opening = rig.call, (ED_PUBLIC, ED_SIGNATURE)
    assert call("init", None, None, core=other) == 0
    for kind, start, size in (("ed25519_verify", opening, 0), ("hash", (), 64)):
        assert call(f"{kind}_start", *start) == call(f"{kind}_update", *sized(b"forged")) == 0
        assert call(f"{kind}_start", *start, core=other) == 0
        assert call(f"{kind}_update", *sized(TEXT), core=other) == 0
        assert call(f"{kind}_finish", gives=64) == (Status.BAD_DATA, bytes(64))
        digest = hashlib.sha512(TEXT).digest() if size else bytes(64)
        assert call(f"{kind}_finish", gives=64, core=other) == (0, digest)

        # Two callers of one handle cannot be told apart, so neither gets an answer.
        assert (call(f"{kind}_start", *start), call(f"{kind}_start", *start)) == (0, IN_USE)
        assert call(f"{kind}_update", *sized(TEXT)) == Status.BAD_DATA
        assert call(f"{kind}_finish", gives=64) == (Status.BAD_DATA, bytes(64))
        assert call(f"{kind}_start", *start) == 0
        call("abandon")
        assert call(f"{kind}_start", *start) == call(f"{kind}_update", *sized(TEXT)) == 0
        assert call(f"{kind}_finish", gives=64) == (0, digest)

    first, second = (ctypes.create_string_buffer(64) for _ in range(2))
    assert call("ed25519_sign_start", first, Key(b"mine", 0)) == 0
    assert call("ed25519_sign_start", second, Key(SEED, 0)) == 0
    assert call("ed25519_sign_update", first, *sized(b"anything")) == Status.BAD_DATA
    for step in ("rewind", "finish"):
        assert call("ed25519_sign_update", second, *sized(TEXT)) == 0
        assert call(f"ed25519_sign_{step}", first, gives=8) == (Status.BAD_DATA, bytes(8))
        status, signature = call(f"ed25519_sign_{step}", second, gives=8)
    assert (status, signature) == (0, ED_SIGNATURE)


def test_a_caller_that_starts_afresh_after_a_reset_draws_nobodys_ticket(benches):
    rig, first, second = benches("edwards"), new_handle(), new_handle()
    peer = xdh.base_string(EDWARDS.montgomery) + b"\0"
    rig.reset()
    assert [rig.call("init", None, None, core=each) for each in (second, first)] == [0, 0]
    assert rig.call("start_x25519", Key(SEED, 0), peer, core=first) == 0
    rig.reset()
    assert rig.call("init", None, None, core=second) == 0
    for _ in range(4):
        assert rig.call("start_x25519", Key(b"mine", 0), peer, core=second) == 0
        waiting = ctypes.create_string_buffer(first.raw)
        assert rig.call("finish_x25519", gives=4, core=waiting) == (NOT_FOUND, bytes(4))


def test_a_piece_that_was_cut_short_cannot_be_sent_again(benches):
    """The core may have taken it, and would then sign a message that has it twice."""
    rig, signing = benches("edwards"), ctypes.create_string_buffer(64)
    assert rig.call("ed25519_sign_start", signing, Key(SEED, 0)) == 0
    Handle.from_buffer(rig.core).limit = 1
    rig.disturb(busy_at=1)
    assert rig.call("ed25519_sign_update", signing, *sized(b"piece")) == CUT_SHORT
    rig.disturb()
    assert rig.call("ed25519_sign_update", signing, *sized(b"piece")) == Status.BAD_DATA
    assert rig.call("ed25519_sign_rewind", signing) == Status.BAD_DATA
