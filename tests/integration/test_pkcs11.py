"""`agent --pkcs11`, under stock programs and under the calls that those never make."""

import ctypes
import os
import re
import socket
import stat
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import x25519

from cli.test_agent import ON_A_MODEL, WITH_PATIENCE
from ecc_core import Slot
from ecc_core.formats.openssh import strings, take_strings
from ecc_core.host.pkcs11.codes import Attribute, Mechanism, ReturnValue, TokenError, number
from ecc_core.host.pkcs11.server import answer
from ecc_core.host.pkcs11.token import Token, mechanisms_of
from model_device import ModelDevice
from support import ROOT, TOY_FILE

SYSTEM_OPENSSL = "/usr/bin/openssl"  # The engine is built for that one.
P256, X25519 = bytes.fromhex("06082a8648ce3d030107"), b"\x13\x0acurve25519"
YES, NO = b"\1", b"\0"


@contextmanager
def agent(program, port):
    """The variables that it prints, as `sh` reads them."""
    command = [sys.executable, "-c", program, "agent", "--pkcs11", "--port", port]
    environment = os.environ | {"PYTHONPATH": f"{ROOT}:{ROOT / 'tests'}"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = "".join(process.stdout.readline() for _ in range(3))
            printed = subprocess.check_output(["sh", "-c", f"{lines} env"], env={}, text=True)
            variables = dict(re.findall(r"(?m)^((?:SSH|ECC)\w+)=(.*)$", printed))
            path = Path(variables["ECC_CORE_PKCS11_SOCKET"])
            assert (
                stat.S_IMODE(path.stat().st_mode),
                stat.S_IMODE(path.parent.stat().st_mode),
            ) == (0o600, 0o700)
            yield variables
        finally:
            process.terminate()
    assert not any(map(os.path.exists, variables.values()))


@pytest.mark.slow
@pytest.mark.needs("verilator", "cc", "pkcs11-tool", "p11tool", "ssh-add", SYSTEM_OPENSSL)
def test_stock_programs_use_a_board(virtual_board, tmp_path):
    core = "--design tiny --word 64 --curve P-256,Ed25519 --operations sealed --simulator verilator"
    with agent(WITH_PATIENCE, virtual_board(*core.split())) as variables:
        environment = os.environ | variables | {"PKCS11_MODULE_PATH": variables["ECC_CORE_PKCS11"]}

        def run(line, *, passes=True):
            line = line.replace("TOOL", 'pkcs11-tool --module "$ECC_CORE_PKCS11"').replace(
                "OPENSSL", SYSTEM_OPENSSL
            )
            done = subprocess.run(
                line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert (done.returncode == 0) == passes, done.stdout + done.stderr
            return done.stdout + done.stderr

        (tmp_path / "message").write_bytes(b"text")
        check_pkcs11_tool(run, tmp_path)
        check_openssl(run, tmp_path)
        check_eddsa(run)  # Last, as OpenSSL's engine fails on a token that has such a key.
        assert "token=ecc-core" in run('p11tool --provider "$ECC_CORE_PKCS11" --list-tokens')
        assert "ECDSA-SECP256R1" in run(
            'p11tool --provider "$ECC_CORE_PKCS11" --list-all "pkcs11:id=%01"'
        )
        assert len(run("ssh-add -L").splitlines()) == 2
        run("TOOL --delete-object --type privkey --id 01")
        run("TOOL --sign --mechanism ECDSA-SHA256 --id 01 -i message -o sig", passes=False)


def export(run, slot):
    url = f"pkcs11:id=%0{slot};type=public"
    run(f"p11tool --provider \"$ECC_CORE_PKCS11\" --export '{url}' --outfile {slot}.pub")


def check_eddsa(run):
    run("TOOL --keypairgen --key-type EC:edwards25519 --id 03")
    export(run, 3)
    run("TOOL --sign --mechanism EDDSA --id 03 -i message -o sig")
    run("OPENSSL pkeyutl -verify -pubin -inkey 3.pub -rawin -in message -sigfile sig")


def check_pkcs11_tool(run, folder):
    run("TOOL --keypairgen --key-type EC:prime256v1 --id 01")
    run("TOOL --keypairgen --key-type EC:prime256v1 --id 02 --usage-derive")
    run("TOOL --keypairgen --key-type EC:prime256v1 --id 01", passes=False)
    listed = run("TOOL --list-objects --type privkey")
    assert listed.count("sensitive, always sensitive, never extractable") == 2
    export(run, 1)
    export(run, 2)
    run("TOOL --sign --mechanism ECDSA-SHA256 --id 01 --signature-format openssl -i message -o sig")
    run("OPENSSL dgst -sha256 -verify 1.pub -signature sig message")
    run("OPENSSL ecparam -name prime256v1 -genkey -noout -out peer")
    run("OPENSSL ec -in peer -pubout -outform DER -out peer.der")
    run("TOOL --derive --mechanism ECDH1-DERIVE --id 02 -i peer.der -o ours")
    run("OPENSSL pkeyutl -derive -inkey peer -peerkey 2.pub -out theirs")
    assert (folder / "ours").read_bytes() == (folder / "theirs").read_bytes() != b""


def check_openssl(run, folder):
    key = "-engine pkcs11 -keyform engine -key 'pkcs11:token=ecc-core;id=%01;type=private'"
    run(f"OPENSSL req -new {key} -subj /CN=device -out device.csr")
    run("OPENSSL req -x509 -key peer -subj /CN=localhost -out server.pem")
    run("OPENSSL x509 -req -in device.csr -CA server.pem -CAkey peer -out device.pem")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    serve = f"{SYSTEM_OPENSSL} s_server -accept {address} -www -cert server.pem -key peer"
    serve += " -CAfile server.pem -Verify 1 -verify_return_error"
    with subprocess.Popen(serve.split(), cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("ACCEPT" in line for line in server.stdout)
            client = f"OPENSSL s_client -connect {address} -quiet -cert device.pem {key}"
            said = run(f"printf 'GET /\\r\\n' | {client}")
        finally:
            server.kill()
    assert re.search("Client certificate.*CN ?= ?device", said, re.S)


@pytest.mark.slow
@pytest.mark.needs("cc", "pkcs11-tool")
def test_clients_that_overlap_or_die_spoil_no_other_and_a_dead_agent_gives_an_error():
    keeping = ON_A_MODEL.replace(
        'lambda *_, **__: ModelDevice("P-256")', 'lambda *_, own=ModelDevice("P-256"), **__: own'
    )
    with agent(keeping, "model") as variables:
        tool = ["pkcs11-tool", "--module", variables["ECC_CORE_PKCS11"]]
        start = partial(
            subprocess.Popen, env=os.environ | variables, stdout=subprocess.PIPE, text=True
        )
        call = strings(strings(b"open_session", number(0), number(6)))
        for sent in (call[:-3], call):  # One dies in mid-request, and one before its reply.
            with socket.socket(socket.AF_UNIX) as client:
                client.connect(variables["ECC_CORE_PKCS11_SOCKET"])
                client.sendall(sent)
        makers = [start([*tool, "--keypairgen", "--key-type", "EC:prime256v1"]) for _ in range(4)]
        ids = [re.search(r"ID: +(\w+)", each.communicate()[0])[1] for each in makers]
        assert sorted(ids) == ["01", "02", "03", "04"]

        module, functions = (
            ctypes.CDLL(variables["ECC_CORE_PKCS11"]),
            ctypes.POINTER(ctypes.c_void_p)(),
        )
        module.C_GetFunctionList(ctypes.byref(functions))
        initialise, get_info = (
            ctypes.CFUNCTYPE(ctypes.c_ulong, ctypes.c_char_p)(functions[1 + i]) for i in (0, 2)
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("ECC_CORE_PKCS11_SOCKET", variables["ECC_CORE_PKCS11_SOCKET"])
            info = ctypes.create_string_buffer(100)
            assert [get_info(info), initialise(None), get_info(info), get_info(None)] == [
                0x190,
                0,
                0,
                7,
            ]
        check_that_a_lost_piece_ends_a_signature(functions)
    assert [get_info(info), get_info(info)] == [ReturnValue.DEVICE_ERROR] * 2


def check_that_a_lost_piece_ends_a_signature(functions):
    def call(index, *arguments):
        given = (ctypes.c_ulong(a) if isinstance(a, int) else a for a in arguments)
        return ctypes.cast(functions[1 + index], ctypes.CFUNCTYPE(ctypes.c_ulong))(*given)

    session, key, room = ((ctypes.c_ulong * 1)(64) for _ in range(3))
    assert call(12, 0, 4, None, None, session) == call(26, session[0], None, 0) == 0
    assert call(27, session[0], key, 1, (ctypes.c_ulong * 1)()) == 0
    assert call(42, session[0], (ctypes.c_ulong * 3)(Mechanism.ECDSA_SHA256), key[0]) == 0
    assert call(44, session[0], b"head", 4) == 0
    assert call(44, session[0], bytes(17 << 20), 17 << 20) == ReturnValue.DATA_LEN_RANGE
    signature = ctypes.create_string_buffer(64)
    assert call(45, session[0], signature, room) == ReturnValue.OPERATION_NOT_INITIALIZED


class Client:
    """A program's session on a device's token."""

    def __init__(self, device, flags=6):
        self.token = Token(lambda: device, mechanisms_of(device))
        (self.session,) = numbers(self.token.open_session(0, flags))

    def generate(self, parameters=P256, mechanism=Mechanism.EC_KEY_PAIR_GEN, **kept):
        """The private key's handle."""
        template = {Attribute[name]: value for name, value in kept.items()}
        return numbers(
            self.token.generate_key_pair(
                self.session, mechanism, b"", {Attribute.EC_PARAMS: parameters}, template
            )
        )[1]

    def sign(self, key, data=bytes(32)):
        self.token.sign_init(self.session, Mechanism.ECDSA, b"", key)
        return self.token.sign(self.session, data, 64)[1]

    def read(self, handle, attribute):
        outcome, value = self.token.get_attribute_value(self.session, handle, [attribute])
        return numbers([outcome])[0] or value


def numbers(fields):
    return [int.from_bytes(each, sys.byteorder) for each in fields]


@contextmanager
def giving(outcome):
    with pytest.raises(TokenError) as raised:
        yield
    assert raised.value.outcome is outcome


def test_a_handle_never_stands_for_the_next_key_in_its_slot():
    first, second = Client(device := ModelDevice("P-256")), Client(device)
    key = first.generate(ID=b"\5")
    assert (len(first.sign(key)), first.read(key, Attribute.VALUE)) == (
        64,
        ReturnValue.ATTRIBUTE_SENSITIVE,
    )
    device.clear()
    newer = second.generate(ID=b"\5")
    with giving(ReturnValue.KEY_HANDLE_INVALID):
        first.sign(key)
    with giving(ReturnValue.OBJECT_HANDLE_INVALID):
        first.token.destroy_object(first.session, key)
    assert len(second.sign(newer)) == 64


def test_an_unplugged_board_gives_an_error_and_is_served_again():
    client, warnings = Client(device := ModelDevice("P-256")), []
    key = client.generate()
    for device.is_unplugged in (True, False):
        client.token.sign_init(client.session, Mechanism.ECDSA_SHA256, b"", key)
        call = strings(b"sign", number(client.session), b"text", number(64))
        outcome, rest = take_strings(answer(client.token, warnings.append, call), 1)
        assert (outcome, bool(rest)) == (
            number(ReturnValue.DEVICE_ERROR * device.is_unplugged),
            not device.is_unplugged,
        )
    assert len(warnings) == 1


@pytest.mark.parametrize(
    ("asked", "outcome"),
    [
        ({"ID": b"\0"}, ReturnValue.ATTRIBUTE_VALUE_INVALID),
        ({"ID": b"\1\1"}, ReturnValue.ATTRIBUTE_VALUE_INVALID),
        ({"ID": b"\1"}, ReturnValue.DEVICE_MEMORY),
        ({"EXTRACTABLE": YES}, ReturnValue.TEMPLATE_INCONSISTENT),
        ({"SENSITIVE": NO}, ReturnValue.TEMPLATE_INCONSISTENT),
        ({"TOKEN": NO}, ReturnValue.TEMPLATE_INCONSISTENT),
        ({"parameters": X25519}, ReturnValue.TEMPLATE_INCONSISTENT),
        ({"parameters": b"\x30\1"}, ReturnValue.CURVE_NOT_SUPPORTED),
        ({"parameters": bytes.fromhex("06052b81040022")}, ReturnValue.CURVE_NOT_SUPPORTED),
        ({"mechanism": Mechanism.EC_EDWARDS_KEY_PAIR_GEN}, ReturnValue.MECHANISM_INVALID),
    ],
    ids=str,
)
def test_a_key_that_cannot_be_as_asked_is_not_made(asked, outcome):
    client = Client(device := ModelDevice("P-256"))
    public = device.generate_key(1)
    with giving(outcome):
        client.generate(**asked)
    assert (device.list_slots(), device.public_key(Slot(1))) == ({1: "signing"}, public)


def test_a_key_has_one_use_and_a_read_only_session_changes_nothing():
    client = Client(device := ModelDevice("P-256"))
    signing, agreeing = client.generate(SIGN=YES, DERIVE=YES), client.generate(DERIVE=YES)
    with giving(ReturnValue.KEY_FUNCTION_NOT_PERMITTED):
        client.sign(agreeing)
    with giving(ReturnValue.KEY_FUNCTION_NOT_PERMITTED):
        client.token.derive_key(client.session, Mechanism.ECDH1_DERIVE, b"", signing, {})
    with giving(ReturnValue.MECHANISM_PARAM_INVALID):
        client.token.derive_key(
            client.session, Mechanism.ECDH1_DERIVE, b"\4" + bytes(64), agreeing, {}
        )
    with giving(ReturnValue.DATA_LEN_RANGE):
        client.sign(signing, b"")
    with giving(ReturnValue.SESSION_READ_ONLY):
        Client(device, flags=4).generate()


def test_x25519_derives_a_secret_that_goes_with_its_session():
    client, peer = Client(ModelDevice("Ed25519")), x25519.X25519PrivateKey.generate()
    key = client.generate(X25519, Mechanism.EC_MONTGOMERY_KEY_PAIR_GEN)
    right = peer.exchange(
        serialization.load_der_public_key(client.read(key, Attribute.PUBLIC_KEY_INFO))
    )
    raw = peer.public_key().public_bytes_raw()
    for encoded, template, value in (
        (raw, {}, right),
        (b"\4\x20" + raw, {Attribute.VALUE_LEN: number(16)}, right[16:]),
        (raw, {Attribute.SENSITIVE: YES}, ReturnValue.ATTRIBUTE_SENSITIVE),
    ):
        (secret,) = numbers(
            client.token.derive_key(client.session, Mechanism.ECDH1_DERIVE, encoded, key, template)
        )
        assert client.read(secret, Attribute.VALUE) == value
    client.token.close_session(client.session)
    (client.session,) = numbers(client.token.open_session(0, 4))
    with giving(ReturnValue.OBJECT_HANDLE_INVALID):
        client.read(secret, Attribute.VALUE)


def test_any_message_gets_a_reply():
    client, rng = Client(ModelDevice(TOY_FILE)), Random(0)
    names = [name.encode() for name in dir(Token)]
    values = [b"", b"\1", P256, *map(number, (0, 1, 2, 6, 64, 2**40, *Mechanism, *Attribute))]
    for _ in range(3000):
        fields = [number(client.session)] * rng.randrange(2) + rng.choices(
            values, k=rng.randrange(7)
        )
        message = strings(rng.choice(names), *fields)[: rng.choice((None, None, -1))]
        assert numbers(take_strings(answer(client.token, print, message), 1)[:1])[0] in list(
            ReturnValue
        )
