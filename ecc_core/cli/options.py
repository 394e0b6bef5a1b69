"""The options that several commands share."""

from argparse import ArgumentParser, Namespace
from typing import Any

from ..model.curve import BinaryCurve
from ..program.design import DESIGNS, MAX_STAGES
from ..program.plan import Plan
from ..tools.device import Device
from ..tools.simulator import BACKENDS, Simulator

CURVE_HELP = "a NIST or SEC name (see `ecc-core curves`), or the path of a curve file"


def add_curve(parser: ArgumentParser) -> None:
    parser.add_argument("--curve", required=True, metavar="C", help=CURVE_HELP)


def add_design(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("design")
    group.add_argument("--design", metavar="NAME", help=f"{', '.join(DESIGNS)} (default: balanced)")
    group.add_argument(
        "--stages", type=int, metavar="N", help=f"the multiplier's stages, from 1 to {MAX_STAGES}"
    )


def add_device(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--simulator",
        choices=BACKENDS,
        default="auto",
        help="auto, the default, uses Verilator for long runs if it is installed",
    )


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def design_options(args: Namespace) -> dict[str, Any]:
    """The design options that were given, as keyword arguments."""
    options = {"design": args.design, "stages": args.stages}
    return {name: value for name, value in options.items() if value is not None}


def plan(args: Namespace) -> Plan:
    return Plan.of(args.curve, **design_options(args))


def open_device(args: Namespace, curve: BinaryCurve, *, vcd: str | None = None) -> Device:
    return Simulator(curve, backend=args.simulator, vcd=vcd, **design_options(args))
