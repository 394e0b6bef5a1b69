"""Sums and quotients modulo the group's order, on one set of adders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from amaranth import Const, Module, Mux, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Function, Multiply, Quotient, Residue
from ..ir.unit import Context, Cost, Port, Timing, Unit
from ..rtl.adder_tree import plus
from ..rtl.logic import delay, mux_tree, named
from ..rtl.ring import Ring
from ..rtl.targets import target_luts

_MODE = data.StructLayout({"divide": 1, "subtract": 1})


class OrderShape(NamedTuple):
    """The sizes that the unit's timing follows from."""

    n: int
    bits: int
    """The width of an operand, which need not be below n."""

    @property
    def divsteps(self) -> int:
        """Enough to take any g below n to zero.

        This is the bound for Bernstein and Yang's division steps from delta = 1/2 that has been
        proved in HOL Light: 590 steps for 256 bits.
        """
        return -(-(9437 * self.n.bit_length() + 1) // 4096)

    @property
    def corrections(self) -> int:
        """The steps of non-restoring division that bring a sum of two operands within n of 0."""
        return ((2 << self.bits) // max(self.n, 1)).bit_length()

    @property
    def sum_cycles(self) -> int:
        """Two to take the operands, one to add, the corrections, and one to mend the sign."""
        return self.corrections + 4

    @property
    def quotient_cycles(self) -> int:
        return self.divsteps + self.sum_cycles


@dataclass(frozen=True, kw_only=True)
class OrderUnit(Unit):
    """Its operands are any integers as wide as a scalar, and its results are from 0 to n - 1."""

    name: str = "order"

    def timing(self, function: Function, context: Context) -> Timing | None:
        if not isinstance(function, Residue | Quotient):
            return None
        shape = OrderShape(context.order, context.scalar_bits)
        cycles = shape.quotient_cycles if function == Quotient() else shape.sum_cycles
        ports = Port("b"), Port("a", (1,)) if _in_lockstep(context) else Port("a", offset=1)
        return Timing(cycles, ports, interval=cycles, holds=context.lanes == 1)

    def mode(self, function: Function, functions: Sequence[Function], context: Context) -> int:
        fields = {"divide": function == Quotient(), "subtract": function == Residue(-1)}
        return _MODE.const(fields).as_bits()

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        bits = context.scalar_bits
        return Cost(target_luts(7 * bits, context.target), carry=bits + 2, added_depth=2)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        shape = OrderShape(context.order, context.scalar_bits)
        return OrderArithmetic(shape, context.lanes, together=_in_lockstep(context))


def _in_lockstep(context: Context) -> bool:
    """The core's next cycle may then be many of the clock's away, so both operands come at once."""
    timings = (unit.timing(Multiply(), context) for unit in context.units)
    return any(timing.lockstep for timing in timings if timing)


class OrderArithmetic(wiring.Component):
    """Computes a + b or a - b modulo an odd n for any operands, or a / b for ones below n.

    It divides by the steps of Bernstein and Yang, "Fast constant-time gcd computation and modular
    inversion" (2019), section 8, whose number is fixed and which compare nothing. They take (f, g)
    from (n, b) to (+-1, 0), and keep d b = f a and e b = g a modulo n. So e ends as 0, and the
    quotient is e +- d: the same sum that the other modes compute at once.

    ============ ============ ========== ========================= ======================
    cycle        f, g         d          e                         for
    ============ ============ ========== ========================= ======================
    ``start``    n, b                    b
    loading                   b, or 0    a
    dividing     a divstep    likewise   likewise, modulo n        ``divsteps`` cycles
    the sum                              e +- d                    one cycle
    correcting                           e -+ 2^i n, nearer to 0   ``corrections`` cycles
    the sign                             e + n if it is negative   one cycle
    ============ ============ ========== ========================= ======================

    It takes ``b`` and ``mode`` with ``start``, and ``a`` a cycle later, or ``together`` with them.
    ``result`` is right after the shape's ``sum_cycles`` or ``quotient_cycles``, and holds until the
    next start. With lanes, those are turns.
    """

    def __init__(self, shape: OrderShape, lanes: int = 1, *, together: bool = False) -> None:
        self._shape, self._lanes, self._together = shape, lanes, together
        operands = {"a": In(shape.bits), "b": In(shape.bits), "mode": In(_MODE.size)}
        super().__init__({"start": In(1), **operands, "result": Out(shape.bits)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        n, bits = self._shape
        steps, corrections, width = self._shape.divsteps, self._shape.corrections, bits + 2

        def register(name: str, shape: Any) -> Ring:
            return Ring(m, self._lanes, shape, name)

        a = delay(m, self.a, "a", self._together)
        f, g = (register(name, signed(n.bit_length() + 1)) for name in "fg")
        d, e = (register(name, signed(width)) for name in "de")
        delta = register("delta", range(-steps - 1, steps + 1))  # less a half
        mode, left = register("mode_held", _MODE), register("left", range(steps + 1))
        loading, dividing = register("loading", 1), register("dividing", 1)
        tail = register("tail", corrections + 2)  # one-hot: the sum, each correction, the sign

        odd = named(m, "odd", dividing.now & g.now[0])
        swap = named(m, "swap", odd & ~delta.now[-1])
        minus = Mux(dividing.now, swap, Mux(mode.now.divide, f.now[-1], mode.now.subtract))
        term = Mux(odd | tail.now[0], d.now, 0)
        total = named(m, "total", plus(e.now, term, width, named(m, "minus", minus)))

        # A multiple of n, of the other sign than e's, makes the total even or brings it nearer 0.
        negative, evens = e.now[-1], dividing.now & (e.now[0] ^ odd & d.now[0])
        multiples = [(evens, n), *((tail.now[corrections - i], n << i) for i in range(corrections))]
        multiple = Mux(tail.now[-1] & negative, Const(n, width), 0)
        for enable, value in multiples:
            either = [Const(-value % (1 << width), width), Const(value, width)]
            multiple |= Mux(enable, mux_tree(negative, either), 0)
        corrected = named(m, "corrected", plus(total, named(m, "multiple", multiple), width))
        halved = plus(g.now, Mux(odd, f.now, 0), len(g.now) + 1, swap)[1:]

        m.d.comb += [loading.next.eq(self.start), tail.next.eq(tail.now << 1)]
        m.d.comb += self.result.eq(e.now)
        # An idle unit adds 0. An enable shows that to a proof, and is free where there is no ring.
        with m.If(tail.now.any() if self._lanes == 1 else 1):
            m.d.comb += e.next.eq(corrected)
        with m.If(self.start):
            m.d.comb += [mode.next.eq(self.mode), left.next.eq(steps), delta.next.eq(0)]
            m.d.comb += [f.next.eq(n), g.next.eq(self.b), e.next.eq(self.b)]
            m.d.comb += [dividing.next.eq(0), tail.next.eq(0)]
        with m.Elif(loading.now):
            m.d.comb += [d.next.eq(Mux(mode.now.divide, 0, e.now)), e.next.eq(a)]
            m.d.comb += [dividing.next.eq(mode.now.divide), tail.next.eq(~mode.now.divide)]
        with m.Elif(dividing.now):
            m.d.comb += [g.next.eq(halved), e.next.eq(corrected[1:].as_signed())]
            m.d.comb += [
                delta.next.eq(Mux(swap, -delta.now, delta.now + 1)),
                left.next.eq(left.now - 1),
            ]
            with m.If(swap):
                m.d.comb += [f.next.eq(g.now), d.next.eq(e.now)]
            with m.If(left.now == 1):
                m.d.comb += [dividing.next.eq(0), tail.next.eq(1)]
        return m
