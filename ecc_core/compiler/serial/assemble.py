"""Write the instructions of every curve's routines as one program, with one ROM of constants."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...errors import DesignError
from ...ir import functions as f
from ...ir.recoding import Recoding, ScalarBit
from ...ir.routine import Routine
from ...ir.rows import RamMap, Row
from ...ir.serial import Code, Op, Section, Space, Statement, Tooth
from ...ir.unit import Context
from ...model.binary_field import BinaryField, set_bits
from ...protocol.loading import NUMBERS, SIZE_STEP
from ...protocol.operation import SlotRole
from ...protocol.request_sets import EVERY_REQUEST
from ..instructions import Instruction, Loop, Operand
from ..machine import Machine, Scheduling, Wiring
from .lower import SerialLowering
from .order import LoopEdge, allot, holder, in_order

_LOADED_MODULI = ("p", "p_inverse", "n", "n_inverse")


class CurveSource(NamedTuple):
    """What a program is to have for one curve."""

    context: Context
    routines: Sequence[Routine]
    kept: frozenset[int] = frozenset()
    """The codes of the operations whose results also go to the rows that keep them."""


class Address(NamedTuple):
    space: Space
    at: int


def assemble_serial(sources: Mapping[int, CurveSource], ram: RamMap) -> Code:
    """The program for these curves, by their numbers."""
    program = _Program(ram)
    starts = {number: program.add_curve(source) for number, source in sources.items()}
    wipe = program.wipe(next(iter(sources.values())).context.row_words)
    statements = [
        each._replace(b=each.b + len(wipe)) if each.op is Op.REPEAT else each
        for each in program.statements
    ]
    sections, sizes = {}, set[int]()
    for number, (context, *_) in sources.items():
        clears = context.operations.codes_of(context.operations.with_role(SlotRole.CLEARS))
        entries = {code: at + len(wipe) for code, at in starts[number].entries.items()}
        sections[number] = replace(starts[number], entries=entries | dict.fromkeys(clears, 0))
        step = SIZE_STEP // ram.word_bits if context.is_loaded else context.row_words
        sizes.update(range(step, context.row_words + 1, step))
    return Code(
        statements=(*wipe, *statements),
        constants=tuple(program.constants),
        teeth=tuple(program.teeth),
        request_sets=tuple(program.request_sets),
        sections=sections,
        ram=ram,
        depth=program.depth,
        sizes=sorted(sizes),
        index_bits=program.index_bits,
    )


class _Program:
    """What the routines of all curves add to."""

    def __init__(self, ram: RamMap) -> None:
        self.ram, self.flags, self.index_bits = ram, 0, 1
        self.depth = max(ram.free, ram.address(len(Row)))  # The window can address every row.
        self.statements: list[Statement] = []
        self.constants: list[int] = []
        self.teeth: list[Tooth] = []
        self.request_sets: dict[int, int] = {}
        self._rows: dict[tuple[tuple[int, ...], int], int] = {}
        self._recodings: dict[Recoding, int] = {}

    def add_curve(self, source: CurveSource) -> Section:
        context = source.context
        entries: dict[Any, int] = {}
        for routine in source.routines:
            entries |= dict.fromkeys(routine.opcodes, len(self.statements))
            _RoutineWriter(
                self, context, routine, keeps=not source.kept.isdisjoint(routine.opcodes)
            )
        if context.is_loaded:
            p, p_inverse, n, n_inverse = (self.parameter(name).at for name in _LOADED_MODULI)
            return Section(context.row_words, entries, (p, p_inverse, n, n_inverse), Space.CURVE)
        radix, field = 1 << context.row_words * self.ram.word_bits, context.field
        if isinstance(field, BinaryField):
            moduli = [field.polynomial, _carryless_inverse(field.polynomial, radix)]
        else:
            moduli = [field.p, pow(field.p, -1, radix)]
        is_needed = any(each.by_order for each in self.statements[min(entries.values()) :])
        moduli += [context.order, pow(context.order, -1, radix)] if is_needed else moduli
        p, p_inverse, n, n_inverse = (self.rows([each], context.row_words).at for each in moduli)
        return Section(context.row_words, entries, (p, p_inverse, n, n_inverse))

    def wipe(self, words: int) -> list[Statement]:
        """Zero the RAM, with rows of so many words; and then the digit and every flag."""
        zero = Statement(Op.COPY, b=self.rows([0], words).at, space=Space.ROM, phase="clear")
        others = (
            Statement(Op.LOOP, b=-(-self.depth // words) - 2),
            zero._replace(op=Op.APPEND),
            Statement(Op.REPEAT, b=2),
            Statement(Op.SEEK),
            *(Statement(Op.IS_ZERO, flag=flag) for flag in range(self.flags)),
            Statement(Op.RESPOND),
        )
        return [zero, *(each._replace(phase="clear") for each in others)]

    def rows(self, values: Sequence[int], words: int) -> Address:
        """Where the ROM has these numbers, one after another."""
        key, bits = (tuple(values), words), self.ram.word_bits
        if key not in self._rows:
            self._rows[key] = len(self.constants)
            self.constants += (
                n >> bits * i & (1 << bits) - 1 for n in values for i in range(words)
            )
        return Address(Space.ROM, self._rows[key])

    def parameter(self, name: str) -> Address:
        return Address(Space.CURVE, self.ram.address(NUMBERS.index(name)))

    def first_tooth(self, recoding: Recoding) -> int:
        """Where the cursor has to start, to go down through the teeth of these digits."""
        if recoding.expanded or recoding.reads_earlier:
            raise DesignError("tiny reads the digits of one plain scalar at a time")
        if recoding not in self._recodings:
            self.teeth += (
                Tooth(True, bit.position) if isinstance(bit, ScalarBit) else Tooth(False, bit)
                for digit in reversed(recoding.digits)
                for bit in digit
            )
            self._recodings[recoding] = len(self.teeth) - 1
            self.index_bits = max(self.index_bits, recoding.size - 1)
        return self._recodings[recoding]


class _RoutineWriter:
    """Constructing it adds one routine's instructions to the program."""

    def __init__(
        self, program: _Program, context: Context, routine: Routine, *, keeps: bool
    ) -> None:
        self._program, self._context, self._ram = program, context, program.ram
        self._routine, self._keeps = _with_request_flags(routine), keeps
        machine = Machine(context, Wiring(read_ports=2), Scheduling())
        self._items = in_order(SerialLowering(self._routine, machine).listing)
        self._places = allot(self._items)
        rows = 1 + max(self._places.rows.values(), default=-1)
        self._free = self._ram.free + rows * self._ram.words
        self._tables: dict[int, int] = {}
        self._loops: list[tuple[Loop, int]] = []
        self._phase = ""
        for item in self._items:
            if isinstance(item, LoopEdge):
                self._edge(item)
            elif item not in self._places.needless:
                self._phase = item.phase or self._phase
                self._instruction(item)
        self._write(Op.RESPOND)
        program.depth = max(program.depth, self._free)
        program.flags = max(program.flags, 1 + max(self._places.flags.values(), default=-1))

    def _write(
        self,
        op: Op,
        a: int = 0,
        b: Address | int = 0,
        d: int = 0,
        *,
        flag: int = 0,
        by_order: bool = False,
    ) -> None:
        space, at = b if isinstance(b, Address) else (Space.RAM, b)
        self._program.statements.append(Statement(op, a, at, d, flag, space, by_order, self._phase))

    def _counted(self, plain: Op, by_size: Op, bits: int) -> None:
        """Write an instruction whose b is this count less 1. The loaded curve's go by its size."""
        if not self._context.is_loaded:
            self._write(plain, b=bits - 1)
            return
        for_each_word, rest = divmod(bits, self._context.row_words)
        if rest or for_each_word % self._ram.word_bits:
            raise DesignError("on a loaded curve, a loop has to take a pass for each bit")
        self._write(by_size, for_each_word, -1)

    def _edge(self, edge: LoopEdge) -> None:
        if edge.begins:
            self._counted(Op.LOOP, Op.LOOP_BY_SIZE, edge.loop.count)
            self._loops.append((edge.loop, len(self._program.statements)))
        else:
            self._write(Op.REPEAT, b=self._loops.pop()[1])

    def _constant(self, *values: int) -> Address:
        return self._program.rows(values, self._context.row_words)

    def _address(self, operand: Operand) -> Address:
        (term,) = operand.cases[0] or (f.Constant(0),)
        if isinstance(term, f.Constant):
            return self._constant(term.value)
        value = holder(term)
        assert isinstance(value, Instruction)
        match value.function:
            case f.Load(member):
                return Address(Space.RAM, self._ram.address(Row[member.upper()]))
            case f.Parameter(name):
                return self._program.parameter(name)
        return Address(Space.RAM, self._row(value))

    def _row(self, instruction: Instruction) -> int:
        return self._ram.free + self._places.rows[holder(instruction)] * self._ram.words

    def _in_ram(self, address: Address, scratch: int | None = None) -> int:
        """A constant is first copied to a row that a product needs only after reading its own."""
        if address.space is Space.RAM:
            return address.at
        scratch = self._ram.quotient if scratch is None else scratch
        self._write(Op.COPY, b=address, d=scratch)
        return scratch

    def _table(self, function: f.OnPoint) -> int:
        if function.coordinate not in self._tables:
            uses = (each.function for each in self._items if isinstance(each, Instruction))
            points = max(each.points for each in uses if isinstance(each, f.OnPoint))
            self._tables[function.coordinate] = self._free
            self._free += points * self._context.row_words
        return self._tables[function.coordinate]

    def _instruction(self, each: Instruction) -> None:
        function = each.function
        if isinstance(function, f.OnScalar):
            self._on_scalar(each)
        elif function.gives_flag:
            self._test(each, self._places.flags[each])
        elif function.gives_word and not isinstance(function, f.Load | f.Parameter):
            self._compute(each, self._row(each))
        elif isinstance(function, f.Store):
            value = self._in_ram(self._address(each.operands["b"]))
            self._write(Op.STORE, value, self._table(function))
        elif isinstance(function, f.Keep):
            place = self._program.parameter(function.name).at
            self._write(Op.KEEP, b=self._address(each.operands["a"]), d=place)
        elif isinstance(function, f.Emit):
            value = self._in_ram(self._address(each.operands["a"]))
            for name in ("OUT", "KEPT") if self._keeps else ("OUT",):
                row = Row[f"{name}_{function.member.upper()}"]
                self._write(Op.RELEASE, value, d=self._ram.address(row))
        elif isinstance(function, f.Respond):
            self._check_rules(each.after)

    def _compute(self, each: Instruction, d: int) -> None:
        function, is_binary = each.function, self._context.field.kind == "binary"
        match function:
            case f.Lookup(entries):
                return self._write(Op.FETCH, b=self._constant(*entries), d=d)
            case f.Fetch():
                return self._write(Op.FETCH, b=self._table(function), d=d)
            case f.Copy():
                return self._write(Op.COPY, b=self._address(each.operands["a"]), d=d)
        a, b = (self._address(each.operands[port]) for port in "ab")
        if isinstance(function, f.Multiply | f.Product) and a.space is not Space.RAM:
            a, b = b, a
        x, by_order = self._in_ram(a), isinstance(function, f.Product | f.Residue)
        match function:
            case f.Select():
                self._write(Op.SELECT, x, b, d, flag=self._places.flags[each.after[0]])
            case f.Multiply() | f.Product():
                op = Op.CARRYLESS_MULTIPLY if is_binary and not by_order else Op.MULTIPLY
                self._write(op, x, b, d, by_order=by_order)
            case f.Add() if is_binary:
                self._write(Op.XOR, x, b, d)
            case f.Add(sign) | f.Residue(sign):  # The modulus takes the ROM's port.
                y = self._in_ram(b, self._ram.high)
                self._write(Op.ADD if sign > 0 else Op.SUBTRACT, x, y, d, by_order=by_order)
            case f.RowSum(sign):
                self._write(Op.SUM if sign > 0 else Op.DIFFERENCE, x, b, d)
            case f.RowProduct(upper):
                self._write(Op.HIGH_PRODUCT if upper else Op.LOW_PRODUCT, x, b, d)
            case f.Splice(mask):
                self._write(Op.MASK, x, self._constant(mask), self._ram.low)
                self._write(Op.SUM, self._ram.low, b, d)

    def _test(self, each: Instruction, flag: int) -> None:
        sets = self._program.request_sets
        match each.function:
            case f.IsNegative():
                return self._write(Op.IS_NEGATIVE, flag=flag)
            case f.IsAmong(requests):
                number = sets.setdefault(requests & EVERY_REQUEST, len(sets))
                return self._write(Op.IS_AMONG, number, flag=flag)
            case f.ExponentBit(exponent):
                return self._write(Op.EXPONENT_BIT, b=self._exponent(exponent), flag=flag)
        a = self._in_ram(self._address(each.operands["a"]))
        match each.function:
            case f.IsZero():
                self._write(Op.IS_ZERO, a, flag=flag)
            case f.InRange():
                self._write(Op.IN_RANGE, a, flag=flag, by_order=True)
            case f.IsBelow():
                self._write(Op.IS_BELOW, a, self._address(each.operands["b"]), flag=flag)
            case f.Parity(mask):
                self._write(Op.IS_ODD, a, self._constant(mask), flag=flag)

    def _exponent(self, exponent: int) -> Address:
        """The ROM has its bits in reverse, as a loop's passes are counted down."""
        bits = exponent.bit_length()
        if not self._loops or self._loops[-1][0].count != bits:
            raise DesignError("tiny reads an exponent only in a loop with a pass for each bit")
        words = -(-bits // self._ram.row_bits) * self._ram.words
        return self._program.rows([int(f"{exponent:b}"[::-1], 2)], words)

    def _on_scalar(self, each: Instruction) -> None:
        scalar = self._ram.scalar
        match each.function:
            case f.NextDigit(recoding):
                for op in (Op.SIGN, *[Op.TOOTH] * (recoding.size - 1)):
                    self._write(op, b=scalar)
            case f.NextBit() | f.NextSwap():
                op = Op.NEXT_BIT if each.function == f.NextBit() else Op.NEXT_SWAP
                self._write(op, b=scalar, flag=self._places.flags[each])
            case f.Scan() as scan:
                lowest, *higher = map(self._address, each.operands.values())
                self._write(Op.COPY, b=lowest, d=scalar)
                for row in higher:
                    self._write(Op.APPEND, b=row)
                readers = (
                    i for i in self._items if isinstance(i, Instruction) and i.follows is each
                )
                if isinstance(reader := next(readers, each).function, f.NextDigit):
                    self._write(Op.SEEK, b=self._program.first_tooth(reader.recoding))
                else:
                    bits = scan.bits if isinstance(scan, f.ScanRows) else self._context.scalar_bits
                    self._counted(Op.SEEK, Op.SEEK_BY_SIZE, bits)

    def _check_rules(self, flags: Sequence[Instruction]) -> None:
        numbers = (self._places.flags[flag] for flag in flags)
        for rule in self._routine.rules:
            for i in range(len(rule.flags)):
                code = rule.code if i == len(rule.flags) - 1 else 0
                self._write(Op.CHECK, code << 1 | (i < len(rule.if_set)), flag=next(numbers))


def _with_request_flags(routine: Routine) -> Routine:
    """The routine, with a flag in place of each rule's set of requests."""
    tracer = routine.nodes[0].tracer
    rules = (
        rule
        if rule.flags and rule.requests == EVERY_REQUEST
        else replace(rule, if_set=(tracer.is_among(rule.requests), *rule.if_set))
        for rule in routine.rules
    )
    return replace(routine, rules=tuple(rules))


def _carryless_inverse(polynomial: int, size: int) -> int:
    inverse, remainder = 0, 1
    while remainder % size:
        lowest = next(iter(set_bits(remainder)))
        inverse, remainder = inverse | 1 << lowest, remainder ^ polynomial << lowest
    return inverse
