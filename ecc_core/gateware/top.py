"""The core with plain ports, as Verilog users and the simulators see it."""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..designs.plan import Plan
from ..protocol.schema import REQUEST, Tier
from .processor import Processor
from .vault.pins import connect_pins, sealing_pins
from .whole import processors

_BASIC = {f"in_{name}" for name, member in REQUEST.items() if member.tier is Tier.MULTIPLIES}


class Top(wiring.Component):
    """``Core``'s request as ``in_*`` ports, and its response as ``out_*`` ports."""

    def __init__(self, core: Plan | Processor) -> None:
        pins = sealing_pins(core) if isinstance(core, Plan) else {}
        self._core = processors(core) if isinstance(core, Plan) else core
        request, response = self._core.request.p.shape(), self._core.response.p.shape()
        inputs = {f"in_{name}": In(field.shape) for name, field in request}
        # The ports of optional operations come last, so that the others keep their positions.
        optional = {n: p for n, p in inputs.items() if "in_k" in inputs and n not in _BASIC}
        members = {"in_valid": In(1), "in_ready": Out(1)}
        members |= {name: port for name, port in inputs.items() if name not in optional}
        members |= {"out_valid": Out(1), "out_ready": In(1)}
        members |= {f"out_{name}": Out(field.shape) for name, field in response}
        optional |= {"out_digest": members.pop("out_digest")} if "out_digest" in members else {}
        super().__init__(members | optional | pins)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        request, response = core.request, core.response
        m.d.comb += [
            request.valid.eq(self.in_valid),
            self.in_ready.eq(request.ready),
            self.out_valid.eq(response.valid),
            response.ready.eq(self.out_ready),
        ]
        for name, _ in request.p.shape():
            m.d.comb += request.p[name].eq(getattr(self, f"in_{name}"))
        for name, _ in response.p.shape():
            m.d.comb += getattr(self, f"out_{name}").eq(response.p[name])
        connect_pins(m, self, core)
        return m
