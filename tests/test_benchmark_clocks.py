"""The benchmark's medians, ratios and targets, on made-up routes."""

import json
import re
from dataclasses import replace

import pytest

from ecc_core.benchmark import binary, clock_fit, engines, throughput
from ecc_core.benchmark.seeds import Clock
from ecc_core.flow.clock import NANOSECONDS, modelled_mhz
from ecc_core.flow.estimate import Estimate
from ecc_core.flow.route import Attempt, Routed
from ecc_core.flow.synthesis import Area

AREA = Area(1000, 0, 0, 0, 0, 0, 0, "Yosys", "synth")


def clock(*megahertz, luts=2000):
    """Each seed takes as many minutes as its number. One of 0 MHz fails."""

    def attempt(seed, mhz):
        routed = Routed(mhz, luts, 4, 0, [], "part", "tool", "pnr --seed 1", seed, 60 * seed, False)
        return Attempt(seed, 60 * seed, routed if mhz else None)

    return Clock(tuple(attempt(*each) for each in enumerate(megahertz, start=1)))


def verdicts(targets):
    return {target.figure: str(target).partition(":")[0] for target in targets}


@pytest.mark.parametrize(
    ("megahertz", "cell", "minutes"),
    [
        ((130, 110, 120), "120 (3 seeds)", 2),
        ((0, 130, 120), "120 (3 seeds, 1 failed)", 3),
        ((0, 130, 0), "does not route (3 seeds, 2 failed)", float("inf")),
        ((130, 120), "120 (2 seeds)", 2),
    ],
)
def test_a_clock_is_the_median_with_failures_as_the_slowest(megahertz, cell, minutes):
    assert (str(clock(*megahertz)), clock(*megahertz).minutes) == (cell, minutes)


def test_the_engines_table_and_targets_say_what_is_missing():
    cycles = {"multiply": 25_000, "sign": 30_000, "verify": 50_000, "ecdh": 26_000}
    clocks = {
        "P-256": clock(125),
        "secp256k1": clock(0),
        "P-256 `fast`": Clock(fits=False),
        "P-256 with `slots` and `--harden`": clock(110),
    }
    found = {n: engines.Engine(cycles, AREA, clocks.get(n, Clock())) for n in engines.ENGINES}
    text = engines.engines_table(found)
    assert (
        "| P-256 | 125 (1 seed) | 2,000 | 4 | 200.0 | 240.0 | 400.0 | 208.0 | 1.0 | 1,000" in text
    )
    assert f"| P-384 | not routed |{'  |' * 7} 1,000" in text
    expected = {
        "P-256 engine: MHz": "met",
        "P-256 engine: us to multiply": "met",
        "secp256k1 engine: MHz": "MISSED",
        "secp256k1 engine: minutes to route": "MISSED",
        "P-384 engine: MHz": "NOT MEASURED",
        "P-256 `fast` engine: time, over `balanced`'s": "MISSED",
        "P-256 with `slots` and `--harden`: MHz, over the engine's": "MISSED",
    }
    assert verdicts(engines.targets(found, AREA)).items() >= expected.items()


@pytest.mark.parametrize(
    ("routes", "cells", "verdict"),
    [
        (clock(110, 100, 90), "100 (3 seeds) | 25,000 | 2.50", "met"),
        (clock(99), "99 (1 seed) | 24,750 | 2.48", "MISSED"),
        (clock(0), "does not route (1 seed, 1 failed) |  | ", "MISSED"),
        (Clock(), "not routed |  | ", "NOT MEASURED"),
    ],
)
def test_a_chips_verifications_follow_from_its_clock(monkeypatch, routes, cells, verdict):
    monkeypatch.setattr(throughput.openssl, "timings", lambda _: {"verify": 100, "tool": "OpenSSL"})
    core = throughput.BusyCore({"verify": 4000, "ecdh": 4000}, AREA, routes)
    cores = dict.fromkeys(throughput.CORES, core)
    assert f"| P-256 | 4,000 | 1,000 | 0 | {cells} |" in throughput.cores_table(cores)
    assert verdicts(throughput.targets(cores))["one ECP5: verifications a second"] == verdict


def test_a_ratio_takes_one_devices_area_and_time_and_the_best_li(monkeypatch):
    monkeypatch.setattr(binary, "openssl_microseconds", lambda: (200, "OpenSSL"))

    def compared(plan):
        ecp5, artix = clock(100, luts=1000), clock(50, luts=7)
        if plan.design.name == "li":
            stages = plan.design.options["stages"]
            ecp5, artix = clock(25 * stages, luts=2000), clock(80 / stages, luts=9)
        return binary.Compared(plan, 1000, AREA, ecp5, 1000, artix)

    measured = list(map(compared, binary.COMPARED))
    row = "| `balanced`: LUT x time | 0.50 (`li`, 4 stages) | 0.80 (`li`, 2 stages) |"
    assert row in binary.designs_table(measured)
    assert list(verdicts(binary.li_targets(measured)).values()) == ["met", "MISSED", "met"]

    measured[4] = replace(measured[4], clock=Clock())
    assert set(verdicts(binary.li_targets(measured)).values()) == {"NOT MEASURED"}
    for missing in (Clock(), clock(0)):
        text = binary.designs_table([replace(m, clock=missing, artix=missing) for m in measured])
        assert "| `fast`: time | not routed | not routed |" in text
        assert not re.search(r"\b(nan|inf)\b", text)


def test_the_fit_is_printed_as_the_model_holds_it():
    cores = [Estimate(1000 * n * n, n % 5 + 3, n % 3 * 20, n % 4 * 50) for n in range(1, 9)]
    samples = [clock_fit.Sample("core", core, clock(modelled_mhz(core))) for core in cores]
    text = clock_fit.fit_table([*samples, clock_fit.Sample("failed", cores[0], clock(0))])
    assert f"`{json.dumps(NANOSECONDS)}`" in text
    assert ("is 0%" in text, "| failed" in text) == (True, False)
    assert "Too few" in clock_fit.fit_table(samples[:3])
