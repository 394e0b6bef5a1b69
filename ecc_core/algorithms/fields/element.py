"""What a formula needs of its values. Traced nodes have it, and so have a test's plain elements."""

from typing import Protocol, Self, TypeVar


class Element(Protocol):
    def __add__(self, other: Self, /) -> Self: ...

    def __sub__(self, other: Self, /) -> Self: ...

    def __mul__(self, other: Self, /) -> Self: ...

    def __rmul__(self, factor: int, /) -> Self: ...

    def square(self, times: int = 1) -> Self:
        """Square ``times`` times over."""


F = TypeVar("F", bound=Element)
