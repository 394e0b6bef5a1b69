"""The designs for a curve, and which of them are worth having."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from math import ceil

from ..model.curve import BinaryCurve
from ..program.design import DESIGNS
from ..program.plan import Plan
from .estimate import estimate
from .synthesis import area_of

_REGISTER_LEVELS = 1  # what a register adds to a path, in LUT delays
_SMALL_DIGITS = (1, 2, 4, 7, 9, 12, 17, 22)  # mostly those that leave no LUT6 input spare


@dataclass(frozen=True)
class Candidate:
    plan: Plan
    luts: int
    depth: int

    @classmethod
    def estimated(cls, plan: Plan) -> "Candidate":
        figures = estimate(plan)
        return cls(plan, figures.luts, figures.depth)

    @classmethod
    def synthesised(cls, plan: Plan) -> "Candidate":
        area = area_of(plan)
        return cls(plan, area.luts, area.depth)

    @property
    def cycles(self) -> int:
        return self.plan.program.cycles

    @property
    def time(self) -> int:
        """The latency in LUT delays, so that cycles bought with a slow clock count for nothing."""
        return self.cycles * (self.depth + _REGISTER_LEVELS)

    @property
    def costs(self) -> tuple[int, ...]:
        interval = self.plan.program.interval * (self.depth + _REGISTER_LEVELS)
        return self.luts, self.cycles, self.time, interval


def plans(curve: BinaryCurve) -> list[Plan]:
    """Our designs for Xilinx 7 with every setting of their options, and a spread of digits."""
    m = curve.field.m
    digits = sorted({d for d in _SMALL_DIGITS if d <= m} | {ceil(m / n) for n in (2, 3, 4, 6)})
    found = []
    for design in DESIGNS.values():
        if design.packed:
            choices = {k: digits if k == "digit" else v for k, v in design.choices.items()}
            for values in product(*choices.values()):
                found.append(
                    Plan.of(curve, design.name, "xc7", **dict(zip(choices, values, strict=True)))
                )
    return found


def pareto_front(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Those that no other matches in area, cycles, latency and throughput; smallest first."""
    front: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda c: c.costs):
        if not any(all(map(int.__le__, other.costs, candidate.costs)) for other in front):
            front.append(candidate)
    return front


def best(
    front: Iterable[Candidate], max_luts: int | None, max_cycles: int | None
) -> Candidate | None:
    """Within the limits: the quickest if area is limited, the smallest if only cycles are, and
    otherwise the least area times time."""
    within = [
        c for c in front if c.luts <= (max_luts or c.luts) and c.cycles <= (max_cycles or c.cycles)
    ]
    if max_luts:
        return min(within, key=lambda c: c.time, default=None)
    return min(within, key=lambda c: c.luts * (1 if max_cycles else c.time), default=None)
