"""A hardened core gives the same answers, with other values on the way, and notices faults."""

import re
from collections import Counter

import pytest

from ecc_core import DesignError, Simulator, get_curve
from ecc_core.benchmark import physical
from ecc_core.designs.catalogue import DESIGNS
from ecc_core.designs.plan import Plan
from ecc_core.protocol.schema import Request
from support import (
    BALANCED_ONES,
    TOY_FILE,
    TOY_FILES,
    TWO_WORDS_FILE,
    harness_for,
    prime_curve_with,
    slow_except,
)

HARDENED = [(k, n) for k in DESIGNS for n in DESIGNS[k] if n not in ("hossain", "throughput")]


@pytest.mark.parametrize(("kind", "name"), slow_except(HARDENED, *BALANCED_ONES))
def test_any_entropy_gives_the_same_product(kind, name):
    harness = harness_for(TOY_FILES[kind], {"design": name, "harden": True})
    curve = harness.plan.curve
    zero_scale = 1 << harness.plan.program.context.hardening.scale_bits
    jobs = [Request(curve.order - 1, *curve.generator, entropy=e) for e in (zero_scale, 2**32 - 1)]
    harness.run_quickly(jobs + harness.random_jobs(3000 // harness.latency))


@pytest.mark.slow
@pytest.mark.needs("verilator")
@pytest.mark.parametrize("kind", TOY_FILES)
def test_every_operation_is_right_and_none_raises_a_false_alarm(kind):
    harness = harness_for(TOY_FILES[kind], {"operations": "all", "harden": True}, "verilator")
    harness.run_quickly(harness.random_jobs(150))


def test_the_host_draws_fresh_entropy_on_a_simulator_and_on_a_board(cli, virtual_board, tmp_path):
    curve = get_curve(TOY_FILE)
    with Simulator(curve, harden=True, vcd=tmp_path / "wave.vcd") as core:
        assert {core.multiply(5).point for _ in range(3)} == {curve.multiply(5, curve.generator)}
    wave = (tmp_path / "wave.vcd").read_text()
    net = re.escape(re.search(r"\$var \w+ 32 (\S+) in_entropy", wave)[1])
    assert len(set(re.findall(rf"^b(\d+) {net}$", wave, re.M))) == 4
    port = virtual_board("--curve", TOY_FILE, "--harden")
    status, out, _ = cli("mul", "--scalar", 5, "--port", port, "--harden")
    assert (status, out.split()[2]) == (0, f"{curve.multiply(5, curve.generator).x:02x}")


@pytest.mark.parametrize(
    ("curve", "design", "reason"),
    [
        ("K-163", "hossain", "cannot be hardened"),
        ("K-163", "throughput", "cannot be hardened"),
        (prime_curve_with(107, 1, 1), "balanced", "cofactor"),
    ],
)
def test_what_cannot_be_hardened_is_refused(curve, design, reason):
    with pytest.raises(DesignError, match=reason):
        Plan.of(curve, design, harden=True)


@pytest.mark.slow
def test_upsets_release_far_fewer_wrong_points():
    plain, hardened = (
        Counter(outcome for _, outcome in physical.upsets(Plan.of(TWO_WORDS_FILE, harden=h), 400))
        for h in (False, True)
    )
    # In so small a core, the control logic that no check covers is about a hundredth of the state.
    assert 15 * hardened["a wrong point"] < plain["a wrong point"]


@pytest.mark.slow
def test_the_ladders_switching_no_longer_tells_a_fixed_key_from_random_ones():
    plans = [Plan.of(TWO_WORDS_FILE, harden=harden) for harden in (False, True)]
    plain, hardened = (physical.t_statistics(p, 200)[physical.method_cycles(p)] for p in plans)
    assert max(map(abs, hardened)) < physical.THRESHOLD < max(map(abs, plain)) / 4
