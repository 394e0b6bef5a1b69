"""The operations of GF(2^m) that are linear over GF(2), and so are only XOR gates."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..errors import DesignError, check_type
from ..model.binary_field import BinaryField, set_bits
from .logic import concatenate, xor_tree

_SPARSE = 16  # Above this many terms, masking the whole word simulates faster than picking bits.


class LinearMap(wiring.Component):
    """A matrix over GF(2), as combinational logic.

    Parameters
    ----------
    images : the output for each input bit set alone, lowest bit first.
    width : the width of the output.

    Ports
    -----
    i : In(len(images))
    o : Out(width)
    """

    def __init__(self, images: Sequence[int], width: int) -> None:
        self._rows = [0] * width
        for column, image in enumerate(images):
            for row in set_bits(image):
                self._rows[row] |= 1 << column
        super().__init__({"i": In(len(images)), "o": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits = list(self.i)

        def parity(row: int) -> Value:
            if row.bit_count() > _SPARSE:
                return (self.i & row).xor()
            return xor_tree([bits[column] for column in set_bits(row)])

        m.d.comb += self.o.eq(concatenate([parity(row) for row in self._rows]))
        return m


def _powers(field: BinaryField, base: int, count: int) -> list[int]:
    powers = [1]
    while len(powers) < count:
        powers.append(field.multiply(powers[-1], base))
    return powers


def reduction_images(field: BinaryField, width: int) -> list[int]:
    """What each bit of a polynomial of ``width`` bits reduces to."""
    return _powers(field, 0b10, width)


def squaring_images(field: BinaryField, times: int) -> list[int]:
    """What each bit of an element becomes when it is squared so many times."""
    return _powers(field, field.square(0b10, times), field.m)


class Reducer(LinearMap):
    """Reduces a product of two polynomials modulo the field's. Combinational.

    Ports
    -----
    i : In(width), by default 2m - 1
    o : Out(m)
    """

    def __init__(self, field: BinaryField, *, width: int | None = None) -> None:
        check_type(field, BinaryField)
        if width is not None and (type(width) is not int or width < 0):
            raise DesignError(f"width must be a whole number that is not negative, not {width!r}")
        super().__init__(reduction_images(field, width or 2 * field.m - 1), field.m)


class Squarer(LinearMap):
    """Squares ``times`` times over, as one flat network. Combinational.

    Ports
    -----
    i : In(m)
    o : Out(m), i^(2^times)
    """

    def __init__(self, field: BinaryField, *, times: int = 1) -> None:
        check_type(field, BinaryField)
        if type(times) is not int or times < 0:
            raise DesignError(f"times must be a whole number that is not negative, not {times!r}")
        super().__init__(squaring_images(field, times), field.m)


def times_x(value: Value, polynomial: int) -> Value:
    """An element times x, modulo the polynomial."""
    return (value.shift_left(1) ^ Mux(value[-1], polynomial, 0))[:-1]
