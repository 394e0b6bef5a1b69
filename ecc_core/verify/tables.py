"""Read every entry of a core's tables from its netlist."""

from collections.abc import Iterator
from dataclasses import replace

from ..ir.functions import Lookup
from .gates import Copies
from .netlist import ProofError
from .subject import Subject


def prove_tables(subject: Subject) -> Iterator[str]:
    """One copy of the unit runs for each digit. That a result depends on no earlier state is left
    to the proof of its latency."""
    for name, used in subject.plan.program.units.items():
        tables = [function for function in used.functions if isinstance(function, Lookup)]
        for table in tables:
            digits = range(2 * len(table.entries))
            size, parity = digits[-1].bit_length(), subject.plan.design.harden
            start, mode = subject.controls(name, table)
            digit = subject.wire(f"datapath.{name}_a")[: size + parity]
            inputs = {"start": start, "mode": list(mode), "digit": digit}
            cut, whole = {net for nets in inputs.values() for net in nets}, subject.netlist
            unit = replace(
                whole,
                gates={net: gate for net, gate in whole.gates.items() if net not in cut},
                flops={net: flop for net, flop in whole.flops.items() if net not in cut},
                wires=inputs | {"result": subject.wire(f"datapath.{name}_result")},
                inputs=tuple(inputs),
                outputs=("result",),
            )
            copies = Copies(unit, len(digits))
            code = sum(bit << i for i, bit in enumerate(mode.values()))
            copies.poke(start=1, mode=code, digit=[d | d.bit_count() % 2 << size for d in digits])
            for _ in range(subject.timing(name, table).latency):
                copies.tick()
            for each in digits:
                if copies.peek("result", each) != table.entries[each >> 1]:
                    raise ProofError(f"{name} does not give entry {each >> 1} of its table")
        if tables:
            yield f"{name} gives every entry of the program's tables"
