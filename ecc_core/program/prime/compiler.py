"""Programs for GF(p)."""

from ...model.prime_curve import PrimeCurve
from ..assemble import assemble
from ..microcode import Program
from ..trace import Routine
from .bounds import Bounds
from .designs import PrimeDesign
from .equip import equip
from .lower import PrimeLowering
from .multiplier import multiplier_shape
from .routines import by_double_and_add, by_ladder


def compile_routine(routine: Routine, design: PrimeDesign) -> Program:
    """With lazy reduction, the registers are widened until every value is shown to fit."""
    if design.dsps is None:
        machine = equip(design, routine, None)
        return assemble(routine, design, machine, PrimeLowering(routine, machine).listing)
    p, width = routine.field.size, routine.field.m + 1
    while True:
        shape = multiplier_shape(p, width, design.dsps, design.digit)
        machine, bounds = equip(design, routine, shape), Bounds(p, shape.extent)
        listing = PrimeLowering(routine, machine, bounds, shape.scale).listing
        if bounds.width(listing) <= width:
            return assemble(routine, design, machine, listing)
        width += 1


def compile_core(curve: PrimeCurve, design: PrimeDesign) -> Program:
    return compile_routine((by_ladder if design.dsps else by_double_and_add)(curve), design)
