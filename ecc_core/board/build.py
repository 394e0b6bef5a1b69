"""From a demo to a project folder, and on to a bitstream."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from amaranth.build import ResourceError

from ..errors import InputError, ToolError
from ..flow.nextpnr import RouterLog, first_seed
from ..tools.external import cause, find_tool, on_windows, tool_variable, watch_tool
from ..tools.outputs import LEDGER, Outputs, differing, discard, previous
from .demo import Demo
from .privacy import close_files, close_folder
from .timing import TimingReport, check_hold_times

SCRIPT = "build_top.sh"
RECORD = "options.json"

_PRODUCTS = (
    *("top.bi[nt]", "top.fs", "top.asc", "top.svf", "top.config", "top.fasm", "top.frames"),
    *("top.json", "top.*.json", "top.log", "top.rpt", "top.tim", "top_*.rpt", "top_*.dcp"),
    *("top.previous.*", "build.log"),
)
"""What the tools write."""

_STEP = "ecc-core runs "  # The script prints this and a tool's name before each step.


def script_command() -> list[str]:
    """What runs a project's script in its folder. Without ``call``, cmd loses the exit status."""
    return ["cmd", "/c", "call build_top.bat"] if on_windows() else ["sh", SCRIPT]


class Project:
    """A demo's project in ``folder``, which is its owner's alone if the demo has a root secret."""

    def __init__(self, demo: Demo, folder: Path) -> None:
        self.bitstream = folder / demo.family.bitstream
        self._demo, self._folder, self._toolchain = demo, folder, demo.toolchain
        self._platform = demo.board.platform(toolchain=demo.toolchain.amaranth_name)

    def missing_tools(self) -> list[str]:
        return self._toolchain.missing(self._platform)

    def write(self, record: str, outputs: Outputs, *, is_build: bool, had_secret: bool) -> None:
        """Write the sources and the ``record`` of their options.

        A bitstream that was built from other sources is moved aside. But if those ``had_secret``,
        it is deleted, with all else that could give that away. ``is_build`` says that the folder
        is known to be an earlier build's.
        """
        sources = self._sources()
        files, stale = {RECORD: record, **sources}, differing(self._folder, sources)
        outputs.check_folder(self._folder, files, also=_PRODUCTS)
        if self._demo.is_secret:
            close_folder(self._folder, is_build=is_build)
        if stale and had_secret:
            discard(self._folder, _PRODUCTS, among=["*"], sparing=files)
        elif stale and self.bitstream.exists():
            self.bitstream.replace(previous(self.bitstream))
        outputs.folder(self._folder, files)
        self._close(*files, LEDGER)

    def build(self, doing: Callable[[str], None]) -> TimingReport:
        """Run the tools unless that has been done. ``doing`` is told what they are at.

        A build that was run by hand has to show that it met timing too.
        """
        if not self.bitstream.exists():
            try:
                first_seed(lambda seed: self._run_script(seed, doing), str(self._demo.plan))
                self._checked_timing()
            except BaseException:
                self.bitstream.unlink(missing_ok=True)  # It must never be flashed.
                raise
            finally:
                self._close()
        if timing := self._checked_timing():
            return timing
        raise ToolError(
            f"cannot confirm the timing: {self._folder / self._toolchain.log} names no clock; "
            f"to load it anyway, use `board flash --bitstream {self.bitstream}`"
        )

    def _close(self, *names: str) -> None:
        """Make these files and the tools' private too, so that a copy of one is."""
        if self._demo.is_secret:
            close_files(self._folder, (*names, *_PRODUCTS))

    def _sources(self) -> dict[str, str]:
        demo, toolchain = self._demo, self._toolchain
        platform = self._scripted_platform()
        overrides = toolchain.overrides(demo.plan, demo.clock.frequency)
        # Amaranth would otherwise write Verilog with whichever Yosys happens to be installed.
        os.environ.setdefault("AMARANTH_USE_YOSYS", "builtin")
        try:
            plan = platform.prepare(demo.top(), emit_src=False, **overrides)
        except (ResourceError, NameError) as error:  # The latter is for a connector's pin.
            raise InputError(f"{demo.board.name} lacks a pin: {error}") from None
        files = {name: f"{text}\n" for name, text in plan.files.items() if name != "top.debug.v"}
        toolchain.amend(files, platform, demo.clock)
        return files | toolchain.own_sources(demo.plan)

    def _scripted_platform(self) -> Any:
        """The board's platform, with the toolchain's steps, each of which announces itself."""
        platform = self._demo.board.platform(toolchain=self._toolchain.amaranth_name)
        commands = []
        for command in self._toolchain.commands(platform, self._demo.clock.frequency):
            if tool := re.search(r"invoke_tool\((.*?)\)", command):
                commands.append(f"echo {_STEP}{{{{{tool[1]}}}}}")
            commands.append(self._toolchain.adapted(command, self._demo.plan))
        # Amaranth's platforms have these as properties, so only a subclass can replace them.
        members = {"command_templates": commands, "required_tools": self._toolchain.tools(platform)}
        platform.__class__ = type(type(platform).__name__, (type(platform),), members)
        return platform

    def _run_script(self, seed: int, doing: Callable[[str], None]) -> None:
        names = self._toolchain.tools(self._platform)
        environment = {tool_variable(name): path for name in names if (path := find_tool(name))}
        environment |= self._toolchain.environment(self._platform) | {"NEXTPNR_SEED": str(seed)}
        log, tool, router = self._folder / "build.log", "", RouterLog()
        (self._folder / self._toolchain.log).unlink(missing_ok=True)

        def note(line: str) -> None:
            nonlocal tool
            file.write(line)
            if line.startswith(_STEP):
                doing(tool := line.removeprefix(_STEP).strip())
            elif line.startswith("Preparing to run"):
                doing(f"{tool}, which YoWASP first has to compile, on this first run only")
            elif progress := router.progress(line):
                doing(f"{tool}, seed {seed}, {progress}")

        with log.open("w", buffering=1, encoding="utf-8") as file:
            status = watch_tool(
                script_command(), note, cwd=self._folder, environment=os.environ | environment
            )
        if status or not self.bitstream.exists():
            self._checked_timing()  # Missing timing is the likeliest cause, and has its own advice.
            output = log.read_text(encoding="utf-8").rpartition(f"{_STEP}{tool}")[2]
            reason = cause(status, output)
            raise ToolError(f"{tool or 'the build'} failed: {reason} (see {log})")

    def _checked_timing(self) -> TimingReport | None:
        """What the log says was reached. Too slow a clock is an error."""
        log, clock = self._folder / self._toolchain.log, self._demo.clock
        text = log.read_text(errors="replace") if log.exists() else ""
        timing = TimingReport.of(text, self._toolchain, has_dsps=bool(self._demo.logic.dsps))
        if timing:
            timing.require(clock.frequency, clock.slowest())
        if self._demo.plan.seals:
            check_hold_times(text)
        return timing
