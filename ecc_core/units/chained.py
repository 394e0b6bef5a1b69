"""Logic behind two multipliers, which saves a cycle in each step of a ladder."""

from collections.abc import Sequence
from dataclasses import dataclass

from amaranth.lib import wiring

from ..ir.functions import Function, Multiply
from ..ir.unit import Context, Cost, Port, Timing, Unit
from ..rtl.lut import circuits
from ..rtl.targets import LUT_SIZES
from .multiplying import binary_field
from .rotator import Rotator
from .squarer import SquaringCascade, times_of


@dataclass(frozen=True, kw_only=True)
class ChainedUnit(Unit):
    """Adds the last two multipliers' products, and may square the sum, in the cycle they are ready.

    It has no function unless there are two multipliers, and they take one cycle.
    """

    times: int
    """How many times it squares."""

    in_loops_only = True

    def timing(self, function: Function, context: Context) -> Timing | None:
        if times_of(function) != self.times:
            return None
        timings = ((unit, unit.timing(Multiply(), context)) for unit in context.units)
        quick = [
            n for unit, timing in timings if timing and timing.latency == 1 for n in unit.names
        ]
        pair = Port("a", (), frozenset(quick[-2:]), terms=2, fixed=True)
        return Timing(0, (pair,)) if len(quick) > 1 else None

    def mode(self, function: Function, functions: Sequence[Function], context: Context) -> int:
        return 0 if context.basis else 1

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        if context.basis:
            return Cost()
        size = LUT_SIZES[context.target]
        netlist = circuits.squarings(binary_field(context), ((self.times,),), size)
        return Cost(len(netlist.luts), added_depth=netlist.depth + 1)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        if context.basis:
            return Rotator(context.field.m, [self.times], latency=0)
        field, times = binary_field(context), (self.times,)
        return SquaringCascade(field, (times,), times, 0, context.packing)
