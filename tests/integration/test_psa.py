"""The PSA driver in Mbed TLS, on the model of a package."""

import os
import re
import shutil
import socket
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest

from ecc_core.cli import main
from support import ROOT

pytestmark = pytest.mark.needs("make", "cc", "verilator", "openssl")
slow = pytest.mark.slow

HERE = Path(__file__).parent
OPTIONS = "-DMBEDTLS_USE_PSA_CRYPTO -DMBEDTLS_PSA_CRYPTO_BUILTIN_KEYS"
OPTIONS += " -DMBEDTLS_THREADING_C -DMBEDTLS_THREADING_PTHREAD -pthread"
OPERATIONS = "--design tiny --word 64 --operations public_key,ecdh,ecdsa,sealed --bus wishbone"
FEW, MANY = "P-256,X25519", "P-256,P-384,P-521,secp256k1,brainpoolP256r1,X25519"
# Left out are those for hashes, entropy, PAKE, metadata, helpers and other drivers.
SUITES = "", "_ecp", "_generate_key", "_not_supported", "_op_fail", "_slot_management"
SUITES += "_persistent_key", "_storage_format", "_attributes", "_init"


def run(command, cwd, **settings):
    done = subprocess.run(command, shell=True, cwd=cwd, capture_output=True, text=True, **settings)
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
    return done


@pytest.fixture(scope="module")
def source():
    if not os.path.isdir(path := os.environ.get("MBEDTLS_SOURCE", "")):
        pytest.skip("MBEDTLS_SOURCE does not name the source of Mbed TLS 3.6")
    return Path(path)


class Build:
    """The manual's steps, in a folder: a package's model, and the patched library."""

    def __init__(self, folder, source, curves):
        self.folder, self.library = folder, folder / "mbedtls"
        with patch("ecc_core.package.folder.datasheet", lambda *_: ""):  # Its area takes a minute.
            assert (
                main(["package", "--curve", curves, *OPERATIONS.split(), "-o", str(folder / "ecc")])
                == 0
            )
        run("make -C ecc model CFLAGS=-DECC_CUSTOM_LOCK", folder)
        shutil.copytree(source, self.library)
        run(f"{sys.executable} ecc/psa/patch_mbedtls.py mbedtls", folder)
        self.make("-C library static")
        headers = "-Imbedtls/include -Iecc/driver -Iecc/psa -Iecc/model"
        self.flags = f"{OPTIONS} {headers}"
        strictly = "cc -std=c99 -Wall -Wextra -Werror -O1 -c ecc/psa/ecc_core_psa.c"
        run(f"{strictly} {headers}", folder)  # The driver has to compile without OPTIONS too.
        run(f"{strictly} {self.flags} {ROOT}/examples/psa/platform.c {HERE}/psa/counting.c", folder)
        self.linked = " ".join(
            f"{folder}/{name}.o" for name in ("ecc_core_psa", "platform", "counting")
        )
        self.linked += f" -L{folder}/ecc/build -lecc_model -Wl,-rpath,{folder}/ecc/build"

    def make(self, arguments):
        run(f"make -j2 GEN_FILES= CFLAGS='-O0 {OPTIONS}' {arguments}", self.library)

    def program(self, source):
        libraries = "-Lmbedtls/library -lmbedtls -lmbedx509 -lmbedcrypto"
        run(
            f"cc -Wall -Werror {self.flags} {source} {self.linked} {libraries} -o {source.stem}",
            self.folder,
        )
        return self.folder / source.stem

    def suite(self, name, is_wanted=lambda case: True):
        """For each case that ran: its title, its verdict, and whether the core computed for it."""
        self.make(f"-C tests {name} LDFLAGS='{self.linked}'")
        cases = (self.library / "tests" / f"{name}.datax").read_text().split("\n\n")
        (self.library / "tests" / "chosen.datax").write_text(
            "\n\n".join(filter(is_wanted, cases)) + "\n\n"
        )
        done = subprocess.run(
            f"./{name} chosen.datax 2>&1",
            shell=True,
            cwd=self.library / "tests",
            capture_output=True,
            text=True,
        )
        found = re.findall(r"(?m)^(.*?) \.* ((?:\[core\])*)(PASS|FAILED)$", done.stdout)
        assert done.returncode == 0, [title for title, _, verdict in found if verdict != "PASS"]
        return [(title, verdict, bool(served)) for title, served, verdict in found]


