"""Karatsuba's polynomial product, as layers of word-wide logic between which a pipeline is cut.

See Karatsuba and Ofman, "Multiplication of multidigit numbers on automata" (1963).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement, pairwise
from math import log

from amaranth import Mux, Value

from .logic import xor_tree

_LEAF_BITS = 28  # Below this, the adders of another split cost more LUTs than it saves.
_ROWS_PER_GROUP = 18  # Three rows fit a LUT6, and six of those another.


@dataclass(frozen=True)
class Layer:
    name: str
    logic: Callable[[Sequence[Value]], list[Value]]
    depth: float
    """An estimate, in LUT6 levels."""


def layers(width: int) -> list[Layer]:
    """The layers that take the words [a, b], each ``width`` bits, to the one word [a * b]."""
    levels = [[width]]  # the operand width of each product, from the root to the leaves
    while max(levels[-1]) > _LEAF_BITS:
        levels.append([part for n in levels[-1] for part in _part_widths(n)])
    splits, leaves = len(levels) - 1, levels.pop()
    return [
        Layer("split", partial(_split, splits), log(2**splits, 6)),
        Layer("rows", _rows, 2),
        Layer("leaves", partial(_leaves, leaves), max(leaves) > _ROWS_PER_GROUP),
        *(Layer(f"join_{max(level)}", partial(_join, level), 1) for level in reversed(levels)),
    ]


def place_cuts(depths: Sequence[float], cuts: int) -> tuple[int, ...]:
    """The layers in front of which registers make the deepest stage shallowest.

    Of equal choices it takes the latest, where the words are fewest.
    """

    def deepest(places: tuple[int, ...]) -> float:
        return max(sum(depths[i:j]) for i, j in pairwise((0, *places, len(depths))))

    return min(reversed(list(combinations_with_replacement(range(len(depths)), cuts))), key=deepest)


def _part_widths(n: int) -> tuple[int, int, int]:
    """The widths of the low half, the high half, and their sum."""
    return (n + 1) // 2, n // 2, (n + 1) // 2


def _split(splits: int, operands: Sequence[Value]) -> list[Value]:
    """All of a's leaf operands, then all of b's."""
    words = list(operands)
    for _ in range(splits):
        halves = [(word[: (len(word) + 1) // 2], word[(len(word) + 1) // 2 :]) for word in words]
        words = [part for low, high in halves for part in (low, high, low ^ high)]
    return words


def _rows(words: Sequence[Value]) -> list[Value]:
    """Schoolbook products, each left as the sums of groups of its rows."""
    groups = []
    for a, b in zip(words[: len(words) // 2], words[len(words) // 2 :], strict=True):
        for start in range(0, len(b), _ROWS_PER_GROUP):
            bits = b[start : start + _ROWS_PER_GROUP]
            groups.append(xor_tree([Mux(bit, a, 0).shift_left(i) for i, bit in enumerate(bits)]))
    return groups


def _leaves(widths: Sequence[int], groups: Sequence[Value]) -> list[Value]:
    rest = iter(groups)
    return [
        xor_tree([next(rest).shift_left(start) for start in range(0, n, _ROWS_PER_GROUP)])
        for n in widths
    ]


def _join(widths: Sequence[int], products: Sequence[Value]) -> list[Value]:
    joined = []
    for i, n in enumerate(widths):
        low, high, both = products[3 * i : 3 * i + 3]
        half = (n + 1) // 2
        terms = [low, (low ^ high ^ both).shift_left(half), high.shift_left(2 * half)]
        joined.append(xor_tree(terms)[: 2 * n - 1])
    return joined
