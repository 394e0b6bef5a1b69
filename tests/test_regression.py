"""No design may grow. When one shrinks, lower its figure here, so that the gain is kept."""

import pytest

from ecc_core.program.design import DESIGNS
from ecc_core.program.plan import Plan
from ecc_core.tools.estimate import estimate
from ecc_core.tools.measure import counted_interval
from ecc_core.tools.synthesis import area_of, yosys_version
from support import TOY_FILE

YOSYS = "Yosys 0.69"  # the one that .ci/run installs

# On B-163: cycles, and LUTs on Xilinx 7.
RECORDED = {
    "balanced": (1262, 7887),
    "fast": (386, 23_704),
    "throughput": (2086, 8561),
    "compact": (49_162, 1450),
    "li": (1343, 10_925),
    "harb": (2511, 10_787),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_cycles_do_not_grow(name):
    assert Plan.of("B-163", name).program.cycles <= RECORDED[name][0]


@pytest.mark.parametrize("name", DESIGNS)
def test_the_stated_interval_is_the_counted_one(name):
    plan = Plan.of(TOY_FILE, name)
    assert counted_interval(plan) == plan.program.interval


@pytest.mark.slow
@pytest.mark.parametrize("name", DESIGNS)
def test_luts_do_not_grow_and_the_estimate_is_within_a_tenth(name):
    if not yosys_version().startswith(YOSYS):
        pytest.skip(f"the recorded figures are those of {YOSYS}")
    plan = Plan.of("B-163", name, "xc7")
    luts = area_of(plan).luts
    assert luts <= RECORDED[name][1]
    assert estimate(plan).luts == pytest.approx(luts, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("curve", "design", "options"),
    [
        ("sect113r1", "balanced", {"stages": 1}),
        ("sect113r1", "fast", {"multipliers": 2, "stages": 2}),
        ("sect131r1", "throughput", {"stages": 6}),
        ("K-233", "compact", {"digit": 1}),
        ("B-283", "compact", {"digit": 17}),
    ],
)
def test_the_estimate_holds_for_other_curves_and_options(curve, design, options):
    plan = Plan.of(curve, design, "xc7", **options)
    assert estimate(plan).luts == pytest.approx(area_of(plan).luts, rel=0.1)
