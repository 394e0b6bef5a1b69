import os
import re
import subprocess
import sys

import pytest

from ecc_core import InputError, generate_verilog
from ecc_core.designs.catalogue import DESIGNS
from ecc_core.designs.plan import Plan
from ecc_core.flow.synthesis import yosys
from ecc_core.tools.external import find_tool
from support import EVERY_DESIGN, ROOT, TOY_FILE, TOY_FILES, TWO_WORDS_FILE

PORTS = (
    "clk, rst, in_valid, in_ready, in_k, in_x, in_y, out_valid, out_ready, out_x, out_y, out_status"
)

VENDOR_CELLS = ["LUT6", "FDRE", "DSP48E1", "PLLE2_BASE", "TRELLIS_FF", "MULT18X18D", "rPLL"]


@pytest.fixture(scope="module")
def b163(tmp_path_factory):
    path = tmp_path_factory.mktemp("verilog") / "core.v"
    path.write_text(generate_verilog("B-163"))
    return path


def run(tool, *arguments, cwd):
    command = [find_tool(tool), *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_file_describes_itself_and_not_this_machine(b163):
    text = b163.read_text()
    header = text[: text.index("\n\n")]
    assert all(line.startswith("//") for line in header.splitlines())
    cycles = Plan.of("B-163").program.cycles
    for fact in ("B-163", "x^163 + x^7", "3 stages", f"{cycles} cycles", *PORTS.split(", ")):
        assert fact in header
    assert f"module ecc_core({PORTS});" in text
    assert not re.search(r"\.py\b|\w/\w|`include|readmem", text)


@pytest.mark.slow
def test_the_file_is_the_same_in_every_process(b163, tmp_path):
    command = [sys.executable, "-m", "ecc_core", "generate", "--curve", "sect163r2", "-o", "-"]
    environment = {**os.environ, "PYTHONHASHSEED": "12345", "PYTHONPATH": str(ROOT)}
    assert subprocess.check_output(command, cwd=tmp_path, env=environment) == b163.read_bytes()


@pytest.mark.needs("verilator")
def test_verilator_accepts_it_without_a_warning(b163):
    run("verilator", "--lint-only", b163.name, cwd=b163.parent)


@pytest.mark.needs("verilator")
@pytest.mark.parametrize(
    ("kind", "design", "options"),
    [
        *((kind, design, {}) for kind, design in EVERY_DESIGN),
        *(
            (kind, "balanced", {"bus": bus, "target": target, "operations": "all", "harden": True})
            for kind in DESIGNS
            for bus, target in (("wishbone", "xc7"), ("axi-lite", "ecp5"))
        ),
        ("binary", "throughput", {"bus": "wishbone"}),
        ("binary", "balanced", {"operations": "all,sealed"}),
        ("binary", "tiny", {"operations": "all"}),
        ("prime", "tiny", {"bus": "apb"}),
    ],
    ids=str,
)
def test_any_core_passes_lint_alone_and_beside_a_timescale(tmp_path, kind, design, options):
    curve = TWO_WORDS_FILE if kind == "binary" else TOY_FILES[kind]
    (tmp_path / "core.v").write_text(generate_verilog(curve, design, **options))
    (tmp_path / "mine.v").write_text("`timescale 1ns/1ps\nmodule mine; endmodule\n")
    run("verilator", "--lint-only", "core.v", cwd=tmp_path)
    for files in (("core.v", "mine.v"), ("mine.v", "core.v")):
        run("verilator", "--lint-only", "--top-module", "ecc_core", *files, cwd=tmp_path)


def test_yosys_accepts_two_cores_side_by_side(b163):
    (b163.parent / "other.v").write_text(generate_verilog(TOY_FILE, name="other"))
    script = "read_verilog core.v other.v; hierarchy -check; proc; check -assert"
    subprocess.run([yosys(), "-q", "-p", script], cwd=b163.parent, check=True)


@pytest.mark.needs("iverilog")
@pytest.mark.parametrize("standard", ["-g2005", "-g2012"])
def test_icarus_accepts_it(b163, standard, tmp_path):
    assert run("iverilog", standard, "-o", "compiled", b163, cwd=tmp_path) == ""


@pytest.mark.parametrize(
    "name", ["", "9lives", "a b", "a.b", "module", "logic", "clk", "x" * 65, 5, *VENDOR_CELLS]
)
def test_a_name_that_verilog_would_reject_is_refused(name):
    with pytest.raises(InputError, match="the name"):
        generate_verilog(TOY_FILE, name=name)


def test_an_ecp5_multiplier_names_every_control_of_its_registers():
    verilog = generate_verilog(TOY_FILES["prime"], target="ecp5")
    blocks = re.findall(r"(?s)MULT18X18D #\(\n(.*?)\n  \) ", verilog)
    wanted = {
        (register, control, f"{control}0")
        for register in ("INPUTA", "INPUTB", "OUTPUT")
        for control in ("CLK", "CE", "RST")
    }
    assert blocks
    assert all(set(re.findall(r'REG_(\w+)_(\w+)\("(\w+)"', block)) == wanted for block in blocks)
