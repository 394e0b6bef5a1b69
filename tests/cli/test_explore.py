import re
import shlex

import pytest

from ecc_core import get_curve
from ecc_core.designs.plan import Plan
from ecc_core.flow.explore import Candidate, curves_for, pareto_front, plans
from support import ROOT, TOY_FILE


def chosen(out):
    """The starred row: its flags, LUTs and cycles."""
    flags, luts, cycles = re.search(r"^\* (--.*?)  +([\d,]+) +([\d,]+)", out, re.M).groups()
    return flags, int(luts.replace(",", "")), int(cycles.replace(",", ""))


@pytest.mark.slow
def test_each_limit_picks_its_own_design(cli):
    def explore(*limits):
        return chosen(cli("explore", "--curve", "B-163", *limits)[1])

    flags, luts, _ = explore("--max-luts", 1500)
    assert ("compact" in flags, luts <= 1500) == (True, True)
    flags, _, cycles = explore("--max-cycles", 900)
    assert (flags, cycles) == (
        "--design fast --multipliers 2 --stages 2",
        Plan.of("B-163", "fast").program.cycles,
    )
    assert "balanced" in explore()[0]


@pytest.mark.slow
def test_the_printed_command_generates_the_best(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, _ = cli("explore", "--curve", TOY_FILE, "--plot", "front.png")
    assert status == 0
    assert (tmp_path / "front.png").read_bytes().startswith(b"\x89PNG")
    assert cli(*shlex.split(out.splitlines()[-1])[1:])[0] == 0
    assert f"{chosen(out)[2]} cycles" in (tmp_path / "core.v").read_text()


@pytest.mark.slow
def test_the_plot_shows_the_published_designs(cli, tmp_path):
    cli("explore", "--curve", "K-163", "--plot", tmp_path / "front.svg")
    picture = (tmp_path / "front.svg").read_text()
    assert all(name in picture for name in ("Li and Li", "Harb", "Hossain", "balanced", "compact"))


def test_limits_that_nothing_meets_are_an_error(cli):
    status, out, err = cli("explore", "--curve", TOY_FILE, "--design", "balanced", "--max-luts", 5)
    assert (status, "generate" in out, "no design" in err) == (1, False, True)


@pytest.mark.slow
def test_synthesis_on_request_replaces_the_estimates(cli):
    cycles = Plan.of(TOY_FILE, "fast").program.cycles
    out = cli("explore", "--curve", TOY_FILE, "--max-cycles", cycles, "--synthesise")[1]
    assert "Yosys" in out
    assert chosen(out)[1] == Candidate.synthesised(Plan.of(TOY_FILE, "fast", "xc7")).luts


@pytest.mark.slow
def test_the_front_keeps_what_is_not_dominated_and_nothing_else():
    candidates = [Candidate.estimated(plan) for plan in plans(get_curve(TOY_FILE))]
    front = pareto_front(candidates)
    assert 1 < len(front) < len(candidates)
    for c in candidates:
        better = [f for f in front if all(a <= b for a, b in zip(f.costs, c.costs, strict=True))]
        assert better == [c] if c in front else better


@pytest.mark.slow
def test_a_prime_curve_is_explored_within_a_budget_of_dsps(cli):
    status, out, _ = cli("explore", "--curve", "P-256", "--max-dsps", 40)
    assert (status, chosen(out)[0]) == (0, "--design balanced --dsps 32")


@pytest.mark.slow
def test_a_security_level_and_a_budget_choose_the_curve_and_the_design(cli):
    status, out, _ = cli("explore", "--security", 50, "--design", "cheung", "--max-luts", 6000)
    flags, luts, _ = chosen(out)
    assert (status, luts <= 6000) == (0, True)
    assert re.fullmatch(r"--curve sect113r. --design cheung --multipliers . --digit \d+", flags)
    assert "(weak: small)" in out


@pytest.mark.parametrize(
    ("bits", "names"), [(112, ["K-233", "P-224"]), (128, ["K-283", "secp256k1"]), (270, ["K-571"])]
)
def test_each_field_offers_its_least_curve_for_a_security_level(bits, names):
    assert [curve.name for curve in curves_for(bits)] == names


@pytest.mark.parametrize(
    "designs",
    [
        pytest.param("--design li", marks=pytest.mark.slow),
        pytest.param("--design compact", marks=pytest.mark.benchmark),
        pytest.param("", marks=pytest.mark.benchmark, id="all"),
    ],
)
def test_the_printed_command_carries_the_operations_the_hardening_and_the_bus(
    cli, tmp_path, monkeypatch, designs
):
    monkeypatch.chdir(tmp_path)
    flags = "--operations ecdsa --harden --bus wishbone"
    status, out, _ = cli("explore", "--curve", TOY_FILE, *flags.split(), *designs.split())
    command = out.splitlines()[-1]
    assert (status, flags in command, "throughput" in out) == (0, True, False)
    counted = re.findall(r"(?:sign|verify) (\d+)", cli(*shlex.split(command)[1:])[2])
    assert max(map(int, counted)) == int(chosen(out)[2])
    assert "wb_ack" in (tmp_path / "core.v").read_text()


def test_a_bus_costs_area_and_keeps_a_batch_full():
    plan = Plan.of(TOY_FILE, "throughput", "xc7")
    bare, behind = Candidate.estimated(plan), Candidate.estimated(plan, "wishbone")
    assert behind.luts > bare.luts
    assert bare.interval == behind.interval < behind.cycles


def test_a_core_that_is_known_not_to_route_is_never_offered():
    offered = {tuple(plan.options.values()) for plan in plans(get_curve("B-163"), "fast")}
    assert {(2, 2), (3, 2), (1, 1)} <= offered
    assert (3, 1) not in offered


def test_a_security_level_offers_only_curves_that_can_have_the_operations():
    assert [curve.field.kind for curve in curves_for(112, operations="encrypt")] == ["binary"]


@pytest.mark.slow
def test_the_size_of_the_comb_is_searched_if_an_operation_uses_one():
    def teeth(operations):
        found = plans(get_curve(TOY_FILE), "balanced", operations)
        return {plan.options.get("teeth") for plan in found}

    assert (teeth("public_key"), teeth("ecdh")) == ({0, 6, 9}, {None})


def test_only_the_operations_that_are_named_count_for_the_time():
    plan = Plan.of(TOY_FILE, target="xc7", operations="add")
    cycles = [
        Candidate.estimated(plan, None, names).cycles for names in ("add", "multiply,add", "")
    ]
    assert cycles[0] < cycles[1] == cycles[2] == plan.program.cycles


def test_a_signature_by_ed25519_counts_both_readings():
    plan = Plan.of(ROOT / "examples" / "toy_edwards.toml", target="xc7", operations="sign")
    assert Candidate(plan, 0, 0, named="sign").cycles > plan.about(plan.operations.named("sign"))


def test_x25519_has_no_comb_and_no_sealed_signature():
    curve = get_curve(ROOT / "examples" / "toy_montgomery.toml")
    found = plans(curve, "balanced", "public_key,sealed")
    assert len({plan.description for plan in found}) == len(found)
    assert Candidate(found[0], 0, 0, named="sealed").cycles == found[0].about(
        found[0].operations.named("generate_key")
    )
