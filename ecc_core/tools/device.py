"""The interface that every way of running a core offers."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import EllipsisType
from typing import NamedTuple, Self

from ..errors import InputError, NotOnCurveError
from ..model.curve import Curve, Point
from ..program.status import Status


class Request(NamedTuple):
    k: int
    x: int
    y: int

    @classmethod
    def checked(cls, curve: Curve, k: int, point: tuple[int, int] | None) -> Request:
        """A request that fits the core's ports."""
        if point is None:
            raise InputError("the point at infinity cannot be an input: the core takes x and y")
        try:
            request = cls(*map(operator.index, (k, *point)))
        except TypeError:
            raise InputError(
                "the scalar must be an integer, and the point a pair of them"
            ) from None
        names = ("the scalar", "the point's x", "the point's y")
        widths = (curve.scalar_bits, curve.coordinate_bits, curve.coordinate_bits)
        for name, value, width in zip(names, request, widths, strict=True):
            if value < 0:
                raise InputError(f"{name} is negative")
            if (bits := value.bit_length()) > width:
                raise InputError(f"{name} is too wide: {bits} bits, and {curve.name} takes {width}")
        return request


class Response(NamedTuple):
    status: Status
    x: int
    y: int
    cycles: int


@dataclass(frozen=True)
class Result:
    """What the hardware answered, and the cycles that it was counted to take."""

    point: Point | None
    """None for the point at infinity."""
    cycles: int


class Device(ABC):
    """A core that can be given work. As a context manager, it closes itself."""

    curve: Curve

    def multiply(self, k: int, point: tuple[int, int] | EllipsisType | None = ...) -> Result:
        """k times the point, which defaults to the generator.

        Raises ``NotOnCurveError`` if the hardware refuses the point, and ``InputError`` if a
        number does not fit its port or the point is None, which stands for infinity.
        """
        (result,) = self.multiply_many([(k, self.curve.generator if point is ... else point)])
        return result

    def multiply_many(self, jobs: Iterable[tuple[int, tuple[int, int] | None]]) -> Iterator[Result]:
        """``multiply`` for each ``(k, point)``, in order. All are checked before any is sent."""
        return map(
            self._result, self._exchange([Request.checked(self.curve, *job) for job in jobs])
        )

    def _result(self, response: Response) -> Result:
        if response.status is Status.NOT_ON_CURVE:
            raise NotOnCurveError(f"the hardware refused the point: it is not on {self.curve.name}")
        point = None if response.status is Status.INFINITY else Point(response.x, response.y)
        return Result(point, response.cycles)

    @abstractmethod
    def _exchange(self, requests: list[Request]) -> Iterator[Response]:
        """The hardware's response to each request, in order."""

    @abstractmethod
    def close(self) -> None:
        """Release what the device holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
