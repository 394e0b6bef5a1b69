"""Upsets and switching activity, on the gates of a plain core and of a hardened one."""

import re
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import Any

from ..designs.plan import Plan
from ..flow.plot import render
from ..protocol.opcodes import Status
from ..rtl.blinder import blinding_cycles
from ..verify.gates import Copies
from ..verify.netlist import Net, Netlist
from ..verify.subject import Subject
from .tables import on_every_core, table
from .targets import Blocks

PLANS = (Plan.of("B-163"), Plan.of("B-163", harden=True))
OUTCOMES = ("the right point", "a refusal", "infinity", "no answer", "a wrong point")
UPSETS, TRACES = 1000, 2000
THRESHOLD = 4.5  # the usual one for this test


def _started(plan: Plan, netlist: Netlist, scalars: Sequence[int], rng: Random) -> Copies:
    """A copy for each scalar, which has just accepted it with the generator."""
    copies, (x, y) = Copies(netlist, len(scalars)), plan.curve.generator
    while not copies.peek("in_ready"):
        copies.tick()
    copies.poke(in_valid=1, in_k=scalars, in_x=x, in_y=y)
    if bits := plan.program.request_fields.get("entropy"):
        copies.poke(in_entropy=[rng.getrandbits(bits) for _ in scalars])
    copies.tick()
    copies.poke(in_valid=0)
    return copies


def upsets(plan: Plan, count: int = UPSETS) -> list[tuple[str, str]]:
    """Flip one flip-flop or memory bit in one cycle of each job. Gives each place and outcome."""
    curve, cycles, rng = plan.curve, plan.program.cycles, Random(0)
    netlist = Subject.of(plan).netlist
    scalars = [rng.randrange(1, curve.order) for _ in range(count)]
    copies = _started(plan, netlist, scalars, rng)
    flips = [(rng.randrange(cycles + 1), rng.randrange(len(copies.flops))) for _ in scalars]
    outcomes: dict[int, str] = {}
    for cycle in range(3 * cycles):
        for copy, (when, flop) in enumerate(flips):
            if when == cycle:
                copies.flip(flop, copy)
        (valid,) = copies.planes("out_valid")
        for copy in (c for c in range(count) if valid >> c & 1 and c not in outcomes):
            status, *point = (copies.peek(f"out_{name}", copy) for name in ("status", "x", "y"))
            right = tuple(point) == curve.multiply(scalars[copy], curve.generator)
            released = {Status.POINT: OUTCOMES[0 if right else -1], Status.INFINITY: "infinity"}
            outcomes[copy] = next(
                (text for s, text in released.items() if s == status), "a refusal"
            )
        if len(outcomes) == count:
            break
        copies.tick()
    places = _places(netlist)
    return [
        (places[copies.flops[flop]], outcomes.get(copy, "no answer"))
        for copy, (_, flop) in enumerate(flips)
    ]


def _places(netlist: Netlist) -> dict[Net, str]:
    """The part of the core that each net is in."""
    parts = {
        "the output register": r"out_",
        "the sequencer's control word": r"core\.sequencer\.(control|word)",
        "the sequencer's counters": r"core\.sequencer\.",
        "the register file": r"core\.datapath\.register",
        "an input register": r"core\.datapath\.input_",
        "a flag": r"core\.datapath\.flags",
        "the scalar": r"core\.datapath\.scalar",
        "a unit's pipeline": r"",
    }
    return {
        net: part
        for part, pattern in reversed(parts.items())
        for name, nets in netlist.wires.items()
        if re.match(pattern, name)
        for net in nets
    }


def t_statistics(plan: Plan, traces: int = TRACES) -> list[float]:
    """Welch's t in each cycle, between a fixed scalar and random ones, of the bits that toggle."""
    import numpy as np  # Importing it takes a moment, which the other benchmarks need not pay.

    rng, n, half = Random(0), plan.curve.order, traces // 2
    scalars = [rng.randrange(1, n)] * half + [rng.randrange(1, n) for _ in range(half)]
    copies, size, found = (
        _started(plan, Subject.of(plan).netlist, scalars, rng),
        -(-traces // 8),
        [],
    )
    for _ in range(plan.program.cycles):
        before = copies.state
        copies.tick()
        changes = (old ^ new for old, new in zip(before, copies.state, strict=True) if old != new)
        planes = np.frombuffer(b"".join(c.to_bytes(size, "little") for c in changes), np.uint8)
        toggles = np.unpackbits(planes.reshape(-1, size), axis=1, bitorder="little").sum(
            axis=0, dtype=np.int32
        )
        fixed, varied = toggles[:half], toggles[half : 2 * half]
        spread = ((fixed.var(ddof=1) + varied.var(ddof=1)) / half) ** 0.5
        found.append(float((fixed.mean() - varied.mean()) / spread) if spread else 0.0)
    return found


def ladder_cycles(plan: Plan) -> slice:
    """From the reading of the scalar's first bit."""
    hardening = plan.program.context.hardening
    return slice(
        blinding_cycles(hardening) + 6 if hardening else 0, plan.program.breakdown["ladder"]
    )


def upset_blocks() -> Blocks:
    runs = on_every_core(upsets, PLANS)
    counts = [Counter(outcome for _, outcome in run) for run in runs]
    text = (
        table(
            ("the core gives", "plain", "hardened"),
            ((o, *(c[o] for c in counts)) for o in OUTCOMES),
        )
        + "\n"
    )
    for name, run in zip(("plain", "hardened"), runs, strict=True):
        places = Counter(place for place, outcome in run if outcome == OUTCOMES[-1])
        listed = ", ".join(f"{place} {n}" for place, n in places.most_common())
        text += f"- Wrong points of the {name} core, by where the upset was: {listed or 'none'}.\n"
    yield "upsets", text


def leakage_blocks() -> Blocks:
    runs = on_every_core(t_statistics, PLANS)

    def figures(run: Sequence[float]) -> tuple[str, str]:
        return (
            f"{max(map(abs, run)):.1f}",
            f"{sum(abs(t) > THRESHOLD for t in run):,} of {len(run):,}",
        )

    rows = (
        (name, *figures(run[ladder_cycles(plan)]), *figures(run))
        for name, plan, run in zip(("plain", "hardened"), PLANS, runs, strict=True)
    )
    header = (
        "core",
        "ladder: greatest t",
        f"cycles above {THRESHOLD}",
        "whole job: greatest t",
        f"cycles above {THRESHOLD}",
    )
    yield "leakage", table(header, rows)
    yield "leakage.svg", _plot(runs)


def _plot(runs: Sequence[Sequence[float]]) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.4), layout="constrained")
    panels: Any = figure.subplots(1, 2, sharey=True)
    for axes, plan, run in zip(panels, PLANS, runs, strict=True):
        ladder = ladder_cycles(plan)
        axes.axvspan(ladder.start, ladder.stop, color="0.92", label="the ladder")
        axes.plot(list(map(abs, run)), linewidth=0.5)
        axes.axhline(THRESHOLD, color="C3", linewidth=0.8, label=f"t = {THRESHOLD}")
        axes.set(title=str(plan), xlabel="cycle", xlim=(0, len(run)))
        axes.set_yscale("symlog", linthresh=10)
    panels[0].set(ylabel="Welch's t, without its sign", ylim=0)
    panels[1].legend(loc="upper center", fontsize="small")
    return render(figure, "svg")
