"""A pipelined tree of adders."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value

from .logic import delay, named
from .tree_shape import LEVELS_IN_A_STAGE, Span, rows


class Addend(NamedTuple):
    """A word, signed or not, times ``sign`` * 2^``shift``."""

    word: Value
    shift: int = 0
    sign: int = 1

    @property
    def span(self) -> Span:
        return Span(self.shift, self.shift + len(self.word))


def add_up(
    m: Module,
    name: str,
    terms: Iterable[Addend],
    width: int,
    registers: int,
    *,
    halves: bool = False,
) -> Value:
    """The sum as a signed word of ``width`` bits, ``registers`` cycles later.

    With ``halves``, no carry chain is much over half as long, and the last cycle joins the two.
    """
    words, constant = _unsigned(terms)
    words.append(Addend(Const(constant % (1 << width), width)))
    if not halves:
        return _tree(m, name, _clip(words, 0, width), width, registers).as_signed()
    middle, spare = width // 2, len(words).bit_length()
    low = _tree(m, f"{name}_low", _clip(words, 0, middle), middle + spare, registers - 1)
    high = _tree(m, f"{name}_high", _clip(words, middle, width), width - middle, registers - 1)
    return delay(m, Cat(low[:middle], high + low[middle:])[:width], name).as_signed()


def plus(a: Value, b: Value, width: int, subtract: Value | None = None) -> Value:
    """a + b or a - b, cut to ``width`` bits, in a form that lets logic on b share the adder's LUTs.

    One operand has to reach the carry chain unchanged. Synthesis picks either in an addition, but
    the first in a subtraction. Nor does it merge these into carry-save form, which is larger.
    """

    def wide(word: Value) -> Value:
        fill = word[-1] if word.shape().signed else Const(0, 1)
        return Cat(Const(0, 1), word, fill.replicate(max(width - len(word), 0)))[: width + 1]

    subtrahend = ~wide(b) if subtract is None else Mux(subtract, wide(b), ~wide(b))
    return (wide(a) - subtrahend)[1 : width + 1]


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


def _clip(words: Iterable[Addend], start: int, stop: int) -> list[Addend]:
    """What lies within these bits, moved down to bit 0."""
    return [
        Addend(word[max(start - shift, 0) : stop - shift], max(shift - start, 0))
        for word, shift, _ in words
        if shift < stop and shift + len(word) > start
    ]


def _join(words: Sequence[Addend]) -> Addend:
    """Words that do not overlap, lowest first, as one."""
    parts, end = [], words[0].shift
    for term in words:
        parts += [Const(0, term.shift - end), term.word]
        end = term.span.stop
    return Addend(Cat(part for part in parts if len(part)), words[0].shift)


def _tree(m: Module, name: str, words: list[Addend], width: int, registers: int) -> Value:
    addends = [_join([words[i] for i in row]) for row in rows([word.span for word in words])]
    level = 0
    while len(addends) > 1:
        level += 1
        addends.sort(key=lambda term: sum(term.span))  # Neighbours make the shortest adders.
        pairs = [addends[i : i + 2] for i in range(0, len(addends), 2)]
        # The built-in simulator reruns a whole module when any signal that it reads changes.
        m.submodules[f"{name}_level_{level}"] = block = Module()
        addends = [_add(block, f"sum_{i}", pair, width) for i, pair in enumerate(pairs)]
        if level % LEVELS_IN_A_STAGE == 0:
            registers -= 1
            addends = [
                Addend(delay(block, word, f"sum_{i}"), shift)
                for i, (word, shift, _) in enumerate(addends)
            ]
    total = Signal(width, name=name)
    m.d.comb += total.eq(addends[0].word.shift_left(addends[0].shift))
    return delay(m, total, name, registers)


def _add(m: Module, name: str, pair: Sequence[Addend], width: int) -> Addend:
    if len(pair) == 1:
        return pair[0]
    low, high = sorted(pair, key=lambda term: term.shift)
    gap = high.shift - low.shift
    if gap >= len(low.word):
        return _join([low, high])
    size = min(max(len(low.word) - gap, len(high.word)) + 1, width - high.shift)
    total = named(m, name, plus(low.word[gap:], high.word, size))
    return Addend(Cat(low.word[:gap], total) if gap else total, low.shift)
