"""The scalars of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...ir.functions import Function, NextBit, NextDigit, NextSwap, Scan
from ...ir.recoding import Recoding, ScalarBit
from ...ir.unit import Context, Cost, Port, Timing, Unit
from ...model.bounds import Bounds
from ...rtl.logic import delay, index_width, is_in_set, named, one_of
from ...rtl.rams import lut_ram
from ...rtl.targets import lut_ram_luts, mux_luts
from ..digit_reader import DIGIT_LATENCY, DigitReader

_FETCHING = 2  # cycles: a register for the RAM's address, and one for its word
_LATENCY = _FETCHING + DIGIT_LATENCY


@dataclass(frozen=True, kw_only=True)
class LaneScalarsUnit(Unit):
    """A LUT-RAM of scalars. The lanes are all at one place in theirs, so they share the readers."""

    name: str = "scalar"
    readings: int
    """The most bits that a routine reads of one scalar."""

    def timing(self, function: Function, context: Context) -> Timing | None:
        if function == Scan():
            return Timing(_LATENCY, (Port("a"),))
        is_digit = isinstance(function, NextDigit) and not function.recoding.expanded
        return Timing(_LATENCY) if is_digit or isinstance(function, NextBit | NextSwap) else None

    def mode(self, function: Function, functions: Sequence[Function], context: Context) -> int:
        recodings = self._recodings(functions, context)
        reads = sum(
            (each == self._recoding(function, context)) << i for i, each in enumerate(recodings)
        )
        fields = {"scan": function == Scan(), "swap": function == NextSwap(), "reads": reads}
        return _mode_layout(recodings).const(fields).as_bits()

    def bounds(self, function: Function, context: Context, *operands: Bounds) -> Bounds:
        assert isinstance(function, NextDigit)
        return Bounds(0, (1 << function.recoding.size) - 1)

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        recodings, target = self._recodings(functions, context), context.target
        words = context.lanes * (1 + any(each.reads_earlier for each in recodings))
        readers = sum(mux_luts(len(each.bits), target) + 25 for each in recodings)
        return Cost(lut_ram_luts(words, context.scalar_bits, target) + readers)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return LaneScalars(self._recodings(functions, context), context.scalar_bits, context.lanes)

    def _recodings(self, functions: Sequence[Function], context: Context) -> list[Recoding]:
        recodings = (self._recoding(function, context) for function in functions)
        return list(dict.fromkeys(filter(None, recodings)))

    def _recoding(self, function: Function, context: Context) -> Recoding | None:
        """A bit is read as the index of a positive digit."""
        if isinstance(function, NextBit | NextSwap):
            places = range(context.scalar_bits - 1, context.scalar_bits - 1 - self.readings, -1)
            return Recoding(tuple((i >= 0 and ScalarBit(i), True) for i in places))
        return function.recoding if isinstance(function, NextDigit) else None


def _mode_layout(recodings: Sequence[Recoding]) -> data.StructLayout:
    return data.StructLayout({"scan": 1, "swap": 1, "reads": len(recodings)})


class LaneScalars(wiring.Component):
    """With ``start``, it takes ``a`` for the ``lane``'s scalar, or reads that by a recoding.

    The digit is ``result`` five cycles later, and a bit is ``flag``. The ``last_lane`` moves on.
    """

    def __init__(self, recodings: Sequence[Recoding], bits: int, lanes: int) -> None:
        self._recodings, self._lanes = recodings, lanes
        inputs = {"start": 1, "last_lane": 1, "lane": index_width(lanes), "a": bits}
        inputs["mode"] = _mode_layout(recodings).size
        outputs = {"result": Out(max(each.size for each in recodings)), "flag": Out(1)}
        super().__init__({name: In(width) for name, width in inputs.items()} | outputs)

    def elaborate(self, platform: Any) -> Module:
        m, mode = Module(), _mode_layout(self._recodings)(self.mode)
        scans, reads = named(m, "scans", self.start & mode.scan), Mux(self.start, mode.reads, 0)
        scalar = self._fetch(m, scans, reads)
        loads = delay(m, scans, "loads", _FETCHING)
        moves = delay(m, Mux(self.last_lane, reads, 0), "moves", _FETCHING)
        ready, digits = delay(m, reads, "ready", _LATENCY), []
        for i, recoding in enumerate(self._recodings):
            m.submodules[f"digits_{i}"] = reader = DigitReader(recoding, len(scalar))
            m.d.comb += [reader.scalars.eq(Cat(scalar, scalar)), reader.load.eq(loads)]
            m.d.comb += reader.start.eq(moves[i])
            digits.append((ready[i], reader.digit))
        m.d.comb += self.result.eq(one_of(digits))

        # Each lane's last bit. A scan reads no digit, so it leaves a zero.
        m.submodules.last_bits = last_bits = lut_ram(1, self._lanes)
        write, read = last_bits.write_port(), last_bits.read_port(domain="comb")
        lane, swaps = delay(m, self.lane, "lane", _LATENCY), delay(m, mode.swap, "swaps", _LATENCY)
        m.d.comb += [write.addr.eq(lane), read.addr.eq(lane), write.data.eq(self.result[1])]
        m.d.comb += write.en.eq(delay(m, self.start, "started", _LATENCY))
        m.d.comb += self.flag.eq(self.result[1] ^ swaps & read.data)
        return m

    def _fetch(self, m: Module, scans: Value, reads: Value) -> Value:
        """Keep or fetch the lane's scalar. If an earlier one is read too, two banks take turns."""
        banks = [recoding for recoding in self._recodings if recoding.reads_earlier]
        address = self.lane
        if banks:
            newest = Signal(name="newest")
            position = Signal(index_width(max(len(each.digits) for each in banks)), name="position")
            with m.If(self.start & self.last_lane):
                m.d.sync += [newest.eq(newest ^ scans), position.eq(Mux(scans, 0, position + 1))]
            earlier = Const(0)
            for is_read, recoding in zip(reads, self._recodings, strict=True):
                earlier |= is_read & is_in_set(position, _earlier_digits(recoding))
            address = Cat(newest ^ (scans | earlier), self.lane)
        m.submodules.scalars = scalars = lut_ram(len(self.a), self._lanes * (1 + bool(banks)))
        write, read = scalars.write_port(), scalars.read_port(domain="comb")
        address = delay(m, address, "address")
        m.d.comb += [write.addr.eq(address), read.addr.eq(address)]
        m.d.comb += [write.data.eq(delay(m, self.a, "a")), write.en.eq(delay(m, scans, "writes"))]
        return delay(m, read.data, "scalar")


def _earlier_digits(recoding: Recoding) -> int:
    """A bit for each digit that is the earlier scalar's. No digit may be of both."""
    sources = [{b.earlier for b in digit if isinstance(b, ScalarBit)} for digit in recoding.digits]
    assert all(len(each) < 2 for each in sources)
    return sum((True in each) << i for i, each in enumerate(sources))
