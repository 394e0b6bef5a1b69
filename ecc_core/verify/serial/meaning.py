"""What a routine's formulas give, in the terms that a word-serial machine's rows can be held to."""

from collections.abc import Hashable, Sequence
from typing import Any

from ...ir import functions as f
from ...ir.recoding import ScalarBit
from ...ir.routine import Routine
from ...ir.trace import Node
from ...ir.unit import Context
from ...protocol.request_sets import EVERY_REQUEST
from ..algebra import Algebra, FlagValue, Symbol
from ..meaning import Meaning, is_integer

Integer = Any
"""An ``int`` if it is known, and otherwise a tuple that describes it."""

_COMMUTING = f.Product | f.RowProduct


class Integers:
    """Descriptions of integers, which are equal only if the integers are, for every input."""

    def __init__(self, algebra: Algebra, row_bits: int) -> None:
        self._algebra, self._row_bits = algebra, row_bits
        self._numbers: dict[Hashable, int] = {}

    def of(self, function: Hashable, *operands: Integer) -> Integer:
        numbers = [self._numbers.setdefault(each, len(self._numbers)) for each in operands]
        ordered = sorted(numbers) if isinstance(function, _COMMUTING) else numbers
        return "integer", self._algebra.name(function, *ordered)

    def select(self, flag: FlagValue, if_clear: Integer, if_set: Integer) -> Integer:
        if isinstance(flag, bool):
            return if_set if flag else if_clear
        return if_set if if_set == if_clear else self.of(("select", flag), if_clear, if_set)

    def element(self, integer: Integer) -> Symbol:
        """The field element that has this value."""
        match integer:
            case int():
                return self._algebra.constant(integer)
            case "element", symbol:
                return int(symbol)
        return self._algebra.atom(*integer)

    def bit(self, row: Integer, position: int) -> FlagValue:
        """The bit of a scalar at this position, given the row that has it."""
        return self._algebra.name("bit", row, position % self._row_bits)

    def swap(self, bit: FlagValue, last: FlagValue) -> FlagValue:
        return self._algebra.name("differs", repr(bit), repr(last))

    def digit(self, bits: Sequence[FlagValue]) -> Integer:
        """From its bits, lowest first. Their text tells a known bit from the number of a flag."""
        return "digit", self._algebra.name("digit", *map(repr, bits))


class RowMeaning(Meaning):
    """Names a digit by its bits, and a table by its turn, as the instructions know no more.

    Attributes
    ----------
    kept : by name, the numbers that the routine gives the loaded curve.
    """

    def __init__(
        self,
        routine: Routine,
        algebra: Algebra,
        integers: Integers,
        context: Context,
        row_bits: int,
    ) -> None:
        self._integers, self._context, self._row_bits = integers, context, row_bits
        self._rows: Sequence[Integer] = [("input", "k")]
        self._unread, self._digits = context.scalar_bits, 0
        self._last: FlagValue = False
        self._tables: dict[int, int] = {}
        self.kept: dict[str, Integer] = {}
        super().__init__(routine, algebra)

    def _evaluate(self, node: Node) -> Any:
        algebra, integers, function = self._algebra, self._integers, node.function
        arguments = [self[argument] for argument in node.arguments]
        match function:
            case f.Select() if is_integer(node):
                return integers.select(*arguments)
            case f.Product() if arguments[2] == 0:  # The machine's has no addend.
                return integers.of(function, *arguments[:2])
            case f.Residue() | f.Product() | f.Splice() | f.RowSum() | f.RowProduct():
                return integers.of(function, *arguments)
            case f.ToElement():
                return integers.element(*arguments)
            case f.Parameter(name):
                return "parameter", name
            case f.Keep(name):
                self.kept[name] = arguments[0]
                return None
            case f.IsAmong(requests):
                return algebra.name(f.IsAmong(requests & EVERY_REQUEST))
            case f.OnPoint(coordinate):
                table = self._tables.setdefault(coordinate, len(self._tables))
                if isinstance(function, f.Fetch):
                    return algebra.atom("fetch", table, *arguments, self._stores)
                self._stores = algebra.name("store", table, *arguments, self._stores)
                return None
            case f.OnScalar():
                return self._on_scalar(function, arguments)
        return super()._evaluate(node)

    def _on_scalar(self, function: f.OnScalar, rows: Sequence[Integer]) -> Any:
        if isinstance(function, f.Scan):
            plain = self._context.scalar_bits
            self._unread = function.bits if isinstance(function, f.ScanRows) else plain
            self._rows, self._digits, self._last = rows, 0, False
            return None
        if isinstance(function, f.NextDigit):
            bits, self._digits = function.recoding.digits[self._digits], self._digits + 1
            read = [self._bit(b.position) if isinstance(b, ScalarBit) else b for b in bits]
            return self._integers.digit(read)
        self._unread -= 1
        last, self._last = self._last, self._unread >= 0 and self._bit(self._unread)
        return self._integers.swap(self._last, last) if function == f.NextSwap() else self._last

    def _bit(self, position: int) -> FlagValue:
        return self._integers.bit(self._rows[position // self._row_bits], position)
