"""What a routine's formulas give, on symbols, with no machine in sight."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

from ..ir.functions import (
    Add,
    Constant,
    ExponentBit,
    Fetch,
    Input,
    InRange,
    Invert,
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
    NextDigit,
    Parity,
    Product,
    Quotient,
    Residue,
    Scale,
    Scan,
    Select,
    Sort,
    Splice,
    Square,
    Store,
    ToElement,
    ToInteger,
)
from ..ir.routine import Routine
from ..ir.trace import Node, Repeat
from .algebra import Algebra


class Meaning:
    """Gives a node's value: an element or a flag of the algebra, or a description of an integer."""

    def __init__(self, routine: Routine, algebra: Algebra) -> None:
        self._algebra, self._nodes = algebra, routine.nodes
        self._values: dict[Node, Any] = {}
        self._state: dict[Repeat, list[Any]] = {}
        self._bodies: dict[Repeat | None, list[Node]] = {}
        self._scalar: Hashable = "input", "k"
        self._earlier: Hashable = None
        self._stores: Hashable = None  # all so far
        self._readings = Counter[str | None]()  # of each state
        self._run(None)

    def __getitem__(self, node: Node) -> Any:
        if node not in self._values:  # A leaf may be traced first inside a loop.
            self._values[node] = self._evaluate(node)
        return self._values[node]

    def _run(self, loop: Repeat | None) -> None:
        """One iteration. Nodes are in the order of tracing, so each comes after what it needs."""
        done: set[Repeat] = set()
        for node in self._inside(loop):
            if node.loop is loop:
                self._values[node] = self._evaluate(node)
            elif node.loop and (inner := node.loop.nest[len(loop.nest) if loop else 0]) not in done:
                done.add(inner)
                self._state[inner] = [self[first] for first in inner.initial]
                for _ in range(inner.count):
                    self._run(inner)
                    self._state[inner] = [self[update] for update in inner.updated]

    def _inside(self, loop: Repeat | None) -> list[Node]:
        if loop not in self._bodies:
            self._bodies[loop] = [
                n for n in self._nodes if not loop or (n.loop and loop in n.loop.nest)
            ]
        return self._bodies[loop]

    def _evaluate(self, node: Node) -> Any:
        algebra, function = self._algebra, node.function
        arguments = [self[argument] for argument in node.arguments]
        match function:
            case Constant(value):
                return algebra.constant(value)
            case Input(member):
                return algebra.atom("input", member)
            case Add():
                return algebra.add(*arguments)
            case Multiply():
                return algebra.multiply(*arguments)
            case Square(times):
                return algebra.square(arguments[0], times)
            case Invert():
                return algebra.invert(*arguments)
            case Scale(factor):
                return algebra.times(factor, *arguments)
            case Select() if is_integer(node):
                return arguments[1] if arguments[1] == arguments[2] else ("select", *arguments)
            case Select():
                return algebra.select(arguments[0], arguments[2], arguments[1])
            case LoopState(index) if node.loop:
                return self._state[node.loop][index]
            case LoopResult():  # The loop is over, so its variable now has the last value.
                return self._evaluate(node.arguments[0])
            case IsZero():
                return algebra.is_zero(*arguments)
            case Load(member):
                return "input", member
            case Literal(value):
                return value
            case ToInteger():
                return "element", *arguments
            case ToElement():
                return algebra.atom(*arguments[0])
            case Residue() | Product() | Quotient() | Splice():
                return function, *arguments
            case InRange() | IsBelow() | Parity() | IsAmong() | IsNegative():
                return algebra.name(function, *arguments)
            case Lookup():
                return algebra.atom(function, *arguments)
            case Store():
                self._stores = algebra.name(function, *arguments, self._stores)
                return None
            case Fetch():
                return algebra.atom(function, *arguments, self._stores)
            case Scan():
                self._earlier, self._scalar = self._scalar, arguments[0]
                self._readings[function.state] = 0
                return None
        count = self._readings[function.state]
        self._readings[function.state] += not isinstance(function, IsIntact)
        if isinstance(function, ExponentBit):
            return bool(function.exponent >> count % function.exponent.bit_length() & 1)
        if isinstance(function, NextDigit):
            earlier = function.recoding.reads_earlier and self._earlier
            return "digit", algebra.name(function, self._scalar, earlier, count)
        return algebra.name(function, self._scalar, count)


def is_integer(node: Node) -> bool:
    if isinstance(node.function, Select):
        return is_integer(node.arguments[1])
    return node.function.gives is Sort.INTEGER
