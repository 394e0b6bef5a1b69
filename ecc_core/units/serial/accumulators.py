"""The two multipliers, each with the accumulator of a product's column."""

from typing import NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value

from ...ir.passes import LIMB_BITS
from ...rtl.dsp import block_product
from ...rtl.logic import delay, xor_tree
from ...rtl.lut import circuits
from ...rtl.lut.primitives import instantiate
from ...rtl.targets import LUT_SIZES


class _Term(NamedTuple):
    """A value, and the weight of its lowest bit."""

    value: Value
    offset: int


def integer_column(
    m: Module, x: Value, y: Value, keeps: Value, shifts: Value, words: int, target: str
) -> Value:
    """x y is added to the sum so far, to its upper words, or else to 0. Return the lowest word.

    ``keeps`` and ``shifts`` come in the cycle before the one that ``product_latency`` counts.
    """
    xs, ys = ([w[i : i + LIMB_BITS] for i in range(0, len(w), LIMB_BITS)] for w in (x, y))
    # The products whose limbs are equally far apart do not overlap, so they make one row.
    terms = []
    for apart in sorted(range(1 - len(xs), len(xs)), key=abs, reverse=True):
        pairs = [(i, i - apart) for i in range(len(xs)) if 0 <= i - apart < len(ys)]
        row = Cat(
            block_product(m, f"partial_{i}_{j}", xs[i], ys[j], target, padded=False)
            for i, j in pairs
        )
        terms.append(_Term(row, LIMB_BITS * abs(apart)))
    while len(terms) > 1:
        sums = (_sum(*terms[i : i + 2]) for i in range(0, len(terms), 2))
        terms = [_Term(delay(m, v[: 2 * len(x) - at], "partial_sum"), at) for v, at in sums]
    total = Signal(2 * len(x) + words.bit_length(), name="integer_total", reset_less=True)
    m.d.sync += total.eq(_kept(total, keeps, shifts, len(x)) + terms[0].value)
    return total[: len(x)]


def _sum(higher: _Term, lower: _Term | None = None) -> _Term:
    if lower is None:
        return higher
    apart = higher.offset - lower.offset
    return _Term(Cat(lower.value[:apart], lower.value[apart:] + higher.value), lower.offset)


def carryless_column(
    m: Module, x: Value, y: Value, upper: Value, keeps: Value, shifts: Value, target: str
) -> Value:
    """Accumulate x y in GF(2)[x], a cycle later, for half a word of y: the lower, or ``upper``."""
    if target in LUT_SIZES:
        netlist = circuits.carryless_product(len(x), len(y), LUT_SIZES[target])
        product = instantiate(m, "carryless", netlist, target, {"a": x, "b": y})
    else:
        product = xor_tree([Mux(bit, x, 0).shift_left(i) for i, bit in enumerate(y)])
    product, is_upper = delay(m, product, "carryless"), delay(m, upper, "is_upper")
    total = Signal(2 * len(x) - 1, name="carryless_total", reset_less=True)
    placed = Mux(is_upper, product.shift_left(len(y)), product)
    m.d.sync += total.eq(_kept(total, keeps, shifts, len(x)) ^ placed)
    return total[: len(x)]


def _kept(total: Value, keeps: Value, shifts: Value, word_bits: int) -> Value:
    return Mux(keeps, total, Mux(shifts, total[word_bits:], 0))
