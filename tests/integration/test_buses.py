import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from c_driver import check_c_driver, transfer
from ecc_core import Opcode, generate_verilog, get_curve
from ecc_core.designs.plan import Plan
from ecc_core.gateware.bus.buses import BUSES
from ecc_core.sim.simulator import open_bench
from ecc_core.sim.verilator import VerilatorBench
from ecc_core.verify.harness import Harness
from ecc_core.verify.jobs import accepted_jobs, random_jobs
from support import ROOT, TOY_FILE, TWO_WORDS_FILE

pytestmark = pytest.mark.slow


@pytest.fixture
def cocotb(tmp_path, monkeypatch):
    """Run a module of this folder on some Verilog, and return its counts of tests and failures."""
    for package in ("cocotbext.axi", "cocotbext.wishbone"):
        pytest.importorskip(package, reason="install the `integration` extra")
    from cocotb_tools.check_results import get_results
    from cocotb_tools.runner import get_runner

    def run(module, verilog, **settings):
        (tmp_path / "core.v").write_text(verilog)
        monkeypatch.syspath_prepend(Path(__file__).parent)
        runner, top = get_runner("icarus"), {"hdl_toplevel": "ecc_core", "build_dir": tmp_path}
        runner.build(sources=[tmp_path / "core.v"], timescale=("1ns", "1ps"), **top)
        return get_results(runner.test(test_module=module, extra_env=settings, **top))

    return run


@pytest.mark.needs("iverilog")
@pytest.mark.parametrize(
    ("bus", "clocking"),
    [("wishbone", "clk rst"), ("axi-lite", "aclk aresetn"), ("apb", "pclk presetn")],
)
def test_third_party_models_drive_the_bus(bus, clocking, cocotb):
    operations = "add,public_key,ecdh,ecdsa,slots"
    text = generate_verilog(
        TWO_WORDS_FILE, operations=operations, bus=bus, resetn=bus != "wishbone"
    )
    settings = {"CURVE": str(TWO_WORDS_FILE), "OPERATIONS": operations}
    assert cocotb("bus_bench", text, **settings, BUS=bus, CLOCKING=clocking) == (5, 0)


@pytest.mark.needs("iverilog")
@pytest.mark.parametrize("design", ["throughput", "balanced"])
def test_third_party_models_drive_the_stream(design, cocotb):
    text = generate_verilog(TOY_FILE, design, bus="axi-stream", resetn=True)
    assert cocotb("stream_bench", text, CURVE=str(TOY_FILE)) == (1, 0)


@pytest.mark.needs("cc", "verilator")
@pytest.mark.parametrize(
    "name",
    [TWO_WORDS_FILE, pytest.param("K-233", marks=pytest.mark.benchmark)],
    ids=["two words", "K-233"],
)
def test_the_compiled_driver_runs_ecdh_and_ecdsa_on_the_verilog(cli, tmp_path, name):
    assert cli("driver", "-o", tmp_path)[0] == 0
    check_c_driver(tmp_path, name, harden=name != "K-233")


@pytest.mark.parametrize(
    ("form", "bus"),
    [
        ("edwards", "axi-lite"),
        ("edwards", "axi-stream"),
        # In CI, the C driver's tests take these over Wishbone, and `prove` over APB.
        pytest.param("montgomery", "wishbone", marks=pytest.mark.benchmark),
        pytest.param("montgomery", "apb", marks=pytest.mark.benchmark),
    ],
)
def test_each_bus_carries_the_requests_of_x25519_and_ed25519(form, bus):
    plan = Plan.of(ROOT / "examples" / f"toy_{form}.toml", operations="all")
    jobs = accepted_jobs(plan, Random(0)) + random_jobs(plan, 1, Random(1))
    assert {job.op for job in jobs} == set(plan.operations.by_code)
    with closing(open_bench(lambda: BUSES[bus](plan), "auto")) as bench:
        Harness(plan, bench, bus).run_quickly(jobs)


@pytest.mark.needs("verilator")
def test_the_litex_soc_reaches_the_core_through_its_interconnect(tmp_path):
    pytest.importorskip("litex", reason="install the `integration` extra")
    script = ROOT / "examples" / "litex" / "soc.py"
    subprocess.run([sys.executable, script, "--curve", TOY_FILE, "--output", tmp_path], check=True)
    header = (tmp_path / "software/include/generated/mem.h").read_text()
    base = int(re.findall(r"ECC_BASE (0x[0-9a-f]+)", header)[0], 16)
    verilog = "".join((tmp_path / name).read_text() for name in ("gateware/soc.v", "ecc_core.v"))
    ports = {"cyc": 1, "stb": 1, "we": 1, "ack": 1, "sel": 4, "adr": 30, "dat_w": 32, "dat_r": 32}
    bench = VerilatorBench(verilog, "soc", {"irq": 1} | {f"host_{n}": w for n, w in ports.items()})
    bench.poke(rst=1)
    bench.run(2)
    bench.poke(rst=0)
    for offset, value in ((0x18, 1), (0x100, 5), (0x10, Opcode.PUBLIC_KEY)):
        assert transfer(bench, "host", base + offset, value) is not None
    assert 0 < bench.run(1000, until="irq") < 1000
    curve = get_curve(TOY_FILE)
    point = tuple(transfer(bench, "host", base + offset) for offset in (0x800, 0x900))
    assert point == curve.multiply(5, curve.generator)


@pytest.mark.needs("fusesoc", "iverilog", "make")
def test_the_fusesoc_generator_gives_a_core_that_works(tmp_path):
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA")}
    # With another XDG_CACHE_HOME, Amaranth's Yosys would be compiled again.
    (tmp_path / "fusesoc.conf").write_text("[main]\ncache_root = cache\n")
    command = [
        "fusesoc",
        "--cores-root",
        ROOT / "examples/fusesoc",
        "run",
        "--target=sim",
        "ecc_demo",
    ]
    output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | homes, text=True)
    curve = get_curve(TOY_FILE)
    assert "5 G = ({:x}, {:x})".format(*curve.multiply(5, curve.generator)) in output
