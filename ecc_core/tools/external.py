"""Running outside programs."""

import os
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from ..errors import ToolError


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
    found = shutil.which(name) or shutil.which(f"yowasp-{name}", path=path)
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
    try:
        done = subprocess.run(
            command, cwd=cwd, input=stdin, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        raise ToolError(f"cannot run {name}: {error.strerror}") from None
    if done.returncode:
        reason = telling_line(done.stdout + done.stderr)
        raise ToolError(f"{name} failed with status {done.returncode}: {reason}")
    return done.stdout + done.stderr if merge else done.stdout


def telling_line(output: str) -> str:
    """The line of a program's output that most likely says why it failed."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"(?i)\berror\b|not found|unable to", line)]
    return (errors or lines[-1:] or ["no message"])[0][:300]
