"""What ties a result to one command, and that command to operands which have all arrived."""

from collections.abc import Callable, Mapping
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value

from ...designs.plan import Plan
from ...protocol.codes import Flag
from ...protocol.operation import Operation, SlotRole
from ...rtl.logic import named
from ..asking import asks


def keep_ticket(m: Module, ticket: Signal, writes: Value, written: Value, starts: Value) -> Value:
    """Drive the register ``TICKET``, and return whether a read in this cycle may show it.

    A ticket shows only once a command has started with it, and until a reset, another ticket or
    another command. So a caller who still finds its own there has read its own command's result.
    """
    is_waiting, is_shown = Signal(name="ticket_waits"), Signal(name="ticket_shows")
    with m.If(writes):
        m.d.sync += [ticket.eq(written), is_waiting.eq(1), is_shown.eq(0)]
    with m.If(starts):
        m.d.sync += [is_waiting.eq(0), is_shown.eq(is_waiting)]
    return is_shown & ~writes & ~starts


def operands_lost(
    m: Module, plan: Plan, command: Any, begun: Mapping[str, Value], drops: Value, ends: Value
) -> Value:
    """Whether a reset may have taken some of the command's operands.

    A reset zeroes them, and zeros are no safe stand-in: anyone can forge a signature of the digest
    0. A number is written from its lowest word up, so that is the word which a reset takes first.
    The first command after a reset therefore needs the lowest word of each number that it reads.

    Parameters
    ----------
    begun : for each operand, high while its lowest word is written.
    drops : high while a write to an operand is refused, as the core is still wiping itself.
    ends : high as a command is passed on, or refused.
    """
    is_first, dropped = Signal(name="is_first", init=1), Signal(name="dropped")
    m.d.sync += [is_first.eq(is_first & ~ends), dropped.eq(dropped | drops)]
    missing = []
    for name, is_read in _operands_read(plan, command).items():
        if name in begun:
            arrived = Signal(name=f"arrived_{name}")
            m.d.sync += arrived.eq(arrived | begun[name])
            missing.append(is_read & ~arrived)
    return named(m, "lost", is_first & Cat(dropped, *missing).any())


def _operands_read(plan: Plan, command: Any) -> dict[str, Value]:
    """For the first operand of each pair, and for those on their own: whether it is read."""
    curve = command.curve if plan.has_several_curves else Const(0)

    def is_any(is_wanted: Callable[[Operation], object]) -> Value:
        return asks(
            plan, command.op, curve, lambda each, _: each.code is not None and is_wanted(each)
        )

    def takes(member: str) -> Value:
        return is_any(lambda operation: member in operation.operands)

    stores = is_any(lambda each: each.slot is SlotRole.STORES)
    read = {
        "k": takes("k") & (stores | ~command.slot.any()),
        "x": takes("x") & ~command.infinity[0],
        "x2": takes("x2") & ~command.infinity[1],
    }
    if not plan.hashes:
        return read
    # A message's other operands come with its first piece.
    reads_message = is_any(lambda each: each.reads_message and each.operands)
    is_later_piece = reads_message & (command.flags & int(Flag.CONTINUES)).any()
    return {name: each & ~is_later_piece for name, each in read.items()} | {
        "data": command.length.any()
    }
