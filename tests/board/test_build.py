"""`board build` and `board flash`. Only the ECP5 tools are real; the rest are stand-ins."""

import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecc_core.board.pll import Series7Pll
from ecc_core.board.specs import get_board
from ecc_core.cli import main
from ecc_core.tools.external import find_tool
from support import ROOT, TOY_FILE

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the builds run in a POSIX shell")

ON_TOY = ("--curve", TOY_FILE)

# From Arty-A7-35-Master.xdc and Arty-A7-100-Master.xdc in Digilent's digilent-xdc repository,
# where all are LVCMOS33. Digilent names the UART's pins from the host's side.
DIGILENT_PINS = {
    "clk100_0__io": "E3",  # CLK100MHZ
    "rst_0__io": "C2",  # ck_rst
    "uart_0__rx__io": "A9",  # uart_txd_in
    "uart_0__tx__io": "D10",  # uart_rxd_out
    **{f"led_{i}__io": pin for i, pin in enumerate(["H5", "J5", "T9", "T10"])},
}

# Runs the project's real Tcl, with a design that reaches 125 MHz.
FAKE_VIVADO = """
proc unknown {args} {}
rename puts print
proc puts {text} { set log [open top.log a]; print $log $text; close $log }
proc get_timing_paths {kind args} { return $kind }
proc get_property {name kind} { expr {$kind eq "-hold" ? 0.1 : 1000.0 / $::env(CLOCK) - 8} }
proc write_bitstream {args} { close [open [lindex $args end] w] }
source [lindex $argv end]
"""


@pytest.fixture(autouse=True)
def tools(tmp_path, monkeypatch):
    """A working folder, and a way to put a stand-in for a tool on a PATH that has no real one."""
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "bin"
    folder.mkdir()
    for needed in filter(None, map(find_tool, ("sh", "tclsh"))):
        (folder / needed.rpartition("/")[2]).symlink_to(needed)
    monkeypatch.setenv("PATH", str(folder))
    for variable in ("VIVADO", "AMARANTH_ENV_VIVADO", "OPENFPGALOADER", "YOSYS"):
        monkeypatch.delenv(variable, raising=False)

    def install(name, script, interpreter="sh"):
        (folder / name).write_text(f"#!{folder / interpreter}\n{script}\n")
        (folder / name).chmod(0o755)

    return install


@pytest.mark.parametrize(("board", "part"), [("arty", "xc7a35ti"), ("Arty_A7_100", "xc7a100ti")])
def test_without_vivado_the_project_is_complete_and_has_digilents_pins(cli, tmp_path, board, part):
    status, out, _ = cli("board", "build", "--board", board, *ON_TOY, "-o", "out")
    assert (status, "cd out && sh build_top.sh" in out) == (0, True)
    xdc, tcl, verilog = ((tmp_path / f"out/top.{kind}").read_text() for kind in ("xdc", "tcl", "v"))
    pins = {port: pin for pin, port in re.findall(r'LOC (\w+) \[get_ports "(\w+)"', xdc)}
    assert pins == DIGILENT_PINS
    assert set(re.findall(r'IOSTANDARD "LVCMOS33" \[get_ports "(\w+)"', xdc)) == set(pins)
    assert re.search(r"create_clock .* -period 10.0 .*clk100", xdc)
    assert f"-part {part}csg324-1L" in tcl
    assert set(
        re.search(r"module top\((.*?)\)", verilog, re.S)[1].replace(",", " ").split()
    ) == set(pins)
    assert str(ROOT) not in verilog


@given(st.floats(6.25e6, 400e6))
def test_the_pll_keeps_to_amds_ranges(wanted):
    # The dividers and lower limits are those in AMD's PLLE2_ADV.v; the upper, speed grade -1's.
    pll = Series7Pll.at_most(wanted, 100_000_000)
    assert (1 <= pll.divide <= 56, 2 <= pll.multiply <= 64, 1 <= pll.output_divide <= 128) == (
        True,
    ) * 3
    assert 19 <= 100 / pll.divide <= 450
    assert 800 <= 100 * pll.multiply / pll.divide <= 1600
    assert 0.98 * wanted <= pll.frequency <= wanted
    assert pll.frequency == int(100e6 * pll.multiply / pll.divide / pll.output_divide + 1e-6)


def test_a_deeper_design_gets_a_slower_clock(cli):
    def clock(*options):
        return float(re.search(r"at ([\d.]+) MHz", cli("board", "build", *ON_TOY, *options)[1])[1])

    assert clock("--stages", 1) < clock("--stages", 3)
    assert clock("--clock", 62.5) == 62.5


