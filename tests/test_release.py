"""The last release, installed from the history: what it offered and what it wrote still work."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest

from board.loader import loader_script
from c_driver import check_c_driver
from ecc_core import get_curve
from support import ROOT, TOY_EDWARDS, TOY_FILE, TWO_WORDS_FILE

RELEASE = "48ea7a1"
FIRST_FORMATS = "3d8d0c1"

pytestmark = [pytest.mark.slow, pytest.mark.needs("git")]


class Installation:
    """An ecc-core that Python finds first in ``site``."""

    def __init__(self, site):
        self.environment = os.environ | {"PYTHONPATH": str(site)}

    def python(self, *arguments, **settings):
        command = [sys.executable, "-P", *map(str, arguments)]
        done = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, **settings
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def __call__(self, line):
        return self.python("-m", "ecc_core", *line.split())

    @contextmanager
    def board(self, options):
        command = [sys.executable, "-P", "-m", "ecc_core", "board", "virtual", *options.split()]
        with subprocess.Popen(
            command, env=self.environment, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                yield process.stdout.readline().strip()
            finally:
                process.terminate()


new = Installation(ROOT)


@pytest.fixture(scope="module")
def sources(request, tmp_path_factory):
    folder, commit = tmp_path_factory.mktemp("release"), getattr(request, "param", RELEASE)
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this copy's history lacks the release {commit}")
    subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
    return folder


@pytest.fixture(scope="module")
def old(sources):
    new.python("-m", "pip", "install", "--no-deps", "--target", sources / "site", sources)
    release = Installation(sources / "site")
    assert str(sources) in release.python("-c", "import ecc_core; print(ecc_core.__file__)")
    return release


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


SURFACE = """
import argparse, enum, inspect, json, ecc_core, ecc_core.units
from ecc_core.cli import _parser

# Each yields facts, with the words that a manual has to have if it shows one.
def calls(value, *words):
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return
    for i, p in enumerate(parameters):
        call, shown = f"{'.'.join(words)}({p.name})", [*words, p.name]
        yield f"{call} {p.kind.name} {i * (p.kind < p.VAR_POSITIONAL)}", shown
        if p.default is not p.empty:
            yield f"{call} may be left out", shown

def names():
    for module in (ecc_core, ecc_core.units):
        for name in module.__all__:
            yield name, [name]
            yield from calls(value := getattr(module, name), name)
            for member in dir(value) if inspect.isclass(value) else ():
                if isinstance(attribute := getattr(value, member, None), enum.Enum):
                    yield f"{name}.{member} {attribute.value}", [name]
                elif not member.startswith("_"):
                    yield f"{name}.{member}", [name, member]
                    yield from calls(attribute, name, member)

def flags(parser):
    for action in parser._actions:
        yield from ((f"{parser.prog} {flag}", [flag]) for flag in action.option_strings)
        yield from ((f"{parser.prog} {action.dest}={c}", [c]) for c in action.choices or ())
        if isinstance(action, argparse._SubParsersAction):
            yield from (flag for inner in action.choices.values() for flag in flags(inner))

print(json.dumps(dict([*names(), *flags(_parser())])))
"""


def test_every_name_argument_and_flag_that_its_manual_shows_is_still_there(old, sources):
    pages = [sources / "README.md", *(sources / "docs").glob("*.md")]
    code = re.findall(r"(?s)```.*?```|`.*?`", "\n".join(page.read_text() for page in pages))
    words = set(re.findall(r"[\w-]+", " ".join(code)))
    words.remove("string_bytes")  # The manual shows this name on the C handle, not on a curve.
    before, after = (json.loads(each.python("-c", SURFACE)) for each in (old, new))
    shown = {fact for fact, needed in before.items() if words.issuperset(needed)}
    assert 500 < len(shown) < len(before)
    assert not shown - after.keys()


@pytest.mark.parametrize(
    "options", ["", "--operations all --harden", "--bus wishbone", "--bus axi-lite"]
)
def test_the_ports_keep_their_names_widths_and_order(old, options):
    def ports(installation):
        verilog = installation(f"generate --curve {TWO_WORDS_FILE} {options} -o -")
        return [
            line.split()[1:3]
            for line in verilog.partition("// Ports\n")[2].partition("//\n")[0].splitlines()
        ]

    assert len(before := ports(old)) > 8
    assert ports(new) == before


HOST = """
import sys
from ecc_core import Board
with Board(sys.argv[1], timeout=600) as board:
    curve, g = board.curve, board.curve.generator
    assert board.multiply(5).point == (public := curve.multiply(5, g))
    if "sign" in board.operations:
        assert board.add(g, g).point == curve.add(g, g)
        signature = board.sign(5, b"digest")
        assert not board.verify(public, b"other", signature)
        if sys.argv[2] == "new":  # An old board gives no r, so its "valid" is not believed.
            assert board.verify(public, b"digest", signature)
        assert int.from_bytes(board.ecdh(board.load_key(3, 5), g)) == public.x
        board.clear()
