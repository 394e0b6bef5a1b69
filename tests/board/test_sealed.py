"""The hash and sealed keys over the UART, where a request may come twice."""

import hashlib
from itertools import count

import pytest

from board.wire import ROOT_SECRET, Wire
from ecc_core import DeviceError, RefusedError, Simulator, Slot, get_curve
from ecc_core.gateware.uart.messages import Identity, MessageType, Refusal
from ecc_core.host.framing import Message
from ecc_core.model import ecdsa, eddsa
from ecc_core.protocol.codes import REPLACE, Flag, Status
from ecc_core.protocol.sealing import SEED_SAMPLES
from ecc_core.schemes.catalogue import Opcode
from support import CURVE, TOY_EDWARDS, TOY_FILE, slow_except

TOY = get_curve(TOY_FILE)
TEXT = bytes(range(0x60, 0xA1))  # Three chunks, with a flag and an escape among them.
DIGEST = hashlib.sha256(TEXT).digest()

MULTIPLY, OPERATE = MessageType.MULTIPLY, MessageType.OPERATE
COMMAND, FULL_COMMAND = MessageType.COMMAND, MessageType.FULL_COMMAND


def chunk(data, flags):
    members = {"data": int.from_bytes(data, "little"), "length": len(data), "flags": int(flags)}
    return {"op": int(Opcode.HASH), **members}


@pytest.fixture(scope="module")
def hasher():
    return Wire(TOY, "hash")


@pytest.fixture(scope="module")
def sealer():
    """Two keys of this curve differ, but its arithmetic needs the quicker simulator."""
    return Wire(CURVE, "sealed", "verilator")


def with_verilator(test):
    return pytest.mark.slow(pytest.mark.needs("verilator")(test))


@pytest.mark.slow
def test_a_chunk_whose_reply_is_lost_is_hashed_once(hasher, monkeypatch):
    monkeypatch.setattr(hasher, "fault", "lost")
    assert hasher.board.hash(TEXT[:33]) == hashlib.sha256(TEXT[:33]).digest()
    assert hasher.board.retries == 2


def test_a_core_with_only_a_hash_has_no_slots_and_still_multiplies(hasher):
    board = hasher.board
    assert (board.identity.hash, COMMAND in board.identity.requests) == ("sha256", False)
    assert board.hash(b"") == hashlib.sha256().digest()
    assert board.multiply(5).point == TOY.multiply(5, TOY.generator)
    (refusal,) = hasher.replies(hasher.request(FULL_COMMAND, 1, slot=1, **chunk(b"", 0)))
    assert (refusal.kind, refusal.body) == (MessageType.REFUSAL, bytes([Refusal.TOO_WIDE]))


@with_verilator
def test_a_held_response_outlasts_silence_and_whatever_starts_no_job(sealer):
    sealer.ask(FULL_COMMAND, 1, **chunk(b"ab", Flag.MORE))
    last = sealer.request(FULL_COMMAND, 2, **chunk(b"c", Flag.CONTINUES))
    (first,) = sealer.replies(last)
    answer = sealer.product(last, first)
    assert answer.digest.to_bytes(32, "little") == hashlib.sha256(b"abc").digest()
    assert answer.cycles > 0
    assert not any(sealer.line.step() for _ in range(20))

    identity, unknown, short = sealer.replies(
        Message(MessageType.IDENTIFY, 2), Message(0x55, 3), Message(FULL_COMMAND, 2)
    )
    assert (identity.tag, Identity.decode(identity.body)) == (2, sealer.board.identity)
    assert (unknown.tag, unknown.body) == (3, bytes([Refusal.UNKNOWN_KIND]))
    assert (short.tag, short.body) == (2, bytes([Refusal.WRONG_LENGTH]))
    sealer.write(last.encode()[:9])
    assert sealer.replies(last, last) == [first, first]

    # With a new tag it is a new request, which continues a message that has ended.
    assert sealer.ask(FULL_COMMAND, 3, **chunk(b"c", Flag.CONTINUES)).status == Status.BAD_DATA


@pytest.mark.slow
def test_a_host_that_keeps_to_one_tag_gets_no_stale_product(hasher):
    hasher.ask(FULL_COMMAND, 0, **chunk(b"", 0))
    x, y = TOY.generator
    for kind, k in ((MULTIPLY, 3), (OPERATE, 4), (FULL_COMMAND, 5)):
        answer = hasher.ask(kind, 0, k=k, x=x, y=y)
        assert (answer.x, answer.y) == TOY.multiply(k, TOY.generator)


