"""Routines on a design's units, and on those that every core needs beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..compiler.compile import compile_program
from ..compiler.microcode import Program
from ..ir.functions import ExponentBit, OnScalar
from ..ir.routine import Routine, functions_of, inputs_of
from ..ir.trace import readings_up_to
from ..ir.unit import Context, Unit
from ..units.batch.dividers import DividersUnit
from ..units.batch.inputs import QueuedInputsUnit
from ..units.batch.scalars import LaneScalarsUnit
from ..units.divstep import DivstepUnit
from ..units.expander import ExpanderUnit
from ..units.exponent import ExponentUnit
from ..units.input import InputUnit
from ..units.points import PointsUnit
from ..units.request import RequestUnit
from ..units.response import ResponseUnit
from ..units.rom import RomUnit
from ..units.scalar import ScalarUnit
from ..units.splicer import SplicerUnit
from ..units.table import TableUnit
from ..units.tester import TesterUnit
from .design import Design


def compile_routines(routines: Sequence[Routine], design: Design, context: Context) -> Program:
    """``context`` says what the routines compute on. The design fills in the rest."""
    units = *design.units, *_supporting_units(routines, design)
    width = max(context.width, context.scalar_bits * design.is_batched)
    width += any(unit.lazy for unit in units)  # Lazy values have a sign.
    context = replace(context, units=units, width=width, packed=design.packed)
    return compile_program(routines, context, design.wiring, design.scheduling)


def _supporting_units(routines: Sequence[Routine], design: Design) -> Iterator[Unit]:
    for number, function in enumerate(functions_of(routines, ExponentBit), start=1):
        yield ExponentUnit(name=f"exponent_{number}", exponent=function.exponent)
    uses = (node for r in routines for node in r.nodes if isinstance(node.function, OnScalar))
    readings, inputs = max(map(readings_up_to, uses), default=0), inputs_of(routines)
    if design.is_batched:
        yield from (QueuedInputsUnit(members=inputs), LaneScalarsUnit(readings=readings))
    else:
        yield from (InputUnit(name=f"input_{member}", member=member) for member in inputs)
        yield ScalarUnit(readings=readings)
    yield from (TesterUnit(), DividersUnit() if design.is_batched else DivstepUnit(), RequestUnit())
    yield from (TableUnit(), PointsUnit(), ExpanderUnit(), SplicerUnit())
    # Several operations have many constants between them, which take longer to choose from.
    is_registered = "rom" in design.wiring.registered or design.is_batched
    yield RomUnit(latency=(len(routines) > 1) + is_registered)
    yield ResponseUnit(members=tuple(routines[0].outputs))
