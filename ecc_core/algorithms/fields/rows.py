"""Scalars on a word-serial machine, which has no unit for them but its one multiplier."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ...ir.functions import Literal, Parameter, Product, Residue, RowProduct, RowSum, ScanRows
from ...ir.rows import row_words
from ...ir.trace import Node, Tracer
from ...model.curve import Curve
from ...protocol.hardening import Hardening
from ...protocol.loading import AnyCurve
from .prime import power
from .scalars import ScalarsInRegisters

Times = Callable[[Node, Node], Node]


@dataclass(frozen=True)
class ScalarsInRows(ScalarsInRegisters):
    """Scalars as rows of words, with no divider. A reciprocal is then a power."""

    word_bits: int = 32
    hardening: Hardening | None = None

    def tracer(self, curve: Curve, *, skips_product_by_one: bool) -> Tracer:
        kind = LoadedTracer if isinstance(curve, AnyCurve) else RowTracer
        tracer = kind(curve, self.halvings(curve), self.hardening)
        tracer.skips_product_by_one = skips_product_by_one
        return tracer

    def halvings(self, curve: Curve) -> int:
        return self.word_bits * row_words(curve, self.word_bits)

    def reciprocal(self, curve: Curve, a: Node, products: int) -> Node:
        t = a.tracer
        assert isinstance(t, RowTracer)
        # As Montgomery's forms, a stands for a / R, and so its power is R^2 / a.
        product = partial(t.product, halvings=self.halvings(curve))
        inverse = t.fermat_power(a, product)
        return inverse if products == 2 else product(inverse, t.radix(products - 1))


class RowTracer(Tracer):
    """Traces what a wide core has units for as steps that the word-serial unit can take.

    That unit's sums modulo n take only residues, and its product needs one and has no addend.
    R is 2 to the bits of a row.
    """

    def __init__(self, curve: Curve, row_bits: int, hardening: Hardening | None) -> None:
        super().__init__(curve.field)
        self._order, self._row_bits, self._hardening = curve.order, row_bits, hardening
        self._scanned: Node | None = None

    def radix(self, exponent: int) -> Node:
        """A power of R, modulo n."""
        return self.literal(pow(2, exponent * self._row_bits, self._order))

    def fermat_power(self, a: Node, times: Times) -> Node:
        """a^(n - 2), by Montgomery's products."""
        return power(a, self._order - 2, times, self.radix(1))

    def product(self, a: Node, b: Node, c: Node | None = None, *, halvings: int) -> Node:
        product = super().product(a, b, halvings=halvings)
        if c is None:
            return product
        return self.residue(product, 1, super().product(c, self.literal(1), halvings=halvings))

    def residue(self, a: Node, sign: int = 1, b: Node | None = None) -> Node:
        if b is None:
            return self._reduced(a)
        return super().residue(self._reduced(a), sign, self._reduced(b))

    def row_sum(self, a: Node, sign: int, b: Node) -> Node:
        return self.node(RowSum(sign), a, b)

    def row_product(self, a: Node, b: Node, *, upper: bool = False) -> Node:
        return self.node(RowProduct(upper), a, b)

    def are_equal(self, a: Node, b: Node) -> Node:
        """The flag that two integers are equal."""
        return self.is_below(self.row_sum(a, -1, b), self.literal(1))

    def scan(self, integer: Node) -> None:
        """A hardened core reads k + r N in place of k, where the curve has N points."""
        if not self._hardening:
            super().scan(integer)
            return
        self._scanned, rows = integer, self._blinded(integer)
        self.node(ScanRows(self._hardening.scalar_bits, len(rows)), *rows)

    def is_intact(self) -> Node:
        """Whether blinding the scalar again gives the same. Parity guards its reading."""
        assert self._scanned is not None
        rows = zip(self._blinded(self._scanned), self._blinded(self._scanned, -1), strict=True)
        difference, *others = (self.row_sum(first, -1, again) for first, again in rows)
        for other in others:
            difference = self.select(self.is_below(other, self.literal(1)), difference, other)
        return self.is_below(difference, self.literal(1))

    def _blinding(self) -> tuple[Node, list[Node]]:
        """r, and the rows of N."""
        assert self._hardening
        points, bits = self._hardening.points, self._row_bits
        rows = (points >> at & (1 << bits) - 1 for at in range(0, points.bit_length(), bits))
        mask = (1 << self._hardening.blinding_bits) - 1
        return self.splice(self.integer_input("blinding"), mask), list(map(self.literal, rows))

    def _blinded(self, k: Node, order: int = 1) -> list[Node]:
        """The rows of k + r N. With an ``order`` of -1, the factors change places, and so no
        product is shared with the usual order's."""
        assert self._hardening
        (r, points), rows, carry = self._blinding(), [], k
        for row in points:
            low, high = (self.row_product(*(r, row)[::order], upper=u) for u in (False, True))
            rows.append(self.row_sum(low, 1, carry))
            overflow = self.select(self.is_below(rows[-1], low), self.literal(1), self.literal(0))
            carry = self.row_sum(high, 1, overflow)
        return [*rows, carry][: -(-self._hardening.scalar_bits // self._row_bits)]

    def _reduced(self, integer: Node) -> Node:
        if integer.function == Literal(0) or isinstance(integer.function, Product | Residue):
            return integer
        return self.product(integer, self.radix(1), halvings=self._row_bits)


class LoadedTracer(RowTracer):
    """Takes every number of the curve from the core's memory. Each loop counts a row's bits."""

    def parameter(self, name: str) -> Node:
        return self.node(Parameter(name))

    def radix(self, exponent: int) -> Node:
        one = self.literal(1)
        once = self.product(self.parameter("n_radix"), one, halvings=self._row_bits)
        return (one, once)[exponent]

    def fermat_power(self, a: Node, times: Times) -> Node:
        return self.inverse_power(a, "n", times, self.radix(1))

    def inverse_power(self, a: Node, modulus: str, times: Times, one: Node) -> Node:
        """a to the power of that modulus less 2. The exponent takes the scalar's place."""

        def step(total: Node) -> tuple[Node]:
            return (times(times(total, total), self.select(self.next_bit(), a, one)),)

        Tracer.scan(self, self.row_sum(self.parameter(modulus), -1, self.literal(2)))
        return self.repeat(self._row_bits, step, one)[0]

    def _blinding(self) -> tuple[Node, list[Node]]:
        return self.integer_input("blinding"), [self.parameter("points")]
