"""An integer product on DSP blocks."""

from itertools import product

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed

from .adder_tree import Addend, add_up, plus
from .logic import delay, held, mux_tree, named
from .tiling import Tiling
from .tree_shape import Span


def multiply(
    parent: Module, name: str, tiling: Tiling, target: str, start: Value, a: Value, b: Value
) -> Value:
    """a * b, in the one cycle that is ``tiling.latency`` after ``start``.

    The operands are needed only with ``start``, which may come again ``tiling.segments`` later.
    """
    parent.submodules[name] = m = Module()
    constant = isinstance(a, Const) or isinstance(b, Const)
    size, count = tiling.segment_bits, tiling.segments
    # b keeps its own width. Yosys 0.69 loses the sign of a product whose register holds copies of
    # it, when it moves that register into the DSP block.
    a, b = _widened(m, "a", a, size * count), b if isinstance(b, Const) else named(m, "b", b)
    if count == 1:
        segment, b = held(m, "a", a), held(m, "b", b)
    else:
        b = held(m, "b", b, start)
        parts = [a[:size], *segments(held(m, "a", a, start), size)[1:]]
        following = Signal(range(count), reset_less=True)
        index = named(m, "index", Mux(start, 0, following))
        m.d.sync += following.eq(index + 1)
        segment = delay(m, mux_tree(index, parts), "segment")

    m.submodules.tiles = tiles = Module()
    terms = []
    for i, j in product(*tiling.limbs(target)):
        # Amaranth writes a constant 0 with no bits at all, and Yosys takes that factor for 1.
        if j.start >= len(b) or _is_zero(segment, i) or _is_zero(b, j):
            continue
        tile = _limb(segment, i, is_signed=True) * _limb(b, j, is_signed=b.shape().signed)
        # Yosys 0.69 can build a product by a constant wrongly when it moves registers into the
        # block. It leaves one outside if it does not start at zero, as the block's own do.
        ones = Const(-constant, tile.shape()).value
        register = Signal(
            tile.shape(), name=f"tile_{i.start}_{j.start}", init=ones, reset_less=True
        )
        tiles.d.sync += register.eq(tile)
        terms.append(Addend(register, i.start + j.start))

    width = size + tiling.b_bits + 2
    if count == 1:
        return add_up(m, "row", terms, width, tiling.tree_stages + 1, halves=True)
    row = add_up(m, "row", terms, width, tiling.tree_stages)
    first = delay(m, start, "first", 2 + tiling.tree_stages)
    high = Signal(signed(width), reset_less=True)
    low = Signal(size * (count - 1), reset_less=True)
    m.d.sync += high.eq(plus(row, Mux(first, 0, high[size:].as_signed()), width))
    m.d.sync += low.eq(Cat(low, high[:size])[size:])
    return Cat(low, high)[: tiling.a_bits + tiling.b_bits + 2].as_signed()


def segments(word: Value, size: int) -> list[Value]:
    """A signed word in parts of ``size`` bits, each with a sign bit: 0 in all but the highest."""
    parts = [Cat(word[i : i + size], Const(0, 1)) for i in range(0, len(word) - 1 - size, size)]
    return [*parts, word[-1 - size :]]


def _limb(word: Value, bits: Span, *, is_signed: bool) -> Value:
    limb = word[bits.start : bits.stop]
    return limb.as_signed() if is_signed and bits.stop >= len(word) else limb


def _is_zero(word: Value, bits: Span) -> bool:
    return isinstance(word, Const) and not Const.cast(word[bits.start : bits.stop]).value


def _widened(m: Module, name: str, word: Value, bits: int) -> Value:
    if isinstance(word, Const):
        return Const(word.value, signed(bits + 1))
    wide = Signal(signed(bits + 1), name=name)
    m.d.comb += wide.eq(word)
    return wide
