"""The interface that every way of running a core offers."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import EllipsisType
from typing import NamedTuple, Self

from ..errors import DeviceError, InputError, NotOnCurveError
from ..model.curve import Curve, Point
from ..model.normal_basis import NormalBasis
from ..program.requests import Opcode, Status

PointLike = tuple[int, int] | None


class Request(NamedTuple):
    """The values of a core's inputs, with coordinates in the field's own basis."""

    k: int = 0
    x: int = 0
    y: int = 0
    x2: int = 0
    y2: int = 0
    op: Opcode = Opcode.MULTIPLY
    infinity: int = 0

    @classmethod
    def checked(cls, curve: Curve, k: int, point: PointLike) -> Request:
        """A multiplication that fits the core's ports."""
        if point is None:
            raise InputError("the point at infinity cannot be an input: the core takes x and y")
        return cls(fitted(curve, "the scalar", k, curve.scalar_bits), *_coordinates(curve, point))

    @classmethod
    def on_points(cls, curve: Curve, op: Opcode, p: PointLike, q: PointLike = (0, 0)) -> Request:
        (x, y), (x2, y2) = _coordinates(curve, p), _coordinates(curve, q)
        return cls(0, x, y, x2, y2, op, (p is None) | (q is None) << 1)


def fitted(curve: Curve, name: str, value: int, width: int) -> int:
    """The value, if it is an integer that fits a port of this width."""
    try:
        value = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be an integer") from None
    if value < 0:
        raise InputError(f"{name} is negative")
    if (bits := value.bit_length()) > width:
        raise InputError(f"{name} is too wide: {bits} bits, and {curve.name} takes {width}")
    return value


def _coordinates(curve: Curve, point: PointLike) -> Point:
    try:
        x, y = (0, 0) if point is None else point
    except (TypeError, ValueError):
        raise InputError("a point must be a pair of integers") from None
    bits = curve.coordinate_bits
    return Point(fitted(curve, "the point's x", x, bits), fitted(curve, "the point's y", y, bits))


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
    """A core that can be given work. As a context manager, it closes itself.

    Points are in the field's own basis, whichever the core's ports use.
    """

    curve: Curve
    operations: tuple[str, ...] = ("multiply",)
    _basis: NormalBasis | None = None

    def multiply(self, k: int, point: tuple[int, int] | EllipsisType | None = ...) -> Result:
        """k times the point, which defaults to the generator.

        Raises ``NotOnCurveError`` if the hardware refuses the point, and ``InputError`` if a
        number does not fit its port or the point is None, which stands for infinity.
        """
        (result,) = self.multiply_many([(k, self.curve.generator if point is ... else point)])
        return result

    def multiply_many(self, jobs: Iterable[tuple[int, tuple[int, int] | None]]) -> Iterator[Result]:
        """``multiply`` for each ``(k, point)``, in order. All are checked before any is sent."""
        return map(self._result, self._serve([Request.checked(self.curve, *job) for job in jobs]))

    def add(self, p: PointLike, q: PointLike) -> Result:
        """P + Q. Here and in ``subtract`` and ``double``, None is the point at infinity."""
        return self._on_points(Opcode.ADD, p, q)

    def subtract(self, p: PointLike, q: PointLike) -> Result:
        return self._on_points(Opcode.SUBTRACT, p, q)

    def double(self, p: PointLike) -> Result:
        return self._on_points(Opcode.DOUBLE, p)

    def _on_points(self, op: Opcode, *points: PointLike) -> Result:
        (response,) = self._serve([Request.on_points(self.curve, op, *points)])
        return self._result(response)

    def _serve(self, requests: list[Request]) -> Iterator[Response]:
        """``_exchange``, for operations that the core has, and in the field's own basis."""
        for label in {request.op.label for request in requests} - set(self.operations):
            raise InputError(
                f"this core cannot {label}: it was generated without `--operations {label}`"
            )
        if (basis := self._basis) is None:
            return self._exchange(requests)
        converted = (Request._make((r.k, *map(basis.to_normal, r[1:5]), *r[5:])) for r in requests)
        return (
            response._replace(x=basis.from_normal(response.x), y=basis.from_normal(response.y))
            for response in self._exchange(list(converted))
        )

    def _result(self, response: Response) -> Result:
        if response.status is Status.NOT_ON_CURVE:
            raise NotOnCurveError(f"the hardware refused the point: it is not on {self.curve.name}")
        if response.status is Status.UNSUPPORTED:
            raise DeviceError("the hardware does not have the operation that it was said to have")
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
