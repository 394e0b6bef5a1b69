"""How the vault hashes a caller's message."""

from functools import partial

from ...ir.script import ByteRange, Effect, HashStage, Procedure, Sink, Source, literal
from ...model.sha2 import SHA2
from ...protocol.codes import Flag, Status
from ..writer import ScriptWriter


def _hash(s: ScriptWriter, *, name: str) -> None:
    sha = SHA2.get(name, s.sha)
    with s.only(unless=Flag.CONTINUES):
        s.do(Effect.RESTART, HashStage.reading(name))
    s.refuse(Status.BAD_DATA, unless=HashStage.reading(name))
    s.move(s.data, Sink.HASH, sha=sha)
    with s.only(unless=Flag.MORE):
        s.move(literal(0), Sink.END, sha=sha)
        s.move(ByteRange(Source.HASH, sha.digest_bytes), Sink.RESULT, sha=sha)
        s.do(Effect.RESTART)
    s.answer()


def hashing(name: str) -> Procedure:
    """The script of the operation of this name: a SHA-2's, or any other for the curve's hash."""
    return Procedure(partial(_hash, name=name))
