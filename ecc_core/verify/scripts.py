"""Where the vault's keys and nonces come from, on every path through its script."""

from collections.abc import Iterator
from typing import NamedTuple

from ..ir.script import Ask, Effect, Move, Script, Sink, Source
from ..protocol.loading import NUMBERS
from ..protocol.operation import Operation
from ..protocol.operation_set import OperationSet
from .netlist import ProofError
from .reference import REFERENCES

_NUMBERS = (Sink.NUMBER, Sink.Y2)  # In rows, a nonce goes straight to its own.


class _Origin(NamedTuple):
    """What has gone into some bytes in this request, and whether they are a digest.

    An integer stands for that number of the loaded curve.
    """

    sources: frozenset[Source | int] = frozenset()
    is_digest: bool = False


class _Moment(NamedTuple):
    place: int
    cells: tuple[_Origin, ...]
    absorbed: frozenset[Source | int] = frozenset()
    number: _Origin = _Origin()


def prove_script(
    script: Script, operations: OperationSet, *, is_loaded: bool = False
) -> Iterator[str]:
    """Every branch may go either way, but for those on the request's ``op``."""
    origins = {name: needed for each in REFERENCES for name, needed in each.origins.items()}
    claims = []
    for operation in (each for each in operations if each.name in origins):
        numbers = set(_numbers(script, operation))
        needed: set[Source | int] = {*origins[operation.name]}
        names = " and ".join(sorted(source.name.lower() for source in origins[operation.name]))
        if Source.ROOT in needed and is_loaded:
            needed, names = needed | set(range(len(NUMBERS))), f"{names} and whole curve"
        if not numbers or not all(n.is_digest and needed <= n.sources for n in numbers):
            raise ProofError(f"{operation.name} may use a number that is no digest of its {names}")
        claims.append(f"{operation.name} of its {names}")
    yield (
        "on every path of the script, a key or a nonce is a digest, and a nonce is used once: "
        + "; ".join(claims)
    )


def _numbers(script: Script, operation: Operation) -> Iterator[_Origin]:
    """The keys and nonces that the processor may be given, for a request of this operation."""
    pending, seen = [_Moment(0, (_Origin(),) * script.cells)], set()
    while pending:
        if (now := pending.pop()) in seen:
            continue
        seen.add(now)
        match step := script.steps[now.place]:
            case Move():
                now = _moved(now, step)
            case Ask(retries=True):
                yield now.number
                now = now._replace(number=_Origin())
            case Ask(quiet=True):
                yield now.number
            case Effect.RESTART:
                now = now._replace(absorbed=frozenset())
        pending += (now._replace(place=to) for to, _ in script.successors(now.place, operation))


def _moved(now: _Moment, move: Move) -> _Moment:
    place, size, at, _ = move.source
    if place is Source.CELLS:
        read = now.cells[at : at + size]
        shared = frozenset.intersection(*(each.sources for each in read))
        origin = _Origin(shared, all(each.is_digest for each in read))
    elif place is Source.HASH:
        origin, now = _Origin(now.absorbed, True), now._replace(absorbed=frozenset())
    elif place is Source.CURVE:
        origin = _Origin(frozenset({at}))
    else:
        origin = _Origin(frozenset(source for source in Source if source is place))
    if move.mixes:  # What was there is left out, which claims less.
        origin = origin._replace(is_digest=False)
    if move.sink is Sink.CELLS:
        cells = *now.cells[: move.to], *[origin] * size, *now.cells[move.to + size :]
        return now._replace(cells=cells)
    if move.sink is Sink.HASH:
        return now._replace(absorbed=now.absorbed | origin.sources)
    return now._replace(number=origin) if move.sink in _NUMBERS else now
