import gc
import io
import os
import random
import secrets
import subprocess
import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ecc_core import Board
from ecc_core.cli import main
from ecc_core.flow import synthesis
from ecc_core.formats.keys import encode_private_key, encode_public_key
from ecc_core.tools.external import find_tool
from ecc_core.verify import solver
from support import KEY

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.data_too_large],
)
settings.load_profile("seeded")


def pytest_configure(config):
    # Builds are kept between runs, but never among the user's own.
    os.environ["ECC_CORE_CACHE"] = str(config.rootpath / "build" / "test-cache")
    # Tests run programs by name, so they find the same with this environment activated or not.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    solver._SECONDS = 3600  # A verdict must not depend on how busy the machine is.


def pytest_collection_modifyitems(items):
    # A test of several minutes that came last would leave every other worker idle.
    items.sort(key=lambda item: not item.get_closest_marker("longest"))


def pytest_collection_finish():
    # Amaranth makes many small objects, and each collection would walk all that has been imported.
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        for program in mark.args:
            if not find_tool(program):
                pytest.skip(f"{program} is not installed")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"not allowed: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def native_yosys(request, monkeypatch):
    """YoWASP takes minutes to compile its Yosys on a first run, so only a slow test may use it."""
    require_tool = synthesis.require_tool

    def unless_yowasp(*arguments):
        if "yowasp" in Path(path := require_tool(*arguments)).name:
            pytest.skip("a native Yosys is not installed")
        return path

    if not any(map(request.node.get_closest_marker, ("slow", "benchmark"))):
        monkeypatch.setattr(synthesis, "require_tool", unless_yowasp)


@pytest.fixture(autouse=True)
def seeded_secrets(request, monkeypatch):
    """Keys and noise are the same in every run: on a toy curve, a random key may be a bad one."""
    rng = random.Random(request.node.name)
    monkeypatch.setattr(secrets, "randbits", rng.getrandbits)
    monkeypatch.setattr(secrets, "randbelow", rng.randrange)
    monkeypatch.setattr(secrets, "token_bytes", rng.randbytes)


@pytest.fixture
def nist_vectors(request):
    folder = Path(request.config.rootpath).parent / "shared" / "vectors"
    if not folder.is_dir():
        pytest.skip("NIST's vectors are not in ../shared/vectors")
    return folder


@pytest.fixture
def cli(capsys):
    """Run the command line, and return its exit status, standard output and standard error."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def virtual_board(monkeypatch):
    """Start `ecc-core board virtual` with these arguments, and return its port.

    It answers as slowly as the machine is busy, so the driver is given all the time it may need.
    """
    monkeypatch.setitem(Board.__init__.__kwdefaults__, "timeout", 600)
    with ExitStack() as cleanup:

        def stop(process):
            process.terminate()
            assert process.wait() == 0

        def start(*arguments):
            command = [sys.executable, "-m", "ecc_core", "board", "virtual", *map(str, arguments)]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            cleanup.enter_context(process)
            cleanup.callback(stop, process)
            return process.stdout.readline().strip()

        yield start


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Run a command line in a folder that has `key`, `pub` and `message`, and expect success."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "key").write_bytes(encode_private_key(KEY, der=False))
    (tmp_path / "pub").write_bytes(encode_public_key(KEY, der=False))
    (tmp_path / "message").write_bytes(b"\0hi\0")

    def run(line):
        status, out, err = cli(*line.split())
        assert status == 0, err
        return out

    return run


@pytest.fixture
def stdin(monkeypatch):
    """Put these bytes on standard input."""
    return lambda raw: monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw)))
