"""A clocked component under simulation, seen from its ports; and Amaranth's simulator as one."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import Any, TextIO

from amaranth import ClockDomain, Module, Signal
from amaranth.lib import wiring
from amaranth.sim import Simulator

# These only set the time scale of a waveform. The bench rests a moment after each falling edge.
_PERIOD = 10e-9
_MOMENT = 1e-9

Until = str | tuple[str, str] | tuple[()]
"""The ports to wait for: one, either of two, or none."""


def port_names(until: Until) -> tuple[str, ...]:
    return (until,) if isinstance(until, str) else until


class Bench(ABC):
    """Between calls the clock is low and all logic has settled. ``rst`` is one of the inputs."""

    @abstractmethod
    def poke(self, **inputs: int) -> None:
        """Set inputs. They hold until set again."""

    @abstractmethod
    def peek(self, port: str) -> int: ...

    @abstractmethod
    def run(self, cycles: int = 1, *, until: Until = (), level: int = 1) -> int:
        """Give rising edges, stopping early once a one-bit port of ``until`` is at ``level``.

        Returns how many were given: none, if the port is there already.
        """

    @abstractmethod
    def close(self) -> None: ...


class BuiltinBench(Bench):
    """Amaranth's own simulator, which needs nothing installed. It can record a waveform."""

    def __init__(self, component: wiring.Component, *, vcd: TextIO | None = None) -> None:
        top = Module()
        top.domains.sync = self._domain = ClockDomain("sync")
        top.submodules.dut = component
        self._ports = {name: getattr(component, name) for name in component.signature.members}
        self._ports["rst"] = self._domain.rst
        self._task: Callable[[Any], Awaitable[int]] | None = None
        self._answer = 0
        self._edges = Signal(64, name="cycle", reset_less=True)
        top.d.sync += self._edges.eq(self._edges + 1)
        self._simulator = Simulator(top)
        self._simulator.add_clock(_PERIOD)
        self._simulator.add_testbench(self._serve, background=True)
        self._cleanup = ExitStack()
        if vcd is not None:
            self._cleanup.enter_context(self._simulator.write_vcd(vcd))

    def poke(self, **inputs: int) -> None:
        async def task(ctx: Any) -> int:
            for name, value in inputs.items():
                ctx.set(self._ports[name], value)
            return 0

        self._perform(task)

    def peek(self, port: str) -> int:
        async def task(ctx: Any) -> int:
            return ctx.get(self._ports[port])

        return self._perform(task)

    def run(self, cycles: int = 1, *, until: Until = (), level: int = 1) -> int:
        async def task(ctx: Any) -> int:
            # Sleeping through the cycles is quicker than waking for each.
            ports = [self._ports[name] for name in port_names(until)]
            first, elapsed = ctx.get(self._edges), 0
            while elapsed < cycles and all(ctx.get(port) != level for port in ports):
                wait = ctx.delay((cycles - elapsed) * _PERIOD)
                timed_out, *_ = await (wait.changed(*ports) if ports else wait)
                if not timed_out:  # It changed at a rising edge.
                    await ctx.delay(_PERIOD / 2 + _MOMENT)
                elapsed = ctx.get(self._edges) - first
            return elapsed

        return self._perform(task)

    def close(self) -> None:
        self._cleanup.close()

    def _perform(self, task: Callable[[Any], Awaitable[int]]) -> int:
        """Amaranth's simulator wants to be in charge, so hand the task to its one testbench."""
        self._task = task
        while self._task is not None:
            self._simulator.advance()
        return self._answer

    async def _serve(self, ctx: Any) -> None:
        await ctx.delay(_MOMENT)
        while True:
            if self._task is not None:
                self._answer, self._task = await self._task(ctx), None
            await ctx.delay(0)
