"""Tables of constants that a secret digit picks from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Module
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Function, Lookup
from ..ir.unit import Context, Cost, Port, Timing, Unit
from ..model.bounds import Bounds
from ..rtl.logic import delay, held, index_width
from ..rtl.targets import LUT_SIZES, ROM_IN_LOGIC
from .digit_reader import spoilt

_LATENCY = 3  # the address, the memory's own output, and a register behind that
_MOST_IN_LOGIC = 64  # words


@dataclass(frozen=True, kw_only=True)
class TableUnit(Unit):
    """A ROM. Every entry takes the same time to read, and no digit reaches the sequencer."""

    name: str = "table"

    def timing(self, function: Function, context: Context) -> Timing | None:
        return Timing(_LATENCY, (Port("a"),)) if isinstance(function, Lookup) else None

    def bounds(self, function: Function, context: Context, *operands: Bounds) -> Bounds:
        return Bounds(0, context.field.size - 1)

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        words, width = sum(map(len, _tables(functions))), context.field.m
        if words > _MOST_IN_LOGIC:
            return Cost(table_bits=words * width)
        return Cost(width * (2 * -(-words // 2 ** LUT_SIZES[context.target]) - 1))

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return Tables(_tables(functions), context.field.m, parity=bool(context.hardening))


def _tables(functions: Sequence[Function]) -> list[tuple[int, ...]]:
    return [function.entries for function in functions if isinstance(function, Lookup)]


class Tables(wiring.Component):
    """``result`` is ``tables[mode]`` at the index of the digit ``a``, three cycles after ``start``.

    All the tables have one length, a power of two. If digits have a ``parity``, it is checked.
    """

    def __init__(self, tables: Sequence[Sequence[int]], width: int, *, parity: bool) -> None:
        self._words = [word for table in tables for word in table]
        self._size = 1 + index_width(len(tables[0]))
        inputs = {"a": In(self._size + parity), "mode": In(index_width(len(tables)))}
        super().__init__({"start": In(1), **inputs, "result": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        attrs = ROM_IN_LOGIC if len(self._words) <= _MOST_IN_LOGIC else {}
        m.submodules.entries = entries = memory.Memory(
            shape=len(self.result), depth=len(self._words), init=self._words, attrs=attrs
        )
        read = entries.read_port()
        # Between readings, the operand is some other value, which should not stir the memory.
        address = Cat(self.a[1 : self._size], self.mode)
        m.d.comb += read.addr.eq(held(m, "address", address, self.start))
        entry = delay(m, read.data, "entry")
        if len(self.a) > self._size:
            entry = spoilt(m, entry, held(m, "digit", self.a, self.start), _LATENCY - 1)
        m.d.comb += self.result.eq(entry)
        return m
