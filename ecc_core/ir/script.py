"""The steps that the vault can take, and a script of them. No step names a scheme."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from ..model.sha2 import SHA2, Sha2
from ..protocol.codes import Flag, Status
from ..protocol.operation import KeyUse, Operation, SlotRole


@dataclass(frozen=True)
class Procedure:
    """The script of an operation. Operations that have the same one share its steps."""

    write: Callable[[Any], None]
    """Writes the steps, to a ``ScriptWriter``."""
    takes_data: bool = True
    """Whether the steps read the request's ``data``, whose length is then checked first."""
    is_keyed: bool = False
    """Whether the hash is an HMAC, until the step ``UNKEYED``."""
    takes_hedge: bool = False
    """Whether the steps take the random bytes that a seeding keeps ready."""
    at_reset: Callable[[Any], None] | None = None
    """Writes the steps that follow the wipe of the vault's memory."""
    blinds: Callable[[Any], None] | None = None
    """Writes the steps that draw a request's blinding, before its own procedure."""


class Source(Enum):
    """Where bytes come from. A number's come highest first, and a string's in their order."""

    LITERAL = auto()
    CONSTANTS = auto()
    """The script's own table of bytes."""
    CELLS = auto()
    """The vault's own memory."""
    HASH = auto()
    NOISE = auto()
    KEY = auto()
    """The key of the request's slot."""
    ROOT = auto()
    K = auto()
    """With the next three, an operand of the request, as wide as a key."""
    X = auto()
    X2 = auto()
    Y2 = auto()
    RESULT_X = auto()
    """With ``RESULT_Y``, the processor's answer to the last ``Ask`` that ``keeps`` it."""
    RESULT_Y = auto()
    DATA = auto()
    """As many of the request's bytes as its ``length`` says. They can only go to the hash."""
    CURVE = auto()
    """The number of the loaded curve that ``at`` counts."""


class Sink(Enum):
    NOWHERE = auto()
    CELLS = auto()
    HASH = auto()
    END = auto()
    """Ends the HMAC key or the message."""
    NUMBER = auto()
    """The key or nonce that the processor is given as ``k``. It takes its lowest byte first."""
    X = auto()
    """With the next three, another of the processor's operands, lowest byte first."""
    Y = auto()
    X2 = auto()
    Y2 = auto()
    ENTROPY = auto()
    """With ``BLINDING``, the halves of a word-serial processor's entropy, each as wide as a key."""
    BLINDING = auto()
    COMPARISON = auto()
    """A comparison with some of the cells, for ``Test.DIFFERS``."""
    RESULT = auto()
    """The response's ``digest``. Only the hash can fill it."""


ADDRESSED = (Source.CELLS, Source.CONSTANTS)
GIVEN = {Source.K: "k", Source.X: "x", Source.X2: "x2", Source.Y2: "y2"}
RESULTS = {Source.RESULT_X: "x", Source.RESULT_Y: "y"}
OPERANDS = {Sink.NUMBER: "k", Sink.X: "x", Sink.Y: "y", Sink.X2: "x2", Sink.Y2: "y2"}
"""With ``GIVEN`` and ``RESULTS``: the member that each place stands for."""


class HashEngine(Enum):
    """Which hash a move feeds or reads. A core has those that its script uses."""

    MAIN = "hash"
    TWIN = "twin"
    """A second hash, which does the same work again in a hardened core."""
    WITNESS = "witness"
    """A SHA-256, which tells whether a message has been the same both times."""


WITNESS_HASH = SHA2["sha256"]


class Station(NamedTuple):
    """The hardware of an engine, for the hashes of one word. SHA-384 and SHA-512 share one."""

    engine: HashEngine
    word_bits: int

    @property
    def name(self) -> str:
        return f"{self.engine.value}_{self.word_bits}"


