"""SHA-2, and HMAC around it."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ...model.sha2 import Sha2
from .blocks import BlockBuffer
from .compressor import Compressor
from .padder import Padder
from .streams import BYTES, MESSAGE

_INNER_PAD, _OUTER_PAD = 0x36, 0x5C


class Hasher(wiring.Component):
    """Gives each message's digest. It takes a block of the next before that has been read.

    After a reset it takes nothing until it ``is_clean``: until nothing is left of any message.
    ``variant`` chooses between two hashes of one word, as in the ``Compressor``.
    """

    i: In(MESSAGE)
    o: Out(BYTES)
    is_clean: Out(1)
    variant: In(1)

    def __init__(self, *variants: Sha2) -> None:
        self._sha, self._variants = variants[0], variants
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.padder = padder = Padder(self._sha)
        m.submodules.buffer = buffer = BlockBuffer(self._sha)
        m.submodules.compressor = compressor = Compressor(*self._variants)
        wiring.connect(m, wiring.flipped(self.i), padder.i)
        wiring.connect(m, padder.o, buffer.i)
        wiring.connect(m, buffer.o, compressor.i)
        wiring.connect(m, compressor.o, wiring.flipped(self.o))
        m.d.comb += [self.is_clean.eq(buffer.is_clean), compressor.variant.eq(self.variant)]
        return m


class Hmac(wiring.Component):
    """A ``Hasher``; or while ``keyed``, HMAC as FIPS 198-1 has it.

    Then each message follows its key, which has an end of its own and is shorter than a block.
    A longer key stands for its digest, which the same stage gives.
    """

    i: In(MESSAGE)
    o: Out(BYTES)
    is_clean: Out(1)
    keyed: In(1)
    variant: In(1)

    def __init__(self, *variants: Sha2) -> None:
        self._sha, self._variants = variants[0], variants
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.hasher = hasher = Hasher(*self._variants)
        m.d.comb += hasher.variant.eq(self.variant)
        m.submodules.key = key = memory.Memory(
            shape=8, depth=self._sha.block_bytes, init=[], attrs={"ram_style": "distributed"}
        )
        write, read = key.write_port(), key.read_port(domain="comb")
        i, o, feed, digest = self.i, self.o, hasher.i, hasher.o
        position = Signal(range(self._sha.block_bytes))
        m.d.comb += [write.addr.eq(position), read.addr.eq(position), o.payload.eq(digest.payload)]

        def through_the_block(steps: Any, then: str) -> None:
            with m.If(steps):
                m.d.sync += position.eq(position + 1)
                with m.If(position.all()):
                    m.next = then

        with m.FSM() as fsm:
            with m.State("scrub"):
                m.d.comb += write.en.eq(1)
                through_the_block(1, "begin")
            with m.State("begin"):
                with m.If(i.valid & self.keyed):
                    m.next = "key"
                with m.Elif(i.valid):
                    m.next = "message"
            with m.State("key"):
                m.d.comb += [i.ready.eq(feed.ready), feed.valid.eq(i.valid & ~i.p.end)]
                m.d.comb += feed.p.byte.eq(i.p.byte ^ _INNER_PAD)
                m.d.comb += [write.data.eq(i.p.byte), write.en.eq(1)]
                with m.If(i.valid & feed.ready):
                    m.d.sync += position.eq(Mux(i.p.end, position, position + 1))
                    with m.If(i.p.end):
                        m.next = "inner pad"
            with m.State("inner pad"):
                m.d.comb += [feed.valid.eq(1), feed.p.byte.eq(_INNER_PAD), write.en.eq(1)]
                through_the_block(feed.ready, "message")
            with m.State("message"):
                m.d.comb += [i.ready.eq(feed.ready), feed.valid.eq(i.valid), feed.p.eq(i.p)]
                with m.If(i.valid & i.p.end & feed.ready):
                    with m.If(self.keyed):
                        m.next = "outer pad"
                    with m.Else():
                        m.next = "result"
            with m.State("outer pad"):  # This block is filled while the inner hash is finished.
                m.d.comb += [feed.valid.eq(1), feed.p.byte.eq(read.data ^ _OUTER_PAD)]
                through_the_block(feed.ready, "inner digest")
            with m.State("inner digest"):
                m.d.comb += [digest.ready.eq(feed.ready), feed.valid.eq(digest.valid)]
                m.d.comb += feed.p.byte.eq(digest.p.byte)
                with m.If(digest.valid & digest.p.last & feed.ready):
                    m.next = "end"
            with m.State("end"):
                m.d.comb += [feed.valid.eq(1), feed.p.end.eq(1)]
                with m.If(feed.ready):
                    m.next = "result"
            with m.State("result"):
                m.d.comb += [digest.ready.eq(o.ready), o.valid.eq(digest.valid)]
                with m.If(digest.valid & digest.p.last & o.ready):
                    m.next = "begin"
        m.d.comb += self.is_clean.eq(~fsm.ongoing("scrub"))  # That outlasts the hasher's.
        return m
