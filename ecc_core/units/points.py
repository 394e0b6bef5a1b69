"""Points that a secret digit stores and fetches."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from amaranth import Cat, Const, Module, Signal
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Fetch, Function, Multiply, OnPoint, Store
from ..ir.unit import Context, Cost, Port, Timing, Unit
from ..model.bounds import Bounds
from ..rtl.logic import delay, index_width, mux_tree
from .digit_reader import spoilt

_MODE = data.StructLayout({"coordinate": 2, "stores": 1})
_FETCH_LATENCY = 3  # the address, the memory's own output, and a register behind that


@dataclass(frozen=True, kw_only=True)
class PointsUnit(Unit):
    """A RAM. Unlike the register file's, its addresses are data, which the sequencer never sees."""

    name: str = "points"

    def timing(self, function: Function, context: Context) -> Timing | None:
        if not isinstance(function, OnPoint):
            return None
        if isinstance(function, Fetch):
            return Timing(_FETCH_LATENCY, (Port("a"),))
        return Timing(0, (Port("a"), Port("b", (1,))))

    def mode(self, function: Function, functions: Sequence[Function], context: Context) -> int:
        assert isinstance(function, OnPoint)
        fields = {"coordinate": function.coordinate, "stores": isinstance(function, Store)}
        return _MODE.const(fields).as_bits()

    def bounds(self, function: Function, context: Context, *operands: Bounds) -> Bounds:
        """The memory has room for two products, added or subtracted; in a batch, for four."""
        room = context.units[0].bounds(Multiply(), context)
        for _ in range(1 + (context.lanes > 1)):
            room = Bounds.covering([room.plus(1, room), room.plus(-1, room)])
        return room

    def wipe_cycles(self, functions: Sequence[Function], context: Context) -> int:
        return (1 << index_width(prod(_shape(functions, context)))) + 1

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        return Cost(20, table_bits=prod(_shape(functions, context)) * context.width)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return PointStore(
            *_shape(functions, context), context.width, parity=bool(context.hardening)
        )


def _shape(functions: Sequence[Function], context: Context) -> tuple[int, int, int]:
    """The memory's lanes, the coordinates of a point, and the points of a lane."""
    uses = [function for function in functions if isinstance(function, OnPoint)]
    return context.lanes, 1 + max(f.coordinate for f in uses), max(f.points for f in uses)


class PointStore(wiring.Component):
    """With ``start``, it stores ``b`` or fetches, at a coordinate and the index of the digit ``a``.

    A fetch may follow a store at once. Its ``result`` comes three cycles later. While ``wipe`` is
    high, a word is zeroed in each cycle. If digits have a ``parity``, it is checked.
    With several lanes, each ``lane`` has its own points.
    """

    def __init__(
        self, lanes: int, coordinates: int, points: int, width: int, *, parity: bool
    ) -> None:
        self._coordinates, self._index_bits, self._parity = coordinates, index_width(points), parity
        self._words = lanes * coordinates * points
        inputs = {"start": 1, "wipe": 1, "mode": _MODE.size}
        inputs |= {"a": 1 + self._index_bits + parity, "b": width}
        inputs |= {"lane": index_width(lanes)} if lanes > 1 else {}
        super().__init__({name: In(bits) for name, bits in inputs.items()} | {"result": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.words = words = memory.Memory(shape=len(self.b), depth=self._words, init=[])
        write, read, mode = words.write_port(), words.read_port(), _MODE(self.mode)
        address, writes = Signal(range(self._words)), Signal()
        word, wiping = Signal(len(self.b), reset_less=True), delay(m, self.wipe, "wiping")
        given = spoilt(m, self.b, self.a, 0) if self._parity else self.b
        m.d.sync += [writes.eq(self.start & mode.stores | wiping), word.eq(given)]
        with m.If(wiping):
            m.d.sync += [address.eq(address + 1), word.eq(0)]
        with m.Elif(self.start):
            row = mode.coordinate
            if "lane" in self.signature.members:
                firsts = range(0, self._words >> self._index_bits, self._coordinates)
                row += mux_tree(
                    self.lane, list(map(Const, firsts))
                )  # A product would take a block.
            m.d.sync += address.eq(Cat(self.a[1 : 1 + self._index_bits], row))
        m.d.comb += [write.addr.eq(address), write.data.eq(word), write.en.eq(writes)]
        m.d.comb += [read.addr.eq(address), read.en.eq(~writes)]
        fetched = delay(m, read.data, "fetched")
        if self._parity:
            fetched = spoilt(m, fetched, self.a, _FETCH_LATENCY)
        m.d.comb += self.result.eq(fetched)
        return m
