"""The folder of `package`, used as one who has no Python would use it."""

import os
import re
import shutil
import subprocess
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest

from ecc_core.benchmark.figures import LIBRARY
from ecc_core.cli import main
from ecc_core.designs.config import Config
from ecc_core.designs.plan import Plan
from ecc_core.flow.synthesis import yosys
from ecc_core.flow.verilog import top_module
from ecc_core.package.listing import listing
from ecc_core.package.modules import with_telling_names
from ecc_core.sim.simulator import open_bench
from ecc_core.verify.transport import BusError, Master
from support import ROOT, TOY_EDWARDS, TOY_FILE, TOY_FILES, TOY_MONTGOMERY

PRIME = TOY_FILES["prime"]
slow, benchmark = pytest.mark.slow, pytest.mark.benchmark
with_icarus = pytest.mark.needs("make", "iverilog", "vvp")
with_verilator = pytest.mark.needs("make", "verilator", "cc")

SMALL = f"--curve {TOY_FILE} --operations ecdh --bus apb"
SEALED = f"--curve {PRIME} --design tiny --operations sign_sealed --bus axi-lite --resetn"


@pytest.fixture(scope="session")
def packaged(tmp_path_factory):
    """The folder for some flags. Tests share it, and change only copies."""

    @cache
    def folder(flags):
        path = tmp_path_factory.mktemp("package")
        assert main(["package", *flags.split(), "-o", str(path)]) == 0
        return path

    return folder


@pytest.fixture
def copied(packaged, tmp_path):
    return lambda flags: Path(shutil.copytree(packaged(flags), tmp_path / "copy"))


