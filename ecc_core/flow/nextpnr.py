"""Running nextpnr, whose quicker router circles for ever on some placements."""

import re
from collections.abc import Callable

from ..errors import ToolError

SEEDS = (1, 2, 3, 4)
MOST_ITERATIONS = 120


class CirclingError(Exception):
    """The router has not converged."""


def router_progress(line: str) -> str:
    """How far the router is, if this line of its log says. It ends an attempt that has failed."""
    found = re.search(r" iter=(\d+) wires=\d+ overused=(\d+)", line)
    if found and int(found[1]) >= MOST_ITERATIONS and int(found[2]):
        raise CirclingError
    return f"routing, with {int(found[2]):,} wires still shared" if found else ""


def first_seed(attempt: Callable[[int], None], subject: str) -> int:
    """The first with which ``attempt`` routes. That gives its log to ``router_progress``."""
    for seed in SEEDS:
        try:
            attempt(seed)
        except CirclingError:
            continue
        return seed
    raise ToolError(f"nextpnr cannot route {subject} with any of {len(SEEDS)} seeds")
