"""Measure the cores, and print the tables of docs/performance.md."""

import argparse
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from .errors import EccError, InputError
from .model.encoding import read_text
from .program.plan import Plan
from .tools.files import replacing
from .tools.measure import counted_cycles

# Curve, stages, the most cycles that we allow ourselves, and what has been published.
CYCLE_TARGETS = (
    ("B-163", 2, 1100, "1,180 (Li and Li)"),
    ("B-163", 3, 1270, "1,363 (Li and Li); 2,480 (Harb et al.)"),
    ("K-163", 2, 940, ""),
    ("B-233", 3, 1790, "1,926 (Li and Li)"),
    ("B-283", 3, 2170, ""),
    ("B-409", 3, 3090, ""),
    ("B-571", 3, 4270, ""),
)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(f"{c:,}" if isinstance(c, int) else str(c) for c in cells) + " |\n"

    return line(header) + line(["---"] * len(header)) + "".join(map(line, rows))


def cycles_table() -> str:
    rows = (
        (curve, stages, counted_cycles(Plan.of(curve, stages=stages)), target, published)
        for curve, stages, target, published in CYCLE_TARGETS
    )
    return table(("curve", "stages", "cycles", "target", "published"), rows)


TABLES = {"cycles": cycles_table}


def update(page: Path, name: str, content: str) -> None:
    """Replace what stands between ``<!-- name -->`` and ``<!-- end -->``."""
    block = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.S)
    text, found = block.subn(lambda _: content, read_text(page, limit=1 << 20))
    if not found:
        raise InputError(f"{page} has no <!-- {name} --> block")
    with replacing(page) as file:
        file.write(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m ecc_core.benchmark", description=__doc__)
    parser.add_argument(
        "--update", type=Path, metavar="PAGE", help="write the tables into this page"
    )
    args = parser.parse_args()
    try:
        for name, measure in TABLES.items():
            content = measure()
            print(content)
            if args.update:
                update(args.update, name, content)
    except EccError as error:
        print(f"benchmark: error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
