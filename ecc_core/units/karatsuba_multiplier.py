"""The modular multiplier by Karatsuba's method, which ``TiledUnit`` builds where that pays."""

from typing import Any

from amaranth import Module

from ..ir.unit import Cost
from ..rtl.folding import folded
from ..rtl.karatsuba_product import karatsuba_product
from ..rtl.karatsuba_shape import KaratsubaShape
from ..rtl.targets import carrying_luts
from .multiplying import DspMultiplier


def karatsuba_cost(shape: KaratsubaShape, target: str) -> Cost:
    """An adder takes a LUT for each bit. A level's come to about three for each bit of its
    operands, as Yosys maps them."""
    first, second = shape.factors(target)
    rows = len(first) * len(second) / 2 if target == "ecp5" else len(second)
    leaves = 3 ** (shape.levels - shape.in_turns)
    luts = (
        leaves * rows * shape.leaf_bits + shape.fold.cost + carrying_luts(3 * shape.width, target)
    )
    for level in range(shape.levels):
        copies = 3 ** max(level - shape.in_turns, 0)
        luts += copies * 3 * (shape.leaf_bits + 3 << shape.levels - level)
    return Cost(luts, depth=4, dsps=shape.dsps(target), carry=shape.leaf_bits)


class KaratsubaMultiplier(DspMultiplier[KaratsubaShape]):
    """Multiplies by Karatsuba's method, and reduces by a fold."""

    def elaborate(self, platform: Any) -> Module:
        m, shape, target = Module(), self._shape, self._target
        biased, bias = karatsuba_product(m, shape, target, self.start, self.a, self.b)
        unbiased = folded(m, shape.fold, biased, shape.limb_bits, target, -bias % shape.p)
        m.d.comb += self.result.eq(unbiased)
        return m
