"""What we hold the designs to. The benchmark's exit status says whether they are met."""

from collections.abc import Iterator
from math import isnan
from typing import NamedTuple


class Target(NamedTuple):
    figure: str
    limit: float
    measured: float
    """The figure, or NaN if that needs a route which has not been made."""
    at_least: bool = False

    @property
    def met(self) -> bool:
        return self.measured >= self.limit if self.at_least else self.measured <= self.limit

    def __str__(self) -> str:
        limit = f"at {'least' if self.at_least else 'most'} {self.limit:,}"
        if isnan(self.measured):
            return f"NOT MEASURED: {self.figure}: {limit}"
        verdict = "met" if self.met else "MISSED"
        return f"{verdict}: {self.figure}: {round(self.measured, 3):,}, for {limit}"


Blocks = Iterator[str | Target]
"""What a study gives: tables in Markdown, and targets."""

# Curve, stages, the most cycles that `balanced` may take, and what has been published.
CYCLE_TARGETS = (
    ("B-163", 2, 1100, "1,180 (Li and Li)"),
    ("B-163", 3, 1270, "1,363 (Li and Li); 2,480 (by the formula of Harb et al.)"),
    ("K-163", 2, 940, ""),
    ("B-233", 3, 1790, "1,926 (Li and Li)"),
    ("B-283", 3, 2170, ""),
    ("B-409", 3, 3090, ""),
    ("B-571", 3, 4270, ""),
)

# On P-256 and secp256k1: the most cycles, LUTs and DSP blocks.
PRIME_TARGETS = {
    "balanced": (40_000, 12_000, 80),
    "fast": (20_000, 45_000, 240),
    "compact": (400_000, 3000, 8),
}

# The engines' least clocks on the ECP5; and for P-256 and secp256k1, their most time.
ENGINE_MHZ = {"P-256": 120, "secp256k1": 120, "P-384": 105, "brainpoolP256r1": 105, "B-163": 110}
ENGINE_MULTIPLY_US = 250
ENGINE_ROUTE_MINUTES = 20
ENGINE_XILINX = (13_000, 64)  # the most LUTs and DSP blocks, for P-256 without the bus
FAST_ENGINE_TIME = 0.8  # of `balanced`'s
HARDENED_ENGINE_CLOCK = 0.9  # of the plain engine's
SEALING_COST = (4000, 3500, 0.95)  # on P-256: LUTs and cycles added, and the share of the clock
SEALED_ENGINE_MHZ = 120  # on P-256
ENGINE_SIGN_US = {"P-256": 80, "B-163": 11}

# The engines' most cycles for a public key, a signature, ECDH and a verification.
ENGINE_CYCLES = {
    "P-256": (8000, 5300, 26_000, 34_000),
    "secp256k1": (8000, 9500, 18_000, 26_000),
    "B-163": (600, 1200, 1267, 2600),
    "K-233": (800, 1700, 1350, 3200),
}
# `tiny` on Wishbone, by the names of its study. Sizes are for Xilinx 7, and clocks for the ECP5.
TINY = {
    "P-256": {
        "LUTs": 1100,
        "flip-flops": 1200,
        "DSPs": 4,
        "18-kbit RAMs": 6,
        "cycles to verify on P-256": 1_000_000,
    },
    "B-163": {"LUTs": 900, "cycles to ecdh on B-163": 400_000},
    "every curve": {
        "LUTs": 3000,
        "DSPs": 16,
        "cycles to verify on P-256": 400_000,
        "cycles to sign on P-256": 150_000,
        "cycles to verify on P-384": 1_100_000,
    },
    "sealed": {"LUTs": 9000, "cycles to sign_sealed on P-384": 900_000},
}
TINY_MHZ = {"P-256": 100, "every curve": 110}

CYCLES_25519 = {"ecdh": 20_000, "sign": 10_000, "verify": 32_000}  # with a short message

# Prime `throughput` on Wishbone, by the names of its study.
THROUGHPUT_CYCLES = {
    ("P-256", "verify"): 12_500,
    ("P-256, 120 DSPs", "verify"): 4800,
    ("P-256, 120 DSPs", "ecdh"): 4200,
    ("secp256k1, 120 DSPs", "verify"): 3600,
    ("Ed25519, 120 DSPs", "verify"): 4200,
}
THROUGHPUT_LUTS = {"P-256": 12_000, "P-256, 120 DSPs": 22_000}
THROUGHPUT_MHZ = 120
WHOLE_ECP5_VERIFICATIONS = 25_000  # a second

CORES_SHARE = 0.9  # of N times one core's results

# On B-163 and the ECP5, the most that each design may take of what `li` does at its best.
LI_TARGETS = {
    "balanced": ("LUT x time", 0.55),
    "fast": ("time", 0.65),
    "throughput": ("LUT x time between results", 0.5),
}


def _inversion_products(m: int) -> int:
    """The products of an inversion by the binary method, as both papers count them."""
    return (m - 1).bit_length() + (m - 1).bit_count() - 2


def li_cycles(m: int, stages: int) -> int:
    """The cycles of a multiplication, by the formula of Li and Li."""
    return m * max(6, 2 * stages + 1) + stages * (_inversion_products(m) + 11) + m - 1


def harb_cycles(m: int) -> int:
    """The formula of Harb et al., for a scalar of m bits."""
    return 9 + 14 * m + 3 * _inversion_products(m) + m - 1
