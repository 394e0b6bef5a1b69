import random

import pytest

from ecc_core.flow.clock import NANOSECONDS, features, fit, modelled_mhz
from ecc_core.flow.estimate import Estimate


def cores():
    rng = random.Random(0)
    return [
        Estimate(*(rng.randrange(1, most) for most in (30_000, 12, 150, 300))) for _ in range(12)
    ]


def test_the_fit_recovers_the_coefficients_that_made_the_clocks():
    true = {name: 0.5 + i / 4 for i, name in enumerate(features(Estimate(1, 1)))}
    assert fit([(core, modelled_mhz(core, true)) for core in cores()]) == pytest.approx(true)
    assert true.keys() == NANOSECONDS.keys()


def test_more_logic_is_never_fitted_as_quicker():
    fitted = fit([(core, 1000 / (20 + core.depth - core.luts / 3000)) for core in cores()])
    assert fitted["10,000 LUTs"] == 0 == min(fitted.values())
    assert fitted["LUT level"] > 0