"""


@pytest.mark.parametrize(
    "options",
    [pytest.param("", marks=pytest.mark.benchmark), "--operations add,ecdh,ecdsa,slots --harden"],
)
def test_its_host_works_with_our_board_and_ours_with_its(old, options):
    for host, gateware in ((old, new), (new, old)):
        with gateware.board(f"--curve {TOY_FILE} --simulator builtin {options}") as port:
            host.python("-c", HOST, port, "new" if gateware is new else "old")


@pytest.mark.needs("cc", "verilator")
def test_its_c_driver_works_on_our_bus(old, tmp_path):
    old("driver -o .")
    check_c_driver(tmp_path, TWO_WORDS_FILE, harden=True)
    check_c_driver(tmp_path, TWO_WORDS_FILE, harden=False, design="tiny")
    new("driver -o .")


@pytest.mark.needs("iverilog")
def test_its_examples_run_on_ours(sources):
    examples = sorted((sources / "examples").glob("*.py"))
    assert all(new.python(example) for example in examples)  # Each asserts its own result.
    new("generate --curve B-163 -o core.v")
    subprocess.run(["iverilog", "core.v", sources / "examples" / "testbench.v"], check=True)
    curve = get_curve("B-163")
    right = curve.multiply(0x1234, curve.generator)
    assert f"{right.x:x}" in subprocess.check_output(["vvp", "a.out"], text=True)


every_release = pytest.mark.parametrize("sources", [RELEASE, FIRST_FORMATS], indirect=True)


@every_release
def test_its_keys_signatures_and_ciphertexts_open(old, tmp_path):
    (tmp_path / "message").write_bytes(b"\0kept\n")
    old("keygen --curve sect113r1 -o key --public pub")
    old("sign --key key message -o signature")
    old("encrypt --key pub message -o ciphertext")
    new("verify --key pub --signature signature message")
    new("decrypt --key key ciphertext -o opened")
    assert (tmp_path / "opened").read_bytes() == b"\0kept\n"


@every_release
def test_its_curve_files_board_files_and_build_folders_open(old, sources, tmp_path):
    for name in ("toy.toml", "toy_prime.toml"):
        line = f"mul --curve {sources / 'examples' / name} --scalar 5"
        assert new(line).splitlines()[:2] == old(line).splitlines()[:2]
    options = "--design compact --digit 3 --clock 60 --baud 230400 --toolchain vivado"
    board = f"--board {sources / 'boards' / 'nexys4ddr.py'} -o folder"
    old(f"board build {board} --curve {TOY_FILE} {options}")
    (tmp_path / "loader").write_text(f"#!/bin/sh\n{loader_script('xc7a100')}\n")
    (tmp_path / "loader").chmod(0o755)
    command = [sys.executable, "-m", "ecc_core", "board", "flash", "--force", *board.split()]
    environment = new.environment | {"OPENFPGALOADER": str(tmp_path / "loader"), "PATH": ""}
    said = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "compact, digit 3, for nexys4ddr at 60 MHz and 230400 baud" in said.stdout, said.stderr


DERIVE = """
import sys
from ecc_core import Simulator
for curve in sys.argv[1:]:
    with Simulator(curve, operations="sealed", root_secret=bytes(range(32))) as core:
        if core.curve.form == "edwards":
            print(core.ed25519.derive_key(1, "door"), core.x25519.derive_key(2, "door"))
        else:
            print(core.derive_key(1, "door"), core.derive_key(2, "door", use="agreement"))
"""


@pytest.mark.needs("verilator")
def test_its_root_secrets_give_the_same_keys(old):
    before, after = (each.python("-c", DERIVE, TWO_WORDS_FILE, TOY_EDWARDS) for each in (old, new))
    assert (after, len(before.splitlines())) == (before, 2)
