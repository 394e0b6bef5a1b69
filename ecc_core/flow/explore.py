"""The designs for a curve, and which of them are worth having."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import ceil
from typing import Any

from ..designs.catalogue import DESIGNS, DesignLike, design_name
from ..designs.design import Design
from ..designs.plan import Plan
from ..errors import DesignError, InputError
from ..model.catalogue import standard_curves
from ..model.curve import Curve
from ..units.digit_serial import DigitSerialUnit
from .estimate import estimate
from .synthesis import area_of

_REGISTER_LEVELS = 1  # what a register adds to a path, in LUT delays
_CARRY_BITS_IN_A_LEVEL = 40
_LUTS_FOR_A_DSP = 250  # about their ratio in the Artix-7 parts
_PRIME_SPREADS: dict[str, dict[str, tuple[int, ...]]] = {
    "balanced": {"dsps": (16, 24, 32, 48, 80)},
    "fast": {"dsps": (80, 120, 240)},
    "compact": {"digit": (17, 24, 48), "dsps": (3, 4, 8)},
}
_NORMAL_STEPS = (1, 2, 3, 4, 5, 7, 10, 16, 32, 64)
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


def plans(curve: Curve, name: DesignLike | None = None) -> list[Plan]:
    """Our designs for Xilinx 7, or the one named, with a spread of settings, slowest first."""
    kind, found = curve.field.kind, []
    ours = (design.name for design in DESIGNS[kind].values() if design.packed)
    for design in (Plan.of(curve, each).design for each in ([name] if name else ours)):
        choices = {**design.choices, **_spread(curve, design)}
        for values in product(*choices.values()):
            options: dict[str, Any] = dict(zip(choices, values, strict=True))
            with suppress(DesignError):  # The digit may need more DSP blocks than there are.
                plan = Plan.of(curve, design, "xc7", **options)
                found.append((plan.program.cycles, plan))
    return [plan for _, plan in sorted(found, key=lambda pair: -pair[0])]


def _spread(curve: Curve, design: Design) -> dict[str, tuple[int, ...]]:
    """Settings for the options that have too many to try."""
    m = curve.field.m
    if curve.field.kind == "prime":
        spreads = (s for s in _PRIME_SPREADS.values() if s.keys() == design.choices.keys())
        return _PRIME_SPREADS.get(design.name) or next(spreads, {})
    if isinstance(design.units[0], DigitSerialUnit):
        digits = {d for d in _SMALL_DIGITS if d <= m} | {ceil(m / n) for n in (2, 3, 4, 6)}
    elif design.basis(curve.field):  # Only the least digit for a number of steps is worth having.
        digits = {ceil(m / steps) for steps in (*_NORMAL_STEPS, m)}
    else:
        return {}
    return {"digit": tuple(sorted(digits))}


def curves_for(security: int, design: DesignLike | None = None) -> list[Curve]:
    """For each kind of field, the standard curve that gives so many bits in the fewest cycles."""
    found = []
    for kind in DESIGNS:
        strong = []
        for curve in standard_curves(kind).values():
            with suppress(DesignError):  # The design may not be for this field.
                if curve.security_bits >= security:
                    strong.append(Plan.of(curve, design or "balanced"))
        if strong:
            least = min(plan.curve.field.m for plan in strong)
            smallest = (plan for plan in strong if plan.curve.field.m == least)
            found.append(min(smallest, key=lambda plan: plan.program.cycles).curve)
    if not found:
        for_design = f" with {design_name(design)}" if design else ""
        raise InputError(f"no standard curve gives {security} bits of security{for_design}")
    return found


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
            limit is None or n <= limit
            for n, limit in zip((c.luts, c.cycles, c.dsps), limits, strict=True)
        )
    ]
    if max_luts or max_dsps:
        return min(within, key=lambda c: c.time, default=None)
    return min(within, key=lambda c: c.area * (1 if max_cycles else c.time), default=None)
