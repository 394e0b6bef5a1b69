"""Units wired around a register file: all that the scheduler knows of the hardware."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

from ..errors import DesignError
from ..ir.functions import Function
from ..ir.unit import Context, Port, Timing, Unit
from ..model.bounds import Bounds
from .batch import in_steps


def flag_delay(context: Context) -> int:
    """Cycles from a flag's being ready to its first use: its register, and the control word's.

    In a batch, the next step can use it.
    """
    return 1 if context.lanes > 1 else 2


@dataclass(frozen=True, kw_only=True)
class Wiring:
    """How operands reach the units."""

    read_ports: int | None
    """The read ports of a LUT-RAM with one write port. With None, registers are flip-flops behind
    multiplexers, and any number can be read and written at once."""
    bypass: tuple[str, ...] = ()
    """The units among which a result can be an operand in the cycle in which it is ready."""
    registered: tuple[str, ...] = ()
    """The units whose operands are fetched a cycle early, into a register. That cycle is for the
    wires: reading a register and crossing the chip to a unit are too much for one."""
    batched: bool = False
    """Whether jobs run in batches. ``batch`` then decides the ports, which are of block RAM."""


@dataclass(frozen=True, kw_only=True)
class Scheduling:
    """How the scheduler goes about its work."""

    exhaustive: bool = False
    """Whether to search every placement of a short loop, and not just sample some."""
    packed: str | None = None
    """A unit whose instructions in a loop are given their times first, by a search."""
    shortest_period: int = 0
    """The fewest cycles that an iteration of a loop is given."""
    apart: str | None = None
    """A phase that nothing after it may overlap."""


class Offer(NamedTuple):
    """A function as one copy of a unit does it, with its ports as they are wired."""

    unit: str
    timing: Timing


class Machine:
    """What goes unused is not built."""

    def __init__(self, context: Context, wiring: Wiring, scheduling: Scheduling) -> None:
        self.context, self.scheduling, self._read_ports = context, scheduling, wiring.read_ports
        self.ram = wiring.read_ports is not None
        self.flag_delay = flag_delay(context)
        self.units = {name: unit for unit in context.units for name in unit.names}
        self._bypassed = frozenset(
            n for n, unit in self.units.items() if unit.name in wiring.bypass
        )
        self._registered = {n for n, unit in self.units.items() if unit.name in wiring.registered}
        self._offers: dict[tuple[Function, bool], list[Offer]] = {}
        self.lazy = any(unit.lazy for unit in context.units)
        self.scale = prod(unit.scale(context) for unit in context.units)

    def offers(self, function: Function, *, looping: bool = False) -> list[Offer]:
        """The units that can do it: in a pipelined loop, or else in code that runs once."""
        if (function, looping) not in self._offers:
            self._offers[function, looping] = [
                Offer(name, self._as_wired(name, timing))
                for name, unit in self.units.items()
                if looping or not _is_for_loops(unit, name)
                if (timing := unit.timing(function, self.context))
            ]
        return self._offers[function, looping]

    def timing(self, function: Function, *, looping: bool = False) -> Timing:
        """On the first unit that can do it."""
        if not (offers := self.offers(function, looping=looping)):
            raise DesignError(f"none of the design's units has the function {function}")
        return offers[0].timing

    def bounds(self, function: Function, *operands: Bounds) -> Bounds:
        """The bounds of a function's result, on whichever unit it runs."""
        units = (self.units[offer.unit] for offer in self.offers(function, looping=True))
        return Bounds.covering(unit.bounds(function, self.context, *operands) for unit in units)

    def _as_wired(self, name: str, timing: Timing) -> Timing:
        if self.context.lanes > 1:
            return in_steps(self.units[name], timing, self.context)
        return replace(timing, ports=tuple(self._wired(name, timing.ports)))

    def _wired(self, unit: str, ports: Sequence[Port]) -> Iterator[Port]:
        taken = set()
        for port in ports:
            if not port.fixed:
                port = replace(
                    port, bypass=port.bypass.union(self._bypassed if unit in self._bypassed else ())
                )
                if unit in self._registered:
                    port = _earlier(port)
                if count := self._read_ports:
                    port = replace(port, reads=tuple(dict.fromkeys(n % count for n in port.reads)))
                    while any((n, port.offset) in taken for n in port.reads):
                        port = _earlier(port)
                    taken |= {(n, port.offset) for n in port.reads}
            yield port


def _earlier(port: Port) -> Port:
    return replace(port, offset=port.offset - 1, early=port.early + 1)


def _is_for_loops(unit: Unit, name: str) -> bool:
    return unit.in_loops_only or (unit.copies_in_loops_only and name != unit.name)
