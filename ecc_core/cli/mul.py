"""Multiply a point by a scalar, in hardware."""

from argparse import ArgumentParser, Namespace

from ..model.encoding import parse_hex, parse_named_point
from . import options
from .results import print_result


def configure(parser: ArgumentParser) -> None:
    options.add_curve(parser, default="with --port, the board's")
    parser.add_argument("--scalar", required=True, metavar="K", help="in hexadecimal")
    parser.add_argument(
        "--point",
        metavar="X,Y",
        help="in hexadecimal, or a SEC 1 octet string, or G (default: G, the generator)",
    )
    parser.add_argument("--vcd", metavar="FILE", help="write a waveform of the simulation")
    options.add_force(parser)
    options.add_json(parser)
    options.add_device(parser)


def run(args: Namespace) -> int:
    k = parse_hex(args.scalar, "the scalar")
    with options.open_device(args, args.curve, vcd=args.vcd) as device:
        point = ... if args.point is None else parse_named_point(args.point, device.curve)
        result = device.multiply(k, point)
    print_result(args, device.curve, result)
    return 0
