"""Running outside programs."""

import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import ToolError

_OUT_OF_MEMORY = (
    r"(?i)cannot allocate memory|bad_alloc|MemoryError|out of memory|memory exhausted"
    r"|memory allocation of \d+ bytes failed|Killed signal terminated|failed to map segment"
)
_TELLING = (
    r"^(ERROR:|%Error(?!.*exited with))|: (fatal )?error: ",
    r"(?i)not found|unable to|no such file|no space left|^timing is not met|timing is not met$",
    r"(?i)\*\*\* |\berror\b",
)
"""Lines that say why a tool failed, the most telling first."""


def tool_variable(name: str) -> str:
    """The environment variable that can name a program, as in Amaranth."""
    return name.upper().replace("-", "_")


def find_tool(name: str) -> str | None:
    """The program that the variable ``NAME`` names, or else a native build, or else YoWASP's."""
    variable = tool_variable(name)
    if chosen := os.environ.get(variable):
        if found := shutil.which(chosen):
            return os.path.abspath(found)
        raise ToolError(f"{variable} is set to {chosen}, which is not a program")
    # This Python's scripts are not on PATH when its virtual environment is not activated.
    path = os.pathsep.join([os.environ.get("PATH", ""), sysconfig.get_path("scripts")])
    found = shutil.which(name, path=path) or shutil.which(f"yowasp-{name}", path=path)
    return found and os.path.abspath(found)


def require_tool(name: str, advice: str) -> str:
    if found := find_tool(name):
        return found
    raise ToolError(f"{name} was not found: {advice}")


def run_tool(
    command: Sequence[str],
    *,
    name: str = "",
    cwd: Path | None = None,
    stdin: str = "",
    merge: bool = False,
) -> str:
    """Return a program's output: with ``merge``, both streams. If it fails, say why."""
    name = name or Path(command[0]).name
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    try:
        with _started(command, cwd=cwd, **streams) as process:
            output, errors = process.communicate(stdin)
    except OSError as error:
        raise ToolError(f"cannot run {name}: {error.strerror}") from None
    if process.returncode:
        raise ToolError(f"{name} failed: {cause(process.returncode, output + errors)}")
    return output + errors if merge else output


def watch_tool(
    command: Sequence[str],
    on_line: Callable[[str], None],
    *,
    cwd: Path,
    environment: Mapping[str, str] | None = None,
    seconds: float | None = None,
) -> int:
    """Run a long program, pass on each line of both its streams, and return its exit status.

    If ``on_line`` raises, or we are stopped, it is killed with every program that it has started.
    So it is after ``seconds``, which raises ``TimeoutError``.
    """
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with _started(command, cwd=cwd, env=environment, **streams) as process:
        late = threading.Event()

        def expire() -> None:
            late.set()
            _kill_all(process.pid)

        timer = threading.Timer(seconds or 0, expire)
        try:
            if seconds is not None:
                timer.start()
            for line in process.stdout or ():
                on_line(line)
            status = process.wait()
        finally:
            timer.cancel()
    if status and late.is_set():
        raise TimeoutError
    return status


@contextmanager
def _started(command: Sequence[str], **settings: Any) -> Iterator["subprocess.Popen[str]"]:
    """A running program. If the block raises, it is killed with all that it has started."""
    settings |= {"encoding": "utf-8", "errors": "replace", "start_new_session": not on_windows()}
    with ExitStack() as cleanup:
        with _deferring_signals():  # A signal must not stop us before we know what to kill.
            process = cleanup.enter_context(subprocess.Popen(command, **settings))
            cleanup.push(lambda raised, *_: _kill_all(process.pid) if raised else None)
        yield process


@contextmanager
def _deferring_signals() -> Iterator[None]:
    """Python's handlers of signals wait until the block has ended. Only the main thread has any."""
    pending: list[int] = []
    try:
        with ExitStack() as restoring:
            is_main = threading.current_thread() is threading.main_thread()
            for number in signal.valid_signals() if is_main else ():
                if callable(handler := signal.getsignal(number)):
                    restoring.callback(signal.signal, number, handler)
                    signal.signal(number, lambda number, _: pending.append(number))
            yield
    finally:
        for each in pending:
            signal.raise_signal(each)


def _kill_all(leader: int) -> None:
    if on_windows():
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(leader, signal.SIGKILL)


def on_windows() -> bool:
    return sys.platform == "win32"


def cause(status: int, output: str) -> str:
    """Why a program failed, in one line, from its exit status and what it printed."""
    if re.search(_OUT_OF_MEMORY, output):
        return (
            "it ran out of memory, or of address space: raise any `ulimit -v`, as a tool in "
            "WebAssembly reserves over 4 GiB"
        )
    scratch = tempfile.gettempdir()
    if re.search(r"directories containing spaces|yosys-abc-", output) and re.search(r"\s", scratch):
        return f"it cannot work in {scratch}, which has a space: set TMPDIR to another folder"
    # Vivado echoes each line of its script after a "#", whether or not that line is run.
    lines = [line.strip() for line in output.splitlines() if line.strip()[:1] not in ("", "#")]
    if "Traceback (most recent call last):" in lines:
        lines = [line for line in lines if re.match(r"[\w.]*(Error|Exception|Trap)\b", line)][-1:]
    telling = [line for pattern in _TELLING for line in lines if re.search(pattern, line)]
    if number := _fatal_signal(status):
        hint = ", as it is when memory runs out" if number.name == "SIGKILL" else ""
        return "; ".join([f"it was stopped by {number.name}{hint}", *telling[:1]])[:300]
    return (telling or lines[-1:] or [f"it exited with status {status}, and no message"])[0][:300]


def _fatal_signal(status: int) -> signal.Signals | None:
    """Python gives a signal as a negative status, and a shell as 128 more than its number."""
    with suppress(ValueError):
        return signal.Signals(-status if status < 0 else status - 128)
    return None
