"""A failed tool's message gives the cause."""

import os
import select
import signal
import subprocess
import sys

import pytest

from ecc_core.tools.external import cause, run_tool
from support import TOY_FILE, slow_except


@pytest.mark.parametrize(
    ("status", "output", "expected"),
    [
        (1, '# error "timing is not met"\n0 Errors\nERROR: [Place 30-4] Full\n', "ERROR: [Place"),
        (1, "Info: error count\nERROR: no such cell\nERROR: gave up", "ERROR: no such cell"),
        (2, "a.cpp:3: error: oops\n%Error: 'make' exited with 2", "a.cpp:3: error: oops"),
        (2, "make: g++: No such file or directory\n%Error: 'make' exited with 2", "make: g++"),
        (1, "Traceback (most recent call last):\n  raise error\nKeyError: 'x'", "KeyError: 'x'"),
        (134, "terminate called after throwing 'std::bad_alloc'", "it ran out of memory"),
        (-9, "Info: placing", "it was stopped by SIGKILL"),
        (3, "", "it exited with status 3"),
    ],
)
def test_the_cause_is_picked_from_what_a_tool_printed(status, output, expected):
    assert cause(status, output).startswith(expected)


def failure(*arguments, **settings):
    line = [sys.executable, "-m", "ecc_core", *arguments, "--curve", TOY_FILE]
    done = subprocess.run(line, capture_output=True, text=True, **settings)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    return done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_a_cap_on_memory_is_named():
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    assert "ulimit -v" in failure("generate", "-o", "-", preexec_fn=cap)


@pytest.mark.needs("verilator")
def test_a_space_in_the_temporary_folder_is_named(tmp_path):
    (tmp_path / "a b").mkdir()
    environment = {**os.environ, "TMPDIR": str(tmp_path / "a b"), "ECC_CORE_CACHE": str(tmp_path)}
    assert "set TMPDIR" in failure("mul", "--scalar=1", "--simulator=verilator", env=environment)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a shell and signals")
@pytest.mark.parametrize("name", slow_except(["TERM", "INT", "HUP"], "TERM"))
def test_a_signal_ends_the_programs_that_a_tool_has_started(tmp_path, name):
    """The tool's child holds a pipe open, which so ends only when that child does."""
    ours, theirs = tmp_path / "pipe", tmp_path / "verilator"
    os.mkfifo(ours)
    theirs.write_text(f"#!/bin/sh\nsleep 600 > {ours} &\nwait\n")
    theirs.chmod(0o755)
    line = [sys.executable, "-m", "ecc_core", "mul", "--curve", TOY_FILE, "--scalar=1"]
    environment = os.environ | {"VERILATOR": str(theirs)}

    def heeding():
        signal.signal(getattr(signal, f"SIG{name}"), signal.SIG_DFL)

    with subprocess.Popen(
        [*line, "--simulator=verilator"], env=environment, preexec_fn=heeding
    ) as p:
        with ours.open() as pipe:
            p.send_signal(getattr(signal, f"SIG{name}"))
            assert select.select([pipe], [], [], 60)[0]


def test_a_signal_while_a_tool_is_starting_stops_that_too(monkeypatch):
    started = []

    class Interrupted(subprocess.Popen):
        def __init__(self, *arguments, **settings):
            super().__init__(*arguments, **settings)
            started.append(self)
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(subprocess, "Popen", Interrupted)
    before = signal.signal(signal.SIGINT, lambda *_: sys.exit(1))
    try:
        with pytest.raises(SystemExit):
            run_tool([sys.executable, "-c", "import time; time.sleep(20)"])
    finally:
        signal.signal(signal.SIGINT, before)
    assert started[0].wait() != 0
