"""The unit's hardware: a RAM, a ROM, two adders and a multiplier, all one word wide."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from ...ir import functions as f
from ...ir.rows import WORD_BITS, Row, row_words
from ...ir.unit import Context
from ...rtl.logic import delay, index_width, is_in_set, mux_tree, named, one_of
from ...rtl.targets import BLOCK_DEPTH
from ..exponent import ExponentReader
from .accumulators import carryless_column, integer_column
from .beats import Verdict
from .repertoire import ASIDES, Repertoire, repertoire

STARTING_CYCLES = 2
"""From an instruction's first cycle to its first beat."""

ROW_BITS = 6
"""So the RAM has room for 53 registers beside the fixed rows."""


def mode_layout(known: Repertoire) -> data.StructLayout:
    argument = index_width(max(len(known.rom), len(Row), len(known.modes)))
    return data.StructLayout({"table": index_width(len(known.tables)), "argument": argument})


class SerialArithmetic(wiring.Component):
    """Plays a function's beats. All inputs hold for as long as that takes, ``start`` included.

    Ports
    -----
    a, b, destination : In, rows. The last is written only if it ``stores``.
    wipe : In(1), zeroes another word of the RAM in each cycle.
    read, write : Out, what the RAM's first read port and its write port are doing.
    extra : In, a word that is ORed into what that port has read, for a row that is kept outside.
    window : In, takes those two ports over while the unit is idle.
        ``read.data`` follows a cycle later.
    """

    def __init__(self, functions: Sequence[f.Function], context: Context) -> None:
        self._functions, self._context = functions, context
        self._known = repertoire(tuple(functions), context)
        self._words = row_words(context.field, context.scalar_bits)
        place = data.StructLayout({"word": index_width(self._words), "row": ROW_BITS})
        read, write = {"at": place, "data": WORD_BITS}, {"at": place, "data": WORD_BITS, "lanes": 4}
        window = {"reads": 1, "read_at": place, "write": data.StructLayout(write)}
        inputs = {"start": 1, "mode": mode_layout(self._known).size, "stores": 1, "wipe": 1}
        inputs |= dict.fromkeys(("a", "b", "destination"), ROW_BITS)
        inputs |= {
            "asked": context.asked_bits,
            "extra": WORD_BITS,
            "window": data.StructLayout(window),
        }
        outputs = {"read": data.StructLayout(read), "write": data.StructLayout(write), "flag": 1}
        super().__init__(
            {name: In(shape) for name, shape in inputs.items()}
            | {name: Out(shape) for name, shape in outputs.items()}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self._mode = mode_layout(self._known)(self.mode)
        self._beat = beat = self._play(m)
        bit_word, bit, digit = self._read_scalar(m, x := Signal(WORD_BITS, reset_less=True))
        stored_x, stored_y, constant = self._memories(m, bit_word, digit)

        y = Signal(WORD_BITS, reset_less=True)
        factor = named(m, "factor", Mux(beat["takes_constant"], constant, stored_y))
        m.d.sync += x.eq(Mux(beat["takes_x"], stored_x | self.extra, 0))
        # With no integer multiplier, the ROM has no way to the adder's y.
        takes_y = beat["takes_y"] | beat["takes_constant"]
        m.d.sync += y.eq(Mux(takes_y, factor if "writes_integer" in beat else stored_y, 0))
        word, verdicts = self._add(m, x, y, delay(m, constant, "constant", 2))

        if "writes_integer" in beat:
            control = beat["integer_keeps"], beat["integer_shifts"]
            word = Mux(beat["writes_integer"], integer_column(m, x, y, *control, self._words), word)
        if "writes_carryless" in beat:
            half = delay(m, factor.word_select(beat["upper"], WORD_BITS // 2), "half")
            control = beat["carryless_keeps"], beat["carryless_shifts"]
            column = carryless_column(
                m, x, half, delay(m, beat["upper"], "upper"), *control, self._context.packing
            )
            word = Mux(beat["writes_carryless"], column, word)
        self._write(m, word)

        last = Signal()
        verdicts |= {
            Verdict.BIT: bit,
            Verdict.SWAP: bit ^ last,
            Verdict.ASIDE: self._aside(m, digit),
        }
        used = {each.get("verdict") for table in self._known.tables for each in table}
        with m.If(beat["verdict"].any()):
            chosen = [(beat["verdict"] == v, value) for v, value in verdicts.items() if v in used]
            m.d.sync += self.flag.eq(one_of(chosen))
        with m.If(beat["verdict"].matches(*(v for v in (Verdict.BIT, Verdict.SWAP) if v in used))):
            m.d.sync += last.eq(bit)
        with m.If(beat["rewinds"] | self.wipe):
            m.d.sync += [last.eq(0), self.flag.eq(0)]
        return m

    def _play(self, m: Module) -> defaultdict[str, Value]:
        """Each field of the beat that is in force. One that no function sets is 0."""
        tables = self._known.tables
        beats = [beat for table in tables for beat in table]
        names = sorted({name for beat in beats for name, value in beat.items() if value})
        layout = data.StructLayout(
            {n: max(int(b.get(n, 0)) for b in beats).bit_length() for n in names}
        )
        words = [layout.const({n: int(b.get(n, 0)) for n in names}).as_bits() for b in beats]
        m.submodules.beats = rom = self._rom(layout.size, words)
        read, busy, reading = rom.read_port(), Signal(), Signal()
        beat = layout(named(m, "beat", Mux(reading, read.data, 0)))
        entries = list(accumulate(map(len, tables[:-1]), initial=0))
        with m.If(busy):
            m.d.sync += [read.addr.eq(read.addr + 1), busy.eq(~beat.ends)]
        with m.Else():
            m.d.sync += [read.addr.eq(mux_tree(self._mode.table, list(map(Const, entries))))]
            m.d.sync += busy.eq(self.start)
        m.d.sync += reading.eq(busy & ~beat.ends)
        return defaultdict(lambda: Const(0, 1), {name: beat[name] for name in names})

    def _rom(self, width: int, words: Sequence[int]) -> memory.Memory:
        """A binary core has block RAM to spare, and only a deep ROM is sure to be put there."""
        least = BLOCK_DEPTH if self._context.field.kind == "binary" else 0
        return memory.Memory(shape=width, depth=max(len(words), least), init=words)

    def _row(self, port: str, **places: Value) -> Value:
        beat = self._beat
        return beat[f"{port}_row"] | one_of(
            [(beat[f"{port}_is_{n}"], at) for n, at in places.items()]
        )

    def _memories(self, m: Module, bit_word: Value, digit: Value) -> tuple[Value, Value, Value]:
        """The words that were addressed a cycle ago: two of the RAM's, and one of the ROM's."""
        beat, argument, place = self._beat, self._mode.argument, self.read.at.shape()
        m.submodules.rows = ram = memory.Memory(shape=WORD_BITS, depth=1 << place.size, init=[])
        write, first, second = ram.write_port(granularity=8), ram.read_port(), ram.read_port()
        y_at, stride = Signal(place), 1 << len(self.read.at.word)
        words = [
            row >> WORD_BITS * i & (1 << WORD_BITS) - 1
            for row in self._known.rom
            for i in range(stride)
        ]
        m.submodules.constants = rom = self._rom(WORD_BITS, words)
        constant, index = rom.read_port(), (digit ^ (~digit[-1]).replicate(len(digit)))[:-1]
        m.d.comb += [
            self.read.at.word.eq(Mux(beat["reads_bit"], bit_word, beat["x_word"])),
            self.read.at.row.eq(self._row("x", a=self.a, argument=argument)),
            self.read.data.eq(first.data),
            first.addr.eq(Mux(self.window.reads, self.window.read_at, self.read.at)),
            y_at.word.eq(beat["y_word"]),
            y_at.row.eq(Mux(beat["y_is_b"], self.b, int(Row.LOW))),
            second.addr.eq(y_at),
            constant.addr.eq(
                Cat(y_at.word, argument | beat["of_inverse"] | Mux(beat["by_digit"], index, 0))
            ),
            write.addr.eq(self.write.at),
            write.data.eq(self.write.data),
            write.en.eq(self.write.lanes),
        ]
        return first.data, second.data, constant.data

    def _add(
        self, m: Module, x: Value, y: Value, constant: Value
    ) -> tuple[Value, dict[Verdict, Value]]:
        """x and y in one cycle, and the constant in the next. Return that word, and verdicts."""
        beat, begins = self._beat, self._beat["begins"]
        total, carry = Signal(WORD_BITS, reset_less=True), Signal(reset_less=True)
        if any(isinstance(each, f.Residue | f.Product | f.IsBelow) for each in self._functions):
            y = y ^ beat["subtracts"].replicate(WORD_BITS)
            with_carries = _sum(x, y, Mux(begins, beat["subtracts"], carry))
            m.d.sync += Cat(total, carry).eq(Mux(beat["carryless"], x ^ y, with_carries))
        else:
            m.d.sync += total.eq(x ^ y)

        corrected, second = Signal(WORD_BITS, reset_less=True), Signal(reset_less=True)
        corrects = named(m, "corrects", beat["corrects"] & (~beat["if_flag"] | self.flag))
        term = Mux(corrects, constant ^ beat["lowers"].replicate(WORD_BITS), 0)
        began, nonzero, odd = delay(m, begins, "began"), Signal(), Signal()
        kept = Mux(beat["masks"], total & constant, total) if "masks" in beat else total
        m.d.sync += [
            Cat(corrected, second).eq(
                _sum(kept, term, Mux(began, corrects & beat["lowers"], second))
            ),
            nonzero.eq(nonzero & ~began | total.any()),
            odd.eq(odd & ~began ^ (total & constant).xor()),
        ]
        with m.If(self.wipe):
            m.d.sync += [carry.eq(0), second.eq(0), nonzero.eq(0), odd.eq(0)]
        first = delay(m, carry, "first_carry")
        return corrected, {
            Verdict.OVERFLOWS: first | second,
            Verdict.BORROWS: ~first,
            Verdict.IS_ZERO: ~nonzero,
            Verdict.IN_RANGE: nonzero & ~second,
            Verdict.IS_ODD: odd,
        }

    def _write(self, m: Module, word: Value) -> None:
        beat, write, outside = self._beat, self.write, self.window.write
        wiped = Signal(write.at.shape().size)
        m.d.sync += wiped.eq(Mux(self.wipe, wiped + 1, 0))
        own = Signal(write.at.shape())
        writes = beat["writes"] & (self.stores | ~beat["out_is_destination"])
        m.d.comb += [
            own.word.eq(beat["out_word"]),
            own.row.eq(
                self._row("out", destination=self.destination, argument=self._mode.argument)
            ),
            write.at.eq(Mux(self.window.reads, outside.at, own.as_value() | wiped)),
            write.data.eq(Mux(self.window.reads, outside.data, Mux(self.wipe, 0, word))),
            write.lanes.eq(outside.lanes | (writes | self.wipe).replicate(4)),
        ]

    def _read_scalar(self, m: Module, x: Value) -> tuple[Value, Value, Value]:
        """Which word has the next bit; that bit, three cycles after; and the latest digit."""
        beat, bits = self._beat, self._context.scalar_bits
        recodings = [each.recoding for each in self._functions if isinstance(each, f.NextDigit)]
        teeth, spacing = (recodings[0].size, len(recodings[0].digits)) if recodings else (1, 0)
        # A position below 0, like one above the scalar, gives a zero.
        count, at = (
            Signal(range(2 * (bits + 16)), name=n, reset_less=True) for n in ("count", "at")
        )
        with m.If(beat["seeks_bit"] | beat["seeks_digit"]):
            m.d.sync += [
                at.eq(Mux(beat["seeks_digit"], spacing, bits) + ~count),
                count.eq(count + 1),
            ]
        with m.Elif(beat["reads_bit"] & bool(recodings)):
            m.d.sync += at.eq(at + spacing)
        low = index_width(WORD_BITS)
        picked = x.bit_select(delay(m, at[:low], "position", 2), 1)
        bit = delay(m, picked & delay(m, at < bits, "is_within", 2), "bit")
        digit = Signal(teeth)
        with m.If(beat["takes_tooth"]):
            m.d.sync += digit.eq(Cat(digit[1:], bit))
        with m.If(beat["rewinds"] | self.wipe):
            m.d.sync += [count.eq(0), digit.eq(0)]
        with m.If(self.wipe):
            m.d.sync += at.eq(0)
        return at[low:], bit, digit

    def _aside(self, m: Module, digit: Value) -> Value:
        asides, flags = [each for each in self._functions if isinstance(each, ASIDES)], []
        number = self._mode.argument[: index_width(len(asides))]
        for i, function in enumerate(asides):
            if isinstance(function, f.ExponentBit):
                m.submodules[f"exponent_{i}"] = reader = ExponentReader(function.exponent)
                moves_on = (self._beat["verdict"] == Verdict.ASIDE) & (number == i)
                m.d.comb += reader.start.eq(delay(m, moves_on, "moves_on"))
                m.d.comb += reader.begin.eq(self.wipe | self._beat["rewinds"])
                flags.append(delay(m, reader.flag, "exponent_bit"))
            elif isinstance(function, f.IsAmong):
                requests = self._context.truth_table(function.requests)
                flags.append(delay(m, is_in_set(self.asked, requests), "is_among"))
            else:
                flags.append(~digit[-1])
        return mux_tree(number, flags) if flags else Const(0)


def _sum(a: Value, b: Value, carry: Value) -> Value:
    """With the carry in a bit below them, which keeps it to one chain."""
    return (Cat(carry, a) + Cat(carry, b))[1:]
