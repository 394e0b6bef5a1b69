"""Keep the manual's figures current, or measure the cores against their targets.

Run this at the top of a clone. The exit status is 1 if a figure is stale, misses its target, or
needs a route that has not been made.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ..errors import EccError, InputError
from . import (
    binary,
    clock_fit,
    curves_25519,
    engines,
    manual,
    methods,
    operations,
    papers,
    physical,
    prime,
    proofs,
    sealing,
    soak,
    sweep,
    throughput,
    tiny,
    vectors,
)
from .figures import Figure
from .records import Records
from .seeds import Seeds
from .targets import Blocks, Target


def parts(seeds: Seeds) -> dict[str, Callable[[], Blocks]]:
    """The longer studies by name. Their tables are printed, and are not in the manual."""
    return {
        "binary": partial(binary.blocks, seeds),
        "binary-cycles": binary.cycle_blocks,
        "prime": partial(prime.blocks, seeds),
        "engines": partial(engines.blocks, seeds),
        "throughput": partial(throughput.blocks, seeds),
        "sealing": partial(sealing.cost_blocks, seeds),
        "sealed-vectors": sealing.vector_blocks,
        "tiny": partial(tiny.blocks, seeds),
        "engines-25519": partial(curves_25519.engine_blocks, seeds),
        "cycles-25519": curves_25519.cycle_blocks,
        "vectors-25519": curves_25519.vector_blocks,
        "clock": partial(clock_fit.blocks, seeds),
        "methods": methods.blocks,
        "cores": methods.core_blocks,
        "operations": operations.blocks,
        "upsets": physical.upset_blocks,
        "leakage": physical.leakage_blocks,
        "prove": proofs.blocks,
        "sweep": sweep.blocks,
        "vectors": vectors.blocks,
        "papers": papers.blocks,
        "soak": soak.blocks,
    }


def study(blocks: Blocks) -> bool:
    """Print a study's tables and targets, and return whether every target is met."""
    all_met = True
    for block in blocks:
        if isinstance(block, Target):
            all_met &= block.met
            print(block, file=sys.stderr)
        else:
            print(block, flush=True)
    return all_met


def check(root: Path, figures: Sequence[Figure], jobs: int | None) -> bool:
    """Name each stale figure and table, and return whether there is none."""
    records = Records(root / manual.RECORDS)
    stale = [
        f"{figure}" if figure in records else f"{figure}, which has never been measured"
        for figure in records.stale(figures, jobs)
    ]
    stale += (
        f"the table {t.name} in {t.page}" for t in manual.TABLES if not t.current(root, records)
    )
    for each in stale:
        print(f"stale: {each}")
    print("--update renews them" if stale else f"{len(figures)} figures are current")
    return not stale


def update(root: Path, figures: Sequence[Figure], jobs: int | None, *, again: bool) -> None:
    """Measure the figures that are stale, or ``again`` all of them, and rewrite the tables."""
    records = Records(root / manual.RECORDS)
    for figure in records.measure(figures if again else records.stale(figures, jobs), jobs):
        print(f"measured: {figure}", flush=True)
    records.keep_only(manual.figures_of(manual.TABLES))
    for table in manual.TABLES:
        table.write(root, records)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m ecc_core.benchmark", description=__doc__)
    mode = parser.add_mutually_exclusive_group(required=True)
    text = "name the manual's stale figures and tables, without measuring"
    mode.add_argument("--check", action="store_true", help=text)
    text = "measure the manual's stale figures, and rewrite its tables"
    mode.add_argument("--update", action="store_true", help=text)
    mode.add_argument("--tables", action="store_true", help="only rewrite the manual's tables")
    text = "print a longer study, and hold it to its targets: %(choices)s"
    mode.add_argument("--only", type=str.lower, choices=parts(Seeds()), metavar="STUDY", help=text)

    group = parser.add_argument_group("with --check or --update")
    text = "take only the figures whose names have this text; it may be given several times"
    group.add_argument("--figure", action="append", metavar="TEXT", help=text)
    group.add_argument("--again", action="store_true", help="measure current figures too")
    group.add_argument("--jobs", type=int, metavar="N", help="processes (default: one a CPU)")

    group = parser.add_argument_group("with --only")
    text = "a clock is the median of seeds 1 to N (default: %(default)s)"
    group.add_argument("--seeds", type=int, default=Seeds.count, metavar="N", help=text)
    text = "route nothing: take the clocks from those seeds that are in the cache"
    group.add_argument("--cached", action="store_true", help=text)
    return parser


def _run(args: argparse.Namespace) -> bool:
    if args.only:
        return study(parts(Seeds(args.seeds, args.cached))[args.only]())
    root, figures = Path(), manual.figures_of(manual.TABLES)
    if not (root / manual.RECORDS).parent.is_dir():
        raise InputError("there is no manual here: run this at the top of a clone")
    for text in args.figure or ():
        if not any(text in str(figure) for figure in figures):
            raise InputError(f"no figure has {text!r} in its name; {manual.RECORDS} lists them")
    figures = [f for f in figures if any(text in str(f) for text in args.figure or [""])]
    if args.check:
        return check(root, figures, args.jobs)
    update(root, [] if args.tables else figures, args.jobs, again=args.again)
    return True


def main() -> int:
    parser = _parser()
    args = parser.parse_args()
    if args.seeds < 1 or (args.jobs is not None and args.jobs < 1):
        parser.error("--seeds and --jobs must be at least 1")
    try:
        return 0 if _run(args) else 1
    except EccError as error:
        print(f"benchmark: error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
