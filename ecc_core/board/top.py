"""The gateware on a board's pins."""

from typing import Any

from amaranth import ClockDomain, Elaboratable, Module, Signal
from amaranth.build import ResourceError
from amaranth.lib import cdc, io

from ..interfaces.gateware import Gateware
from .pll import Pll


class BoardTop(Elaboratable):
    """Holds the gateware in reset until the PLL locks, and while the button is down."""

    def __init__(self, gateware: Gateware, pll: Pll, reset: str | None) -> None:
        self._gateware, self._pll, self._reset = gateware, pll, reset

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = domain = ClockDomain()
        m.submodules.gateware = gateware = self._gateware

        def pin(direction: str, name: str, port: Any) -> Any:
            m.submodules[f"{name}_pin"] = buffer = io.Buffer(direction, port)
            return getattr(buffer, direction)

        locked = Signal()
        reference = pin("i", "clock", platform.request(platform.default_clk, dir="-"))
        self._pll.instantiate(m, reference, domain.clk, locked)
        button = self._reset or platform.default_rst
        pressed = pin("i", "reset", platform.request(button, dir="-")) if button else 0
        m.submodules.reset = cdc.ResetSynchronizer(~locked | pressed)

        uart = platform.request("uart", dir="-")
        m.d.comb += [
            gateware.rx.eq(pin("i", "rx", uart.rx)),
            pin("o", "tx", uart.tx).eq(gateware.tx),
        ]
        for number, lit in enumerate(gateware.leds):
            try:
                led = platform.request("led", number, dir="-")
            except ResourceError:  # The board has fewer.
                break
            m.d.comb += pin("o", f"led_{number}", led).eq(lit)
        return m
