"""Seeds and their cache, with stand-ins for Yosys and nextpnr."""

import sys

import pytest

from ecc_core import ToolError
from ecc_core.benchmark.seeds import Seeds
from ecc_core.designs.plan import Plan
from ecc_core.flow import route as flow
from ecc_core.flow.nextpnr import CirclingError, RouterLog
from support import TOY_FILE

PLAN = Plan.of(TOY_FILE, target="ecp5")

# It does not converge with seed 1, is silent for ever with 5, and fails with 6.
NEXTPNR = """
import json, sys, time
if "--version" in sys.argv:
    sys.exit(print("Version 0.0"))
if "--help" in sys.argv:
    sys.exit(print("--placer arg  available: sa, heap, static"))
seed = int(sys.argv[sys.argv.index("--seed") + 1])
print(seed, file=open(sys.argv[0] + ".runs", "a"), flush=True)
assert open("netlist.json").read() == "{}"
if seed == 1:
    print("Info: iter=500 wires=9 overused=3", flush=True)
if seed in (1, 5):
    time.sleep(600)
if seed == 6:
    sys.exit("ERROR: no room")
used = {"TRELLIS_COMB": 700, "MULT18X18D": 2, "DP16KD": 1}
report = {
    "fmax": {"clk": {"achieved": 100 + seed}},
    "critical_paths": [{"from": "clk", "to": "clk", "path": []}],
    "utilization": {cell: {"used": n} for cell, n in used.items()},
}
open("report.json", "w").write(json.dumps(report))
"""
YOSYS = """
import sys
print("run", file=open(sys.argv[0] + ".runs", "a"))
open("netlist.json", "w").write("{}")
"""


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """Gives what a tool has been run for."""
    for name, text in {"nextpnr": NEXTPNR, "yosys": YOSYS}.items():
        (tmp_path / name).write_text(f"#!{sys.executable} -S{text}")
        (tmp_path / name).chmod(0o755)
        (tmp_path / f"{name}.runs").touch()
    monkeypatch.setenv("ECC_CORE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NEXTPNR_ECP5", str(tmp_path / "nextpnr"))
    monkeypatch.setattr(flow, "yosys", lambda: str(tmp_path / "yosys"))
    monkeypatch.setattr(flow, "yosys_version", lambda: "Yosys 0")
    monkeypatch.setattr(flow, "convert", lambda harness, _: type(harness._top).__name__)
    return lambda name: (tmp_path / f"{name}.runs").read_text().split()


def test_each_seed_is_run_once_on_one_netlist(runs):
    cached = Seeds(cached_only=True)
    assert (str(cached.clock(PLAN)), runs("yosys")) == ("not routed", [])
    assert flow.Routing(PLAN).attempt(3).routed.clock_mhz == 103
    assert str(cached.clock(PLAN)) == "103 (1 seed)"
    first = flow.route(PLAN)
    assert (first.seed, first.luts, first.dsps, first.block_rams) == (2, 700, 2, 1)
    assert str(Seeds().clock(PLAN)) == "102 (3 seeds, 1 failed)"
    assert (runs("nextpnr"), runs("yosys")) == (["3", "1", "2"], ["run"])
    assert str(cached.clock(PLAN, "wishbone")) == "not routed"


def test_an_old_nextpnr_is_not_asked_for_the_static_placer(runs, tmp_path):
    assert "--placer static" in flow.Routing(PLAN).attempt(2).routed.command
    (tmp_path / "nextpnr").write_text((tmp_path / "nextpnr").read_text().replace(", static", ""))
    assert "--placer heap" in flow.Routing(PLAN).attempt(2).routed.command


def test_only_a_large_binary_core_takes_router2(runs):
    large = Plan.of("B-163", "fast", "ecp5", multipliers=3, stages=1)
    assert flow.ecp5_routing(PLAN) == "--placer static --router router1"
    assert flow.ecp5_routing(large) == "--placer static --router router2"


def test_a_seed_that_passes_the_limit_fails_for_that_limit_alone(runs):
    routing = flow.Routing(PLAN)
    stopped = routing.attempt(5, minutes=0.005)
    assert (stopped.routed, stopped.seconds) == (None, 0.3)
    assert (routing.recall(5, minutes=0.005), routing.recall(5)) == (stopped, None)


def test_a_failure_of_the_tool_is_an_error_and_is_not_kept(runs):
    routing = flow.Routing(PLAN)
    with pytest.raises(ToolError, match="no room"):
        routing.attempt(6)
    assert routing.recall(6) is None


def test_router1_is_followed_until_it_has_tried_each_connection_ten_times():
    log = RouterLog()
    row = "Info: {:10} |    49388     102269 |  509   491 | {:9}|       2.11     115.28|\n".format
    assert log.progress("Info: Routing 20000 arcs.\n") == ""
    assert log.progress(row(200_000, 1036)) == "routing, with 1,036 connections left"
    assert log.progress(row(200_400, 0)) == "routing, with 0 connections left"
    with pytest.raises(CirclingError):
        log.progress(row(201_000, 1))
