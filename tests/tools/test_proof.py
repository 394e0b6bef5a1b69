"""The portable multiplier and the packed ones are each the field's product, and so are equal."""

import re

import pytest

from ecc_core import get_curve
from ecc_core.tools.proof import ProofError, prove_multiplier
from ecc_core.tools.verilog import convert
from ecc_core.units import Multiplier
from support import random_field

TARGETS = ["generic", "xc7", "ecp5"]


def verilog(field, target, stages):
    return convert(Multiplier(field, stages=stages, target=target), "mac")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("m", "stages"), [(4, 4), (19, 1), (38, 2), (41, 8)])
def test_dense_fields_at_any_depth(target, m, stages):
    prove_multiplier(verilog(random_field(m), target, stages), "mac", random_field(m), stages)


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_at_full_size(target):
    field = get_curve("B-163").field
    prove_multiplier(verilog(field, target, 3), "mac", field, 3)


@pytest.mark.parametrize("target", TARGETS)
def test_the_proof_fails_on_a_planted_fault(target):
    field = random_field(20)
    good = verilog(field, target, 2)
    if target == "generic":
        broken = good.replace(" ^ ", " | ", 1)
    else:
        flip = lambda match: f"{match[1]}{int(match[2], 16) ^ 2:x}"  # noqa: E731
        broken = re.sub(r"(INIT\(\d+'h)(\w+)", flip, good, count=1)
    for text, claimed, stages in (
        (broken, field, 2),
        (good, random_field(20, 1), 2),
        (good, field, 3),
    ):
        with pytest.raises(ProofError):
            prove_multiplier(text, "mac", claimed, stages)
