"""What sealed keys cost, and the published vectors on whole cores."""

import re
from base64 import b64decode
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from asn1crypto import keys

from ..designs.plan import Plan
from ..errors import DeviceError
from ..host.device import Device
from ..sim.simulator import Simulator
from .engines import BUS, OPERATIONS, Engine, engine
from .seeds import Seeds
from .tables import on_every_core, provenance, ratio, table
from .targets import SEALED_ENGINE_MHZ, SEALING_COST, Blocks, Target
from .vectors import FOLDER

_CURVES = ("P-256", "B-163")
_SHOWN = ("sign_sealed", "generate_key", "derive_key", "seed", "hash")
_NONCES = "evppkey_ecdsa_rfc6979.txt"


def cost_blocks(seeds: Seeds) -> Blocks:
    plain = [engine(curve) for curve in _CURVES]
    sealed = [Plan.of(c, target="ecp5", operations=f"{OPERATIONS},sealed") for c in _CURVES]
    found = on_every_core(partial(Engine.of, seeds=seeds), [*plain, *sealed])
    pairs = dict(zip(_CURVES, zip(found, found[len(plain) :], strict=False), strict=True))

    def added(before: int, after: int) -> str:
        return f"{after:,} (+{after - before:,})"

    columns = [
        (
            added(p.area.luts, s.area.luts),
            added(p.area.flip_flops, s.area.flip_flops),
            added(p.area.block_rams, s.area.block_rams),
            f"{s.clock}; without, {p.clock}",
            added(p.cycles["sign"], s.cycles["sign_sealed"]),
            *(s.cycles[name] for name in _SHOWN[1:]),
        )
        for p, s in pairs.values()
    ]
    names = "Xilinx 7 LUTs", "flip-flops", "block RAMs", "ECP5 MHz"
    rows = zip((*names, *(f"cycles to `{name}`" for name in _SHOWN)), *columns, strict=True)
    yield (
        table(("with `sealed`", *_CURVES), rows)
        + provenance(found[0].area, [each.clock for each in found])
        + f"- Each is set against the same core without `sealed`: `--operations {OPERATIONS} "
        f"--bus {BUS}`.\n"
    )
    (before, after), (luts, cycles, clock) = pairs["P-256"], SEALING_COST
    yield Target("sealing on P-256: LUTs added", luts, after.area.luts - before.area.luts)
    more = after.cycles["sign_sealed"] - before.cycles["sign"]
    yield Target("sealing on P-256: cycles added to a signature", cycles, more)
    share = ratio(after.clock.mhz, before.clock.mhz)
    yield Target("sealing on P-256: MHz, over the engine's", clock, share, at_least=True)
    yield Target("sealed P-256 engine: MHz", SEALED_ENGINE_MHZ, after.clock.mhz, at_least=True)


def hash_cases(folder: Path, hash: str) -> Iterator[tuple[bytes, bytes]]:
    """NIST's short messages, with their digests. There is no such file for SHA-384."""
    path = folder / f"{hash.upper()}ShortMsg.rsp"
    text = path.read_text() if hash != "sha384" else ""
    for bits, message, digest in re.findall(r"Len = (\d+)\s+Msg = (\w+)\s+MD = (\w+)", text):
        yield bytes.fromhex(message)[: int(bits) // 8], bytes.fromhex(digest)


def nonce_cases(folder: Path, curve: str, hash: str) -> Iterator[tuple[int, bytes, bytes]]:
    """The vectors of RFC 6979, appendix A.2: each key, message, and signature in DER."""
    text = (folder / _NONCES).read_text()
    (body,) = re.findall(rf"PrivateKey={curve}_PRIV\n-+[A-Z ]+-+([^-]+)", text)
    key = keys.PrivateKeyInfo.load(b64decode(body))["private_key"].parsed["private_key"].native
    case = rf'DigestSign = {hash.upper()}\nKey = {curve}_PRIV\n.*\nInput = "(\w+)"\nOutput = (\w+)'
    for message, signature in re.findall(case, text):
        yield key, message.encode(), bytes.fromhex(signature)


def passed_on(core: Device, folder: Path, curve: str) -> tuple[int, int]:
    """How many digests and signatures there are for this core. Any wrong one is an error."""
    digests, signatures = (
        hash_cases(folder, core.hash_name),
        nonce_cases(folder, curve, core.hash_name),
    )
    counts = [0, 0]
    for message, digest in digests:
        if core.hash(message) != digest:
            raise DeviceError(f"{curve}: the digest of {len(message)} bytes is wrong")
        counts[0] += 1
    for key, message, signature in signatures:
        made = core.sign(core.seal_key(1, key, force=True), core.hash(message), deterministic=True)
        if made.to_der() != signature:
            raise DeviceError(f"{curve}: the signature of {message.decode()!r} is not RFC 6979's")
        counts[1] += 1
    return counts[0], counts[1]


def _row(curve: str) -> tuple[str, str, int, int]:
    """Run a curve's vectors on `compact`, which compiles soonest, and has the same vault."""
    with Simulator(curve, "compact", operations="sign_sealed", backend="verilator") as core:
        return curve, core.hash_name, *passed_on(core, FOLDER, curve)


def vector_blocks() -> Blocks:
    curves = re.findall(r"PrivateKey=(\S+)_PRIV", (FOLDER / _NONCES).read_text())
    by_hash: dict[str, list[tuple[str, int, int]]] = {}
    for curve, hash, *counts in on_every_core(_row, curves):
        by_hash.setdefault(hash, []).append((curve, counts[0], counts[1]))
    rows = (
        (hash, ", ".join(c for c, _, _ in each), each[0][1], sum(n for _, _, n in each))
        for hash, each in by_hash.items()
    )
    header = "hash", "cores", "NIST's digests, on each", "RFC 6979's signatures"
    yield table(header, rows)
