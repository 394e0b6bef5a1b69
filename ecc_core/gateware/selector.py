"""The multiplexers in front of units and registers."""

from collections.abc import Mapping

from amaranth import Const, Module, Mux, Value

from ..compiler.microcode import Selector
from ..model.binary_field import set_bits
from ..rtl.logic import index_width, mux_tree, xor_tree
from ..rtl.lut import circuits
from ..rtl.lut.network import LutNetlist
from ..rtl.lut.primitives import instantiate
from ..rtl.targets import LUT_SIZES


class Multiplexer:
    """A selector in hardware: with an index, or with an enable for each source.

    Only enables can add sources up. They also let the generator pack the multiplexer, with the
    latest source nearest to the output, which a synthesiser cannot see behind LUT primitives.
    """

    def __init__(self, name: str, selector: Selector, target: str) -> None:
        self._name, self._selector, self._target = name, selector, target
        sources, choices = selector.sources, selector.choices
        adds = any(choice.bit_count() > 1 for choice in choices)
        one_lut6 = target == "xc7" and len(sources) == len(choices) == 4
        self.indexed = not adds and (target == "generic" or one_lut6)
        self.control_width = 0
        if len(choices) > 1:
            self.control_width = index_width(len(choices)) if self.indexed else len(sources)

    def code(self, mask: int) -> int:
        """The control field for a set of sources. In idle cycles any will do."""
        choices = self._selector.choices
        if not self.indexed:
            return mask
        return choices.index(mask) if mask in choices else 0

    def netlist(self, size: int, levels: Mapping[str, int], width: int) -> LutNetlist:
        arrivals = tuple(levels.get(source, 0) for source in self._selector.sources)
        return circuits.gated_sum(width, arrivals, size)

    def build(
        self,
        m: Module,
        bits: slice,
        control: Value,
        sources: Mapping[str, Value],
        levels: Mapping[str, int],
    ) -> Value:
        """The multiplexer for these bits. ``levels`` ranks the sources that come late."""
        words, width = (
            [sources[name][bits] for name in self._selector.sources],
            bits.stop - bits.start,
        )
        if not self.control_width or self.indexed:
            sums = ([words[i] for i in set_bits(choice)] for choice in self._selector.choices)
            return mux_tree(control, [xor_tree(s) if s else Const(0, width) for s in sums])
        if self._target == "generic":
            return xor_tree([Mux(on, word, 0) for on, word in zip(control, words, strict=True)])
        netlist = self.netlist(LUT_SIZES[self._target], levels, width)
        inputs = {"enable": control} | {f"word_{i}": word for i, word in enumerate(words)}
        return instantiate(m, f"select_{self._name}_{bits.start}", netlist, self._target, inputs)
