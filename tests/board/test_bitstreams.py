"""Real bitstreams, from the open tools."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ecc_core.flow import fasm, xray
from ecc_core.tools.external import find_tool
from support import LONGEST, ROOT, TOY_FILE, TOY_FILES

slow, benchmark = pytest.mark.slow, pytest.mark.benchmark
needs_xilinx = pytest.mark.needs(xray.NEXTPNR, "xc7frames2bit", "bitread")
needs_gowin = pytest.mark.needs("nextpnr-himbaechel-gowin", "gowin_pack")


@pytest.fixture
def build(cli, tmp_path, monkeypatch):
    """Build in the working folder, at the first clock that is chosen, and return what is said."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def build(curve, options):
        status, out, err = cli("board", "build", "--curve", curve, *options.split(), "-o", ".")
        assert (status, "doing so now" in out) == (0, False), out + err
        print(out)
        return out

    return build


def assert_nextpnr_agrees_on_the_clock(out):
    """It works the clock out from the PLL's dividers, which checks our reading of them."""
    chosen = float(re.search(r"at ([\d.]+) MHz", out)[1])
    verdicts = re.findall(r"PASS at ([\d.]+) MHz", Path("top.tim").read_text())[-2:]
    assert pytest.approx(chosen, abs=0.05) in map(float, verdicts)


@needs_xilinx
@pytest.mark.parametrize(
    ("size", "curve", "options"),
    [
        pytest.param(35, TOY_FILE, "", marks=benchmark),
        pytest.param(100, TOY_FILES["prime"], "--pll", marks=benchmark),
        pytest.param(35, "B-163", "", marks=LONGEST),
        pytest.param(35, "P-256", "--operations sealed", marks=benchmark),
        pytest.param(100, "Ed25519", "--operations sealed", marks=benchmark),
        pytest.param(35, "B-163", "--operations ecdh,ecdsa", marks=benchmark),
        pytest.param(35, "B-163", "--design compact --pll", marks=benchmark),
    ],
    ids=["toy", "toy_prime", "default", "P-256 sealed", "Ed25519 sealed", "ecdsa", "compact"],
)
def test_the_artys_bitstream_reads_back_as_the_frames_that_we_made(build, size, curve, options):
    out = build(curve, f"--board arty-a7-{size}t --toolchain nextpnr {options}")
    assert ("timing is met" in out) == ("DSP48" not in Path("top.fasm").read_text())
    assert_nextpnr_agrees_on_the_clock(out)

    part = f"xc7a{size}tcsg324-1"
    database = Path(xray.find_database(part), "artix7")
    frames = Path("top.frames").read_text()
    written = {
        f"bit_{int(address, 16):08x}_{index:03}_{bit:02}"
        for address, words in map(str.split, frames.splitlines())
        for index, word in enumerate(int(word, 16) for word in words.split(","))
        for bit in range(word.bit_length())
        if word >> bit & 1
    }
    reading = ["--part_file", database / part / "part.yaml", "-o", "read", "-z", "-y", "top.bit"]
    subprocess.run([find_tool("bitread"), *reading], check=True, capture_output=True)
    assert len(written) > 10_000
    assert set(Path("read").read_text().split()) == written


@benchmark
@needs_xilinx
@pytest.mark.needs("fasm2frames")
@pytest.mark.parametrize(
    ("size", "curve"), [(35, TOY_FILE), (100, TOY_FILES["prime"])], ids=["35", "100"]
)
def test_our_frames_are_those_of_project_x_rays_own_program(build, size, curve):
    """No package has that program: it is `utils/fasm2frames.py` in their repository."""
    build(curve, f"--board arty-a7-{size}t --toolchain nextpnr --pll")
    assert "FASM2FRAMES" in Path("build_top.sh").read_text()
    part = f"xc7a{size}tcsg324-1"
    database = fasm.Database(Path(xray.find_database(part), "artix7"), part)
    ours = fasm.assemble(Path("top.fasm").read_text().splitlines(), database)
    assert fasm.encode(ours) == Path("top.frames").read_bytes()


@pytest.mark.parametrize(
    ("board", "curve", "options"),
    [
        pytest.param("ulx3s", TOY_FILE, "", marks=slow),
        pytest.param(ROOT / "boards/orangecrab.py", TOY_FILE, "--no-pll --clock 24", marks=slow),
        pytest.param("ulx3s", "B-163", "", marks=benchmark),
    ],
    ids=["ulx3s", "orangecrab", "ulx3s B-163"],
)
def test_an_ecp5_gets_a_bitstream_with_timing_met(build, board, curve, options):
    out = build(curve, f"--board {board} {options}")
    assert "timing is met" in out
    assert (b"LFE5U-85F" if board == "ulx3s" else b"LFE5U-25F") in Path("top.bit").read_bytes()[:99]
    assert_nextpnr_agrees_on_the_clock(out)


