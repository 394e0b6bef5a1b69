"""What a unit has to state, so that the compiler can use it and the datapath can wire it.

An instruction *issues* in the cycle in which its unit is started. Its result is *ready* ``latency``
cycles later. In that one cycle it can be bypassed to another instruction, and it is written to the
register file, where it can be read from the next cycle on.
"""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from ..model.bounds import Bounds
from ..model.curve import Curve, Field
from ..model.normal_basis import NormalBasis
from ..protocol.hardening import Hardening
from ..protocol.operation_set import OperationSet
from ..protocol.request_sets import truth_table
from .functions import Function

WRITE = "write"
"""The register file's write port, as the name of a multiplexer."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a unit may need to know of the core that it is part of."""

    field: Field
    width: int
    """The bits of a register, which may have room for more than a field element."""
    operand_bits: int
    """The bits of an operand at the ports."""
    scalar_bits: int = 0
    order: int = 0
    """The modulus of the integers."""
    raw_key_bytes: int = 0
    """The size of a private key, if that is any string and not a number below the order."""
    operations: OperationSet = dataclasses.field(default_factory=OperationSet)
    hardening: Hardening | None = None
    row_words: int = 0
    """On a word-serial machine: the words of this curve's rows."""
    is_loaded: bool = False
    """Whether the curve is known only at run time. ``field`` and ``order`` are then stand-ins."""
    lanes: int = 1
    """How many jobs a batch has room for. With more than one, they run in *steps*: in each, every
    lane takes its turn at one control word."""
    pace: int = 1
    """The cycles of a lane's turn."""
    units: tuple[Unit, ...] = ()
    packed: bool = True
    """Whether the generator packs LUTs for a target, or leaves all of that to the synthesiser."""
    target: str = "generic"
    """Nothing that the compiler asks of a unit may depend on it."""

    @property
    def key_bits(self) -> int:
        return 8 * self.raw_key_bytes or self.order.bit_length()

    @property
    def asked_bits(self) -> int:
        """The width of a request's ``op`` and ``infinity`` together."""
        return sum(self.operations.asked.values())

    def truth_table(self, requests: int) -> int:
        """A ``request_set``, with a bit for each value of those ``asked_bits``."""
        return truth_table(requests, self.operations.asked)

    @property
    def step_cycles(self) -> int:
        return self.lanes * self.pace

    @property
    def packing(self) -> str:
        """The target to pack logic for."""
        return self.target if self.packed else "generic"

    @property
    def basis(self) -> NormalBasis | None:
        """The basis that values are kept in, if it is not the field's own."""
        return basis_of(self.units, self.field)


@dataclass(frozen=True)
class Port:
    """An operand of a unit."""

    name: str
    reads: tuple[int, ...] = (0,)
    """The read ports of the register file that it would take, one for each stored term. Where there
    are fewer, it shares one, and is read earlier if it has to be."""
    bypass: frozenset[str] = frozenset()
    """The units whose results it can take as they become ready, beside those of the design."""
    terms: int = 1
    """How many values it can add up on the way in."""
    offset: int = 0
    """How many cycles after the issue it is taken."""
    fixed: bool = False
    """Whether the port has no multiplexer, and always takes the sum of all its ``bypass``."""
    early: int = 0
    """Set by the compiler: by how many cycles it has brought ``offset`` forward, to share a read
    port or for the wiring's sake. The datapath delays the operand by as many."""


@dataclass(frozen=True)
class Timing:
    """When a unit takes a function's operands, and when it gives the result."""

    latency: int
    ports: tuple[Port, ...] = ()
    interval: int = 1
    """The fewest cycles from this issue to the unit's next."""
    holds: bool = False
    """Whether the result stays until the next issue, and not for one cycle alone."""
    lockstep: int = 0
    """If not 0, the core waits for it: the cycle of its issue lasts so many of the clock's."""
    steps: int = 0
    """If not 0, the unit takes so many steps over a batch, and an operand in each of the first.
    ``latency`` is then the cycles in which it shows a lane's result."""
    write_port: str = WRITE
    """Set by the compiler: the port of the register file that takes the result."""

    @property
    def lead(self) -> int:
        """How many cycles before the issue its first operand is taken."""
        return max([0, *(-port.offset for port in self.ports)])


