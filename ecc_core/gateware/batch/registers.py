"""The registers of every lane, in block RAM."""

from collections.abc import Mapping
from functools import reduce
from operator import or_

from amaranth import Cat, Const, Module, Mux, Signal, Value

from ...compiler.batch import WRITE_PRODUCT, product_ports
from ...compiler.microcode import Program
from ...ir.unit import WRITE
from ...rtl.fanout import Fanout
from ...rtl.logic import delay, named
from ...rtl.rams import READ_STAGES, BlockRam
from .cadence import Cadence

CHOSEN = 2
"""The cycle of a turn in which its flags have chosen among registers."""

Results = Mapping[str, tuple[Value, int]]
"""For each unit that gives words: its result, and the cycle of a turn in which that comes."""


class LaneRegisters:
    """Adds the RAM to a datapath's module, with the ways into it and out of it.

    If a turn has several cycles, the two slots take one each, and one RAM with two read ports will
    do. Otherwise each slot writes to its own bank, and a bit for each register says which has it.
    """

    def __init__(self, m: Module, program: Program, cadence: Cadence, fanout: Fanout) -> None:
        self._m, self._program, self._cadence, self._fanout = m, program, cadence, fanout
        context = program.context
        self._has_banks = context.pace == 1
        size = context.width, context.lanes * program.registers
        names = ("registers", "products") if self._has_banks else ("registers",)
        self._banks = [BlockRam(m, name, *size) for name in names]

    def read(self, registers: Mapping[int, Value]) -> dict[str, Value]:
        """By source, each port's word. Its register's number comes in the cycle ``CHOSEN``."""
        if self._has_banks:
            is_product = self._last_writers()
            return {f"read_{n}": self._from_banks(n, at, is_product) for n, at in registers.items()}
        first, words = product_ports(self._program.context), {}
        for port in range(first):
            own, other = (registers.get(n, Const(0)) for n in (port, first + port))
            address = self._address(port, Mux(self._cadence.beat("turn", CHOSEN), own, other))
            words[f"read_{port}"] = words[f"read_{first + port}"] = self._banks[0].read(address)
        return words

    def write(self, results: Results) -> None:
        """Take the results to the RAM, through a multiplexer with a stage in each cycle."""
        m, selectors = self._m, self._program.selectors
        ready, last = (
            max(results[name][1] for name in selectors[port].sources)
            for port in (WRITE_PRODUCT, WRITE)
        )
        if not self._has_banks:  # The two slots cannot write in the same cycle.
            last += (ready - last) % self._program.context.pace == 0
        terms: list[Value] = []
        for cycle in range(min(results[name][1] for name in selectors[WRITE].sources), last + 1):
            terms = [delay(m, reduce(or_, terms), f"merged_{cycle}")] if terms else []
            terms += self._gated(results, WRITE, cycle)
        writes = [
            self._write(WRITE, last, terms),
            self._write(WRITE_PRODUCT, ready, self._gated(results, WRITE_PRODUCT, ready)),
        ]
        if not self._has_banks:
            (address, word, enable), (own_address, product, is_product) = writes
            address = Mux(self._cadence.beat("turn", ready), own_address, address)
            writes = [(address, word | product, enable | is_product)]
        for number, (bank, (address, word, enable)) in enumerate(
            zip(self._banks, writes, strict=True)
        ):
            enabled = Signal(name=f"writes_{number}")
            m.d.sync += enabled.eq(enable)
            address = delay(m, address, f"write_address_{number}")
            bank.write(address, delay(m, word, f"written_{number}"), enabled)

    def _write(self, port: str, cycle: int, terms: list[Value]) -> tuple[Value, Value, Value]:
        """The address, the word and the enable of a slot, whose word is complete in this cycle."""
        cadence = self._cadence
        address = cadence.beat("base", cycle) + cadence.field(f"{port}_address", cycle)
        return address, reduce(or_, terms), cadence.strobe_soon(f"{port}_enable", cycle + 1)

    def _gated(self, results: Results, port: str, cycle: int) -> list[Value]:
        """The results that come in this cycle. Each is 0 unless the port is to write it."""
        m, sources, terms = self._m, self._program.selectors[port].sources, []
        for i, name in enumerate(sources):
            word, ready = results[name]
            if ready == cycle:
                soon = self._cadence.strobe_soon(port, cycle)[i]
                copies = self._fanout.copies(
                    m, f"takes_{name}", delay(m, soon, f"takes_{name}"), soon
                )
                terms.append(Cat(Mux(is_taken, word[bits], 0) for bits, is_taken in copies))
        return terms

    def _address(self, port: int, register: Value) -> Value:
        return delay(self._m, self._cadence.beat("base", CHOSEN) + register, f"address_{port}")

    def _last_writers(self) -> Value:
        """For each register, whether the multiplier wrote it last. All lanes are alike in that."""
        m, cadence = self._m, self._cadence
        is_product = Signal(self._program.registers, name="is_product", reset_less=True)
        ends = named(m, "ends", cadence.beat("turn", CHOSEN) & cadence.beat("last_lane", CHOSEN))
        for port in (WRITE, WRITE_PRODUCT):
            enable, address = (cadence.field(f"{port}_{n}", CHOSEN) for n in ("enable", "address"))
            for number, bit in enumerate(is_product):
                with m.If(ends & enable & (address == number)):
                    m.d.sync += bit.eq(port == WRITE_PRODUCT)
        return is_product

    def _from_banks(self, port: int, register: Value, is_product: Value) -> Value:
        m, address = self._m, self._address(port, register)
        other, product = (bank.read(address) for bank in self._banks)
        soon = delay(m, is_product.bit_select(register, 1), f"bank_{port}", READ_STAGES)
        copies = self._fanout.copies(m, f"bank_{port}", delay(m, soon, f"in_bank_{port}"), soon)
        word = Cat(Mux(bank, product[bits], other[bits]) for bits, bank in copies)
        return delay(m, word, f"read_{port}")
