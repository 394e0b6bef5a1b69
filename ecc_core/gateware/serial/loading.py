"""What a word-serial core knows of the curve that it has loaded, beside its numbers."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from ...designs.plan import Plan
from ...protocol.codes import REPLACE
from ...protocol.loading import HANDLE_BITS, LOADED, SIZE_STEP
from ...protocol.operation import CurveRole
from ...rtl.logic import delay, named
from ..asking import asks

_STAGES = (CurveRole.BEGINS, CurveRole.CONTINUES, CurveRole.FINISHES)


class LoadedCurve:
    """Adds the loaded curve's state to the door's module.

    A curve comes in three requests. Each is taken only straight after the one before has succeeded,
    and nothing else is until the last has. The first gets a new *handle*, which all later requests
    need. Handles count up, so none comes twice; but after a reset they start from the request's.

    Parameters
    ----------
    job, handle : the request that the door has taken. Each attribute follows them by a cycle.

    Attributes
    ----------
    size, order_bits : the curve's size in steps of 64 bits, and the width of its order.
    begins, gives_handle, loads : what the request asks for.
    is_malformed, is_missing, is_occupied : the reasons to refuse it.
    """

    def __init__(self, m: Module, plan: Plan, job: Any, handle: Value, has_keys: Value) -> None:
        self._m, self._given = m, handle

        def has_role(name: str, *roles: CurveRole) -> Value:
            return delay(m, asks(plan, job.op, job.curve, lambda op, _: op.loading in roles), name)

        self.begins, continues, finishes = (has_role(role.name.lower(), role) for role in _STAGES)
        finds, self.loads = has_role("finds", CurveRole.FINDS), has_role("loads", *_STAGES)
        self.gives_handle = self.begins | finds
        self._asked = Cat(self.begins, continues, finishes)
        self._reached = Signal(len(_STAGES), name="reached")  # the stage that has succeeded last
        self.handle = Signal(HANDLE_BITS, name="handle")
        self.size = Signal(range(plan.code.ram.row_bits // SIZE_STEP + 1), name="size", init=1)
        self.order_bits = Signal.like(job.order_bits, name="order_bits")

        is_current = delay(m, handle == self.handle, "is_current") | finds
        needed = Cat(continues, finishes, ~self.loads)
        is_there = is_current & (self._reached & needed).any()
        # The last handle is kept for good, so a core that has run out of them loads no more.
        is_spent = delay(m, self.handle.all(), "is_spent")
        self.is_missing = named(
            m, "is_missing", (job.curve == LOADED) & Mux(self.begins, is_spent, ~is_there)
        )
        forces = self.begins & (job.infinity == REPLACE)
        self.is_malformed = self.loads & (job.slot.any() | job.infinity.any() & ~forces)
        self.is_occupied = self.begins & has_keys & ~forces

    def accept(self, size: Value, order_bits: Value) -> None:
        """Under the module's present condition, the request goes on with these sizes."""
        m = self._m
        with m.If(self.loads):
            m.d.sync += self._reached.eq(0)
        with m.If(self.begins):
            # With its top bit clear, the first leaves 2^31 more.
            first = Cat(1, self._given[1:-1])
            m.d.sync += self.handle.eq(Mux(self.handle.any(), self.handle + 1, first))
            m.d.sync += [self.size.eq(size), self.order_bits.eq(order_bits)]

    def succeed(self) -> None:
        """The request has ended with status 0, under the module's present condition."""
        with self._m.If(self.loads):
            self._m.d.sync += self._reached.eq(self._asked)