@needs_gowin
@pytest.mark.parametrize(
    "curve",
    [pytest.param(TOY_FILE, marks=LONGEST), pytest.param("B-163", marks=benchmark)],
    ids=["toy", "B-163"],
)
def test_the_tang_nano_gets_a_bitstream_from_pip_alone(build, monkeypatch, curve):
    Path("bin").mkdir()
    Path("bin/sh").symlink_to(find_tool("sh"))
    monkeypatch.setenv("PATH", os.path.abspath("bin"))
    monkeypatch.delenv("YOSYS", raising=False)
    assert "timing is met" in build(curve, "--board tang-nano-9k --design compact")
    assert set(Path("top.fs").read_text()) == set("01\n")


@pytest.mark.needs("nextpnr-ice40", "icepack")
@pytest.mark.parametrize(
    "curve",
    [pytest.param(TOY_FILE, marks=slow), pytest.param("B-163", marks=benchmark)],
    ids=["toy", "B-163"],
)
def test_the_icebreaker_gets_a_bitstream_of_tiny(build, curve):
    said = build(curve, "--board icebreaker")
    assert "tiny" in said
    assert "timing is met" in said
    assert b"\x7e\xaa\x99\x7e" in Path("top.bin").read_bytes()[:64]  # the iCE40's sync word


@slow
def test_nextpnr_missing_timing_fails_the_build(cli, tmp_path):
    options = ("--board", "ulx3s-25f", "--curve", TOY_FILE, "--clock", 400, "-o", tmp_path)
    status, _, err = cli("board", "build", *options)
    assert (status, bool(re.search(r"not 400; build with --clock \d+", err))) == (1, True)
    assert not (tmp_path / "top.bit").exists()


@benchmark
@needs_xilinx
def test_report_gives_an_artix_clock_as_approximate(cli):
    report = ("report", "--curve", TOY_FILE, "--route", "--device", "xc7")
    routed = json.loads(cli(*report, "--json")[1])["route"]
    assert (routed["device"], routed["approximate"]) == ("XC7A100T-1", True)
    assert re.search(rf"MHz, approximate +{routed['clock_mhz']}\n", cli(*report)[1])


@pytest.fixture
def database(tmp_path):
    """A part with one tile, and a half-size one that borrows its features."""
    place = {"baseaddr": "0x10", "frames": 2, "offset": 3}
    alias = {"type": "CLB", "start_offset": 1, "sites": {"HALF": "SITE"}}
    tiles = {
        "CLB_X0": {"type": "CLB", "bits": {"CLB_IO_CLK": place}},
        "END_X0": {"type": "END", "bits": {"CLB_IO_CLK": place | {"offset": 0, "alias": alias}}},
    }
    for name, text in {
        "mapping/parts.yaml": "part-1:\n  package: p\n  device: small\n",
        "mapping/devices.yaml": '"small":\n  fabric: "large"\n',
        "large/tilegrid.json": json.dumps(tiles),
        "ppips_clb.db": "CLB.A.B always\n",
        "segbits_clb.db": "CLB.SITE.ON 00_33 !01_34\nCLB.OFF 01_34\nCLB.INIT[01] 01_00\n",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_features_become_bits_at_their_tiles_places(database):
    lines = [
        "# comment",
        "CLB_X0.SITE.ON",
        "CLB_X0.A.B",
        "CLB_X0.INIT[1:0] = 2'b10",
        "END_X0.HALF.ON",
    ]
    frames = fasm.assemble(lines, fasm.Database(database, "part-1"))
    words = {(at, i): word for at, frame in frames.items() for i, word in enumerate(frame) if word}
    assert words == {(0x10, 4): 2, (0x11, 3): 1, (0x10, 0): 2}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("CLB_X0.OFF", "contradicts line 1"),
        ("CLB_X0.NEW", "no feature NEW"),
        ("CLB_X9.OFF", "no tile"),
        ("CLB_X0.INIT[1:0] = 3'b100", "wider"),
        ("END_X0.INIT[1]", "outside its frame"),
        ("CLB_X0.SITE.STEPDOWN", "own fasm2frames"),
        ("what?", "not FASM"),
    ],
)
def test_fasm_that_cannot_be_assembled_gives_no_frames(database, line, message):
    (database / "in").write_text(f"CLB_X0.SITE.ON\n{line}\n")
    options = ["--part", "part-1", "--db-root", database, database / "in", database / "out"]
    done = subprocess.run([sys.executable, "-m", fasm.__name__, *options], capture_output=True)
    assert re.fullmatch(f"ERROR: .*line 2: .*{message}.*\\s*", done.stderr.decode())
    assert (done.returncode, (database / "out").exists()) == (1, False)


@needs_xilinx
def test_a_zynq_gets_its_required_features_with_no_design():
    part = "xc7z010clg400-1"
    database = fasm.Database(Path(xray.find_database(part), "zynq7"), part)
    assert any(any(words) for words in fasm.assemble([], database).values())