@pytest.fixture(scope="module")
def built(source, tmp_path_factory):
    return cache(lambda curves: Build(tmp_path_factory.mktemp("psa"), source, curves))


@slow
@pytest.mark.longest
def test_mbed_tls_uses_the_core(built):
    """One test, as its parts share a build that no other worker should repeat."""
    build = built(FEW)
    assert "PASSED" in run(str(build.program(HERE / "psa" / "opaque.c")), build.folder).stdout
    check_a_sample_of_its_suite(build)
    check_a_handshake(build)


def check_a_sample_of_its_suite(build):
    kinds = "sign hash", "verify hash", "sign message", "key agreement: X25519", "agreement: ECDH"
    wanted = f"PSA .*({'|'.join(kinds)}|export-public).*(256R1|256r1|RFC 7748)"
    cases = build.suite("test_suite_psa_crypto", lambda case: re.match(wanted, case.strip()))
    served = [title for title, _, is_served in cases if is_served]
    for kind in kinds:
        assert any(kind in title for title in served), kind
    declined = [is_served for title, _, is_served in cases if "brainpool" in title]
    assert declined == [False] * len(declined) != []


def check_a_handshake(build):
    folder, client = build.folder, build.program(ROOT / "examples/psa/tls_client.c")
    new = "openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    run(f"{new} -x509 -subj /CN=authority -keyout authority.key -out authority.pem", folder)
    run(f"{new} -subj /CN=localhost -keyout server.key -out server.csr", folder)
    run(f"{client} request > device.csr", folder)
    for name in ("server", "device"):
        authority = "-CA authority.pem -CAkey authority.key"
        run(f"openssl x509 -req -in {name}.csr {authority} -out {name}.pem", folder)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve = (
        f"openssl s_server -accept 127.0.0.1:{port} -tls1_3 -www -cert server.pem -key server.key"
    )
    serve += " -CAfile authority.pem -Verify 1 -verify_return_error"
    with subprocess.Popen(serve.split(), cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("ACCEPT" in line for line in server.stdout)
            done = run(f"{client} localhost {port} authority.pem device.pem", folder)
        finally:
            server.kill()
    assert re.search("TLSv1.3.*Client certificate.*CN ?= ?device", done.stdout, re.S)
    # The key's derivation; X25519's two; the chain and the server's signature; the slot's
    # check, and our signature.
    assert done.stderr.count("[core]") == 7


@slow
def test_the_script_changes_nothing_twice_and_nothing_in_another_version(source, cli, tmp_path):
    assert cli("driver", "--psa", "-o", tmp_path / "driver")[0] == 0
    wanted = "library", "include/mbedtls", "scripts/data_files"
    for part in wanted:
        shutil.copytree(source / part, tmp_path / "tree" / part)

    def patched():
        script = [sys.executable, tmp_path / "driver" / "patch_mbedtls.py", tmp_path / "tree"]
        status = subprocess.run(script, capture_output=True).returncode
        return status, {
            path: path.read_bytes() for path in (tmp_path / "tree").rglob("psa_crypto*")
        }

    core = tmp_path / "tree/library/psa_crypto.c"
    core.write_text((text := core.read_text()).replace("psa_raw_key_agreement", "another"))
    status, before = patched()
    assert (status, any(b"ecc_psa" in each for each in before.values())) == (1, False)
    core.write_text(text)
    status, once = patched()
    assert (status, sum(b"ecc_psa" in each for each in once.values())) == (0, 5)
    assert patched() == (0, once)


@pytest.mark.benchmark
def test_its_psa_suites_pass(built):
    build, counts = built(MANY), Counter()
    for data in sorted(build.library.glob("tests/suites/test_suite_psa_crypto*.data")):
        if data.stem.partition(".")[0].removeprefix("test_suite_psa_crypto") in SUITES:
            for _, verdict, is_served in build.suite(data.stem):
                counts.update(
                    {"run": 1, "passed": verdict == "PASS", "served by the core": is_served}
                )
    print(dict(counts))
    assert counts["run"] == counts["passed"] > counts["served by the core"] > 100
