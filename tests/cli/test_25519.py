"""The commands on X25519 and Ed25519."""

import os
import random
import re
from dataclasses import fields
from functools import partial
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ecc_core import Simulator, Slot, get_curve
from ecc_core.flow.synthesis import Area
from ecc_core.formats.keys import Key, decode_key, encode_private_key, encode_public_key, read_key
from ecc_core.measure.report import Report
from ecc_core.model import eddsa, xdh
from model_device import ModelDevice
from support import ROOT, shell

ED25519, X25519 = get_curve("Ed25519"), get_curve("X25519")
SECRET = bytes(range(200, 232))
ED = Key(ED25519, SECRET, eddsa.public_key(ED25519, SECRET))
X = Key(X25519, SECRET, xdh.agree(X25519, SECRET, xdh.base_string(X25519)))
TOYS = [ROOT / "examples" / f"toy_{form}.toml" for form in ("edwards", "montgomery")]
PORT = "--port model"


@pytest.fixture(autouse=True)
def files(run, monkeypatch):
    """Beside those of ``run``; and a model in the place of every simulation."""
    for name, key in (("ed", ED), ("x", X)):
        Path(name).write_bytes(encode_private_key(key, der=False))
        Path(f"{name}.pub").write_bytes(encode_public_key(key, der=False))
        Path(f"{name}.raw").write_bytes(key.public)
    monkeypatch.setattr(
        "ecc_core.cli.options.Simulator",
        lambda curve, operations=(), **_: ModelDevice(curve, operations),
    )


def read(name):
    return Path(name).read_bytes()


def agree_with_openssl(run, where):
    run(f"keygen --curve X25519 -o ours --public ours.pub {where}")
    assert shell("openssl pkey -in ours -pubout") == read("ours.pub")
    shell("openssl genpkey -algorithm X25519 -out theirs")
    shell("openssl pkey -in theirs -pubout -out theirs.pub")
    for key, peer in (("ours", "theirs"), ("theirs", "ours")):
        run(f"ecdh --key {key} --peer {peer}.pub -o {key}.secret {where}")
        derived = shell(f"openssl pkeyutl -derive -inkey {peer} -peerkey {key}.pub")
        assert read(f"{key}.secret") == derived


def sign_with_openssl(run, where, size):
    run(f"keygen --curve Ed25519 -o mine.der --public mine.pub {where}")
    assert shell("openssl pkey -inform DER -in mine.der -pubout") == read("mine.pub")
    shell("openssl genpkey -algorithm Ed25519 -out other")
    Path("message").write_bytes(random.Random(size).randbytes(size))
    run(f"sign --key mine.der message -o sig {where}")
    check = "-rawin -in message -sigfile sig -pubin -inkey mine.pub"
    assert b"Verified Successfully" in shell(f"openssl pkeyutl -verify {check}")
    shell("openssl pkeyutl -sign -rawin -in message -inkey other -out sig")
    assert "is valid" in run(f"verify --key other --signature sig message {where}")


def sign_nothing_with_openssl(run, where):
    """OpenSSL 3.0's `pkeyutl` takes no empty file, so its library is reached by cryptography."""
    theirs = Ed25519PrivateKey.from_private_bytes(SECRET)
    Path("empty").touch()
    run(f"sign --key ed empty -o sig {where}")
    assert read("sig") == theirs.sign(b"")
    assert "is valid" in run(f"verify --key ed.pub --signature sig empty {where}")


@pytest.mark.needs("openssl")
def test_the_commands_work_with_openssl(run):
    agree_with_openssl(run, "")
    sign_with_openssl(run, "", 3000)
    sign_nothing_with_openssl(run, "")


@pytest.mark.slow
@pytest.mark.needs("openssl", "verilator")
def test_simulated_hardware_works_with_openssl(run, monkeypatch):
    """One core stands in for a board, so that it is built once and serves both schemes."""
    operations = "public_key,ecdh,sign,verify"
    with Simulator(ED25519, operations=operations, backend="verilator") as core:
        core.identity = ModelDevice.identity
        monkeypatch.setattr("ecc_core.cli.options.Board", lambda *_, **__: core)
        with monkeypatch.context() as patch:
            patch.setattr(Simulator, "__exit__", lambda *_: None)
            agree_with_openssl(run, PORT)
            sign_with_openssl(run, PORT, 100_000)
            sign_nothing_with_openssl(run, PORT)


