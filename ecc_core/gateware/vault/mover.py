"""Moves a byte in each cycle, from a source to a sink, through an adder."""

from abc import abstractmethod
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ...ir.script import Adjustment, Script, Sink, Source
from ...rtl.logic import delay, named, one_of
from ..hashing.streams import BYTES, MESSAGE

PICKING = 3  # cycles


class Mover(wiring.Component):
    """A pipeline that picks a byte of each source, chooses one, and adds. It never waits: a byte
    is issued only if it has come, and if the hash has room for it.

    The request's data has a lane of its own, so ``byte`` is the one way from a secret to the hash.

    Parameters
    ----------
    step : the layout of the script's steps.
    ports : a subclass's own.

    Ports
    -----
    step : In, the move. It holds from ``start`` until ``busy`` has fallen.
    length : In, that of the request's data.
    is_odd : In(1), the lowest bit of ``RESULT_Y``.
    noise, digest : In, the sources that come in their own time, each byte for one cycle.
    message : Out, to a ``HashStation``.
    byte, arrives : Out, for the sinks that are outside.
    differs : Out(1), a byte of the hash is not that of the cells which it is compared with.
    """

    def __init__(self, script: Script, step: Any, **ports: Any) -> None:
        self._script = script
        inputs = {"step": In(step), "start": In(1), "length": In(step["size"].width)}
        inputs["is_odd"] = In(1)
        streams = {"noise": In(BYTES), "digest": In(BYTES), "message": Out(MESSAGE)}
        outputs = {"busy": Out(1), "byte": Out(8), "arrives": Out(1), "differs": Out(1)}
        super().__init__(inputs | streams | outputs | ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        step, source, sink, message = self.step, self.step.source, self.step.sink, self.message
        left, index = Signal(len(step.size), name="left"), Signal(len(step.size), name="index")
        address, issuing = Signal(len(step.address), name="address"), Signal()
        streams = {Source.HASH: self.digest, Source.NOISE: self.noise}
        waits = Cat(source[place.name] & ~each.valid for place, each in streams.items()).any()
        issues = named(m, "issues", issuing & ~waits & (message.ready | ~(sink.HASH | sink.END)))
        # Bit i is set if a byte was issued i + 1 cycles ago.
        under_way = Signal(PICKING + 2)
        *_, picked, chosen, arrives = under_way
        m.d.comb += self.arrives.eq(arrives)
        m.d.sync += [
            under_way.eq(Cat(issues, under_way)),
            self.busy.eq(self.start | issuing | under_way[:-1].any() | self._is_settling()),
            self.digest.ready.eq(issuing & source.HASH),
        ]

        moves = self._script.moves
        stride = Mux(step.backwards, -1, 1)
        with m.If(issues):
            m.d.sync += [left.eq(left - 1), issuing.eq(left != 1), index.eq(index + stride)]
        # A move that mixes reads each cell some cycles before it writes that, so it counts twice.
        mixes = any(move.mixes for move in moves)
        written = Signal(len(address), name="written") if mixes else address
        with m.If(issues if mixes else Mux(sink.CELLS, arrives, issues)):
            m.d.sync += address.eq(address + stride)
        if mixes:
            m.d.sync += written.eq(Mux(self.start, step.address, written + Mux(arrives, stride, 0)))
        last = named(m, "last", Mux(step.backwards, self._size() - 1, 0)[: len(index)])
        with m.If(self.start):
            m.d.sync += [
                left.eq(Mux(source.DATA, self.length, self._size())),
                issuing.eq(~source.DATA | self.length.any()),
                index.eq(last),
                address.eq(self._first_address(last)),
            ]

        picks = self._picks(m, index)
        for place, each in streams.items():
            picks[place] = delay(m, each.p.byte, f"from_{place.name}", PICKING)
        picks[Source.LITERAL] = step.literal[:8]
        if self._script.cells:
            cell = self._cells(m, address, written)
            picks[Source.CELLS] = delay(m, cell, "from_cells", PICKING - 1)
        if self._script.constants:
            constant = self._constants(m, address)
            picks[Source.CONSTANTS] = delay(m, constant, "from_constants", PICKING - 1)
        if any(move.sink is Sink.COMPARISON for move in moves):
            compares = named(m, "compares", picked & sink.COMPARISON)
            theirs = named(m, "compared_hash", picks[Source.HASH])
            ours = named(m, "compared_cells", picks[Source.CELLS])
            m.d.sync += self.differs.eq(compares & (theirs != ours))
        data = delay(m, Mux(picked & source.DATA, picks.pop(Source.DATA), 0), "data", 2)
        used = self._script.sources
        choices = [(source[place.name], byte) for place, byte in picks.items() if place in used]
        term = one_of(choices)
        if mixes:
            term ^= Mux(step.mixes, picks[Source.CELLS], 0)
        if self._has(Adjustment.NEGATION_IF_ODD):  # Then n + 1 is added.
            term ^= (step.addend.NEGATION_IF_ODD & self.is_odd).replicate(8)
        term = delay(m, Mux(picked, term, 0), "term")

        carry, carried = Signal(), Signal()
        addend = self._addends(delay(m, index, "earlier_index", PICKING - 1), carried)
        addend = delay(m, Mux(picked, delay(m, addend, "picked_addend"), 0), "addend")
        total = named(m, "total", term + addend + (carry & chosen))
        m.d.sync += [self.byte.eq(total), message.valid.eq(chosen & (sink.HASH | sink.END))]
        with m.If(chosen):
            m.d.sync += carry.eq(total[8])
        with m.If(self.start):
            m.d.sync += [carried.eq(carry), carry.eq(self._first_carry())]
        m.d.comb += [message.p.byte.eq(self.byte | data), message.p.end.eq(sink.END)]
        return m

    def _cells(self, m: Module, address: Value, written: Value) -> Value:
        m.submodules.cells = cells = memory.Memory(shape=8, depth=self._script.cells, init=[])
        write, read = cells.write_port(), cells.read_port()
        m.d.comb += [
            write.addr.eq(written),
            write.data.eq(self.byte),
            write.en.eq(self.arrives & self.step.sink[Sink.CELLS.name]),
            read.addr.eq(address),
        ]
        return read.data

    def _constants(self, m: Module, address: Value) -> Value:
        table = self._script.constants
        m.submodules.constants = rom = memory.Memory(shape=8, depth=len(table), init=table)
        read = rom.read_port()
        m.d.comb += read.addr.eq(address)
        return read.data

    def _has(self, adjustment: Adjustment) -> bool:
        return any(move.addend is adjustment for move in self._script.moves)

    def _size(self) -> Value:
        """The bytes of the move, unless they are the request's data."""
        return self.step.size

    def _first_address(self, last: Value) -> Value:
        """Where the move starts in the cells or the constants, given its last byte's index."""
        return self.step.address

    def _first_carry(self) -> Value:
        return Const(0)

    def _is_settling(self) -> Value:
        """Whether bytes that have arrived are still on their way into a sink."""
        return Const(0)

    @abstractmethod
    def _picks(self, m: Module, index: Value) -> dict[Source, Value]:
        """For the sources outside the mover: the byte at this index, ``PICKING`` cycles later."""

    @abstractmethod
    def _addends(self, index: Value, carried: Value) -> Value:
        """The adjustment's byte, a cycle before it is picked. ``index`` is of that cycle too."""
