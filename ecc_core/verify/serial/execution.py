"""Run a word-serial machine's instructions on symbols, with its RAM kept word by word."""

from collections.abc import Hashable, Mapping
from functools import cache

from ...ir import functions as f
from ...ir.passes import PASSES, Place
from ...ir.rows import Row
from ...ir.serial import Code, Op, Space, Statement, Tooth
from ...protocol.loading import NUMBERS
from ..algebra import FlagValue
from ..netlist import ProofError
from .meaning import Integer
from .values import RowAlgebra, RowValue

Rule = tuple[int, list[tuple[FlagValue, bool]]]
"""A status, and the values that flags must have for it."""


class SerialExecution:
    """Constructing it runs one routine, on rows of so many ``words``, with these ``inputs``.

    A row can be read only if all of its words were written together, so an overlap is an error.

    Attributes
    ----------
    ram : by address, what the word is a part of, and which part.
    flags, rules : as the routine has left them.
    kept : by name, the numbers that it has given the loaded curve.
    """

    def __init__(
        self,
        code: Code,
        entry: int,
        words: int,
        values: RowAlgebra,
        inputs: Mapping[str, RowValue] | None = None,
    ) -> None:
        self._code, self._words, self._values = code, words, values
        self._algebra, self._integers = values.algebra, values.integers
        self.ram: dict[int, tuple[Hashable, int]] = {}
        self.flags: dict[int, FlagValue] = {}
        self.rules: list[Rule] = []
        self.kept: dict[str, Integer] = {}
        self._conditions: list[tuple[FlagValue, bool]] = []
        self._tables: dict[int, int] = {}
        self._stores: Hashable = None
        self._loops: list[int] = []  # the passes that each has left
        self._digit: list[FlagValue] = []  # top bit first
        self._cursor: int | None = None
        self._last: FlagValue = False
        self._onward, self._is_released, self._has_used_curve = 0, False, False
        self._constant = cache(lambda at: values.constant(self.in_rom(at)))
        self._lookup = cache(self._entries)
        for name, value in (inputs or {}).items():
            self._write(code.ram.address(Row[name.upper()]), value)
        while (each := code.statements[entry]).op is not Op.RESPOND:
            entry = self._run(each) or entry + 1

    def row(self, at: int) -> RowValue:
        value, _ = self.ram.get(at, (None, 0))
        parts = (self.ram.get(at + i) for i in range(self._words))
        if not isinstance(value, RowValue) or any(p != (value, i) for i, p in enumerate(parts)):
            raise ProofError(f"the row at {at} is read, and does not hold one number")
        return value

    def in_rom(self, at: int) -> int:
        words = self._code.constants[at : at + self._words]
        return sum(word << self._code.ram.word_bits * i for i, word in enumerate(words))

    def _write(self, at: int, value: Hashable, rows: int = 1) -> None:
        self._onward = at + rows * self._words
        self.ram |= {at + i: (value, i) for i in range(rows * self._words)}

    def _b(self, each: Statement) -> RowValue:
        if each.space is Space.CURVE:
            self._has_used_curve = True
            return self._values.parameter(self._name_at(each.b))
        return self._constant(each.b) if each.space is Space.ROM else self.row(each.b)

    def _name_at(self, at: int) -> str:
        number, rest = divmod(at, self._code.ram.stride)
        if rest or number >= len(NUMBERS):
            raise ProofError("an address is that of none of the loaded curve's numbers")
        return NUMBERS[number]

    def _flag(self, each: Statement) -> FlagValue:
        if each.flag not in self.flags:
            raise ProofError(f"flag {each.flag} is read before this request has set it")
        return self.flags[each.flag]

    def _run(self, each: Statement) -> int | None:
        """Return where the program goes on, if not with the next instruction."""
        match each.op:
            case Op.LOOP | Op.LOOP_BY_SIZE:
                self._loops.append(self._code.passes(each, self._words) - 1)
            case Op.REPEAT:
                if left := self._loops.pop():
                    self._loops.append(left - 1)
                    return each.b
            case Op.SEEK | Op.SEEK_BY_SIZE:
                self._cursor, self._last, self._digit = each.b + each.a * self._words, False, []
            case Op.SIGN | Op.TOOTH:
                bit = self._bit(each, self._code.teeth[self._advance()])
                self._digit = [*self._digit, bit] if each.op is Op.TOOTH else [bit]
            case Op.CHECK:
                self._check(each)
            case Op.KEEP:
                if self._has_used_curve:
                    raise ProofError("the loaded curve is used before all of its part is kept")
                self.kept[self._name_at(each.d)] = self._values.integer(self._b(each))
            case Op.STORE:
                element, table = self._values.scaled(self.row(each.a)), self._table(each)
                self._stores = self._algebra.name(
                    "store", table, self._read_digit(), element, self._stores
                )
            case Op.APPEND:
                self._write(self._onward, self._b(each))
            case op if PASSES[op][-1].action:
                self.flags[each.flag] = self._test(each)
            case _:
                self._compute(each)
        return None

    def _check(self, each: Statement) -> None:
        if self._is_released:
            raise ProofError("a result is given out before its rules have been checked")
        self._conditions.append((self._flag(each), bool(each.a & 1)))
        if status := each.a >> 1:
            self.rules.append((status, self._conditions))
            self._conditions = []

    def _compute(self, each: Statement) -> None:
        values, ram, passes = self._values, self._code.ram, PASSES[each.op]
        match each.op:
            case Op.COPY:
                result = self._b(each)
            case Op.RELEASE:
                result, self._is_released = self.row(each.a), True
            case Op.SELECT:
                result = values.select(self._flag(each), self.row(each.a), self._b(each))
            case Op.FETCH:
                result = RowValue(self._fetched(each), None, frozenset("p"))
            case op:
                in_ram = each.space is Space.RAM
                if in_ram if op is Op.MASK else not in_ram and op in (Op.ADD, Op.SUBTRACT):
                    raise ProofError(f"{op.name} has its operand in a memory that it cannot read")
                self._has_used_curve = True
                result = values.compute(op, self.row(each.a), self._b(each), by_order=each.by_order)
        scratch = {Place.LOW: ram.low, Place.HIGH: ram.high, Place.QUOTIENT: ram.quotient}
        for place in scratch.keys() & {p for one in passes for p in (one.lower, one.upper)}:
            if place is not Place.QUOTIENT and scratch[place] in (
                each.a,
                each.b * (not each.space),
            ):
                raise ProofError("a product overwrites its own factor")
            self._write(scratch[place], "scratch")
        if each.d < ram.address(Row.K) and each.op is not Op.RELEASE and result.integer != 0:
            raise ProofError("a number reaches a result's row without the request's status")
        self._write(each.d, result)

    def _test(self, each: Statement) -> FlagValue:
        algebra, values = self._algebra, self._values
        match each.op:
            case Op.IS_NEGATIVE:
                return algebra.name(f.IsNegative(), self._read_digit())
            case Op.IS_AMONG:
                return algebra.name(f.IsAmong(self._code.request_sets[each.a]))
            case Op.EXPONENT_BIT:
                word, bit = divmod(self._loops[-1], self._code.ram.word_bits)
                return bool(self._code.constants[each.b + word] >> bit & 1)
            case Op.NEXT_BIT | Op.NEXT_SWAP:
                position = self._advance()
                last, self._last = (
                    self._last,
                    position >= 0 and self._bit(each, Tooth(True, position)),
                )
                return (
                    self._integers.swap(self._last, last) if each.op is Op.NEXT_SWAP else self._last
                )
            case Op.IS_ZERO:
                return algebra.is_zero(values.scaled(self.row(each.a)))
            case Op.IS_ODD:
                return algebra.name(f.Parity(self.in_rom(each.b)), values.plain(self.row(each.a)))
        a = values.integer(self.row(each.a))
        if each.op is Op.IN_RANGE:
            return algebra.name(f.InRange() if each.by_order else "below p", a)
        return algebra.name(f.IsBelow(), a, values.integer(self._b(each)))

    def _advance(self) -> int:
        if self._cursor is None:
            raise ProofError("the scalar is read before this request has set the cursor")
        self._cursor -= 1
        return self._cursor + 1

    def _bit(self, each: Statement, tooth: Tooth) -> FlagValue:
        if not tooth.reads:
            return bool(tooth.position)
        rows = tooth.position // (self._words * self._code.ram.word_bits)
        row = self._values.integer(self.row(each.b + rows * self._words))
        return self._integers.bit(row, tooth.position)

    def _read_digit(self) -> Integer:
        if not 0 < len(self._digit) <= self._code.index_bits + 1:
            raise ProofError("a digit is missing, or too long for its register")
        return self._integers.digit(self._digit[::-1])

    def _table(self, each: Statement) -> int:
        """Its turn among the tables. It has to have a row for every index, which is its alone."""
        rows, marker = 1 << len(self._digit) - 1, ("table", each.b)
        if each.b not in self._tables and each.op is Op.STORE:
            self._tables[each.b] = len(self._tables)
            self._write(each.b, marker, rows)
        if any(self.ram.get(each.b + i) != (marker, i) for i in range(rows * self._words)):
            raise ProofError(f"the table at {each.b} is missing, or overlaps something")
        return self._tables[each.b]

    def _fetched(self, each: Statement) -> int:
        digit = self._read_digit()
        if each.space is Space.ROM:
            return self._algebra.atom(self._lookup(each.b, 1 << len(self._digit) - 1), digit)
        return self._algebra.atom("fetch", self._table(each), digit, self._stores)

    def _entries(self, at: int, rows: int) -> f.Lookup:
        entries = [self._constant(at + i * self._words) for i in range(rows)]
        for entry in entries:
            self._values.scaled(entry)
        return f.Lookup(tuple(self._values.entry(self._values.integer(entry)) for entry in entries))
