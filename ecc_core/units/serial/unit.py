"""What the unit states to the compiler."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ...ir import functions as f
from ...ir.passes import LIMB_BITS
from ...ir.serial import Op
from ...ir.unit import Context, Cost, Port, Timing, Unit
from ...model.binary_field import BinaryField
from ...rtl.targets import target_luts
from .arithmetic import SerialArithmetic

_OPERANDS = {
    "ab": (
        *(f.Multiply, f.Product, f.Add, f.Residue, f.RowSum, f.RowProduct),
        *(f.Select, f.IsBelow, f.Splice, f.Store),
    ),
    "a": (
        *(f.Copy, f.Emit, f.Keep, f.Scan, f.Lookup, f.Fetch),
        *(f.IsZero, f.InRange, f.Parity, f.IsNegative),
    ),
    "": (
        *(f.Load, f.Parameter, f.Respond),
        *(f.NextBit, f.NextSwap, f.NextDigit, f.ExponentBit, f.IsAmong),
    ),
}


@dataclass(frozen=True, kw_only=True)
class SerialUnit(Unit):
    """A unit that does everything, a word in each cycle. ``ir/passes.py`` has its timing.

    Its values are fully reduced. It keeps only the latest digit, which any such operand has to be.
    """

    name: str = "serial"
    word: int = 32
    serial: ClassVar[bool] = True

    def timing(self, function: f.Function, context: Context) -> Timing | None:
        names = next((n for n, kinds in _OPERANDS.items() if isinstance(function, kinds)), None)
        if isinstance(function, f.ScanRows):
            names = "abc"[: function.rows]
        is_lacking = isinstance(function, f.Add) and abs(function.factor) != 1
        if names is None or is_lacking or isinstance(function, f.Expand):
            return None
        return Timing(0, tuple(map(Port, names)))

    def scale(self, context: Context) -> int:
        field, bits = context.field, self.word * context.row_words
        if isinstance(field, BinaryField):
            return field.reduce(1 << bits)
        return pow(2, bits, field.size)

    def cost(self, functions: Sequence[Any], context: Context) -> Cost:
        """This unit's ``functions`` are the ops of its instructions."""
        size, integers = self.word / 32, Op.MULTIPLY in functions
        luts = 130 + 200 * size + 250 * integers * size**1.5
        luts += 300 * (Op.CARRYLESS_MULTIPLY in functions) * size**2
        dsps = integers * (self.word // LIMB_BITS) ** 2
        return Cost(target_luts(luts, context.target), 4, dsps, carry=self.word * (1 + integers))

    def build(self, functions: Sequence[Any], context: Context) -> SerialArithmetic:
        return SerialArithmetic(functions, self.word, context.row_words, context.packing)
