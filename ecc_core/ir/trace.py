"""Run formulas on symbols, and keep the graph of what they compute."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from typing import TypeVar, cast

from ..errors import DesignError
from ..model.curve import Field
from ..model.frobenius import Expansion
from .functions import (
    Add,
    Constant,
    Expand,
    ExponentBit,
    Fetch,
    Function,
    Input,
    InRange,
    IsAmong,
    IsBelow,
    IsIntact,
    IsNegative,
    IsZero,
    Literal,
    Load,
    Lookup,
    LoopResult,
    LoopState,
    Multiply,
    NextBit,
    NextDigit,
    NextSwap,
    Parameter,
    Parity,
    Product,
    Quotient,
    Residue,
    Scale,
    Scan,
    Select,
    Splice,
    Square,
    Store,
    ToElement,
    ToInteger,
    quotient_halvings,
)
from .recoding import Recoding

Coordinates = TypeVar("Coordinates", bound="tuple[Node, ...]")


@dataclass(eq=False)
class Repeat:
    """A loop: ``count`` times, the state becomes ``updated``."""

    count: int
    initial: Sequence[Node]
    outer: Repeat | None
    overlaps: bool = True
    """Whether the compiler should try to overlap its iterations."""
    pieces: int = 1
    """The most pieces that the compiler may cut it into, to start long instructions in between."""
    updated: Sequence[Node] = ()

    @property
    def nest(self) -> tuple[Repeat, ...]:
        """The loops that it lies in, outermost first, and then itself."""
        return (*(self.outer.nest if self.outer else ()), self)


@dataclass(eq=False, repr=False)
class Node:
    """A symbolic field element, integer or flag. Elements have a field's operators."""

    tracer: Tracer
    function: Function
    arguments: tuple[Node, ...]
    phase: str
    loop: Repeat | None = None
    """The innermost that it is computed in."""
    guard: Node | None = None
    """A flag without which it need not be computed."""
    follows: Node | None = None
    """If its function has state: the use of that state that was traced before it."""

    def __add__(self, other: Node) -> Node:
        if self._is(0) or self.tracer.checked(other)._is(0):
            return other if self._is(0) else self
        return self.tracer.node(Add(), self, other)

    def __mul__(self, other: Node) -> Node:
        by_one = self._is(1) or self.tracer.checked(other)._is(1)
        if by_one and self.tracer.skips_product_by_one:
            return other if self._is(1) else self
        return self.tracer.node(Multiply(), self, other)

    def __rmul__(self, factor: int) -> Node:
        if type(factor) is not int or self.tracer.field.kind == "binary":
            # There, an integer could be meant as a count or as an element, and those differ.
            raise DesignError(
                f"{factor!r} cannot multiply an element here: use constant({factor!r})"
            )
        return self.times(factor)

    def times(self, factor: int) -> Node:
        """The sum of so many copies."""
        self.tracer.checked(self)
        factor = factor % 2 if self.tracer.field.kind == "binary" else factor
        if factor == 0 or self._is(0):
            return self.tracer.constant(0)
        if isinstance(self.function, Scale):
            return self.arguments[0].times(factor * self.function.factor)
        return self if factor == 1 else self.tracer.node(Scale(factor), self)

    def __neg__(self) -> Node:
        return self.times(-1)

    def __sub__(self, other: Node) -> Node:
        return self + -other

    def square(self, times: int = 1) -> Node:
        """Square ``times`` times over."""
        if type(times) is not int or times < 0:
            raise DesignError(f"an element is squared a whole number of times, not {times!r}")
        return self.tracer.node(Square(times), self) if times else self

    def __bool__(self) -> bool:
        raise DesignError("a traced value is not known until the core runs: use select, not if")

    def _is(self, value: int) -> bool:
        return self.function == Constant(value)


Pair = tuple[Node, Node]
Triple = tuple[Node, Node, Node]


@dataclass
class BackgroundWork:
    """Work for another's loop to take along, in the gaps of its own.

    That loop applies ``step`` to the ``state`` in each iteration, and leaves the last one there.
    """

    step: Callable[..., Sequence[Node]] = lambda: ()
    state: Sequence[Node] = ()


