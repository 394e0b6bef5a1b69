"""The data sheet's pictures, in SVG: a core's blocks, and the timing of its handshake."""

import io
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import Any

from ..designs.plan import Plan
from ..flow.verilog import top_module
from ..gateware.bus import register_map as rm
from ..protocol.schema import Request
from ..sim.bench import Bench, BuiltinBench, Until, port_names
from ..sim.requests import run_request
from ..verify.packets import PacketMaster
from ..verify.several import TRIAL_CURVE
from ..verify.transport import Master
from .core import Packaged
from .modules import UnitModule

_INK, _FILLS = "#1f2933", ("#ffffff", "#e8eef5")
_SHOWN = {
    None: "in_valid in_ready in_k out_valid out_ready out_status out_x",
    "wishbone": "wb_cyc wb_stb wb_we wb_adr wb_dat_w wb_ack wb_dat_r",
    "apb": "s_apb_psel s_apb_penable s_apb_pwrite s_apb_paddr s_apb_pwdata "
    "s_apb_pready s_apb_prdata",
    "axi-lite": "s_axi_awvalid s_axi_awready s_axi_awaddr s_axi_wvalid s_axi_wready s_axi_wdata "
    "s_axi_bvalid s_axi_bready s_axi_arvalid s_axi_arready s_axi_rvalid s_axi_rready s_axi_rdata",
    "axi-stream": "s_axis_tvalid s_axis_tready s_axis_tdata s_axis_tlast "
    "m_axis_tvalid m_axis_tready m_axis_tdata m_axis_tlast",
}
_LONGEST_WAIT = 4  # cycles without a change that are drawn in full
_DEEPEST = 5  # levels of blocks
_IN_A_ROW = 4
_LEAF_WIDTH, _LINE, _MARGIN = 1.25, 0.34, 0.1  # inches


def _canvas(width: float, height: float) -> Any:
    """Axes that count inches, from the top left."""
    # Importing it takes a second, which no other command should pay.
    from matplotlib.figure import Figure

    axes = Figure(figsize=(width, height)).add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.axis("off")
    return axes


def _svg(axes: Any) -> str:
    from matplotlib import rc_context

    with rc_context({"svg.hashsalt": "ecc-core", "svg.fonttype": "none"}), io.StringIO() as text:
        axes.figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
        return text.getvalue()


class _Block:
    """A box with a title, around its parts in rows."""

    _rows: list[list["_Block"]]

    def __init__(self, title: str, parts: Sequence["_Block"]) -> None:
        leaves = [part for part in parts if not part._rows]
        self._title = title
        self._rows = [leaves[i : i + _IN_A_ROW] for i in range(0, len(leaves), _IN_A_ROW)]
        self._rows += ([part] for part in parts if part._rows)
        widths = (sum(part.width + _MARGIN for part in row) + _MARGIN for row in self._rows)
        self.width: float = max([_LEAF_WIDTH, 0.075 * len(title) + 2 * _MARGIN, *widths])
        self.height: float = _LINE + sum(row[0].height + _MARGIN for row in self._rows)

    def draw(self, axes: Any, x: float, y: float, depth: int = 0) -> None:
        corners = [x, x + self.width, x + self.width, x], [y, y, y + self.height, y + self.height]
        axes.fill(*corners, facecolor=_FILLS[depth % 2], edgecolor=_INK, linewidth=0.8)
        axes.text(x + _MARGIN, y + _LINE / 2, self._title, size=9, va="center", color=_INK)
        y += _LINE
        for row in self._rows:
            left = x + _MARGIN
            for part in row:
                part.draw(axes, left, y, depth + 1)
                left += part.width + _MARGIN
            y += row[0].height + _MARGIN


def _blocks(units: Sequence[UnitModule], path: tuple[str, ...], depth: int) -> list[_Block]:
    """The parts of the unit at this path. One that only wraps another is passed over."""
    parts = [unit.path for unit in units if unit.path[:-1] == path]
    if len(parts) == 1 and parts[0][-1] in ("wiped", "rows"):
        return _blocks(units, parts[0], depth)
    is_whole = depth == _DEEPEST or path[-2:-1] == ("datapath",) or path[-1].startswith("hash_")
    return [] if is_whole else [_Block(p[-1], _blocks(units, p, depth + 1)) for p in parts]


