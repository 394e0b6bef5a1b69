import pickle

import pytest

from ecc_core import Core, DesignError, Opcode
from ecc_core.benchmark.targets import CYCLE_TARGETS, PRIME_TARGETS, harb_cycles, li_cycles
from ecc_core.designs.plan import Plan


@pytest.mark.parametrize(
    ("curve", "stages", "period"),
    [("B-163", 1, 6), ("B-163", 2, 6), ("B-163", 3, 7), ("B-163", 4, 9), ("K-163", 2, 5)],
)
def test_a_ladder_step_takes_the_fewest_cycles_that_one_multiplier_allows(curve, stages, period):
    program = Plan.of(curve, stages=stages).program
    (loop,) = program.loops
    assert sum(word.cycles for word in program.words[loop.first : loop.last + 1]) == period


@pytest.mark.parametrize(
    "options",
    [
        {"stages": 0},
        {"stages": 5},
        {"stages": 2.0},
        {"design": "x"},
        {"stage": 2},
        {"digit": 4},
        {"multipliers": 2},
        {"target": "ice40"},
        {"design": "compact", "stages": 2},
        {"design": "compact", "digit": 0},
        {"design": "compact", "digit": 164},
        {"design": "fast", "multipliers": 4},
        {"design": "throughput", "stages": 5},
        {"design": "harb", "stages": 2},
    ],
)
def test_an_impossible_design_fails_in_the_constructor(options):
    with pytest.raises(DesignError):
        Core("B-163", **options)


@pytest.mark.parametrize("names", ["add", " Add, ", Opcode.ADD, ["multiply", Opcode.ADD, "add"]])
def test_operations_are_named_in_several_ways(names):
    assert Plan.of("B-163", operations=names).operations.names == ("multiply", "add")
    assert Plan.of("B-163", operations=None) == Plan.of("B-163")


@pytest.mark.parametrize("row", CYCLE_TARGETS, ids=lambda row: f"{row[0]}-{row[1]}")
def test_the_schedule_meets_its_target(row):
    curve, stages, target, _ = row
    assert Plan.of(curve, stages=stages).program.cycles <= target


@pytest.mark.parametrize("curve", ["P-256", "secp256k1"])
def test_the_prime_schedules_meet_their_targets(curve):
    for name, (cycles, _, _) in PRIME_TARGETS.items():
        assert Plan.of(curve, name).program.cycles <= cycles


@pytest.mark.slow
@pytest.mark.parametrize("m", [163, 233, 283, 409, 571])
def test_the_baselines_keep_to_their_papers_formulas(m):
    for stages in (2, 3, 4):
        cycles = Plan.of(f"B-{m}", "li", stages=stages).program.cycles
        assert cycles == pytest.approx(li_cycles(m, stages), rel=0.03)
    assert Plan.of(f"K-{m}", "harb").program.cycles == pytest.approx(harb_cycles(m), rel=0.03)


def test_the_formulas_give_the_figures_that_the_papers_print():
    assert (li_cycles(163, 2), li_cycles(163, 3), li_cycles(233, 3)) == (1180, 1363, 1926)
    assert harb_cycles(163) - 14 * (163 - 4) == 254  # their example, with a scalar of four bits


def test_a_default_that_depends_on_the_prime_gives_way_to_a_choice():
    assert Plan.of("P-256", "compact").design.option("digit") == 68
    assert Plan.of("brainpoolP256r1", "compact").design.option("digit") == 24
    for name, option in (("compact", "digit"), ("balanced", "dsps")):
        chosen = Plan.of("P-256", name, **{option: 17}).design
        assert Plan.of("P-256", chosen).design.option(option) == 17


def test_a_batch_shares_its_steps_among_its_lanes():
    plan = Plan.of("B-163", "throughput")
    assert (plan.jobs_at_once, plan.program.interval) == (14, 1046)


def test_a_table_is_among_the_options_only_if_an_operation_could_use_it():
    def tables(curve, operations):
        options = Plan.of(curve, operations=operations).options
        return {name: options[name] for name in ("teeth", "window") if name in options}

    assert tables("K-233", "verify") == {"teeth": 9, "window": 4}
    assert (tables("K-163", "ecdh"), tables("B-163", "ecdh")) == ({"window": 0}, {})
    assert tables("K-233", "cofactor_ecdh") == tables("P-256", "add") == {}
    with pytest.raises(DesignError, match="teeth must be 0, or from 2 to 11, not 1"):
        Plan.of("P-256", teeth=1)


def test_a_plan_can_go_to_another_process():
    plan = Plan.of("secp256k1", "compact", "xc7", "bip340,sealed")
    assert pickle.loads(pickle.dumps(plan)) == plan
