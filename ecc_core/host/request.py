"""Requests from a user's numbers, with the checks that they fit a core's ports."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ..errors import InputError, discreet
from ..model.curve import Curve, Point
from ..protocol.codes import SLOT_BITS
from ..protocol.schema import Request

PointLike = tuple[int, int] | None

_TRIES = 100  # Only on a toy curve is a second nonce ever needed.


@dataclass(frozen=True)
class Slot:
    """Stands for the private key that a core keeps under this number, from 1 to 15."""

    number: int

    def __post_init__(self) -> None:
        if type(self.number) is not int or not 0 < self.number < 1 << SLOT_BITS:
            given = discreet(repr(self.number))
            raise InputError(f"slots are from 1 to {(1 << SLOT_BITS) - 1}, not {given}")


def as_slot(slot: Slot | int) -> Slot:
    return slot if isinstance(slot, Slot) else Slot(slot)


def multiplication_request(curve: Curve, k: int, point: PointLike) -> Request:
    """A request for kP that fits the core's ports."""
    if point is None:
        raise InputError("the point at infinity cannot be an input: the core takes x and y")
    return Request(fitted(curve, "the scalar", k, curve.scalar_bits), *coordinates(curve, point))


def point_request(curve: Curve, p: PointLike, q: PointLike = (0, 0)) -> Request:
    """A request for an operation on points, either of which may be infinity."""
    (x, y), (x2, y2) = coordinates(curve, p), coordinates(curve, q)
    return Request(0, x, y, x2, y2, infinity=(p is None) | (q is None) << 1)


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


def within(pair: tuple[int, int], bits: int) -> bool:
    """Whether both numbers fit a port. No valid ones are wider, and none may be cut to fit."""
    try:
        first, second = map(operator.index, pair)
    except (TypeError, ValueError):
        raise InputError("a point or a signature must be a pair of integers") from None
    return min(first, second) >= 0 and max(first, second) >> bits == 0


def nonces(curve: Curve, given: int | None, otherwise: Iterator[int]) -> Iterable[int]:
    """The nonces to try: the caller's own, or else a few of these."""
    if given is None:
        return islice(otherwise, _TRIES)
    return [fitted(curve, "the nonce", given, curve.scalar_bits)]


def job_list(jobs: Iterable[Any], *members: str) -> list[tuple[Any, ...]]:
    """A caller's jobs, each of which has to have these members."""
    if not isinstance(jobs, Iterable) or isinstance(jobs, str | bytes):
        raise InputError(f"the jobs must be a list or an iterator, not {type(jobs).__name__}")
    listed = list(jobs)
    for number, job in enumerate(listed):
        if not isinstance(job, tuple | list) or len(job) != len(members):
            raise InputError(f"job {number} must be a tuple: ({', '.join(members)})")
    return list(map(tuple, listed))
