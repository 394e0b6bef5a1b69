"""The designs for a curve, and which of them are worth having."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import ceil
from operator import le
from typing import Any

from ..designs.catalogue import DESIGNS, DesignLike, design_name
from ..designs.design import Design
from ..designs.plan import Plan
from ..errors import DesignError, InputError
from ..model.catalogue import standard_curves
from ..model.curve import Curve
from ..protocol.operation import OperationNames
from ..schemes.catalogue import named_operations, offered
from ..units.digit_serial import DigitSerialUnit
from .clock import estimated_mhz
from .estimate import estimate
from .route import is_known_not_to_route
from .synthesis import area_of

_LUTS_FOR_A_DSP = 250  # about their ratio in the Artix-7 parts
_BITS_FOR_A_LUT = 90  # likewise, of block RAM
_TEETH = (0, 6, 9)  # no table, the largest that is kept in LUTs, and one that fills its block RAMs
_PRIME_SPREADS: dict[str, dict[str, tuple[int, ...]]] = {
    "balanced": {"dsps": (16, 24, 32, 48, 80)},
    "fast": {"dsps": (80, 120, 240)},
    "throughput": {"dsps": (40, 120)},
    "compact": {"digit": (24, 48, 68), "dsps": (3, 4, 8)},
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
    bus: str | None = None
    named: OperationNames = ()
    """The operations whose time counts. Without any, a multiplication's does."""

    @classmethod
    def estimated(
        cls, plan: Plan, bus: str | None = None, named: OperationNames = ()
    ) -> "Candidate":
        figures = estimate(plan, bus)
        return cls(plan, figures.luts, figures.depth, figures.dsps, figures.carry, bus, named)

    @classmethod
    def synthesised(
        cls, plan: Plan, bus: str | None = None, named: OperationNames = ()
    ) -> "Candidate":
        area = area_of(plan, bus)
        return cls(plan, area.luts, area.depth, area.dsps, area.carry, bus, named)

    @property
    def cycles(self) -> int:
        """The cycles of the slowest operation that counts."""
        plan = self.plan
        cycles = {operation.name: plan.about(operation) for operation in plan.operations}
        for operation in plan.operations:
            if operation.rereads:  # A signature takes both readings.
                cycles[operation.rereads] += cycles[operation.name]
        # A group such as `sealed` names some that this curve does without.
        named = named_operations(self.named, cycles, plan.curve) & cycles.keys()
        return max((cycles[name] for name in named), default=plan.program.cycles)

    @cached_property
    def table_bits(self) -> int:
        """The bits of the core's tables that go into block RAM."""
        return estimate(self.plan).table_bits

    @property
    def interval(self) -> int:
        """The cycles from one such result to the next."""
        return self.plan.interval(self.cycles)

    @cached_property
    def clock_mhz(self) -> float:
        """Estimated, so that cycles bought with a slow clock count for nothing."""
        return estimated_mhz(self.plan, self.bus)

    @property
    def time(self) -> float:
        """In microseconds."""
        return self.cycles / self.clock_mhz

    @property
    def area(self) -> int:
        return self.luts + _LUTS_FOR_A_DSP * self.dsps + self.table_bits // _BITS_FOR_A_LUT

    @property
    def costs(self) -> tuple[float, ...]:
        times = self.cycles, self.time, self.interval / self.clock_mhz
        return self.luts, self.dsps, self.table_bits, *times


def plans(
    curve: Curve,
    name: DesignLike | None = None,
    operations: OperationNames = (),
    harden: bool | None = None,
) -> list[Plan]:
    """Our designs for Xilinx 7, or the one named, with a spread of settings, slowest first.

    Those that are known not to route, or cannot have the operations or be hardened, are left out.
    It is an error if all are.
    """
    named = named_operations(operations, curve=curve)  # An unknown one is no design's fault.
    has_use_for_comb = any(e.on_generator for e in offered(curve).values() if e.name in named)
    kind, found, refusals = curve.field.kind, [], []
    ours = (design.name for design in DESIGNS[kind].values() if design.packed)
    for design in (Plan.of(curve, each).design for each in ([name] if name else ours)):
        choices = {**design.choices, **_spread(curve, design)}
        if design.teeth is not None and has_use_for_comb:
            choices["teeth"] = _TEETH
        for values in product(*choices.values()):
            options: dict[str, Any] = dict(zip(choices, values, strict=True))
            try:
                plan = Plan.of(curve, design, "xc7", operations, harden=harden, **options)
                if not is_known_not_to_route(plan):
                    found.append((plan.program.cycles, plan))
            except DesignError as refusal:  # Or the digit may need more DSP blocks than there are.
                refusals.append(refusal)
    if not found:
        raise DesignError(f"no design for {curve.name} will do: {refusals[0]}")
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


def curves_for(
    security: int,
    design: DesignLike | None = None,
    operations: OperationNames = (),
    harden: bool | None = None,
) -> list[Curve]:
    """For each kind of field, the standard curve that gives so many bits in the fewest cycles."""
    named_operations(operations)
    found, refusals = [], []
    for kind in DESIGNS:
        strong = []
        for curve in standard_curves(kind).values():
            if curve.security_bits < security:
                continue
            try:
                plan = Plan.of(curve, design or "balanced", operations=operations, harden=harden)
                strong.append(plan)
            except DesignError as refusal:  # The design or an operation may not be for this field.
                refusals.append(refusal)
        if strong:
            least = min(plan.curve.field.m for plan in strong)
            smallest = (plan for plan in strong if plan.curve.field.m == least)
            found.append(min(smallest, key=lambda plan: plan.program.cycles).curve)
    if not found:
        for_design = f" with {design_name(design)}" if design else ""
        why = f": {refusals[0]}" if refusals else ""
        raise InputError(f"no standard curve gives {security} bits of security{for_design}{why}")
    return found


def pareto_front(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The candidates that no other matches in area, cycles, latency and throughput, by size."""
    front: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda c: c.costs):
        if not any(all(map(le, other.costs, candidate.costs)) for other in front):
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
