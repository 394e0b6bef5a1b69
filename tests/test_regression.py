"""No design may grow. When one shrinks, lower its figure here, so that the gain is kept."""

from math import ceil

import pytest

from ecc_core import Opcode
from ecc_core.designs.plan import Plan
from ecc_core.flow.estimate import estimate
from ecc_core.flow.synthesis import area_of, yosys_version
from ecc_core.measure.cycles import counted_interval
from support import EVERY_DESIGN, TOY_FILES

YOSYS = "Yosys 0.69"  # the one that .ci/run installs

CURVES = {"binary": "B-163", "prime": "P-256"}

# Cycles, and LUTs on Xilinx 7.
RECORDED = {
    ("binary", "balanced"): (1265, 8067),
    ("binary", "fast"): (885, 23_740),
    ("binary", "throughput"): (15_179, 9002),
    ("binary", "compact"): (49_164, 1647),
    ("binary", "li"): (1343, 10_941),
    ("binary", "harb"): (2511, 10_753),
    ("binary", "cheung"): (5690, 11_513),
    ("binary", "hossain"): (247_283, 2423),
    ("prime", "balanced"): (28_185, 7605),
    ("prime", "fast"): (18_691, 10_300),
    ("prime", "throughput"): (138_850, 11_091),
    ("prime", "compact"): (214_869, 2888),
    ("prime", "jacobian"): (472_094, 6513),
}
LONG_TO_SYNTHESISE = [("binary", name) for name in ("fast", "li", "harb", "cheung")]
LONG_TO_SYNTHESISE += [("prime", "jacobian")]
LONG_TO_SYNTHESISE += [("binary", "throughput"), ("prime", "fast"), ("prime", "throughput")]
slow, benchmark = pytest.mark.slow, pytest.mark.benchmark
every_design = pytest.mark.parametrize(("kind", "name"), EVERY_DESIGN)


@every_design
def test_cycles_do_not_grow(kind, name):
    assert Plan.of(CURVES[kind], name).program.cycles <= RECORDED[kind, name][0]


@slow
@pytest.mark.parametrize(
    ("curve", "recorded"),
    [
        ("P-256", (3856, 4209, 25_827, 29_364)),
        ("secp256k1", (3859, 4212, 17_265, 20_790)),
        ("B-163", (523, 947, 1267, 2339)),
        ("K-233", (574, 1203, 1166, 2522)),
    ],
)
def test_an_engines_cycles_do_not_grow(curve, recorded):
    entries = Plan.of(curve, operations="public_key,ecdh,ecdsa").program.entries
    opcodes = Opcode.PUBLIC_KEY, Opcode.SIGN, Opcode.ECDH, Opcode.VERIFY
    assert all(entries[op].cycles <= most for op, most in zip(opcodes, recorded, strict=True))


@pytest.mark.parametrize(
    ("curve", "operation", "cycles"), [("P-256", "verify", 885_938), ("B-163", "ecdh", 310_659)]
)
def test_tinys_cycles_do_not_grow(curve, operation, cycles):
    assert Plan.of(curve, "tiny", operations=operation).latencies[operation] <= cycles


@every_design
def test_the_stated_interval_is_the_counted_one(kind, name):
    plan = Plan.of(TOY_FILES[kind], name)
    assert ceil(counted_interval(plan)) == plan.program.interval


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        pytest.param(*each, marks=benchmark if each in LONG_TO_SYNTHESISE else slow)
        for each in EVERY_DESIGN
    ],
)
def test_luts_do_not_grow_and_the_estimate_is_within_a_tenth(kind, name):
    if not yosys_version().startswith(YOSYS):
        pytest.skip(f"the recorded figures are those of {YOSYS}")
    plan = Plan.of(CURVES[kind], name, "xc7")
    area, estimated = area_of(plan), estimate(plan)
    assert area.luts <= RECORDED[kind, name][1]
    assert (estimated.luts, estimated.dsps) == (pytest.approx(area.luts, rel=0.1), area.dsps)


@pytest.mark.parametrize(
    ("curve", "design", "options"),
    [
        pytest.param("sect113r1", "balanced", {"stages": 1}, marks=slow),
        pytest.param("K-233", "compact", {"digit": 1}, marks=slow),
        pytest.param("sect113r1", "fast", {"multipliers": 2, "stages": 2}, marks=benchmark),
        pytest.param("sect131r1", "throughput", {"stages": 6}, marks=benchmark),
        pytest.param("B-283", "compact", {"digit": 17}, marks=benchmark),
    ],
)
def test_the_estimate_holds_for_other_curves_and_options(curve, design, options):
    plan = Plan.of(curve, design, "xc7", **options)
    assert estimate(plan).luts == pytest.approx(area_of(plan).luts, rel=0.1)
