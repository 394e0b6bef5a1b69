"""The compression function of FIPS 180-4, sections 6.2.2 and 6.4.2, at a round in each cycle."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ...model.sha2 import Sha2, Shifts
from ...rtl.logic import bytes_of, delay, mux_tree, named
from ...rtl.targets import ROM_IN_LOGIC
from .blocks import block_signature
from .streams import BYTES

_LEAD = 2  # the cycles by which the count of steps leads a block's own cycles


class Compressor(wiring.Component):
    """Takes a block in ``rounds`` + 7 cycles, and gives the digest after a message's last.

    A round's new e is d + T1, and its new a is T1 + T2: sums of six and seven terms. Here a is
    made two cycles after e, with T1 as e - d, so that no cycle adds more than three:

        e' = (d + h + K + W) + S1(e) + Ch(e, f, g)
        a' = (e' - d) + S0(a) + Maj(a, b, c)

    The bracketed terms are registers. The four words on each side are a shift register, so the
    chaining value is shifted in through those two registers, and added as it is shifted out.
    Between blocks zeros are shifted in, so nothing stays but the chaining value.

    Hashes with the same word differ only in where they start and in their digests' length. Among
    several, ``variant`` chooses. It has to hold from before a message's first block to its digest.
    """

    def __init__(self, *variants: Sha2) -> None:
        self._sha, self._variants = variants[0], variants
        super().__init__({"i": In(block_signature(self._sha)), "o": Out(BYTES), "variant": In(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        sha, rounds = self._sha, self._sha.rounds
        step, finishing, fresh = Signal(range(rounds + 7)), Signal(), Signal(init=1)
        with m.If(step.any()):
            m.d.sync += step.eq(Mux(step == rounds + 6, 0, step + 1))
        with m.Elif(self.i.valid & ~finishing):
            m.d.sync += [step.eq(1), finishing.eq(self.i.last)]

        def during(name: str, first: int, last: int) -> Signal:
            """High in these cycles of a block."""
            register = Signal(name=name)
            m.d.sync += register.eq(step.matches(*range(first + _LEAD - 1, last + _LEAD)))
            return register

        phases = Cat(
            during("loads", 0, 3),
            during("runs", 4, rounds + 3),
            during("adds", rounds + 2, rounds + 5),
        )
        between, lagging = Signal(3), Signal(3)
        m.d.sync += [between.eq(phases), lagging.eq(between)]

        def side(name: str, phases: Value, term: Value, mix: Value, word: Signal) -> list[Signal]:
            """Drive a or e with ``term`` of the cycle before, plus ``mix``. Return its chain."""
            (loads, runs, adds), chain = phases, self._words(f"chain_{name}", 4)
            early = Signal(sha.word_bits, name=f"early_{name}", reset_less=True)
            m.d.sync += [
                early.eq(Mux(runs, term, Mux(loads, chain[-1], 0))),
                word.eq(early + Mux(delay(m, runs, f"mixes_{name}"), mix, 0)),
            ]
            with m.If(loads | adds):
                _shift(m, chain, chain[-1] + Mux(adds, word, 0))
            return chain

        m.d.comb += self.i.read.eq(during("reads", 1, 16))
        scheduled = self._schedule(m, during("takes", 2, 17), during("expands", 18, rounds + 1))
        keyed = Signal(sha.word_bits, reset_less=True)
        m.d.sync += keyed.eq(scheduled + self._constant(m, step))

        (a, b, c), (e, f, g) = self._words("abc", 3), self._words("efg", 3)
        m.d.sync += [b.eq(a), c.eq(b), f.eq(e), g.eq(f)]
        chain = [
            *side("a", lagging, e - c, _sum(a, sha.sums[0]) + (a & b | c & (a | b)), a),
            *side("e", phases, a + g + keyed, _sum(e, sha.sums[1]) + (e & f | ~e & g), e),
        ]
        with m.If(fresh):
            for word, *firsts in zip(chain, *(v.initial for v in self._variants), strict=True):
                m.d.sync += word.eq(self._chosen(firsts))

        ending = Signal(3)  # The last sum is made three cycles after the count of steps has ended.
        m.d.sync += ending.eq(Cat(finishing & (step == rounds + 6), ending))
        shown = self._show(m, chain, ending[-1])
        m.d.sync += fresh.eq(shown | fresh & ~self.i.valid)
        with m.If(shown):
            m.d.sync += finishing.eq(0)
        return m

    def _chosen(self, values: Sequence[int]) -> Value:
        return mux_tree(self.variant, list(map(Const, values)))

    def _words(self, name: str, count: int) -> list[Signal]:
        bits = self._sha.word_bits
        return [Signal(bits, name=f"{name}_{i}", reset_less=True) for i in range(count)]

    def _schedule(self, m: Module, takes: Value, expands: Value) -> Value:
        """W, from cycle 3 on. Its four terms are added in three cycles, the oldest first."""
        w, (oldest, older, newest) = self._words("w", 13), self._words("partial", 3)
        m.d.sync += [
            oldest.eq(w[12] + _sigma(w[11], self._sha.sigmas[0])),
            older.eq(oldest + w[4]),
            newest.eq(older + _sigma(w[0], self._sha.sigmas[1])),
        ]
        _shift(m, w, Mux(takes, self.i.word, Mux(expands, newest, 0)))
        return w[0]

    def _constant(self, m: Module, step: Value) -> Value:
        """The round's constant K, from a table."""
        constants = self._sha.constants
        table = [0] * (1 << (len(constants) - 1).bit_length())
        for number, constant in enumerate(constants, start=_LEAD + 2):
            table[number % len(table)] = constant
        m.submodules.constants = rom = memory.Memory(
            shape=self._sha.word_bits, depth=len(table), init=table, attrs=ROM_IN_LOGIC
        )
        # Given a port with no register, Yosys moves the counter's into it, and so behind the ROM.
        read = rom.read_port()
        m.d.comb += read.addr.eq(step)
        return read.data

    def _show(self, m: Module, chain: Sequence[Value], complete: Value) -> Value:
        """Give the digest, after ``complete``. Return when its last byte leaves the chain."""
        sizes = [each.digest_bytes for each in self._variants]
        o, digest = self.o, bytes_of(Cat(reversed(chain)))[::-1][: max(sizes)]
        index, showing = Signal(range(len(digest))), Signal()
        advances, is_last = ~o.valid | o.ready, index == self._chosen([n - 1 for n in sizes])
        with m.If(advances):
            m.d.sync += [o.valid.eq(showing), o.p.last.eq(is_last)]
            m.d.sync += o.p.byte.eq(Mux(showing, mux_tree(index, digest), 0))
            with m.If(showing):
                m.d.sync += [index.eq(Mux(is_last, 0, index + 1)), showing.eq(~is_last)]
        with m.If(complete):
            m.d.sync += showing.eq(1)
        return named(m, "shown", advances & showing & is_last)


def _shift(m: Module, words: Sequence[Signal], entering: Value) -> None:
    m.d.sync += [later.eq(earlier) for earlier, later in pairwise([entering, *words])]


def _sum(word: Value, shifts: Shifts) -> Value:
    first, second, third = map(word.rotate_right, shifts)
    return first ^ second ^ third


def _sigma(word: Value, shifts: Shifts) -> Value:
    first, second, third = shifts
    return word.rotate_right(first) ^ word.rotate_right(second) ^ word.shift_right(third)