@with_verilator
@pytest.mark.parametrize("fault", [None, "lost", "damaged", "doubled"])
def test_sealed_keys_work_over_a_bad_line(sealer, monkeypatch, fault):
    monkeypatch.setattr(sealer, "fault", fault)
    board, before = sealer.board, sealer.samples
    public = board.generate_key(1)
    assert (sealer.samples - before) // SEED_SAMPLES == 1
    assert board.public_key(Slot(1)) == public
    signatures = [board.sign(Slot(1), DIGEST) for _ in range(2)]
    assert signatures[0] != signatures[1]
    e = ecdsa.leftmost_bits(DIGEST, CURVE.order)
    assert all(ecdsa.is_signature(CURVE, public, e, signature) for signature in signatures)
    assert board.generate_key(1, force=True) != public
    before = board.retries
    assert board.hash(TEXT) == DIGEST
    assert board.retries - before == (3 if fault in ("lost", "damaged") else 0)
    board.clear()
    with pytest.raises(RefusedError, match="empty"):
        board.public_key(Slot(1))


@with_verilator
@pytest.mark.parametrize("kind", [COMMAND, FULL_COMMAND])
def test_a_repeat_makes_no_second_key_in_either_message(sealer, kind):
    request = sealer.request(kind, kind, op=int(Opcode.GENERATE_KEY), slot=2, infinity=REPLACE)
    early, late = sealer.replies(request, request)  # The second comes while it works.
    _, _, last = sealer.replies(Message(MessageType.IDENTIFY, 9), Message(0x55, 9), request)
    assert early == late == last
    made = sealer.product(request, last)
    assert sealer.board.public_key(Slot(2)) == (made.x, made.y)


@pytest.mark.parametrize("cores", slow_except([1, 2], 1))
def test_a_load_that_is_sent_again_gets_its_first_answer(cores):
    wire, load = Wire(TOY, "slots", cores=cores), {"op": int(Opcode.LOAD_KEY), "slot": 3}
    request = wire.request(COMMAND, 7, k=5, **load)
    early, late = wire.replies(request, request)
    assert (early, wire.product(request, late).status) == (late, Status.POINT)
    # Another host may happen on the same tag, and its key has not been stored.
    assert wire.ask(COMMAND, 7, k=6, **load).status == Status.OCCUPIED
    assert wire.ask(COMMAND, 8, k=5, **load).status == Status.OCCUPIED


@with_verilator
def test_the_released_messages_are_answered_alike_with_and_without_sealed_keys(sealer):
    plain, (x, y) = Wire(CURVE, "slots,public_key,ecdh", "verilator"), CURVE.generator
    for tag, (kind, members) in enumerate(
        [
            (MULTIPLY, {"k": 5, "x": x, "y": y}),
            (OPERATE, {"op": int(Opcode.ECDH), "k": 6, "x": x, "y": y}),
            (COMMAND, {"op": int(Opcode.LOAD_KEY), "k": 7, "slot": 3}),
            (COMMAND, {"op": int(Opcode.PUBLIC_KEY), "slot": 3}),
            (COMMAND, {"op": int(Opcode.CLEAR)}),
            (COMMAND, {"op": int(Opcode.PUBLIC_KEY), "slot": 3}),
        ]
    ):
        sealer.ask(FULL_COMMAND, tag, **chunk(b"held", 0))
        request = plain.request(kind, tag, **members)
        ours, theirs = (plain.product(request, *wire.replies(request)) for wire in (sealer, plain))
        assert (ours.status, ours.x, ours.y) == (theirs.status, theirs.x, theirs.y)
        assert ours.status == (Status.BAD_KEY if tag == 5 else Status.POINT)


@with_verilator
def test_a_derived_key_is_the_simulators_and_outlasts_a_reset(sealer):
    board = sealer.board
    public = board.derive_key(4, "door")
    sealer.line.reset()
    assert board.derive_key(5, "door") == public != board.derive_key(4, "gate")
    with Simulator(CURVE, operations="sealed", root_secret=ROOT_SECRET) as simulator:
        assert simulator.derive_key(5, "door") == public
        ours, theirs = (d.sign(Slot(5), DIGEST, deterministic=True) for d in (board, simulator))
    assert ours == theirs

    sealer.line.bench.poke(root_secret=0)  # as on a board that was built without one
    with pytest.raises(RefusedError, match="--root-secret FILE"):
        board.derive_key(5, "door")
    sealer.line.bench.poke(root_secret=int.from_bytes(ROOT_SECRET))


@with_verilator
def test_a_board_whose_rings_stand_still_makes_no_key(sealer, monkeypatch):
    monkeypatch.setattr(sealer, "noise", lambda: 0)
    with pytest.raises(DeviceError, match="no randomness"):
        sealer.board.generate_key(6)


@with_verilator
def test_a_lost_piece_is_not_overtaken_among_many_messages(monkeypatch):
    curve, key, frames = get_curve(TOY_EDWARDS), b"\x13", count(1)
    wire, message = Wire(curve, "verify", "verilator"), bytes(range(256))
    job = eddsa.public_key(curve, key), message, eddsa.sign(curve, key, message)
    scheme, write = wire.board.ed25519, wire.write
    monkeypatch.setattr(wire, "write", lambda data: next(frames) == 2 or write(data))
    assert (scheme.verify_many([job]), wire.board.retries) == ([True], 1)
