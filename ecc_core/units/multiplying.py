"""What all multipliers have in common."""

from abc import abstractmethod
from dataclasses import dataclass
from math import ceil
from typing import Generic, TypeVar

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Function, Multiply
from ..ir.unit import Context, Port, Timing, Unit
from ..model.binary_field import BinaryField
from ..model.prime_field import PrimeField
from ..rtl.karatsuba_shape import KaratsubaShape
from ..rtl.lut.network import LutNetlist
from ..rtl.lut.primitives import MULTIPLEXER_LEVELS
from ..rtl.multiplier_shape import MultiplierShape

UNPACKED = 1.33
"""Yosys's LUTs for wide sums of products, over those that the generator packs them into."""

FACTORS = (Port("a", (0,)), Port("b", (1,)))

_Shape = TypeVar("_Shape", MultiplierShape, KaratsubaShape)


@dataclass(frozen=True, kw_only=True)
class MultiplyingUnit(Unit):
    """A unit whose one function is ``Multiply``. A design's option ``multipliers`` copies it."""

    name: str = "multiplier"

    @abstractmethod
    def product_timing(self, context: Context) -> Timing:
        """The timing of a product, which is the unit's one function."""

    def timing(self, function: Function, context: Context) -> Timing | None:
        return self.product_timing(context) if function == Multiply() else None


class DspMultiplier(wiring.Component, Generic[_Shape]):
    """Computes an integer within ``shape.bounds`` that is congruent to a * b / ``shape.scale``.

    It takes its operands with ``start``, which may come every ``shape.interval`` cycles. ``result``
    is right ``shape.latency`` cycles later, in that cycle alone. All are in two's complement.

    Ports
    -----
    start : In(1)
    a, b : In(shape.width)
    result : Out(shape.width)
    """

    def __init__(self, shape: _Shape, target: str = "generic") -> None:
        self._shape: _Shape = shape
        self._target, width = target, shape.width
        super().__init__({"start": In(1), "a": In(width), "b": In(width), "result": Out(width)})


def with_addend(latency: int) -> tuple[Port, ...]:
    """Ports for a * b + c, where c is taken in the last cycle before the result."""
    return *FACTORS, Port("c", (2,), offset=latency - 1)


def stage_depth(netlist: LutNetlist, stages: int, context: Context) -> int:
    """The depth of each stage, if this logic and the multiplexer behind it are cut evenly."""
    depth = ceil((netlist.depth + MULTIPLEXER_LEVELS) / stages)
    return depth if context.packed else depth + 2  # A synthesiser gives up depth for area.


def binary_field(context: Context) -> BinaryField:
    assert isinstance(context.field, BinaryField)
    return context.field


def prime_field(context: Context) -> PrimeField:
    assert isinstance(context.field, PrimeField)
    return context.field