def test_a_message_may_come_from_standard_input_or_a_pipe(run, stdin):
    signature = eddsa.sign(ED25519, SECRET, message := bytes(range(256)) * 5)
    stdin(message)
    run("sign --key ed --deterministic --signature-format raw - -o sig")
    assert read("sig") == signature
    stdin(message)
    assert "is valid" in run("verify --key ed.raw --curve Ed25519 --signature sig -")
    outlet, inlet = os.pipe()
    with open(outlet, "rb"):
        with open(inlet, "wb") as pipe:
            pipe.write(message)
        run(f"sign --key ed /dev/fd/{outlet} -o piped")
    assert read("piped") == signature


def test_a_file_that_changes_is_not_signed(cli, plug):
    reference = plug(ED25519).reference
    first_reading = reference.answers["sign"]

    def sign(request):
        Path("message").write_text("another")
        return first_reading(request)

    reference.answers["sign"] = sign
    status, _, err = cli(*f"sign --key ed message -o sig {PORT}".split())
    assert (status, "message changed between" in err, Path("sig").exists()) == (1, True, False)


def test_the_hardware_refuses_a_wrong_signature_and_a_peer_of_small_order(run, cli):
    Path("sig").write_bytes(eddsa.sign(ED25519, SECRET, b"another"))
    status, _, err = cli(*"verify --key ed.pub --signature sig message".split())
    assert (status, "not valid" in err) == (1, True)
    Path("zero").write_bytes(bytes(32))
    status, _, err = cli(*"ecdh --key x --peer zero --curve X25519 -o out".split())
    assert (status, "all zeros" in err, Path("out").exists()) == (1, True, False)


@pytest.mark.parametrize("sealed", ["", "--sealed"])
def test_a_loaded_key_has_the_use_of_its_algorithm(run, plug, sealed):
    plug(ED25519, "sealed" if sealed else "slots,public_key,sign,ecdh")
    for number, name in enumerate(("ed", "x"), 1):
        run(f"slot load {number} --key {name} {sealed} {PORT}")
        assert run(f"slot public {number} {PORT}").encode() == read(f"{name}.pub")
    run(f"sign --slot 1 --deterministic message -o sig {PORT}")
    assert read("sig") == eddsa.sign(ED25519, SECRET, read("message"))
    run(f"ecdh --slot 2 --peer x.raw --curve X25519 -o secret {PORT}")
    assert read("secret") == xdh.agree(X25519, SECRET, X.public)
    line = run(f"slot public 1 --format openssh {PORT}")
    assert (line[:12], decode_key(line.encode()).public) == ("ssh-ed25519 ", ED.public)


@pytest.mark.parametrize("line", ["keygen --slot 2", "slot derive 2 --label a"])
@pytest.mark.parametrize(
    ("core", "flags", "curve"),
    [
        (ED25519, "", ED25519),
        (ED25519, "--use agreement", X25519),
        (ED25519, "--curve X25519", X25519),
        (X25519, "", X25519),
    ],
    ids=str,
)
def test_a_sealed_key_is_born_for_the_curve_or_the_use(run, plug, line, core, flags, curve):
    board = plug(core)
    run(f"{line} {flags} --public made {PORT}")
    scheme = board.ed25519 if curve is ED25519 else board.x25519
    assert read_key("made") == Key(curve, None, scheme.public_key(Slot(2)))
    assert f"sealed {curve.name} key for {scheme.use}" in run(f"{line} {flags} --force {PORT}")


@pytest.mark.parametrize("core", [ED25519, X25519], ids=repr)
def test_ecdh_alone_gives_an_x25519_public_key(run, plug, core):
    plug(core, "ecdh,slots")
    run(f"keygen --curve X25519 -o new --public new.pub {PORT}")
    run(f"slot load 1 --key new {PORT}")
    assert run(f"slot public 1 {PORT}").encode() == read("new.pub")