def make(folder, *arguments):
    """The exit status and the output. Neither ecc-core nor our Python is within its reach."""
    paths = (
        each for each in os.environ["PATH"].split(os.pathsep) if not Path(each, "ecc-core").exists()
    )
    environment = os.environ | {"PATH": os.pathsep.join(paths), "PYTHONPATH": ""}
    done = subprocess.run(
        ["make", *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def passes(folder, *arguments):
    status, said = make(folder, *arguments)
    assert (status, "PASSED" in said) == (0, True), said[-2000:]


def plant(folder, port, value):
    """The top module's output takes this value, in which `right` is what it should have."""
    top = next(path for path in folder.glob("rtl/*.v") if "__" not in path.name)
    text = re.sub(
        rf"(?m)^(?!module|//|  output|  \(\*)(.*)\b(?<!\.){port}\b", r"\1right", top.read_text()
    )
    top.write_text(text.replace("endmodule", f"  assign {port} = {value};\nendmodule"))


def files_of(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@slow
@with_icarus
@pytest.mark.parametrize(
    "flags",
    [
        SMALL,
        f"--curve {TOY_FILE} --design fast --bus wishbone --target xc7",
        f"--curve {TOY_FILE} --design compact --bus axi-lite --target asic --name crypto",
        f"--curve {TOY_FILE} --design throughput --bus axi-stream --resetn",
        f"--curve {TOY_FILE} --design tiny --bus wishbone",
        *(f"--curve {TOY_FILE} --design {name}" for name in ("li", "harb", "cheung", "hossain")),
        f"--curve {PRIME} --design jacobian",
        f"--curve {PRIME},{TOY_MONTGOMERY} --design tiny --bus apb",
        pytest.param(f"--curve {PRIME} --operations all --harden --target ecp5", marks=benchmark),
        pytest.param(f"--curve {TOY_EDWARDS} --operations sealed --cores 2", marks=benchmark),
    ],
    ids=lambda flags: flags.split(maxsplit=2)[2].replace("--", ""),
)
def test_each_design_and_bus_tests_itself_and_fails_on_a_planted_fault(copied, flags):
    passes(folder := copied(flags), "test", "SIM=icarus")
    (bus,) = re.findall(r"--bus (\S+)", flags) or [None]
    outputs = {"apb": "s_apb_prdata", "wishbone": "wb_dat_r", "axi-lite": "s_axi_rdata"}
    plant(folder, (outputs | {"axi-stream": "m_axis_tdata", None: "out_y"})[bus], "right & ~32'd4")
    status, said = make(folder, "test", "SIM=icarus")
    assert (status != 0, "FAILED in step" in said) == (True, True), said[-2000:]


@slow
@with_icarus
@pytest.mark.parametrize(
    ("wire", "value", "said"),
    [
        ("s_apb_prdata", "32'bx", "found xxxxxxxx"),
        ("irq", "0", "has not answered"),
        ("irq", "1'bz", "unknown"),
    ],
)
def test_an_unknown_value_or_a_hang_fails(copied, wire, value, said):
    plant(folder := copied(SMALL), wire, value)
    status, output = make(folder, "test", "SIM=icarus")
    assert (status != 0, said in output) == (True, True), output[-2000:]


@slow
@with_icarus
def test_a_fault_in_the_lanes_or_in_a_constant_fails(copied):
    passes(
        folder := copied(f"--curve {TOY_FILE} --design throughput --bus apb"), "test", "SIM=icarus"
    )
    bench = (folder / "testbench" / "testbench.v").read_text()
    config = int(re.search(r"\"CONFIG\", reply, 'h(\w+)", bench)[1], 16)
    faults = {
        "intake": (r"(\[\d+:\d+\] = )count;", r"\g<1>0;"),  # Every job goes to lane 0.
        "registers": (rf"32'd{config}\b", "32'd2"),
    }
    for module, fault in faults.items():
        (path,) = folder.glob(f"rtl/*{module}.v")
        path.write_text(re.sub(*fault, right := path.read_text()))
        assert "FAILED in step" in make(folder, "test", "SIM=icarus")[1], module
        path.write_text(right)


@slow
@with_icarus
def test_vectors_that_are_cut_short_fail(copied):
    vectors = copied(SMALL) / "testbench" / "vectors.mem"
    vectors.write_text(vectors.read_text().partition("// step 3")[0])
    assert make(vectors.parent.parent, "test", "SIM=icarus")[0] != 0


@slow
@with_icarus
def test_it_takes_a_synthesised_netlist(copied):
    folder = copied(SMALL)
    script = "read_verilog rtl/*.v; synth -flatten -top ecc_core; write_verilog -noattr gates.v"
    subprocess.run([yosys(), "-q", "-p", script], cwd=folder, check=True)
    shutil.rmtree(folder / "rtl")
    passes(folder, "test", "SIM=icarus", "NETLIST=gates.v")


@slow
@with_verilator
@pytest.mark.parametrize(
    "flags",
    [
        pytest.param(SEALED, marks=benchmark),
        f"--curve {TOY_FILE} --design fast --bus wishbone --target xc7",
    ],
    ids=["sealed", "wishbone"],  # The tutorial has APB.
)
def test_the_example_runs_on_the_model_under_the_unchanged_driver(copied, cli, tmp_path, flags):
    passes(folder := copied(flags), "model", "example")
    cli("driver", "-o", tmp_path / "plain")
    for path in (tmp_path / "plain").glob("ecc_core*"):
        assert (folder / "driver" / path.name).read_text().startswith(path.read_text())


@slow
@with_verilator
def test_a_sealed_core_tests_itself(copied):
    passes(copied(SEALED), "test", "SIM=verilator")


@slow
@pytest.mark.parametrize("flags", [SMALL, SEALED], ids=["small", "sealed"])
def test_both_register_maps_are_parsed_and_are_the_hardwares(packaged, flags):
    systemrdl = pytest.importorskip("systemrdl", reason="needs the extra `integration`")
    svd = pytest.importorskip("cmsis_svd", reason="needs the extra `integration`")
    folder, compiler = packaged(flags), systemrdl.RDLCompiler()
    compiler.compile_file(str(folder / "registers" / "ecc_core.rdl"))
    registers = list(compiler.elaborate().top.registers(unroll=True))
    device = svd.SVDParser.for_xml_file(folder / "registers" / "ecc_core.svd").get_device(
        xml_validation=True
    )
    addresses = {each.absolute_address for each in registers}
    assert {each.address_offset for each in device.peripherals[0].get_registers()} == addresses

    plan = Config.of(folder / "core.toml").plan()
    readable = {each.absolute_address: each for each in registers if each.has_sw_readable}
    with closing(open_bench(lambda: top_module(plan, "apb"), "builtin")) as bench:
        (master := Master(bench, "apb", plan)).await_wipe()
        for address in range(0, 4096, 4) if flags is SMALL else addresses:
            if address not in readable:
                with pytest.raises(BusError):
                    master.read(address)
                continue
            word, fields = master.read(address), readable[address].fields()
            for field in (each for each in fields if each.get_property("reset") is not None):
                assert word >> field.low & (1 << field.width) - 1 == field.get_property("reset")
        for address in sorted(addresses - readable.keys(), reverse=True):  # `COMMAND` comes last.
            master.write(address, 0)


@slow
@pytest.mark.needs("fusesoc", "iverilog", "make")
def test_fusesoc_runs_its_testbench(copied):
    command = "fusesoc --cores-root . run --target sim ecc_core"
    assert b"PASSED" in subprocess.check_output(command.split(), cwd=copied(SMALL))


@slow
@pytest.mark.needs("sta")
def test_opensta_reads_its_constraints_and_finds_every_port_constrained(copied):
    folder = copied(SMALL)
    mapping = f"dfflibmap -liberty {LIBRARY}; abc -liberty {LIBRARY}; splitnets; opt_clean -purge"
    script = f"read_verilog rtl/*.v; synth -flatten -top ecc_core; {mapping}"
    script += "; write_verilog -noattr gates.v"
    subprocess.run([yosys(), "-q", "-p", script], cwd=folder, check=True)
    steps = (
        f"read_liberty {LIBRARY}; read_verilog gates.v; link_design ecc_core; read_sdc ecc_core.sdc"
    )
    (folder / "run.tcl").write_text(
        f"{steps}; check_setup -no_input_delay -no_output_delay -no_clock; report_wns"
    )
    said = subprocess.check_output(["sta", "-no_splash", "-exit", "run.tcl"], cwd=folder, text=True)
    assert re.fullmatch(r"wns (max )?\S+\n", said), said


@slow
def test_its_configuration_gives_the_same_bytes_and_an_edited_file_is_kept(
    cli, packaged, copied, tmp_path
):
    folder = copied(SMALL)
    again = "package", "--config", packaged(SMALL) / "core.toml", "-o"
    assert cli(*again, tmp_path / "again")[0] == 0
    assert files_of(tmp_path / "again") == (before := files_of(folder))

    edited = next(folder.glob("rtl/*sequencer.v"))
    edited.write_text("// mine\n")
    status, _, err = cli(*again, folder)
    assert (status, edited.name in err, edited.read_text()) == (2, True, "// mine\n")
    assert cli(*again, folder, "--force")[0] == 0
    assert files_of(folder) == before
    assert cli("package", "--config", folder / "core.toml", "-o", folder)[0] == 0

    edited.write_text("// mine\n")
    bare = f"--curve {TOY_FILE} --name other"
    assert cli("package", *bare.split(), "-o", folder)[0] == 0
    assert files_of(folder).keys() == files_of(packaged(bare)).keys() | {edited.relative_to(folder)}


@slow
@pytest.mark.parametrize("flags", [SMALL, SEALED], ids=["small", "sealed"])
def test_every_file_has_the_licence_and_every_module_a_comment_and_names(packaged, flags):
    folder = packaged(flags)
    for path, text in files_of(folder).items():
        assert b"Redistribution and use" in text or path.name == ".ecc-core.sha256", path
        if path.parent.name == "rtl":
            assert re.search(rb"(?m)^// .*\S.*\n\n(/\* .*\n)*module ", text), path
            assert not re.search(rb"(?m)^  reg (\S+ )?(_\d+_|\\\$)|\b_\d+_\b", text), path
    sheet = (folder / "README.md").read_text()
    assert all((folder / picture).exists() for picture in re.findall(r"\]\((\S+\.svg)\)", sheet))


@slow
def test_prove_puts_its_evidence_in_the_data_sheet_and_a_false_claim_stops_it(
    cli, packaged, tmp_path
):
    sheet = (packaged(f"--curve {TOY_FILE} --prove") / "README.md").read_text()
    assert re.search(
        "### Proved.*reaches the sequencer.*### Only tested.*### Not examined", sheet, re.S
    )
    status, _, err = cli(
        "package", "--curve", TOY_FILE, "--design", "hossain", "--prove", "-o", tmp_path / "no"
    )
    assert (status, "a proof has failed" in err, (tmp_path / "no").exists()) == (1, True, False)


@slow
def test_a_curves_name_stays_text(cli, tmp_path):
    name = "a */ `b` <i> | --> $(shell c)"
    (tmp_path / "curve.toml").write_text(f"name = '{name}'\n" + TOY_FILE.read_text())
    assert (
        cli("package", "--curve", tmp_path / "curve.toml", "--bus", "apb", "-o", tmp_path / "out")[
            0
        ]
        == 0
    )
    holders = {
        str(path) for path, text in files_of(tmp_path / "out").items() if b"$(shell c)" in text
    }
    assert holders == {"README.md", "core.toml", "rtl/ecc_core.v"}
    assert "<i>" not in (tmp_path / "out" / "README.md").read_text()


@pytest.mark.parametrize("output", ["", "-", __file__])
def test_the_output_has_to_be_a_folder(cli, output):
    status, _, err = cli("package", "--curve", TOY_FILE, "-o", output)
    assert (status, "has to name a folder" in err) == (2, True)


@pytest.mark.parametrize("design", ["balanced", "tiny"])
def test_the_listing_has_every_word_under_its_operation_and_phase(design):
    plan = Plan.of(PRIME, design, operations="sign")
    text, program = listing(plan), plan.program
    addresses = {int(at) for at in re.findall(r"(?m)^ *(\d+) ", text)}
    first, words = (
        min(e.word for e in program.entries.values()),
        program.words or plan.code.statements,
    )
    assert addresses >= set(range(first, len(words)))
    signing = text.partition(f"== sign: {plan.latencies['sign']:,} cycles")[2].partition("==")[0]
    assert {"comb", "sign"} <= set(re.findall(r"(?m)^-- ([a-z ]+)", signing))


def test_a_nameless_net_is_named_for_what_it_leads_to_and_clashes_with_nothing():
    def module(first, second):
        return (
            f"  wire {first};\n  reg [1:0] {second};\n  wire y_term_1;\n"
            f"  assign {first} = 2'h1 & a;\n"
            f"  always @(posedge clk)\n    {second} <= {first};\n  assign y = {second};\n"
            "  other inner (\n    ._1_(b)\n  );\n"
        )

    assert with_telling_names(module("_1_", "\\$signal ")) == module("y_term_2", "y_reg_1")


@slow
@pytest.mark.longest
@pytest.mark.needs("make", "verilator", "cc", "openssl")
def test_the_tutorials_commands_run_as_they_are_printed(tmp_path):
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text())
    assert "make" in blocks[-1]
    script = "".join(blocks)
    done = subprocess.run(
        ["bash", "-e", "-c", f"trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n{script}"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout.count("PASSED")) == (0, 2), done.stderr[-2000:]


@slow
@pytest.mark.needs("make")
def test_what_other_commands_wrote_in_the_folder_stays(cli, tmp_path):
    assert cli("driver", "-o", tmp_path)[0] == 0
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "top.bit").write_text("a board's")
    before = files_of(tmp_path).keys()
    assert cli("package", "--curve", TOY_FILE, "--design", "compact", "-o", tmp_path)[0] == 0
    assert make(tmp_path, "clean")[0] == 0
    assert before <= files_of(tmp_path).keys()
