"""Questions about netlists as and-inverter graphs, for the ABC that comes with Yosys."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import and_, or_
from pathlib import Path

from ..errors import EccError
from ..flow.synthesis import yosys
from ..tools.external import run_tool
from .netlist import Net, Netlist

_SECONDS = 120
_MOST_TO_ENUMERATE = 18  # inputs. A decision diagram of so few is far quicker than a search.
_ANYTHING = "module m(input a, b, output y); assign y = a & b; endmodule"


class UndecidedError(EccError):
    """The solver has run out of time."""


class Bit:
    """A literal: twice a node's number, plus 1 if it is inverted."""

    __slots__ = ("graph", "literal")

    def __init__(self, graph: Graph, literal: int) -> None:
        self.graph, self.literal = graph, literal

    def __invert__(self) -> Bit:
        return Bit(self.graph, self.literal ^ 1)

    def __and__(self, other: Bit) -> Bit:
        return self.graph.conjunction(self.literal, other.literal)

    def __or__(self, other: Bit) -> Bit:
        return ~(~self & ~other)

    def __xor__(self, other: Bit) -> Bit:
        return self & ~other | ~self & other

    def implies(self, other: Bit) -> Bit:
        return ~self | other


BitVector = Sequence[Bit]


class Graph:
    def __init__(self) -> None:
        self.false, self.true = Bit(self, 0), Bit(self, 1)
        self._nodes = 0
        self._inputs: list[int] = []
        self._next: dict[int, int] = {}
        self._ands: dict[tuple[int, int], int] = {}

    def free(self) -> Bit:
        """A bit that may be anything, in every cycle."""
        self._inputs.append(self._new())
        return Bit(self, self._inputs[-1])

    def register(self, init: int = 0) -> tuple[Bit, Callable[[Bit], None]]:
        """A new register's value, and a function that gives it its next one."""
        literal = self._new()
        self._next[literal] = 0
        return Bit(self, literal ^ init), lambda d: self._next.update({literal: d.literal ^ init})

    def constant(self) -> Bit:
        """A bit that may be anything, but is the same in every cycle."""
        kept, drive = self.register()
        is_later = self.past(self.true)
        drive(bit := is_later & kept | ~is_later & self.free())
        return bit

    def past(self, bit: Bit) -> Bit:
        """What it was a cycle ago; at first, 0."""
        q, drive = self.register()
        drive(bit)
        return q

    def since(self, event: Bit, until: Bit) -> Bit:
        """Whether ``event`` has happened in an earlier cycle, and ``until`` not then or after."""
        q, drive = self.register()
        drive((q | event) & ~until)
        return q

    def count(self, width: int, steps: Bit, restarts: Bit, start: BitVector = ()) -> BitVector:
        """A counter of the cycles with ``steps``. On ``restarts`` it takes ``start``, or else 0."""
        bits, carry = [], steps
        for first in (*start, *[self.false] * (width - len(start))):
            bit, drive = self.register()
            drive(restarts & first | ~restarts & (bit ^ carry))
            bits.append(bit)
            carry &= bit
        return bits

    def at_least(self, word: BitVector, least: int) -> Bit:
        holds = self.true
        for i, bit in enumerate(word):
            holds = bit & holds if least >> i & 1 else bit | holds
        return self.false if least >> len(word) else holds

    def any(self, bits: Iterable[Bit]) -> Bit:
        return reduce(or_, bits, self.false)

    def all(self, bits: Iterable[Bit]) -> Bit:
        return reduce(and_, bits, self.true)

    def equal(self, a: BitVector, b: BitVector | int) -> Bit:
        if isinstance(b, int):
            b = [Bit(self, b >> i & 1) for i in range(len(a))]
        return ~self.any(x ^ y for x, y in zip(a, b, strict=True))

    def stable(self, word: BitVector) -> Bit:
        return self.equal(word, [self.past(bit) for bit in word])

    def conjunction(self, a: int, b: int) -> Bit:
        a, b = sorted((a, b))
        if a == 0 or a == b ^ 1:
            return self.false
        if a in (1, b):
            return Bit(self, b)
        if (a, b) not in self._ands:
            self._ands[a, b] = self._new()
        return Bit(self, self._ands[a, b])

    def table(self, table: int, inputs: BitVector) -> Bit:
        if not inputs:
            return Bit(self, table)
        half = 1 << len(inputs) - 1
        low, high = (self.table(part, inputs[:-1]) for part in (table % (1 << half), table >> half))
        return low if low.literal == high.literal else inputs[-1] & high | ~inputs[-1] & low

    def always(self, claim: Bit) -> bool:
        """Whether it holds in every cycle of every run, however long."""
        if claim.literal < 2:
            return bool(claim.literal)
        claimed = self._aiger(claim.literal ^ 1)
        engines = [f"dprove -T {_SECONDS}"]
        if not self._next and len(self._support(claim)) <= _MOST_TO_ENUMERATE:
            engines = [f"collapse; strash; {engines[0]}"]
        if self._next:  # The first is the quicker, but gives up on a claim that it makes trivial.
            engines = [
                f"{first}pdr -T {_SECONDS}" for first in ("dc2; scorr; addflop; strash; ", "")
            ]
        for engine in engines:
            if (status := _run_abc(claimed, engine)) in ("snl_SAT", "snl_UNSAT"):
                return status == "snl_UNSAT"
        raise UndecidedError(f"the solver has not decided it in {_SECONDS} s")

    def inductive(self, claim: Bit, depth: int) -> bool:
        """Whether it holds in the first cycles, and after any so many in which it has held."""
        flat = Graph()

        def unrolled(state: dict[int, Bit], cycles: int) -> Iterator[Bit]:
            for _ in range(cycles):
                nodes = {0: flat.false, **state, **{node: flat.free() for node in self._inputs}}
                for (a, b), node in self._ands.items():
                    nodes[node] = _literal(nodes, a) & _literal(nodes, b)
                yield _literal(nodes, claim.literal)
                state = {q: _literal(nodes, d) for q, d in self._next.items()}

        base = flat.all(unrolled(dict.fromkeys(self._next, flat.false), depth))
        *before, after = unrolled({q: flat.free() for q in self._next}, depth + 1)
        return flat.always(base & flat.all(before).implies(after))

    def _support(self, bit: Bit) -> set[int]:
        """The inputs from which a way leads to the bit, through no register."""
        reached = {bit.literal & ~1}
        for operands, node in reversed(self._ands.items()):
            if node in reached:
                reached.update(literal & ~1 for literal in operands)
        return reached.intersection(self._inputs)

    def _new(self) -> int:
        self._nodes += 1
        return 2 * self._nodes

    def _aiger(self, bad: int) -> bytes:
        """The binary format, which numbers the inputs first, then the registers, then the rest."""
        nodes = (0, *self._inputs, *self._next, *self._ands.values())
        numbers = {old + sign: 2 * new + sign for new, old in enumerate(nodes) for sign in (0, 1)}
        header = f"aig {self._nodes} {len(self._inputs)} {len(self._next)} 1 {len(self._ands)}"
        lines = (header, *(numbers[literal] for literal in (*self._next.values(), bad)))
        encoded = bytearray("".join(f"{line}\n" for line in lines).encode())
        for operands, output in self._ands.items():
            low, high = sorted(numbers[literal] for literal in operands)
            for delta in (numbers[output] - high, high - low):
                while delta > 0x7F:
                    encoded.append(delta & 0x7F | 0x80)
                    delta >>= 7
                encoded.append(delta)
        return bytes(encoded)