@pytest.mark.needs("tclsh")
def test_a_build_that_misses_timing_fails_and_names_a_clock_that_passes(
    cli, tools, tmp_path, monkeypatch
):
    tools("vivado", FAKE_VIVADO, "tclsh")

    def build(clock):
        monkeypatch.setenv("CLOCK", str(clock))
        return cli("board", "build", *ON_TOY, "--clock", clock, "-o", "out")

    assert build(100)[0] == 0
    status, _, err = build(150)
    assert (status, "reaches 125.0 MHz, not 150" in err) == (1, True)
    assert [path.name for path in tmp_path.glob("out/*.bit")] == ["top.previous.bit"]
    assert "build again with --clock 112" in (tmp_path / "out/build.log").read_text()
    status, out, _ = build(re.search(r"--clock (\d+)", err)[1])
    assert (status, "timing is met" in out, (tmp_path / "out/top.bit").exists()) == (0, True, True)


def test_a_late_failure_of_vivado_is_not_blamed_on_the_script_that_it_echoes(cli, tools):
    echo = 'while read -r line; do echo "# $line"; done < top.tcl'
    tools("vivado", f"{echo}; echo 'ERROR: [DRC NSTD-1] Unspecified I/O Standard'; exit 1")
    status, _, err = cli("board", "build", *ON_TOY)
    assert (status, "failed: ERROR: [DRC NSTD-1]" in err, "timing" in err) == (1, True, False)


@pytest.mark.parametrize("name", ["top.v", "top.xdc", "options.json", "top.bit", "build.log"])
def test_a_build_replaces_none_of_the_users_own_files(cli, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("my work")
    status, _, err = cli("board", "build", *ON_TOY, "-o", "out")
    assert (status, f"{name} exists" in err) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.glob("out/*")} == {name: "my work"}
    assert cli("board", "build", *ON_TOY, "-o", "out", "--force")[0] == 0


def test_a_build_replaces_its_own_files_until_they_are_edited(cli, tmp_path):
    build, xdc = ("board", "build", *ON_TOY, "-o", "out"), tmp_path / "out/top.xdc"
    assert (cli(*build)[0], cli(*build, "--stages", 2)[0]) == (0, 0)
    xdc.write_text(xdc.read_text() + "# mine")
    (tmp_path / "out/top.bit").write_text("built by hand")
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert "top.xdc exists, and is not as ecc-core wrote it" in cli(*build)[2]
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_a_folder_from_before_the_ledger_is_rebuilt_and_its_files_are_kept(cli, tmp_path):
    build = ("board", "build", *ON_TOY, "-o", "out")
    cli(*build)
    (tmp_path / "out/.ecc-core.sha256").unlink()
    (tmp_path / "out/top.v").write_text("edited, or not")
    status, out, _ = cli(*build)
    assert (status, "kept out/top.previous.v" in out) == (0, True)
    assert (tmp_path / "out/top.previous.v").read_text() == "edited, or not"
    assert "module top" in (tmp_path / "out/top.v").read_text()


def test_a_board_a_curve_and_a_bitstream_can_come_from_standard_input(cli, tools, stdin, tmp_path):
    stdin((ROOT / "boards/nexys4ddr.py").read_bytes())
    assert "for nexys4ddr" in cli("board", "build", "--board", "-", *ON_TOY)[1]
    stdin(TOY_FILE.read_bytes())
    assert cli("board", "build", "--curve", "-")[0] == 0
    tools("openFPGALoader", 'read -r line < "$4"; echo "$line" > loaded')
    assert "custom, balanced" in cli("board", "flash")[1]  # The folder remembers the curve.
    stdin(b"bits\n")
    assert cli("board", "flash", "--bitstream", "-")[0] == 0
    assert (tmp_path / "loaded").read_text() == "bits\n"


def test_another_xilinx_toolchain_runs_on_request(cli, tools, tmp_path):
    build = ("board", "build", *ON_TOY, "--toolchain", "xray", "-o", "out", "--clock")
    assert "nextpnr-xilinx" in cli(*build, 100)[2]
    tools("yosys", "")
    tools(
        "nextpnr-xilinx",
        "echo \"Info: Max frequency for clock 'clk': 80.00 MHz (PASS at 12 MHz)\" > top.tim",
    )
    tools("fasm2frames", "")
    tools("xc7frames2bit", ": > top.bit")
    assert "--clock 72" in cli(*build, 100)[2]
    assert not (tmp_path / "out/top.bit").exists()
    assert cli(*build, 72)[0] == 0
    assert "--freq 72 " in (tmp_path / "out/build_top.sh").read_text()
    (tmp_path / "out/top.tim").write_text("Max frequency for clock 'clk': 9.00 MHz")
    assert "timing is not met" in cli(*build, 72)[2]  # as after a build that was run by hand


