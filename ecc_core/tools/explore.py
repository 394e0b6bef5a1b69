"""The designs for a curve, and which of them are worth having."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import ceil

from ..errors import DesignError
from ..model.curve import Curve
from ..program.designs import DESIGNS
from ..program.plan import Plan
from .estimate import estimate
from .synthesis import area_of

_REGISTER_LEVELS = 1  # what a register adds to a path, in LUT delays
_CARRY_BITS_IN_A_LEVEL = 40
_LUTS_FOR_A_DSP = 250  # about their ratio in the Artix-7 parts
_PRIME_SPREADS: dict[str, dict[str, Iterable[int]]] = {
    "balanced": {"dsps": (16, 24, 32, 48, 80)},
    "fast": {"dsps": (80, 120, 240)},
    "compact": {"digit": (17, 24, 48), "dsps": (3, 4, 8)},
}
_SMALL_DIGITS = (1, 2, 4, 7, 9, 12, 17, 22)  # mostly those that leave no LUT6 input spare


@dataclass(frozen=True)
class Candidate:
    plan: Plan
    luts: int
    depth: int
    dsps: int = 0
    carry: int = 0

    @classmethod
    def estimated(cls, plan: Plan) -> "Candidate":
        figures = estimate(plan)
        return cls(plan, figures.luts, figures.depth, figures.dsps, figures.carry)

    @classmethod
    def synthesised(cls, plan: Plan) -> "Candidate":
        area = area_of(plan)
        return cls(plan, area.luts, area.depth, area.dsps, area.carry)

    @property
    def cycles(self) -> int:
        return self.plan.program.cycles

    @property
    def period(self) -> int:
        """A cycle in LUT delays, so that cycles bought with a slow clock count for nothing."""
        return self.depth + _REGISTER_LEVELS + round(self.carry / _CARRY_BITS_IN_A_LEVEL)

    @property
    def time(self) -> int:
        return self.cycles * self.period

    @property
    def area(self) -> int:
        return self.luts + _LUTS_FOR_A_DSP * self.dsps

    @property
    def costs(self) -> tuple[int, ...]:
        interval = self.plan.program.interval * self.period
        return self.luts, self.dsps, self.cycles, self.time, interval


def plans(curve: Curve) -> list[Plan]:
    """Our designs for Xilinx 7 with every setting of their options, or a spread of settings."""
    m = curve.field.m
    spread: dict[str, Iterable[int]] = {
        "digit": sorted({d for d in _SMALL_DIGITS if d <= m} | {ceil(m / n) for n in (2, 3, 4, 6)})
    }
    found = []
    for design in DESIGNS[curve.field.kind].values():
        if curve.field.kind == "prime":
            spread = _PRIME_SPREADS.get(design.name, {})
        if design.packed:
            choices = {k: spread.get(k, v) for k, v in design.choices.items()}
            for values in product(*choices.values()):
                with suppress(DesignError):  # The digit may need more DSP blocks than there are.
                    options = dict(zip(choices, values, strict=True))
                    plan = Plan.of(curve, design.name, "xc7", **options)
                    found.append((plan.program.cycles, plan))
    return [plan for _, plan in sorted(found, key=lambda pair: -pair[0])]


def pareto_front(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Those that no other matches in area, cycles, latency and throughput; smallest first."""
    front: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda c: c.costs):
        if not any(all(map(int.__le__, other.costs, candidate.costs)) for other in front):
            front.append(candidate)
    return front


def best(
    front: Iterable[Candidate],
    max_luts: int | None,
    max_cycles: int | None,
    max_dsps: int | None = None,
) -> Candidate | None:
    """Within the limits: the quickest if area is limited, the smallest if only cycles are, and
    otherwise the least area times time."""
    limits = (max_luts, max_cycles, max_dsps)
    within = [
        c
        for c in front
        if all(
            n <= (limit or n) for n, limit in zip((c.luts, c.cycles, c.dsps), limits, strict=True)
        )
    ]
    if max_luts or max_dsps:
        return min(within, key=lambda c: c.time, default=None)
    return min(within, key=lambda c: c.area * (1 if max_cycles else c.time), default=None)
