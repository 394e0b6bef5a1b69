"""Where three prime ``throughput`` cores go on an LFE5U-85F, which they fill.

Left alone, nextpnr's placer tangles them, and their wires are then too long to route. So each core
gets a band across the chip: its multipliers are fixed in one row, and its block RAMs in the next.
The placer does the rest.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from ..designs.plan import Plan

# The blocks come in groups of four, with a gap in the middle of the chip.
_GROUPS = [4 + 9 * i + 2 * (i > 6) for i in range(13)]
_MULTIPLIER_SITES = [(x + i, f"MULT18_{i}") for x in _GROUPS for i in (0, 1, 4, 5)]
_RAM_SITES = [(x + 2 * i, f"EBR{i}") for x in _GROUPS for i in range(4)]
_BANDS = ((10, 22), (34, 46), (58, 82))  # each core's rows: of multipliers, and of RAMs

_LEAVES = ("low", "both", "high")
_MEMORIES = ("table", "points", "registers", "inputs", "divstep")
_MULTIPLIER = re.compile(rf"multiplier\.each\.({'|'.join(_LEAVES)})\.tile_(\d+)_(\d+)")
_RAM = re.compile(rf"(({'|'.join(_MEMORIES)})\..*)\.(\d+)")


def fills_an_ecp5(plan: Plan) -> bool:
    is_prime_batch = plan.design.is_batched and plan.curve.field.kind == "prime"
    return plan.target == "ecp5" and is_prime_batch and plan.design.cores == len(_BANDS)


def sites(multipliers: Collection[str], rams: Collection[str]) -> dict[str, str]:
    """From the names of a netlist's blocks, nextpnr's site for each one that is to be fixed."""
    fixed = {}
    for number, (multiplier_row, ram_row) in enumerate(_BANDS):
        for cells, arrange, row, places in (
            (multipliers, _arrange_multipliers, multiplier_row, _MULTIPLIER_SITES),
            (rams, _arrange_rams, ram_row, _RAM_SITES),
        ):
            own = {cell.partition(f"core_{number}.datapath.")[2]: cell for cell in cells}
            for name, place in arrange(own):
                column, site = places[place]
                fixed[own[name]] = f"X{column}/Y{row}/{site}"
    return fixed


def _arrange_multipliers(names: Collection[str]) -> Iterator[tuple[str, int]]:
    """Each of Karatsuba's leaves has a third of the row, with its tiles in the order of weight."""
    found = [match for name in names if (match := _MULTIPLIER.fullmatch(name))]
    room = len(_MULTIPLIER_SITES) // len(_LEAVES)
    for number, leaf in enumerate(_LEAVES):
        tiles = sorted((int(m[2]) + int(m[3]), int(m[2]), m[0]) for m in found if m[1] == leaf)
        # The first is left to the placer, so that it has some of each kind to move.
        for place, (*_, name) in enumerate(tiles[1:room], start=2):
            yield name, number * room + place


def _arrange_rams(names: Collection[str]) -> Iterator[tuple[str, int]]:
    """Blocks that hold the same bits of a word lie together, as the write port joins them.

    The multiplier begins by adding a word's halves, so those are interleaved. If the row is too
    short for them all, none is fixed.
    """
    found = [match for name in names if (match := _RAM.fullmatch(name))]
    blocks = Counter(match[1] for match in found)

    def rank(match: re.Match[str]) -> tuple[float, float, int, str]:
        half, within = divmod(2 * int(match[3]) / blocks[match[1]], 1)
        return within, half, _MEMORIES.index(match[2]), match[1]

    if (spare := len(_RAM_SITES) - len(found)) >= 0:
        for place, match in enumerate(sorted(found, key=rank), start=spare // 2):
            yield match[0], place