def refused(cli, line):
    before = set(Path().iterdir())
    status, out, err = cli(*line.split())
    assert (status > 0, out, err.count("\n"), set(Path().iterdir())) == (True, "", 1, before)
    return err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sign --key ed --hash sha512 message -o out", "--hash does not go with Ed25519"),
        ("sign --key ed --digest message -o out", "--digest does not go"),
        ("sign --key ed --signature-format der message -o out", "always raw"),
        ("verify --key ed.pub --hash sha256 --signature x message", "--hash does not go"),
        ("keygen --curve Ed25519 --sec1 -o out", "--sec1 does not go"),
        ("keygen --curve X25519 --parameters -o out", "--parameters does not go"),
        ("keygen --curve X25519 --compressed -o out", "--compressed does not go"),
        ("ecdh --key x --peer x.pub --cofactor -o out", "--cofactor does not go"),
        ("ecdh --key ed --peer x.pub -o out", "Ed25519 is only for signing"),
        ("sign --key x message -o out", "X25519 is only for agreement"),
        ("verify --key x.pub --signature x message", "X25519 is only for agreement"),
        ("encrypt --key x.pub --scheme cheung message -o out", "on a binary curve"),
        ("encrypt --key ed message -o out", "make one on X25519"),
        ("ecdh --key x --peer ed.pub -o out", "Ed25519, not X25519"),
        ("ecdh --key x --peer pub -o out", "not X25519"),
        ("ecdh --key key --peer x.pub -o out", "another curve: X25519"),
        ("ecdh --key x --peer x.raw -o out", "give --curve"),
        ("sign --key ed --curve P-256 message -o out", "Ed25519, not P-256"),
        ("sign --key ed.raw --curve Ed25519 message -o out", "always taken for a public one"),
        ("sign --key ed absent -o out", "cannot read absent"),
        (f"mul --curve X25519 --scalar 1 --point 02{'0' * 63}9", "no SEC 1 string"),
    ],
)
def test_what_means_nothing_here_is_refused(cli, line, message):
    assert message in refused(cli, line)


@pytest.mark.parametrize("toy", TOYS, ids=lambda path: path.stem)
def test_a_toy_curve_has_no_key_files(cli, plug, toy):
    plug(toy)
    for line in ("keygen -o out", "keygen --slot 1 --public out"):
        assert "no file form" in refused(cli, f"{line} {PORT}")


def test_a_report_has_one_row_for_both_readings(run, monkeypatch):
    found = partial(Report, intervals={}, busy={})(
        9, {"multiply": 9, "sign": 77, "hash": 5}, Area(*[1] * len(fields(Area))), None, 1
    )
    monkeypatch.setattr("ecc_core.cli.report.report_on", lambda *_: found)
    out = run(f"report --curve {TOYS[0]} --operations sign")
    assert re.findall(r"cycles to (\w+) +(\d+)", out) == [("sign", "77"), ("hash", "5")]


def test_nists_vectors_are_not_for_these_curves(cli):
    Path("vectors").write_text("[Ed25519]\nd = 1\nQx = 2\nQy = 3\n")
    for flags in ("", "--curve X25519"):
        assert "for ECDSA and ECDH" in refused(cli, f"check vectors {flags}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("keygen --slot 1 --curve X25519 --use signing", "only for agreement"),
        ("keygen --slot 1 --curve Ed25519 --use agreement", "only for signing"),
        ("keygen --slot 1 --public out --compressed", "--compressed does not go"),
        ("keygen --slot 1 --use agreement --public out --format openssh", "no keys on X25519"),
        ("slot load 1 --key x --signing", "only for agreement"),
        ("slot load 1 --key ed --sealed --use agreement", "only for signing"),
        ("slot load 1 --key key", "not Ed25519"),
        ("slot public 1 --curve X25519", "holds no X25519 key"),
        ("slot public 2 --curve Ed25519", "holds no Ed25519 key"),
        ("slot public 3", "it is empty"),
        ("ecdh --slot 1 --peer x.pub -o out", "holds no X25519 key"),
        ("ecdh --slot 2 --peer x.pub --cofactor -o out", "--cofactor does not go"),
        ("sign --slot 2 message -o out", "not for signing"),
        ("sign --slot 1 --hash sha512 message -o out", "--hash does not go"),
        ("mul --curve X25519 --scalar 1", "X25519 only for keys"),
        ("hash message --curve X25519", "X25519 only for keys"),
        ("point double G", "for Weierstrass curves"),
    ],
)
def test_a_contradiction_leaves_the_slots_alone(cli, plug, line, message):
    board = plug(ED25519)
    board.ed25519.load_key(1, SECRET)
    board.x25519.load_key(2, SECRET)
    before = dict(board.reference.slots)
    assert message in refused(cli, f"{line} {PORT}")
    assert board.reference.slots == before


@pytest.mark.parametrize(
    ("core", "operations", "line", "message"),
    [
        (ED25519, "slots,sign", "slot load 1 --key x", "`--operations ecdh`"),
        (ED25519, "slots,ecdh", "slot load 1 --key ed", "`--operations sign`"),
        (X25519, "sealed", "slot load 1 --key ed", "Ed25519, not X25519"),
        (X25519, "sealed", "sign --slot 1 message -o out", "only for agreement"),
        (X25519, "sealed", "agent", "OpenSSH has no keys on X25519"),
    ],
)
def test_a_board_that_cannot_serve_a_key_says_so(cli, plug, core, operations, line, message):
    plug(core, operations)
    assert message in refused(cli, f"{line} {PORT}")
