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
    """Sums, a < b and a == 0, each in one cycle."""

    name: str = "adder"

    sums: ClassVar[tuple[Function, ...]]

    def timing(self, function: Function, context: Context) -> Timing | None:
        if function not in (*self.sums, IsBelow(), IsZero()):
            return None
        return Timing(1, (Port("a", (2,)), Port("b", (3,))))

    def mode(self, function: Function, functions: Sequence[Function], context: Context) -> int:
        factor = function.factor if isinstance(function, Add | Correct) else 0
        fields = {"subtract": factor < 0 or function == IsBelow(), "double": abs(factor) == 2}
        fields |= {"correct": isinstance(function, Correct), "compare": function == IsBelow()}
        return ADDER_MODE.const(fields).as_bits()


class AdderPorts(wiring.Component):
    """``result`` and ``flag`` come a cycle after the operands and ``mode``, an ``ADDER_MODE``.

    The flag is a < b in a comparison, and otherwise a == 0.
    """

    def __init__(self, width: int) -> None:
        operands = {"a": In(width), "b": In(width), "mode": In(ADDER_MODE.size)}
        super().__init__({**operands, "result": Out(width), "flag": Out(1)})
