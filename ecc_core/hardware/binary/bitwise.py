"""Units that take one bit in a cycle, as Hossain et al. have them."""

from typing import Any

from amaranth import Module, Mux, Signal, Value

from ...errors import check_type
from ...model.binary_field import BinaryField
from ..iterating import IteratingUnit
from ..logic import held, mux_tree, named


def _times_x(value: Value, polynomial: int) -> Value:
    return (value.shift_left(1) ^ Mux(value[-1], polynomial, 0))[:-1]


def _over_x(value: Value, polynomial: int) -> Value:
    return (value ^ Mux(value[0], polynomial, 0))[1:]


class BitSerialMultiplier(IteratingUnit):
    """Computes ``a`` * ``b`` in m cycles by Horner's rule, reducing after each bit of b.

    ``IteratingUnit`` gives the ports and their timing.
    """

    def __init__(self, field: BinaryField) -> None:
        check_type(field, BinaryField)
        self._polynomial = field.polynomial
        super().__init__(field.m, "ab", field.m)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        busy, step = self._count(m)
        a, b = held(m, "a", self.a, self.start), held(m, "b", self.b, self.start)
        total, bit = Signal(len(a), reset_less=True), Signal(reset_less=True)
        with m.If(self.start):  # The first step needs no reduction, and is taken at once.
            m.d.sync += [total.eq(Mux(self.b[-1], self.a, 0)), bit.eq(self.b[-2])]
        with m.Elif(busy):
            m.d.sync += total.eq(_times_x(total, self._polynomial) ^ Mux(bit, a, 0))
            m.d.sync += bit.eq(mux_tree(step, list(b)[-3::-1]))
        m.d.comb += self.result.eq(total)
        return m


class EuclideanInverter(IteratingUnit):
    """Computes 1 / ``a``, or 0 for 0, in 2m + 1 cycles, by Euclid's algorithm in uniform steps.

    ``IteratingUnit`` gives the ports and their timing.
    """

    def __init__(self, field: BinaryField) -> None:
        check_type(field, BinaryField)
        self._polynomial = field.polynomial
        super().__init__(field.m, "a", 2 * field.m + 1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        width, f = len(self.a), self._polynomial
        busy, _ = self._count(m)
        # The divisor r and the dividend s are kept against the top; u and v are their cofactors.
        r, s = (Signal(width + 1, name=name, reset_less=True) for name in "rs")
        u, v = (Signal(width, name=name, reset_less=True) for name in "uv")
        lead = Signal(range(2 * width + 1), reset_less=True)  # how far r has been shifted past s

        cancels = r[-1] & s[-1]
        rest = named(m, "rest", (s ^ Mux(cancels, r, 0)).shift_left(1)[:-1])
        cofactor = named(m, "cofactor", v ^ Mux(cancels, u, 0))
        with m.If(self.start):
            m.d.sync += [r.eq(self.a), s.eq(f), lead.eq(0)]
            m.d.sync += [u.eq(self.a.any()), v.eq(0)]
        with m.Elif(busy & ~r[-1]):
            m.d.sync += [r.eq(r << 1), u.eq(_times_x(u, f)), lead.eq(lead + 1)]
        with m.Elif(busy & (lead == 0)):  # A division has ended, and its remainder divides next.
            m.d.sync += [r.eq(rest), s.eq(r), u.eq(_times_x(cofactor, f)), v.eq(u), lead.eq(1)]
        with m.Elif(busy):
            m.d.sync += [s.eq(rest), u.eq(_over_x(u, f)), v.eq(cofactor), lead.eq(lead - 1)]
        m.d.comb += self.result.eq(u)
        return m
