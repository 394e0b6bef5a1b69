"""How a scalar's bits are grouped into signed digits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class ScalarBit(NamedTuple):
    """A bit of the scalar, or of the ``earlier`` one that was scanned just before it."""

    position: int
    earlier: bool = False


Digit = tuple[ScalarBit | bool, ...]
"""Where each of its bits comes from, lowest first. A ``bool`` is a constant."""


@dataclass(frozen=True, repr=False)
class Recoding:
    """The digits in the order of reading, all of one size.

    A set bit stands for +1 and a clear one for -1, so no digit is zero, and inverting its bits
    negates it. A digit is *negative* if its top bit is clear. Its *index* is its other bits,
    inverted if it is negative, and a table needs an entry for each index alone.
    As a word, a digit is twice its index, plus 1 if it is negative. In a hardened core, one more
    bit above those makes its parity even.
    """

    digits: tuple[Digit, ...]
    expanded: bool = False
    """Whether the bits are those of the scalar's expansion in powers of tau."""

    @property
    def size(self) -> int:
        return len(self.digits[0])

    @property
    def bits(self) -> list[ScalarBit]:
        return [bit for digit in self.digits for bit in digit if isinstance(bit, ScalarBit)]

    @property
    def reads_earlier(self) -> bool:
        return any(bit.earlier for bit in self.bits)

    def __repr__(self) -> str:
        return f"<{len(self.digits)} digits of {self.size} bits>"


def constant_digit(index: int, size: int) -> Digit:
    """A positive one, for going through a table in a fixed order."""
    return *(bool(index >> i & 1) for i in range(size - 1)), True


def in_windows(bits: Sequence[ScalarBit | bool], size: int) -> list[Digit]:
    """These bits as digits of this size, the lowest first."""
    return [tuple(bits[i : i + size]) for i in range(0, len(bits), size)]


def odd_windows(bits: int, size: int) -> tuple[Digit, list[Digit]]:
    """A digit that is negative if the scalar is even; and windows that spell it, made odd.

    With each bit standing for +1 or -1, the bits of k above its lowest, with a 1 on top, spell k or
    k + 1, whichever is odd.
    """
    odd: Digit = (*map(ScalarBit, range(1, bits)), *[False] * (-bits % size), True)
    return (*[False] * (size - 1), ScalarBit(0)), in_windows(odd, size)
