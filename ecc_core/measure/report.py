"""A core's cycles, area and clock."""

from dataclasses import dataclass, replace
from types import EllipsisType

from ..designs.catalogue import DesignLike
from ..designs.config import Config
from ..designs.plan import Plan
from ..errors import choose
from ..files.curves import CurvesLike
from ..files.reading import FileName
from ..flow.clock import estimated_mhz
from ..flow.route import PARTS, Routed
from ..flow.route import route as route_core
from ..flow.synthesis import Area, area_of
from ..gateware.bus.buses import BUSES
from ..protocol.operation import OperationNames
from ..tools.progress import waiting
from .cycles import counted_intervals, counted_operations
from .profile import busy_shares


@dataclass(frozen=True)
class Report:
    """Cycles are counted in simulation. Area is Yosys's for Xilinx 7, and the clock nextpnr's."""

    cycles: int
    """The cycles of a multiplication, from request to response."""
    latencies: dict[str, int]
    """The cycles of each operation, by name."""
    area: Area
    routed: Routed | None
    """None unless it was asked for."""
    estimated_clock_mhz: float
    """On the ECP5, from a model that is fitted to routed cores."""
    intervals: dict[str, float]
    """If jobs overlap: the cycles between results when requests never run out, by operation, and
    as ``"mixed"`` for all but multiplication in a random order."""
    busy: dict[str, dict[str, float]]
    """By operation, each unit's share of the cycles."""


def report(
    curve: CurvesLike | None = None,
    design: DesignLike | EllipsisType = ...,
    *,
    operations: OperationNames | EllipsisType = ...,
    bus: str | EllipsisType | None = ...,
    route: str | None = None,
    config: FileName | None = None,
    **options: int | None,
) -> Report:
    """Measure a core. ``route`` is ``"ecp5"`` or ``"xc7"``, for its clock: that takes minutes.

    The other parameters are those of ``generate_verilog``.
    """
    chosen = Config.of(config, curve, design=design, target="xc7", operations=operations, bus=bus)
    return report_on(chosen.plan(**options), route, chosen.settings.get("bus"))


def report_on(plan: Plan, device: str | None, bus: str | None = None) -> Report:
    routed, bus = None, None if bus is None else choose("bus", bus, BUSES)
    if device is not None:
        plan_for_device = replace(plan, target=choose("device", device, PARTS))
        with waiting(f"routing {plan}"):
            routed = route_core(plan_for_device, bus)
    with waiting(f"synthesising {plan}"):
        area = area_of(plan, bus)
    latencies = counted_operations(plan)
    intervals = counted_intervals(plan) if plan.design.overlaps_jobs else {}
    clock = round(estimated_mhz(plan, bus))
    return Report(
        latencies["multiply"], latencies, area, routed, clock, intervals, busy_shares(plan)
    )
