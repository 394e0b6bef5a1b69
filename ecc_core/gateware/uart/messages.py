"""The wire protocol of ``docs/board.md``, defined once for the gateware and the host."""

import json
from dataclasses import asdict, dataclass, fields
from enum import IntEnum
from typing import Any

from amaranth.lib import crc, data

from ...model.catalogue import find_curve
from ...model.curve import Curve
from ...model.curve_table import curve_from_table, curve_to_table
from ...model.ecdsa import digest_bytes
from ...protocol.codes import WIDE_OPCODE_BITS
from ...protocol.schema import REQUEST, RESPONSE, Member, Tier, Width

VERSION = 1

FLAG = 0x7E
ESCAPE = 0x7D
ESCAPE_MASK = 0x20

CHECKSUM = crc.catalog.CRC32_ISO_HDLC  # the one that zlib computes
CHECKSUM_BYTES = 4

HEADER = data.StructLayout({"version": 8, "kind": 8, "tag": 32})
HEADER_BYTES = HEADER.size // 8


class MessageType(IntEnum):
    IDENTIFY = 0x01
    MULTIPLY = 0x02
    OPERATE = 0x03
    COMMAND = 0x04
    FULL_COMMAND = 0x05
    CURVE_COMMAND = 0x06
    IDENTITY = 0x81
    PRODUCT = 0x82
    FULL_PRODUCT = 0x83
    REFUSAL = 0xFF


class Refusal(IntEnum):
    """Why an intact request was not carried out."""

    UNKNOWN_VERSION = 1
    UNKNOWN_KIND = 2
    WRONG_LENGTH = 3
    TOO_WIDE = 4


def _whole_bytes(bits: int) -> int:
    return -(-bits // 8) * 8


_JOBS = {
    Tier.MULTIPLIES: MessageType.MULTIPLY,
    Tier.OPERATES: MessageType.OPERATE,
    Tier.GUARDS: MessageType.COMMAND,
    Tier.HASHES: MessageType.FULL_COMMAND,
    Tier.CHOOSES: MessageType.CURVE_COMMAND,
}


@dataclass(frozen=True)
class Identity:
    """What a board says of itself."""

    curve: Curve
    design: str
    options: dict[str, Any]
    clock: int
    """The core's clock, in hertz."""
    operations: tuple[str, ...]
    latency: int
    """The cycles of a multiplication."""
    buffer: int
    """How many bytes of unanswered requests the board can hold."""
    normal_element: int | None = None
    """If coordinates are in a normal basis: its element, in the polynomial basis."""
    operand_bits: int | None = None
    """The width of x, y, x2 and y2, if they have to hold integers that are wider than the field."""
    entropy_bits: int | None = None
    """If the core is hardened: how many it takes with a request."""
    hash: str | None = None
    """If it has one: its name. With several curves, the longest of theirs."""
    digest_bits: int | None = None
    """If it has a hash that is longer still: the width of that digest."""
    curves: tuple[tuple[Curve | None, tuple[str, ...]], ...] | None = None
    """If it has several: each with its operations, and None for the one that it loads."""
    slowest: int | None = None
    """With those: the cycles of the longest multiplication."""

    @property
    def requests(self) -> dict[MessageType, data.StructLayout]:
        """The body of each kind of job that the board knows.

        Each ends with the one before, so that all can shift into one register.
        """
        tiers = {
            Tier.MULTIPLIES: True,
            Tier.OPERATES: len(self.operations) > 1 or bool(self.curves),
            Tier.GUARDS: bool(self.entropy_bits) or "clear" in self.operations,
            Tier.HASHES: bool(self.hash),
            Tier.CHOOSES: bool(self.curves),
        }
        body: dict[str, int] = {}
        bodies = {}
        for tier, is_known in tiers.items():
            # In version 1, a tier's public members come first, except in that of the slots.
            names = [name for name, member in REQUEST.items() if member.tier is tier]
            names.sort(key=lambda name: REQUEST[name].public == (tier is Tier.GUARDS))
            body = {name: self._bits(REQUEST[name]) for name in names} | body
            if is_known:
                bodies[_JOBS[tier]] = data.StructLayout(body)
        return bodies

    def reply_to(self, job: MessageType) -> tuple[MessageType, data.StructLayout]:
        """The kind and the body of the answer to a job. A full one begins like the other."""
        is_full = job >= MessageType.FULL_COMMAND and bool(self.hash)
        members = {n: self._bits(m) for n, m in RESPONSE.items() if is_full or m.tier < Tier.HASHES}
        body = data.StructLayout({"status": members.pop("status"), "cycles": 32, **members})
        return MessageType.FULL_PRODUCT if is_full else MessageType.PRODUCT, body

    def _bits(self, member: Member) -> int:
        piece = 8 * digest_bytes(self.hash) if self.hash else 0
        widths = {
            Width.OPCODE: WIDE_OPCODE_BITS,
            Width.SCALAR: max(self.curve.scalar_bits, self.operand_bits or 0),
            Width.OPERAND: self.operand_bits or self.curve.coordinate_bits,
            Width.ENTROPY: self.entropy_bits or 0,
            Width.PIECE: piece,
            Width.DIGEST: self.digest_bits or piece,
        }
        return _whole_bytes(member.bits(widths))

    def encode(self) -> bytes:
        members = {**asdict(self), "curve": _encoded(self.curve)}
        if self.curves:
            members["curves"] = [(curve and _encoded(curve), names) for curve, names in self.curves]
        members = {name: value for name, value in members.items() if value is not None}
        if self.normal_element:
            members["normal_element"] = f"{self.normal_element:x}"
        return json.dumps(members, separators=(",", ":")).encode()

    @classmethod
    def decode(cls, raw: bytes) -> "Identity":
        """Members that a later release may add are ignored."""
        everything = json.loads(raw)
        everything["normal_element"] = int(dict(everything).get("normal_element", "0"), 16) or None
        known = {
            field.name: everything[field.name] for field in fields(cls) if field.name in everything
        }
        if curves := known.get("curves"):
            known["curves"] = tuple(
                (curve and _decoded(curve), tuple(names)) for curve, names in curves
            )
        known["curve"], known["operations"] = _decoded(known["curve"]), tuple(known["operations"])
        return cls(**known)


def _encoded(curve: Curve) -> str | dict[str, Any]:
    return curve.name if find_curve(curve.name) == curve else curve_to_table(curve)


def _decoded(curve: str | dict[str, Any]) -> Curve:
    if isinstance(curve, dict):
        return curve_from_table(curve, name="custom")
    if standard := find_curve(curve):
        return standard
    raise ValueError(f"this release does not know the curve {curve!r}")
