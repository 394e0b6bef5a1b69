"""The modular multiplier on DSP blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Function
from ..ir.unit import Context, Cost, Timing
from ..model.bounds import Bounds
from ..model.curve import Curve
from ..rtl.adder_tree import Addend, add_up, plus
from ..rtl.fold import Fold
from ..rtl.logic import delay, mux_tree
from ..rtl.multiplier_shape import Montgomery, MultiplierShape, multiplier_shape
from ..rtl.product import multiply, segments
from ..rtl.targets import mux_luts
from .multiplying import FACTORS, MultiplyingUnit


@dataclass(frozen=True, kw_only=True)
class TiledUnit(MultiplyingUnit):
    """a * b in GF(p), for any two registers. The result is within a few times p of 0."""

    dsps: int
    """The most DSP blocks of Xilinx 7 that it may take."""
    short_dsps: int | None = None
    """In place of ``dsps`` for a prime of up to 256 bits that is reduced by folding."""
    digit: int | None = None
    """The bits of b that it takes in a step. None is for as many as the blocks allow."""

    lazy = True

    def suited_to(self, curve: Curve) -> Self:
        field = curve.field
        if self.short_dsps and field.m <= 256 and Fold.of(field.size, 2 * field.m + 16):
            return replace(self, dsps=self.short_dsps)
        return self

    def shape(self, context: Context) -> MultiplierShape:
        return multiplier_shape(context.field.size, context.width, self.dsps, self.digit)

    def product_timing(self, context: Context) -> Timing:
        shape = self.shape(context)
        return Timing(shape.latency, FACTORS, shape.interval)

    def bounds(self, function: Function, context: Context, *operands: Bounds) -> Bounds:
        return self.shape(context).bounds

    def scale(self, context: Context) -> int:
        return self.shape(context).scale

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        """An adder takes a LUT for each bit in which neither operand is 0."""
        shape, width, target = self.shape(context), context.width, context.target
        luts: float = shape.reduction.cost if isinstance(shape.reduction, Fold) else 2 * width
        carries = [width]
        for tiling in shape.tilings:
            row = tiling.segment_bits + tiling.b_bits
            luts += sum(tile.stop - tile.start for tile in tiling.tiles(target))
            if tiling.segments > 1:
                luts += row + mux_luts(tiling.segments, target) * tiling.segment_bits
            carries.append(row if tiling.segments > 1 else row // 2)
        if shape.steps > 1:
            luts += width + shape.digit + mux_luts(width, target)
            carries.append(width + shape.digit)
        dsps = sum(tiling.dsps(target) for tiling in shape.tilings)
        return Cost(luts, depth=6, dsps=dsps, carry=max(carries))

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return TiledMultiplier(self.shape(context), context.packing)


class TiledMultiplier(wiring.Component):
    """Computes an integer within ``shape.bounds`` that is congruent to a * b / ``shape.scale``.

    It takes its operands with ``start``, which may come every ``shape.interval`` cycles. ``result``
    is right ``shape.latency`` cycles later, in that cycle alone. All are in two's complement.

    Ports
    -----
    start : In(1)
    a, b : In(shape.width)
    result : Out(shape.width)
    """

    def __init__(self, shape: MultiplierShape, target: str = "generic") -> None:
        self._shape, self._target = shape, target
        width = shape.width
        super().__init__({"start": In(1), "a": In(width), "b": In(width), "result": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        shape = self._shape
        if shape.steps > 1:
            m.d.comb += self.result.eq(self._by_digits(m))
        else:
            operands = self.a.as_signed(), self.b.as_signed()
            product = multiply(m, "product", shape.product, self._target, self.start, *operands)
            ready = delay(m, self.start, "ready", shape.product.latency)
            m.d.comb += self.result.eq(self._reduce(m, ready, product))
        return m

    def _by_digits(self, m: Module) -> Value:
        """A fold starts from b's highest digit, and Montgomery's reduction from its lowest."""
        shape, folds = self._shape, isinstance(self._shape.reduction, Fold)
        a = Signal(signed(shape.width), name="a_held", reset_less=True)
        b = Signal(signed(shape.steps * shape.digit + 1), name="b_held", reset_less=True)
        step = Signal(range(shape.steps + 1), init=shape.steps, reset_less=True)
        phase = Signal(range(shape.period), reset_less=True)
        with m.If(self.start):
            m.d.sync += [a.eq(self.a), b.eq(self.b.as_signed()), step.eq(0), phase.eq(0)]
        with m.Elif(step != shape.steps):
            last = phase == shape.period - 1
            m.d.sync += [phase.eq(Mux(last, 0, phase + 1)), step.eq(step + last)]

        digits = segments(b, shape.digit)[:: -1 if folds else 1]
        digit = delay(m, mux_tree(step, digits), "digit").as_signed()
        begins = delay(m, (step != shape.steps) & (phase == 0), "begins")
        row = multiply(m, "product", shape.product, self._target, begins, a, digit)
        arrives = delay(m, begins, "arrives", shape.product.latency)
        first = delay(m, self.start, "first", shape.product.latency + 2)

        total = Signal(signed(len(row) + 1), reset_less=True)
        reduced = self._reduce(m, delay(m, arrives, "ready"), total)
        # A fold's result lasts as long as its input, and Montgomery's comes just when it is needed.
        carried, shift = Mux(first, 0, reduced), shape.digit * folds
        upper = plus(row[shift:].as_signed(), carried, len(total) - shift)
        with m.If(arrives):
            m.d.sync += total.eq(Cat(row[:shift], upper))
        return reduced

    def _reduce(self, m: Module, ready: Value, total: Value) -> Value:
        reduction = self._shape.reduction
        if isinstance(reduction, Montgomery):
            return self._montgomery(m, reduction, ready, total)
        for i, (each, registers) in enumerate(
            zip(reduction.rounds, reduction.registers, strict=True)
        ):
            word = Signal(each.input_bits, name=f"unfolded_{i}")
            m.d.comb += word.eq(total)
            terms = []
            for piece in each.pieces:
                bits = word[piece.bits.start : piece.bits.stop]
                bits = bits.as_signed() if piece.bits.stop == len(word) else bits
                terms.append(Addend(bits, piece.span.start, piece.sign))
            total = add_up(m, f"fold_{i}", terms, each.bounds.bits, registers)
        return total

    def _montgomery(self, m: Module, reduction: Montgomery, ready: Value, total: Value) -> Value:
        p, size, target = self._shape.p, self._shape.digit, self._target
        inverse = Const(reduction.inverse)
        q = multiply(m, "quotient", reduction.quotient, target, ready, total[:size], inverse)
        ready = delay(m, ready, "quotient_ready", reduction.quotient.latency)
        qp = multiply(m, "multiple", reduction.multiple, target, ready, Const(p), q[:size])
        # The low halves are equal, so no borrow comes from them.
        high = delay(m, total[size:], "high", reduction.latency - 1).as_signed()
        return delay(m, high - qp[size:].as_signed(), "reduced").as_signed()
