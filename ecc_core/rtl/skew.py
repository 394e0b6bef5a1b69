"""Numbers in skewed limbs: each limb takes every step one cycle after the limb below it.

A carry then has a register at each limb's edge, and so have the controls, which travel up the
number with it. A whole step can still begin in every cycle, and the values stay in two's
complement.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value

from .adder_tree import plus
from .logic import named
from .lookahead import Lookahead
from .tree_shape import Span, limbs

_LOWEST_BITS = 2
"""The lowest limb is short: it may decide a step's controls, and take that step in one cycle."""


def skewed_limbs(width: int, limb_bits: int) -> list[Span]:
    if width <= limb_bits:
        return [Span(0, width)]
    return [Span(0, _LOWEST_BITS), *limbs(width, limb_bits, start=_LOWEST_BITS)]


def constant_limb(number: int, span: Span) -> Value:
    """A span of a number's bits, in two's complement."""
    return Const(number >> span.start & (1 << span.bits) - 1, span.bits)


class Skewed(NamedTuple):
    """A number, each limb as it is in the step that this limb has reached."""

    limbs: list[Value]
    lowest: list[Value]
    """Bit 0 of each limb, had no carry come into it."""
    carried: list[Value]
    """Whether an odd number of carries has left each limb."""


class Wave(NamedTuple):
    """A control on its way up the limbs."""

    now: list[Any]
    """The control as it reaches each limb."""
    soon: list[Any]
    """The control as it will be in the next cycle, for each limb but the lowest."""


class Skew:
    """Adds registers, controls and adders with these limbs to a module."""

    def __init__(self, m: Module, spans: Sequence[Span]) -> None:
        self._m, self.spans = m, spans

    def wave(self, name: str, control: Any, stops: Sequence[Value]) -> Wave:
        """The lowest limb's control, passed up the limbs. It is 0 after a limb's stop."""
        wave = Wave([control], [])
        for i in range(1, len(self.spans)):
            register = Lookahead(self._m, control.shape(), f"{name}_{i}")
            self._m.d.comb += Value.cast(register.next).eq(
                Mux(stops[i], 0, Value.cast(wave.now[-1]))
            )
            wave.now.append(register.now)
            wave.soon.append(register.next)
        return wave

    def registers(self, name: str) -> list[Lookahead]:
        """A register for each limb."""
        return [Lookahead(self._m, s.bits, f"{name}_{s.start}") for s in self.spans]

    def add(
        self, name: str, a: Skewed, b: Sequence[Value], carry: Value, *, folds: bool = True
    ) -> Skewed:
        """a + b + carry, which has to fit. ``folds`` is as for ``plus``."""
        m, total = self._m, Skewed([], [], [])
        for span, own, lowest, carried, other in zip(self.spans, *a, b, strict=True):
            other = named(m, f"{name}_term_{span.start}", other)
            limb = plus(own, other, span.bits + 1, carry, folds=folds)
            limb = named(m, f"{name}_{span.start}", limb)
            total.limbs.append(limb[:-1])
            total.lowest.append(lowest ^ other[0])
            total.carried.append(carried ^ limb[-1])
            if span is not self.spans[-1]:
                register = Lookahead(m, 1, f"{name}_carry_{span.stop}")
                m.d.comb += register.next.eq(limb[-1])
                carry = register.now
        return total


class HalvingRegister:
    """A signed number in skewed limbs, which can take half of a sum.

    A halved limb lacks its top bit: that is the lowest of the limb above, which has yet to make its
    sum. It does so in the next cycle, just when the bit is needed, and ``value`` has it at once.
    Until then, the top bit holds the parity of the carries that left the limb. Two limbs can be
    placed far apart, and a carry that went up and came back in one cycle would set the clock.

    Attributes
    ----------
    value : the number, to compute with.
    registers : its registers. They hold it whole once the last step has reached the highest limb.
    """

    def __init__(self, m: Module, skew: Skew, name: str) -> None:
        if any(span.bits < 2 for span in skew.spans[:-1]):
            raise ValueError("a limb's lowest bit cannot also be the top bit that it lacks")
        self._m, self.registers = m, skew.registers(name)
        limbs: list[Value] = [Signal(s.bits, name=f"{name}_limb_{s.start}") for s in skew.spans]
        lowest = [register.now[0] for register in self.registers]
        self.value = Skewed(limbs, lowest, [Const(0)] * len(limbs))

    def take(self, total: Skewed, enables: Sequence[Value]) -> None:
        """Each limb that is enabled takes its part of half the total."""
        m = self._m
        for i, (register, limb) in enumerate(zip(self.registers, self.value.limbs, strict=True)):
            m.d.comb += limb.eq(register.now)
            half = total.limbs[i].as_signed().shift_right(1)
            if register is not self.registers[-1]:
                half = Cat(half, total.carried[i])
                with m.If(enables[i + 1]):
                    m.d.comb += limb[-1].eq(register.now[-1] ^ total.lowest[i + 1])
            m.d.comb += register.next.eq(limb)
            with m.If(enables[i]):
                m.d.comb += register.next.eq(half)
