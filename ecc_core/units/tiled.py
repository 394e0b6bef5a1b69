"""The modular multiplier on DSP blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring

from ..ir.functions import Function
from ..ir.unit import Context, Cost, Timing
from ..model.bounds import Bounds
from ..model.curve import Curve
from ..rtl.adder_tree import Addend, add_two, add_up
from ..rtl.fold import Fold
from ..rtl.folding import folded
from ..rtl.karatsuba_shape import KaratsubaShape, karatsuba_shape
from ..rtl.logic import delay, mux_tree, relayed
from ..rtl.multiplier_shape import Montgomery, MultiplierShape, multiplier_shape
from ..rtl.product import SerialProduct, multiply, segments
from ..rtl.targets import carrying_luts, mux_luts
from ..rtl.tiling import Tiling
from .karatsuba_multiplier import KaratsubaMultiplier, karatsuba_cost
from .multiplying import FACTORS, DspMultiplier, MultiplyingUnit

_MOST_HEADROOM = 12  # the bits that lazy reduction may add to a register


@dataclass(frozen=True, kw_only=True)
class TiledUnit(MultiplyingUnit):
    """a * b in GF(p), for any two registers. The result is within a few times p of 0."""

    dsps: int
    """The most DSP blocks of Xilinx 7 that it may take."""
    short_dsps: int | None = None
    """In place of ``dsps`` for a prime of up to 256 bits that is reduced by folding."""
    digit: int | None = None
    """The bits of b that it takes in a step. None is for as many as the blocks allow."""
    folding_digit: int | None = None
    """In place of ``digit`` for a prime that is reduced by folding, which takes no blocks."""
    in_flight: float = 3.3
    """How many products the design keeps under way: for a lone job, those that a ladder has side by
    side. Karatsuba's multiplier starts them more often and gives them later, so this decides."""

    lazy = True

    def suited_to(self, curve: Curve) -> Self:
        field = curve.field
        if not Fold.of(field.size, 2 * (field.m + _MOST_HEADROOM)):
            return self
        dsps = self.short_dsps if self.short_dsps and field.m <= 256 else self.dsps
        digit = self.folding_digit or self.digit
        # They are defaults, so they may not replace a user's choice if the unit is suited again.
        return replace(self, dsps=dsps, digit=digit, short_dsps=None, folding_digit=None)

    def shape(self, context: Context) -> MultiplierShape | KaratsubaShape:
        """The schoolbook's shape, unless Karatsuba's gives the design more products."""
        sizes = context.field.size, context.width, self.dsps
        usual, other = multiplier_shape(*sizes, self.digit), karatsuba_shape(*sizes)
        if other is None or self.digit:
            return usual

        def pace(shape: MultiplierShape | KaratsubaShape) -> float:
            return max(shape.interval, shape.latency / self.in_flight)

        return other if pace(other) < pace(usual) else usual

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
        if isinstance(shape, KaratsubaShape):
            return karatsuba_cost(shape, target)
        luts: float = shape.reduction.cost if isinstance(shape.reduction, Fold) else 2 * width
        luts += carrying_luts(width, target) * (2 + (shape.steps > 1))
        for tiling in shape.tilings:
            luts += sum(tile.bits for tile in tiling.tiles(target))
            if tiling.segments > 1:
                luts += tiling.top_bits + mux_luts(tiling.segments, target) * tiling.segment_bits
        if shape.steps > 1:
            luts += width + shape.digit + mux_luts(width, target)
        dsps = sum(tiling.dsps(target) for tiling in shape.tilings)
        carry = max(min(width, shape.limb_bits), *(t.segment_bits for t in shape.tilings))
        return Cost(luts, depth=4, dsps=dsps, carry=carry)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        if isinstance(shape := self.shape(context), KaratsubaShape):
            return KaratsubaMultiplier(shape, context.packing)
        return TiledMultiplier(shape, context.packing)


