"""Writing a vault's script: the procedures of a core's operations, and the steps around them."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import NamedTuple

from ..algorithms.group import GroupOn, Outcome, SomeForm
from ..ir.linking import WIPED
from ..ir.script import (
    CLOSED,
    Ask,
    Branch,
    ByteRange,
    Condition,
    Effect,
    Extent,
    Procedure,
    Script,
    Source,
    Test,
    literal,
)
from ..model.curve import Curve
from ..model.ecdsa import order_bytes
from ..protocol.codes import Status
from ..protocol.loading import AnyCurve
from ..protocol.operation import Operation, SlotRole
from ..protocol.sealing import SEED_SAMPLES, hash_for


def acknowledge(group: GroupOn[SomeForm]) -> Outcome:
    """The routine of an operation that the vault or the key store has done."""
    return group.nothing, []


ANSWER = Operation(name="answer", routine=acknowledge)
"""The vault asks for this to give a response that it has settled itself."""


class ScriptSetting(NamedTuple):
    """What a script has to know of its core, beside the curve and the operations."""

    hardened: bool = False
    overlaps_jobs: bool = False
    """Whether the core could take the next request while the processor works."""
    in_rows: bool = False
    """Whether the processor's operands are rows of its RAM, in which the caller's also arrive."""
    blinded: tuple[Operation, ...] = ()
    """The operations whose blinding the vault draws."""


def vault_script(curve: Curve, operations: Sequence[Operation], setting: ScriptSetting) -> Script:
    """The script of a core that has these operations: empty, if none has a procedure."""
    writer = ScriptWriter(curve, operations, setting)
    return Script(**{each.name: getattr(writer, each.name) for each in fields(Script)})


class ScriptWriter(Script):
    """A script, with what procedures need to write their steps. Constructing it writes them.

    The script starts by refusing a malformed request, and then jumps to the procedure of the
    request's operation, in the order in which they are given.

    Attributes
    ----------
    key_bytes, digest_bytes : the size of a key or a nonce, and that of a digest of the main hash.
    data : the request's data.
    The members of its ``ScriptSetting``.
    """

    def __init__(
        self, curve: Curve, operations: Sequence[Operation], setting: ScriptSetting
    ) -> None:
        super().__init__(ANSWER, hash_for(curve))
        self.curve = curve
        self.hardened, self.overlaps_jobs, self.in_rows, self.blinded = setting
        self.operations = {operation.name: operation for operation in operations}
        self.key_bytes = curve.raw_key_bytes or order_bytes(curve)
        self.digest_bytes = self.sha.digest_bytes
        self.data = ByteRange(Source.DATA, self.digest_bytes)
        self._named_cells: dict[str, ByteRange] = {}
        self._procedures: dict[Procedure, list[Operation]] = {}
        for operation in operations:
            if operation.script:
                self._procedures.setdefault(operation.script, []).append(operation)
        if self._procedures:
            self._write()

    def cells_for(self, name: str, size: int) -> ByteRange:
        """The cells of this name, which several procedures may share."""
        if name not in self._named_cells:
            self._named_cells[name] = self.allot(size)
        return self._named_cells[name]

    def key_in(self, place: Source | ByteRange) -> ByteRange:
        """A source's bytes, or the first of some cells: as many as a key has."""
        span = ByteRange(place, 0) if isinstance(place, Source) else place
        extent = Extent.KEY if isinstance(self.curve, AnyCurve) else None
        return span._replace(size=self.key_bytes, extent=extent)

    def refuse(
        self, status: Status, *, when: Condition | None = None, unless: Condition | None = None
    ) -> None:
        """End the request with this status and no results. ``POINT`` is a success."""
        self.jump(status.name, when=when, unless=unless)

    def answer(self) -> None:
        """End the request with a success, and no results but the digest."""
        self.finish(Ask(ANSWER))

    def jump_to(self, operation: Operation) -> None:
        """Go on with the procedure of another operation."""
        self.jump(operation.name)

    def _write(self) -> None:
        clears = [each for each in self.operations.values() if each.slot is SlotRole.CLEARS]
        for operation in clears:
            self.jump("reset", when=operation)
        self.refuse(Status.UNSUPPORTED, when=Test.MALFORMED)
        for procedure in self._procedures if self.blinded else ():
            if procedure.blinds:
                procedure.blinds(self)
        for operation in (each for each in self.blinded if not each.script):
            with self.only(when=operation):
                self.finish(Ask(operation))
        *with_data, last = (each for each in self._procedures if each.takes_data)
        self._dispatch(each for each in self._procedures if not each.takes_data)
        self.refuse(Status.BAD_DATA, when=Test.TOO_LONG)
        self._dispatch(with_data)
        of_pieces = self._refusals_from(0)
        for procedure in dict.fromkeys((last, *self._procedures)):  # No jump leads to the last.
            for operation in self._procedures[procedure]:
                self.label(operation.name)
            start = len(self.steps)
            procedure.write(self)
            if self._procedures[procedure][0].reads_message:
                of_pieces |= self._refusals_from(start) - {Status.POINT}
            self._check_ended()
        self._write_refusals(of_pieces)
        self._write_wipe(clears)

    def _dispatch(self, procedures: Iterable[Procedure]) -> None:
        for operation in (each for procedure in procedures for each in self._procedures[procedure]):
            self.jump(operation.name, when=operation)

    def _check_ended(self) -> None:
        """No procedure may run on into the next."""
        last = self.steps[-1]
        assert last is Effect.STOP or (isinstance(last, Branch) and last.condition is None)
        assert len(self.steps) not in self.labels.values()

    def _refusals_from(self, start: int) -> set[Status]:
        """The statuses that the steps from this one on can end a request with."""
        wanted = {step.label for step in self.steps[start:] if isinstance(step, Branch)}
        return {status for status in Status if status.name in wanted}

    def _write_refusals(self, of_pieces: set[Status]) -> None:
        """``of_pieces`` are the refusals that a piece of a message can get."""
        for status in sorted(self._refusals_from(0)):
            self.label(status.name)
            if status in of_pieces:
                self._abandon_message()
            self.finish(Ask(ANSWER, status))

    def _abandon_message(self) -> None:
        """If a piece is refused, its later ones must not pass for the whole.

        Another caller's piece leaves the open message alone.
        """
        with self.only(unless=Test.FOREIGN):
            for operation in self.operations.values():
                if operation.reads_message:
                    with self.only(when=operation):
                        self.do(CLOSED)

    def _write_wipe(self, clears: Sequence[Operation]) -> None:
        most = SEED_SAMPLES // 8
        self.label("reset")
        self.do(Effect.RESTART)
        for at in range(0, self.cells, most):
            size = min(most, self.cells - at)
            self.move(literal(0, size), ByteRange(Source.CELLS, size, at))
        for procedure in self._procedures:
            if procedure.at_reset:
                procedure.at_reset(self)
        self.label(WIPED)
        self.wait(Test.HASH_READY)
        for operation in clears:
            with self.only(when=operation):
                self.finish(Ask(operation, keeps=True))  # Clearing zeroes the last results.
        self.do(Effect.STOP)
