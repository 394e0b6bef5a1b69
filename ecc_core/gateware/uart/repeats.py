"""Answering a request that is sent again, without carrying it out again."""

from amaranth import Module, Signal, Value

from ...designs.plan import Plan
from ...rtl.logic import delay, named
from ..asking import asks


class Repeats:
    """Adds to a module the state that makes a request safe to send twice.

    A request that stores a key or a curve, takes a piece of a message or draws on the generator
    changes the core's state. Such a job runs alone. Its response is sent but left in the core,
    which holds it until the next job. If that has the same frame, the response is sent again.

    Parameters
    ----------
    op, curve, frame : of the job that is waiting. The last is its tag with its checksum. They come
        a cycle or more before it starts.

    Attributes
    ----------
    changes_state : the waiting job is of that kind.
    keeps : the job that is in the core is of that kind.
    held : that job's response has been sent.
    is_repeat : the waiting job's frame is the same as that job's.
    """

    def __init__(self, m: Module, plan: Plan, op: Value, curve: Value, frame: Value) -> None:
        changes = asks(
            plan, op, curve, lambda each, _: each.code is not None and each.changes_state
        )
        self._m, self._frame = m, frame
        self._last = Signal(len(frame), name="last_frame")
        self.changes_state = named(m, "changes_state", changes)
        self.keeps, self.held = Signal(name="keeps"), Signal(name="held")
        self.is_repeat = delay(m, frame == self._last, "is_repeat")

    def start(self) -> None:
        """The waiting job enters the core."""
        with self._m.If(self.changes_state):
            self._m.d.sync += [self.keeps.eq(1), self._last.eq(self._frame)]

    def hold(self) -> None:
        """The response of the job in the core has been sent."""
        self._m.d.sync += self.held.eq(1)

    def send_again(self) -> None:
        self._m.d.sync += self.held.eq(0)

    def forget(self) -> None:
        """The held response is taken from the core. A checksum tells something of a key."""
        self._m.d.sync += [self.held.eq(0), self.keeps.eq(0), self._last.eq(0)]
