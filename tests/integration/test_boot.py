"""The example of secure boot: a RISC-V CPU, our driver and a core, in a LiteX SoC."""

import ctypes
import hashlib
import importlib
import random
import subprocess
import sys

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support import ROOT

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples" / "litex"
needs_tools = pytest.mark.needs("verilator", "riscv64-unknown-elf-gcc")


@pytest.fixture
def example(monkeypatch):
    for package in ("litex", "pythondata_cpu_vexriscv", "imgtool"):
        pytest.importorskip(package, reason="install the `integration` extra")
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module("boot")


def run(example, line, folder):
    command = [sys.executable, example.__file__, *line.split(), "--output", folder]
    return subprocess.run(command, capture_output=True, text=True)


def lines(output):
    return [line[12:] for line in output.splitlines() if line.startswith(" ")]


@needs_tools
@pytest.mark.parametrize(
    ("curve", "options"),
    [
        ("P-256", "--hash"),
        ("Ed25519", ""),
        pytest.param("P-384", "", marks=pytest.mark.benchmark),
        pytest.param("Ed25519", "--hash", marks=pytest.mark.benchmark),
    ],
)
def test_the_rom_runs_what_imgtool_has_signed_and_no_other(example, tmp_path, curve, options):
    done = run(example, f"--curve {curve} --design tiny --size 301 {options}", tmp_path)
    assert done.returncode == 0, done.stderr
    hashing = "hashing on the core" if options or curve == "P-384" else "hashing"
    steps = [f"rom: {step}" for step in ("copying", hashing, "verifying", "interrupted")]
    assert lines(done.stdout) == [
        *(*steps, "image: running", "image: the counter is at 0x00000002"),
        *(*steps, "rom: refused: the signature is wrong"),
        *(*steps, "rom: refused: the image is older than one that has run"),
    ]
    image = (tmp_path / "image.bin").read_bytes()
    if curve == "P-256":
        said = example.boot(tmp_path, example.signed(tmp_path, image.ljust(8192, b"\0")))
        _, start, end, *_ = (int(line.split()[0]) for line in said.splitlines())
        assert end - start < 18 * 8192  # That takes the driver's quick loop.
    other = "--sha 512" if curve == "Ed25519" else "--pad-sig --pad --public-key-format full"
    for flags, said in (
        (other, "image: running"),
        ("--load-addr 0x100", "rom: refused: the image is for another address"),
    ):
        assert said in lines(
            example.boot(tmp_path, example.signed(tmp_path, image, *flags.split()))
        )


@pytest.fixture
def parser(tmp_path):
    """The ROM's parser, as a program that stops at any access outside its memories."""
    sources = (
        ROOT / "tests" / "integration" / "mcuboot_driver.c",
        EXAMPLES / "firmware" / "mcuboot.c",
    )
    flags = f"-std=gnu99 -O1 -Wall -Wextra -Werror -I{EXAMPLES / 'firmware'}"
    subprocess.run(["cc", *flags.split(), *sources, "-o", tmp_path / "parser"], check=True)

    def verdicts(images):
        given = b"".join(len(image).to_bytes(4, sys.byteorder) + image for image in images)
        return subprocess.check_output(tmp_path / "parser", input=given).decode().splitlines()

    return verdicts


@pytest.fixture
def sign(example, tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    encoding = (
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.NoEncryption(),
    )
    (tmp_path / "throwaway.pem").write_bytes(key.private_bytes(*encoding))
    return lambda options: example.signed(tmp_path, bytes(range(41)), *options.split())


@pytest.mark.needs("cc")
def test_the_parser_names_what_it_refuses_and_believes_only_a_signed_counter(parser, sign):
    plain, counted = sign(""), sign("--security-counter 7")
    area = 32 + 41

    def changed(image, at, value, size=2):
        return image[:at] + value.to_bytes(size, "little") + image[at + size :]

    forged = changed(plain, area + 2, len(plain) - area + 8) + bytes.fromhex("5000040009000000")
    cases = {
        plain: "counter 0",
        counted: "counter 7",
        forged: "counter 0",
        b"\xff" * 200: "there is no image",
        plain[:-4]: "the image does not fit",
        changed(plain, 12, 2**32 - 32, 4): "the image does not fit",
        changed(plain, 8, 28): "the header is damaged",
        changed(counted, 10, 16): "the header is damaged",
        changed(counted, 10, 0): "the entries are missing",
        changed(plain, area + 6, 0xFFFF): "an entry does not fit its area",
        changed(plain, area + 2, 4): "the image is not signed",
        changed(plain, area + 40, 0x10): "an entry comes twice",
        sign("--non-bootable"): "the image is encrypted, compressed or not for booting",
        sign("--dependencies (1,1.0)"): "the image depends on another",
    }
    assert parser(cases) == list(cases.values())


@pytest.mark.needs("cc")
def test_no_image_takes_the_parser_outside_its_memories(parser, sign):
    rng, seeds = random.Random(0), [sign(""), sign("--security-counter 7 --boot-record x")]

    def mutant():
        image = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 4)):
            at, size = rng.randrange(len(image) - 4), rng.choice((1, 2, 4))
            value = rng.choice(
                (0, 1, 4, -1, -4, -32, len(image) - at, rng.getrandbits(32))
            ) + rng.randint(-1, 1)
            image[at : at + size] = (value % (1 << 8 * size)).to_bytes(size, "little")
        return bytes(image[: rng.choice((None, None, rng.randrange(len(image))))])

    verdicts = parser([mutant() for _ in range(50_000)])
    assert (len(verdicts), len({each.split()[-1] for each in verdicts}) > 8) == (50_000, True)


@needs_tools
@pytest.mark.parametrize(
    "line", ["--curve P-257", "--design none", "--size 70000", "--curve B-163"]
)
def test_a_bad_option_gets_one_line(example, tmp_path, line):
    done = run(example, line, tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith("boot.py: error: ")


@pytest.mark.parametrize(("io", "csr"), [(0x1200_0000, 0x1200_0000), (0xC000_0000, 0xC800_0000)])
def test_the_core_gets_an_address_for_io_that_the_csrs_will_not_want(example, io, csr):
    """The addresses are those of Rocket and of Microwatt."""
    from litex.build.generic_platform import GenericPlatform
    from litex.soc.integration.soc import SoCIORegion
    from litex.soc.integration.soc_core import SoCMini

    soc = SoCMini(GenericPlatform("", [], name="soc"), clk_freq=50_000_000)
    soc.bus.io_regions = {"io": SoCIORegion(origin=io, size=0x1000_0000, cached=False)}
    soc.mem_map = {"csr": csr}
    origin = importlib.import_module("soc").free_region(soc).origin
    assert origin == (io + 0x1_0000 if io == csr else io)


@pytest.mark.needs("cc")
def test_the_roms_hash_is_sha_256(tmp_path):
    source = EXAMPLES / "firmware" / "sha256.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", tmp_path / "sha.so"], check=True)
    library, digest = ctypes.CDLL(str(tmp_path / "sha.so")), ctypes.create_string_buffer(32)
    for size in (*range(200), 65_536):
        library.sha256(message := random.Random(size).randbytes(size), size, digest)
        assert digest.raw == hashlib.sha256(message).digest()