@dataclass(frozen=True)
class HashStage:
    """What the hash is in the middle of. As a step it is entered, and as a condition tested.

    No such condition holds for a request that is ``Test.FOREIGN``.
    """

    name: str

    @classmethod
    def reading(cls, operation: str) -> HashStage:
        """The operation of this name has been given a part of its message."""
        return cls(f"reading_{operation}")

    @classmethod
    def after(cls, operation: str) -> HashStage:
        """The operation of this name has read its message, which is now to be read again."""
        return cls(f"after_{operation}")


CLOSED = HashStage("closed")


class Adjustment(Enum):
    """What is added to a number on its way."""

    ONE = auto()
    """A one, at the lowest of the bits that a candidate keeps."""
    MINUS_ORDER = auto()
    MINUS_ORDER_IF_CARRIED = auto()
    """Minus the order, if the move before ended with a carry."""
    NEGATION_IF_ODD = auto()
    """What turns the number into n minus itself, if ``RESULT_Y`` is odd."""


class Effect(Enum):
    RESTART = auto()
    """Reset every hash, which abandons any message: its stage is ``CLOSED``."""
    UNKEYED = auto()
    """For the rest of this request, the hash is no HMAC."""
    HMAC_ON = auto()
    """With ``HMAC_OFF``: until the next restart, the hash is an HMAC or none, whatever the op."""
    HMAC_OFF = auto()
    SEEDED = auto()
    UNSEEDED = auto()
    REFUSE_CANDIDATE = auto()
    STOP = auto()


class Test(Enum):
    """What a jump can depend on, beside the request's ``op`` and ``flags``."""

    MALFORMED = auto()
    """The request has an infinite point, or a slot that it should not have, or lacks one."""
    TOO_LONG = auto()
    TOO_WIDE = auto()
    """The request's ``x2`` has more bits than the order."""
    HASH_READY = auto()
    NAMES_SLOT = auto()
    DIFFERS = auto()
    """A comparison has found a difference, since the hash's restart."""
    FOREIGN = auto()
    """The request names another message than the one that the hash was last restarted for."""
    ANSWERED = auto()
    SUCCEEDED = auto()
    NONCE_REFUSED = auto()
    """The processor has answered an ``Ask`` that ``retries`` with ``BAD_NONCE``."""
    SEEDED = auto()
    NOISE_FAILED = auto()
    HAS_ROOT = auto()
    """The root secret is neither all zeros nor all ones."""
    OCCUPIED = auto()
    """The request's slot holds a key, which the request has not asked to replace."""
    HOLDS_NUMBER = auto()
    """The slot's key is the number, and is for the use that the request asks for."""
    IN_RANGE = auto()
    """The number is from 1 to n - 1; or if keys are strings, it is not 0."""
    EXHAUSTED = auto()
    """Too many candidates have been refused."""


@dataclass(frozen=True)
class SlotHolds:
    """The condition that the request's slot holds a key for this use."""

    use: KeyUse


@dataclass(frozen=True)
class AsksFor:
    """The condition that the request's flags ask for a key with this use."""

    use: KeyUse


@dataclass(frozen=True)
class InSection:
    """The condition that the request's curve is served by this section of a linked script."""

    number: int


Condition = Test | Operation | Flag | HashStage | SlotHolds | AsksFor | InSection


class Extent(Enum):
    """A size that depends on which curve has been loaded."""

    KEY = auto()
    CURVE = auto()
    """The curve's size, which each of its numbers has."""


class ByteRange(NamedTuple):
    """So many bytes of a source or a sink."""

    place: Source | Sink
    size: int
    at: int = 0
    """The first byte's address in the cells or the constants, or a literal's value."""
    extent: Extent | None = None
    """If there is one, the range has only as many bytes as that is on the request's curve."""

    def parts(self, size: int) -> list[ByteRange]:
        starts = range(self.at, self.at + self.size, size)
        return [self._replace(size=size, at=at) for at in starts]


