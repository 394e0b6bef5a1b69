"""Pipelined sums, in which no carry chain is longer than a limb.

The words are cut at the limbs' edges, and each limb has a tree of adders to itself. Each adder is a
bit wider than its operands, so none can overflow. The limbs' totals overlap by those few bits: that
is the *redundant* form of the sum. To leave it, each limb takes the overlap of the one below, and
then passes on one carry at most. Those are found by looking ahead, so all limbs add at once.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from amaranth import Cat, Const, Module, Signal, Value

from .logic import delay, named
from .tree_shape import CARRY_STAGES, Span, limbs, rows


class Addend(NamedTuple):
    """A word, signed or not, times ``sign`` * 2^``shift``."""

    word: Value
    shift: int = 0
    sign: int = 1

    @property
    def span(self) -> Span:
        return Span(self.shift, self.shift + len(self.word))


def plus(
    a: Value, b: Value, width: int, carry: Value | None = None, *, folds: bool = True
) -> Value:
    """a + b + carry, cut to ``width`` bits. If it ``folds``, logic on b can share the adder's LUTs.

    One operand has to reach the carry chain unchanged. Synthesis picks either in an addition, but
    the first in a subtraction. For that, the ECP5 spends a LUT on inverting each bit of b and the
    carry, even if they come straight from registers.
    """

    def wide(word: Value, below: Value | None) -> Value:
        fill = word[-1] if word.shape().signed else Const(0, 1)
        below = Const(0, 1) if below is None else below
        return Cat(below, word, fill.replicate(max(width - len(word), 0)))[: width + 1]

    if not folds:
        return (wide(a, Const(1, 1)) + wide(b, carry))[1 : width + 1]
    return (wide(a, None) - ~wide(b, carry))[1 : width + 1]


def add_up(
    m: Module,
    name: str,
    terms: Iterable[Addend],
    width: int,
    latency: int,
    limb_bits: int,
    target: str,
    constant: int = 0,
) -> Value:
    """The sum as a signed word of ``width`` bits. ``sum_latency`` gives the least ``latency``."""
    words, correction = _unsigned(terms)
    words += _constant((constant + correction) % (1 << width))
    spans, tree = limbs(width, limb_bits), _Tree(m, name, width)
    totals = tree.add(words, spans)
    if len(spans) == 1:
        return tree.finish(totals, latency)[0].as_signed()
    return _settled(m, name, tree, totals, spans, latency, target)


def carry_limbs(
    m: Module, name: str, totals: Sequence[Value], spans: Sequence[Span], latency: int, target: str
) -> Value:
    """A signed word from its redundant form: a positive total for each of its limbs."""
    return _settled(m, name, _Tree(m, name, spans[-1].stop), totals, spans, latency, target)


def _settled(
    m: Module,
    name: str,
    tree: "_Tree",
    totals: Sequence[Value],
    spans: Sequence[Span],
    latency: int,
    target: str,
) -> Value:
    # Only in a miniature can an overlap reach beyond the next limb.
    while any(own.start + len(totals[i]) > up.stop for i, (own, up) in enumerate(pairwise(spans))):
        totals = tree.add(list(map(Addend, totals, (span.start for span in spans))), spans)
    totals = tree.finish(totals, latency - CARRY_STAGES)
    return _carried(m, name, totals, spans, target).as_signed()


def add_two(
    m: Module,
    name: str,
    a: Value,
    b: Value,
    width: int,
    limb_bits: int,
    target: str,
    carry: Value | None = None,
) -> Value:
    """a + b + carry as a signed word of ``width`` bits, after the ``sum_latency`` of two."""
    words = [Signal(width, name=f"{name}_{letter}") for letter in "ab"]
    m.d.comb += [words[0].eq(a), words[1].eq(b)]
    spans, totals = limbs(width, limb_bits), []
    for span in spans:
        left, right = (word[span.start : span.stop] for word in words)
        total = plus(left, right, span.bits + (span.stop < width), None if span.start else carry)
        totals.append(delay(m, total, f"{name}_{span.start}"))
    return (_carried(m, name, totals, spans, target) if len(spans) > 1 else totals[0]).as_signed()


def add_at_once(m: Module, name: str, words: Sequence[Addend], width: int) -> Value:
    """The sum of a few short positive words, with no register."""
    total, *others = _rows_within(words, Span(0, width))
    for i, other in enumerate(others):
        total = _add(m, f"{name}_sum_{i}", [total, other], width)
    return total.word.shift_left(total.shift)


def add_redundantly(
    m: Module, name: str, terms: Iterable[Addend], bias: int, spans: Sequence[Span], latency: int
) -> list[Value]:
    """Each limb's total. Together they are the sum plus a ``bias`` that keeps them all positive."""
    words, constant = _unsigned(terms)
    assert 0 <= constant + bias < 1 << spans[-1].stop
    tree = _Tree(m, name, width=None)
    return tree.finish(tree.add(words + _constant(constant + bias), spans), latency)


def _carried(
    m: Module, name: str, totals: Sequence[Value], spans: Sequence[Span], target: str
) -> Value:
    """Join limbs that each overlap no more than the next, in ``CARRY_STAGES``."""
    m.submodules[f"{name}_carries"] = block = Module()
    sums: list[tuple[Value, Value]] = []
    makes: list[Value] = []  # whether a limb carries by itself
    may: list[Value] = []  # and whether it carries if it takes a carry
    for i, (below, span) in enumerate(pairwise(spans), 1):
        own, overlap = totals[i][: span.bits], totals[i - 1][below.bits :]
        overlap = overlap if len(overlap) else Const(0, 1)
        sums.append((delay(block, own, f"limb_{i}"), delay(block, overlap, f"overlap_{i}")))
        if span != spans[-1]:
            low, full = own[: len(overlap)] + overlap, own[len(overlap) :].all()
            makes.append(delay(block, full & low[-1], f"makes_{i}"))
            # `_look_ahead` needs `may` to hold wherever `makes` does, unless it uses gates.
            passes = low[:-1].all()
            passes = passes if target == "xc7" else low[-1] | passes
            may.append(delay(block, full & passes, f"may_{i}"))

    parts = [delay(block, totals[0][: spans[0].bits], "limb_0")]
    carries = [Const(0, 1), *_look_ahead(block, makes, may, target)]
    for (limb, overlap), carry in zip(sums, carries, strict=True):
        parts.append(plus(limb, overlap, len(limb), carry))
    return delay(block, Cat(parts), name)


