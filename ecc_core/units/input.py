"""The register that catches one member of a request."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Function, Load
from ..ir.unit import Context, Cost, Timing, Unit
from ..rtl.fanout import Fanout
from ..rtl.parity import register_upset


@dataclass(frozen=True, kw_only=True)
class InputUnit(Unit):
    """A register that keeps one member until the next request."""

    member: str

    def timing(self, function: Function, context: Context) -> Timing | None:
        return Timing(0) if function == Load(self.member) else None

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        return Cost()

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        width = context.operand_bits
        if context.hardening and self.member == "entropy":  # The scalar's unit takes the rest.
            width = context.hardening.scale_bits
        return InputRegister(self.member, width, context.target, checked=bool(context.hardening))


class InputRegister(wiring.Component):
    """``result`` follows ``request_<member>`` while ``capture`` is high.

    If it is ``checked``, ``upset`` says that it has changed at another time.
    """

    def __init__(self, member: str, width: int, target: str, *, checked: bool) -> None:
        self._port, self._fanout = f"request_{member}", Fanout(width, target)
        controls = {"capture": In(1), "capture_soon": In(1)}
        outputs = {"result": Out(width)} | ({"upset": Out(1)} if checked else {})
        super().__init__({self._port: In(width), **controls, **outputs})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        value, kept = getattr(self, self._port), Signal(len(self.result), reset_less=True)
        self._fanout.enable(m, "capture", self.capture, self.capture_soon, kept, value)
        m.d.comb += self.result.eq(kept)
        if "upset" in self.signature.members:
            m.d.comb += self.upset.eq(register_upset(m, kept, self.capture))
        return m
