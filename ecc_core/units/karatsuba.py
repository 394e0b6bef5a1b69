"""The bit-parallel multiply-accumulator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..errors import check_choice, check_flag, check_type
from ..ir.functions import Function
from ..ir.unit import Context, Cost, Timing
from ..model.binary_field import BinaryField
from ..rtl import karatsuba
from ..rtl.linear import Reducer
from ..rtl.logic import delay
from ..rtl.lut import circuits
from ..rtl.lut.network import LutNetlist
from ..rtl.lut.primitives import even_cuts, instantiate
from ..rtl.targets import LUT_SIZES, check_target
from .multiplying import FACTORS, UNPACKED, MultiplyingUnit, binary_field, stage_depth, with_addend

_LAST_DEPTH = 3  # The reduction, and the multiplexer that the result meets before a register.


@dataclass(frozen=True, kw_only=True)
class KaratsubaUnit(MultiplyingUnit):
    """a * b + c in GF(2^m), with new operands in every cycle."""

    stages: int
    """A product can enter another multiplication this many cycles after its operands entered."""
    cuts: tuple[int, ...] | None = None
    """The layers that registers follow. None cuts it by depth."""
    accumulates: bool = True
    """Whether it has the addend. If not, another unit does the adding."""

    copies_in_loops_only = True

    def product_timing(self, context: Context) -> Timing:
        return Timing(self.stages, with_addend(self.stages) if self.accumulates else FACTORS)

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        netlist = self.build(functions, context).netlist(LUT_SIZES[context.target])
        luts = len(netlist.luts) * (1 if context.packed else UNPACKED)
        return Cost(luts, stage_depth(netlist, self.stages, context))

    def build(self, functions: Sequence[Function], context: Context) -> "Multiplier":
        return Multiplier(
            binary_field(context),
            stages=self.stages,
            late_addend=True,
            target=context.packing,
            _cuts=self.cuts,
        )


class Multiplier(wiring.Component):
    """A pipelined Karatsuba multiplier that computes a * b + c, and takes operands in every cycle.

    The first stage's registers are at the inputs. ``result`` comes from logic behind the last
    stage's, so it can feed ``a`` or ``b`` ``stages`` cycles after its own operands entered.

    Parameters
    ----------
    stages : the latency, from 1 to 8.
    late_addend : take ``c`` not with ``a`` and ``b`` but ``stages - 1`` cycles later, which saves
        its registers and lets the product that was started just before be the addend.
    target : ``"xc7"`` or ``"ecp5"`` for LUT primitives, which Amaranth cannot simulate.

    Ports
    -----
    a, b, c : In(m)
    result : Out(m)
    """

    def __init__(
        self,
        field: BinaryField,
        *,
        stages: int = 3,
        late_addend: bool = False,
        target: str = "generic",
        _cuts: Sequence[int] | None = None,
    ) -> None:
        check_type(field, BinaryField)
        check_choice("stages", stages, range(1, 9))
        target, late_addend = check_target(target), check_flag("late_addend", late_addend)
        self._field, self._target, self._cuts = field, target, _cuts
        self._addend_delay = 1 if late_addend else stages
        self.latency = stages
        self.interval = 1
        width = field.m
        super().__init__({"a": In(width), "b": In(width), "c": In(width), "result": Out(width)})

    def netlist(self, lut_size: int) -> LutNetlist:
        """The multiplier's logic, packed into LUTs."""
        # From four stages on, the first only spreads the operands: their long wires then have
        # few loads, and the wires with many loads are short.
        return circuits.multiply_accumulate(self._field, lut_size, aligned=self.latency >= 4)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        a, b = delay(m, self.a, "a"), delay(m, self.b, "b")
        c = delay(m, self.c, "c", self._addend_delay)
        if self._target == "generic":
            m.d.comb += self.result.eq(self._portable(m, a, b) ^ c)
        else:
            netlist = self.netlist(LUT_SIZES[self._target])
            cuts, inputs = even_cuts(netlist.depth, self.latency), {"a": a, "b": b, "c": c}
            m.d.comb += self.result.eq(instantiate(m, "logic", netlist, self._target, inputs, cuts))
        return m

    def _portable(self, m: Module, a: Value, b: Value) -> Value:
        layers = karatsuba.layers(self._field.m)
        if self._cuts is None:
            depths = [*(layer.depth for layer in layers), _LAST_DEPTH]
            cuts = karatsuba.place_cuts(depths, self.latency - 1)
        else:
            cuts = tuple(layer % len(layers) + 1 for layer in self._cuts)

        words = [delay(m, a, "a_held", cuts.count(0)), delay(m, b, "b_held", cuts.count(0))]
        for place, layer in enumerate(layers, start=1):
            # The built-in simulator reruns a whole module when any signal that it reads changes.
            m.submodules[layer.name] = block = Module()
            values, words = layer.logic(words), []
            for i, value in enumerate(values):
                word = Signal(len(value), name=f"{layer.name}_{i}")
                block.d.comb += word.eq(value)
                words.append(delay(block, word, word.name, cuts.count(place)))

        m.submodules.reduce = reducer = Reducer(self._field)
        m.d.comb += reducer.i.eq(words[0])
        return reducer.o
