"""How the vault makes the nonce of a sealed key's signature."""

from ...ir.script import (
    Adjustment,
    Ask,
    Effect,
    Procedure,
    Sink,
    SlotHolds,
    Source,
    Test,
)
from ...protocol.codes import Flag, Status
from ...protocol.operation import Operation, SlotRole
from ..keys import drbg
from ..keys.uses import SIGNING
from ..writer import ScriptWriter
from . import routines

_UNREACHABLE_BITS = 128

SIGN_WITH_NONCE = Operation(
    name="sign_with_nonce", routine=routines.sign, slot=SlotRole.READS, key_uses=(SIGNING,)
)


def _sign(s: ScriptWriter) -> None:
    """RFC 6979, section 3.2; with the hedge as the additional data of its section 3.6."""
    digest, reduced = s.key_in(Source.X2), s.key_in(s.allot(s.key_bytes))
    generators = drbg.repeatable_generators(s)

    def seed() -> None:
        drbg.feeding(s, s.key_in(Source.KEY), reduced)()
        with s.only(unless=Flag.DETERMINISTIC):
            s.move(drbg.hedge(s), Sink.HASH)

    s.refuse(Status.BAD_KEY, unless=SlotHolds(SIGNING))
    s.refuse(Status.BAD_DATA, when=Test.TOO_WIDE)
    with s.only(unless=Flag.DETERMINISTIC):
        s.refuse(Status.NO_ENTROPY, unless=Test.SEEDED)
    s.do(Effect.RESTART)
    for generator in generators:
        s.move(digest, Sink.NOWHERE, backwards=True, add=Adjustment.MINUS_ORDER)
        s.move(digest, reduced, backwards=True, add=Adjustment.MINUS_ORDER_IF_CARRIED)
        generator.instantiate(seed)

    s.label("nonce")
    # In rows, the digest is in its place already, and the nonce can go straight to its own.
    values = drbg.draw_number(s, generators, into=Sink.Y2 if s.in_rows else Sink.NUMBER)
    with s.only(when=Test.IN_RANGE):
        # To be ready for another nonce, the vault has to wait for each signature. That would leave
        # a batch with one job, for the sake of an r or an s of 0, which nobody will ever see.
        retries = not s.overlaps_jobs or s.curve.order.bit_length() <= _UNREACHABLE_BITS
        rewired = () if s.in_rows else (("x2", Source.X2), ("y2", Sink.NUMBER))
        s.do(Ask(SIGN_WITH_NONCE, retries=retries, rewired=rewired))
        with s.only(unless=Flag.DETERMINISTIC):
            drbg.draw_hedge(s)  # That is for the next signature, while the processor works.
        s.wait(Test.ANSWERED)
        with s.only(unless=Test.NONCE_REFUSED):
            s.do(Effect.STOP)
    for generator, value in zip(generators, values, strict=True):
        generator.update(value)
    drbg.try_again(s, "nonce")


SEALED_SIGNING = Procedure(_sign, takes_data=False, is_keyed=True, takes_hedge=True)
