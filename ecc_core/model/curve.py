"""Binary curves y^2 + xy = x^3 + a x^2 + b, with textbook affine arithmetic."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from dataclasses import KW_ONLY, InitVar, dataclass
from itertools import islice
from math import isqrt
from typing import NamedTuple

from ..errors import CurveError, InputError, NotOnCurveError, excerpt
from .field import BinaryField
from .primes import prime_factors

_COUNTABLE_DEGREE = 12  # Up to here, counting the points one by one takes a moment.


class Point(NamedTuple):
    """An affine point. The point at infinity is ``None``."""

    x: int
    y: int


@dataclass(frozen=True, repr=False)
class BinaryCurve:
    """A curve and its generator, validated on construction.

    ``order`` is the generator's, and need not be prime. A ``cofactor`` that is left out is
    derived, and stays None only if the order is too small to determine it.
    """

    field: BinaryField
    _: KW_ONLY
    a: int
    b: int
    generator: Point
    order: int
    cofactor: int | None = None
    name: str = dataclasses.field(default="custom", compare=False)
    _trusted: InitVar[bool] = False

    def __post_init__(self, _trusted: bool) -> None:
        if not _trusted:
            self._check_parameters()
            self._check_order()
            object.__setattr__(self, "cofactor", self._confirmed_cofactor())

    def __repr__(self) -> str:
        return f"<BinaryCurve {self.name} over GF(2^{self.field.m})>"

    @property
    def coordinate_bits(self) -> int:
        return self.field.m

    @property
    def scalar_bits(self) -> int:
        """The width of a core's scalar: that of the field, or of the order if that is wider."""
        return max(self.field.m, self.order.bit_length())

    def __contains__(self, point: tuple[int, int] | None) -> bool:
        if point is None:
            return True
        x, y = point
        f = self.field
        if x not in f or y not in f:
            return False
        return f.multiply(y, x ^ y) == f.multiply(f.square(x), x ^ self.a) ^ self.b

    def negate(self, p: Point | None) -> Point | None:
        return None if p is None else Point(p[0], p[0] ^ p[1])

    def add(self, p: Point | None, q: Point | None) -> Point | None:
        return self._add(self._checked(p), self._checked(q))

    def _checked(self, point: tuple[int, int] | None) -> Point | None:
        if point not in self:
            raise NotOnCurveError(f"the point is not on {self.name}")
        return None if point is None else Point(*point)

    def _add(self, p: Point | None, q: Point | None) -> Point | None:
        if p is None or q is None:
            return q if p is None else p
        if q == self.negate(p):
            return None
        f, (x1, y1), (x2, y2) = self.field, p, q
        slope = x1 ^ f.divide(y1, x1) if p == q else f.divide(y1 ^ y2, x1 ^ x2)
        x3 = f.square(slope) ^ slope ^ x1 ^ x2 ^ self.a
        return Point(x3, f.multiply(slope, x1 ^ x3) ^ x3 ^ y1)

    def multiply(self, k: int, point: tuple[int, int] | None) -> Point | None:
        """k times the point, by double-and-add."""
        addend = self._checked(point)
        if k < 0:
            k, addend = -k, self.negate(addend)
        total = None
        for bit in f"{k:b}":
            total = self._add(total, total)
            if bit == "1":
                total = self._add(total, addend)
        return total

    def decompress(self, x: int, y_bit: int) -> Point | None:
        """The point with this x and SEC 1 compression bit, or None if the curve has none."""
        f = self.field
        if x not in f:
            raise InputError(f"x does not fit in {f.m} bits")
        if x == 0:
            return None if y_bit else Point(0, f.square(self.b, -1))
        z = f.solve_quadratic(self._quadratic(x))
        return None if z is None else Point(x, f.multiply(x, z & ~1 | y_bit))

    def points(self) -> Iterator[Point]:
        """Every affine point, for toy curves."""
        for x in range(1 << self.field.m):
            yield from filter(None, (self.decompress(x, 0), self.decompress(x, 1)))

    def _quadratic(self, x: int) -> int:
        """With y = xz, the curve's equation is z^2 + z = this."""
        return x ^ self.a ^ self.field.divide(self.b, self.field.square(x))

    def _check_parameters(self) -> None:
        name = self.name
        if not isinstance(name, str):
            raise CurveError("name must be a string")
        # The name goes into Verilog comments and terminal lines.
        if not (0 < len(name) <= 64 and name.isprintable()):
            raise CurveError(f"name must be 1 to 64 printable characters, not {excerpt(name)}")
        if not isinstance(self.field, BinaryField):
            raise CurveError("field must be a BinaryField")
        if not isinstance(self.generator, tuple | list) or len(self.generator) != 2:
            raise CurveError("generator must be a pair (x, y)")
        object.__setattr__(self, "generator", Point(*self.generator))
        elements = {"a": self.a, "b": self.b, "gx": self.generator.x, "gy": self.generator.y}
        counts = {"order": self.order, "cofactor": 0 if self.cofactor is None else self.cofactor}
        for key, value in (elements | counts).items():
            if type(value) is not int or value < 0:
                raise CurveError(f"{key} must be a whole number that is not negative")
            if key in elements and value not in self.field:
                raise CurveError(
                    f"{key} has {value.bit_length()} bits; the field has {self.field.m}"
                )
        if self.b == 0:
            raise CurveError("the curve is singular: b must not be 0")
        if self.generator not in self:
            raise CurveError("the generator is not on the curve")

    def _hasse_interval(self) -> tuple[int, int]:
        """The fewest and the most points that a curve over this field can have."""
        q = 1 << self.field.m
        return q + 1 - isqrt(4 * q), q + 1 + isqrt(4 * q)

    def _check_order(self) -> None:
        n = self.order
        if not 2 <= n <= self._hasse_interval()[1]:
            raise CurveError(f"no generator over GF(2^{self.field.m}) can have the stated order")
        if self.multiply(n, self.generator) is not None:
            raise CurveError("the generator is not of the stated order: order * G is not infinity")
        factors = prime_factors(n)
        if factors is None:
            raise CurveError(
                "cannot confirm the order: it has several large prime factors; "
                "use a generator of prime order"
            )
        for prime in factors:
            if self.multiply(n // prime, self.generator) is None:
                raise CurveError(
                    f"the generator's order divides {n // prime:#x}, not the stated one"
                )

    def _confirmed_cofactor(self) -> int | None:
        f, n = self.field, self.order
        low, high = self._hasse_interval()
        first, last = -(-low // n), high // n
        if first < last and f.m <= _COUNTABLE_DEGREE:
            solvable = sum(not f.trace(self._quadratic(x)) for x in range(1, 1 << f.m))
            first = last = (2 + 2 * solvable) // n
        if self.cofactor is None:
            return first if first == last else None
        if first == last != self.cofactor:
            raise CurveError(f"the stated cofactor is wrong: it is {first}")
        # Where the bounds leave a choice, the number of points must at least annihilate a few.
        witnesses = islice(self.points(), 0, 6 if first < last else 0, 2)
        if not first <= self.cofactor <= last or any(
            self.multiply(self.cofactor * n, point) for point in witnesses
        ):
            raise CurveError("the stated cofactor is wrong: leave it out if it is not known")
        return self.cofactor
