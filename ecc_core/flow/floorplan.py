"""Where three prime ``throughput`` cores go on an LFE5U-85F, which they fill.

Left alone, nextpnr's placer tangles them, and their wires are then too long to route. So each core
gets a band across the chip: its multipliers are fixed in one row, and its block RAMs in a row
below. The placer does the rest.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator

from ..designs.plan import Plan
from ..rtl.karatsuba_shape import KaratsubaShape
from ..units.tiled import TiledUnit

# The blocks come in groups of four, with a gap in the middle of the chip.
_GROUPS = [4 + 9 * i + 2 * (i > 6) for i in range(13)]
_MULTIPLIER_SITES = [(x + i, f"MULT18_{i}") for x in _GROUPS for i in (0, 1, 4, 5)]
_RAM_SITES = [(x + 2 * i, f"EBR{i}") for x in _GROUPS for i in range(4)]
# Each core's rows of multipliers and of RAMs. The last skips a row, to fill the bottom of the chip.
_BANDS = ((10, 22), (34, 46), (58, 82))

_LEAVES = ("low", "both", "high")
_TILES = 16  # in a leaf
_MEMORIES = ("table", "points", "registers", "inputs", "divstep")
_MULTIPLIER = re.compile(rf"multiplier\.each\.({'|'.join(_LEAVES)})\.tile_(\d+)_(\d+)")
_RAM = re.compile(rf"(({'|'.join(_MEMORIES)})\..*)\.(\d+)")


def fills_an_ecp5(plan: Plan) -> bool:
    """Whether it has a batch for each band, on a multiplier that takes most of a row."""
    design, multiplier = plan.design, plan.design.units[0]
    if plan.target != "ecp5" or not design.is_batched or design.cores != len(_BANDS):
        return False
    shape = isinstance(multiplier, TiledUnit) and multiplier.shape(plan.program.context)
    if not isinstance(shape, KaratsubaShape) or (shape.levels, shape.in_turns) != (2, 1):
        return False
    return shape.dsps("ecp5") == len(_LEAVES) * _TILES


def floorplanned(netlist: bytes, top: str) -> bytes:
    """Yosys's JSON, with the blocks of this module at their sites."""
    design = json.loads(netlist)
    cells = design["modules"][top]["cells"]
    multipliers, rams = (
        [name for name, cell in cells.items() if cell["type"] == kind]
        for kind in ("MULT18X18D", "DP16KD")
    )
    for name, site in sites(multipliers, rams).items():
        cells[name]["attributes"]["BEL"] = site
    return json.dumps(design).encode()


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
    room, spare = divmod(len(_MULTIPLIER_SITES), len(_LEAVES))
    for number, leaf in enumerate(_LEAVES):
        tiles = sorted((int(m[2]) + int(m[3]), int(m[2]), m[0]) for m in found if m[1] == leaf)
        # The first is left to the placer, so that it has some of each kind to move.
        for place, (*_, name) in enumerate(tiles[1:], start=1):
            yield name, spare + number * room + place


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
