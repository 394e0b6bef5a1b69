"""The unit for everything in GF(2^m) but products: squares, sums, and the test for zero."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import AddTerms, Function, IsZero, Square
from ..ir.unit import Context, Cost, Port, Timing, Unit
from ..model.binary_field import BinaryField
from ..model.curve import Curve
from ..rtl.fanout import Fanout
from ..rtl.linear import Squarer
from ..rtl.logic import delay
from ..rtl.lut import circuits
from ..rtl.lut.circuits import Cascade
from ..rtl.lut.primitives import even_cuts, instantiate
from ..rtl.targets import LUT_SIZES
from .multiplying import binary_field, stage_depth


@dataclass(frozen=True, kw_only=True)
class SquarerUnit(Unit):
    """A squarer. The multiplexer before it can add terms, so squaring 0 times adds."""

    name: str = "squarer"
    cascade: Cascade | None = None
    """None leaves it to the size of the field."""
    terms: int = 2
    """How many values its multiplexer can add."""
    stored_terms: int = 1
    """How many of those can come from registers."""
    bypasses_itself: bool = True
    stages: int = 1

    copies_in_loops_only = True

    def suited_to(self, curve: Curve) -> Self:
        # Without a product by b, a doubling also lacks the addend that took X + Z.
        return replace(self, stored_terms=self.terms) if curve.b == 1 else self

    def squarings(self, context: Context) -> Cascade:
        """The unit's own cascade, or else one that suits the field.

        The ladder needs 1 and 2. A third choice shortens the inversion; its area grows as m and the
        multiplier's as m^1.6, so it pays in the larger fields. Trinomials keep it sparse.
        """
        field = binary_field(context)
        if self.cascade or field.m < 192:
            return self.cascade or ((1, 2),)
        return ((1, 2, 4 if field.polynomial.bit_count() == 3 else 3),)

    def timing(self, function: Function, context: Context) -> Timing | None:
        totals = [sum(way) for way in product(*self.squarings(context))]
        if function != IsZero() and times_of(function) not in totals:
            return None
        own = frozenset(self.names if self.bypasses_itself else ())
        return Timing(self.stages, (Port("a", (2, 3)[: self.stored_terms], own, self.terms),))

    def mode(self, function: Function, functions: Sequence[Function], context: Context) -> int:
        used, wanted = used_times(functions), times_of(function)
        ways = _ways(self.squarings(context), used)
        way = ways[0 if wanted is None else used.index(wanted)]  # Any will do for a test.
        enables = (
            n == times for step, times in zip(_used_steps(ways), way, strict=True) for n in step
        )
        return sum(on << i for i, on in enumerate(enables))

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        field, size = binary_field(context), LUT_SIZES[context.target]
        netlist = circuits.squarings(field, self.build(functions, context).steps, size)
        luts = len(netlist.luts) + field.m / (size - 1) * (IsZero() in functions)
        return Cost(luts, stage_depth(netlist, self.stages, context))

    def build(self, functions: Sequence[Function], context: Context) -> Any:
        cascade, times = self.squarings(context), used_times(functions)
        return SquaringCascade(binary_field(context), cascade, times, self.stages, context.packing)


def times_of(function: Function) -> int | None:
    """How many times a function squares, if that is all that it does."""
    if isinstance(function, Square):
        return function.times
    return 0 if function == AddTerms() else None


def used_times(functions: Sequence[Function]) -> list[int]:
    """How many times each of a squarer's functions squares."""
    return sorted(n for n in map(times_of, functions) if n is not None)


class SquaringCascade(wiring.Component):
    """A cascade of steps, each a choice of multi-squarers; and a test for zero.

    Parameters
    ----------
    cascade : the steps that it may have. Only what ``squarings`` need of them is built.
    squarings : how many times each function squares.
    latency : 0 for a combinational unit. Otherwise its first registers are at the inputs.

    Ports
    -----
    a : In(m)
    mode : In, with a bit for each choice of each step.
    result : Out(m)
    flag : Out(1), whether a is zero.
    """

    def __init__(
        self,
        field: BinaryField,
        cascade: Cascade,
        squarings: Sequence[int],
        latency: int,
        target: str,
    ) -> None:
        self._field, self._latency, self._target = field, latency, target
        self.steps = _used_steps(_ways(cascade, squarings))
        mode = sum(map(len, self.steps))
        super().__init__(
            {"a": In(field.m), "mode": In(mode), "result": Out(field.m), "flag": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        first = min(self._latency, 1)
        a, mode = delay(m, self.a, "a", first), delay(m, self.mode, "mode", first)
        rest = self._latency - first

        if self._target == "generic":
            m.d.comb += self.result.eq(self._portable(m, a, mode, rest))
        else:
            netlist = circuits.squarings(self._field, self.steps, LUT_SIZES[self._target])
            fanout = Fanout(len(a), self._target if first else "generic")
            enables = Cat(copy for _, copy in fanout.copies(m, "mode", mode, self.mode))
            enables = enables.replicate(len(netlist.inputs["enable"]) // len(enables))
            cuts, inputs = even_cuts(netlist.depth, rest + 1), {"a": a, "enable": enables}
            m.d.comb += self.result.eq(instantiate(m, "logic", netlist, self._target, inputs, cuts))

        groups = Cat(a[i : i + 24].any() for i in range(0, len(a), 24))
        m.d.comb += self.flag.eq(delay(m, groups, "nonzero", rest) == 0)
        return m

    def _portable(self, m: Module, value: Value, mode: Value, registers: int) -> Value:
        for number, step in enumerate(self.steps):
            choices = []
            for times in step:
                squarer = m.submodules[f"step_{number}_by_{times}"] = Squarer(
                    self._field, times=times
                )
                m.d.comb += squarer.i.eq(value)
                choices.append(squarer.o)
            value = choices[0]
            for enable, choice in zip(mode[1:], choices[1:], strict=False):
                value = Mux(enable, choice, value)
            here = registers if number == 0 else 0
            value = delay(m, value, f"step_{number}", here)
            if number + 1 < len(self.steps):
                mode = delay(m, mode[len(step) :], f"mode_after_{number}", here)
        return value


def _ways(cascade: Cascade, squarings: Sequence[int]) -> list[tuple[int, ...]]:
    """For each number of squarings, what each step contributes. There is always one at least."""
    squarings = squarings or [sum(step[0] for step in cascade)]
    return [next(way for way in product(*cascade) if sum(way) == times) for times in squarings]


def _used_steps(ways: Sequence[tuple[int, ...]]) -> Cascade:
    return tuple(tuple(sorted(set(step))) for step in zip(*ways, strict=True))
