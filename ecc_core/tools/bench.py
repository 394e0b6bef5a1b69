"""A clocked component under simulation, seen from its ports; and Amaranth's simulator as one."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import Any, TextIO

from amaranth import ClockDomain, Module
from amaranth.lib import wiring
from amaranth.sim import Simulator

_HALF_PERIOD = 5e-9  # It only sets the time scale of a waveform.


class Bench(ABC):
    """Between calls the clock is low and all logic has settled. ``rst`` is one of the inputs."""

    @abstractmethod
    def poke(self, **inputs: int) -> None:
        """Set inputs. They hold until set again."""

    @abstractmethod
    def peek(self, port: str) -> int: ...

    @abstractmethod
    def run(self, cycles: int = 1, *, until: str | None = None, level: int = 1) -> int:
        """Give rising edges, stopping early once the one-bit port ``until`` is at ``level``.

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
        self._simulator = Simulator(top)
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

    def run(self, cycles: int = 1, *, until: str | None = None, level: int = 1) -> int:
        async def task(ctx: Any) -> int:
            for elapsed in range(cycles):
                if until is not None and ctx.get(self._ports[until]) == level:
                    return elapsed
                for clock in (1, 0):
                    await ctx.delay(_HALF_PERIOD)
                    ctx.set(self._domain.clk, clock)
            return cycles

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
        while True:
            if self._task is not None:
                self._answer, self._task = await self._task(ctx), None
            await ctx.delay(0)
