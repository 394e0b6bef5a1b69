"""What the papers report. Their LUTs are from the vendor's tools, and are not like for like."""

from typing import NamedTuple


class Published(NamedTuple):
    authors: str
    m: int
    cycles: int
    luts: int
    device: str


# Harb et al. print cycles for a scalar of a few bits. These are their formula's for m bits.
PUBLISHED = (
    Published("Li and Li", 163, 1363, 9470, "Virtex-5"),
    Published("Li and Li", 233, 1926, 15_296, "Virtex-5"),
    Published("Harb et al.", 163, 2480, 8417, "Artix-7"),
    Published("Harb et al.", 233, 3533, 15_236, "Artix-7"),
    Published("Hossain et al.", 163, 325_564, 7963, "Kintex-7"),
)
