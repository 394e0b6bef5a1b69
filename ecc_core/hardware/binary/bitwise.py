"""Units that take one bit in a cycle, as Hossain et al. have them."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...errors import DesignError
from ...model.binary_field import BinaryField
from ..logic import held, mux_tree, named


class _Iterating(wiring.Component):
    """A unit that takes its operands with ``start``, and has ``done`` and ``result`` later."""

    def __init__(self, field: BinaryField, operands: str) -> None:
        if not isinstance(field, BinaryField):
            raise DesignError(f"this unit takes a BinaryField, not a {type(field).__name__}")
        self._field = field
        inputs = {name: In(field.m) for name in operands}
        super().__init__({"start": In(1), **inputs, "result": Out(field.m), "done": Out(1)})

    def _count(self, m: Module, steps: int) -> tuple[Signal, Signal]:
        """Whether one of so many steps is taken in this cycle, and which."""
        busy, step = Signal(), Signal(range(steps), reset_less=True)
        with m.If(self.start):
            m.d.sync += [busy.eq(1), step.eq(0), self.done.eq(0)]
        with m.Elif(busy):
            m.d.sync += step.eq(step + 1)
            with m.If(step == steps - 1):
                m.d.sync += [busy.eq(0), self.done.eq(1)]
        return busy, step

    def _times_x(self, value: Value) -> Value:
        return (value.shift_left(1) ^ Mux(value[-1], self._field.polynomial, 0))[:-1]

    def _over_x(self, value: Value) -> Value:
        return (value ^ Mux(value[0], self._field.polynomial, 0))[1:]


class BitSerialMultiplier(_Iterating):
    """Computes a * b by Horner's rule, reducing after each bit of b.

    It takes ``a`` and ``b`` with ``start``. After m cycles ``done`` rises, and ``result`` is right;
    both hold until the next start, which may come at any time.

    Ports
    -----
    start : In(1)
    a, b : In(m)
    result : Out(m)
    done : Out(1)
    """

    def __init__(self, field: BinaryField) -> None:
        super().__init__(field, "ab")
        self.latency = self.interval = field.m

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        busy, step = self._count(m, self.latency - 1)
        a, b = held(m, "a", self.a, self.start), held(m, "b", self.b, self.start)
        total, bit = Signal(len(a), reset_less=True), Signal(reset_less=True)
        with m.If(self.start):  # The first step needs no reduction, and is taken at once.
            m.d.sync += [total.eq(Mux(self.b[-1], self.a, 0)), bit.eq(self.b[-2])]
        with m.Elif(busy):
            m.d.sync += total.eq(self._times_x(total) ^ Mux(bit, a, 0))
            m.d.sync += bit.eq(mux_tree(step, list(b)[-3::-1]))
        m.d.comb += self.result.eq(total)
        return m


class EuclideanInverter(_Iterating):
    """Computes 1 / a, or 0 for 0, by Euclid's algorithm in the 2m uniform steps of Brunner et al.

    It takes ``a`` with ``start``. After 2m + 1 cycles ``done`` rises, and ``result`` is right; both
    hold until the next start, which may come at any time.

    Ports
    -----
    start : In(1)
    a : In(m)
    result : Out(m)
    done : Out(1)
    """

    def __init__(self, field: BinaryField) -> None:
        super().__init__(field, "a")
        self.latency = self.interval = 2 * field.m + 1

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        width = len(self.a)
        busy, _ = self._count(m, 2 * width)
        # The divisor r and the dividend s are kept against the top; u and v are their cofactors.
        r, s = (Signal(width + 1, name=name, reset_less=True) for name in "rs")
        u, v = (Signal(width, name=name, reset_less=True) for name in "uv")
        lead = Signal(range(2 * width + 1), reset_less=True)  # how far r has been shifted past s

        cancels = r[-1] & s[-1]
        rest = named(m, "rest", (s ^ Mux(cancels, r, 0)).shift_left(1)[:-1])
        cofactor = named(m, "cofactor", v ^ Mux(cancels, u, 0))
        with m.If(self.start):
            m.d.sync += [r.eq(self.a), s.eq(self._field.polynomial), lead.eq(0)]
            m.d.sync += [u.eq(self.a.any()), v.eq(0)]
        with m.Elif(busy & ~r[-1]):
            m.d.sync += [r.eq(r << 1), u.eq(self._times_x(u)), lead.eq(lead + 1)]
        with m.Elif(busy & (lead == 0)):  # A division has ended, and its remainder divides next.
            m.d.sync += [r.eq(rest), s.eq(r), u.eq(self._times_x(cofactor)), v.eq(u), lead.eq(1)]
        with m.Elif(busy):
            m.d.sync += [s.eq(rest), u.eq(self._over_x(u)), v.eq(cofactor), lead.eq(lead - 1)]
        m.d.comb += self.result.eq(u)
        return m
