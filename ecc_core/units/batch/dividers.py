"""Divstep units that work through a batch in the background."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...ir.functions import Function
from ...ir.unit import Context, Cost, Timing
from ...rtl.fanout import Fanout
from ...rtl.logic import delay, held, index_width, mux_tree, named
from ...rtl.rams import READ_STAGES, BlockRam
from ...rtl.targets import mux_luts
from ..divstep import DivstepArithmetic, DivstepUnit
from ..divstep_stages import DivstepShape

_OPERANDS = "bac"  # in the order in which a divider takes them
_RESULT = len(_OPERANDS)  # its word, among a lane's four
_READING = 1 + READ_STAGES
_SHORTEST_SLOT = 8  # cycles: to read the operands, and to write a result
_LAST_WRITE = 8  # cycles from the last slot's beginning until its result can be read


@dataclass(frozen=True, kw_only=True)
class DividersUnit(DivstepUnit):
    """One divider; or two beside a multiplier that would otherwise wait for them too long."""

    def timing(self, function: Function, context: Context) -> Timing | None:
        if not (each := super().timing(function, context)):
            return None
        count = _dividers(context)
        cycles = (context.lanes + count - 1) * _slot(each.latency, count) + _LAST_WRITE
        steps = len(_OPERANDS) + -(-cycles // context.step_cycles)
        return Timing(_READING, each.ports, steps=steps)

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        each, count = super().cost(functions, context), _dividers(context)
        choosing = context.width * mux_luts(max(count + 1, 3), context.target)
        return replace(each, luts=count * each.luts + choosing + 100)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        shape = self.shape(functions, context)
        return Dividers(shape, _dividers(context), context.lanes, context.packing)


def _dividers(context: Context) -> int:
    return 2 if context.pace == 1 and context.field.kind == "prime" else 1


def _slot(latency: int, dividers: int) -> int:
    """The cycles from one lane's start to the next's."""
    return max(_SHORTEST_SLOT, -(-latency // dividers))


class Dividers(wiring.Component):
    """Computes the function that ``mode`` picks for every lane, one after another.

    It takes ``b`` in the step of ``start``, and ``a`` and ``c`` in the next two, into a RAM. Each
    lane then has a *slot*, which begins with its operands going to the divider whose turn it is.
    That has just finished an earlier lane, whose result goes back into the RAM. When all is over,
    ``result`` is that of the ``lane``, three cycles later.

    The three operands come from one read port, so it has a pin for only the first.
    """

    def __init__(self, shape: DivstepShape, count: int, lanes: int, target: str) -> None:
        self._shape, self._count, self._lanes, self._target = shape, count, lanes, target
        inputs = {"start": 1, "turn": 1, "last_lane": 1, "lane": index_width(lanes)}
        inputs |= {"mode": index_width(len(shape.functions)), "b": shape.bits}
        super().__init__({name: In(n) for name, n in inputs.items()} | {"result": Out(shape.bits)})

    def elaborate(self, platform: Any) -> Module:
        m, count = Module(), self._count
        mode = held(m, "mode", self.mode, self.start)
        operand = Signal(range(len(_OPERANDS)), name="operand")  # the one that this step brings
        takes = named(m, "takes", self.start | self.turn & operand.any())
        is_last = named(m, "is_last", operand == len(_OPERANDS) - 1)
        with m.If(takes & self.last_lane):
            m.d.sync += operand.eq(Mux(is_last, 0, operand + 1))
        slot, begun = self._count_slots(m, takes & self.last_lane & is_last, mode)

        ram = BlockRam(m, "words", len(self.b), self._lanes << index_width(_RESULT + 1))
        feeds = [begun[i] & (slot < self._lanes) for i in range(len(_OPERANDS))]
        word = Cat(begun[1], begun[2])
        address = Mux(Cat(feeds).any(), Cat(word, slot), Cat(Const(_RESULT), self.lane))
        m.d.comb += self.result.eq(ram.read(delay(m, address, "read_address")))

        results, fed = [], Signal(name="fed")
        m.d.sync += fed.eq(begun[_READING - 1] & (slot < self._lanes))
        whose = slot[: count - 1]
        for number in range(count):
            m.submodules[f"divider_{number}"] = unit = DivstepArithmetic(self._shape, self._target)
            m.d.comb += [unit.start.eq(fed & (whose == number)), unit.mode.eq(mode)]
            pins = (name for name in _OPERANDS if name in unit.signature.members)
            m.d.comb += [getattr(unit, name).eq(self.result) for name in pins]
            results.append(unit.result)

        gives, writes = begun[_READING], Signal(name="writes")
        m.d.sync += writes.eq(takes | gives & (slot >= count))
        address = Mux(gives, Cat(Const(_RESULT), slot - count), Cat(operand, self.lane))
        choice = Fanout(len(self.b), self._target).copies(m, "gives", gives, begun[_READING - 1])
        result = mux_tree(whose, results)
        written = Cat(Mux(is_result, result[bits], self.b[bits]) for bits, is_result in choice)
        ram.write(delay(m, address, "write_address"), delay(m, written, "written"), writes)
        return m

    def _count_slots(self, m: Module, begins: Value, mode: Value) -> tuple[Value, Value]:
        """The number of the slot; and bit i of the other is set i cycles after that began."""
        shape, last = self._shape, self._lanes + self._count - 1
        lengths = [_slot(shape.latency(function), self._count) for function in shape.functions]
        slot, left = Signal(range(last + 1), name="slot"), Signal(range(max(lengths)), name="left")
        begun, ends = Signal(_READING + 1, name="begun"), Signal(name="ends")
        length = delay(m, mux_tree(mode, [Const(each - 2) for each in lengths]), "length")
        # The last slot is not timed: the next function may begin before it would end.
        m.d.sync += [
            begun.eq(Cat(begins | ends, begun)),
            left.eq(Mux(begun[0] & (slot != last), length, left - left.any())),
            ends.eq(left == 1),
            slot.eq(Mux(begins, 0, slot + ends)),
        ]
        return slot, begun
