"""Run a program's control words on symbols, cycle by cycle, as the hardware would.

It shares nothing with the scheduler. A unit's result exists only in the cycles in which the
unit says it does, so to use one early or late, or a register or flag that this request has not
written, is an error. On a lazily reduced prime field, each value's range is followed too.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from math import prod
from typing import NamedTuple

from ..compiler.machine import flag_delay
from ..compiler.microcode import Entry, Program, Setting
from ..ir.functions import (
    Add,
    AddTerms,
    Constant,
    Correct,
    Divide,
    Expand,
    ExponentBit,
    Function,
    InRange,
    Invert,
    IsAmong,
    IsBelow,
    IsIntact,
    IsNegative,
    IsZero,
    Load,
    Lookup,
    Multiply,
    NextDigit,
    OnPoint,
    Parity,
    Product,
    Quotient,
    Residue,
    Respond,
    Scan,
    Splice,
    Square,
    Store,
    ToInteger,
)
from ..ir.unit import WRITE, Unit
from ..model.binary_field import set_bits
from ..model.bounds import Bounds
from ..rtl.blinder import blinding_cycles
from .algebra import Algebra, FlagValue, Symbol
from .netlist import ProofError
from .subject import in_clock_cycles

_UNSET = Setting(0, 0)


class HeldValue(NamedTuple):
    """What a register or a wire holds."""

    element: Symbol
    bounds: Bounds
    integer: Hashable = None
    """A description, if it is a request's field, a constant or a residue, bit for bit."""


class Issue(NamedTuple):
    cycle: int
    ready: int
    free: int
    """The first cycle in which the unit may be started again."""
    holds: bool
    result: Callable[[], HeldValue]
    flag: Callable[[], FlagValue]


def steps(program: Program, entry: Entry) -> Iterator[dict[str, Setting]]:
    """The settings of each cycle. No conditional jump is taken."""
    shared, passes = program.main.word, Counter[int]()
    loops = {loop.last: loop for loop in program.loops}
    jumps = {jump.at: jump.to for jump in program.jumps if jump.unless is None}
    at = 0 if shared else entry.word
    while at < len(program.words):
        settings, cycles = program.words[at]
        yield from [settings] * cycles
        following = entry.word if at == shared - 1 else jumps.get(at, at + 1)
        if loop := loops.get(at):
            passes[loop.depth] = (passes[loop.depth] + 1) % loop.passes
            following = loop.first if passes[loop.depth] else following
        at = following


