"""X25519 and Ed25519 on a board: over the UART, and in a project."""

from dataclasses import replace

import pytest

from board.wire import Wire
from ecc_core import Board, DesignError, DeviceError, InputError, RefusedError, Slot, get_curve
from ecc_core.board import demo
from ecc_core.board.build import Project
from ecc_core.board.specs import get_board
from ecc_core.board.virtual import CYCLES_PER_BIT
from ecc_core.designs.plan import Plan
from ecc_core.gateware.uart.messages import Identity, MessageType
from ecc_core.gateware.uart.server import Gateware
from ecc_core.model import eddsa, xdh
from ecc_core.protocol.codes import Status
from ecc_core.schemes.catalogue import Opcode
from support import ROOT, SimulatedPort

MONTGOMERY_FILE = ROOT / "examples" / "toy_montgomery.toml"
EDWARDS, MONTGOMERY = get_curve(ROOT / "examples" / "toy_edwards.toml"), get_curve(MONTGOMERY_FILE)
KEY, BASE = b"\x13", xdh.base_string(MONTGOMERY)
TEXT = bytes(range(0x20, 0xA1))  # Three pieces, with a flag and an escape among them.


def with_verilator(test):
    return pytest.mark.slow(pytest.mark.needs("verilator")(test))


@pytest.fixture(scope="module")
def wire():
    return Wire(EDWARDS, "all,sealed", "verilator", harden=True)


@with_verilator
def test_one_board_has_both_schemes_with_sealed_keys(wire):
    board = Board(wire, MONTGOMERY)
    assert (board.curve, board.identity.hash) == (EDWARDS, "sha512")
    assert board.x25519.ecdh(KEY, BASE) == xdh.agree(MONTGOMERY, KEY, BASE)
    # On this toy curve, one key in a few dozen has the neutral element for its public key.
    generated = (board.ed25519.generate_key(1, force=True) for _ in range(9))
    public = next(each for each in generated if each != EDWARDS.encode(None))
    assert eddsa.is_signature(EDWARDS, public, TEXT, board.ed25519.sign(Slot(1), TEXT))
    assert board.x25519.derive_key(2, "door") == board.x25519.public_key(Slot(2))
    with pytest.raises(RefusedError, match="slot 2"):
        board.ed25519.sign(Slot(2), TEXT)


@with_verilator
@pytest.mark.parametrize("fault", ["lost", "damaged", "doubled"])
@pytest.mark.parametrize(("message", "pieces"), [(b"", 1), (TEXT, 3)], ids=["empty", "long"])
def test_a_piece_that_comes_twice_is_read_once(wire, monkeypatch, fault, message, pieces):
    monkeypatch.setattr(wire, "fault", fault)
    scheme, before = wire.board.ed25519, wire.board.retries
    signature = scheme.sign(KEY, message)
    assert signature == eddsa.sign(EDWARDS, KEY, message)
    assert scheme.verify(eddsa.public_key(EDWARDS, KEY), message, signature)
    assert wire.board.retries - before == 3 * pieces * (fault != "doubled")


@with_verilator
@pytest.mark.parametrize("kind", [MessageType.OPERATE, MessageType.COMMAND])
def test_a_reading_in_a_short_request_is_answered_again(wire, kind):
    answers = []
    for tag, members in enumerate([{"op": Opcode.SIGN, "k": KEY[0]}, {"op": Opcode.SIGN_AGAIN}]):
        request = wire.request(kind, tag, **{name: int(n) for name, n in members.items()})
        first, second = wire.replies(request, request)
        assert first == second
        answers.append(wire.product(request, second))
    assert [answer.status for answer in answers] == [Status.POINT] * 2
    assert bytes(answer.x for answer in answers) == eddsa.sign(EDWARDS, KEY, b"")
    assert wire.ask(kind, 2, op=int(Opcode.SIGN_AGAIN)).status == Status.BAD_DATA


@with_verilator
def test_a_message_that_changes_is_not_signed(wire):
    class Changing:
        texts = iter([TEXT, TEXT[::-1]])

        def __iter__(self):
            yield next(self.texts)

    with pytest.raises(DeviceError, match="changed between its two readings"):
        wire.board.ed25519.sign(KEY, Changing())


@pytest.mark.slow
@pytest.mark.parametrize("form", ["montgomery", "edwards"])
def test_the_demo_runs_on_a_virtual_board(cli, virtual_board, form):
    file = ROOT / "examples" / f"toy_{form}.toml"
    port = virtual_board("--curve", file, "--operations", "ecdh")
    status, out, _ = cli("board", "demo", "--port", port, "--count", 40, "--seed", 1)
    assert (status, "40 multiplications, 0 errors" in out) == (0, True)
    with Board(port, MONTGOMERY) as board:
        assert board.x25519.public_key(KEY) == xdh.agree(MONTGOMERY, KEY, BASE)
    with pytest.raises(InputError, match="not the Ed25519 asked for"):
        Board(port, "Ed25519")


@pytest.mark.slow
@pytest.mark.parametrize("design", ["balanced", "tiny"])
def test_the_driver_knows_an_ed25519_board_and_waits_for_its_slowest_operation(monkeypatch, design):
    plan = Plan.of("Ed25519", design, operations="all")
    raw = Gateware(plan, clock=50_000_000, baud=115_200).identity.encode()
    monkeypatch.setattr(Board, "_identify_at", lambda *_: Identity.decode(raw))
    board = Board(SimulatedPort(None), "X25519")
    assert board.curve == plan.curve
    cycles_per_flag = 10 * CYCLES_PER_BIT
    assert board._link.patience * cycles_per_flag > plan.patience


@pytest.mark.slow
@pytest.mark.parametrize(("curve", "operations"), [("X25519", "ecdh"), ("Ed25519", "verify")])
def test_the_arty_gets_a_project_for_vivado(cli, tmp_path, monkeypatch, curve, operations):
    monkeypatch.setattr(Project, "missing_tools", lambda _: ["vivado"])
    options = "--curve", curve, "--operations", operations, "--toolchain", "vivado"
    status, out, _ = cli("board", "build", *options, "-o", tmp_path)
    assert (status, f"{curve}, balanced" in out, (tmp_path / "top.tcl").exists()) == (0, True, True)


def test_no_other_curve_is_advised_in_place_of_these(monkeypatch):
    small, plan = replace(get_board("arty-a7-35t"), name="small"), Plan.of("X25519")
    monkeypatch.setattr(
        demo,
        "_excess",
        lambda board, _, other: "more" * (board is small and other.curve == plan.curve),
    )
    with pytest.raises(DesignError, match=r"needs more; --board arty-a7-35t fits$"):
        demo.Demo(small, plan)
    monkeypatch.setattr(demo, "BOARDS", [small])
    with pytest.raises(DesignError, match="needs more; no known board fits"):
        demo.Demo(small, plan)
