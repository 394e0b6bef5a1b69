"""The mover of a vault whose numbers are rows of its processor's RAM."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from ...designs.plan import Plan
from ...ir.rows import WINDOW_BITS, Row
from ...ir.script import Sink, Source
from ...protocol.sealing import ROOT_BYTES
from ...rtl.logic import bytes_of, delay, index_width, named, one_of
from ..serial.stage import LANES, place_layout, window_signature
from .mover import PICKING, Mover
from .register_mover import picked

_SOURCES = {Source.K: Row.K, Source.X: Row.X, Source.X2: Row.X2, Source.Y2: Row.Y2}
_SOURCES |= {Source.RESULT_X: Row.KEPT_X, Source.RESULT_Y: Row.KEPT_Y}
_SINKS = {Sink.NUMBER: Row.K, Sink.X: Row.X, Sink.Y: Row.Y, Sink.X2: Row.X2, Sink.Y2: Row.Y2}
_SINKS |= {Sink.ENTROPY: Row.ENTROPY, Sink.BLINDING: Row.BLINDING}
_WORDS = ("row", "key", "curve", "data")


def key_shape(plan: Plan) -> data.StructLayout:
    """The sizes on a request's curve: the bytes of a key and of a loaded curve's number, the bits
    that a key's bytes have too many, and whether a key is a string."""
    bits = (plan.code.ram.row_bits // 8).bit_length()
    return data.StructLayout({"key_bytes": bits, "curve_bytes": bits, "spare_bits": 3, "is_raw": 1})


class RowMover(Mover):
    """A ``Mover`` that reads and writes one byte of a row at a time.

    An operand is filled from its lowest byte up, without the bits that are spare, and then with
    zeros to the end of its row. On the way it is compared with the order and with the slot's key.

    Ports
    -----
    shape : In(``key_shape``)
    window : Out. While ``window.read`` names a word, so do the next three, each a cycle later:
    key_word, curve_word, data_word : In, of the slot's key; of the curve's ``curve_number``, where
        the order's is 0; and of the request's data.
    in_range, is_slots_key : Out(1), of the operand that was filled last.
    has_changed : Out(1), a move that should find its operand's bytes there already has not.
    """

    def __init__(self, plan: Plan, step: Any) -> None:
        self._plan, self._settling = plan, Signal(name="settling")
        ports = {f"{name}_word": In(WINDOW_BITS) for name in _WORDS[1:]}
        ports |= {"shape": In(key_shape(plan)), "root_secret": In(8 * ROOT_BYTES)}
        ports |= {
            "window": Out(window_signature(plan)),
            "curve_number": Out(place_layout(plan)["row"].width),
        }
        ports |= {name: Out(1) for name in ("in_range", "is_slots_key", "has_changed")}
        super().__init__(plan.linked_script, step, **ports)

    def _size(self) -> Value:
        extent = self.step.extent
        return Mux(
            extent.KEY,
            self.shape.key_bytes,
            Mux(extent.CURVE, self.shape.curve_bytes, self.step.size),
        )

    def _first_address(self, last: Value) -> Value:
        return self.step.address + Mux(self.step.extent.KEY, last, 0)

    def _first_carry(self) -> Value:
        return self.step.addend.NEGATION_IF_ODD & self.is_odd

    def _is_settling(self) -> Value:
        return self._settling

    def _picks(self, m: Module, index: Value) -> dict[Source, Value]:
        """One position serves every word that is read: the source's, or else the sink's."""
        step, read, used = self.step, self.window.read, self._script.sources
        sources = {source: row for source, row in _SOURCES.items() if source in used}
        from_row = Cat(Const(0, 1), *(step.source[each.name] for each in sources)).any()
        needs_order = step.addend.as_value().any() & ~step.addend.ONE
        is_claimed = named(
            m,
            "is_claimed",
            from_row | step.source.KEY | step.source.CURVE | step.source.DATA | needs_order,
        )
        position = Signal(len(read.word) + index_width(LANES), name="position")
        highest = delay(m, self._size() - 1, "highest")
        is_string = self.shape.is_raw & ~step.source.CURVE | step.source.DATA
        own = named(m, "source_position", Mux(is_string, index, highest - index)[: len(position)])
        self._is_lowest = delay(m, own == 0, "is_lowest", PICKING - 1)

        lane = delay(m, position[: index_width(LANES)], "lane")
        words = dict(
            zip(
                _WORDS,
                (self.window.word, self.key_word, self.curve_word, self.data_word),
                strict=True,
            )
        )
        self._order_byte = named(m, "order_byte", self.curve_word.word_select(lane, 8))
        octets = {
            name: delay(m, word.word_select(lane, 8), f"from_{name}")
            for name, word in words.items()
        }
        filled, sink = self._fill(m, octets, is_claimed)
        m.d.sync += [
            position.eq(Mux(is_claimed, own, filled)),
            read.row.eq(
                Mux(
                    from_row,
                    one_of([(step.source[s.name], int(r)) for s, r in sources.items()] or [(0, 0)]),
                    sink,
                )
            ),
            self.curve_number.eq(Mux(step.source.CURVE, step.literal, 0)),
        ]
        m.d.comb += read.word.eq(position[index_width(LANES) :])
        picks = dict.fromkeys(sources, octets["row"]) | {
            Source.DATA: octets["data"],
            Source.CURVE: octets["curve"],
        }
        picks[Source.KEY] = named(m, "picked_KEY", octets["key"])
        if Source.ROOT in used:
            root = bytes_of(self.root_secret)[::-1]
            picks[Source.ROOT] = picked(m, Source.ROOT, root, index, self._plan.target)
        return picks

    def _fill(self, m: Module, octets: dict[str, Value], is_claimed: Value) -> tuple[Value, Value]:
        """Write the bytes that arrive for an operand. Return the position to read, and the row."""
        step, write, size = self.step, self.window.write, LANES * self._plan.passage.words
        sinks = {
            sink: row
            for sink, row in _SINKS.items()
            if any(each.sink is sink for each in self._script.moves)
        }
        row = named(
            m,
            "sink_row",
            one_of([(step.sink[s.name], int(r)) for s, r in sinks.items()] or [(0, 0)]),
        )
        # Each byte waits for the next, which has its highest bits.
        arrives = named(m, "fills", self.arrives & row.any())
        waiting, is_waiting, pads = (
            Signal(8, name="waiting"),
            Signal(name="is_waiting"),
            Signal(name="pads"),
        )
        at, counts = Signal(range(size), name="filled"), Signal(name="counts")
        leaves = named(m, "leaves", is_waiting & (arrives | pads))
        with m.If(arrives | pads):
            following = Mux(is_waiting, at + 1, 0)
            m.d.sync += [
                waiting.eq(self.byte),
                is_waiting.eq(1),
                at.eq(following),
                counts.eq(arrives),
            ]
            m.d.sync += pads.eq(pads | (following == self.shape.key_bytes - 1))
        with m.If(pads & (at == size - 1)):
            m.d.sync += [is_waiting.eq(0), pads.eq(0), at.eq(0)]
        shifted = Mux(leaves, Cat(waiting, self.byte).bit_select(self.shape.spare_bits, 8), 0)
        byte = named(m, "number", delay(m, shifted, "leaving", PICKING))
        under_way, place = Signal(PICKING + 1, name="leaving"), delay(m, at, "leaving_at", PICKING)
        m.d.sync += under_way.eq(Cat(leaves, under_way))
        m.d.comb += self._settling.eq(arrives | pads | under_way.any())
        writes, lane = under_way[PICKING - 1], place[: index_width(LANES)]
        m.d.comb += [
            write.at.word.eq(place[len(lane) :]),
            write.at.row.eq(row),
            write.data.eq(byte.replicate(LANES)),
            write.lanes.eq(Cat(writes & (lane == i) for i in range(LANES))),
        ]
        m.d.sync += self.has_changed.eq(writes & step.again & ~is_claimed & (byte != octets["row"]))
        is_below, nonzero, is_first = Signal(name="is_below"), Signal(name="nonzero"), place == 0
        with m.If(writes & delay(m, counts, "counted", PICKING)):
            order = octets["curve"]
            m.d.sync += [
                is_below.eq((byte < order) | (byte == order) & is_below & ~is_first),
                nonzero.eq(byte.any() | nonzero & ~is_first),
                self.is_slots_key.eq((byte == octets["key"]) & (self.is_slots_key | is_first)),
            ]
        m.d.comb += self.in_range.eq(nonzero & (is_below | self.shape.is_raw))
        return at, row

    def _addends(self, index: Value, carried: Value) -> Value:
        """The order is odd, so its negative is its inverted bits, but for the lowest."""
        wanted, order, is_lowest = self.step.addend, self._order_byte, self._is_lowest
        subtracts = Cat(wanted.MINUS_ORDER, wanted.MINUS_ORDER_IF_CARRIED & carried).any()
        one = Cat(self.shape.spare_bits == i for i in range(8))
        negates = wanted.NEGATION_IF_ODD & self.is_odd
        return one_of(
            [(subtracts, ~order | is_lowest), (wanted.ONE & is_lowest, one), (negates, order)]
        )