class Move(NamedTuple):
    source: ByteRange
    sink: Sink
    to: int = 0
    """An address, if the sink is the cells or a comparison. The source then is not the cells."""
    backwards: bool = False
    addend: Adjustment | None = None
    again: bool = False
    """Whether it is a fault if the move changes the number or the operand that is its sink."""
    engine: HashEngine = HashEngine.MAIN
    mixes: bool = False
    """Whether each byte is XORed with the cell that it goes to."""
    station: Station | None = None
    """If the move feeds or reads a hash: where that is, and in ``sha`` which it is."""
    sha: Sha2 | None = None


class Ask(NamedTuple):
    """Put a request to the processor, and go on. Its response is the core's, unless it is quiet."""

    operation: Operation
    refusal: Status = Status.POINT
    """The status to give in place of a status of 0."""
    quiet: bool = False
    retries: bool = False
    """Whether the script draws another nonce after ``BAD_NONCE``, which is then not passed on."""
    keeps: bool = False
    """Whether the answer becomes ``RESULT_X`` and ``RESULT_Y``."""
    rewired: tuple[tuple[str, Source | Sink], ...] = ()
    """Members that come from the caller's request or from another register, and not their own."""
    code: int = 0
    """In a linked script: the operation's code on its section's curve."""


class Branch(NamedTuple):
    label: str
    condition: Condition | None
    wanted: bool


Step = Move | Ask | Branch | Effect | HashStage


