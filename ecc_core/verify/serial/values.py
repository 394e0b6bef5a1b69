"""What a word-serial machine's instructions make of symbolic rows, and what each of them needs."""

from functools import reduce
from typing import NamedTuple

from ...ir import functions as f
from ...ir.serial import Op
from ...ir.unit import Context
from ..algebra import Algebra, FlagValue, Symbol
from ..netlist import ProofError
from .meaning import Integer, Integers

_BELOW = {"a": "p", "b": "p", "gx": "p", "gy": "p", "p_radix": "p", "n_radix": "n"}
"""What the last request of a loading has found out about these numbers."""


class RowValue(NamedTuple):
    """The number in a row."""

    element: Symbol
    """The field element that has this Montgomery form."""
    integer: Integer | None
    """None if it is known only as an element."""
    below: frozenset[str] = frozenset()
    """Of p and n, those that it is less than."""
    degree: int | None = 0
    """A loaded curve's R is not known modulo p. So it is left out of ``element``, and this says
    which power of R the row has. Zero has any."""


class RowAlgebra:
    """The arithmetic on one curve's rows, which have ``row_bits``."""

    def __init__(self, context: Context, row_bits: int) -> None:
        self._context, self._field, self._row_bits = context, context.field, row_bits
        self.algebra = Algebra(field := context.field)
        self.integers = Integers(self.algebra, row_bits)
        self._radix = 1 if context.is_loaded else reduce(field.multiply, [2] * row_bits)
        self._unscale = field.inverse(self._radix)

    def given(self, integer: Integer, *below: str) -> RowValue:
        element = self.algebra.scale(self._unscale, self.integers.element(integer))
        return RowValue(element, integer, frozenset(below))

    def constant(self, word: int) -> RowValue:
        """A loaded curve's p is more than 3, and its n more than 1."""
        context = self._context
        limits = {"p": 4, "n": 2} if context.is_loaded else {"p": self._field.size}
        limits.setdefault("n", context.order)
        value = self.given(word, *(name for name, limit in limits.items() if word < limit))
        return value if word else value._replace(degree=None)

    def parameter(self, name: str) -> RowValue:
        value = self.given(("parameter", name), *_BELOW.get(name, ""))
        is_radix = name == "p_radix"
        return value._replace(element=self.algebra.constant(1), degree=2) if is_radix else value

    def scaled(self, value: RowValue) -> Symbol:
        """The element that a row stands for while it is kept."""
        if "p" not in value.below:
            raise ProofError("an element that may not be reduced is tested or stored")
        return value.element

    def plain(self, value: RowValue) -> Symbol:
        """The element whose value is the row's own."""
        if self._context.is_loaded and value.degree:
            raise ProofError("a Montgomery form is taken for an integer")
        return self.algebra.scale(self._radix, self.scaled(value))

    def entry(self, word: int) -> int:
        """The element that a constant stands for."""
        return self._field.multiply(word, self._unscale)

    def integer(self, value: RowValue) -> Integer:
        return ("element", self.plain(value)) if value.integer is None else value.integer

    def select(self, flag: FlagValue, a: RowValue, b: RowValue) -> RowValue:
        if isinstance(flag, bool) or a == b:
            return b if flag else a
        integer = None
        if a.integer is not None and b.integer is not None:
            integer = self.integers.select(flag, a.integer, b.integer)
        element = self.algebra.select(flag, b.element, a.element)
        return RowValue(element, integer, a.below & b.below, self._degree(a, b))

    def compute(self, op: Op, a: RowValue, b: RowValue, *, by_order: bool) -> RowValue:
        modulus, is_binary = "n" if by_order else "p", self._field.kind == "binary"
        if op in (Op.MULTIPLY, Op.CARRYLESS_MULTIPLY):
            _require(modulus in a.below | b.below, "neither factor of a product is reduced")
        elif op in (Op.ADD, Op.SUBTRACT, Op.XOR):
            _require(modulus in a.below & b.below, "a term of a sum is not reduced")
        else:
            return self._on_rows(op, self.integer(a), self.integer(b))
        is_carryless, sign = op in (Op.XOR, Op.CARRYLESS_MULTIPLY), -1 if op is Op.SUBTRACT else 1
        _require(is_carryless == (is_binary and not by_order), "carries are wrong for the field")
        multiplies = op in (Op.MULTIPLY, Op.CARRYLESS_MULTIPLY)
        if by_order:
            function = f.Product(self._row_bits) if multiplies else f.Residue(sign)
            return self.given(self.integers.of(function, self.integer(a), self.integer(b)), "n")
        if multiplies:
            degree = None if a.degree is None or b.degree is None else a.degree + b.degree - 1
            return RowValue(
                self.algebra.multiply(a.element, b.element), None, frozenset("p"), degree
            )
        total = self.algebra.add(a.element, self.algebra.times(sign, b.element))
        return RowValue(total, None, frozenset("p"), self._degree(a, b))

    def _on_rows(self, op: Op, a: Integer, b: Integer) -> RowValue:
        """A mask and the sum that follows it are one splice."""
        function: f.Function
        match op, a:
            case Op.MASK, _:
                return self.given(("masked", b, a))
            case Op.SUM, ("masked", mask, masked):
                function, a = f.Splice(mask), masked
            case Op.SUM | Op.DIFFERENCE, _:
                function = f.RowSum(1 if op is Op.SUM else -1)
            case _:
                function = f.RowProduct(op is Op.HIGH_PRODUCT)
        return self.given(self.integers.of(function, a, b))

    def _degree(self, a: RowValue, b: RowValue) -> int | None:
        degrees = {each.degree for each in (a, b) if each.degree is not None}
        _require(len(degrees) < 2 or not self._context.is_loaded, "two terms differ in scale")
        return max(degrees, default=None)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ProofError(otherwise)
