"""Doubling and addition in Jacobian coordinates, each on its own.

(X, Y, Z) stands for the point (X/Z^2, Y/Z^3), and for infinity if Z is 0. The coordinates must be
below p and the points on the curve: neither is checked. The next request waits until the response
is taken, and ``latency`` gives the cycles from the one to the other, for every input.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...errors import DesignError
from ...model.lookup import CurveLike, get_curve
from ...model.prime_curve import PrimeCurve
from ...program.microcode import Program
from ...program.prime import routines
from ...program.prime.compiler import compile_routines
from ...program.prime.designs import JACOBIAN
from ...program.trace import Routine
from ..processor import Processor


def _program(routine: Callable[[PrimeCurve], Routine], curve: CurveLike, **changes: Any) -> Program:
    if not isinstance(curve := get_curve(curve), PrimeCurve):
        raise DesignError(f"Jacobian coordinates are for prime curves, and {curve.name} is binary")
    return compile_routines([routine(curve)], replace(JACOBIAN, **changes))


class JacobianDoubler(Processor):
    """Doubles any point, on three interleaved multipliers.

    Ports
    -----
    request : In(stream of ``x``, ``y``, ``z``)
    response : Out(stream of ``x``, ``y``, ``z``)
    """

    def __init__(self, curve: CurveLike) -> None:
        # For a = -3 there are four products in a row, and not a cycle to spare for a RAM's ports.
        super().__init__(
            _program(routines.doubling, curve, multipliers=3, ram=False, bypasses=True)
        )


class JacobianAdder(Processor):
    """Adds any two points, equal, opposite or infinite ones too, on six interleaved multipliers.

    Ports
    -----
    request : In(stream of ``x1``, ``y1``, ``z1``, ``x2``, ``y2``, ``z2``)
    response : Out(stream of ``x``, ``y``, ``z``)
    """

    def __init__(self, curve: CurveLike) -> None:
        super().__init__(_program(routines.addition, curve, multipliers=6))
