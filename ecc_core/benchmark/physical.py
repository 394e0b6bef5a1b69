"""Upsets and switching activity, on the gates of plain cores and of hardened ones."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from ..compiler.microcode import Entry
from ..designs.plan import Plan
from ..flow.plot import render
from ..model.curve import Point
from ..model.lookup import CurveLike
from ..model.prime_curve import PrimeCurve
from ..model.prime_field import PrimeField
from ..protocol.opcodes import Status
from ..protocol.schema import Request
from ..rtl.blinder import blinding_cycles
from ..verify.gates import Copies
from ..verify.netlist import Net, Netlist
from ..verify.reference import Reference
from ..verify.subject import Subject
from .tables import on_every_core, table
from .targets import Blocks

# A prime field's products are broken into gates only up to 32 bits.
_SMALL_PRIME = PrimeCurve(
    PrimeField(2**31 - 1), a=-3, b=132, generator=Point(0, 2081137210), order=2147448181
)
_CORES: dict[str, tuple[CurveLike, str]] = {
    "ladder": ("B-163", ""),
    "comb": ("B-163", "public_key"),
    "buckets": (_SMALL_PRIME, "ecdh"),
}
PLANS = {
    f"{method}{', hardened' * harden}": Plan.of(curve, operations=operation, harden=harden)
    for method, (curve, operation) in _CORES.items()
    for harden in (False, True)
}
"""Each is asked for the last of its operations."""
OUTCOMES = ("the right point", "a refusal", "infinity", "no answer", "a wrong point")
UPSETS, TRACES = 1000, 2000
THRESHOLD = 4.5  # the usual one for this test


def _entry(plan: Plan) -> Entry:
    return plan.program.entries[plan.opcodes[-1]]


def started(plan: Plan, netlist: Netlist, scalars: Sequence[int], rng: Random) -> Copies:
    """A copy for each scalar, which has just accepted it with the generator."""
    copies, (x, y) = Copies(netlist, len(scalars)), plan.curve.generator
    while not copies.peek("in_ready"):
        copies.tick()
    copies.poke(in_valid=1, in_k=scalars, in_x=x, in_y=y)
    if plan.program.has_opcodes:
        copies.poke(in_op=int(plan.opcodes[-1]))
    if bits := plan.program.request_fields.get("entropy"):
        copies.poke(in_entropy=[rng.getrandbits(bits) for _ in scalars])
    copies.tick()
    copies.poke(in_valid=0)
    return copies


def upsets(plan: Plan, count: int = UPSETS) -> list[tuple[str, str]]:
    """Flip one flip-flop or memory bit in one cycle of each job. Gives each place and outcome."""
    curve, cycles, rng = plan.curve, _entry(plan).cycles, Random(0)
    netlist, reference = Subject.of(plan).netlist, Reference(curve, plan.opcodes)
    scalars = [rng.randrange(1, curve.order) for _ in range(count)]
    copies = started(plan, netlist, scalars, rng)
    flips = [(rng.randrange(cycles + 1), rng.randrange(len(copies.flops))) for _ in scalars]
    outcomes: dict[int, str] = {}
    for cycle in range(3 * cycles):
        for copy, (when, flop) in enumerate(flips):
            if when == cycle:
                copies.flip(flop, copy)
        (valid,) = copies.planes("out_valid")
        for copy in (c for c in range(count) if valid >> c & 1 and c not in outcomes):
            status, *point = (copies.peek(f"out_{name}", copy) for name in ("status", "x", "y"))
            request = Request(scalars[copy], *curve.generator, op=plan.opcodes[-1])
            right = tuple(point) == reference.answer(request)[1:]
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
        "the table's address or output": r"core\.datapath\.table",
        "the buckets": r"core\.datapath\.points",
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
        started(plan, Subject.of(plan).netlist, scalars, rng),
        -(-traces // 8),
        [],
    )
    for _ in range(_entry(plan).cycles):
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


def method_cycles(plan: Plan) -> slice:
    """From the scalar's first reading to the end of the method's main loop."""
    hardening, (main, *_) = plan.program.context.hardening, _entry(plan).breakdown.values()
    return slice(blinding_cycles(hardening) + 6 if hardening else 0, main)


def upset_blocks() -> Blocks:
    runs = dict(zip(PLANS, on_every_core(upsets, list(PLANS.values())), strict=True))
    counts = {name: Counter(outcome for _, outcome in run) for name, run in runs.items()}
    rows = ((name, *map(count.__getitem__, OUTCOMES)) for name, count in counts.items())
    text = table(("core", *OUTCOMES), rows) + "\n"
    for name, run in runs.items():
        places = Counter(place for place, outcome in run if outcome == OUTCOMES[-1])
        listed = ", ".join(f"{place} {n}" for place, n in places.most_common())
        if PLANS[name].design.harden:
            text += f"- Wrong points by where the upset was ({name}): {listed or 'none'}.\n"
    yield "upsets", text


def leakage_blocks() -> Blocks:
    runs = dict(zip(PLANS, on_every_core(t_statistics, list(PLANS.values())), strict=True))

    def figures(run: Sequence[float]) -> tuple[str, str]:
        return (
            f"{max(map(abs, run)):.1f}",
            f"{sum(abs(t) > THRESHOLD for t in run):,} of {len(run):,}",
        )

    rows = (
        (name, *figures(run[method_cycles(PLANS[name])]), *figures(run))
        for name, run in runs.items()
    )
    header = (
        "core",
        "main loop: greatest t",
        f"cycles above {THRESHOLD}",
        "whole job: greatest t",
        f"cycles above {THRESHOLD}",
    )
    yield "leakage", table(header, rows)
    yield "leakage.svg", _plot(runs)


def _plot(runs: Mapping[str, Sequence[float]]) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 7), layout="constrained")
    panels: Any = figure.subplots(len(_CORES), 2, sharey=True)
    for axes, (name, run) in zip(panels.flat, runs.items(), strict=True):
        loop = method_cycles(PLANS[name])
        axes.axvspan(loop.start, loop.stop, color="0.92", label="the main loop")
        axes.plot(list(map(abs, run)), linewidth=0.5)
        axes.axhline(THRESHOLD, color="C3", linewidth=0.8, label=f"t = {THRESHOLD}")
        axes.set(title=name, xlim=(0, len(run)))
        axes.set_yscale("symlog", linthresh=10)
    figure.supxlabel("cycle")
    figure.supylabel("Welch's t, without its sign")
    panels[0, 0].set(ylim=0)
    panels[0, 1].legend(loc="upper center", fontsize="small")
    return render(figure, "svg")
