"""Time and area of the normal-basis design against its digit."""

from collections.abc import Iterator
from math import ceil

from ..model.lookup import get_curve
from ..program.binary.cycle_model import normal_basis_cycles
from ..program.plan import Plan
from ..tools.flow.estimate import estimate
from ..tools.flow.explore import plans
from ..tools.flow.plot import render
from .tables import Measured, on_every_core, table

PUBLISHED_CYCLES = 5950  # at m = 270: 0.17 ms at 35 MHz


def smallest_winners() -> list[Plan]:
    """For each number of multipliers, the least digit that beats the paper."""
    found = []
    for multipliers in (1, 2, 4):
        digits = (
            d for d in range(1, 271) if normal_basis_cycles(270, d, multipliers) < PUBLISHED_CYCLES
        )
        found.append(
            Plan.of("onb270", "cheung", "xc7", multipliers=multipliers, digit=next(digits))
        )
    return found


def blocks() -> Iterator[tuple[str, str | bytes]]:
    measured = on_every_core(Measured.unrouted, smallest_winners())
    least = min(m.area.luts for m in measured)
    rows = (
        (
            m.plan.design.multipliers,
            m.plan.design.digit,
            m.cycles,
            m.area.luts,
            estimate(m.plan).luts,
            m.area.depth,
            "**the smallest**" * (m.area.luts == least),
        )
        for m in measured
    )
    header = ("`--multipliers`", "`--digit`", "cycles", "LUTs", "estimated", "depth", "")
    yield "winners", table(header, rows)
    yield "cheung.svg", _plot()


def _plot() -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 4.2), layout="constrained")
    time, area = figure.subplots(1, 2, subplot_kw={"xlabel": "p, the digit"})
    time.set(xscale="log", yscale="log", ylabel="cycles")
    area.set(ylabel="LUTs on Xilinx 7, estimated")
    for name, colour in (("onb113", "C0"), ("onb162", "C1"), ("onb270", "C2")):
        curve = get_curve(name)
        m, spread = curve.field.m, plans(curve, "cheung")
        for multipliers, style in ((1, ":"), (2, "--"), (4, "-")):
            digits = range(1, ceil(m / 2) + 1)
            cycles = [normal_basis_cycles(m, digit, multipliers) for digit in digits]
            time.plot(digits, cycles, colour + style, label=f"m = {m}, multipliers = {multipliers}")
            own = [
                p
                for p in spread
                if p.design.multipliers == multipliers and p.design.digit in digits
            ]
            area.plot(
                [p.design.digit or 0 for p in own], [estimate(p).luts for p in own], colour + style
            )
    time.axhline(PUBLISHED_CYCLES, color="black", linewidth=0.8, label="as published for m = 270")
    figure.legend(loc="outside lower center", ncols=4, fontsize="small", frameon=False)
    return render(figure, "svg")
