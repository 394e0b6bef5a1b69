"""Memories with no initial contents, for the two kinds of RAM that an FPGA has."""

from typing import Any

from amaranth import Module, Value
from amaranth.lib import memory

from .logic import delay

READ_STAGES = 2
"""From an address to its word. A block's output is slow, so a register follows it at once."""


def lut_ram(shape: Any, depth: int) -> memory.Memory:
    """A memory that can be read in the cycle of its address."""
    return memory.Memory(shape=shape, depth=depth, init=[], attrs={"ram_style": "distributed"})


class BlockRam:
    """Adds a memory with one write port to a module. Addresses should come from registers.

    A word that is read in the cycle in which it is written may come out as anything.
    """

    def __init__(self, m: Module, name: str, width: int, depth: int) -> None:
        self._m, self._name = m, name
        # Without this attribute, Yosys adds logic for a reading that meets a write.
        m.submodules[name] = self._words = memory.Memory(
            shape=width, depth=depth, init=[], attrs={"no_rw_check": 1}
        )

    def write(self, address: Value, word: Value, enable: Value) -> None:
        port = self._words.write_port()
        self._m.d.comb += [port.addr.eq(address), port.data.eq(word), port.en.eq(enable)]

    def read(self, address: Value) -> Value:
        """The word at this address, ``READ_STAGES`` later. Each call adds a port."""
        name, port = f"{self._name}_{len(self._words.read_ports)}", self._words.read_port()
        self._m.d.comb += port.addr.eq(address)
        return delay(self._m, port.data, name)
