"""A core under simulation."""

import io
import json
import os
import secrets
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import EllipsisType
from typing import Any, TextIO

from amaranth.lib import wiring

from ..designs.catalogue import DesignLike
from ..designs.config import Config, settings_of
from ..designs.plan import Plan
from ..errors import DeviceError, InputError, NotOnCurveError, ToolError, check_flag, choose
from ..files.curves import CurvesLike
from ..files.reading import FileName
from ..flow.verilog import DEFAULT_NAME, convert
from ..gateware.top import Top
from ..host.channel import CurveOffer
from ..host.device import Device
from ..protocol.loading import whole_size
from ..protocol.operation import Operation, OperationNames
from ..protocol.schema import Request, Response
from ..protocol.sealing import ROOT_BYTES, SEED_SAMPLES, root_number
from ..tools.cache import cached, generator_digest
from ..tools.external import find_tool
from ..tools.outputs import WAVEFORM, Outputs
from ..tools.progress import progress_bar, waiting
from .bench import Bench, BuiltinBench
from .requests import run_request, stream_requests
from .verilator import VerilatorBench, port_widths

BACKENDS = ("auto", "builtin", "verilator")

# In cycles times the field's bits, about five seconds of the built-in simulator. Compiling takes
# longer than that, but only once: the result is cached.
_WORTH_COMPILING = 1_000_000
_LEAST_BITS = 50  # A narrower field is no quicker.


def is_worth_compiling(plan: Plan, cycles: int) -> bool:
    """Whether Verilator would get through so many cycles sooner than the built-in simulator."""
    return cycles * max(plan.curve.field.m, _LEAST_BITS) > _WORTH_COMPILING


def open_bench(build: Callable[[], wiring.Component], backend: str) -> Bench:
    """A component on a simulator. ``auto`` is Verilator if it is there and works."""
    if backend == "verilator" or (backend == "auto" and find_tool("verilator")):
        try:
            verilog, ports = _converted(build)
            return VerilatorBench(verilog, DEFAULT_NAME, ports)
        except ToolError as error:
            if backend == "verilator":
                raise
            warnings.warn(f"using the built-in simulator: {error}", stacklevel=2)
    return BuiltinBench(build())


@lru_cache(maxsize=2)
def _converted(build: Callable[[], wiring.Component]) -> tuple[str, dict[str, int]]:
    """The component's Verilog, and the widths of its ports."""

    def made() -> tuple[str, dict[str, int]]:
        component = build()
        return convert(component, DEFAULT_NAME), port_widths(component)

    if not (isinstance(build, _CoreBuilder) and build.recipe):
        return made()

    def keep(folder: Path) -> None:
        (folder / "core.json").write_text(json.dumps(made()))

    folder = cached("verilog", generator_digest() + build.recipe, keep)
    verilog, ports = json.loads((folder / "core.json").read_text())
    return verilog, ports


@dataclass(frozen=True)
class _CoreBuilder:
    """Equal for equal plans, so that opening the same core again does not convert it again."""

    plan: Plan
    recipe: str

    def __call__(self) -> Top:
        return Top(self.plan)


def open_core(plan: Plan, backend: str, vcd: TextIO | None = None, *, recipe: str = "") -> Bench:
    """A core that has been reset.

    A ``recipe`` is text that decides the plan. With one, the Verilog is kept for later processes.
    """
    builder = _CoreBuilder(plan, recipe)
    bench = BuiltinBench(builder(), vcd=vcd) if vcd else open_bench(builder, backend)
    bench.poke(rst=1)
    bench.run()
    bench.poke(rst=0)
    return bench


