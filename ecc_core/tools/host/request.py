"""The values at a core's ports, and the checks that they fit."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import InputError, discreet
from ...model.curve import Curve, Point
from ...program.requests import SLOT_BITS, Opcode, Status

PointLike = tuple[int, int] | None


@dataclass(frozen=True)
class Slot:
    """Stands for the private key that a core keeps under this number, from 1 to 15."""

    number: int

    def __post_init__(self) -> None:
        if type(self.number) is not int or not 0 < self.number < 1 << SLOT_BITS:
            given = discreet(repr(self.number))
            raise InputError(f"slots are from 1 to {(1 << SLOT_BITS) - 1}, not {given}")


class Request(NamedTuple):
    """The values of a core's inputs, with coordinates in the field's own basis."""

    k: int = 0
    x: int = 0
    y: int = 0
    x2: int = 0
    y2: int = 0
    op: Opcode = Opcode.MULTIPLY
    infinity: int = 0
    slot: int = 0
    entropy: int = 0

    @classmethod
    def checked(cls, curve: Curve, k: int, point: PointLike) -> Request:
        """A multiplication that fits the core's ports."""
        if point is None:
            raise InputError("the point at infinity cannot be an input: the core takes x and y")
        return cls(fitted(curve, "the scalar", k, curve.scalar_bits), *coordinates(curve, point))

    @classmethod
    def on_points(cls, curve: Curve, op: Opcode, p: PointLike, q: PointLike = (0, 0)) -> Request:
        (x, y), (x2, y2) = coordinates(curve, p), coordinates(curve, q)
        return cls(0, x, y, x2, y2, op, (p is None) | (q is None) << 1)

    def converted(self, convert: Callable[[int], int]) -> Request:
        """With the operands that are field elements in another basis."""
        x2, y2 = self.x2, self.y2
        if self.op not in (Opcode.SIGN, Opcode.VERIFY):
            x2, y2 = convert(x2), convert(y2)
        return self._replace(x=convert(self.x), y=convert(self.y), x2=x2, y2=y2)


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


def coordinates(curve: Curve, point: PointLike) -> Point:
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

    def converted(self, convert: Callable[[int], int], op: Opcode) -> Response:
        """With the results of this operation that are field elements in another basis."""
        return self if op is Opcode.SIGN else self._replace(x=convert(self.x), y=convert(self.y))
