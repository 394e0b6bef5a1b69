"""Checks that notice a flipped bit in a register or a RAM. Each is high two cycles later."""

from amaranth import Cat, Module, Value

from .logic import delay, parity
from .lookahead import Lookahead
from .rams import lut_ram

_LATE_GROUP = 4  # the bits of a signal that comes late in its cycle, which take one more LUT


def settled_parity(m: Module, value: Value) -> Value:
    """The parity that the value had two cycles before."""
    return delay(m, parity(m, value), "parity")


def register_upset(m: Module, register: Value, written: Value) -> Value:
    """Whether it has changed, other than after a cycle in which it was ``written``."""
    changed = settled_parity(m, register)
    return (changed != delay(m, changed, "parity_before")) & ~delay(m, written, "written", 3)


def next_upset(m: Module, *registers: Lookahead) -> Value:
    """Whether a register holds something other than it was given. A reset may look like that."""
    given, held = (
        Cat(register.next for register in registers),
        Cat(register.now for register in registers),
    )
    groups = (given[i : i + _LATE_GROUP].xor() for i in range(0, len(given), _LATE_GROUP))
    return settled_parity(m, Cat(delay(m, Cat(groups), "given"), held))


class RamParity:
    """A parity bit for each word of a RAM, which follows that RAM's ports two cycles behind."""

    def __init__(self, m: Module, depth: int, address: Value, word: Value, writes: Value) -> None:
        self._m = m
        m.submodules.parities = self._bits = lut_ram(1, depth)
        port = self._bits.write_port()
        m.d.comb += [
            port.addr.eq(delay(m, address, "parity_address", 2)),
            port.data.eq(settled_parity(m, word)),
            port.en.eq(delay(m, writes, "writes_parity", 2)),
        ]

    def upset(self, address: Value, word: Value, reads: Value) -> Value:
        """Whether the word, which is read in the cycle of its address, is not as written."""
        m, port = self._m, self._bits.read_port(domain="comb")
        m.d.comb += port.addr.eq(delay(m, address, "checked_address", 2))
        return (port.data != settled_parity(m, word)) & delay(m, reads, "checks", 2)
