"""An integer product by Karatsuba's method. ``KaratsubaShape`` has the terms.

Every sum is as wide as Amaranth makes it, which is wide enough for any operands of their shapes.
So up to the last carries, nothing is cut short, and nothing can overflow.
"""

from collections.abc import Sequence
from itertools import product

from amaranth import Cat, Const, Module, Mux, Signal, Value

from .adder_tree import Addend, carry_limbs
from .dsp import block_product
from .karatsuba_shape import JOINING_STAGES, KaratsubaShape
from .logic import delay, held
from .tiling import BLOCK_STAGES
from .tree_shape import Span

Digits = Sequence[Value]
"""A polynomial in 2^``digit_bits``, lowest first."""


def karatsuba_product(
    m: Module, shape: KaratsubaShape, target: str, start: Value, a: Value, b: Value
) -> tuple[Value, int]:
    """a * b plus a positive bias, as a signed word of ``shape.product_bits``; and that bias."""
    size, count = shape.digit_bits, 1 << shape.levels
    operands = []
    for name, word in (("a", a), ("b", b)):
        wide = Signal(size * count + 1, name=f"{name}_wide")
        m.d.comb += wide.eq(word.as_signed())
        digits = [wide[i * size : (i + 1) * size] for i in range(count - 1)]
        digits.append(wide[-size - 1 :].as_signed())
        operands.append(digits if shape.in_turns else _later(m, name, digits))
    *lower, top = _Builder(shape, target).product(m, start, operands[0], operands[1], level=0)

    # Inverting a sign bit adds a power of two, and leaves a positive word.
    signs = [word.shape().signed << len(word) - 1 for word in lower]
    assert max(map(len, lower)) <= size + shape.overlap_bits
    totals = [word.as_unsigned() ^ sign for word, sign in zip(lower, signs, strict=True)]
    spans = [Span(i * size, (i + 1) * size) for i in range(len(lower))]
    spans.append(Span(spans[-1].stop, shape.product_bits))
    totals.append(Signal(spans[-1].bits, name="top_digit"))
    m.d.comb += totals[-1].eq(top)
    whole = carry_limbs(m, "product", totals, spans, shape.carrying, target)
    return whole, sum(sign << i * size for i, sign in enumerate(signs))


class _Builder:
    """Each level is a module, as the built-in simulator reruns a whole one at every change."""

    def __init__(self, shape: KaratsubaShape, target: str) -> None:
        self._shape, self._target = shape, target

    def product(self, m: Module, start: Value, a: Digits, b: Digits, level: int) -> Digits:
        """Twice as many digits as each operand has."""
        if level == self._shape.levels:
            return self._leaf(m, *a, *b)
        thirds = self._in_turns if level < self._shape.in_turns else self._side_by_side
        return _joined(m, *thirds(m, start, a, b, level))

    def _side_by_side(
        self, m: Module, start: Value, a: Digits, b: Digits, level: int
    ) -> list[Digits]:
        """The products of the lower halves, of the halves' sums, and of the upper halves."""
        products = []
        for name, left, right in zip(("low", "both", "high"), _parts(a), _parts(b), strict=True):
            m.submodules[name] = inner = Module()
            operands = _later(m, f"{name}_a", left), _later(m, f"{name}_b", right)
            products.append(self.product(inner, start, *operands, level + 1))
        return products

    def _in_turns(self, m: Module, start: Value, a: Digits, b: Digits, level: int) -> list[Digits]:
        """A level's three products, made in turns, and given together as the last is ready."""
        gap = 3 ** (self._shape.in_turns - level - 1)
        second = delay(m, start, "second", gap)
        turns = start, second, delay(m, second, "third", gap)
        operands = _turns(m, "a", a, *turns), _turns(m, "b", b, *turns)
        m.submodules.each = inner = Module()
        begins = delay(m, Cat(turns).any(), "begins", 2)
        high = self.product(inner, begins, *operands, level + 1)
        both = _later(m, "both", high, gap)
        return [_later(m, "low", both, gap), both, high]

    def _leaf(self, m: Module, a: Value, b: Value) -> Digits:
        shape, size = self._shape, self._shape.digit_bits
        assert max(len(word) - word.shape().signed for word in (a, b)) <= shape.leaf_bits
        first, second = map(_cut, (a, b), shape.factors(self._target))
        blocks = _diagonals if shape.has_square_blocks(self._target) else _chains
        rows, cycles = blocks(m, first, second, self._target)
        lower = [Addend(word[: size - shift], shift) for word, shift, _ in rows if shift < size]
        upper = [
            Addend(word.shift_right(max(size - shift, 0)), max(shift - size, 0))
            for word, shift, _ in rows
            if shift + len(word) > size or word.shape().signed
        ]
        left = shape.leaf_latency - cycles
        return [
            _summed(m, name, terms, left) for name, terms in (("lower", lower), ("upper", upper))
        ]


