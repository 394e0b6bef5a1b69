"""Verilog compiled by Verilator, as a bench."""

import io
import os
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import cast

from amaranth.lib import wiring

from ..errors import ToolError
from ..tools.cache import cached
from ..tools.external import require_tool, run_tool
from .bench import Bench, Until, port_names

# Short functions in a single file compile fastest. bench.cpp joins that file as one of the model's
# own, since reading Verilator's headers a second time takes as long as compiling a small core.
# With -Og a model runs about as fast as with -O1, and compiles a quarter sooner.
_FLAGS = shlex.split(
    "--cc --exe --build --prefix Vtop --no-timing -Wno-fatal --output-split 0 "
    "--output-split-cfuncs 300 -MAKEFLAGS 'OPT_FAST=-Og OPT_GLOBAL=-O0 VM_SUPPORT_FAST=bench'"
)

# As in bench.cpp.
_COMMAND = struct.Struct("5Q")
_POKE, _PEEK, _RUN = range(3)
_NO_LEVEL = 2


def port_widths(component: wiring.Component) -> dict[str, int]:
    return {name: len(getattr(component, name)) for name in component.signature.members}


class VerilatorBench(Bench):
    """The module ``top``, which has ``clk``, ``rst`` and ``ports`` of the given widths.

    It runs as a process of its own, with the C++ library that it was built for. Compiling
    takes from seconds to minutes, so the result is cached. ``random_state`` is a seed, from 1 up,
    for all that has no initial value, the inputs included. Otherwise that starts as zeros.
    """

    def __init__(
        self,
        verilog: str,
        top: str,
        ports: Mapping[str, int],
        flags: Sequence[str] = (),
        *,
        random_state: int = 0,
    ) -> None:
        widths = {"rst": 1, **ports}
        self._ports = {
            name: (index, _storage_bytes(width))
            for index, (name, width) in enumerate(widths.items())
        }
        program = _compile(verilog, top, list(widths), flags)
        seeding = ["+verilator+rand+reset+2", f"+verilator+seed+{random_state}"] * bool(
            random_state
        )
        process = subprocess.Popen(
            [program, *seeding], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        assert process.stdin
        assert process.stdout
        self._input, self._output = (
            process.stdin,
            io.BufferedReader(cast(io.FileIO, process.stdout)),
        )
        self._unsent = b""
        self._stop = weakref.finalize(self, _stop, process)

    def poke(self, **inputs: int) -> None:
        for name, value in inputs.items():
            index, size = self._ports[name]
            self._unsent += _COMMAND.pack(_POKE, index, 0, 0, 0) + value.to_bytes(
                size, sys.byteorder
            )

    def peek(self, port: str) -> int:
        index, size = self._ports[port]
        return self._ask(_COMMAND.pack(_PEEK, index, 0, 0, 0), size)

    def run(self, cycles: int = 1, *, until: Until = (), level: int = 1) -> int:
        indices = [self._ports[name][0] for name in port_names(until)] or [0]
        level = level if until else _NO_LEVEL
        return self._ask(_COMMAND.pack(_RUN, indices[0], indices[-1], cycles, level), 8)

    def close(self) -> None:
        self._stop()

    def _ask(self, command: bytes, size: int) -> int:
        message, self._unsent = self._unsent + command, b""
        with suppress(BrokenPipeError):
            self._input.write(message)
        answer = self._output.read(size)
        if len(answer) != size:
            raise ToolError("the compiled simulation has stopped")
        return int.from_bytes(answer, sys.byteorder)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with process:
        process.kill()


def _storage_bytes(width: int) -> int:
    """Verilator keeps a port in the smallest C integer that holds it, or in 32-bit words."""
    return next((size for size in (1, 2, 4, 8) if width <= 8 * size), 4 * -(-width // 32))


def _compile(verilog: str, top: str, ports: list[str], flags: Sequence[str]) -> Path:
    verilator = require_tool("verilator", "install it, or use the built-in simulator")
    sources = {
        "top.v": verilog,
        "bench.cpp": resources.files(__package__).joinpath("bench.cpp").read_text(),
        "ports.inc": "".join(f"PORT({port})\n" for port in ports),
    }
    arguments = [*_FLAGS, *flags, "--top-module", top, "-o", "bench", "top.v"]

    version = run_tool([verilator, "--version"])

    def build(folder: Path) -> None:
        # Not in the cache itself: make cannot work under a path that has a space.
        with tempfile.TemporaryDirectory() as scratch:
            objects = Path(scratch, "obj_dir")
            for name, text in sources.items():
                Path(scratch, name).write_text(text, encoding="utf-8")

            def make(*more: str) -> None:
                jobs = ["-j", str(os.cpu_count() or 1)]
                run_tool([verilator, *jobs, *arguments, *more], cwd=Path(scratch))

            def keep_runtime(runtime: Path) -> None:
                make()
                for path in objects.glob("verilated*.o"):
                    shutil.copy(path, runtime)

            # Verilator's own library takes longer to compile than a small core.
            runtime = cached(
                "runtime", "\0".join([verilator, version, *_FLAGS, *flags]), keep_runtime
            )
            if not objects.exists():
                shutil.copytree(runtime, objects)
                make(
                    "-MAKEFLAGS", " ".join(f"--old-file={path.name}" for path in runtime.iterdir())
                )
            shutil.copy(objects / "bench", folder)

    return cached("verilator", "\0".join([version, *arguments, *sources.values()]), build) / "bench"
