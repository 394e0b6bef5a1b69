"""Write a core as a folder that documents and tests itself, and needs no Python."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from ..files.reading import STANDARD_STREAM
from ..package.core import Packaged
from ..package.folder import VARYING_FILES, folder_files, options_file
from ..tools.outputs import discard
from ..tools.progress import waiting
from . import options


def configure(parser: ArgumentParser) -> None:
    options.add_curve(parser)
    parser.add_argument("-o", "--output", required=True, metavar="DIR")
    options.add_force(parser)
    options.add_verilog(parser)
    options.add_resetn(parser)
    text = "put the evidence of `prove` in the data sheet; takes minutes"
    parser.add_argument("--prove", action="store_true", help=text)
    options.add_design(parser)


def run(args: Namespace) -> int:
    folder = Path(args.output)
    if args.output in ("", STANDARD_STREAM) or (folder.exists() and not folder.is_dir()):
        raise InputError(f"--output has to name a folder, and {args.output!r} is none")
    core = Packaged(options.plan(args, args.target), args.name, args.bus, bool(args.resetn))
    args.outputs.check_folder(folder, options_file(core))  # Before the minutes of work.
    with waiting(f"packaging {core.plan}"):
        files = folder_files(core, prove=args.prove)
    args.outputs.folder(folder, files)
    # An earlier core's files in the folder would pass for this one's.
    discard(folder, (), among=VARYING_FILES, sparing=files)
    options.warn_of_design(core.plan)
    print(
        f"wrote {folder}: {core.plan}. Read its README.md, and run `make test` there",
        file=sys.stderr,
    )
    return 0
