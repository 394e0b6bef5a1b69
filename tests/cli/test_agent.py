"""`ecc-core agent`: its socket, its clients, and OpenSSH's own programs."""

import os
import re
import runpy
import socket
import stat
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from ecc_core import DeviceError, InputError
from ecc_core.formats.keys import read_key
from ecc_core.formats.openssh import strings
from ecc_core.tools.message_server import MOST_CLIENTS
from ecc_core.tools.private_socket import private_socket
from model_device import ModelDevice
from support import ROOT, TOY_FILE, shell

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no Unix sockets")

LIST, NO_KEYS, FAILURE = strings(b"\x0b"), strings(b"\x0c" + bytes(4)), strings(b"\x05")

ON_A_MODEL = """
from ecc_core.cli import main, options
from model_device import ModelDevice
options.Board = lambda *_, **__: ModelDevice("P-256")
raise SystemExit(main())
"""
WITH_PATIENCE = """
from ecc_core.cli import main, options
options.Board.__init__.__kwdefaults__["timeout"] = 600
raise SystemExit(main())
"""


@pytest.fixture
def path():
    """For a socket. Those under ``tmp_path`` can be too long."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "socket")


@contextmanager
def agent(program, port):
    """Its socket, which has to be private, and gone with its folder after SIGTERM."""
    command = [sys.executable, "-c", program, "agent", "--port", port]
    environment = os.environ | {"PYTHONPATH": f"{ROOT}:{ROOT / 'tests'}"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = process.stdout.readline()
            path = Path(re.fullmatch(r"SSH_AUTH_SOCK=(.+); export SSH_AUTH_SOCK;\n", line)[1])
            assert [stat.S_IMODE(p.stat().st_mode) for p in (path, path.parent)] == [0o600, 0o700]
            yield path
        finally:
            process.terminate()
    assert (process.returncode, path.parent.exists()) == (0, False)


def test_no_client_holds_up_another():
    with agent(ON_A_MODEL, "model") as path, ExitStack() as cleanup:

        def client(first=b""):
            connection = cleanup.enter_context(socket.socket(socket.AF_UNIX))
            connection.connect(str(path))
            connection.settimeout(60)
            connection.sendall(first)
            return connection

        def reply(connection, request=LIST):
            connection.sendall(request)
            return connection.recv(100)

        slow, good = client(LIST[:2]), client()
        client(LIST).close()
        client(LIST[:4]).close()
        assert client(b"\xff" * 4).recv(1) == b""
        with pytest.raises(ConnectionError):  # It reads none of its replies.
            client(strings(b"") * 1_000_000)
        assert reply(good, strings(b"")) == reply(good, strings(bytes(256 << 10))) == FAILURE
        assert reply(good) == reply(slow, LIST[2:]) == NO_KEYS
        assert {reply(client()) for _ in range(MOST_CLIENTS - 2)} == {NO_KEYS}
        with suppress(ConnectionError):
            assert reply(client()) == b""
        assert reply(good) == NO_KEYS


def test_only_a_stale_socket_is_replaced(path):
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    (link := path.with_name("link")).symlink_to(path)
    (file := path.with_name("file")).write_text("kept")
    with private_socket(str(path)):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        for other, message in [
            (path, "in use"),
            (link, "not a socket"),
            (file, "not a socket"),
            (path.parent, "not a socket"),
            (path.with_name("absent") / "socket", "cannot listen"),
            (path.with_name("x" * 200), "too long"),
        ]:
            with pytest.raises(InputError, match=message), private_socket(str(other)):
                pass
        assert path.is_socket()
    assert (set(path.parent.iterdir()), file.read_text()) == ({link, file}, "kept")


def test_another_users_socket_is_not_replaced(path, monkeypatch):
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    monkeypatch.setattr("os.geteuid", lambda: path.stat().st_uid + 1)
    with pytest.raises(InputError, match="of yours"), private_socket(str(path)):
        pass


def test_a_curve_or_a_system_that_cannot_have_it_gets_one_line(cli, path, monkeypatch):
    monkeypatch.setattr("ecc_core.cli.options.Board", lambda *_, **__: ModelDevice(TOY_FILE))
    line = ("agent", "--port", "model", "--socket", path)
    status, out, err = cli(*line)
    assert (status, out, "OpenSSH has no keys on toy" in err) == (2, "", True)
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        status, out, err = cli(*line)
    assert (status, out, "use WSL" in err, path.exists()) == (1, "", True, False)


def sign_by_openssh(port, monkeypatch):
    """With the key of ``id.pub``, which has to be the only one that is listed."""
    line = Path("id.pub").read_bytes()
    with agent(WITH_PATIENCE, port) as path:
        monkeypatch.setenv("SSH_AUTH_SOCK", str(path))
        assert shell("ssh-add -L") == line
        with pytest.raises(subprocess.CalledProcessError):
            shell("ssh-add -D")
        shell("ssh-keygen -Y sign -f id.pub -n file message")
    Path("signers").write_bytes(b"board " + line)
    verify = "ssh-keygen -Y verify -f signers -I board -n file -s message.sig"
    assert shell(f"{verify} < message").startswith(b'Good "file" signature for board')


@pytest.mark.benchmark
@pytest.mark.needs("verilator", "ssh-add", "ssh-keygen")
def test_openssh_accepts_an_ed25519_key_that_was_generated_on_a_board(
    run, virtual_board, monkeypatch
):
    port = virtual_board("--curve", "Ed25519", "--operations", "sealed", "--simulator", "verilator")
    run(f"keygen --slot 1 --public id.pub --format openssh --port {port}")
    run(f"keygen --slot 2 --curve X25519 --port {port}")
    assert Path("id.pub").read_text().startswith("ssh-ed25519 ")
    sign_by_openssh(port, monkeypatch)


@pytest.mark.slow
@pytest.mark.needs("verilator", "ssh-add", "ssh-keygen", "openssl")
def test_openssh_and_openssl_accept_a_key_that_was_generated_on_a_board(
    run, virtual_board, monkeypatch, capsys
):
    port = virtual_board("--curve", "P-256", "--operations", "sealed", "--simulator", "verilator")
    run(f"keygen --slot 1 --public made.pem --port {port}")
    run(f"keygen --slot 2 --use agreement --port {port}")
    run(f"slot public 1 --format openssh -o id.pub --port {port}")
    assert read_key("id.pub") == read_key("made.pem")
    run(f"sign --slot 1 message -o sig --port {port}")
    assert shell("openssl dgst -sha256 -verify made.pem -signature sig message") == b"Verified OK\n"

    sign_by_openssh(port, monkeypatch)

    monkeypatch.setattr("sys.argv", ["certificate_request.py", port])
    runpy.run_path(str(ROOT / "examples" / "certificate_request.py"))
    Path("request").write_text(capsys.readouterr().out)
    assert b"verify OK" in shell("openssl req -in request -verify -noout 2>&1")
    assert shell("openssl req -in request -pubkey -noout") == Path("made.pem").read_bytes()


def test_a_board_that_is_unplugged_and_put_back_is_served_again(cli, path, monkeypatch):
    """One that has been unplugged stays dead, as its open port does."""
    plugged, replies = [ModelDevice("P-256")], []

    def board(*_, **__):
        if not plugged:
            raise DeviceError("no board was found")
        return plugged[0]

    def serve(service):
        answer = service.connect()
        replies.append(answer(b"\x0b"))
        plugged.pop().is_unplugged = True
        replies.append(answer(b"\x0b"))
        plugged.append(ModelDevice("P-256"))
        plugged[0].generate_key(1)
        replies.append(answer(b"\x0b"))
        raise KeyboardInterrupt

    monkeypatch.setattr("ecc_core.cli.options.Board", board)
    monkeypatch.setattr("ecc_core.cli.agent.serve_messages", serve)
    status, _, err = cli("agent", "--socket", path)
    assert (status, "no board was found" in err) == (0, True)
    assert [reply[:5] for reply in replies] == [b"\x0c\0\0\0\0", b"\x05", b"\x0c\0\0\0\1"]