def _parts(digits: Digits) -> tuple[Digits, Digits, Digits]:
    low, high = digits[: len(digits) // 2], digits[len(digits) // 2 :]
    return low, [x + y for x, y in zip(low, high, strict=True)], high


def _turns(
    m: Module, name: str, digits: Digits, first: Value, second: Value, third: Value
) -> Digits:
    """The lower half, the sum and the upper half, each two cycles after its strobe.

    It is always a sum of two registers, whose own enables and resets do the choosing.
    """
    sums, (low, _, high) = [], _parts(digits)
    for i, (x, y) in enumerate(zip(low, high, strict=True)):
        waiting = held(m, f"{name}_waiting_{i}", y, first)
        left = held(m, f"{name}_left_{i}", Mux(third, 0, x), first | third)
        right = held(m, f"{name}_right_{i}", Mux(first, 0, waiting), first | second)
        sums.append(_as(x, left) + _as(y, right))
    return _later(m, name, sums)


def _as(like: Value, word: Value) -> Value:
    bits = word[: len(like)]
    return bits.as_signed() if like.shape().signed else bits


def _joined(m: Module, low: Digits, both: Digits, high: Digits) -> Digits:
    """low + (both - low - high) x + high x^2, in five subtractions of half their length.

    This is the refined form in Bernstein, "Batch binary Edwards" (CRYPTO 2009), section 2.
    """
    half = len(low) // 2

    def step(name: str, a: Digits, sign: int, b: Digits) -> Digits:
        return _later(m, name, [x + y if sign > 0 else x - y for x, y in zip(a, b, strict=True)])

    shared = step("shared", low[half:], -1, high[:half])
    lower = step("lower", both[:half], -1, low[:half])
    upper = step("upper", both[half:], -1, high[half:])
    return [
        *_later(m, "lowest", low[:half], JOINING_STAGES),
        *step("second", lower, 1, shared),
        *step("third", upper, -1, shared),
        *_later(m, "highest", high[half:], JOINING_STAGES),
    ]


def _cut(word: Value, spans: Sequence[Span]) -> list[Addend]:
    """A factor's parts. The highest has its sign, if it has one."""
    *lower, top = (span for span in spans if span.start < len(word))
    parts = [Addend(word[span.start : span.stop], span.start) for span in lower]
    return [*parts, Addend(word.shift_right(top.start), top.start)]


def _chains(
    m: Module, first: Sequence[Addend], second: Sequence[Addend], target: str
) -> tuple[list[Addend], int]:
    """A row for each part of the second factor, and their latency.

    Each block adds the upper bits of the one before, a cycle later. Synthesis puts that into the
    adder which Xilinx's blocks have.
    """
    rows, lasts = [], len(first) - 1
    lefts = [_later(m, f"a_{i}", [part.word], i)[0] for i, part in enumerate(first)]
    for word, shift, _ in second:
        done, total = [], Const(0)
        for i, (left, part) in enumerate(zip(lefts, first, strict=True)):
            name = f"tile_{part.shift}_{shift}"
            tile = block_product(m, name, left, word, target, padded=False)
            if i:
                step = part.shift - first[i - 1].shift
                done += _later(m, f"{name}_done", [total[:step]], lasts - i + 1)
                tile += total.shift_right(step)
            (total,), (word,) = _later(m, f"{name}_sum", [tile]), _later(m, f"{name}_b", [word])
        rows.append(Addend(_stacked([*done, total]), shift))
    return rows, BLOCK_STAGES + len(first)


def _diagonals(
    m: Module, first: Sequence[Addend], second: Sequence[Addend], target: str
) -> tuple[list[Addend], int]:
    """A leaf's rows from square blocks, and their latency. A diagonal's products do not overlap."""
    diagonals: dict[int, list[Addend]] = {}
    for left, right in product(first, second):
        name = f"tile_{left.shift}_{right.shift}"
        tile = block_product(m, name, left.word, right.word, target, padded=False)
        tiles = diagonals.setdefault(left.shift - right.shift, [])
        tiles.append(Addend(_later(m, name, [tile])[0], left.shift + right.shift))
    rows = (
        Addend(_stacked([t.word for t in tiles]), tiles[0].shift) for tiles in diagonals.values()
    )
    return list(rows), BLOCK_STAGES + 1


def _summed(m: Module, name: str, terms: Sequence[Addend], cycles: int) -> Value:
    """The sum of shifted words after so many cycles, with a level of adders in each."""
    terms = sorted(terms, key=lambda term: term.shift) or [Addend(Const(0, 1))]
    for cycle in range(cycles):
        sums = [_sum(*terms[i : i + 2]) for i in range(0, len(terms), 2)]
        words = _later(m, f"{name}_{cycle}", [term.word for term in sums])
        terms = [Addend(word, term.shift) for word, term in zip(words, sums, strict=True)]
    ((word, shift, _),) = terms
    return word.shift_left(shift)


def _sum(low: Addend, high: Addend | None = None) -> Addend:
    """Below the higher word, there is nothing to add."""
    if high is None:
        return low
    gap = min(high.shift - low.shift, len(low.word) - 1)
    total = low.word.shift_right(gap) + high.word.shift_left(high.shift - low.shift - gap)
    return Addend(_stacked([low.word[:gap], total]), low.shift)


def _stacked(words: Sequence[Value]) -> Value:
    """Words side by side, lowest first, with the sign of the last."""
    whole = Cat(word for word in words if len(word))
    return whole.as_signed() if words[-1].shape().signed else whole


def _later(m: Module, name: str, words: Sequence[Value], cycles: int = 1) -> list[Value]:
    """``delay`` for each word, which keeps its sign."""
    return [_as(word, delay(m, word, f"{name}_{i}", cycles)) for i, word in enumerate(words)]
