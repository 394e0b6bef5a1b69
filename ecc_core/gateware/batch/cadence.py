"""The turns of a step, as each stage of a pipeline sees them."""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import data

from ...compiler.microcode import Program
from ...rtl.logic import index_width


def beat_layout(program: Program) -> data.StructLayout:
    """Where a step stands.

    ``tick`` is high in its first cycle, and ``turn`` in the first of each lane's. ``lane`` is whose
    turn it is, ``base`` is that lane's first register, and ``last_lane`` says that none follows.
    """
    lanes = program.context.lanes
    places = {"lane": index_width(lanes), "base": index_width(lanes * program.registers)}
    return data.StructLayout({"tick": 1, "turn": 1, "last_lane": 1, **places})


class Cadence:
    """Adds to a module the beat and the control word, as late as each stage needs them.

    A word stays for a whole step, which is no shorter than any stage is late. So a late copy of one
    of its fields is a single register, which takes it at a late tick.
    """

    def __init__(self, m: Module, beat: Any, control: Any) -> None:
        self._m, self._control = m, control
        self._chains: dict[str, list[Value]] = {name: [beat[name]] for name, _ in beat.shape()}
        self._fields: dict[tuple[str, int], Value] = {}

    def beat(self, name: str, cycles: int) -> Value:
        """A member of the beat, so many cycles late. A reset ends the step at every stage."""
        chain, is_strobe = self._chains[name], name in ("tick", "turn")
        while len(chain) <= cycles:
            late = Signal(len(chain[0]), name=f"{name}_{len(chain)}", reset_less=not is_strobe)
            self._m.d.sync += late.eq(chain[-1])
            chain.append(late)
        return chain[cycles]

    def field(self, name: str, cycles: int) -> Value:
        """A field of the control word, so many cycles late: one at least."""
        if (name, cycles) not in self._fields:
            late = Signal(len(self._control[name]), name=f"{name}_after_{cycles}")
            tick = self.beat("tick", cycles - 1)
            with self._m.If(tick):
                self._m.d.sync += late.eq(self._control[name])
            self._fields[name, cycles] = late
        return self._fields[name, cycles]

    def strobe(self, name: str, cycles: int) -> Value:
        """A register that is high so many cycles into each turn, in a step that has this field."""
        high = Signal(len(self._control[name]), name=f"{name}_at_{cycles}")
        self._m.d.sync += high.eq(self.strobe_soon(name, cycles))
        return high

    def strobe_soon(self, name: str, cycles: int) -> Value:
        """``strobe``, a cycle early and from logic."""
        field = self.field(name, cycles - 1)
        return field & self.beat("turn", cycles - 1).replicate(len(field))
