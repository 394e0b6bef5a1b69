"""How the vault seeds its generator, and generates and derives keys."""

from collections.abc import Sequence

from ...ir.script import (
    Adjustment,
    Ask,
    AsksFor,
    ByteRange,
    Effect,
    Extent,
    Procedure,
    Sink,
    Source,
    Test,
    literal,
)
from ...model.curve_table import fingerprint
from ...protocol.codes import Flag, Status
from ...protocol.loading import DERIVATION_MARK, NUMBERS, AnyCurve
from ...protocol.operation import Operation
from ...protocol.operation_set import OperationSet
from ...protocol.sealing import ROOT_BYTES, SEED_SAMPLES
from ..writer import ScriptWriter
from . import drbg, routines

CHECK_KEY_PAIR = Operation(name="check_key_pair", routine=routines.check_key_pair)
CHECK_RAW_KEY = Operation(name="check_raw_key", routine=routines.load_key)


def _seed_and_generate(s: ScriptWriter) -> None:
    """A key is made from fresh noise each time, by FIPS 186-5, appendix A.2.2."""
    s.do(Effect.RESTART)
    s.refuse(Status.OCCUPIED, when=Test.OCCUPIED)
    _seed(s, s.data)
    with s.only(when=s.operations["generate_key"]):
        _draw_key(s, [drbg.seeded_generator(s)], "generate")
    _draw_ahead(s)
    s.refuse(Status.POINT, when=s.operations["seed"])
    if s.blinded:
        drbg.draw_blinding(s)
        drbg.load_blinding(s)
    _keep(s)


def _seed(s: ScriptWriter, *data: ByteRange) -> None:
    """The first seeding instantiates and the others reseed, which is the same but for K and V."""
    generator, pool = drbg.seeded_generator(s), s.cells_for("pool", SEED_SAMPLES // 8)
    s.move(ByteRange(Source.NOISE, pool.size), pool)
    with s.only(when=Test.NOISE_FAILED):
        _unseed(s)
        s.refuse(Status.NO_ENTROPY)
    generator.update(generator.value, drbg.feeding(s, pool, *data))
    s.move(literal(0, pool.size), pool)  # With it, the state could be worked out again.
    s.do(Effect.SEEDED)


def _draw_ahead(s: ScriptWriter) -> None:
    if any(each.script and each.script.takes_hedge for each in s.operations.values()):
        drbg.draw_hedge(s)


def _blind(s: ScriptWriter) -> None:
    """Draw the blinding of a request that has a private key, after a seeding if there was none.

    The hash is busy from a message's first piece to its last, so one draw serves them all.
    """
    for operation in (each for each in s.blinded if each.script is not SEEDING):
        with s.only(when=operation):
            if operation.reads_message and not operation.rereads:
                s.jump("draw blinding", unless=Flag.CONTINUES)
            s.jump("load blinding" if operation.reads_message else "draw blinding")
    s.jump("blinded")
    s.label("draw blinding")
    s.do(Effect.RESTART, Effect.HMAC_ON)
    with s.only(unless=Test.SEEDED):
        _seed(s)
        _draw_ahead(s)
    drbg.draw_blinding(s)
    s.do(Effect.RESTART)
    s.label("load blinding")
    drbg.load_blinding(s)
    s.label("blinded")


def _keep(s: ScriptWriter) -> None:
    """The slot changes only if the key passes its test, and the public key is the slot's."""
    s.label("keep")
    check = CHECK_RAW_KEY if s.curve.raw_key_bytes else CHECK_KEY_PAIR
    for operation in (check, s.operations["seal_key"]):
        s.do(Ask(operation, quiet=True))
        s.wait(Test.ANSWERED)
        s.refuse(Status.FAULT, unless=Test.SUCCEEDED)
    s.label("kept")
    if (public_key := s.operations["public_key"]).script:
        s.do(Effect.UNKEYED)
        s.jump_to(public_key)
    else:
        s.finish(Ask(public_key))


def _derive(s: ScriptWriter) -> None:
    """The seed has the curve and the use in it, so that no key serves two of either."""

    def seed() -> None:
        drbg.feeding(s, ByteRange(Source.ROOT, ROOT_BYTES), *curve)()
        for use in OperationSet(tuple(s.operations.values())).sealed_uses:
            with s.only(when=AsksFor(use)):
                s.move(literal(use.derivation), Sink.HASH)
        s.move(s.data, Sink.HASH)

    s.do(Effect.RESTART)
    s.refuse(Status.BAD_KEY, unless=Test.HAS_ROOT)
    curve = _name_of_curve(s)
    for generator in (generators := drbg.repeatable_generators(s)):
        generator.instantiate(seed)
    _draw_key(s, generators, "derive again")
    s.jump("keep", unless=Test.OCCUPIED)
    s.refuse(Status.OCCUPIED, unless=Test.HOLDS_NUMBER)
    s.jump("kept")


def _name_of_curve(s: ScriptWriter) -> list[ByteRange]:
    """A named curve's fingerprint. A loaded one could forge that, so it is hashed whole."""
    if not isinstance(s.curve, AnyCurve):
        return list(map(literal, fingerprint(s.curve).to_bytes(4)))
    digest = s.allot(s.digest_bytes)
    s.do(Effect.HMAC_OFF)
    for at in range(len(NUMBERS)):
        s.move(ByteRange(Source.CURVE, s.curve.field.m // 8, at, Extent.CURVE), Sink.HASH)
    s.move(literal(0), Sink.END)
    s.move(ByteRange(Source.HASH, digest.size), digest)
    s.do(Effect.RESTART)
    return [s.constant(DERIVATION_MARK), digest]


def _draw_key(s: ScriptWriter, generators: Sequence[drbg.RandomGenerator], label: str) -> None:
    """A candidate c gives the key c + 1, unless that is n or more. A raw key is c itself."""
    s.label(label)
    add = None if s.curve.raw_key_bytes else Adjustment.ONE
    for generator, value in zip(generators, drbg.draw_number(s, generators, add), strict=True):
        generator.update(value)
    with s.only(unless=Test.IN_RANGE):
        drbg.try_again(s, label)


def _unseed(s: ScriptWriter) -> None:
    s.do(Effect.UNSEEDED)
    drbg.seeded_generator(s).begin()


SEEDING = Procedure(_seed_and_generate, is_keyed=True, at_reset=_unseed, blinds=_blind)
DERIVATION = Procedure(_derive, is_keyed=True)
