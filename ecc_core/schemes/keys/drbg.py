"""HMAC_DRBG as steps of the vault. See SP 800-90A, section 10.1.2.

RFC 6979's nonces, generated keys and derived keys all come from one. They differ in the seed, and
in whether the state is kept.
"""

from collections.abc import Callable, Sequence

from ...ir.script import Adjustment, ByteRange, Effect, Sink, Source, Test, literal
from ...protocol.codes import Status
from ..writer import ScriptWriter

Feeder = Callable[[], None]
"""Writes the steps that give some bytes to the hash."""


def feeding(s: ScriptWriter, *spans: ByteRange) -> Feeder:
    def feed() -> None:
        for span in spans:
            s.move(span, Sink.HASH)

    return feed


class RandomGenerator:
    """An HMAC_DRBG in the cells of this name.

    Attributes
    ----------
    key, value : the standard's K and V.
    output : enough whole digests for a candidate.
    """

    def __init__(self, s: ScriptWriter, name: str) -> None:
        self._script, size = s, s.digest_bytes
        self.key, self.value = (s.cells_for(f"{name} {part}", size) for part in "KV")
        self.output = s.cells_for(f"{name} output", -(-s.key_bytes // size) * size)

    def begin(self) -> None:
        self._script.move(literal(0, self.key.size), self.key)
        self._script.move(literal(1, self.value.size), self.value)

    def instantiate(self, seed: Feeder) -> None:
        self.begin()
        self.update(self.value, seed)

    def draw(self, output: ByteRange) -> ByteRange:
        """Generate, but for the update that follows. Return the last digest, which is the new V."""
        value = self.value
        for block in output.parts(value.size):
            self._mac(block, feeding(self._script, value))
            value = block
        return value

    def update(self, value: ByteRange, provided: Feeder | None = None) -> None:
        """The standard's update, from the cells that V is in now."""
        for separator, more in enumerate([[provided]] * 2 if provided else [[]]):
            self._mac(self.key, feeding(self._script, value, literal(separator)), *more)
            self._mac(self.value, feeding(self._script, value))
            value = self.value

    def _mac(self, into: ByteRange, *message: Feeder) -> None:
        s = self._script
        for field in ([feeding(s, self.key)], message):
            for feed in field:
                feed()
            s.move(literal(0), Sink.END)
        s.move(ByteRange(Source.HASH, into.size), into)


def seeded_generator(s: ScriptWriter) -> RandomGenerator:
    """The generator that the noise seeds, and whose state is kept between requests."""
    return RandomGenerator(s, "seeded")


def repeatable_generators(s: ScriptWriter) -> list[RandomGenerator]:
    """The generator that a request seeds for itself. A hardened core has two, which must agree."""
    return [RandomGenerator(s, f"repeatable {i}") for i in range(1 + s.hardened)]


def hedge(s: ScriptWriter) -> ByteRange:
    """Random bytes that are kept ready for the next signature."""
    return s.cells_for("hedge", s.digest_bytes)


def draw_hedge(s: ScriptWriter) -> None:
    generator = seeded_generator(s)
    generator.update(generator.draw(hedge(s)))


def draw_number(
    s: ScriptWriter,
    generators: Sequence[RandomGenerator],
    add: Adjustment | None = None,
    into: Sink = Sink.NUMBER,
) -> list[ByteRange]:
    """Make the number from each generator in turn: all have to agree. Return where each V is."""
    values = [generator.draw(generator.output) for generator in generators]
    backwards = not s.curve.raw_key_bytes
    for i, generator in enumerate(generators):
        s.move(s.key_in(generator.output), into, backwards=backwards, add=add, again=i > 0)
    return values


def blinding(s: ScriptWriter) -> ByteRange:
    """Random bytes for the request that is under way, and for the rest of its message."""
    return s.cells_for("blinding", 2 * seeded_generator(s).output.size)


def draw_blinding(s: ScriptWriter) -> None:
    generator = seeded_generator(s)
    generator.update(generator.draw(blinding(s)))


def load_blinding(s: ScriptWriter) -> None:
    """Put those bytes in place of the caller's entropy."""
    halves = blinding(s).parts(blinding(s).size // 2)
    for cells, sink in zip(halves, (Sink.ENTROPY, Sink.BLINDING), strict=True):
        s.move(s.key_in(cells), sink)


def try_again(s: ScriptWriter, label: str) -> None:
    """Go back for another candidate, unless too many have been refused."""
    s.do(Effect.REFUSE_CANDIDATE)
    s.jump(label, unless=Test.EXHAUSTED)
    s.refuse(Status.BAD_NONCE)
