"""Arithmetic on values from 0 to p - 1, with no DSP block."""

from typing import Any, ClassVar

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...errors import check_type
from ...model.prime_field import PrimeField
from ..iterating import IteratingUnit
from ..logic import delay, held, mux_tree, named
from .sums import plus


class _OneCycle(wiring.Component):
    latency = interval = 1
    _more: ClassVar[dict[str, Any]] = {}

    def __init__(self, field: PrimeField) -> None:
        check_type(field, PrimeField)
        self._p = field.p
        super().__init__({"a": In(field.m), "b": In(field.m), "result": Out(field.m), **self._more})


class ModularAdder(_OneCycle):
    """``result`` is a + b modulo p, a cycle after ``a`` and ``b``, which must be below p.

    Ports
    -----
    a, b : In(m)
    result : Out(m)
    """

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        total = named(m, "total", delay(m, self.a, "a") + delay(m, self.b, "b"))
        less = named(m, "less", total - self._p)
        m.d.comb += self.result.eq(Mux(less[-1], total, less))
        return m


class ModularSubtractor(_OneCycle):
    """``result`` is a - b modulo p, a cycle after ``a`` and ``b``, which must be below p.

    Ports
    -----
    a, b : In(m)
    result : Out(m)
    borrow : Out(1), with the result: whether a is below b. This holds for any a and b.
    """

    _more: ClassVar[dict[str, Any]] = {"borrow": Out(1)}

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        difference = named(m, "difference", delay(m, self.a, "a") - delay(m, self.b, "b"))
        m.d.comb += self.borrow.eq(difference[-1])
        m.d.comb += self.result.eq(Mux(self.borrow, difference + self._p, difference))
        return m


class InterleavedMultiplier(IteratingUnit):
    """Computes ``a`` * ``b`` modulo p in m + 1 cycles: it doubles, adds and reduces for each bit.

    Both must be below p. ``IteratingUnit`` gives the ports and their timing.
    """

    def __init__(self, field: PrimeField) -> None:
        check_type(field, PrimeField)
        self._p = field.p
        super().__init__(field.m, "ab", field.m + 1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits, (busy, step) = len(self.a), self._count(m)
        a, b = held(m, "a", self.a, self.start), held(m, "b", self.b, self.start)
        total, bit = Signal(bits, reset_less=True), Signal(reset_less=True)

        # The sum is below 3p, so one of these is below p.
        plain = named(m, "plain", plus(total.shift_left(1), Mux(bit, a, 0), bits + 2))
        once, twice = (named(m, f"less_{n}p", plain - n * self._p) for n in (1, 2))
        with m.If(self.start):
            m.d.sync += [bit.eq(self.b[-1]), total.eq(0)]
        with m.Elif(busy):
            m.d.sync += total.eq(Mux(twice[-1], Mux(once[-1], plain, once), twice))
            # b stays put and a multiplexer walks over it, which takes fewer LUTs than shifting it.
            m.d.sync += bit.eq(mux_tree(step, list(b)[-2::-1]))
        m.d.comb += self.result.eq(total)
        return m
