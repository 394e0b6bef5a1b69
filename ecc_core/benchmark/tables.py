"""Cores through the same flow, and their figures as Markdown tables."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

from ..designs.plan import Plan
from ..flow.route import Routed, route, too_large
from ..flow.synthesis import Area, area_of
from ..sim.measure import counted_cycles
from ..tools.progress import progress_bar

S = TypeVar("S")
T = TypeVar("T")


@dataclass(frozen=True)
class Measured:
    plan: Plan
    cycles: int
    area: Area
    routed: Routed | None
    """None if it was not routed."""

    @classmethod
    def of(cls, plan: Plan) -> "Measured":
        """With its clock, if it fits the ECP5."""
        for_ecp5 = replace(plan, target="ecp5")
        routed = None if too_large(for_ecp5) else route(for_ecp5)
        return replace(cls.unrouted(plan), routed=routed)

    @classmethod
    def unrouted(cls, plan: Plan) -> "Measured":
        return cls(plan, counted_cycles(plan), area_of(plan), None)

    @property
    def clock_mhz(self) -> float:
        assert self.routed
        return self.routed.clock_mhz

    @property
    def microseconds(self) -> float:
        return self.cycles / self.clock_mhz

    @property
    def area_time(self) -> float:
        return self.area.luts * self.microseconds


def on_every_core(measure: Callable[[S], T], plans: Sequence[S]) -> list[T]:
    with ProcessPoolExecutor() as pool:
        return list(progress_bar("measuring", iterable=pool.map(measure, plans), total=len(plans)))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(f"{c:,}" if isinstance(c, int) else str(c) for c in cells) + " |\n"

    return line(header) + line(["---"] * len(header)) + "".join(map(line, rows))


def provenance(measured: Sequence[Measured]) -> str:
    """The tools and commands, as a list."""
    area = measured[0].area
    text = f"\n- Area and depth: {area.tool}, `{area.command}`.\n"
    if routes := [(m.plan, m.routed) for m in measured if m.routed]:
        first = routes[0][1]
        later = "".join(f" For {plan}, that is {r.seed}." for plan, r in routes if r.seed > 1)
        text += (
            f"- Clock: {first.device}, {first.tool}, `{first.command.partition(' --seed')[0]}`, "
            f"with the first seed from 1 that routes.{later}\n"
        )
    return text
