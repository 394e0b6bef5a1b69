"""What hardening costs, and how long the evidence for a core takes."""

import time

from ..designs.plan import Plan
from ..errors import DeviceError
from ..verify.evidence import Standing, examine
from ..verify.subject import Subject
from .tables import Measured, on_every_core, provenance, table
from .targets import Blocks, Target

_CURVES = ("B-163", "P-256")


def cost_blocks() -> Blocks:
    plans = [Plan.of(c, target="xc7", harden=harden) for c in _CURVES for harden in (False, True)]
    measured = on_every_core(Measured.unrouted, plans)

    def cell(plain: int, hardened: int) -> str:
        return f"{hardened:,} ({hardened / plain - 1:+.0%})"

    rows = (
        (
            p.plan.curve.name,
            cell(p.cycles, h.cycles),
            cell(p.area.luts, h.area.luts),
            cell(p.area.flip_flops, h.area.flip_flops),
        )
        for p, h in zip(measured[::2], measured[1::2], strict=True)
    )
    yield (
        "hardening",
        table(("`balanced --harden`", "cycles", "LUTs", "flip-flops"), rows)
        + provenance(measured[0].area),
    )


def proof_blocks() -> Blocks:
    def seconds(curve: str) -> int:
        start = time.perf_counter()
        if any(f.standing is Standing.FAILED for f in examine(Subject.of(Plan.of(curve)))):
            raise DeviceError(f"a proof fails on {curve}")
        return round(time.perf_counter() - start)

    times = {f"`prove --curve {curve}`": seconds(curve) for curve in _CURVES}
    yield "prove", table(("command", "seconds"), times.items())
    yield from (Target(f"{command}, seconds", 300, taken) for command, taken in times.items())
