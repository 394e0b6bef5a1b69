"""The shape of a pipelined sum of many shifted words."""

from collections.abc import Sequence
from typing import NamedTuple

LEVELS_IN_A_STAGE = 2
"""Adders between registers. Their carries ripple side by side, so two cost little more."""


class Span(NamedTuple):
    """The bits of a sum that a word takes up."""

    start: int
    stop: int


def rows(spans: Sequence[Span]) -> list[list[int]]:
    """The words' indices, in the fewest rows in which none overlap. Each row is one addend."""
    packed: list[list[int]] = []
    for i in sorted(range(len(spans)), key=spans.__getitem__):
        row = next((r for r in packed if spans[r[-1]].stop <= spans[i].start), None)
        if row is None:
            packed.append([i])
        else:
            row.append(i)
    return packed


def levels(spans: Sequence[Span]) -> int:
    """The depth of a tree of adders for these words and a constant."""
    return len(rows(spans)).bit_length()


def stages(levels: int) -> int:
    return -(-levels // LEVELS_IN_A_STAGE)
