"""The register map. The hardware, the C header and ``docs/bus.md`` are all made from this."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from amaranth.lib import data

from ...protocol.codes import (
    NO_OPERATION,
    SLOT_BITS,
    STATUS_BITS,
    WIDE_OPCODE_BITS,
    Flag,
    Status,
)
from ...protocol.loading import CURVE_BITS, LOADED
from ...protocol.schema import REQUEST, RESPONSE

ADDRESS_BITS = 12
NUMBER_WORDS = 64
"""The room that each number has, whatever the curve."""
IDENTIFICATION = 0x45434301  # "ECC", and the version of this map
TOO_WIDE = int(Status.TOO_WIDE)
"""The status if a number has bits above its width. The core is then not asked at all."""
FORMS = ("weierstrass", "montgomery", "edwards")
"""The forms of a curve, by their codes in ``STATUS``."""


class Bits(NamedTuple):
    offset: int
    width: int
    meaning: str


@dataclass(frozen=True)
class Register:
    name: str
    address: int
    access: str
    meaning: str
    fields: dict[str, Bits] = field(default_factory=dict, hash=False)
    words: int = 1

    def without(self, *names: str) -> "Register":
        return replace(self, fields={n: b for n, b in self.fields.items() if n not in names})

    def narrowed(self, name: str, width: int) -> "Register":
        return replace(self, fields=self.fields | {name: self.fields[name]._replace(width=width)})

    @property
    def layout(self) -> data.FlexibleLayout:
        return data.FlexibleLayout(
            32, {n: data.Field(b.width, b.offset) for n, b in self.fields.items()}
        )


ID = Register("id", 0x000, "read", f"{IDENTIFICATION:#x}: `ECC`, and version 1 of this map")
CONFIG = Register(
    "config",
    0x004,
    "read",
    "the sizes of numbers",
    {
        "field_bits": Bits(0, 12, "the bits of a coordinate"),
        "order_bits": Bits(12, 12, "the bits of the order, n"),
        "binary": Bits(24, 1, "the field is binary"),
        "normal_basis": Bits(25, 1, "coordinates are in a normal basis"),
        "entropy_words": Bits(26, 6, "the words of `ENTROPY`, if the core is hardened"),
    },
)
OPERATIONS = Register(
    "operations",
    0x008,
    "read",
    "bit i is set if the core has operation i",
    {"more": Bits(NO_OPERATION, 1, "no operation: the core has `MORE_OPERATIONS`")},
)
CURVE = Register("curve", 0x00C, "read", "the curve's fingerprint, which heads the Verilog too")
_FLAG_VALUES = ", ".join(f"{flag.value} `{name}`" for name, flag in Flag.__members__.items())
COMMAND = Register(
    "command",
    0x010,
    "write",
    "a write to its lowest byte starts an operation. Bytes that are not written count as 0",
    {
        "op": Bits(0, WIDE_OPCODE_BITS, "the operation. Its top bit only with `MORE_OPERATIONS`"),
        "slot": Bits(8, SLOT_BITS, "the key's slot, or 0 for the key in `K`"),
        "curve": Bits(
            12,
            CURVE_BITS,
            f"only with `STATUS.several`: its number, or {LOADED} for the loaded one",
        ),
        "infinity": Bits(16, 2, "for each point, whether it is infinity; or 1 to replace a key"),
        "flags": Bits(20, len(Flag), f"only with `hash`: {_FLAG_VALUES}"),
        "queue": Bits(24, 1, "only with `STATUS.queues`: it joins the earlier commands"),
        "length": Bits(25, 7, "only with `hash`: how many bytes of `DATA` count"),
    },
)
STATUS = Register(
    "status",
    0x014,
    "read, write",
    "how the last command stands",
    {
        "busy": Bits(0, 1, "it is under way"),
        "done": Bits(1, 1, "it has ended. Write 1 to clear this, the code and the result"),
        "code": Bits(8, STATUS_BITS, f"the core's status, or {TOO_WIDE} if a number was too wide"),
        "extra_cores": Bits(16, 4, "how many cores there are, less one"),
        "form": Bits(20, 2, "the curve's: " + ", ".join(f"{i} {f}" for i, f in enumerate(FORMS))),
        "queues": Bits(22, 1, "jobs overlap, so a command may `queue`"),
        "owes": Bits(23, 1, "only with `queues`: a result has yet to be shown"),
        "several": Bits(
            24, 1, "the core has several curves. `form`, `CONFIG` and the like are the first's"
        ),
    },
)
CONTROL = Register(
    "control",
    0x018,
    "read, write",
    "settings",
    {
        "interrupt": Bits(0, 1, "`irq` follows `done`"),
        "echo": Bits(1, 1, "reads as it was written, on a core that has `TICKET`"),
    },
)
HASH = Register(
    "hash", 0x01C, "read", "only with `hash`: the bytes of a piece in `DATA`, and of its digest"
)
TICKET = Register(
    "ticket",
    0x020,
    "read, write",
    "a word that goes with the next command. It reads as the last command's, or 0 if that had none",
)
MORE_OPERATIONS = Register(
    "more_operations", 0x024, "read", "only if it has any: bit i is set for operation 32 + i"
)
CURVES = Register(
    "curves",
    0x028,
    "read",
    "only with `STATUS.several`: which curves there are",
    {
        "named": Bits(0, CURVE_BITS, "how many are named"),
        "loaded_bits": Bits(16, 12, "the largest size that can be loaded, or 0"),
    },
)
CURVE_ENTRY = ("curve", "config", "operations", "more_operations", "hash", "form")
"""The words of a curve's entry in ``CURVE_TABLE``, by the register or field that each is like."""
ENTRY_WORDS = 8
CURVE_TABLE = Register(
    "curve_table",
    0xC00,
    "read",
    f"only with `STATUS.several`: {4 * ENTRY_WORDS} bytes for each curve's number, "
    "which begin with its own "
    + ", ".join(f"`{name.upper()}`" for name in CURVE_ENTRY[:-1])
    + " and form. For the loaded curve, only the operations count",
    words=ENTRY_WORDS << CURVE_BITS,
)
OPERANDS = tuple(
    Register(name, member.address, "write", f"the core's `in_{name}`", words=NUMBER_WORDS)
    for name, member in REQUEST.items()
    if member.address
)
RESULTS = tuple(
    Register(f"out_{name}", member.address, "read", f"the core's `out_{name}`", words=NUMBER_WORDS)
    for name, member in RESPONSE.items()
    if member.address
)
REGISTERS = (
    *(ID, CONFIG, OPERATIONS, CURVE, COMMAND, STATUS, CONTROL, HASH, TICKET, MORE_OPERATIONS),
    *sorted((CURVES, *OPERANDS, *RESULTS, CURVE_TABLE), key=lambda register: register.address),
)