class Simulator(Device):
    """A simulated core. Every result and cycle count is read from its ports.

    Parameters
    ----------
    curve, design, operations, config, options : as for ``Core``.
    backend : ``"builtin"``, ``"verilator"``, or ``"auto"``, which starts with the built-in
        simulator and changes to Verilator, if it is installed, once there is enough work.
    vcd : where to write a waveform when the simulator is closed. It needs the built-in simulator.
        It shows every key, so it has mode 600.
    progress : show progress, if standard error is a terminal, when a step takes a while.
    root_secret : the 32 bytes that sealed keys are derived from. By default, random ones.
        The core's noise comes from the operating system.
    """

    def __init__(
        self,
        curve: CurvesLike | None = None,
        design: DesignLike | EllipsisType = ...,
        *,
        backend: str = "auto",
        vcd: str | os.PathLike[str] | None = None,
        progress: bool = True,
        operations: OperationNames | EllipsisType = ...,
        root_secret: bytes | None = None,
        config: FileName | None = None,
        _outputs: Outputs | None = None,
        **options: int | None,
    ) -> None:
        backend, progress = choose("simulator", backend, BACKENDS), check_flag("progress", progress)
        if not isinstance(vcd, str | os.PathLike | None):
            raise InputError(f"vcd must be a path, not {type(vcd).__name__}")
        if vcd is not None and backend == "verilator":
            raise InputError("a waveform needs the built-in simulator, not Verilator")
        chosen = Config.of(config, curve, design=design, target="generic", operations=operations)
        self._plan = chosen.plan(**options)
        if root_secret is not None and not self._plan.seals:
            raise InputError("a root secret is for a core with the operations `sealed`")
        self._root = root_number(
            secrets.token_bytes(ROOT_BYTES) if root_secret is None else root_secret
        )
        self.curve, self._basis = self._plan.curve, self._plan.basis
        self.operations = self._plan.operations.names
        if self._plan.has_several_curves:
            self._offers = tuple(
                CurveOffer(None if p.is_loaded else p.curve, p.operations.names)
                for p in self._plan.per_curve
            )
        self.any_curve = whole_size(self._plan.design.any_curve)
        self._plans = {each.number: each for each in self._plan.per_curve}
        self._may_change = backend == "auto" and vcd is None and bool(find_tool("verilator"))
        self._backend = "verilator" if backend == "verilator" else "builtin"
        self._progress, self._work = progress, 0
        self._history: list[tuple[Request, int]] = []  # each request so far, with its noise
        recipe = settings_of(self._plan)
        is_ours = isinstance(recipe["design"], str)  # A user's may do anything.
        self._recipe = repr(recipe) if is_ours else ""
        if self._plan.design.harden:
            self._entropy_bits = self._plan.request_fields["entropy"]
        self._bench: Bench | None = None
        self._cleanup = ExitStack()
        self._vcd = None
        if vcd is not None:
            outputs = _outputs or Outputs(inputs=chosen.sources)
            file = self._cleanup.enter_context(outputs.file(vcd, WAVEFORM))
            self._vcd = io.TextIOWrapper(file, "utf-8", newline="\n")
            self._cleanup.callback(self._vcd.detach)
        self._closed = False

    def close(self) -> None:
        self.__exit__(None, None, None)

    def __exit__(self, *exception: Any) -> None:
        self._closed = True
        if isinstance(exception[1], NotOnCurveError) and self._work:
            self._cleanup.close()  # That run is complete, and its waveform worth having.
        self._cleanup.__exit__(*exception)

    def _exchange(self, operation: Operation, requests: list[Request]) -> Iterator[Response]:
        plan = self._plans[requests[0].curve if requests else 0]
        expected = plan.about(plan.operations.by_code[operation.code or 0])
        self._work += expected * len(requests)
        streams = self._plan.design.overlaps_jobs and not self._plan.draws_noise(operation)
        # Jobs that overlap all run before any is answered, as a caller may stop at a refusal.
        for together in [requests] if streams and requests else ([request] for request in requests):
            if self._closed:
                raise DeviceError("the simulator is closed")
            try:
                responses = self._run(together, noise := secrets.randbits(SEED_SAMPLES))
            except BaseException:
                self._bench, self._history = None, []  # That job must not answer for the next.
                raise
            self._work += sum(max(each.cycles - expected, 0) for each in responses)  # as in hashing
            if self._may_change and (plan.program.has_slots or plan.hashes or plan.is_loaded):
                self._history += [(request, noise) for request in together]
            yield from responses

    def _run(self, requests: list[Request], noise: int) -> list[Response]:
        bench, plan, shown = self._ready_bench(), self._plans[requests[0].curve], self._progress
        if len(requests) == 1:
            return [run_request(bench, plan, requests[0], noise=noise, progress=shown)]
        responses = []
        with progress_bar("simulating", enabled=shown, total=len(requests), unit="job") as bar:
            for response in stream_requests(bench, plan, requests):
                responses.append(response)
                bar.update()
        return responses

    def _ready_bench(self) -> Bench:
        """The simulator for the next request. ``auto`` changes to Verilator once that pays."""
        if self._may_change and is_worth_compiling(self._plan, self._work):
            self._may_change, self._backend, self._bench = False, "auto", None
        if self._bench is None:
            plan = self._plan
            with waiting(f"building a simulation of {plan}", enabled=self._progress):
                bench = open_core(plan, self._backend, self._vcd, recipe=self._recipe)
            self._cleanup.callback(bench.close)
            if plan.seals:
                bench.poke(root_secret=self._root)
            for request, noise in self._history:  # That gives it the same keys, and open message.
                run_request(bench, self._plans[request.curve], request, noise=noise)
            self._bench, self._history = bench, []
        return self._bench
