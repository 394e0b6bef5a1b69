"""The mover of a vault whose numbers are in wide registers."""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth import Cat, Const, Module, Value

from ...ir.script import Adjustment, Script, Source
from ...rtl.fanout import own_copy
from ...rtl.logic import bytes_of, delay, mux_tree, named, one_of
from .mover import Mover


class RegisterMover(Mover):
    """A ``Mover``. ``fixed`` has, in order, the bytes of each register or port."""

    def __init__(
        self,
        script: Script,
        step: Any,
        fixed: Mapping[Source, Sequence[Value]],
        order: int,
        target: str,
    ) -> None:
        self._fixed, self._order, self._target = fixed, order, target
        super().__init__(script, step)

    def _picks(self, m: Module, index: Value) -> dict[Source, Value]:
        return {
            place: picked(m, place, octets, index, self._target)
            for place, octets in self._fixed.items()
        }

    def _addends(self, index: Value, carried: Value) -> Value:
        if not any(move.addend for move in self._script.moves):
            return Const(0, 8)
        bits, wanted = -(-self._order.bit_length() // 8) * 8, self.step.addend

        def byte_of(number: int) -> Value:
            return mux_tree(index, bytes_of(Const(number % (1 << bits), bits))[::-1])

        subtracts = Cat(wanted.MINUS_ORDER, wanted.MINUS_ORDER_IF_CARRIED & carried).any()
        one = 1 << bits - self._order.bit_length()
        addends = [(subtracts, byte_of(-self._order)), (wanted.ONE, byte_of(one))]
        if self._has(Adjustment.NEGATION_IF_ODD):
            addends.append((wanted.NEGATION_IF_ODD & self.is_odd, byte_of(self._order + 1)))
        return one_of(addends)


def picked(m: Module, place: Source, octets: Sequence[Value], index: Value, target: str) -> Value:
    """A byte of a wide register: a cycle takes the index to it, and two more choose."""
    name = place.name
    low = own_copy(m, f"index_{name}", delay(m, index[:2], "low_index"), index[:2], target)
    fours = (mux_tree(low, octets[i : i + 4]) for i in range(0, len(octets), 4))
    near = [delay(m, byte, f"near_{name}") for byte in fours]
    high = delay(m, index[2:], "high_index", 2)
    return named(m, f"picked_{name}", delay(m, mux_tree(high, near), f"from_{name}"))
