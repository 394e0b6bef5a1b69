"""The tables for binary curves."""

from collections.abc import Sequence
from functools import cache

from ..designs.plan import Plan
from ..flow.explore import Candidate
from ..flow.plot import plot
from ..flow.synthesis import area_of
from ..sim.measure import counted_cycles, counted_interval
from .openssl import openssl_microseconds
from .tables import Measured, on_every_core, provenance, table
from .targets import CYCLE_TARGETS, Blocks, Target, harb_cycles, li_cycles

COMPARED = (
    *(Plan.of("B-163", name, "xc7") for name in ("fast", "balanced", "throughput", "compact")),
    *(Plan.of("B-163", "li", "xc7", stages=stages) for stages in (2, 3, 4)),
    Plan.of("B-163", "harb", "xc7"),
)


_interval = cache(counted_interval)


def cycle_blocks() -> Blocks:
    yield "papers", papers_table()
    rows = []
    for curve, stages, target, published in CYCLE_TARGETS:
        cycles = counted_cycles(Plan.of(curve, stages=stages))
        rows.append((curve, stages, cycles, published))
        yield Target(f"`balanced`, {curve}, {stages} stages: cycles", target, cycles)
    yield "cycles", table(("curve", "stages", "cycles", "published"), rows)


def blocks() -> Blocks:
    yield from cycle_blocks()
    measured = on_every_core(Measured.of, COMPARED)
    yield "designs", designs_table(measured)
    yield from _targets(measured)
    points = [Candidate(m.plan, m.area.luts, m.area.depth) for m in measured]
    yield "designs.svg", plot(points, measured[0].area.tool, "svg")


def _rate_per_lut(m: Measured) -> float:
    return 1e6 * m.clock_mhz / _interval(m.plan) / m.area.luts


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
                round(_interval(m.plan)),
                m.area.luts,
                m.area.flip_flops,
                m.area.depth,
            ),
            *(m.clock_mhz, f"{m.microseconds:.2f}", f"{m.area_time / 1000:.1f}"),
            *(f"{_rate_per_lut(m):.1f}", f"{software / m.microseconds:.1f}"),
        )
        for m in measured
    )
    return (
        table(header, rows) + provenance(measured) + f"- OpenSSL: {software:.0f} us. {machine}.\n"
    )


def _targets(measured: Sequence[Measured]) -> list[Target]:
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
        ("`throughput`: cycles between results", 1050, round(_interval(throughput.plan))),
        (
            "`throughput`: `li`'s results/s/LUT, over its own",
            0.5,
            max(_rate_per_lut(m) for m in li) / _rate_per_lut(throughput),
        ),
        ("`compact`: LUTs", 1500, compact.area.luts),
        ("`compact`: cycles", 60_000, compact.cycles),
    )
    return [Target(*each) for each in at_most]
