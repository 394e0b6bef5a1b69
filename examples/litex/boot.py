"""Secure boot: a LiteX SoC, in Verilator, whose ROM runs an image only if the core accepts it.

    python examples/litex/boot.py --curve P-256 --output build/boot

It builds the SoC and its firmware, has MCUboot's imgtool sign the image, and boots three times:
with that image, with one bit of it changed, and with an older one. docs/boot.md says what to
install, and what the ROM does.
"""

import argparse
import logging
import os
import re
import shutil
import struct
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

from litex.build.generic_platform import Pins, Subsignal
from litex.build.xilinx import Xilinx7SeriesPlatform
from litex.soc.integration import export
from litex.soc.integration.soc_core import SoCCore
from migen import ClockDomain
from soc import add_ecc_core

from ecc_core import EccError, get_curve

HERE = Path(__file__).resolve().parent
CROSS = "riscv64-unknown-elf-"
ECC_CORE = sys.executable, "-m", "ecc_core"
IMGTOOL = sys.executable, "-c", "from imgtool.main import imgtool; imgtool()"

ROM_BYTES, RAM_BYTES = 0x8000, 0x1_0000
FLASH_ORIGIN, FLASH_BYTES = 0x2000_0000, 0x2_0000
COUNTER_ORIGIN = 0x3000_0000
HEADER_BYTES, MOST_CODE = 32, RAM_BYTES - 512  # The entries after the code need room too.
KEY_BYTES = {"P-256": 64, "P-384": 96, "Ed25519": 32}  # the curves that imgtool has
PATIENCE = 100_000_000  # cycles


def fail(message: str) -> NoReturn:
    sys.exit(f"boot.py: error: {message}")


