"""A core's register map in SystemRDL and CMSIS-SVD."""

from collections.abc import Iterator
from typing import NamedTuple

from ..gateware.bus import register_map as rm
from ..gateware.bus.own_map import own_registers
from .core import Packaged


class RegisterField(NamedTuple):
    name: str
    bits: rm.Bits
    access: str
    """A register's; or ``clear``, for a bit that is read, and cleared by writing 1."""
    constant: int | None


def register_files(core: Packaged) -> dict[str, str]:
    values = {"registers": own_registers(core.plan), "fields": _fields}
    return {
        f"registers/{core.name}.{kind}": core.render(f"registers.{kind}", **values)
        for kind in ("rdl", "svd")
    }


def _fields(register: rm.Register, constant: int | None) -> Iterator[RegisterField]:
    """Both formats want every bit that counts to be in a field."""
    fields = register.fields or {"word": rm.Bits(0, 32, register.meaning)}
    if register is rm.OPERATIONS:
        fields = {"codes": rm.Bits(0, fields["more"].offset, register.meaning)} | fields
    for name, bits in fields.items():
        access = register.access
        if register is rm.STATUS:
            access = "clear" if name == "done" else "read"
        value = None if constant is None else constant >> bits.offset & (1 << bits.width) - 1
        yield RegisterField(name, bits, access, value)
