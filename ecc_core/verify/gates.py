"""A netlist under simulation, many copies at once: bit i of each net's integer is copy i's."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from ..sim.bench import Bench, Until, port_names
from .netlist import Gate, Net, Netlist, cofactor, monomials

_IDIOMS = {(0b1110, 2): "{0} | {1}", (0xCA, 3): "{0} ^ ({0} ^ {1}) & {2}"}


@cache
def _expression(table: int, size: int) -> str:
    products = (" & ".join(f"{{{i}}}" for i in term) or "n1" for term in monomials(table, size))
    return _IDIOMS.get((table, size)) or " ^ ".join(products)


def simplified(netlist: Netlist) -> tuple[dict[Net, Gate], dict[Net, Net]]:
    """The gates left once constants are folded, in order; and what each other net equals."""
    gates, equals = {}, dict[Net, Net]()
    ports = {net for name in netlist.inputs for net in netlist[name]}
    for net in netlist.cone((n for name in netlist.outputs for n in netlist[name]), clocked=True):
        if gate := netlist.gates.get(net):
            assert gate.table is not None, "DSP products have to be broken into gates"
            inputs = [equals.get(n, n) for n in gate.inputs]
            table, used = cofactor(gate.table, tuple(n if n < 2 else None for n in inputs))
            if not used or (len(used), table) == (1, 0b10):
                equals[net] = inputs[used[0]] if used else table
            else:
                gates[net] = Gate(table, tuple(inputs[i] for i in used))
        elif net in netlist.flops:
            gates[net] = Gate(None, ())
        elif net not in ports:  # a word past the end of a memory
            equals[net] = 0
    return gates, equals


class Copies:
    """Runs ``count`` copies of a netlist, as straight-line Python.

    Attributes
    ----------
    flops : the flip-flops that can reach an output.
    state : for each of those, its value in every copy.
    """

    def __init__(self, netlist: Netlist, count: int) -> None:
        self.count, self._netlist, self._ones = count, netlist, (1 << count) - 1
        gates, equals = simplified(netlist)
        self.flops = [net for net in gates if net in netlist.flops]
        self.state = [netlist.flops[net].init * self._ones for net in self.flops]
        self._inputs = {name: [0] * len(netlist[name]) for name in netlist.inputs}

        def names(nets: Sequence[Net]) -> str:
            return "[" + ", ".join(f"n{equals.get(net, net)}" for net in nets) + "]"

        lines = [f"{names(self.flops)} = state"]
        lines += [f"{names(netlist[name])} = inputs[{name!r}]" for name in netlist.inputs]
        for net, (table, inputs) in gates.items():
            if table is not None:
                lines.append(
                    f"n{net} = "
                    + _expression(table, len(inputs)).format(*(f"n{n}" for n in inputs))
                )
        outputs = ", ".join(f"{name!r}: {names(netlist[name])}" for name in netlist.outputs)
        lines.append(f"return {names([netlist.flops[net].d for net in self.flops])}, {{{outputs}}}")
        scope: dict[str, Any] = {}
        exec("\n    ".join(["def settle(state, inputs, n1, n0=0):", *lines]), scope)
        self._settle: Callable[..., tuple[list[int], dict[str, list[int]]]] = scope["settle"]
        self._settled: tuple[list[int], dict[str, list[int]]] | None = None

    def poke(self, **inputs: int | Sequence[int]) -> None:
        """Give every copy the same value, or each its own."""
        for name, value in inputs.items():
            bits = range(len(self._netlist[name]))
            if isinstance(value, int):
                self._inputs[name] = [(value >> bit & 1) * self._ones for bit in bits]
            else:
                self._inputs[name] = [
                    int("".join("01"[v >> bit & 1] for v in reversed(value)), 2) for bit in bits
                ]
        self._settled = None

    def poke_planes(self, name: str, planes: Sequence[int]) -> None:
        """For each bit of an input, give its value in every copy."""
        self._inputs[name], self._settled = list(planes), None

    def planes(self, name: str) -> list[int]:
        """For each bit of an output, its value in every copy."""
        return self._evaluate()[1][name]

    def peek(self, name: str, copy: int = 0) -> int:
        return sum((plane >> copy & 1) << bit for bit, plane in enumerate(self.planes(name)))

    def flip(self, flop: int, copy: int) -> None:
        """An upset of ``flops[flop]``."""
        self.state[flop] ^= 1 << copy
        self._settled = None

    def tick(self) -> None:
        self.state, self._settled = self._evaluate()[0], None

    def _evaluate(self) -> tuple[list[int], dict[str, list[int]]]:
        self._settled = self._settled or self._settle(self.state, self._inputs, self._ones)
        return self._settled


class GateBench(Bench):
    """One copy, as a bench. Unlike the other simulators, it knows the vendors' LUTs."""

    def __init__(self, netlist: Netlist) -> None:
        self._copy = Copies(netlist, 1)

    def poke(self, **inputs: int) -> None:
        self._copy.poke(**inputs)

    def peek(self, port: str) -> int:
        return self._copy.peek(port)

    def run(self, cycles: int = 1, *, until: Until = (), level: int = 1) -> int:
        for elapsed in range(cycles):
            if level in map(self.peek, port_names(until)):
                return elapsed
            self._copy.tick()
        return cycles

    def close(self) -> None:
        """Do nothing: the bench holds no resource."""