def run(*command: Any, cwd: Path) -> bytes:
    done = subprocess.run([str(word) for word in command], cwd=cwd, capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        fail(f"{Path(command[0]).name} failed: {said}")
    return done.stdout


def build_soc(folder: Path, curve: str, **options: Any) -> Any:
    """The smallest VexRiscv, a core, a UART, and memories whose files are filled in later."""
    widths = {"valid": 1, "ready": 1, "data": 8}
    serial = (Subsignal(f"{s}_{n}", Pins(w)) for s in ("source", "sink") for n, w in widths.items())
    pins = [("clk", 0, Pins(1)), ("rst", 0, Pins(1)), ("serial", 0, *serial)]
    platform = Xilinx7SeriesPlatform("xc7a35ticsg324-1L", pins, name="soc", toolchain="vivado")
    soc = SoCCore(
        platform,
        clk_freq=50_000_000,
        cpu_type="vexriscv",
        cpu_variant="minimal",
        integrated_rom_size=0,
        integrated_sram_size=0x1000,
        integrated_main_ram_size=RAM_BYTES,
        cpu_reset_address=0,
        uart_name="sim",
        with_timer=False,
    )
    soc.cd_sys = ClockDomain("sys")
    soc.comb += [
        soc.cd_sys.clk.eq(platform.request("clk")),
        soc.cd_sys.rst.eq(platform.request("rst")),
    ]
    soc.add_rom("rom", 0, ROM_BYTES, contents=[0])
    soc.add_rom("flash", FLASH_ORIGIN, FLASH_BYTES, contents=[0])
    soc.add_ram("counter", COUNTER_ORIGIN, 8, contents=[0])
    add_ecc_core(soc, folder, curve, **options)
    # Not by LiteX's Builder, which wants the BIOS's libraries.
    soc.build(build_dir=str(folder / "gateware"), run=False)
    return soc


def public_key(folder: Path, curve: str) -> bytes:
    """Of throwaway.pem, which is made anew: x and then y, or Ed25519's 32 bytes."""
    (folder / "throwaway.pem").unlink(missing_ok=True)
    run(*ECC_CORE, "keygen", "--curve", curve, "-o", "throwaway.pem", cwd=folder)
    der = run(*IMGTOOL, "getpub", "--key", "throwaway.pem", "--encoding", "raw", cwd=folder)
    return der[-KEY_BYTES[curve] :]


def build_firmware(folder: Path, soc: Any, key: bytes) -> tuple[bytes, bytes]:
    """The ROM, which holds the key, and the image."""
    software = folder / "software"
    fingerprint = re.findall(r"//   CURVE +(\w+)", (folder / "ecc_core.v").read_text())[0]
    generated = {
        "csr.h": export.get_csr_header(soc.csr.regions, soc.constants, with_access_functions=False),
        "mem.h": export.get_mem_header(soc.mem_regions),
        "soc.h": export.get_soc_header(soc.constants, with_access_functions=False),
        "regions.ld": export.get_linker_regions(soc.mem_regions),
        "key.h": f"#define KEY_CURVE {fingerprint}u\n#define KEY_BYTES {str(list(key))[1:-1]}\n"
        f"#define KEY_IS_ED25519 {int(len(key) == KEY_BYTES['Ed25519'])}\n",
    }
    (software / "generated").mkdir(parents=True, exist_ok=True)
    for name, text in generated.items():
        (software / "generated" / name).write_text(text)
    run(*ECC_CORE, "driver", "-o", "driver", cwd=software)

    def program(name: str, region: str, header: int, *sources: Path | str) -> bytes:
        script = (HERE / "firmware" / "program.ld").read_text()
        (software / f"{name}.ld").write_text(
            script.replace("CODE", region).replace("HEADER", str(header))
        )
        flags = "-march=rv32i_zicsr -mabi=ilp32 -std=c99 -O2 -Wall -Wextra -ffreestanding -nostdlib"
        flags += " -ffunction-sections -Wl,--gc-sections -I. -Idriver"
        own = (HERE / "firmware" / file for file in ("start.S", "console.c", f"{name}.c"))
        output = "-T", f"{name}.ld", "-o", f"{name}.elf"
        run(f"{CROSS}gcc", *flags.split(), *own, *sources, *output, cwd=software)
        run(f"{CROSS}objcopy", "-O", "binary", f"{name}.elf", f"{name}.bin", cwd=software)
        return (software / f"{name}.bin").read_bytes()

    parts = (HERE / "firmware" / name for name in ("mcuboot.c", "sha256.c"))
    rom = program("rom", "rom", 0, *parts, "driver/ecc_core.c")
    return rom, program("image", "main_ram", HEADER_BYTES)


def signed(folder: Path, image: bytes, *options: Any) -> bytes:
    """What the flash holds. ``options`` are imgtool's."""
    (folder / "image.bin").write_bytes(image)
    layout = f"--header-size {HEADER_BYTES} --pad-header --slot-size {FLASH_BYTES} --align 4"
    files = "--key", "throwaway.pem", "image.bin", "signed.bin"
    run(*IMGTOOL, "sign", "--version", "1.0", *layout.split(), *options, *files, cwd=folder)
    return (folder / "signed.bin").read_bytes()


def build_simulator(folder: Path, soc: Any, verilator: str) -> None:
    flags = "--cc --exe --build --no-timing -Wno-fatal --top-module soc -o simulator -j 0"
    sources = (path for path, *_ in soc.platform.sources)
    run(verilator, *flags.split(), *sources, HERE / "simulator.cpp", cwd=folder / "gateware")


def load(folder: Path, memory: str, contents: bytes) -> None:
    """The Verilog reads this file when a simulation starts, so nothing has to be built again."""
    words = struct.iter_unpack("<I", contents + bytes(-len(contents) % 4))
    text = "".join(f"{word:08x}\n" for (word,) in words)
    (folder / "gateware" / f"soc_{memory}.init").write_text(text)


def boot(folder: Path, flash: bytes, counter: int = 0) -> str:
    """What the UART says from a reset on, with the cycle in which each line began."""
    load(folder, "counter", counter.to_bytes(4, "little"))
    load(folder, "flash", flash)
    return run("obj_dir/simulator", PATIENCE, cwd=folder / "gateware").decode()


def demonstrate(args: argparse.Namespace, verilator: str) -> None:
    folder = args.output.resolve()
    if re.search(r"\s", f"{folder}{HERE}"):
        fail("Verilator's make cannot work under a path that has a space")
    folder.mkdir(parents=True, exist_ok=True)
    # The ROM has software only for SHA-256, which imgtool takes for all curves but P-384.
    hash = "sha384" if args.curve == "P-384" else "sha256" * args.hash
    soc = build_soc(folder, args.curve, design=args.design, operations=f"verify,{hash}")
    rom, image = build_firmware(folder, soc, public_key(folder, args.curve))
    image = image.ljust(args.size, b"\0")
    older, flash = (signed(folder, image, "--security-counter", count) for count in (1, 2))
    load(folder, "rom", rom)
    build_simulator(folder, soc, verilator)

    print(f"The ROM has {len(rom)} bytes, and the image {len(image)}. Each line has its cycle.")
    changed = flash[:HEADER_BYTES] + bytes([flash[HEADER_BYTES] ^ 1]) + flash[HEADER_BYTES + 1 :]
    for title, contents, counter, wanted in (
        ("With the security counter 2:", flash, 0, "image: running"),
        ("With one bit of the image changed:", changed, 2, "refused: the signature is wrong"),
        ("With an older image, whose counter is 1:", older, 2, "refused: the image is older"),
    ):
        print(title, said := boot(folder, contents, counter), sep="\n", end="")
        if wanted not in said:
            fail(f"the ROM has not said `{wanted}`")


def main() -> None:
    parser = argparse.ArgumentParser(description="Boot a LiteX SoC from a signed image.")
    parser.add_argument("--curve", default="P-256", help=", ".join(KEY_BYTES))
    parser.add_argument("--design", default="balanced")
    parser.add_argument("--hash", action="store_true", help="give the core a hash, for the ROM")
    parser.add_argument("--size", type=int, default=4096, help="pad the image to so many bytes")
    parser.add_argument("--output", type=Path, default=Path("build/boot"))
    args = parser.parse_args()
    if not 0 <= args.size <= MOST_CODE:
        fail(f"--size must be from 0 to {MOST_CODE}")
    verilator = os.environ.get("VERILATOR", "verilator")
    for tool in (verilator, f"{CROSS}gcc"):
        if not shutil.which(tool):
            fail(f"{tool} is not installed")
    for package in ("pythondata_cpu_vexriscv", "imgtool"):
        if not find_spec(package):
            fail(f"{package} is not installed: pip install '.[integration]'")
    logging.disable(logging.INFO)  # LiteX lists every step.
    try:
        args.curve = get_curve(args.curve).name
        if args.curve not in KEY_BYTES:
            fail(f"imgtool signs on {', '.join(KEY_BYTES)}, and not on {args.curve}")
        demonstrate(args, verilator)
    except (EccError, OSError) as error:
        fail(str(error))


if __name__ == "__main__":
    main()