class Execution:
    """Constructing it does the run.

    Attributes
    ----------
    outputs, flags : as they are when it responds.
    cycles : until then.
    registers : those that hold something known at the end.
    """

    def __init__(self, program: Program, entry: Entry, name: str, algebra: Algebra) -> None:
        """Run the routine that begins at this entry. ``name`` is for an error's message."""
        self._program, self._context, self._algebra = program, program.context, algebra
        self._basis = program.context.basis
        self._lazy = any(used.unit.lazy for used in program.units.values())
        self._constant = cache(self._make_constant)
        self._history: list[dict[str, Setting]] = []
        self._operands: dict[tuple[str, int], HeldValue | ProofError] = {}
        self._issues: dict[str, list[Issue]] = defaultdict(list)
        self._flag_writes: dict[int, list[tuple[int, FlagValue | None]]] = defaultdict(list)
        self._scalar: tuple[Hashable, int] = ("input", "k"), 0  # and the cycle it is ready in
        self._earlier: Hashable = None
        self._expanded = False
        self._readings = Counter[Function]()  # since the last scan
        self._stores: Hashable = None  # all so far
        self._scale = prod(unit.scale(self._context) for unit in self._context.units)
        self.registers: dict[int, HeldValue] = {}
        self.outputs: dict[str, HeldValue] = {}
        try:
            for self._now, settings in enumerate(steps(program, entry)):
                self._step(settings)
        except ProofError as error:
            raise ProofError(f"{name}, cycle {self._now}: {error}") from None
        if not self.outputs:
            raise ProofError(f"{name} never responds")

    def flag(self, number: int, cycle: int | None = None) -> FlagValue:
        """A flag's register as of that cycle; by default, as the response's status finds it."""
        if cycle is None:
            cycle = self.cycles - 2 - self._program.status_lead
            # A batch reads it while it responds.
            if any(at > cycle for at, _ in self._flag_writes[number]):
                raise ProofError(f"flag {number} is set after the status has read it")
        value = next((v for at, v in reversed(self._flag_writes[number]) if at <= cycle), None)
        if value is None:
            raise ProofError(f"flag {number} is used before it is set")
        return value

    def reduced(self, word: HeldValue) -> Symbol:
        """The element, from a word that has to be its one representation."""
        if self._lazy and not 0 <= word.bounds.low <= word.bounds.high < self._context.field.size:
            raise ProofError("a value that must be below p may not be")
        return word.element

    def integer(self, word: HeldValue) -> Hashable:
        if word.integer is None and self._basis:
            raise ProofError("a word in the normal basis is taken for an integer")
        return ("element", self.reduced(word)) if word.integer is None else word.integer

    def _step(self, settings: dict[str, Setting]) -> None:
        program, now = self._program, self._now
        self._history.append(settings)
        if self.outputs:
            raise ProofError("the program goes on after it has responded")
        for name in settings:
            if name.endswith("_start"):
                self._start(name.removesuffix("_start"), settings)
        for name in filter(program.selectors.__contains__, settings):
            try:
                self._operand(name, now)
            except ProofError as error:  # It matters only if something uses it.
                self._operands[name, now] = error

        writes = {}
        for name in (name.removesuffix("_enable") for name in settings if name.endswith("_enable")):
            if name.startswith("flag_"):
                self._write_flag(int(name.removeprefix("flag_")))
            else:
                writes[_destination(name, settings)] = self._operand(name, now)
        if "wipe" in settings:
            writes = dict.fromkeys(range(program.registers), self._constant(0))
        if "respond" in settings:
            units = program.units.items()
            name, ports = next((n, used.ports) for n, used in units if Respond() in used.timings)
            self.outputs = {
                p.name: self._operand(f"{name}_{p.name}", now + p.offset) for p in ports
            }
            self.cycles = now + 1
        self.registers |= writes

    def _write_flag(self, number: int) -> None:
        value = None
        with suppress(ProofError):  # The wipe takes flags that nothing reads.
            value = self._ready(self._program.flags[number]).flag()
        self._flag_writes[number].append((self._now, value))

    def _start(self, name: str, settings: Mapping[str, Setting]) -> None:
        now, used, earlier = self._now, self._program.units[name], self._issues[name]
        function = used.functions[settings.get(f"{name}_mode", _UNSET).if_clear]
        timing = used.timings[function]
        latency, interval = in_clock_cycles(timing)
        if earlier and now < earlier[-1].free:
            raise ProofError(f"{name} is started while it is busy")
        offsets = {port.name: port.offset for port in timing.ports}

        def operand(port: str) -> HeldValue:
            if port not in offsets:
                return self._constant(0)
            return self._operand(f"{name}_{port}", now + offsets[port])

        # A function with state takes effect now. The others are worked out only if they are used.
        known: HeldValue | FlagValue | None = None
        if isinstance(function, OnPoint):
            known = self._on_point(used.unit, function, operand)
        elif function.state:
            known = self._reading(function, len(earlier), operand)

        def flag() -> FlagValue:
            return known if isinstance(known, int) else self._test(function, operand)

        @cache
        def result() -> HeldValue:
            if isinstance(known, HeldValue):
                return known
            return self._compute(used.unit, function, operand)

        earlier.append(Issue(now, now + latency, now + interval, timing.holds, result, flag))

    def _on_point(
        self, unit: Unit, function: OnPoint, operand: Callable[[str], HeldValue]
    ) -> HeldValue | None:
        """A fetched word is named by all the stores before it, and has the unit's bounds."""
        algebra, digit = self._algebra, self.integer(operand("a"))
        room = unit.bounds(function, self._context)
        if not isinstance(function, Store):
            fetched = algebra.atom(function, digit, self._stores)
            return HeldValue(algebra.times(self._scale, fetched), room)
        if Bounds.covering([room, operand("b").bounds]) != room:
            raise ProofError("a value may be too large to be stored")
        stored = algebra.times(pow(self._scale, -1, self._context.field.size), operand("b").element)
        self._stores = algebra.name(function, digit, stored, self._stores)
        return None

    def _reading(
        self, function: Function, count: int, operand: Callable[[str], HeldValue]
    ) -> HeldValue | FlagValue:
        """The flag or the digit of a function that reads a scalar or an exponent."""
        (scalar, since), hardening = self._scalar, self._context.hardening
        if isinstance(function, ExponentBit):
            return bool(function.exponent >> count % function.exponent.bit_length() & 1)
        if isinstance(function, Scan):  # This goes by its steps, whatever the unit states.
            ready = self._now + 1 + (blinding_cycles(hardening) if hardening else 0)
            self._expanded = isinstance(function, Expand)
            if isinstance(function, Expand):
                ready += function.expansion.steps + function.expansion.length + 1
            self._earlier, self._scalar = scalar, (self.integer(operand("a")), ready)
            self._readings.clear()
            return False
        if self._now < since:
            raise ProofError("the scalar is read before it is ready")
        readings = self._readings.total()
        if isinstance(function, IsIntact):
            if function.readings != readings:
                raise ProofError("the scalar is checked for the wrong number of readings")
            return self._algebra.name(function, scalar, readings)
        self._readings[function] += 1
        if self._expanded != (isinstance(function, NextDigit) and function.recoding.expanded):
            raise ProofError("a scalar is read from a unit that does not have it")
        if not isinstance(function, NextDigit):
            return self._algebra.name(function, scalar, readings)
        recoding = function.recoding
        if len(self._readings) > 1 or readings >= len(recoding.digits):
            raise ProofError("a digit is read out of its turn")
        earlier = recoding.reads_earlier and self._earlier
        digit = "digit", self._algebra.name(function, scalar, earlier, readings)
        bounds = Bounds(0, (1 << recoding.size + bool(hardening)) - 1)
        if bounds.high >> self._context.width:
            raise ProofError("a digit is wider than a register")
        return HeldValue(self._algebra.atom(*digit), bounds, digit)

    def _test(self, function: Function, operand: Callable[[str], HeldValue]) -> FlagValue:
        algebra, a = self._algebra, operand("a")
        match function:
            case IsAmong():
                return algebra.name(function)
            case IsBelow():
                return algebra.name(function, self.integer(a), self.integer(operand("b")))
            case InRange() | IsNegative():
                return algebra.name(function, self.integer(a))
            case Parity(mask):
                if basis := self._basis:  # The formulas' masks are in the polynomial basis.
                    images = (basis.to_normal(1 << i) & mask for i in range(basis.field.m))
                    mask = sum((image.bit_count() & 1) << i for i, image in enumerate(images))
                return algebra.name(Parity(mask), self.reduced(a))
            case IsZero():
                return algebra.is_zero(self.reduced(a))
        raise ProofError(f"the flag of {function} is used, but means nothing")

    def _compute(
        self, unit: Unit, function: Function, operand: Callable[[str], HeldValue]
    ) -> HeldValue:
        algebra, context, a, b = self._algebra, self._context, operand("a"), operand("b")
        sign_of = operand("c") if isinstance(function, Correct) and context.lanes == 1 else a
        match function:
            case Constant(value):
                return self._constant(value)
            case Lookup(entries):
                unscale = pow(self._scale, -1, size := context.field.size)
                elements = Lookup(tuple(entry * unscale % size for entry in entries))
                entry = algebra.times(self._scale, algebra.atom(elements, self.integer(a)))
                return HeldValue(entry, Bounds(min(entries), max(entries)))
            case Load(member):
                return self._input(member)
            case Multiply():
                product = algebra.add(algebra.multiply(a.element, b.element), operand("c").element)
                if not self._lazy:
                    return HeldValue(product, a.bounds)
                unscale = pow(unit.scale(context), -1, context.field.size)
                return HeldValue(algebra.scale(unscale, product), unit.bounds(function, context))
            case Square(times):
                return HeldValue(algebra.square(a.element, times), a.bounds)
            case AddTerms():
                return a
            case Invert():
                return HeldValue(algebra.invert(a.element), a.bounds)
            case Divide(halvings):
                p = context.field.size
                quotient = algebra.multiply(self.reduced(a), algebra.invert(self.reduced(b)))
                return HeldValue(algebra.scale(pow(2, -halvings, p), quotient), Bounds(0, p - 1))
            case ToInteger():
                return HeldValue(
                    algebra.atom(function, a.element), a.bounds, ("element", a.element)
                )
            case Add(factor):
                total = algebra.add(a.element, algebra.times(factor, b.element))
                moved = a.integer if b.integer == 0 else None
                return self._fitting(total, a.bounds.plus(factor, b.bounds))._replace(integer=moved)
            case Correct(factor) if b.element == algebra.zero and sign_of == a:
                low, high = a.bounds
                sides = [Bounds(low, min(high, -1)).plus(1, b.bounds)] if low < 0 else []
                sides += [Bounds(max(low, 0), high).plus(factor, b.bounds)] if high >= 0 else []
                return self._fitting(a.element, Bounds.covering(sides))
            case Residue() | Product() | Quotient():
                operands = (a, b, operand("c")) if isinstance(function, Product) else (a, b)
                integer = function, *map(self.integer, operands)
                return HeldValue(algebra.atom(*integer), Bounds(0, context.order - 1), integer)
            case Splice():
                integer = function, self.integer(a), self.integer(b)
                return HeldValue(algebra.atom(*integer), unit.bounds(function, context), integer)
        raise ProofError(f"{unit.name}'s result is used, but means nothing")

    def _input(self, member: str) -> HeldValue:
        bounds = Bounds(0, (1 << self._context.operand_bits) - 1)
        return HeldValue(self._algebra.atom("input", member), bounds, ("input", member))

    def _fitting(self, element: Symbol, bounds: Bounds) -> HeldValue:
        if self._lazy and bounds.bits > self._context.width:
            raise ProofError(f"a sum may need {bounds.bits} bits, more than a register has")
        return HeldValue(element, bounds if self._lazy else Bounds(0, 0))

    def _make_constant(self, word: int) -> HeldValue:
        element = self._basis.from_normal(word) if self._basis else word
        return HeldValue(self._algebra.constant(element), Bounds(word, word), word)

    def _ready(self, name: str) -> Issue:
        for issue in reversed(self._issues[name]):
            if issue.ready == self._now or (issue.holds and issue.ready < self._now):
                return issue
            if issue.ready < self._now or (issue.holds and issue.cycle < self._now):
                break
        raise ProofError(f"{name} is read when it has no result")

    def _operand(self, name: str, cycle: int) -> HeldValue:
        """A selector's output. For an earlier cycle, it was kept if the selector was set then."""
        if (name, cycle) not in self._operands:
            if not 0 <= cycle <= self._now:
                raise ProofError(f"{name} is needed in a cycle that has not been run")
            settings = self._history[cycle]
            self._operands[name, cycle] = self._select(name, settings, {})
        if isinstance(found := self._operands[name, cycle], ProofError):
            raise found
        return found

    def _select(
        self, name: str, settings: Mapping[str, Setting], assumed: dict[int, int]
    ) -> HeldValue:
        """Follow both values of each flag that steers it."""
        algebra, selector = self._algebra, self._program.selectors[name]

        def field(key: str) -> int:
            setting = settings.get(key, _UNSET)
            return (
                setting.if_set
                if setting.flag is not None and assumed[setting.flag]
                else setting.if_clear
            )

        reads = (f"{source}_address" for source in selector.sources if source.startswith("read_"))
        for key in (name, *reads):
            number = settings.get(key, _UNSET).flag
            if number is not None and number not in assumed:
                flag = self.flag(number, self._now - flag_delay(self._context))
                clear, if_set = (
                    self._select(name, settings, assumed | {number: v}) for v in (0, 1)
                )
                element = algebra.select(flag, if_set.element, clear.element)
                integers = clear.integer, if_set.integer
                integer = None if None in integers else ("select", flag, *integers)
                bounds = Bounds.covering((clear.bounds, if_set.bounds))
                return clear if clear == if_set else HeldValue(element, bounds, integer)
        if (mask := field(name)) not in selector.choices:
            raise ProofError(f"{name} is used while it selects nothing in particular")
        words = [self._source(selector.sources[i], field) for i in set_bits(mask)]
        if len(words) < 2:
            return words[0] if words else self._constant(0)
        return HeldValue(algebra.sum(word.element for word in words), words[0].bounds)

    def _source(self, source: str, field: Callable[[str], int]) -> HeldValue:
        program, (kind, _, rest) = self._program, source.partition("_")
        if kind == "constant":
            return self._constant(program.constants[int(rest)])
        if kind == "input" and not program.ram:  # It stays in the register that caught it.
            return self._input(rest)
        if kind not in ("read", "register"):
            return self._ready(source).result()
        address = field(f"{source}_address") if kind == "read" else int(rest)
        if address not in self.registers:
            raise ProofError(f"register {address} is read before this request has written it")
        return self.registers[address]


def _destination(sink: str, settings: Mapping[str, Setting]) -> int:
    return (
        settings.get(f"{sink}_address", _UNSET)[0]
        if sink.startswith(WRITE)
        else int(sink.split("_")[1])
    )
