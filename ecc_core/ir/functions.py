"""The instruction set: everything that a routine can ask for, and that a unit can offer.

A function's operands are called a, b and c. Its fields are constants of the program.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import ClassVar

from ..model.frobenius import Expansion
from .recoding import Recoding


class Sort(Enum):
    """The sort of value that a function takes or gives."""

    ELEMENT = auto()
    """A field element, in whatever form the machine keeps them: scaled, or not fully reduced."""
    CANONICAL = auto()
    """A field element in the one form that the ports use."""
    INTEGER = auto()
    FLAG = auto()
    NOTHING = auto()


@dataclass(frozen=True)
class Function:
    takes: ClassVar[Sort] = Sort.ELEMENT
    gives: ClassVar[Sort] = Sort.ELEMENT

    @property
    def gives_flag(self) -> bool:
        return self.gives is Sort.FLAG

    @property
    def gives_word(self) -> bool:
        return self.gives not in (Sort.FLAG, Sort.NOTHING)

    @property
    def state(self) -> str | None:
        """What it reads and moves on, if anything. Uses of one state keep their order."""
        return None


# Field arithmetic.


@dataclass(frozen=True)
class Constant(Function):
    """A field element in a routine, and the word that stands for it after lowering."""

    value: int


@dataclass(frozen=True)
class Multiply(Function):
    """a * b, plus c if the unit has that operand."""


@dataclass(frozen=True)
class Square(Function):
    """a, squared so many times over."""

    times: int = 1


@dataclass(frozen=True)
class Invert(Function):
    """1 / a, or 0 for 0."""


@dataclass(frozen=True)
class Divide(Function):
    """a / (b * 2^halvings) in GF(p), or 0 if b is 0. ``quotient_halvings`` says why it halves."""

    halvings: int
    takes = Sort.CANONICAL


@dataclass(frozen=True)
class Add(Function):
    """a + factor * b."""

    factor: int = 1


@dataclass(frozen=True)
class AddTerms(Function):
    """a itself. In a binary field that adds, as the multiplexer before a unit can sum its terms."""


@dataclass(frozen=True)
class Copy(Function):
    """a, bit for bit."""


@dataclass(frozen=True)
class Correct(Function):
    """a + b if a is negative, and otherwise a + factor * b: a step of non-restoring division.

    c is a again, for a unit that wants its sign early.
    """

    factor: int


@dataclass(frozen=True)
class IsZero(Function):
    gives = Sort.FLAG


@dataclass(frozen=True)
class Parity(Function):
    """Whether a has an odd number of the bits of the mask."""

    mask: int
    takes, gives = Sort.CANONICAL, Sort.FLAG


# Integers.


@dataclass(frozen=True)
class Literal(Function):
    value: int
    gives = Sort.INTEGER


@dataclass(frozen=True)
class ToInteger(Function):
    """The integer that stands for a field element. It takes a unit only in a normal basis."""

    takes, gives = Sort.CANONICAL, Sort.INTEGER


@dataclass(frozen=True)
class Residue(Function):
    """a + sign * b modulo the group's order, for any integers that fit a port."""

    sign: int
    takes = gives = Sort.INTEGER


@dataclass(frozen=True)
class Product(Function):
    """(a * b + c) / 2^halvings modulo the group's order, for any integers that fit a port.

    There are at least as many halvings as a port has bits.
    """

    halvings: int
    takes = gives = Sort.INTEGER


@dataclass(frozen=True)
class Quotient(Function):
    """a / (b * 2^halvings) modulo the group's order, for a below it and b from 1 up."""

    halvings: int
    takes = gives = Sort.INTEGER


def quotient_halvings(modulus: int) -> int:
    """A divider's numbers grow to about this many bits beyond the modulus. Halving them is quicker
    than reducing them, and a constant numerator can make up for it."""
    return modulus.bit_length().bit_length() + 1


@dataclass(frozen=True)
class Splice(Function):
    """The bits of a under the mask, joined with b, which has none there."""

    mask: int
    takes = gives = Sort.INTEGER


@dataclass(frozen=True)
class RowSum(Function):
    """a + sign * b, cut to the length of a word-serial machine's row."""

    sign: int = 1
    takes = gives = Sort.INTEGER


@dataclass(frozen=True)
class RowProduct(Function):
    """The lower or the ``upper`` row of the integer a * b, on a word-serial machine."""

    upper: bool
    takes = gives = Sort.INTEGER


@dataclass(frozen=True)
class InRange(Function):
    """Whether a is from 1 to the group's order less 1."""

    takes, gives = Sort.INTEGER, Sort.FLAG


@dataclass(frozen=True)
class IsBelow(Function):
    """Whether a < b."""

    takes, gives = Sort.INTEGER, Sort.FLAG


