"""The processor's unit for everything that is not a product."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...model.field import BinaryField
from ..logic import delay, index_width, mux_tree
from .linear import Squarer


class SquaringUnit(wiring.Component):
    """A choice of multi-squarers, and a test for zero. Latency 1.

    Parameters
    ----------
    squarings : how many times each mode squares.

    Ports
    -----
    a : In(m)
    mode : In(range(len(squarings)))
    result : Out(m)
    flag : Out(1), whether a is zero.
    """

    def __init__(self, field: BinaryField, squarings: Sequence[int]) -> None:
        self._field, self._squarings = field, squarings
        mode = index_width(len(squarings))
        super().__init__(
            {"a": In(field.m), "mode": In(mode), "result": Out(field.m), "flag": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        a, mode = delay(m, self.a, "a"), delay(m, self.mode, "mode")
        results = []
        for times in self._squarings:
            m.submodules[f"square_{times}"] = squarer = Squarer(self._field, times=times)
            m.d.comb += squarer.i.eq(a)
            results.append(squarer.o)
        m.d.comb += [self.result.eq(mux_tree(mode, results)), self.flag.eq(a == 0)]
        return m