@dataclass
class Script:
    """A vault's steps. A request starts at the first, and a reset at the label ``reset``."""

    answering: Operation
    """The operation that only gives a response, for one that the vault has settled itself."""
    sha: Sha2
    """The hash of the curve."""
    steps: list[Step] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    cells: int = 0
    """How many bytes of the vault's memory have been allotted."""
    constants: bytes = b""

    def constant(self, string: bytes) -> ByteRange:
        if string not in self.constants:
            self.constants += string
        return ByteRange(Source.CONSTANTS, len(string), self.constants.index(string))

    def allot(self, size: int) -> ByteRange:
        self.cells += size
        return ByteRange(Source.CELLS, size, self.cells - size)

    def label(self, name: str) -> None:
        assert name not in self.labels
        self.labels[name] = len(self.steps)

    def do(self, *steps: Step) -> None:
        self.steps += (self._stationed(step) if isinstance(step, Move) else step for step in steps)

    def _stationed(self, move: Move) -> Move:
        """Only a hash with the main one's word needs the witness's own hardware."""
        if move.source.place is not Source.HASH and move.sink not in (Sink.HASH, Sink.END):
            return move
        sha = move.sha or (WITNESS_HASH if move.engine is HashEngine.WITNESS else self.sha)
        engine = move.engine if sha.word_bits == self.sha.word_bits else HashEngine.MAIN
        return move._replace(station=Station(engine, sha.word_bits), sha=sha)

    def move(
        self,
        source: ByteRange,
        sink: Sink | ByteRange,
        *,
        backwards: bool = False,
        add: Adjustment | None = None,
        again: bool = False,
        engine: HashEngine = HashEngine.MAIN,
        sha: Sha2 | None = None,
    ) -> None:
        """A span as the sink stands for those cells. ``sha`` is in place of the curve's hash."""
        into, to = (Sink.CELLS, sink.at) if isinstance(sink, ByteRange) else (sink, 0)
        assert into is not Sink.CELLS or source.place not in ADDRESSED, "a move has one address"
        self.do(Move(source, into, to, backwards, add, again, engine, sha=sha))

    def mix(self, source: ByteRange, cells: ByteRange, engine: HashEngine) -> None:
        """XOR these bytes into the cells."""
        self.do(Move(source, Sink.CELLS, cells.at, engine=engine, mixes=True))

    def compare(self, source: ByteRange, cells: ByteRange, engine: HashEngine) -> None:
        self.do(Move(source, Sink.COMPARISON, cells.at, engine=engine))

    def finish(self, ask: Ask) -> None:
        """End the request, with the processor's response to this."""
        self.do(ask)
        self.wait(Test.ANSWERED)
        self.do(Effect.STOP)

    def jump(
        self, label: str, *, when: Condition | None = None, unless: Condition | None = None
    ) -> None:
        self.do(Branch(label, when if unless is None else unless, unless is None))

    def wait(self, until: Test) -> None:
        self.label(here := f"wait {len(self.steps)}")
        self.jump(here, unless=until)

    @contextmanager
    def only(
        self, *, when: Condition | None = None, unless: Condition | None = None
    ) -> Iterator[None]:
        """Skip the steps that are written inside, except on this condition."""
        self.jump(after := f"after {len(self.steps)}", when=unless, unless=when)
        yield
        self.label(after)

    @property
    def moves(self) -> list[Move]:
        return [step for step in self.steps if isinstance(step, Move)]

    @property
    def sources(self) -> list[Source]:
        places = {move.source.place for move in self.moves}
        return [source for source in Source if source in places]

    @property
    def stations(self) -> dict[Station, list[Sha2]]:
        """Each hash's hardware, with the hashes that it computes."""
        used = dict.fromkeys((m.station, m.sha) for m in self.moves if m.station and m.sha)
        return {one: sorted(sha for other, sha in used if other == one) for one, _ in used}

    @property
    def asks(self) -> list[Ask]:
        return [step for step in self.steps if isinstance(step, Ask)]

    @property
    def conditions(self) -> list[Condition]:
        jumps = (step for step in self.steps if isinstance(step, Branch))
        return list(dict.fromkeys(jump.condition for jump in jumps if jump.condition is not None))

    def entry(self, operation: Operation) -> int:
        """Where the steps for this operation start. A reset is like a request to clear."""
        return self.labels["reset"] if operation.slot is SlotRole.CLEARS else 0

    def steps_for(self, operation: Operation) -> list[Step]:
        """The steps that a request for this operation can come to."""
        pending, seen = [self.entry(operation)], set()
        while pending:
            if (place := pending.pop()) not in seen:
                seen.add(place)
                pending += (to for to, _ in self.successors(place, operation))
        return [self.steps[place] for place in sorted(seen)]

    def successors(self, place: int, operation: Operation) -> list[tuple[int, bool | None]]:
        """Where a request for this operation can go on from a step.

        After a jump whose way the operation does not decide, each comes with whether the condition
        has held.
        """
        if not isinstance(step := self.steps[place], Branch):
            return [] if step is Effect.STOP else [(place + 1, None)]
        ways = {step.wanted: self.labels[step.label], not step.wanted: place + 1}
        if step.condition is None or isinstance(step.condition, Operation):
            return [(ways[step.condition in (None, operation)], None)]
        return [(to, holds) for holds, to in ways.items()]

    def asked_by(self, operation: Operation) -> list[Operation]:
        """The operations that the processor may be asked for, on behalf of this one."""
        return asked_in(self.steps_for(operation))

    def only_hashes(self, operation: Operation) -> bool:
        """Whether an operation has no secret, and wants nothing of the processor but an answer."""
        is_keyed = operation.script and operation.script.is_keyed
        return self.asked_by(operation) == [self.answering] and not is_keyed

    def operands(self) -> dict[str, dict[Source | Sink, list[Operation]]]:
        """For each operand that the vault gives the processor: where it comes from.

        With each place are the operations that are ``rewired`` to it. Its own register has none.
        """
        filled = {move.sink for move in self.moves}
        origins: dict[str, dict[Source | Sink, list[Operation]]]
        origins = {member: {sink: []} for sink, member in OPERANDS.items() if sink in filled}
        for ask in self.asks:
            for member, place in ask.rewired:
                origins.setdefault(member, {}).setdefault(place, []).append(ask.operation)
        return origins


def asked_in(steps: Iterable[Step]) -> list[Operation]:
    """The operations that these steps ask the processor for, each once."""
    return list(dict.fromkeys(step.operation for step in steps if isinstance(step, Ask)))


def literal(value: int, size: int = 1) -> ByteRange:
    return ByteRange(Source.LITERAL, size, value)
