import subprocess
import sys

import pytest

from ecc_core import Core, DesignError
from ecc_core.benchmark import CYCLE_TARGETS
from ecc_core.program.plan import Plan
from support import ROOT


@pytest.mark.parametrize(
    ("curve", "stages", "period"),
    [("B-163", 1, 6), ("B-163", 2, 6), ("B-163", 3, 7), ("B-163", 4, 9), ("K-163", 2, 5)],
)
def test_a_ladder_step_takes_the_fewest_cycles_that_one_multiplier_allows(curve, stages, period):
    program = Plan.of(curve, stages=stages).program
    (loop,) = program.loops
    assert sum(word.cycles for word in program.words[loop.first : loop.last + 1]) == period


@pytest.mark.parametrize(
    "options", [{"stages": 0}, {"stages": 5}, {"stages": 2.0}, {"design": "x"}]
)
def test_an_impossible_design_fails_in_the_constructor(options):
    with pytest.raises(DesignError):
        Core("B-163", **options)


def test_the_model_and_the_program_do_without_amaranth():
    # An empty stand-in for the package keeps its __init__, which imports everything, from running.
    script = f"""
import sys, types
package = sys.modules["ecc_core"] = types.ModuleType("ecc_core")
package.__path__ = [{str(ROOT / "ecc_core")!r}]
sys.modules["amaranth"] = None
from ecc_core.program.plan import Plan
print(Plan.of("B-163").program.cycles)
"""
    output = subprocess.check_output([sys.executable, "-c", script])
    assert int(output) == Plan.of("B-163").program.cycles


@pytest.mark.parametrize("row", CYCLE_TARGETS, ids=lambda row: f"{row[0]}-{row[1]}")
def test_the_schedule_meets_its_target(row):
    curve, stages, target, _ = row
    assert Plan.of(curve, stages=stages).program.cycles <= target
