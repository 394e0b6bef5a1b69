"""Wiping a core while its reset is held."""

from typing import Any, Protocol

from amaranth import ClockDomain, ClockSignal, DomainRenamer, Module, ResetSignal, Signal, Value
from amaranth.lib import wiring

from ..rtl.fanout import own_copy

_DOMAIN = "wiped"


class Wipeable(Protocol):
    """A processor, a cluster or a vault: it wipes itself in the cycles after its reset."""

    signature: wiring.Signature
    request: Any
    response: Any
    answering: Value
    muted: Signal
    """While this is high, the response is zeroed."""


class ResetWiper(wiring.Component):
    """Has the ports of a core, and lets that core run its wipe while the reset is held.

    A wipe is a program, so a core that is kept in reset keeps its keys. Here the core is reset only
    as the reset begins and as it ends, and is cut off from its streams in between. The first of
    those cycles starts the wipe. The second makes one cycle of reset enough from any state, as a
    core that has just been powered may believe that its reset has been held all along.

    With ``copies_for`` an ECP5, the core's reset has its own flip-flop, which can lie near it.
    """

    def __init__(self, core: Wipeable, *, copies_for: str = "generic") -> None:
        self._core, self._target, self.answering = core, copies_for, core.answering
        super().__init__(core.signature)

    def elaborate(self, platform: Any) -> Module:
        m, core = Module(), self._core
        m.domains += (domain := ClockDomain(_DOMAIN, local=True))
        m.submodules.wiped = DomainRenamer(_DOMAIN)(core)
        was_reset = Signal(init=1)
        m.d.sync += was_reset.eq(0)
        was_reset_copy: Value = was_reset
        if self._target == "ecp5":  # A copy starts at 0, so it holds the inverse.
            was_reset_copy = ~own_copy(m, "was_running", ~was_reset, ~ResetSignal(), self._target)
        m.d.comb += [
            domain.clk.eq(ClockSignal()),
            domain.rst.eq(ResetSignal() ^ was_reset_copy),
            core.muted.eq(ResetSignal()),
        ]
        # A simulator gives the inner clock its edge a step late. These assignments delay the inputs
        # by that step too, so the core never sees a value from after the edge.
        wiring.connect(m, wiring.flipped(self), core)
        with m.If(was_reset):
            m.d.comb += [core.request.valid.eq(0), self.request.ready.eq(0)]
            m.d.comb += self.response.valid.eq(0)
            if "noise" in self.signature.members:
                m.d.comb += self.noise.ready.eq(0)
        return m