class TiledMultiplier(DspMultiplier[MultiplierShape]):
    """Multiplies by the schoolbook."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        shape = self._shape
        if shape.steps > 1:
            result = self._by_digits(m)
        else:
            operands = self.a.as_signed(), self.b.as_signed()
            product = multiply(m, "product", shape.product, self._target, self.start, *operands)
            if isinstance(shape.reduction, Montgomery):
                result = self._streamed(m, shape.reduction, product)
            else:
                result = folded(m, shape.reduction, product.whole(), shape.limb_bits, self._target)
        m.d.comb += self.result.eq(result)
        return m

    def _streamed(self, m: Module, reduction: Montgomery, t: SerialProduct) -> Value:
        """Each digit of t goes straight into q = t / p, and each digit of q into -q p."""
        shape, size = self._shape, len(t.digit)

        def following(name: str, tiling: Tiling, of: SerialProduct, by: int) -> SerialProduct:
            segment, factor = Cat(of.digit, Const(0, 1)), Const(by, signed(tiling.b_bits + 1))
            first, target = of.first_digit, self._target
            return SerialProduct(m, name, tiling, target, first, segment, factor, padded=True)

        q = following("quotient", reduction.quotient, t, reduction.inverse)
        multiple = following("multiple", reduction.multiple, q, -shape.p)
        ready = 1 + shape.product.top_latency + shape.product.joining
        waits = shape.latency - shape.subtracting - ready
        top = t.joined_top()[: size + shape.width]
        top = relayed(
            m, "top", top, delay(m, self.start, "top_ready", ready), waits, shape.interval
        )
        # The lower digits may carry 1 into the last, which is dropped. If they do not, it is 0
        # already, and the 1 changes nothing above it.
        terms = [Addend(top), *multiple.top, Addend(Const(1))]
        latency, limb_bits = shape.subtracting, shape.limb_bits
        return add_up(m, "reduced", terms, len(top), latency, limb_bits, self._target)[size:]

    def _by_digits(self, m: Module) -> Value:
        """A fold starts from b's highest digit, and Montgomery's reduction from its lowest."""
        shape, reduction = self._shape, self._shape.reduction
        folds = isinstance(reduction, Fold)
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
        row = multiply(m, "product", shape.product, self._target, begins, a, digit).whole()
        added = delay(m, begins, "added", shape.product.latency + shape.carrying)
        first = delay(m, self.start, "first", shape.product.latency + 2)

        total = Signal(signed(shape.total_bits))
        if isinstance(reduction, Fold):
            reduced = folded(m, reduction, total, shape.limb_bits, self._target)
        else:
            reduced = self._montgomery(m, reduction, added, total)
        waits = shape.period - shape.carrying - shape.reducing
        ready = delay(m, added, "reduced_ready", shape.reducing)
        left = relayed(m, "left", reduced, ready, waits, shape.period)
        carried = Mux(first, 0, left).shift_left(shape.digit * folds)
        m.d.comb += total.eq(
            add_two(m, "total", row, carried, len(total), shape.limb_bits, self._target)
        )
        return reduced

    def _montgomery(self, m: Module, reduction: Montgomery, ready: Value, total: Value) -> Value:
        shape, size, target = self._shape, self._shape.digit, self._target
        quotient, multiple = reduction.quotient, reduction.multiple
        inverse = Const(reduction.inverse)
        q = multiply(m, "quotient", quotient, target, ready, total[:size], inverse).whole()
        waits = quotient.latency + multiple.latency
        high = relayed(m, "high", total[size:].as_signed(), ready, waits, shape.period)
        ready = delay(m, ready, "quotient_ready", quotient.latency)
        qp = multiply(m, "multiple", multiple, target, ready, Const(shape.p), q[:size]).whole()
        taken = qp[size:].as_signed()  # The low digits are equal, so they borrow nothing.
        return add_two(m, "reduced", high, ~taken, len(high), shape.limb_bits, target, Const(1))
