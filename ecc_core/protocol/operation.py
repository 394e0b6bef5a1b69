"""An operation as a value. Each scheme declares its own, and all that a core has of one derives
from it: its routine, its place in the vault's script, its slots' permissions, and its trials."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

from ..model.curve import Curve
from .codes import Flag
from .schema import Request, Response

if TYPE_CHECKING:
    from ..algorithms.group import Outcome
    from ..ir.script import Procedure

OperationNames = str | IntEnum | Iterable[str | IntEnum] | None
"""Names or ``Opcode``s, as a list; or names with commas between them."""


class Content(Enum):
    """What an operand or a result is. A point fills two members: ``x`` and ``y``, or the next pair.

    The content decides how a value changes basis, and which spoilt values a trial offers.
    """

    INTEGER = auto()
    PRIVATE_KEY = auto()
    """From 1 to n - 1; or on a curve with raw keys, any bytes."""
    NONCE = auto()
    """A secret from 1 to n - 1."""
    BYTES = auto()
    """A string, with its first byte lowest."""
    ELEMENT = auto()
    """An element of the field."""
    POINT = auto()
    POINT_OR_INFINITY = auto()
    PUBLIC_KEY = auto()
    """A point, which the core validates in full."""

    @property
    def is_point(self) -> bool:
        return self in (Content.POINT, Content.POINT_OR_INFINITY, Content.PUBLIC_KEY)


class Argument(NamedTuple):
    """An operand or a result: what the manual calls it, and what it is."""

    meaning: str
    content: Content


PAIRS = {"x": "y", "x2": "y2"}
"""For the member that has a point's x, the one that has its y."""


@dataclass(frozen=True)
class KeyUse:
    """What a slot's key is for."""

    code: int
    """What ``describe_slot`` gives. For an empty slot, that is 0."""
    name: str
    flags: Flag | None = None
    """The flags with which a request seals a key for this use. None if no sealed key has it."""
    derivation: int = 0
    """The byte that stands for this use in the seed of a derived key."""


class SlotRole(Enum):
    """What an operation does with the slot that its request names."""

    NONE = auto()
    """The request may name no slot."""
    MAY_READ = auto()
    """The key is the slot's, or with slot 0 the request's ``k``."""
    READS = auto()
    """The key is always a slot's."""
    STORES = auto()
    """The request's ``k`` goes into the slot."""
    CREATES = auto()
    """The vault makes a key, which goes into the slot."""
    INQUIRES = auto()
    """The answer tells of the slot's use, and nothing of its key."""
    ERASES = auto()
    CLEARS = auto()
    """Every slot is wiped, and all working memory."""

    @property
    def reads(self) -> bool:
        return self in (SlotRole.MAY_READ, SlotRole.READS)

    @property
    def fills(self) -> bool:
        return self in (SlotRole.STORES, SlotRole.CREATES)

    @property
    def needs_slot(self) -> bool:
        return self not in (SlotRole.NONE, SlotRole.MAY_READ, SlotRole.CLEARS)