# Signed digits, as ``Recoding`` has them, and the tables that they index.


@dataclass(frozen=True)
class IsNegative(Function):
    """Whether digit a is negative."""

    takes, gives = Sort.INTEGER, Sort.FLAG


@dataclass(frozen=True)
class Lookup(Function):
    """The constant at the digit a's index: like ``Constant``, an element or its word."""

    entries: tuple[int, ...] = field(repr=False)
    takes = Sort.INTEGER


# Functions with state.


@dataclass(frozen=True)
class OnScalar(Function):
    takes, gives = Sort.INTEGER, Sort.FLAG

    @property
    def state(self) -> str:
        return "scalar"


@dataclass(frozen=True)
class Scan(OnScalar):
    """a becomes the scalar. Until the first of these, that is the request's ``k``."""

    gives = Sort.NOTHING


@dataclass(frozen=True)
class Expand(Scan):
    """The scalar's bits become the signs of a's expansion in powers of tau, 1 for +1.

    They can be read only as digits, by a recoding that is ``expanded``.
    """

    expansion: Expansion


@dataclass(frozen=True)
class ScanRows(Scan):
    """The scalar becomes a number of so many bits, whose rows are a, b and c, the lowest first."""

    bits: int
    rows: int


@dataclass(frozen=True)
class NextBit(OnScalar):
    """The scalar's next bit, highest first. Zeros follow the last."""


@dataclass(frozen=True)
class NextSwap(OnScalar):
    """Whether that bit differs from the one before. A zero stands before the first."""


@dataclass(frozen=True)
class NextDigit(OnScalar):
    """The scalar's next digit."""

    recoding: Recoding
    gives = Sort.INTEGER


@dataclass(frozen=True)
class IsIntact(OnScalar):
    """Whether the scalar has been read as it was given, and exactly so many times."""

    readings: int


@dataclass(frozen=True)
class OnPoint(Function):
    """On one coordinate of the point that is kept at the digit a's index, among so many."""

    coordinate: int
    points: int

    @property
    def state(self) -> str:
        return "points"


@dataclass(frozen=True)
class Store(OnPoint):
    """Write b to this coordinate of the table."""

    gives = Sort.NOTHING


@dataclass(frozen=True)
class Fetch(OnPoint):
    """What was stored there last. This request must have done that."""


@dataclass(frozen=True)
class ExponentBit(Function):
    """A constant's next bit, lowest first, and round again after the highest."""

    exponent: int
    gives = Sort.FLAG

    @property
    def state(self) -> str:
        return f"exponent {self.exponent:x}"


# The request and the response.


@dataclass(frozen=True)
class Load(Function):
    """A member of the request, bit for bit."""

    member: str
    gives = Sort.INTEGER


@dataclass(frozen=True)
class Parameter(Function):
    """One of the numbers that describe the curve that has been loaded."""

    name: str
    gives = Sort.INTEGER


@dataclass(frozen=True)
class Keep(Function):
    """a becomes that number of the curve that is being loaded, before all else in its routine."""

    name: str
    takes, gives = Sort.INTEGER, Sort.NOTHING

    @property
    def state(self) -> str:
        return "curve"


@dataclass(frozen=True)
class IsAmong(Function):
    """Whether the request is in a ``request_set``."""

    requests: int
    gives = Sort.FLAG


@dataclass(frozen=True)
class Emit(Function):
    """a becomes this member of the response, on a machine that cannot give them all at once."""

    member: str
    takes, gives = Sort.CANONICAL, Sort.NOTHING

    @property
    def state(self) -> str:
        return self.member


@dataclass(frozen=True)
class Respond(Function):
    """Ends a routine. Its operands are the members of the response."""

    takes, gives = Sort.CANONICAL, Sort.NOTHING


# No unit has these. The compiler turns them into other functions, or into wiring.


@dataclass(frozen=True)
class Input(Function):
    """A member of the request, as a field element."""

    member: str


@dataclass(frozen=True)
class ToElement(Function):
    """The element that an integer would be at a port.

    A machine that is neither lazy nor serial takes only one that is below the field's size.
    """

    takes = Sort.INTEGER


@dataclass(frozen=True)
class Scale(Function):
    """a times a small integer."""

    factor: int


@dataclass(frozen=True)
class Select(Function):
    """A choice. Its arguments are a flag, the value for when that is clear, and the other."""


@dataclass(frozen=True)
class LoopState(Function):
    """In a loop: one of its variables, as an iteration finds it."""

    index: int


@dataclass(frozen=True)
class LoopResult(Function):
    """After a loop: its argument, a ``LoopState``, as the last iteration left it."""
