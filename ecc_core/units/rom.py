"""The constants of a program, as logic that nothing can overwrite."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from amaranth import Cat, Const, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Constant, Function
from ..ir.unit import Context, Cost, Timing, Unit
from ..rtl.fanout import Fanout
from ..rtl.logic import delay, index_width, mux_tree
from ..rtl.targets import LUT_SIZES


@dataclass(frozen=True, kw_only=True)
class RomUnit(Unit):
    name: str = "rom"
    latency: int = 0
    """With 1, a constant has a cycle to itself in which to cross the chip. With 2, so has its
    number, to reach all the bits."""

    def timing(self, function: Function, context: Context) -> Timing | None:
        return Timing(self.latency) if isinstance(function, Constant) else None

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        """Bits that are alike in every constant share their LUTs."""
        columns = set(_columns(_values(functions), context.width))
        return Cost(len(columns) * ceil(len(functions) / 2 ** LUT_SIZES[context.target]))

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return Rom(_values(functions), context.width, self.latency, context.target)


def _values(functions: Sequence[Function]) -> list[int]:
    return [function.value for function in functions if isinstance(function, Constant)]


def _columns(values: Sequence[int], width: int) -> list[int]:
    """For each bit of a word, the set of the words that have it."""
    return [sum((v >> bit & 1) << i for i, v in enumerate(values)) for bit in range(width)]


class Rom(wiring.Component):
    """``result`` is ``values[mode]``, ``latency`` cycles later."""

    def __init__(self, values: Sequence[int], width: int, latency: int, target: str) -> None:
        self._values, self._latency, self._target = values, latency, target
        super().__init__({"mode": In(index_width(len(values))), "result": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        words, early = [Const(value, len(self.result)) for value in self._values], self._latency > 1
        if early:
            fanout = Fanout(len(self.result), self._target)
            modes = fanout.copies(m, "mode", delay(m, self.mode, "mode"), self.mode)
            word = Cat(mux_tree(mode, [each[bits] for each in words]) for bits, mode in modes)
        else:
            word = mux_tree(self.mode, words)
        m.d.comb += self.result.eq(delay(m, word, "word", self._latency - early))
        return m
