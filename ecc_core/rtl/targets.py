"""The kinds of Verilog that can be generated."""

from math import ceil

from ..errors import DesignError, choose

FPGA_TARGETS = ("generic", "xc7", "ecp5")
TARGETS = (*FPGA_TARGETS, "asic")
"""The last has the logic of the first. Only its text differs."""
LUT_SIZES = {"xc7": 6, "ecp5": 4}
BLOCK_DEPTH = 512
"""The words of a block RAM at its widest. Yosys would make a much shorter ROM of LUTs."""


def check_target(target: str) -> str:
    """The target as it is spelt here."""
    return choose("target", target, TARGETS, DesignError)


def mux_luts(inputs: float, target: str) -> float:
    """The LUTs of a one-bit multiplexer. A LUT6 chooses among four, and two LUT4s among three."""
    return (inputs - 1) / 3 if LUT_SIZES[target] == 6 else inputs - 1


def lut_ram_luts(depth: int, width: int, target: str, ports: int = 1) -> int:
    """The LUTs of a LUT-RAM with so many read ports."""
    if target == "ecp5":  # 16 x 4 bits take six LUTs, and a multiplexer joins the banks.
        banks = ceil(depth / 16)
        return ports * (6 * ceil(width / 4) * banks + width * (banks - 1))
    bits = 2 if depth <= 32 else 1  # for each of the three read ports of four LUTs
    return (
        4
        * ceil(depth / 64)
        * min(ports * ceil(width / 3 / bits), ceil(ports / 3) * ceil(width / bits))
    )


def target_luts(lut6s: float, target: str) -> float:
    """What logic of so many LUT6s takes, roughly."""
    return lut6s if LUT_SIZES[target] == 6 else 2 * lut6s


def carrying_luts(bits: int, target: str) -> float:
    """What it takes to pass carries between a number's limbs. Xilinx's incrementers are free."""
    return bits / 5 if LUT_SIZES[target] == 6 else 1.4 * bits


ROM_IN_LOGIC = {"rom_block": "logic", "rom_style": "distributed"}
"""The attributes that keep a ROM out of block RAM. Yosys goes by the first, and would take the
second to mean a RAM of LUTs. Vivado goes by the second, for which UG901 knows no ``logic``."""
