"""Every design through the same flow, as Markdown tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..program.plan import Plan
from ..tools.measure import counted_cycles, counted_interval
from ..tools.route import Routed, route
from ..tools.synthesis import Area, area_of
from .openssl import openssl_microseconds
from .targets import CYCLE_TARGETS, harb_cycles, li_cycles

COMPARED = (
    *(Plan.of("B-163", name, "xc7") for name in ("fast", "balanced", "throughput", "compact")),
    *(Plan.of("B-163", "li", "xc7", stages=stages) for stages in (2, 3, 4)),
    Plan.of("B-163", "harb", "xc7"),
)


@dataclass(frozen=True)
class Measured:
    plan: Plan
    cycles: int
    interval: float
    area: Area
    routed: Routed

    @classmethod
    def of(cls, plan: Plan) -> "Measured":
        routed, area = route(replace(plan, target="ecp5")), area_of(plan)
        return cls(plan, counted_cycles(plan), counted_interval(plan), area, routed)

    @property
    def microseconds(self) -> float:
        return self.cycles / self.routed.clock_mhz

    @property
    def area_time(self) -> float:
        return self.area.luts * self.microseconds

    @property
    def rate_per_lut(self) -> float:
        return 1e6 * self.routed.clock_mhz / self.interval / self.area.luts


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(f"{c:,}" if isinstance(c, int) else str(c) for c in cells) + " |\n"

    return line(header) + line(["---"] * len(header)) + "".join(map(line, rows))


def cycles_table() -> str:
    rows = (
        (curve, stages, counted_cycles(Plan.of(curve, stages=stages)), target, published)
        for curve, stages, target, published in CYCLE_TARGETS
    )
    return table(("curve", "stages", "cycles", "target", "published"), rows)


def papers_table() -> str:
    """The baselines beside their papers' formulas. A test holds the schedule against the clock."""

    def cell(m: int, design: str, stages: int) -> str:
        ours = Plan.of(f"B-{m}", design, stages=stages).program.cycles
        theirs = li_cycles(m, stages) if design == "li" else harb_cycles(m)
        return f"{ours:,} / {theirs:,} ({ours / theirs - 1:+.1%})"

    rows = (
        (
            m,
            *(cell(m, "li", n) for n in (2, 3, 4)),
            cell(m, "harb", 3) if m in (163, 233, 571) else "",
        )
        for m in (163, 233, 283, 409, 571)
    )
    return table(("m", "`li`, 2 stages", "`li`, 3 stages", "`li`, 4 stages", "`harb`"), rows)


def designs_table(measured: Sequence[Measured]) -> str:
    software, machine = openssl_microseconds()
    header: tuple[str, ...] = (
        "design",
        "cycles",
        "cycles between results",
        "LUTs",
        "flip-flops",
        "depth",
    )
    header += ("ECP5 MHz", "time, us", "LUT x ms", "results/s/LUT", "OpenSSL's time / ours")
    rows = (
        (
            *(
                m.plan.design,
                m.cycles,
                round(m.interval),
                m.area.luts,
                m.area.flip_flops,
                m.area.depth,
            ),
            *(m.routed.clock_mhz, f"{m.microseconds:.2f}", f"{m.area_time / 1000:.1f}"),
            *(f"{m.rate_per_lut:.1f}", f"{software / m.microseconds:.1f}"),
        )
        for m in measured
    )
    area, routed = measured[0].area, measured[0].routed
    later = "".join(
        f" For {m.plan.design}, that is {m.routed.seed}." for m in measured if m.routed.seed > 1
    )
    return table(header, rows) + (
        f"\n- LUTs, flip-flops and depth: {area.tool}, `{area.command}`.\n"
        f"- Clock: {routed.device}, {routed.tool}, `{routed.command.partition(' --seed')[0]}`, "
        f"with the first seed from 1 that routes.{later}\n"
        f"- OpenSSL: {software:.0f} us. {machine}.\n"
    )


def targets_table(measured: Sequence[Measured]) -> str:
    by_name = {m.plan.design.name: m for m in measured}
    balanced, fast, throughput, compact, harb = (
        by_name[name] for name in ("balanced", "fast", "throughput", "compact", "harb")
    )
    # For each figure, li has whichever number of stages is best for it.
    li = [m for m in measured if m.plan.design.name == "li"]
    at_most = (
        ("`balanced`: LUTs", 8400, balanced.area.luts),
        ("`balanced`: cycles", 1270, balanced.cycles),
        ("`balanced`, B-233: LUTs", 14_500, area_of(Plan.of("B-233", target="xc7")).luts),
        (
            "`balanced`: LUT x time, over `li`'s",
            0.75,
            balanced.area_time / min(m.area_time for m in li),
        ),
        ("`balanced`: LUT x time, over `harb`'s", 0.5, balanced.area_time / harb.area_time),
        ("`fast`: cycles", 440, fast.cycles),
        ("`fast`: time, over `li`'s", 0.8, fast.microseconds / min(m.microseconds for m in li)),
        ("`throughput`: cycles between results", 1050, round(throughput.interval)),
        (
            "`throughput`: `li`'s results/s/LUT, over its own",
            0.5,
            max(m.rate_per_lut for m in li) / throughput.rate_per_lut,
        ),
        ("`compact`: LUTs", 1500, compact.area.luts),
        ("`compact`: cycles", 60_000, compact.cycles),
    )
    rows = (
        (what, limit, round(got, 3), "yes" if got <= limit else "**no**")
        for what, limit, got in at_most
    )
    return table(("figure", "at most", "measured", "met"), rows)
