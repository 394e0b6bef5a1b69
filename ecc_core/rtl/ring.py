"""State for several interleaved jobs."""

from itertools import pairwise
from typing import Any

from amaranth import Module, Signal


class Ring:
    """A register for each lane, in a loop, so that one piece of logic serves them in turn.

    Assign to ``next`` combinationally; it defaults to ``now``. With one lane, this is a register.
    """

    def __init__(self, m: Module, lanes: int, shape: Any, name: str, init: Any = None) -> None:
        self.next = Signal(shape, name=f"{name}_next")
        names = [*(f"{name}_in_{n}" for n in range(lanes - 1, 0, -1)), name]
        chain = [self.next, *(Signal(shape, name=n, init=init) for n in names)]
        self.now = chain[-1]
        self.soon = chain[-2]
        """What ``now`` will be in the next cycle. With two lanes or more, it is a register."""
        self.sooner = chain[-3] if lanes > 1 else None
        """And in the cycle after."""
        m.d.comb += self.next.eq(self.now)
        m.d.sync += [later.eq(earlier) for earlier, later in pairwise(chain)]
