"""Programs for GF(2^m)."""

from ...model.binary_curve import BinaryCurve
from ..assemble import assemble
from ..microcode import Program
from ..trace import Routine
from .designs import BinaryDesign
from .equip import equip
from .lower import BinaryLowering
from .routines import scalar_multiplication


def compile_routine(
    routine: Routine, design: BinaryDesign, *, adds_registers: bool = False
) -> Program:
    machine = equip(design, routine, adds_registers=adds_registers)
    return assemble(routine, design, machine, BinaryLowering(routine, machine).listing)


def compile_core(curve: BinaryCurve, design: BinaryDesign) -> Program:
    skips = design.skips_product_by_one
    routine = scalar_multiplication(curve, design.doubling, skips_product_by_one=skips)
    # Without that product, the doubling also lacks the addend that took X + Z.
    return compile_routine(routine, design, adds_registers=skips and curve.b == 1)
