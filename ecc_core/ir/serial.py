"""The instructions of a word-serial core, and its whole program."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from .rows import RamMap


class Op(Enum):
    """What an instruction does. Unless it says otherwise, a, b and d are the addresses of rows."""

    COPY = auto()
    """d = b."""
    APPEND = auto()
    """Copy b to the words that follow the last one written."""
    KEEP = auto()
    """Copy b to d in the loaded curve's memory."""
    RELEASE = auto()
    """d = a, or 0 if the request has been refused."""
    SELECT = auto()
    """d = b if the flag is set, and otherwise a."""
    FETCH = auto()
    """d = the entry at the digit's index, in the table at b."""
    STORE = auto()
    """The entry at the digit's index, in the table at b, becomes a."""

    MULTIPLY = auto()
    """d = a b / R modulo M, if a or b is below M. M is p, or with ``by_order`` n."""
    ADD = auto()
    """d = a + b modulo M, if both are below M."""
    SUBTRACT = auto()
    CARRYLESS_MULTIPLY = auto()
    """``MULTIPLY``, in GF(2)[x]."""
    XOR = auto()
    SUM = auto()
    """d = a + b modulo R."""
    DIFFERENCE = auto()
    LOW_PRODUCT = auto()
    """d = a b modulo R."""
    HIGH_PRODUCT = auto()
    """d = a b / R, rounded down."""
    MASK = auto()
    """d = the bits of a that the constant b has."""

    IS_ZERO = auto()
    """This and the tests that follow set the flag."""
    IN_RANGE = auto()
    IS_BELOW = auto()
    IS_ODD = auto()
    """Whether a has an odd number of the bits of the constant b."""
    IS_NEGATIVE = auto()
    IS_AMONG = auto()
    """Whether the request is in the set whose number is a."""
    EXPONENT_BIT = auto()
    """The bit of the constant b whose position is the number of passes that the loop has left."""
    NEXT_BIT = auto()
    """The bit of the scalar b at the cursor, or 0 below the lowest. The cursor moves down."""
    NEXT_SWAP = auto()
    """Whether that bit differs from the one before."""

    SIGN = auto()
    """Begin a digit with its top bit: the one of the scalar b that the cursor's tooth names."""
    TOOTH = auto()
    """Add the digit's next lower bit, likewise."""
    SEEK = auto()
    """Set the cursor to b."""
    SEEK_BY_SIZE = auto()
    """Set the cursor to b + a N, for a curve whose rows have N words."""

    LOOP = auto()
    """Begin a loop of b + 1 passes."""
    LOOP_BY_SIZE = auto()
    """Begin a loop of b + a N + 1 passes."""
    REPEAT = auto()
    """Go back to the instruction b, unless this is the loop's last pass."""
    CHECK = auto()
    """A condition of a rule: that the flag is a's lowest bit. The rule's last condition has its
    status in the bits above. The first rule whose conditions all hold gives the response's."""
    RESPOND = auto()


class Space(IntEnum):
    """The memory that an address lies in."""

    RAM = 0
    ROM = 1
    CURVE = 2
    """The numbers of the curve that has been loaded."""


class Statement(NamedTuple):
    """One instruction. Only b can lie outside the RAM."""

    op: Op
    a: int = 0
    b: int = 0
    d: int = 0
    flag: int = 0
    space: Space = Space.RAM
    by_order: bool = False
    phase: str = ""
    """For the breakdown of cycles. The hardware does not have it."""


class Tooth(NamedTuple):
    """Where a bit of a digit comes from: the scalar, if it ``reads``; and otherwise ``position``,
    which is then 0 or 1."""

    reads: bool
    position: int


@dataclass(frozen=True)
class Section:
    """What a program has for one curve."""

    words: int
    """The words of a row. For the loaded curve: the most."""
    entries: Mapping[int, int]
    """By the code of each operation, its first instruction."""
    moduli: tuple[int, int, int, int]
    """The addresses of p, of its inverse modulo R, of n and of its inverse."""
    space: Space = Space.ROM
    """The memory that the moduli are in."""


@dataclass(frozen=True)
class Code:
    """The program of a word-serial core, for all of its curves. The wipe comes first."""

    statements: Sequence[Statement]
    constants: Sequence[int]
    """The words of the ROM."""
    teeth: Sequence[Tooth]
    request_sets: Sequence[int]
    sections: Mapping[int, Section]
    """By the curve's number."""
    ram: RamMap
    depth: int
    """The words of the RAM."""
    sizes: Sequence[int]
    """The numbers of words that a row can have."""
    index_bits: int
    """The width of a digit's index."""

    @property
    def ops(self) -> list[Op]:
        used = {statement.op for statement in self.statements}
        return [op for op in Op if op in used]

    def passes(self, loop: Statement, words: int) -> int:
        """How often a loop runs, with rows of so many words."""
        return loop.b + 1 + (loop.a * words if loop.op is Op.LOOP_BY_SIZE else 0)

    def counted(self, entry: int, words: int) -> Iterator[tuple[Statement, int]]:
        """Each instruction of a routine, and how often it runs."""
        times = [1]
        for statement in self.statements[entry:]:
            yield statement, times[-1]
            if statement.op in (Op.LOOP, Op.LOOP_BY_SIZE):
                times.append(times[-1] * self.passes(statement, words))
            elif statement.op is Op.REPEAT:
                times.pop()
            elif statement.op is Op.RESPOND:
                return
