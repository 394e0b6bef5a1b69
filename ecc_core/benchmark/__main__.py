"""Measure the cores, and print the tables of docs/performance.md."""

import argparse
import re
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from amaranth.hdl import UnusedElaboratable

from ..errors import EccError, InputError
from ..model.encoding import read_text
from ..tools.explore import Candidate
from ..tools.files import replacing
from ..tools.plot import plot
from ..tools.progress import progress_bar
from . import tables

PLOT = "designs.svg"


def update(page: Path, name: str, content: str) -> None:
    """Replace what stands between ``<!-- name -->`` and ``<!-- end -->``."""
    block = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.S)
    text, found = block.subn(lambda _: content, read_text(page, limit=1 << 20), count=1)
    if not found:
        raise InputError(f"{page} has no <!-- {name} --> block")
    with replacing(page) as file:
        file.write(text)


def run(page: Path | None, *, cycles_only: bool) -> None:
    def publish(name: str, content: str) -> None:
        print(content, flush=True)
        if page:
            update(page, name, content)

    publish("papers", tables.papers_table())
    publish("cycles", tables.cycles_table())
    if cycles_only:
        return
    with ProcessPoolExecutor() as pool:
        results = pool.map(tables.Measured.of, tables.COMPARED)
        measured = list(progress_bar("measuring", iterable=results, total=len(tables.COMPARED)))
    publish("designs", tables.designs_table(measured))
    publish("targets", tables.targets_table(measured))
    if page:
        points = [Candidate(m.plan, m.area.luts, m.area.depth) for m in measured]
        with replacing(page.with_name(PLOT)) as file:
            file.buffer.write(plot(points, measured[0].area.tool, "svg"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m ecc_core.benchmark", description=__doc__)
    parser.add_argument(
        "--update", type=Path, metavar="PAGE", help=f"rewrite it, and {PLOT} beside it"
    )
    parser.add_argument("--cycles-only", action="store_true", help="skip synthesis and routing")
    args = parser.parse_args()
    warnings.simplefilter("ignore", UnusedElaboratable)
    try:
        run(args.update, cycles_only=args.cycles_only)
    except EccError as error:
        print(f"benchmark: error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
