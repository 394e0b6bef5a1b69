"""Search the designs for a curve, and pick the best within a budget."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from ..designs.catalogue import SUMMARIES, resolve_design
from ..designs.design import OPTIONS
from ..designs.plan import Plan
from ..errors import InputError
from ..files.curves import get_curve, split_curves
from ..files.reading import STANDARD_STREAM, shown
from ..flow.explore import Candidate, best, curves_for, pareto_front, plans
from ..flow.plot import plot, plot_format
from ..flow.route import PARTS
from ..flow.synthesis import yosys_version
from ..model.curve import Curve
from ..tools.outputs import PICTURE
from ..tools.progress import progress_bar
from . import options

_SLACK = 1.15  # An estimate this far over the limit may still synthesise to within it.
_WITHOUT = {
    "operations": "--operations=multiply",
    "harden": "--no-harden",
    "bus": "--bus=none",
    "cores": "--cores=1",
}
"""The flags that take each of these back, if a configuration has it and the search had not."""


def configure(parser: ArgumentParser) -> None:
    options.add_curve(parser, default="chosen by --security")
    parser.add_argument("--security", type=int, metavar="BITS", help="choose the curve too")
    parser.add_argument("--design", metavar="NAME|FILE.py", help="search only its options")
    parser.add_argument("--max-luts", type=int, metavar="N", help="on Xilinx 7")
    parser.add_argument("--max-dsps", type=int, metavar="N", help="on Xilinx 7")
    parser.add_argument("--max-cycles", type=int, metavar="N", help="of the slowest named")
    options.add_abilities(parser)
    options.add_bus(parser)
    parser.add_argument(
        "--synthesise",
        "--synthesize",
        action="store_true",
        help="run Yosys on the designs near the limits, instead of estimating; results are cached",
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="plot the front: .svg, .png or .pdf"
    )
    options.add_force(parser)


def run(args: Namespace) -> int:
    limits = args.max_luts, args.max_cycles, args.max_dsps
    if any(n is not None and n < 1 for n in (args.max_luts, args.max_cycles, args.security)):
        raise InputError("a limit must be at least 1")
    if args.security and args.configured.pop("curve", None):  # The flag overrides the file.
        args.curve = None
    if args.config is not None and args.curve is None and args.security is None:
        raise options.no_curve(args, "--security")
    if (args.curve is None) == (args.security is None):
        raise InputError("give either --curve or --security")
    if sizes := [name for name in OPTIONS if name in args.configured and name not in args]:
        options.warn(f"the search sets aside {', '.join(sizes)} in {shown(args.config)}")
    kind, design = args.plot and plot_format(args.plot), args.design and resolve_design(args.design)
    wanted, use = (design, args.operations, args.harden), (args.bus, args.operations)
    if args.curve is not None and len(split_curves(args.curve)) > 1:
        raise InputError("explore takes one curve. Only tiny has several: give those to `report`")
    curves = curves_for(args.security, *wanted) if args.security else [get_curve(args.curve)]
    with args.outputs.file(args.plot, PICTURE) if args.plot else nullcontext() as picture:
        searched = [plan for curve in curves for plan in plans(curve, *wanted)]
        everything = progress_bar("estimating", iterable=searched, unit="design")
        front = pareto_front(Candidate.estimated(plan, *use) for plan in everything)
        source = "estimated"
        if args.synthesise:
            roomy = args.max_luts and round(_SLACK * args.max_luts)
            near = [c.plan for c in front if best([c], roomy, *limits[1:])] or [front[0].plan]
            bar = progress_bar("synthesising", iterable=near, unit="design", delay=0)
            front = pareto_front(Candidate.synthesised(plan, *use) for plan in bar)
            source = yosys_version()
        if picture:
            picture.write(plot(front, source, kind))

    chosen = best(front, *limits)
    row = "{:2}{:64}{:>8}{:>10}{:>10}{:>7}{:>7}{:>7}{:>10}{:>10}{:>12}".format
    names = " and ".join(c.label for c in curves)
    print(f"The Pareto front for {names} on Xilinx 7. LUTs and depth: {source}.")
    print("DSPs and carry come from the same source. Of block RAM, only tables count.")
    if common := _common_flags(args):
        print(f"Each has{common}. Cycles and time are those of the slowest that is named.")
    print(f"MHz and us are estimates for an {PARTS['ecp5'].name}, from a model of routed cores.")
    print("The interval is the cycles from one result to the next; carry is in bits.\n")
    header = ("LUTs", "cycles", "interval", "depth", "DSPs", "carry", "est. MHz", "est. us")
    print(row("", "design", *header, "table kbit"))
    for c in front:
        figures = [f"{n:,}" for n in (c.luts, c.cycles, c.interval, c.depth, c.dsps, c.carry)]
        figures += [f"{c.clock_mhz:.0f}", f"{c.time:,.1f}", f"{c.table_bits / 1024:.0f}"]
        named = f"--curve {c.plan.curve.name} " if args.security else ""
        print(row("*" if c is chosen else "", named + _flags(c.plan, args.design), *figures))
    print(
        f"\nwrote {args.plot}"
        if args.plot
        else "\n--plot FILE draws it beside the published designs."
    )
    if chosen is None:
        print("ecc-core: error: no design is within the limits", file=sys.stderr)
        return 1
    options.warn_of_design(chosen.plan)
    source = shlex.join(_source_flags(args, chosen.plan))
    command = f"ecc-core generate {source} {_flags(chosen.plan, args.design)}"
    print(f"To generate the best (*):\n{command}{_common_flags(args)} --target xc7 -o core.v")
    return 0


def _source_flags(args: Namespace, plan: Plan) -> list[str]:
    """The flags that give the curve, and what the configuration says of the top module."""
    configured = args.configured
    if isinstance(configured.get("curve"), Curve):  # Only that file has its numbers.
        unused = (flag for name, flag in _WITHOUT.items() if not getattr(args, name, None))
        return ["--config", args.config, *unused]
    curve = plan.curve.name if args.security else args.curve
    flags = ["--curve", curve if isinstance(curve, str) else STANDARD_STREAM]
    flags += ["--name", configured["name"]] if "name" in configured else []
    return flags + (["--resetn"] if configured.get("resetn") else [])


def _flags(plan: Plan, given: str | None) -> str:
    name = plan.design.name if plan.design.name in SUMMARIES else shlex.quote(given or "")
    settings = {"design": name, **plan.options}
    return " ".join(f"--{name} {value}" for name, value in settings.items() if name != "harden")


def _common_flags(args: Namespace) -> str:
    """The flags that every design was given, each after a space."""
    flags = ["--operations", args.operations] if args.operations else []
    flags += ["--harden"] if args.harden else []
    flags += ["--bus", args.bus] if args.bus else []
    return "".join(f" {shlex.quote(flag)}" for flag in flags)
