"""A finished program: control words, and the wiring that they steer."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

from ..ir.functions import Function
from ..ir.routine import Routine
from ..ir.serial import Code
from ..ir.unit import Context, Port, Timing, Unit
from ..protocol.codes import MAIN_OPERATION
from ..protocol.schema import ASKED, REQUEST, Width
from .batch import STARTING_CYCLES, answering_cycles, waiting_cycles


class Setting(NamedTuple):
    """A control field's value in one word. It may depend on a flag."""

    if_clear: int
    if_set: int
    flag: int | None = None


class ControlWord(NamedTuple):
    """The control fields for ``cycles`` cycles in a row. A field that is not named is 0."""

    settings: dict[str, Setting]
    cycles: int


class WordLoop(NamedTuple):
    """Words ``first`` to ``last`` run ``passes`` times, which is twice or more.

    No other loop ends at ``last``, and no jump leaves from there.
    """

    first: int
    last: int
    passes: int
    depth: int = 0
    """How many loops it lies in."""


@dataclass(frozen=True)
class Selector:
    """A multiplexer. The control field of its name has a bit for each source that is added in.

    A source is a unit, ``read_<n>``, ``register_<n>`` or ``constant_<n>``.
    """

    sources: tuple[str, ...]
    choices: tuple[int, ...]
    """The values that the field takes when the output matters, lowest first."""


class StatusCheck(NamedTuple):
    """The response has status ``code`` if the request is among these, and each flag is as given."""

    code: int
    flags: tuple[tuple[int, bool], ...]
    requests: int


class Jump(NamedTuple):
    """Word ``to`` comes after word ``at``: always, or only if the flag ``unless`` is clear."""

    at: int
    to: int
    unless: int | None = None


class Entry(NamedTuple):
    """Where a routine begins, and the cycles from the end of each phase to the end of the next."""

    word: int
    breakdown: dict[str, int]
    phases: tuple[tuple[str, int], ...] = ()
    """Each phase, with the word before which it ends."""

    @property
    def cycles(self) -> int:
        """The clock edges after the one that accepts a request, up to the one that answers it."""
        return sum(self.breakdown.values())


@dataclass(frozen=True)
class UsedUnit:
    """One copy of a unit, with only the functions that the program uses, the quickest first."""

    unit: Unit
    timings: dict[Function, Timing]
    """With the ports as they are wired."""

    @property
    def functions(self) -> list[Function]:
        return list(self.timings)

    @property
    def ports(self) -> list[Port]:
        return list({p.name: p for timing in self.timings.values() for p in timing.ports}.values())


@dataclass(frozen=True, kw_only=True)
class Program:
    """Everything that a processor is built from.

    The control fields are:

    - ``<unit>_<port>``: the selector in front of an operand;
    - with a RAM: the selector ``write``, ``write_enable``, ``write_address``, ``read_<n>_address``;
    - in a batch, for products: the same three for writing, named ``write_product``;
    - with flip-flops: the selector ``register_<n>``, ``register_<n>_enable``, and ``wipe``, which
      zeroes them all;
    - ``<unit>_start``, and ``<unit>_mode``, an index into the unit's functions;
    - ``<unit>_wipe``, for a unit that has a memory;
    - ``flag_<n>_enable``;
    - ``respond``.

    A word-serial machine has ``code`` in place of control words and wiring.
    """

    context: Context
    ram: bool = True
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    units: dict[str, UsedUnit] = dataclasses.field(default_factory=dict)
    selectors: dict[str, Selector] = dataclasses.field(default_factory=dict)
    registers: int = 0
    constants: tuple[int, ...] = ()
    """The constants that are wired to selectors, for want of a RAM."""
    flags: tuple[str, ...] = ()
    """The unit that sets each flag."""
    checks: tuple[StatusCheck, ...]
    status_lead: int = 0
    """How many cycles before it responds the checks read its flags."""
    prefetch: int = 0
    """How many words further ahead than usual the sequencer reads its store."""
    words: tuple[ControlWord, ...] = ()
    loops: tuple[WordLoop, ...] = ()
    jumps: tuple[Jump, ...] = ()
    entries: dict[int, Entry]
    """By the code of each operation that the processor has."""
    wipe: Entry
    """What runs after a reset, and for a request to clear."""
    routines: tuple[Routine, ...] = dataclasses.field(repr=False)
    """What it was compiled from."""
    code: Code | None = dataclasses.field(default=None, repr=False)

    @property
    def has_opcodes(self) -> bool:
        return len(self.entries) > 1

    @property
    def is_batched(self) -> bool:
        return self.context.lanes > 1

    @property
    def has_slots(self) -> bool:
        return self.context.operations.has_slots

    @property
    def request_fields(self) -> dict[str, int]:
        """The width of each member of the processor's requests, in the order of the ports."""
        context, hardening = self.context, self.context.hardening
        widths = {
            Width.OPCODE: context.operations.asked["op"],
            Width.SCALAR: context.scalar_bits,
            Width.OPERAND: context.operand_bits,
            Width.ENTROPY: hardening.entropy_bits if hardening else 0,
        }
        if not context.scalar_bits:  # It is a unit on its own, with names of its own.
            return dict.fromkeys(self.inputs, context.operand_bits)
        names = {"k", *self.inputs, *(ASKED if self.has_opcodes else ())}
        names |= {name for name, has in (("slot", self.has_slots), ("entropy", hardening)) if has}
        return {name: member.bits(widths) for name, member in REQUEST.items() if name in names}

    @property
    def datapath_fields(self) -> dict[str, int]:
        """The members of a request that pass the key store, with their widths there."""
        asked, fields = self.context.operations.asked, self.request_fields
        return {name: asked.get(name, bits) for name, bits in fields.items() if name != "slot"}

    @property
    def main(self) -> Entry:
        """The first routine's entry. A request for an unknown operation runs that too."""
        return self.entries[MAIN_OPERATION]

    @property
    def breakdown(self) -> dict[str, int]:
        return self.main.breakdown

    @property
    def cycles(self) -> int:
        """The cycles of the first routine: the most, if they vary."""
        return self.main.cycles

    @property
    def wiping_cycles(self) -> int:
        """The cycles from a reset until a request can be taken. That wipe waits for no batch."""
        if not self.is_batched:
            return self.wipe.cycles
        # A batch takes no whole step to go from the last word to being ready.
        return self.stepping(self.wipe.cycles) - self.context.step_cycles + STARTING_CYCLES

    @property
    def constant_time(self) -> bool:
        return all(jump.unless is None for jump in self.jumps)

    @property
    def interval(self) -> int:
        """The cycles from one response to the next, on average, when requests never run out."""
        return self.interval_for(self.cycles)

    def interval_for(self, cycles: int) -> int:
        """The ``interval`` for an operation that takes a lone job so many cycles."""
        if not self.is_batched:
            return cycles + 2
        shared = STARTING_CYCLES + self.stepping(cycles)
        return -(-shared // self.context.lanes) + answering_cycles(self.context)

    def stepping(self, cycles: int) -> int:
        """Of the cycles of a lone job in a batch, those in which its steps run."""
        context = self.context
        return cycles - waiting_cycles(context, len(self.inputs)) - answering_cycles(context)