def readings_up_to(use: Node | None) -> int:
    """How many bits or digits of its scalar have been read when this use has run its last."""
    readings = 0
    while use is not None and not isinstance(use.function, Scan):
        if isinstance(use.function, NextBit | NextSwap | NextDigit):
            readings += prod(loop.count for loop in use.loop.nest) if use.loop else 1
        use = use.follows
    return readings


class Tracer:
    """Makes nodes, and offers the control that formulas lack: loops, flags and selection."""

    def __init__(self, field: Field, *, skips_product_by_one: bool = True) -> None:
        self.field, self.skips_product_by_one = field, skips_product_by_one
        self._phase = ""
        self._guard: Node | None = None
        self._loop: Repeat | None = None
        self._last_use: dict[str | None, Node] = {}  # of each state
        self._known: dict[tuple[object, ...], Node] = {}

    @property
    def nodes(self) -> list[Node]:
        return list(self._known.values())

    def node(self, function: Function, *arguments: Node) -> Node:
        """The node for a computation: the same one, if it has been asked for before."""
        for index, argument in enumerate(arguments):
            self.checked(argument, flag=isinstance(function, Select) and index == 0)
        return self._node(function, *arguments)

    def checked(self, value: Node, *, flag: bool = False) -> Node:
        """The value, if it can be used here."""
        if not isinstance(value, Node) or value.function.gives_flag != flag:
            given = "a flag" if isinstance(value, Node) and not flag else type(value).__name__
            wanted = "a flag" if flag else "a field element, such as constant(n) makes,"
            raise DesignError(f"{wanted} is needed here, not {given.replace('Node', 'an element')}")
        if value.loop and not (self._loop and value.loop in self._loop.nest):
            raise DesignError(
                "a value from inside a loop is used after it: make it the loop's state"
            )
        return value

    def _node(self, function: Function, *arguments: Node) -> Node:
        is_leaf = isinstance(function, Input | Constant | Load | Literal | Parameter)
        if is_leaf:  # No loop changes it.
            node = Node(self, function, arguments, self._phase)
        else:
            follows = self._last_use.get(function.state)
            node = Node(self, function, arguments, self._phase, self._loop, self._guard, follows)
        if function.state:
            self._last_use[function.state] = node
        return self._known.setdefault(
            (function, arguments, node.loop, node.guard, node.follows), node
        )

    def input(self, name: str) -> Node:
        return self.node(Input(name))

    def constant(self, value: int) -> Node:
        if value not in self.field:
            raise DesignError(f"the constant {value!r} is not an element of {self.field.symbol}")
        return self.node(Constant(value))

    def is_zero(self, value: Node) -> Node:
        return self.node(IsZero(), value)

    def is_among(self, requests: int) -> Node:
        return self.node(IsAmong(requests))

    def parity(self, value: Node, mask: int) -> Node:
        return self.node(Parity(mask), value)

    def integer_input(self, name: str) -> Node:
        return self.node(Load(name))

    def literal(self, value: int) -> Node:
        return self.node(Literal(value))

    def to_integer(self, value: Node) -> Node:
        return self.node(ToInteger(), value)

    def to_element(self, integer: Node) -> Node:
        return self.node(ToElement(), integer)

    def residue(self, a: Node, sign: int = 1, b: Node | None = None) -> Node:
        """a + sign * b modulo the order, for any integers that fit a port."""
        return self.node(Residue(sign), a, self.literal(0) if b is None else b)

    def product(self, a: Node, b: Node, c: Node | None = None, *, halvings: int) -> Node:
        """(a * b + c) / 2^halvings modulo the order."""
        return self.node(Product(halvings), a, b, self.literal(0) if c is None else c)

    def reciprocal(self, a: Node, order: int, *, doublings: int) -> Node:
        """2^doublings / a modulo the order."""
        halvings = quotient_halvings(order)
        return self.node(Quotient(halvings), self.literal(pow(2, doublings + halvings, order)), a)

    def splice(self, a: Node, mask: int, b: Node | None = None) -> Node:
        """The bits of a under the mask, joined with b, which has none there."""
        return self.node(Splice(mask), a, self.literal(0) if b is None else b)

    def is_below(self, a: Node, b: Node) -> Node:
        return self.node(IsBelow(), a, b)

    def in_range(self, integer: Node) -> Node:
        return self.node(InRange(), integer)

    def scan(self, integer: Node) -> None:
        """Make this the scalar. Until then it is the request's ``k``."""
        self.node(Scan(), integer)

    def expand(self, integer: Node, expansion: Expansion) -> None:
        """Make its expansion the scalar."""
        self.node(Expand(expansion), integer)

    @property
    def readings(self) -> int:
        """How many bits or digits of the present scalar have been read."""
        return readings_up_to(self._last_use.get(Scan().state))

    def is_intact(self) -> Node:
        """Whether the scalar has been read as it was given, and exactly as often as was traced."""
        return self.node(IsIntact(self.readings))

    def next_bit(self) -> Node:
        """A flag: the scalar's next bit, highest first. Zeros follow the last."""
        return self.node(NextBit())

    def next_swap(self) -> Node:
        """A flag: whether the scalar's next bit differs from the one before, or at first from 0."""
        return self.node(NextSwap())

    def next_digit(self, recoding: Recoding) -> Node:
        return self.node(NextDigit(recoding))

    def is_negative(self, digit: Node) -> Node:
        return self.node(IsNegative(), digit)

    def look_up(self, entries: Sequence[int], digit: Node) -> Node:
        """The constant element at the digit's index."""
        return self.node(Lookup(tuple(entries)), digit)

    def store(self, points: int, digit: Node, point: Sequence[Node]) -> None:
        """Keep a point at the digit's index, among so many."""
        for coordinate, value in enumerate(point):
            self.node(Store(coordinate, points), digit, value)

    def fetch(self, points: int, digit: Node, *, coordinates: int) -> list[Node]:
        return [self.node(Fetch(coordinate, points), digit) for coordinate in range(coordinates)]

    def exponent_bit(self, exponent: int) -> Node:
        """A flag: a constant's next bit, lowest first."""
        return self.node(ExponentBit(exponent))

    def select(self, flag: Node, if_set: Node, if_clear: Node) -> Node:
        """Choose in constant time: the flag steers a multiplexer, never the sequencer."""
        return self.node(Select(), flag, if_clear, if_set)

    def pick(self, flag: Node, if_set: Coordinates, if_clear: Coordinates) -> Coordinates:
        """``select`` for each coordinate."""
        pairs = zip(if_set, if_clear, strict=True)
        return cast(Coordinates, tuple(self.select(flag, *pair) for pair in pairs))

    def repeat(
        self,
        count: int,
        step: Callable[..., Sequence[Node]],
        *initial: Node,
        overlaps: bool = True,
        pieces: int = 1,
    ) -> tuple[Node, ...]:
        """Apply ``step`` to the state ``count`` times. It may have loops of its own.

        A loop whose iterations would gain little by overlapping can forgo that. It then compiles
        sooner, and to fewer control words. Each of its ``pieces`` takes words of its own.
        """
        if type(count) is not int or count < 0:
            raise DesignError(f"a loop's count must be a whole number, not {count!r}")
        if count == 0:
            return initial
        checked = tuple(map(self.checked, initial))
        loop = self._loop = Repeat(count, checked, self._loop, overlaps, pieces)
        state = [self.node(LoopState(index)) for index in range(len(initial))]
        if not isinstance(updated := step(*state), Sequence):
            raise DesignError("a loop's step must give a tuple, even of one value")
        loop.updated = tuple(map(self.checked, updated))
        if len(loop.updated) != len(state):
            raise DesignError(
                f"a loop's step takes {len(state)} values, but gives {len(loop.updated)}"
            )
        self._loop = loop.outer
        return tuple(self._node(LoopResult(), variable) for variable in state)

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Label what is traced inside, for the breakdown of cycles."""
        outer, self._phase = self._phase, name
        yield
        self._phase = outer

    @contextmanager
    def only_if(self, flag: Node) -> Iterator[None]:
        """Let the sequencer skip what is traced inside when the flag is clear, leaving garbage.

        That makes the time depend on the flag. Nothing else does.
        """
        self._guard = flag
        yield
        self._guard = None


def as_pair(value: object) -> Pair:
    """What a user's formula or method has given, if it is two elements."""
    if not isinstance(value, Sequence) or [type(each) for each in value] != [Node, Node]:
        raise DesignError("a formula must give a pair of field elements")
    return value[0], value[1]
