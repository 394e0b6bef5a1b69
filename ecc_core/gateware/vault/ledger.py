"""The responses that a vault owes, while it goes on to later requests."""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import data
from amaranth.lib.fifo import SyncFIFOBuffered

from ...ir.script import Ask, Move, Script, Sink
from ...protocol.codes import STATUS_BITS
from ...protocol.operation import Operation
from ...rtl.logic import named

_ENTRY = data.StructLayout({"is_settled": 1, "status": STATUS_BITS})
_IN_TRANSIT = 2  # entries that may come while `has_room` is falling


def runs_alone(script: Script, operation: Operation) -> bool:
    """Whether its steps need the processor's answer, or fill the response's digest.

    Such an operation waits until nothing is owed, and then has the core to itself.
    """
    steps = script.steps_for(operation)
    looks = any(isinstance(s, Ask) and (s.quiet or s.keeps or s.retries) for s in steps)
    return looks or any(isinstance(s, Move) and s.sink is Sink.RESULT for s in steps)


class Ledger:
    """Adds a queue to the vault's module, with an entry for each response that is owed.

    That response is the processor's next; or else one that the vault has *settled* by itself, as it
    does for a piece of a message. Those never reach the processor, so they break up no batch.

    Attributes
    ----------
    has_room, is_empty : whether another request may be taken; whether nothing is owed.
    is_due, oldest : whether there is an entry to answer, and that entry.
    is_settled : whether one is due that the vault has settled.
    """

    def __init__(self, m: Module, most: int) -> None:
        self._m = m
        m.submodules.ledger = self._queue = queue = SyncFIFOBuffered(width=_ENTRY.size, depth=most)
        self.has_room, self.is_empty = Signal(name="has_room"), Signal(name="owes_nothing")
        m.d.sync += self.has_room.eq(queue.level < most - _IN_TRANSIT)
        m.d.sync += self.is_empty.eq(~queue.level.any() & ~queue.w_en)
        self.is_due, self.oldest = queue.r_rdy, _ENTRY(queue.r_data)
        self.is_settled = named(m, "is_settled", self.is_due & self.oldest.is_settled)

    def enter(self, passed: Value, settled: Value, status: Value) -> None:
        """Add an entry if the processor takes a request, or if the vault settles one."""
        entry: Any = _ENTRY(self._queue.w_data)
        self._m.d.comb += self._queue.w_en.eq(passed | settled)
        self._m.d.comb += [entry.is_settled.eq(settled), entry.status.eq(status)]

    def close(self, answered: Value) -> None:
        """Drop the oldest entry as its response is taken."""
        self._m.d.comb += self._queue.r_en.eq(answered)
