"""What the two adders for GF(p) have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Add, Correct, Function, IsBelow, IsZero
from ..ir.unit import Context, Port, Timing, Unit

ADDER_MODE = data.StructLayout(dict.fromkeys(("subtract", "double", "correct", "compare"), 1))


@dataclass(frozen=True, kw_only=True)
class AddingUnit(Unit):
    """Sums, a < b and a == 0. It takes new operands in every cycle."""

    name: str = "adder"

    sums: ClassVar[tuple[Function, ...]]

    def latency(self, context: Context) -> int:
        return 1

    def timing(self, function: Function, context: Context) -> Timing | None:
        if function not in (*self.sums, IsBelow(), IsZero()):
            return None
        # The sign comes a cycle early, which gives it time to reach every limb.
        is_early = isinstance(function, Correct) and context.lanes == 1
        sign = [Port("c", (2,), offset=-1)] if is_early else []
        return Timing(self.latency(context), (Port("a", (2,)), Port("b", (3,)), *sign))

    def mode(self, function: Function, functions: Sequence[Function], context: Context) -> int:
        factor = function.factor if isinstance(function, Add | Correct) else 0
        fields = {"subtract": factor < 0 or function == IsBelow(), "double": abs(factor) == 2}
        fields |= {"correct": isinstance(function, Correct), "compare": function == IsBelow()}
        return ADDER_MODE.const(fields).as_bits()


class AdderPorts(wiring.Component):
    """``result`` and ``flag`` follow the operands and ``mode``, an ``ADDER_MODE``, by the unit's
    latency. The flag is a < b in a comparison, and otherwise a == 0."""

    def __init__(self, width: int, operands: str = "ab") -> None:
        inputs = {name: In(width) for name in operands} | {"mode": In(ADDER_MODE.size)}
        super().__init__({**inputs, "result": Out(width), "flag": Out(1)})
