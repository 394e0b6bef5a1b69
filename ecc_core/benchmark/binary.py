"""The tables for binary curves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf, nan

from ..designs.plan import Plan
from ..flow.synthesis import area_of
from ..measure.cycles import counted_cycles, counted_interval
from .openssl import openssl_microseconds
from .seeds import Clock, Seeds
from .tables import ECP5_LUTS, Measured, figure, on_every_core, provenance, ratio, table
from .targets import CYCLE_TARGETS, LI_TARGETS, Blocks, Target, harb_cycles, li_cycles

COMPARED = (
    *(Plan.of("B-163", name, "xc7") for name in ("fast", "balanced", "throughput", "compact")),
    *(Plan.of("B-163", "li", "xc7", stages=stages) for stages in (2, 3, 4)),
    Plan.of("B-163", "harb", "xc7"),
)

_DEVICES = {"ecp5": "ECP5", "xc7": "Artix-7"}


@dataclass(frozen=True)
class Compared(Measured):
    interval: float
    artix: Clock

    @classmethod
    def of(cls, plan: Plan, seeds: Seeds) -> "Compared":
        m, artix = Measured.of(plan, seeds), seeds.clock(plan, target="xc7")
        return cls(plan, m.cycles, m.area, m.clock, counted_interval(plan), artix)

    def cost(self, kind: str, device: str = "ecp5") -> float:
        """The cost in microseconds, or in LUTs times microseconds, all on one device."""
        clock = self.clock if device == "ecp5" else self.artix
        luts = clock.luts if device == "ecp5" else self.area.luts
        return {
            "time": clock.microseconds(self.cycles),
            "LUT x time": luts * clock.microseconds(self.cycles),
            "LUT x time between results": luts * clock.microseconds(self.interval),
        }[kind]


def cycle_blocks() -> Blocks:
    yield papers_table()
    rows = []
    for curve, stages, target, published in CYCLE_TARGETS:
        cycles = counted_cycles(Plan.of(curve, stages=stages))
        rows.append((curve, stages, cycles, published))
        yield Target(f"`balanced`, {curve}, {stages} stages: cycles", target, cycles)
    yield table(("curve", "stages", "cycles", "published"), rows)


def blocks(seeds: Seeds) -> Blocks:
    yield from cycle_blocks()
    measured = on_every_core(partial(Compared.of, seeds=seeds), COMPARED)
    yield designs_table(measured)
    yield from _targets(measured)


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


def designs_table(measured: Sequence[Compared]) -> str:
    software, machine = openssl_microseconds()
    header = ["design", "cycles", "cycles between results", "Xilinx 7 LUTs", "flip-flops", "depth"]
    counts = (
        (m.plan.design, m.cycles, round(m.interval), m.area.luts, m.area.flip_flops, m.area.depth)
        for m in measured
    )
    tables = [table(header, counts)]
    header = ["design", "ECP5 MHz", "ECP5 LUTs", "time, us", "LUT x ms", "results/s/LUT"]
    header += ["OpenSSL's time / ours", "Artix-7 MHz, rough", "Artix-7 LUT x ms"]
    times = (
        (
            *(m.plan.design, m.clock, figure(m.clock.luts), figure(m.microseconds, 2)),
            figure(m.cost("LUT x time") / 1000, 1),
            figure(1e6 / m.cost("LUT x time between results"), 1),
            figure(software / m.microseconds, 1),
            *(m.artix, figure(m.cost("LUT x time", "xc7") / 1000, 1)),
        )
        for m in measured
    )
    tables += [table(header, times), ratios_table(measured)]
    clocks = [m.clock for m in measured] + [m.artix for m in measured]
    return (
        "\n".join(tables)
        + provenance(measured[0].area, clocks)
        + ECP5_LUTS
        + f"- OpenSSL: {software:.0f} us. {machine}.\n"
    )


def ratios_table(measured: Sequence[Compared]) -> str:
    def cell(name: str, kind: str, device: str) -> str:
        share, li = _over_li(measured, name, kind, device)
        if not li or not figure(share):
            return "not routed"
        return f"{share:.2f} (`li`, {li.plan.design.options['stages']} stages)"

    rows = (
        (f"`{name}`: {kind}", *(cell(name, kind, device) for device in _DEVICES))
        for name, (kind, _) in LI_TARGETS.items()
    )
    return table(("over `li` at its best", *_DEVICES.values()), rows)


def _named(measured: Sequence[Compared], name: str) -> list[Compared]:
    return [m for m in measured if m.plan.design.name == name]


def _over_li(
    measured: Sequence[Compared], name: str, kind: str, device: str
) -> tuple[float, Compared | None]:
    """A design's cost over that of `li`, with whichever routed number of stages is best for it."""
    routed = (m for m in _named(measured, "li") if m.cost(kind, device) < inf)
    li, (ours,) = (
        min(routed, key=lambda m: m.cost(kind, device), default=None),
        _named(measured, name),
    )
    return ours.cost(kind, device) / li.cost(kind, device) if li else nan, li


def li_targets(measured: Sequence[Compared]) -> Iterator[Target]:
    # A number of stages that has not been tried may be the best.
    complete = all(m.clock.known for m in _named(measured, "li"))
    for name, (kind, most) in LI_TARGETS.items():
        share, _ = _over_li(measured, name, kind, "ecp5")
        yield Target(f"`{name}`: {kind}, over `li`'s", most, share if complete else nan)


def _targets(measured: Sequence[Compared]) -> list[Target]:
    balanced, throughput, compact, harb = (
        _named(measured, name)[0] for name in ("balanced", "throughput", "compact", "harb")
    )
    fewest = counted_cycles(Plan.of("B-163", "fast", multipliers=3, stages=1))
    over_harb = ratio(balanced.cost("LUT x time"), harb.cost("LUT x time"))
    at_most = (
        ("`balanced`: LUTs", 8400, balanced.area.luts),
        ("`balanced`: cycles", 1270, balanced.cycles),
        ("`balanced`, B-233: LUTs", 14_500, area_of(Plan.of("B-233", target="xc7")).luts),
        ("`balanced`: LUT x time, over `harb`'s", 0.5, over_harb),
        ("`fast --multipliers 3 --stages 1`: cycles", 440, fewest),
        ("`throughput`: cycles between results", 1050, round(throughput.interval)),
        ("`compact`: LUTs", 1500, compact.area.luts),
        ("`compact`: cycles", 60_000, compact.cycles),
    )
    return [*(Target(*each) for each in at_most), *li_targets(measured)]