class CurveRole(Enum):
    """What an operation does with the curve that is loaded at run time, beside computing on it."""

    NONE = auto()
    BEGINS = auto()
    """The request drops that curve, brings the first part of another, and gets its handle."""
    CONTINUES = auto()
    FINISHES = auto()
    """The request brings the last part. If it succeeds, the curve can be used."""
    FINDS = auto()
    """The request gets the curve's handle."""
    DESCRIBES = auto()
    """The request's ``infinity`` says which of the curve's numbers it gets."""

    @property
    def loads(self) -> bool:
        return self in (CurveRole.BEGINS, CurveRole.CONTINUES, CurveRole.FINISHES)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Operation:
    """Something that a core can be asked. The processor runs its ``routine``; or else the vault
    runs its ``script``, which asks the processor for other operations."""

    name: str
    code: int | None = None
    """The value of a request's ``op``. A private operation has none: only a script can ask for it,
    by a code that the core allots and that no caller can give."""
    operands: Mapping[str, Argument] = field(default_factory=dict)
    results: Mapping[str, Argument] = field(default_factory=dict)
    """By member of the response. A member that is not named is 0."""
    routine: Callable[[Any], Outcome] | None = None
    """A function of a ``GroupOn``. Operations that have the same one share their microcode."""
    script: Procedure | None = None

    slot: SlotRole = SlotRole.NONE
    key_uses: tuple[KeyUse, ...] | None = ()
    """The uses of the keys that the operation may read from a slot, or None for any. If it fills a
    slot: the use that the key gets, or several for the request's flags to choose among."""
    loading: CurveRole = CurveRole.NONE
    reads_message: bool = False
    """Whether a message comes in the ``data`` of a run of requests."""
    rereads: str = ""
    """The operation whose message this one has to be given again."""

    suits: Callable[[Curve], bool] = lambda curve: True
    """Whether this is what its name means on the curve."""
    obstacle: Callable[[Curve], str] = lambda curve: ""
    """Why a core for a curve that it suits cannot have it all the same; empty if it can."""
    runs_on: Callable[[Curve], Curve] = lambda curve: curve
    """The curve of its routine, given the core's."""
    any_order: bool = False
    """Whether it does without the generator's order, which otherwise has to be an odd prime."""
    on_generator: bool = False
    on_public_key: bool = False
    """With ``on_generator``: the points that it multiplies, which a design may have tables for."""

    implies: tuple[str, ...] = ()
    """The operations that a core with this one has too."""
    comes_with: tuple[tuple[str, ...], ...] = ()
    """A core has this operation unasked if it has all of any of these lists."""
    in_all: bool = True
    """Whether the name ``all`` asks for it."""

    def __repr__(self) -> str:
        return f"<Operation {self.name}>"

    def has_operand(self, *contents: Content) -> bool:
        return any(operand.content in contents for operand in self.operands.values())

    def permits(self, use: int) -> bool:
        """Whether a slot that has the use of this code gives its key to this operation."""
        if not (use and self.slot.reads):
            return False
        return self.key_uses is None or any(each.code == use for each in self.key_uses)

    @property
    def changes_state(self) -> bool:
        """Whether to carry out a request twice, or out of its turn, differs from doing so once."""
        return bool(self.script) or self.slot.fills or self.loading.loads

    @property
    def handles_secrets(self) -> bool:
        return self.slot is not SlotRole.NONE or self.has_operand(
            Content.PRIVATE_KEY, Content.NONCE
        )

    @property
    def columns(self) -> tuple[str, str, str, str]:
        """For a table: the meanings of ``k``, of each pair of operands, and of the results."""
        k = self.operands["k"].meaning if "k" in self.operands else ""
        first, second = (_pair(self.operands, member, "unused") for member in PAIRS)
        return k, first, second, _pair(self.results, "x", "0")

    def request_in(self, request: Request, convert: Callable[[int], int]) -> Request:
        """The request, with the operands that are field elements in another basis."""
        return request._replace(**_converted(self.operands, request, convert))

    def response_in(self, response: Response, convert: Callable[[int], int]) -> Response:
        """The response, with the results that are field elements in another basis."""
        return response._replace(**_converted(self.results, response, convert))


def _pair(values: Mapping[str, Argument], first: str, absent: str) -> str:
    if first not in values:
        return ""
    if values[first].content.is_point:
        return values[first].meaning
    return ", ".join(values[m].meaning if m in values else absent for m in (first, PAIRS[first]))


def _converted(
    values: Mapping[str, Argument], record: Request | Response, convert: Callable[[int], int]
) -> dict[str, Any]:
    members = [member for member, value in values.items() if value.content is Content.ELEMENT]
    members += (m for x, value in values.items() if value.content.is_point for m in (x, PAIRS[x]))
    return {member: convert(getattr(record, member)) for member in members}
