"""How a word-serial core keeps numbers: each in a row of words, in one RAM."""

from dataclasses import dataclass
from enum import IntEnum

from ..model.curve import Curve

WORD_SIZES = (32, 64)
WINDOW_BITS = 32
"""The width of the window through which the rows are filled and read. It is the buses' too."""


class Row(IntEnum):
    """The rows that can be reached through the window."""

    OUT_X = 0
    OUT_Y = 1
    K = 2
    X = 3
    Y = 4
    X2 = 5
    Y2 = 6
    ENTROPY = 7
    BLINDING = 8
    """The upper part of the request's ``entropy``, which blinds the scalar."""
    KEPT_X = 9
    """With ``KEPT_Y``, an answer that the vault needs again in a later request."""
    KEPT_Y = 10
    DATA = 11
    """Like ``OUT_DIGEST``, this row is the vault's, and is not in the processor's RAM."""
    OUT_DIGEST = 12


def row_words(curve: Curve, word_bits: int) -> int:
    """Enough for either modulus. Montgomery's products are divided by 2 to the bits of so many."""
    return -(-max(curve.scalar_bits, curve.field.m + (curve.field.kind == "binary")) // word_bits)


def window_words(bits: int) -> int:
    return -(-bits // WINDOW_BITS)


@dataclass(frozen=True)
class RamMap:
    """Where everything lies in the RAM, in words. Each row has room for the longest curve's.

    The window's rows come first, a power of two apart. Then come the two halves of a product,
    Montgomery's quotient, the scalar, and the rows that the compiler allots.
    """

    word_bits: int
    words: int
    window_rows: int
    scalar_rows: int = 1

    @property
    def stride(self) -> int:
        return 1 << (self.words - 1).bit_length()

    @property
    def row_bits(self) -> int:
        return self.words * self.word_bits

    def address(self, row: int) -> int:
        return row * self.stride

    @property
    def low(self) -> int:
        return self.address(self.window_rows)

    @property
    def high(self) -> int:
        return self.low + self.words

    @property
    def quotient(self) -> int:
        return self.high + self.words

    @property
    def scalar(self) -> int:
        return self.quotient + self.words

    @property
    def free(self) -> int:
        return self.scalar + self.scalar_rows * self.words