def block_diagram(core: Packaged, units: Sequence[UnitModule]) -> str:
    """The modules by their instances' names, and the groups of ports."""
    top, side = _Block(core.name, _blocks(units, (core.name,), 0)), 1.7
    axes = _canvas(top.width + side + _MARGIN, max(top.height, 2.4) + 2 * _MARGIN)
    top.draw(axes, side, _MARGIN)
    groups = [(f"{core.ports[0].name}, {core.ports[1].name}", "->")]
    groups += [(core.bus, "<->")] if core.bus else [("requests", "->"), ("responses", "<-")]
    groups += [("irq", "<-")] * core.has_registers
    groups += [("noise", "->"), ("root_secret", "->")] * core.plan.seals
    for row, (label, arrow) in enumerate(groups):
        y = _MARGIN + (row + 0.5) * min(0.4, top.height / len(groups))
        axes.annotate(
            "", (side, y), (side - 0.5, y), arrowprops={"arrowstyle": arrow, "color": _INK}
        )
        axes.text(side - 0.55, y, label, size=9, ha="right", va="center", color=_INK)
    return _svg(axes)


class _Recorder(Bench):
    """A bench that notes some ports before each rising edge."""

    def __init__(self, bench: Bench, ports: Sequence[str]) -> None:
        self._bench, self._ports = bench, ports
        self.cycles: list[tuple[int, ...]] = []

    def poke(self, **inputs: int) -> None:
        self._bench.poke(**inputs)

    def peek(self, port: str) -> int:
        return self._bench.peek(port)

    def run(self, cycles: int = 1, *, until: Until = (), level: int = 1) -> int:
        for elapsed in range(cycles):
            if level in map(self.peek, port_names(until)):
                return elapsed
            self.cycles.append(tuple(map(self.peek, self._ports)))
            self._bench.run()
        return cycles

    def close(self) -> None:
        self._bench.close()


def _simulated(bus: str | None, ports: Sequence[str]) -> list[tuple[int, ...]]:
    """On a toy curve: a job; or with registers, a write of ``CONTROL`` and a read of it."""
    plan, job = Plan.of(TRIAL_CURVE), Request(5, *TRIAL_CURVE.generator)
    with closing(_Recorder(BuiltinBench(top_module(plan, bus)), ports)) as bench:
        bench.run(2 * plan.program.wiping_cycles)
        del bench.cycles[:-1]
        if bus is None:
            run_request(bench, plan, job)
        elif bus == "axi-stream":
            PacketMaster(bench, plan).run(job)
        else:
            (master := Master(bench, bus, plan)).write(rm.CONTROL.address, 1)
            bench.run(2)
            master.read(rm.CONTROL.address)
        bench.run(2)
        return bench.cycles


def _shortened(cycles: Sequence[tuple[int, ...]]) -> Iterator[tuple[tuple[int, ...], bool]]:
    """Each cycle that is drawn, and whether it stands for many."""
    for values, run in groupby(cycles):
        count = len(list(run))
        cuts = [False] * count if count <= _LONGEST_WAIT else [False, True, False]
        yield from ((values, is_cut) for is_cut in cuts)


def timing_diagram(core: Packaged) -> str:
    ports, widths = _SHOWN[core.bus].split(), {port.name: port.width for port in core.ports}
    cycles, left, step = list(_shortened(_simulated(core.bus, ports))), 1.3, 0.38
    height = _LINE * (len(ports) + 1) + _MARGIN
    axes = _canvas(left + step * len(cycles) + _MARGIN, height)
    traces = {core.ports[0].name: [1, 0] * len(cycles)}
    traces |= {port: [values[i] for values, _ in cycles] for i, port in enumerate(ports)}
    for row, (port, values) in enumerate(traces.items()):
        high, low = _LINE * row + _MARGIN, _LINE * (row + 1) - 0.03
        axes.text(left - _MARGIN, (high + low) / 2, port, size=9, ha="right", va="center")
        x, unit = left, step * len(cycles) / len(values)
        line: list[tuple[float, float]] = []
        for value, run in groupby(values):
            end = x + unit * len(list(run))
            if widths[port] == 1:
                line += [(x, high if value else low), (end, high if value else low)]
            else:
                xs, middle = [x, x + 0.04, end - 0.04, end, end - 0.04, x + 0.04], (high + low) / 2
                axes.fill(xs, [middle, high, high, middle, low, low], fc=_FILLS[1], ec=_INK, lw=0.8)
                axes.text((x + end) / 2, middle, f"{value:x}", size=8, ha="center", va="center")
            x = end
        if line:
            axes.plot(*zip(*line, strict=True), color=_INK, linewidth=1)
    for at, (_, is_cut) in enumerate(cycles):
        axes.axvline(left + step * at, color="#cbd2d9", linewidth=0.5, zorder=0)
        if is_cut:
            axes.axvspan(
                left + step * (at + 0.15),
                left + step * (at + 0.35),
                fc="white",
                ec=_INK,
                ls=":",
                zorder=5,
            )
    return _svg(axes)
