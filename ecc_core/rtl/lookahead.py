"""A register whose next value is a signal too."""

from typing import Any

from amaranth import Module, Signal


class Lookahead:
    """A register, for logic that has to see what it is about to take.

    Attributes
    ----------
    now : what it holds.
    next : what it takes at the next edge. Assign to this combinationally; it defaults to ``now``.
    """

    def __init__(self, m: Module, shape: Any, name: str, init: Any = None) -> None:
        self.next = Signal(shape, name=f"{name}_next")
        self.now = Signal(shape, name=name, init=init)
        m.d.comb += self.next.eq(self.now)
        m.d.sync += self.now.eq(self.next)
