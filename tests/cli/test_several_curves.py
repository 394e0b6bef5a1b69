"""The commands on one core for several curves: simulated, over the UART, and against others."""

import re
from pathlib import Path

import pytest

from cli.test_agent import WITH_PATIENCE, agent
from ecc_core import Signature, Simulator, get_curve
from ecc_core.formats.keys import read_key
from support import TOY_EDWARDS, TOY_FILE, TOY_FILES, shell

NIST = "--design tiny --word 64 --curve P-256,P-384,P-521 --any-curve 224"
NIST += " --operations validate,public_key,ecdh,ecdsa --simulator verilator"
slow, benchmark = pytest.mark.slow, pytest.mark.benchmark


def test_another_design_refuses_a_list_and_names_tiny(cli):
    status, _, err = cli("generate", "--curve", "P-256,P-384", "-o", "-")
    assert (status, err.count("\n"), "tiny" in err) == (2, 1, True)


def test_the_verilogs_configuration_gives_the_same_core_again(cli, tmp_path):
    curves = f"{TOY_FILES['prime']},{TOY_EDWARDS}"
    flags = "--design", "tiny", "--curve", curves, "--any-curve", 64, "--word", 64
    assert cli("generate", *flags, "-o", tmp_path / "core.v")[0] == 0
    assert (
        cli("generate", "--config", tmp_path / "core.v", "-o", "-")[1]
        == (tmp_path / "core.v").read_text()
    )


@slow
@pytest.mark.needs("verilator", "openssl", "ssh-add", "ssh-keygen")
def test_over_the_uart_a_key_chooses_its_curve(run, cli, virtual_board):
    core = "--design tiny --word 64 --curve P-256,Ed25519 --any-curve 192 --simulator verilator"
    port = "--port " + virtual_board(*core.split(), "--operations", "public_key,ecdh,ecdsa,sealed")
    for slot, curve in enumerate(("P-256", "Ed25519", "P-192"), 1):
        run(f"keygen --slot {slot} --curve {curve} --public {slot}.pub {port}")
        assert read_key(f"{slot}.pub").curve == get_curve(curve)
        run(f"sign --slot {slot} message -o {slot}.sig {port}")
        run(f"verify --key {slot}.pub --signature {slot}.sig message {port}")
    for slot in (1, 3):
        assert shell(f"openssl dgst -sha256 -verify {slot}.pub -signature {slot}.sig message")
    assert re.search("P-256.*Ed25519.*P-192", run(f"slot list {port}"), re.S)
    status, _, err = cli(*f"keygen --slot 4 --curve {TOY_FILES['prime']} {port}".split())
    assert (status != 0, "has keys" in err) == (True, True)
    assert run(f"board demo --count 1 {port}").count("1 multiplications, 0 errors") == 2
    with agent(WITH_PATIENCE, port.split()[1]) as socket:
        listed = shell(f"SSH_AUTH_SOCK={socket} ssh-add -L").decode()
    assert [line.split()[0] for line in listed.splitlines()] == [
        "ecdsa-sha2-nistp256",
        "ssh-ed25519",
    ]


@pytest.mark.needs("verilator")
@pytest.mark.parametrize(
    ("name", "sample"),
    [
        pytest.param("SigVer.rsp", "--sample 1", marks=slow),
        *(
            pytest.param(name, "", marks=benchmark)
            for name in (
                "KeyPair.rsp",
                "PKV.rsp",
                "KAS_ECC_CDH_PrimitiveTest.txt",
                "SigGenComponent.txt",
                "SigVer.rsp",
                "acvp/ECDSA-SigVer-FIPS186-5/internalProjection.json",
                "acvp/DetECDSA-SigGen-FIPS186-5/internalProjection.json",
            )
        ),
    ],
)
def test_nists_vectors_pass_on_the_prime_curves_two_of_them_loaded(run, nist_vectors, name, sample):
    said = run(f"check {nist_vectors / name} {NIST} {sample}")
    assert re.search(r"^[1-9]\d* passed, 0 failed", said, re.M)
    assert not re.search("skipped, as the core.*P-", said)
    print(said)


@benchmark
@pytest.mark.needs("verilator", "openssl")
def test_it_agrees_with_openssl_on_every_prime_curve_that_openssl_lists(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    listed = re.findall(
        r"^ +(\S+?) *: .*(?:prime field|SM2)", shell("openssl ecparam -list_curves").decode(), re.M
    )
    assert len(listed) > 30
    digest, settings = bytes(range(20)), {"word": 64, "any_curve": 521, "backend": "verilator"}
    Path("digest").write_bytes(digest)
    with Simulator(
        TOY_FILES["prime"], "tiny", operations="public_key,ecdh,ecdsa", **settings
    ) as core:
        for name in listed:
            for key in ("own", "peer"):
                shell(f"openssl ecparam -name {name} -param_enc explicit -genkey -noout -out {key}")
            own, peer = read_key("own"), read_key("peer")
            device = core.on(own.curve)
            assert device.public_key(own.private) == own.public, name
            if name == "SM2":  # OpenSSL keeps that curve for its own schemes.
                continue
            shell("openssl pkey -in peer -pubout -out peer.pub")
            agreed = shell("openssl pkeyutl -derive -inkey own -peerkey peer.pub")
            assert device.ecdh(own.private, peer.public) == agreed, name
            Path("ours").write_bytes(device.sign(own.private, digest, hash="sha1").to_der())
            shell("openssl pkeyutl -verify -inkey own -in digest -sigfile ours")
            theirs = Signature.from_der(shell("openssl pkeyutl -sign -inkey own -in digest"))
            assert device.verify(own.public, digest, theirs), name
    print(len(listed), "curves")


def test_a_list_of_one_curve_is_that_curve(cli, tmp_path):
    (config := tmp_path / "core.toml").write_text(f"curve = ['{TOY_FILE}']")
    alone = cli("mul", "--curve", TOY_FILE, "--scalar", 5)
    assert alone[0] == 0
    for given in (("--config", config), ("--curve", f"{TOY_FILE},")):
        assert cli("mul", *given, "--scalar", 5) == alone
