"""Sums of products of bits, and their packing into LUTs."""

from __future__ import annotations

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

LutNet = int
NetOrZero = LutNet | None
"""None is the constant zero."""
Monomial = tuple[LutNet, ...]
"""One net, or the AND of two."""

LAST = 1000
"""The level of an input that has to join in an output's last LUT, and in the last stage."""


@dataclass(frozen=True)
class Lut:
    output: LutNet
    inputs: tuple[LutNet, ...]
    products: tuple[Monomial, ...]

    @property
    def truth_table(self) -> int:
        rows = range(1 << len(self.inputs))
        columns = {n: sum(1 << r for r in rows if r >> i & 1) for i, n in enumerate(self.inputs)}
        table = 0
        for product in self.products:
            table ^= columns[product[0]] & columns[product[-1]]
        return table


@dataclass(frozen=True)
class LutNetlist:
    inputs: dict[str, list[LutNet]]
    outputs: list[NetOrZero]
    luts: list[Lut]
    """Each comes after those that it reads."""
    levels: dict[LutNet, int]
    """When each net settles, in LUT delays."""

    @property
    def depth(self) -> int:
        """The most LUTs on a path, not counting the wait for inputs that come ``LAST``."""
        levels = (self.levels[net] for lut in self.luts for net in lut.inputs)
        return max((level + 1 for level in levels if level < LAST), default=0)


class Network:
    """Built from inputs and sums, then packed."""

    def __init__(self) -> None:
        self._nets = count()
        self._inputs: dict[str, list[LutNet]] = {}
        self._levels: dict[LutNet, int] = {}
        self._sums: dict[LutNet, frozenset[Monomial]] = {}

    def input(self, name: str, width: int, *, level: int = 0) -> list[LutNet]:
        """New inputs. Those with a later ``level`` are put nearer the output."""
        nets = self._inputs[name] = [next(self._nets) for _ in range(width)]
        self._levels |= dict.fromkeys(nets, level)
        return nets

    def sum(self, products: Iterable[Sequence[NetOrZero]]) -> NetOrZero:
        terms: set[Monomial] = set()
        for product in products:
            if None not in product:
                terms ^= {tuple(net for net in product if net is not None)}
        if not terms:
            return None
        if len(terms) == 1 and len(only := next(iter(terms))) == 1:
            return only[0]
        net = next(self._nets)
        self._sums[net] = frozenset(terms)
        return net

    def xor(self, *bits: NetOrZero) -> NetOrZero:
        return self.sum((bit,) for bit in bits)

    def pack(self, outputs: Sequence[NetOrZero], size: int, *, floor: int = 0) -> LutNetlist:
        """LUTs of ``size`` inputs that compute the outputs: few, and then shallow.

        No AND is made before level ``floor``, so a cut there parts them from their factors.
        """
        levels, luts = dict(self._levels), []
        for net, terms in _merge(self._sums, outputs, size).items():
            trees = (_tree(terms, levels, floor, size, first) for first in range(size, 1, -1))
            tree = min(trees, key=lambda tree: (len(tree), tree[-1][0]))
            # Within a tree, ~i stands for the output of its LUT number i.
            names = [*(next(self._nets) for _ in tree[1:]), net]
            for name, (level, group) in zip(names, tree, strict=True):
                products = tuple(tuple(n if n >= 0 else names[~n] for n in p) for p in group)
                luts.append(
                    Lut(name, tuple(dict.fromkeys(n for p in products for n in p)), products)
                )
                levels[name] = level
        return LutNetlist(self._inputs, list(outputs), luts, levels)


def _merge(
    original: dict[LutNet, frozenset[Monomial]], outputs: Sequence[NetOrZero], size: int
) -> dict[LutNet, frozenset[Monomial]]:
    """Dissolve sums into those that read them, wherever that takes no more LUTs.

    Each sum that remains ends in a LUT that is likely to have inputs to spare, so fewer is better.
    """
    sums = dict(original)
    needed = set(outputs)
    readers: dict[LutNet, set[LutNet]] = defaultdict(set)
    for net in reversed(original):
        if net not in needed and not readers[net]:
            del sums[net]
            continue
        for product in sums[net]:
            if len(product) == 1:
                readers[product[0]].add(net)
            else:
                needed.update(product)

    def cost(terms: frozenset[Monomial]) -> int:
        return max(1, -(-(sum(map(len, terms)) - 1) // (size - 1)))

    for most_readers in (1, size):
        for net in [net for net in sums if net not in needed]:
            if len(readers[net]) > most_readers:
                continue
            merged = {reader: (sums[reader] - {(net,)}) ^ sums[net] for reader in readers[net]}
            before = cost(sums[net]) + sum(cost(sums[reader]) for reader in merged)
            if sum(map(cost, merged.values())) > before - (len(merged) > 1):
                continue
            for product in sums.pop(net):
                if len(product) == 1:
                    readers[product[0]] ^= {net, *merged}
            sums.update(merged)
    return sums


def _tree(
    terms: frozenset[Monomial], levels: dict[LutNet, int], floor: int, size: int, first: int
) -> list[tuple[int, list[Monomial]]]:
    """One sum's LUTs, each with its level: earliest inputs first, ``first`` to the first LUT."""
    queue = sorted(
        (max(floor * (len(p) - 1), *(levels[net] for net in p)), -len(p), p) for p in terms
    )
    tree: list[tuple[int, list[Monomial]]] = []
    while True:
        room = size if tree else first
        pins: set[LutNet] = set()
        group, rest, level = [], [], 0
        for item in queue:
            if len(pins) < room and len(wider := pins.union(item[2])) <= room:
                pins, level = wider, item[0]
                group.append(item[2])
            else:
                rest.append(item)
        tree.append((level + 1, group))
        if not rest:
            return tree
        queue = rest
        insort(queue, (level + 1, -1, (~(len(tree) - 1),)))
