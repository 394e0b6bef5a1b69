"""The processor's unit for everything that is not a product."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...model.binary_field import BinaryField
from ...program.binary.designs import Cascade
from ..fanout import Fanout
from ..logic import delay
from ..lut import circuits
from ..lut.primitives import even_cuts, instantiate
from .linear import Squarer


class SquaringUnit(wiring.Component):
    """A cascade of steps, each a choice of multi-squarers; and a test for zero.

    Parameters
    ----------
    cascade : the steps that it may have. Only what ``squarings`` need of them is built.
    squarings : how many times each function squares.
    latency : 0 for a combinational unit. Otherwise its first registers are at the inputs.

    Ports
    -----
    a : In(m)
    mode : In, which ``code`` gives.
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
        self._ways = ways(cascade, squarings)
        self.steps = used_steps(self._ways)
        mode = sum(map(len, self.steps))
        super().__init__(
            {"a": In(field.m), "mode": In(mode), "result": Out(field.m), "flag": Out(1)}
        )

    def code(self, function: int) -> int:
        """The mode for one of ``squarings``: a bit for each choice of each step."""
        pairs = zip(self.steps, self._ways[function], strict=True)
        return sum(
            on << i for i, on in enumerate(n == times for step, times in pairs for n in step)
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        first = min(self._latency, 1)
        a, mode = delay(m, self.a, "a", first), delay(m, self.mode, "mode", first)
        rest = self._latency - first

        if self._target == "generic":
            m.d.comb += self.result.eq(self._portable(m, a, mode, rest))
        else:
            netlist = circuits.squarings(self._field, self.steps, circuits.LUT_SIZES[self._target])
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


def ways(cascade: Cascade, squarings: Sequence[int]) -> list[tuple[int, ...]]:
    """For each number of squarings, what each step contributes."""
    return [next(way for way in product(*cascade) if sum(way) == times) for times in squarings]


def used_steps(ways: Sequence[tuple[int, ...]]) -> Cascade:
    return tuple(tuple(sorted(set(step))) for step in zip(*ways, strict=True))
