"""Everything between a board's pins, on one clock."""

from dataclasses import replace
from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...designs.plan import Plan
from ..vault.pins import connect_pins, sealing_pins
from ..whole import processors
from .buffer import ForgetfulBuffer
from .dispatch import Dispatcher
from .framing import Deframer, Framer
from .messages import CHECKSUM_BYTES, HEADER_BYTES, Identity
from .serial import Receiver, Transmitter

_WAITING_REQUESTS = 3  # beside one for each core, which the host counts against the buffer too


class Gateware(wiring.Component):
    """A core that speaks the wire protocol.

    Parameters
    ----------
    clock, baud : in hertz.

    Ports
    -----
    rx : In(1)
    tx : Out(1)
    leds : Out(4): blinking while the clock runs; busy; last request answered; last one rejected.
    The core's ``sealing_pins``.
    """

    def __init__(self, plan: Plan, *, clock: int, baud: int) -> None:
        self._plan, self._clock, self._baud = plan, clock, baud
        program, operand_bits = plan.program, plan.operand_bits
        sha = max(
            (section.script.sha for section in plan.script_sections),
            key=lambda each: each.digest_bytes,
        )
        identity = Identity(
            curve=plan.curve,
            design=plan.design.name,
            options=plan.options,
            clock=clock,
            operations=plan.operations.names,
            latency=program.cycles,
            buffer=0,
            normal_element=plan.basis.element if plan.basis else None,
            operand_bits=operand_bits if operand_bits > plan.curve.field.m else None,
            entropy_bits=plan.request_fields.get("entropy"),
            hash=sha.name if plan.hashes else None,
            digest_bits=plan.digest_bits if plan.digest_bits > 8 * sha.digest_bytes else None,
        )
        if plan.has_several_curves:
            curves = tuple(
                (None if p.is_loaded else p.curve, p.operations.names) for p in plan.per_curve
            )
            identity = replace(
                identity, curves=curves, slowest=max(p.program.cycles for p in plan.per_curve)
            )
        body = max(layout.size for layout in identity.requests.values()) // 8
        frame = 2 + HEADER_BYTES + body + CHECKSUM_BYTES
        cells = 1 << ((plan.design.cores + _WAITING_REQUESTS) * frame).bit_length()
        self.identity = replace(identity, buffer=cells - 1)
        line = {"rx": In(1, init=1), "tx": Out(1, init=1)}
        super().__init__({**line, "leds": Out(4), **sealing_pins(plan)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.receiver = receiver = Receiver(self._clock / self._baud)
        # It comes before the checksum is verified, so bytes lost to an overflow are noticed.
        m.submodules.buffer = buffer = ForgetfulBuffer(self.identity.buffer + 1)
        m.submodules.deframer = deframer = Deframer()
        connect_pins(m, self, core := processors(self._plan))
        m.submodules.dispatcher = dispatcher = Dispatcher(core, self.identity, self._plan)
        m.submodules.framer = framer = Framer()
        m.submodules.transmitter = transmitter = Transmitter(self._clock / self._baud)
        wiring.connect(m, receiver.o, buffer.i)
        wiring.connect(m, buffer.o, deframer.i)
        wiring.connect(m, deframer.o, dispatcher.i)
        wiring.connect(m, dispatcher.o, framer.i)
        wiring.connect(m, framer.o, transmitter.i)
        m.d.comb += [
            receiver.rx.eq(self.rx),
            self.tx.eq(transmitter.tx),
            framer.fill.eq(dispatcher.busy),
        ]

        heartbeat = Signal(self._clock.bit_length())
        glow = Signal((self._clock // 32).bit_length())  # keeps `busy` lit long enough to see
        answered, rejected = Signal(), Signal()
        m.d.sync += heartbeat.eq(heartbeat + 1)
        with m.If(dispatcher.busy):
            m.d.sync += glow.eq(-1)
        with m.Elif(glow[-1]):
            m.d.sync += glow.eq(glow - 1)
        with m.If(dispatcher.answered | dispatcher.rejected):
            m.d.sync += [answered.eq(dispatcher.answered), rejected.eq(dispatcher.rejected)]
        m.d.comb += self.leds.eq(Cat(heartbeat[-1], glow[-1], answered, rejected))
        return m
