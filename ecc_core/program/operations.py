"""Operations: what a routine becomes once every step of it fits a unit."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from .machine import Function


@dataclass(frozen=True)
class Constant:
    value: int


@dataclass(eq=False)
class Carried:
    """A loop's state variable: ``initial`` at first, then the previous iteration's ``updated``."""

    initial: Sum
    updated: Operation = field(init=False)


@dataclass(eq=False, repr=False)
class Operation:
    """One use of a unit. It also stands for its result."""

    function: Function
    operands: dict[str, Operand]
    phase: str = ""
    loop: Loop | None = None
    after: tuple[Operation, ...] = ()
    """Flags that must be ready first, though they steer no operand."""
    guarded: bool = False
    """Whether its result is unused when the last of those flags is clear."""
    original: Operation | None = None
    """For one iteration's copy of an operation in a loop: that operation."""

    def needs(self) -> Iterator[tuple[str | None, Term]]:
        """Everything that it waits for, each with the port that takes it."""
        for flag in self.after:
            yield None, flag
        for port, operand in self.operands.items():
            for term in operand.needs():
                yield port, term


Term = Operation | Constant | Carried
Sum = tuple[Term, ...]


@dataclass(frozen=True)
class Operand:
    """A sum of terms; or, with a flag, one sum for when it is clear and one for when it is set."""

    cases: tuple[Sum, ...]
    flag: Operation | None = None

    @property
    def width(self) -> int:
        """The most terms that it may have."""
        return max(map(len, self.cases))

    def needs(self) -> Iterator[Term]:
        if self.flag is not None:
            yield self.flag
        for case in self.cases:
            yield from case

    def substitute(self, replace: Callable[[Term], Sum]) -> Operand:
        cases = tuple(tuple(new for old in case for new in replace(old)) for case in self.cases)
        flag = None if self.flag is None else replace(self.flag)[0]
        assert flag is None or isinstance(flag, Operation)
        return Operand(cases, flag)


ZERO = Operand(((),))


def just(term: Term) -> Operand:
    return Operand(((term,),))


@dataclass(eq=False)
class Loop:
    """Operations that run ``count`` times. From outside, each stands for its last result."""

    count: int
    body: list[Operation] = field(default_factory=list)
    state: list[Carried] = field(default_factory=list)


@dataclass(frozen=True)
class Listing:
    """A lowered routine. Each operation comes after those it needs, and the response comes last."""

    operations: list[Operation]
    """Those outside any loop."""
    loops: list[Loop]
