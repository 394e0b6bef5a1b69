"""A finished program: control words, and the wiring that they steer."""

from dataclasses import dataclass
from typing import NamedTuple

from ..model.field import BinaryField
from .machine import Unit

WRITE = "write"
"""The register file's write port, as the name of a multiplexer."""


class Setting(NamedTuple):
    """A control field's value in one word. It may depend on a flag."""

    if_clear: int
    if_set: int
    flag: int | None = None


class Word(NamedTuple):
    """The control fields for ``cycles`` cycles in a row. A field that is not named is 0."""

    settings: dict[str, Setting]
    cycles: int


class Cycle(NamedTuple):
    """Words ``first`` to ``last`` run ``passes`` times."""

    first: int
    last: int
    passes: int


@dataclass(frozen=True)
class Selector:
    """A multiplexer, steered by the control field of its own name.

    A source is a unit's name, ``read_<n>`` for a read port, or None for zero. If it ``adds``, the
    field has an enable bit for each source; otherwise it is the index of one.
    """

    sources: tuple[str | None, ...]
    adds: bool

    def code(self, chosen: tuple[str, ...]) -> int:
        if self.adds:
            return sum(1 << self.sources.index(source) for source in chosen)
        return self.sources.index(chosen[0] if chosen else None)


class Check(NamedTuple):
    """The response has status ``code`` if flag number ``flag`` equals ``when``."""

    code: int
    flag: int
    when: bool


@dataclass(frozen=True)
class Program:
    """Everything that a processor is built from.

    The control fields are:

    - ``<unit>_<port>`` and ``write``: the selectors in front of operands and of the write port;
    - ``read_<n>_address``, ``write_address`` and ``write_enable``;
    - ``<unit>_start``, and ``<unit>_mode``, an index into the unit's functions;
    - ``flag_<n>_enable``.
    """

    field: BinaryField
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    scalar_bits: int
    units: tuple[Unit, ...]
    """Only those that are used, each with only the functions that are."""
    selectors: dict[str, Selector]
    registers: tuple[int, ...]
    """The register file's initial contents. Constants are never overwritten."""
    flags: tuple[str, ...]
    """The unit that sets each flag."""
    checks: tuple[Check, ...]
    words: tuple[Word, ...]
    loops: tuple[Cycle, ...]
    breakdown: dict[str, int]
    """The cycles from the end of each phase to the end of the next."""

    @property
    def cycles(self) -> int:
        """The clock edges after the one that accepts a request, up to the one that answers it."""
        return sum(self.breakdown.values())