def _literal(nodes: Mapping[int, Bit], literal: int) -> Bit:
    return ~nodes[literal ^ 1] if literal & 1 else nodes[literal]


def _run_abc(aiger: bytes, commands: str) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "claim.aig").write_bytes(aiger)
        # Yosys runs ABC only on a design of its own, and wants that design back.
        (folder / "any.v").write_text(_ANYTHING)
        steps = f"&get -n; read_aiger claim.aig; {commands}; write_status status; &put"
        (folder / "script").write_text(steps.replace("; ", "\n") + "\n")
        run_tool(
            [yosys(), "-q", "-p", "read_verilog any.v; techmap; abc -script script"], cwd=folder
        )
        return (folder / "status").read_text().partition(" ")[0]


class SymbolicCircuit:
    """A netlist in a graph, from its initial state on. Only what is asked for is built.

    ``given`` stands for some of its nets. Inputs, and the nets of ``cut``, may be anything.
    """

    def __init__(
        self,
        graph: Graph,
        netlist: Netlist,
        cut: Iterable[Net] = (),
        given: Mapping[Net, Bit] | None = None,
    ) -> None:
        self.graph, self._netlist, self._cut = graph, netlist, set(cut)
        self._bits = {0: graph.false, 1: graph.true, **(given or {})}

    def __getitem__(self, name: str) -> BitVector:
        return self.word(self._netlist[name])

    def bit(self, name: str) -> Bit:
        (bit,) = self[name]
        return bit

    def word(self, nets: Sequence[Net], *, clocked: bool = True) -> BitVector:
        """Without ``clocked``, flip-flops that were not given may hold anything."""
        netlist, bits, undriven = self._netlist, self._bits, []
        for net in netlist.cone(nets, self._cut | bits.keys(), clocked=clocked):
            gate = netlist.gates.get(net)
            if net in bits:
                continue
            if net not in self._cut and gate and gate.table is not None:
                bits[net] = self.graph.table(gate.table, [bits[n] for n in gate.inputs])
            elif net not in self._cut and clocked and net in netlist.flops:
                bits[net], drive = self.graph.register(netlist.flops[net].init)
                undriven.append((drive, netlist.flops[net].d))
            else:
                bits[net] = self.graph.free()
        for drive, d in undriven:
            drive(bits[d])
        return [bits[net] for net in nets]
