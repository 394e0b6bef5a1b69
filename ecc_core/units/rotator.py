"""Squaring in a normal basis, where it is only a rotation."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Function, IsZero
from ..ir.unit import Context, Cost, Port, Timing, Unit
from ..rtl.logic import held, index_width, mux_tree
from ..rtl.targets import LUT_SIZES, mux_luts
from .squarer import times_of, used_times


@dataclass(frozen=True, kw_only=True)
class RotatorUnit(Unit):
    """Any number of squarings in a cycle, and the test for zero."""

    name: str = "squarer"

    copies_in_loops_only = True

    def timing(self, function: Function, context: Context) -> Timing | None:
        if function != IsZero() and times_of(function) not in range(1, context.field.m):
            return None
        return Timing(1, (Port("a", (2, 3), frozenset(self.names), terms=2),), holds=True)

    def mode(self, function: Function, functions: Sequence[Function], context: Context) -> int:
        times = times_of(function)
        return 0 if times is None else used_times(functions).index(times)

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        choosing = ceil(mux_luts(len(used_times(functions)), context.target))
        testing = (IsZero() in functions) / LUT_SIZES[context.target]
        return Cost(context.field.m * (max(choosing, 0) + testing))

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return Rotator(context.field.m, used_times(functions) or [0], latency=1)


class Rotator(wiring.Component):
    """A choice of rotations, and a test for zero.

    With a latency of 1, it takes ``a`` and ``mode`` with ``start``, and its outputs hold.

    Ports
    -----
    start : In(1), if it has a latency.
    a : In(m)
    mode : In, an index into ``squarings``.
    result : Out(m)
    flag : Out(1), whether a is zero.
    """

    def __init__(self, width: int, squarings: Sequence[int], latency: int) -> None:
        self._squarings, self._latency = squarings, latency
        inputs = {"a": In(width), "mode": In(index_width(len(squarings)))}
        inputs |= {"start": In(1)} if latency else {}
        super().__init__({**inputs, "result": Out(width), "flag": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        a, mode = self.a, self.mode
        if self._latency:
            a, mode = held(m, "a", a, self.start), held(m, "mode", mode, self.start)
        m.d.comb += self.result.eq(mux_tree(mode, [a.rotate_left(n) for n in self._squarings]))
        m.d.comb += self.flag.eq(a == 0)
        return m
