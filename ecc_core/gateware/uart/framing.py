"""Frames on a byte stream: flags, escapes and the checksum."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from .messages import CHECKSUM, CHECKSUM_BYTES, ESCAPE, ESCAPE_MASK, FLAG

RECEIVED = data.StructLayout({"byte": 8, "end": 1, "intact": 1})
"""A byte of a frame, checksum included; or the frame's ``end``, and whether it is ``intact``."""

TO_SEND = data.StructLayout({"byte": 8, "last": 1})


class Deframer(wiring.Component):
    """Undoes the escapes and verifies the checksum. Back-pressure passes through.

    Ports
    -----
    i : In(stream of bytes)
    o : Out(stream of ``RECEIVED``)
    """

    i: In(stream.Signature(8))
    o: Out(stream.Signature(RECEIVED))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.checksum = checksum = CHECKSUM(8).create()
        escaped, aborted = Signal(), Signal()
        m.d.comb += [
            self.i.ready.eq(~self.o.valid),
            checksum.data.eq(self.o.p.byte),
            self.o.p.intact.eq(checksum.match_detected & ~aborted),
        ]
        with m.If(self.o.valid & self.o.ready):
            m.d.comb += [checksum.start.eq(self.o.p.end), checksum.valid.eq(~self.o.p.end)]
            m.d.sync += self.o.valid.eq(0)
        with m.Elif(self.i.valid & self.i.ready):
            m.d.sync += [
                escaped.eq(self.i.payload == ESCAPE),
                aborted.eq(escaped),
                self.o.valid.eq(self.i.payload != ESCAPE),
                self.o.p.byte.eq(self.i.payload ^ Mux(escaped, ESCAPE_MASK, 0)),
                self.o.p.end.eq(self.i.payload == FLAG),
            ]
        return m


class Framer(wiring.Component):
    """Adds the checksum, the escapes and a flag at each end. Back-pressure passes through.

    Ports
    -----
    i : In(stream of ``TO_SEND``)
    fill : In(1), asks for one more flag between frames, as a sign of life.
    o : Out(stream of bytes)
    """

    i: In(stream.Signature(TO_SEND))
    fill: In(1)
    o: Out(stream.Signature(8))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.checksum = checksum = CHECKSUM(8).create()
        byte, literal, escaped = Signal(8), Signal(), Signal()
        valid, fill = Signal(), Signal()
        index = Signal(range(CHECKSUM_BYTES))

        special = literal & ((byte == FLAG) | (byte == ESCAPE))
        m.d.comb += [
            self.o.valid.eq(valid),
            self.o.payload.eq(Mux(escaped, byte ^ ESCAPE_MASK, Mux(special, ESCAPE, byte))),
            checksum.data.eq(self.i.p.byte),
        ]
        with m.If(valid & self.o.ready):
            m.d.sync += [escaped.eq(special & ~escaped), valid.eq(special & ~escaped)]
        with m.If(self.fill):
            m.d.sync += fill.eq(1)

        def send(value: Any, *, escape: bool) -> None:
            m.d.sync += [byte.eq(value), literal.eq(escape), valid.eq(1)]

        with m.FSM():
            with m.State("between frames"), m.If(~valid & (self.i.valid | fill)):
                send(FLAG, escape=False)
                m.d.comb += checksum.start.eq(1)
                m.d.sync += fill.eq(0)
                with m.If(self.i.valid):
                    m.next = "body"
            with m.State("body"), m.If(~valid & self.i.valid):
                send(self.i.p.byte, escape=True)
                m.d.comb += [self.i.ready.eq(1), checksum.valid.eq(1)]
                with m.If(self.i.p.last):
                    m.next = "checksum"
            with m.State("checksum"), m.If(~valid):
                send(checksum.crc.word_select(index, 8), escape=True)
                m.d.sync += index.eq(index + 1)
                with m.If(index == CHECKSUM_BYTES - 1):
                    m.next = "end"
            with m.State("end"), m.If(~valid):
                send(FLAG, escape=False)
                m.d.sync += fill.eq(0)
                m.next = "between frames"
        return m
