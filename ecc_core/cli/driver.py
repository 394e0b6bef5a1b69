"""Write the C header and driver for a core that was generated with --bus."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..firmware.psa import psa_files
from ..firmware.sources import driver_files
from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR")
    text = "also write the PSA Crypto driver, for Mbed TLS 3.6"
    parser.add_argument("--psa", action="store_true", help=text)
    options.add_force(parser)


def run(args: Namespace) -> int:
    files = driver_files() | (psa_files() if args.psa else {})
    args.outputs.folder(args.output, files)
    for name in files:
        print(f"wrote {args.output / name}")
    return 0