@dataclass(frozen=True)
class Cost:
    """An estimate of a unit's size, and of its longest path."""

    luts: float = 0
    depth: int = 0
    """In LUTs, from register to register."""
    dsps: int = 0
    carry: int = 0
    """The bits of the longest carry chain."""
    table_bits: int = 0
    """The bits that the unit keeps in block RAM."""
    added_depth: int = 0
    """What it adds to the depth of other units, if it lies behind them or crowds them."""


@dataclass(frozen=True, kw_only=True)
class Unit(ABC):
    """A functional unit: its statement to the compiler, its size, and its hardware.

    The datapath wires the component that ``build`` returns by the names of its ports. It may have:

    ============================ ==============================================================
    an input for each ``Port``   the operand
    ``start``                    high in the cycle of an issue
    ``mode``                     with ``start``: what the method ``mode`` gives for the function
    ``wipe``                     high for its ``wipe_cycles`` in a row, when the core is wiped
    ``begin``                    high when the core may be taking a request
    ``capture``                  high while a request's operands are to be kept
    ``capture_soon``             the same, a cycle early
    ``request_<member>``         a member of the request at the core's ports
    ``asked``                    the request's ``op`` and ``infinity``
    ``lane``                     in a batch: whose turn it is
    ``turn``, ``last_lane``      in a batch: a turn begins; it is the last of its step
    ``filing``, ``bank``         in a batch: see ``QueuedInputs``
    ``result``, ``flag``         outputs, for functions that give a word or a flag
    ``response_<member>``        outputs, for the response
    ============================ ==============================================================
    """

    name: str
    copies: int = 1

    lazy: ClassVar[bool] = False
    """Whether it takes and gives any signed integer that is congruent to a value modulo p."""
    serial: ClassVar[bool] = False
    """Whether it is a machine's only unit, and keeps the registers too, as rows of words."""
    copies_in_loops_only: ClassVar[bool] = False
    """Whether code that runs once keeps to the first copy, which keeps the multiplexers small."""
    in_loops_only: ClassVar[bool] = False

    @abstractmethod
    def timing(self, function: Function, context: Context) -> Timing | None:
        """None if the unit does not have this function."""

    @abstractmethod
    def cost(self, functions: Sequence[Any], context: Context) -> Cost:
        """The cost of one copy with these functions. The context's target is not generic."""

    @abstractmethod
    def build(self, functions: Sequence[Any], context: Context) -> Any:
        """One copy that has these functions, as an Amaranth component."""

    def mode(self, function: Function, functions: Sequence[Function], context: Context) -> int:
        """What the component's ``mode`` has to be for one of its functions."""
        return functions.index(function)

    def bounds(self, function: Function, context: Context, *operands: Bounds) -> Bounds:
        """What a result stays within, given its operands' bounds. Asked only of a lazy machine."""
        return Bounds(0, (1 << context.operand_bits) - 1)

    def wipe_cycles(self, functions: Sequence[Function], context: Context) -> int:
        """Cycles to zero the unit's memory, if it has one."""
        return 0

    def scale(self, context: Context) -> int:
        """The factor that its products are divided by. Values are kept times that factor."""
        return 1

    def basis(self, field: Field) -> NormalBasis | None:
        """The basis that it needs values in, if that is not the field's own."""
        return None

    def suited_to(self, curve: Curve) -> Self:
        """This unit, with the defaults that depend on the curve."""
        return self

    @property
    def names(self) -> list[str]:
        """One for each copy."""
        return [self.name, *(f"{self.name}_{n}" for n in range(2, self.copies + 1))]


def basis_of(units: Iterable[Unit], field: Field) -> NormalBasis | None:
    """The basis that some of these units need values in, if any does."""
    return next(filter(None, (unit.basis(field) for unit in units)), None)
