"""The bit-parallel multiply-accumulator."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...model.field import BinaryField
from ...program.design import check_stages
from ..logic import delay
from . import karatsuba
from .linear import Reducer

_LAST_DEPTH = 3  # The reduction, and the multiplexer that the result meets before a register.


class Multiplier(wiring.Component):
    """A pipelined Karatsuba multiplier that computes a * b + c, and takes operands in every cycle.

    The first stage's registers are at the inputs. ``result`` comes from logic behind the last
    stage's, so it can feed ``a`` or ``b`` ``stages`` cycles after its own operands entered.

    Parameters
    ----------
    stages : the latency, from 1 to 4.
    late_addend : take ``c`` not with ``a`` and ``b`` but ``stages - 1`` cycles later, which saves
        its registers and lets the product that was started just before be the addend.

    Ports
    -----
    a, b, c : In(m)
    result : Out(m)
    """

    def __init__(self, field: BinaryField, *, stages: int = 3, late_addend: bool = False) -> None:
        check_stages(stages)
        self._field, self._late_addend = field, late_addend
        self.latency = stages
        self.interval = 1
        width = field.m
        super().__init__({"a": In(width), "b": In(width), "c": In(width), "result": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layers = karatsuba.layers(self._field.m)
        depths = [*(layer.depth for layer in layers), _LAST_DEPTH]
        cuts = karatsuba.place_cuts(depths, self.latency - 1)

        words = [delay(m, self.a, "a", 1 + cuts.count(0)), delay(m, self.b, "b", 1 + cuts.count(0))]
        for place, layer in enumerate(layers, start=1):
            # The built-in simulator reruns a whole module when any signal that it reads changes.
            m.submodules[layer.name] = block = Module()
            values, words = layer.logic(words), []
            for i, value in enumerate(values):
                word = Signal(len(value), name=f"{layer.name}_{i}")
                block.d.comb += word.eq(value)
                words.append(delay(block, word, word.name, cuts.count(place)))

        m.submodules.reduce = reducer = Reducer(self._field)
        addend = delay(m, self.c, "c", 1 if self._late_addend else self.latency)
        m.d.comb += [reducer.i.eq(words[0]), self.result.eq(reducer.o ^ addend)]
        return m
