"""The whole way from routines to a program."""

from collections.abc import Sequence
from dataclasses import replace

from ..ir.routine import Routine
from ..ir.trace import Repeat
from ..ir.unit import Context
from .assemble import assemble
from .batch import batched
from .bounds import BoundsAnalysis
from .constants import fetch_constants
from .lower import Lowering
from .lower_binary import BinaryLowering
from .lower_prime import PrimeLowering
from .machine import Machine, Scheduling, Wiring
from .microcode import Program
from .modulo import NoKernelError
from .schedule import lay_out

_LOWERINGS: dict[str, type[Lowering]] = {"binary": BinaryLowering, "prime": PrimeLowering}


def compile_program(
    routines: Sequence[Routine], context: Context, wiring: Wiring, scheduling: Scheduling
) -> Program:
    """The program that runs one of these routines for each request, on the context's units.

    With lazy reduction, the registers are widened until every value is shown to fit. A loop whose
    iterations cannot overlap on these units is lowered again, as a plain one.
    """
    lowering = _LOWERINGS[context.field.kind]
    plain: set[Repeat] = set()
    while True:
        context = batched(context) if wiring.batched else context
        machine = Machine(context, wiring, scheduling)
        listings = [lowering(routine, machine, plain).listing for routine in routines]
        if machine.lazy and max(map(BoundsAnalysis(machine).width, listings)) > context.width:
            context = replace(context, width=context.width + 1)
            continue
        for listing in listings if machine.ram else ():
            fetch_constants(listing, machine)
        try:
            return assemble(routines, listings, lay_out(listings, machine), machine)
        except NoKernelError as error:
            plain.add(error.loop.source)