@pytest.mark.needs("tclsh")
def test_flash_builds_if_it_has_to_and_calls_openfpgaloader(cli, tools, tmp_path, monkeypatch):
    calls = tmp_path / "calls"
    assert "openFPGALoader was not found" in cli("board", "flash")[2]
    tools("openFPGALoader", f'echo "$@" >> {calls}')
    status, _, err = cli("board", "flash", *ON_TOY, "--clock", 100)
    assert (status, "vivado not found" in err, calls.exists()) == (1, True, False)

    tools("vivado", FAKE_VIVADO, "tclsh")
    monkeypatch.setenv("CLOCK", "100")
    assert cli("board", "flash", "--board", "arty-a7-100t", "-o", "build/arty-a7-35t")[0] == 2
    assert re.search(r"toy.*\nbuilt", cli("board", "flash")[1])  # the one asked for before
    assert "up to date" in cli("board", "flash", *ON_TOY, "--clock", 100)[1]
    assert "built" not in cli("board", "flash", "--to", "flash")[1]
    bitstream = tmp_path / "build/arty-a7-35t/top.bit"
    memories = ("sram", "sram", "flash")
    assert calls.read_text().splitlines() == [
        f"--board arty_a7_35t --write-{m} {bitstream}" for m in memories
    ]

    tools("openFPGALoader", "echo 'unable to open ftdi device' >&2; exit 1")
    assert re.search("unable to open.*plugged in", cli("board", "flash")[2])


def test_stopping_a_build_stops_its_tools(tools, tmp_path):
    tools("vivado", f"echo $$ > pid; kill {os.getpid()}; while :; do :; done")
    with pytest.raises(SystemExit):
        main(["board", "build", *map(str, ON_TOY), "-o", "out"])
    status = Path("/proc", (tmp_path / "out/pid").read_text().strip(), "stat")
    for _ in range(6000):  # A signal takes a moment to land. Only a failure waits for long.
        with suppress(FileNotFoundError, ProcessLookupError):
            if " Z " not in status.read_text():
                time.sleep(0.1)
                continue
        return
    pytest.fail("the tool is still running")


def test_a_design_that_is_too_large_is_refused_with_one_that_fits(cli, tmp_path):
    status, _, err = cli("board", "build", "--curve", "B-409")
    assert (status, "too many" in err, (tmp_path / "build").exists()) == (2, True, False)
    advice = re.search(r"; (--\w+) (\S+)", err).groups()
    assert cli("board", "build", "--curve", "B-409", *advice)[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--board arty-a7-36", "nearest are arty-a7-35t"),
        ("--board absent.py", "cannot load"),
        ("--clock 1", "from 6.25 to 400 MHz"),
        ("--clock 900", "from 6.25 to 400 MHz"),
        ("--clock nan", "number of megahertz"),
        ("--baud 9600", "from 115200 to 3000000"),
        ("--baud 3000000 --clock 10", "needs a clock of 24 MHz"),
        ("--board ulx3s --toolchain vivado", "built with trellis"),
    ],
)
def test_an_impossible_build_is_refused(cli, tmp_path, arguments, message):
    status, _, err = cli("board", "build", *arguments.split())
    assert (status, message in err, (tmp_path / "build").exists()) == (2, True, False)


def test_the_board_file_in_boards_builds_a_project(cli, tmp_path):
    file = ROOT / "boards/nexys4ddr.py"
    assert cli("board", "build", "--board", file, *ON_TOY)[0] == 0
    assert "xc7a100t" in (tmp_path / "build" / get_board(str(file)).name / "top.tcl").read_text()


@pytest.mark.parametrize(
    "curve", [TOY_FILE, pytest.param("B-163", marks=pytest.mark.benchmark)], ids=["toy", "B-163"]
)
def test_the_ulx3s_gets_a_real_bitstream_with_timing_met(cli, tmp_path, curve):
    status, out, _ = cli("board", "build", "--board", "ulx3s", "--curve", curve, "-o", "out")
    assert (status, "timing is met" in out) == (0, True)
    assert b"LFE5U-85F" in (tmp_path / "out/top.bit").read_bytes()[:100]
    # nextpnr works out the clock from the PLL's dividers, which checks our reading of them.
    verdict = re.findall(r"PASS at ([\d.]+) MHz", (tmp_path / "out/top.tim").read_text())[-1]
    assert float(verdict) == pytest.approx(float(re.search(r"at ([\d.]+) MHz", out)[1]), abs=0.05)


def test_nextpnr_missing_timing_fails_the_build(cli, tmp_path):
    status, _, err = cli(
        "board", "build", "--board", "ulx3s-25f", *ON_TOY, "--clock", 400, "-o", "out"
    )
    assert (status, bool(re.search(r"not 400; build with --clock \d+", err))) == (1, True)
    assert not (tmp_path / "out/top.bit").exists()