def _look_ahead(
    m: Module, makes: Sequence[Value], may: Sequence[Value], target: str
) -> list[Value]:
    """Whether each limb carries.

    Gates take the fewest LUTs. But in LUT4s they become a long chain, which zigzags between the
    limbs across the whole chip. So elsewhere than on Xilinx, one short addition has a column for
    each limb: 1 + 1 if it makes a carry, as it then also may, and 1 + 0 if it would pass one on.
    Above each is a further 1 + 0, whose sum is the inverse of the carry.
    """
    if not makes:
        return []
    if target == "xc7":
        carries = [makes[0]]
        for made, might in zip(makes[1:], may[1:], strict=True):
            carries.append(made | might & carries[-1])
        return carries
    left, right = Cat(Cat(bit, 1) for bit in may), Cat(Cat(bit, 0) for bit in makes)
    return list(~named(m, "ahead", left + right)[1::2])


class _Tree:
    """Levels of adders, with registers after the odd ones. Bits from ``width`` up are dropped."""

    def __init__(self, m: Module, name: str, width: int | None) -> None:
        self._m, self._name, self._width = m, name, width
        self._levels = 0

    def add(self, words: Sequence[Addend], spans: Sequence[Span]) -> list[Value]:
        """For each limb, the total of what the words have within it."""
        columns = [_rows_within(words, span) for span in spans]
        while any(len(column) > 1 for column in columns):
            self._levels += 1
            # The built-in simulator reruns a whole module when any signal that it reads changes.
            self._m.submodules[f"{self._name}_level_{self._levels}"] = block = Module()
            columns = [
                self._halve(block, column, span)
                for column, span in zip(columns, spans, strict=True)
            ]
        totals = []
        for column, span in zip(columns, spans, strict=True):
            (total,) = column or [Addend(Const(0, 1))]
            totals.append(Signal(max(total.span.stop, span.bits), name=f"{self._name}_total"))
            self._m.d.comb += totals[-1].eq(total.word.shift_left(total.shift))
        return totals

    def finish(self, totals: Sequence[Value], latency: int) -> list[Value]:
        """The totals, with as many more registers as make up this latency."""
        spare = latency - (self._levels + 1) // 2
        assert spare >= 0
        return [delay(self._m, total, f"{self._name}_{i}", spare) for i, total in enumerate(totals)]

    def _halve(self, block: Module, column: list[Addend], span: Span) -> list[Addend]:
        room = None if self._width is None else self._width - span.start
        column = sorted(column, key=lambda term: sum(term.span))  # Neighbours make short adders.
        sums = []
        for i in range(0, len(column), 2):
            name = f"sum_{span.start}_{i // 2}"
            word, shift, _ = _add(block, name, column[i : i + 2], room)
            sums.append(Addend(delay(block, word, name, self._levels % 2), shift))
        return sums


def _unsigned(terms: Iterable[Addend]) -> tuple[list[Addend], int]:
    """Positive words with no sign to extend, and a constant that makes up the difference."""
    words, constant = [], 0
    for word, shift, sign in terms:
        top = 1 << len(word) - 1
        flips = top * word.shape().signed
        if sign < 0:
            flips ^= 2 * top - 1
        constant -= flips << shift
        words.append(Addend(word.as_unsigned() ^ flips if flips else word, shift))
    return words, constant


def _constant(value: int) -> list[Addend]:
    """A constant as addends: none if it is 0, and none in the limbs below its lowest 1."""
    shift = (value & -value).bit_length() - 1
    return [Addend(Const(value >> shift), shift)] if value else []


def _rows_within(words: Iterable[Addend], span: Span) -> list[Addend]:
    """What lies within these bits, moved down to bit 0, as the fewest addends."""
    start, stop = span
    clipped = [
        Addend(word[max(start - shift, 0) : stop - shift], max(shift - start, 0))
        for word, shift, _ in words
        if shift < stop and shift + len(word) > start
    ]
    return [_join([clipped[i] for i in row]) for row in rows([word.span for word in clipped])]


def _join(words: Sequence[Addend]) -> Addend:
    """Words that do not overlap, lowest first, as one."""
    parts, end = [], words[0].shift
    for term in words:
        parts += [Const(0, term.shift - end), term.word]
        end = term.span.stop
    return Addend(Cat(part for part in parts if len(part)), words[0].shift)


def _add(m: Module, name: str, pair: Sequence[Addend], width: int | None) -> Addend:
    if len(pair) == 1:
        return pair[0]
    low, high = sorted(pair, key=lambda term: term.shift)
    gap = high.shift - low.shift
    if gap >= len(low.word):
        return _join([low, high])
    size = max(len(low.word) - gap, len(high.word)) + 1
    size = size if width is None else min(size, width - high.shift)
    a, b = low.word[gap:], high.word
    # With its lowest bit apart, synthesis cannot merge the sum into a larger, carry-save one.
    total = named(m, name, Cat(a[0] ^ b[0], (a + b)[1:size]))
    return Addend(Cat(low.word[:gap], total) if gap else total, low.shift)
