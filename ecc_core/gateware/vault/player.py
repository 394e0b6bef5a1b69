"""Plays the vault's script."""

from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any

from amaranth import Const, Module, Mux, Value
from amaranth.lib import data, memory

from ...ir.script import (
    ADDRESSED,
    Adjustment,
    Ask,
    Branch,
    Condition,
    Effect,
    Extent,
    HashStage,
    Move,
    Script,
    Sink,
    Source,
    Station,
    Step,
)
from ...protocol.codes import STATUS_BITS
from ...rtl.logic import delay, index_width, mux_tree, named, parity
from ...rtl.lookahead import Lookahead
from ...rtl.parity import next_upset

_PHASES = data.StructLayout(dict.fromkeys(("addressing", "fetching", "starting", "ending"), 1))


def one_hot(members: Iterable[Enum | HashStage | Station]) -> data.StructLayout:
    return data.StructLayout({member.name: 1 for member in members})


class Player:
    """Adds a script's sequencer to a module. A step takes four cycles, or as long as its move.

    Attributes
    ----------
    step : the one that is in force, from its start until after its end.
    starts : high in its first cycle.
    busy : high from the cycle after a request, or from a reset, to the step ``STOP``.
    """

    def __init__(self, m: Module, script: Script, op_bits: int) -> None:
        """The script has to be a linked one."""
        self._m, self._script, self._op_bits = m, script, op_bits
        self._stations = script.stations
        self._conditions = [None, *script.conditions]
        stages = (step for step in script.steps if isinstance(step, HashStage))
        places = index_width(len(script.steps))
        self._layout = data.StructLayout(
            # A jump has its target for an address. An ask has its op and refusal for a literal, and
            # is `again` if it retries.
            {
                "source": one_hot(Source),
                "sink": one_hot(Sink),
                "addend": one_hot(Adjustment),
                "station": one_hot(self._stations),
                "variant": 1,
                "extent": one_hot(Extent),
                "moves": 1,
                "backwards": 1,
                "again": 1,
                "mixes": 1,
                "size": max(move.source.size for move in script.moves).bit_length(),
                "address": max(index_width(max(script.cells, len(script.constants))), places),
                "literal": max(8, self._op_bits + STATUS_BITS),
                "effect": one_hot(Effect),
                "stage": one_hot(stages),
                "asks": 1,
                "quiet": 1,
                "jumps": 1,
                "condition": index_width(len(self._conditions)),
                "wanted": 1,
                "parity": 1,
            }
        )
        state = data.StructLayout({"place": places, "phase": _PHASES, "busy": 1, "jumping": 1})
        at_reset = {"place": script.labels["reset"], "phase": {"addressing": 1}, "busy": 1}
        self._state = Lookahead(m, state, "player", init=at_reset)

        # Only an upset can lead beyond the script.
        beyond = [Branch("reset", None, True)] * ((1 << places) - len(script.steps))
        words = [self._encoded(step) for step in (*script.steps, *beyond)]
        m.submodules.script = rom = memory.Memory(
            shape=self._layout.size, depth=len(words), init=words
        )
        read = rom.read_port()
        m.d.comb += read.addr.eq(self._state.now.place)
        self.step = self._layout(delay(m, read.data, "step"))
        self.starts, self.busy = self._state.now.phase.starting, self._state.now.busy

    def does(self, effect: Effect) -> Value:
        return self.starts & self.step.effect[effect.name]

    @property
    def asked(self) -> tuple[Value, Value]:
        """The op and the refusal of a step that asks."""
        return self.step.literal[: self._op_bits], self.step.literal[self._op_bits :]

    def run(self, begins: Value, moving: Value, holds: Callable[[Condition], Value]) -> None:
        """Add the logic that steps through the script. ``holds`` gives a condition's value."""
        m, now, soon, step = self._m, self._state.now, self._state.next, self.step
        values = (Const(1) if each is None else holds(each) for each in self._conditions)
        verdicts = [delay(m, value, f"verdict_{i}") for i, value in enumerate(values)]
        ends = named(m, "ends", now.phase.ending & ~moving)
        m.d.comb += [
            soon.phase.addressing.eq(begins | ends & now.busy),
            soon.phase.fetching.eq(now.phase.addressing),
            soon.phase.starting.eq(now.phase.fetching),
            soon.phase.ending.eq(now.phase.starting | now.phase.ending & moving),
            soon.busy.eq(begins | now.busy & ~self.does(Effect.STOP)),
            soon.jumping.eq(
                self.starts & step.jumps & (mux_tree(step.condition, verdicts) == step.wanted)
            ),
        ]
        with m.If(ends):
            m.d.comb += soon.place.eq(Mux(now.jumping, step.address, now.place + 1))
        with m.If(~now.busy):
            m.d.comb += soon.place.eq(0)

    def upset(self) -> Value:
        """High soon after a bit of its state or of a step has flipped."""
        return next_upset(self._m, self._state) | parity(self._m, Value.cast(self.step))

    def _encoded(self, step: Step) -> int:
        fields: dict[str, Any]
        match step:
            case Move(source, sink, to, backwards, addend, again, _, mixes, station, sha):
                first = source.at if source.place in ADDRESSED else to
                fields = {"moves": 1, "size": source.size, "backwards": backwards}
                fields |= {"source": {source.place.name: 1}, "sink": {sink.name: 1}}
                fields |= {"again": again, "mixes": mixes}
                if station and sha:
                    fields["station"] = {station.name: 1}
                    fields["variant"] = self._stations[station].index(sha)
                fields["extent"] = {source.extent.name: 1} if source.extent else {}
                fields["addend"] = {addend.name: 1} if addend else {}
                fields["address"] = first + (source.size - 1) * (backwards and not source.extent)
                fields["literal"] = source.at * (source.place in (Source.LITERAL, Source.CURVE))
            case Ask(refusal=refusal, quiet=quiet, code=code):
                asked = refusal << self._op_bits | code
                fields = {"asks": 1, "literal": asked, "quiet": quiet, "again": step.retries}
            case Branch(label, condition, wanted):
                fields = {"jumps": 1, "address": self._script.labels[label], "wanted": wanted}
                fields["condition"] = self._conditions.index(condition)
            case HashStage():
                fields = {"stage": {step.name: 1}}
            case _:
                fields = {"effect": {step.name: 1}}
        odd = self._layout.const(fields).as_bits().bit_count() % 2
        return self._layout.const(fields | {"parity": odd}).as_bits()
