"""A figure of the manual: what is measured, on which core, and the fingerprint of that core."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from amaranth.back import rtlil

from ..designs.plan import Plan
from ..files.curves import get_curve
from ..flow.estimate import estimate
from ..flow.liberty import map_core
from ..flow.route import route
from ..flow.synthesis import area_of, small_block_rams
from ..flow.verilog import top_module
from ..measure.cycles import counted_intervals, counted_operations
from . import openssl, physical

LIBRARY = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
"""The standard cells of Debian's qflow-tech-osu018."""
_LOADED = "brainpoolP256r1", "brainpoolP512r1"

Value = dict[str, Any]
"""What one measurement gives, in the types of JSON."""


@dataclass(frozen=True)
class Build:
    """A core, as the options of ``ecc-core generate`` describe it."""

    curve: str
    design: str = "balanced"
    operations: str = ""
    bus: str | None = None
    target: str = "generic"
    harden: bool = False
    options: tuple[tuple[str, int], ...] = ()

    @property
    def plan(self) -> Plan:
        options = {"harden": self.harden, **dict(self.options)}
        return Plan.of(self.curve, self.design, self.target, self.operations, **options)

    def __str__(self) -> str:
        """The flags that generate the core."""
        names = "curve", "design", "operations", "bus", "target"
        settings = [(name, getattr(self, name)) for name in names] + list(self.options)
        flags = [
            f"--{name.replace('_', '-')} {value}"
            for name, value in settings
            if value not in ("", None)
        ]
        return " ".join([*flags, "--harden"] if self.harden else flags)


@cache
def fingerprint(build: Build) -> str:
    """A digest of the core's RTLIL, which has no path, comment or version of ours in it.

    The names of signals count, as they can move a synthesiser's and a router's results.
    """
    text = rtlil.convert(top_module(build.plan, build.bus), "top", emit_src=False)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def cycles(build: Build) -> Value:
    """Each operation's cycles: the schedule's, or for the vault's operations, a simulation's."""
    plan = build.plan
    in_vault = plan.operations.in_vault
    return plan.latencies | (counted_operations(plan, in_vault) if in_vault else {})


def cycles_by_curve(build: Build) -> Value:
    """``cycles`` for each named curve of a core; and the schedule's for some that it can load."""
    plan = build.plan
    found: Value = {}
    for each in plan.per_curve:
        if each.is_loaded:
            loaded = (plan.with_loaded(get_curve(name)) for name in _LOADED)
            found |= {f"{own.curve.name}, loaded": own.latencies for own in loaded}
        else:
            signing = [op for op in each.operations.in_vault if op.name == "sign_sealed"]
            found[each.curve.name] = each.latencies | (
                counted_operations(each, signing) if signing else {}
            )
    return found


def rates(build: Build) -> Value:
    """For a core that is kept busy: the cycles between results, counted in simulation."""
    plan = build.plan
    between = {name: round(cycles) for name, cycles in counted_intervals(plan).items()}
    return {"between": between, "jobs": plan.jobs_at_once, "dsps": estimate(plan).dsps}


def area(build: Build) -> Value:
    """The area on Xilinx 7, with block RAMs in halves of 18 kbit."""
    plan = build.plan
    return asdict(area_of(plan, build.bus)) | {"block_rams": small_block_rams(plan, build.bus)}


def clock(build: Build) -> Value:
    """The clock and area on the target's part, with the first seed that routes."""
    routed = asdict(route(build.plan, build.bus))
    names = "clock_mhz", "luts", "dsps", "block_rams", "device", "tool", "command"
    return {name: routed[name] for name in names}


def gates(build: Build) -> Value:
    """The area and period in standard cells."""
    return asdict(map_core(build.plan, build.bus, LIBRARY))


def upsets(build: Build) -> Value:
    """How many jobs with one flipped bit have each outcome."""
    counts = Counter(outcome for _, outcome in physical.upsets(build.plan))
    return {outcome: counts[outcome] for outcome in physical.OUTCOMES}


def leakage(build: Build) -> Value:
    """The greatest Welch's t of the switching activity, in the main loop and in the whole job."""
    run = [round(abs(t), 1) for t in physical.t_statistics(build.plan)]
    return {"loop": max(run[physical.method_cycles(build.plan)]), "job": max(run)}


def software(curve: str) -> Value:
    """OpenSSL's microseconds for each operation, and what they were measured with."""
    return openssl.timings(curve)


class Figure(NamedTuple):
    """One measurement. Its subject is a core, or for software a curve's name."""

    measure: Callable[[Any], Value]
    subject: Build | str

    def __str__(self) -> str:
        return f"{self.measure.__name__} of {self.subject}"

    @property
    def fingerprint(self) -> str:
        """The core's fingerprint. A figure for software has an empty one, and is never stale."""
        return fingerprint(self.subject) if isinstance(self.subject, Build) else ""
