"""Hold each unit's stated timing against its netlist.

The netlist is run from an unknown state, with the operands given only in the cycles that the unit
states, and unknown in all others. What a net holds is then a constant, or unknown, or some function
of the operands. Which function is not followed, only which of the operands' bits it may depend on.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import count, islice

from ..compiler.microcode import UsedUnit
from ..ir.functions import Constant, Function, Sort
from ..units.custom import CustomUnit
from .netlist import Net, Netlist, ProofError, cofactor
from .solver import UndecidedError
from .subject import Subject, in_clock_cycles


@dataclass(eq=False, slots=True)
class Dependent:
    """Some function of the operands. A net that keeps the same one keeps the same object."""

    bits: int
    """A bit for each bit of an operand that it may depend on."""


Dependence = Dependent | int | None
"""None is unknown."""

_CONSTANTS: dict[Dependence, int] = {0: 0, 1: 1}


def prove_latencies(subject: Subject) -> Iterator[str]:
    """Units whose results depend on a state, or on the request's ports, are left to the trials."""
    checked, doubts = [], []
    for name, used in subject.plan.program.units.items():
        functions = [
            function
            for function, timing in used.timings.items()
            if timing.ports and function.gives is not Sort.NOTHING and not function.state
            if not subject.timing(name, function).steps  # A batch's divider keeps results in RAM.
        ]
        try:
            for function in _one_of_each_kind(functions, used):
                _check(subject, name, function)
            checked += [name] if functions else []
        except ProofError as error:
            if not isinstance(used.unit, CustomUnit):
                raise
            # Ours promise to start from any state, and a user's does not.
            doubts.append(str(error))
    names = ", ".join(checked)
    yield (
        "at its stated latency, a result depends on its operands alone, no more of them is still "
        f"to reach it, and it stays if it is said to: {names}"
    )
    if doubts:
        raise UndecidedError(f"a stated latency: run from an unknown state, {doubts[0]}")


def prove_constants(subject: Subject) -> Iterator[str]:
    for name, used in subject.plan.program.units.items():
        constants = [function for function in used.functions if isinstance(function, Constant)]
        for constant in constants:
            latency, _ = in_clock_cycles(subject.timing(name, constant))
            (found,) = islice(_run(subject, name, constant, then_idle=True), latency, latency + 1)
            if found != [constant.value >> i & 1 for i in range(len(found))]:
                raise ProofError(f"{name} does not always give the constant {constant.value:#x}")
        if constants:
            yield f"{name} gives the program's constants, whatever the core held before"


def _one_of_each_kind(functions: Sequence[Function], used: UsedUnit) -> list[Function]:
    """Functions that differ only in a constant, and not in their timing, take the same path."""
    return list({(type(f), used.timings[f]): f for f in functions}.values())


def _check(subject: Subject, name: str, function: Function) -> None:
    latency, interval = in_clock_cycles(timing := subject.timing(name, function))
    claim = f"{name}'s result, after the {latency} cycles that it states,"

    later = islice(_run(subject, name, function, then_idle=True), latency, 2 * latency + interval)
    result = followed = next(later)

    # The next start may come as soon as the interval allows, and must not spoil this result.
    if interval <= latency:  # Otherwise that run is this one, as far as the result.
        (followed,) = islice(_run(subject, name, function, then_idle=False), latency, latency + 1)
    if None in followed:
        raise ProofError(f"{claim} depends on more than its operands")

    # With no next start, nothing more may arrive. That shows a latency which is stated too short.
    is_custom = isinstance(subject.plan.program.units[name].unit, CustomUnit)
    for following in later:
        if timing.holds and following != result:
            raise ProofError(f"{claim} does not hold")
        if None not in following and following != result and is_custom:
            raise ProofError(f"{claim} may still change")
        if None not in following and _depends_on(following) & ~_depends_on(result):
            raise ProofError(f"{claim} is not yet complete")


def _depends_on(word: Sequence[Dependence]) -> int:
    return reduce(int.__or__, (bit.bits for bit in word if isinstance(bit, Dependent)), 0)


def _run(
    subject: Subject, name: str, function: Function, *, then_idle: bool
) -> Iterator[list[Dependence]]:
    """The unit's output in each cycle from an issue on. Others may follow, unless ``then_idle``."""
    program, netlist = subject.plan.program, subject.netlist
    _, interval = in_clock_cycles(timing := subject.timing(name, function))
    start, mode = subject.controls(name, function)
    given: dict[int, dict[Net, Dependence]] = defaultdict(dict, {0: dict(mode)})
    inputs = {*start, *mode}
    for port in program.units[name].ports:
        nets = [net for net in subject.wire(f"datapath.{name}_{port.name}") if net > 1]
        for own in (own for own in timing.ports if own.name == port.name):
            given[own.offset] |= {n: Dependent(1 << len(inputs) + i) for i, n in enumerate(nets)}
        inputs.update(nets)

    output = subject.wire(
        f"datapath.{name}.flag" if function.gives_flag else f"datapath.{name}_result"
    )
    circuit = TernaryCircuit(netlist, output, inputs)
    for cycle in count(min(given)):
        values: dict[Net, Dependence] = {net: given[cycle].get(net) for net in inputs}
        if cycle >= 0 and (then_idle or cycle < interval):
            values.update((net, int(cycle == 0)) for net in start)
        found = circuit.step(values)
        if cycle >= 0:
            yield found


class TernaryCircuit:
    """The part of a netlist between these inputs and outputs. Only changes are worked out."""

    def __init__(self, netlist: Netlist, outputs: Sequence[Net], inputs: Collection[Net]) -> None:
        resets = netlist.resets
        given = {*inputs, *resets}
        order = [net for net in netlist.cone(outputs, given, clocked=True) if net not in given]
        self._outputs = outputs
        self._flops = {net: netlist.flops[net].d for net in order if net in netlist.flops}
        self._gates = [(net, *netlist.gates[net]) for net in order if net in netlist.gates]
        self._values: dict[Net, Dependence] = {0: 0, 1: 1}
        self._values.update((net, 0) for net in resets)
        self._changed = set(self._values)
        self._state: dict[Net, Dependence] = {}

    def step(self, inputs: Mapping[Net, Dependence]) -> list[Dependence]:
        values, changed = self._values, self._changed
        for net, value in (self._state | dict(inputs)).items():
            if values.get(net) != value:
                values[net] = value
                changed.add(net)
        products: dict[int, Dependence] = {}  # All the bits of a DSP's product share their inputs.
        for net, table, sources in self._gates if changed else ():
            if changed.isdisjoint(sources):
                continue
            if table is not None:
                value = _gate(table, list(map(values.get, sources)))
            elif id(sources) in products:
                value = products[id(sources)]
            else:
                value = products[id(sources)] = _mixture(map(values.get, sources))
            if values.get(net) != value:
                values[net] = value
                changed.add(net)
        self._changed = set()
        self._state = dict(zip(self._flops, map(values.get, self._flops.values()), strict=True))
        return list(map(values.get, self._outputs))


def _gate(table: int, inputs: Sequence[Dependence]) -> Dependence:
    table, used = cofactor(table, tuple(map(_CONSTANTS.get, inputs)))
    if not used:
        return table
    if table == 0b10 and len(used) == 1:
        return inputs[used[0]]
    return _mixture(map(inputs.__getitem__, used))


def _mixture(inputs: Iterable[Dependence]) -> Dependence:
    """A new function of all of these."""
    bits = 0
    for each in inputs:
        if each is None:
            return None
        if not isinstance(each, int):
            bits |= each.bits
    return Dependent(bits)
