"""A core's clock as the median of several seeds."""

from dataclasses import dataclass, replace
from math import inf, nan
from statistics import median_high

from ..designs.plan import Plan
from ..flow.route import PARTS, Attempt, Routed, Routing, too_large
from ..tools.external import find_tool


@dataclass(frozen=True)
class Clock:
    """A core's routes. The figures are NaN with no seed tried, and the worst if none routes."""

    attempts: tuple[Attempt, ...] = ()
    fits: bool = True

    @property
    def routed(self) -> Routed | None:
        """The median seed's route, or the slower of two. A failed seed is the slowest."""
        ranked = sorted((a.routed for a in self.attempts), key=lambda r: r.clock_mhz if r else 0)
        return ranked[(len(ranked) - 1) // 2] if ranked else None

    @property
    def known(self) -> bool:
        return bool(self.attempts) or not self.fits

    @property
    def mhz(self) -> float:
        return self.routed.clock_mhz if self.routed else 0 if self.known else nan

    @property
    def luts(self) -> float:
        return self.routed.luts if self.routed else inf if self.known else nan

    @property
    def minutes(self) -> float:
        """The median of nextpnr's wall times."""
        if not self.attempts:
            return inf if self.known else nan
        return median_high(a.seconds / 60 if a.routed else inf for a in self.attempts)

    def microseconds(self, cycles: float) -> float:
        return cycles / self.mhz if self.mhz else inf

    def __str__(self) -> str:
        """A table's cell: the MHz, and how many seeds they are from."""
        if not self.attempts:
            return "not routed" if self.fits else "does not fit"
        tried, failed = len(self.attempts), sum(not a.routed for a in self.attempts)
        seeds = f"{tried} seed{'s' * (tried > 1)}" + (f", {failed} failed" if failed else "")
        return f"{self.mhz or 'does not route'} ({seeds})"


@dataclass(frozen=True)
class Seeds:
    """How much routing the benchmark may do."""

    count: int = 3
    cached_only: bool = False

    def clock(self, plan: Plan, bus: str | None = None, target: str = "ecp5") -> Clock:
        plan, part = replace(plan, target=target), PARTS[target]
        if too_large(plan, bus):
            return Clock(fits=False)
        if part.approximate and not find_tool(part.nextpnr):  # No target is held against it.
            return Clock()
        routing = Routing(plan, bus)
        attempt = routing.recall if self.cached_only else routing.attempt
        return Clock(tuple(filter(None, map(attempt, range(1, self.count + 1)))))
