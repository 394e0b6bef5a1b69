"""The C driver, compiled, on a simulated Wishbone core."""

import ctypes
import hashlib
import secrets
import subprocess

from ecc_core import Opcode, Status
from ecc_core.designs.plan import Plan
from ecc_core.firmware.sources import driver_files
from ecc_core.gateware.bus.buses import Wishbone
from ecc_core.model.ecdsa import leftmost_bits
from ecc_core.protocol.schema import Request
from ecc_core.sim.noise import feed_noise
from ecc_core.sim.simulator import open_bench
from ecc_core.verify.reference import Reference

NOT_FOUND, TIMEOUT, WRONG_CURVE, CUT_SHORT, IN_USE = -1, -2, -3, -4, -5
REPLACE = 0x100
DRAW = ctypes.CFUNCTYPE(ctypes.c_uint32)(lambda: secrets.randbits(32))


def transfer(bench, prefix, address, value=None):
    """A Wishbone cycle."""
    lines = {"cyc": 1, "stb": 1, "sel": 15, "adr": address // 4, "dat_w": value or 0}
    lines["we"] = int(value is not None)
    bench.poke(**{f"{prefix}_{name}": level for name, level in lines.items()})
    acknowledged = bench.run(10, until=f"{prefix}_ack") < 10
    reply = bench.peek(f"{prefix}_dat_r")
    bench.run()
    bench.poke(**{f"{prefix}_cyc": 0, f"{prefix}_stb": 0})
    bench.run(20)
    return reply if acknowledged else None


SHIM = """
#include <stdint.h>
uint32_t (*transfer)(uint32_t offset, int write, uint32_t value);
uint32_t ecc_read(volatile void *base, uint32_t offset) { return transfer(offset, 0, 0); }
void ecc_write(volatile void *base, uint32_t offset, uint32_t value) { transfer(offset, 1, value); }
"""


class Key(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_char_p), ("slot", ctypes.c_uint))


class Handle(ctypes.Structure):
    """The struct `ecc_core`, which may only grow at its end."""

    _fields_ = (
        ("base", ctypes.c_void_p),
        *((name, ctypes.c_uint32) for name in ("operations", "order_bits", "entropy_words")),
        ("random", ctypes.c_void_p),
        *((name, ctypes.c_size_t) for name in ("field_bytes", "order_bytes", "hash_bytes")),
        *((name, ctypes.c_uint32) for name in ("limit", "form")),
        ("string_bytes", ctypes.c_size_t),
    )


def new_handle():
    return ctypes.create_string_buffer(512)


def octets(width, *numbers):
    return b"".join(number.to_bytes(width) for number in numbers)


def sized(data):
    return data, ctypes.c_size_t(len(data))


def write_driver(folder):
    for name, text in driver_files().items():
        (folder / name).write_text(text)
    return folder


def compile_driver(folder, shim=SHIM):
    """The driver whose files are in ``folder``, as a library that reaches a core by the shim."""
    (folder / "shim.c").write_text(shim)
    strict = "cc -std=c99 -Wall -Wextra -Wconversion -pedantic -Werror -O2 -fPIC -c ecc_core.c"
    for command in (
        strict,
        f"{strict} -DECC_CUSTOM_IO",
        "cc -shared -fPIC ecc_core.o shim.c -o e.so",
    ):
        subprocess.run(command.split(), cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "e.so"))


class Rig:
    """The driver whose files are in ``folder``, on a core. ``errors`` are the bus's."""

    def __init__(self, folder, plan):
        self.driver, self.core, self.plan = compile_driver(folder), new_handle(), plan
        self.bench, self.errors = open_bench(lambda: Wishbone(plan), "verilator"), []
        self.noise = None
        """Gives a seed's samples. Without it, the source is silent."""
        self.bus = self.transfer
        """What the driver's reads and writes go through."""

        @ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_uint32, ctypes.c_int, ctypes.c_uint32)
        def callback(offset, write, value):
            return self.bus(offset, value if write else None)

        self._callback = callback
        address = ctypes.cast(callback, ctypes.c_void_p).value
        ctypes.c_void_p.in_dll(self.driver, "transfer").value = address

    def transfer(self, offset, value=None):
        reply = transfer(self.bench, "wb", offset, value)
        self.errors.extend([offset] * (reply is None))
        if self.noise and self.bench.peek("noise_ready"):
            feed_noise(self.bench, self.noise(), until="irq")
        return reply or 0

    def call(self, function, *arguments, gives=0, core=None):
        result = ctypes.create_string_buffer(gives)
        status = getattr(self.driver, f"ecc_{function}")(core or self.core, *arguments, result)
        return (status, result.raw) if gives else status

    def signer(self, slot):
        found = ctypes.c_int(-1)
        return self.call("can_sign", slot, ctypes.byref(found)), found.value


def check_c_driver(folder, name, *, harden, design="balanced"):
    """``folder`` has the driver's files, which may be the last release's."""
    operations = "validate,decompress,public_key,ecdh,ecdsa,slots"
    plan = Plan.of(name, design, operations=operations, harden=harden)
    rig, curve = Rig(folder, plan), plan.curve
    size, order_size = (-(-n // 8) for n in (curve.field.m, curve.order.bit_length()))
    call, errors = rig.call, rig.errors

    d, nonce, g = curve.order // 3, curve.order // 7, curve.generator
    key, public, peer = octets(order_size, d), curve.multiply(d, g), curve.multiply(99, g)
    point, shared = octets(size, *public), octets(size, curve.multiply(d, peer).x)
    assert call("init", None, None) == Status.UNSUPPORTED * plan.design.harden
    assert call("init", None, DRAW) == 0
    assert call("public_key", Key(key, 0), gives=2 * size) == (0, point)
    assert call("multiply", octets(size, d), octets(size, *g), gives=2 * size) == (0, point)
    bit = int(curve.decompress(public.x, 1) == public)
    assert call("decompress", point, bit, gives=2 * size) == (0, point)
    assert (call("validate", point), call("validate", point[::-1]) != 0) == (0, True)
    assert call("load_key", 7, key, 0) == 0
    for held in (Key(key, 0), Key(None, 7)):
        assert call("ecdh", held, octets(size, *peer), 0, gives=size) == (0, shared)
    assert call("ecdh", held, point, 1, gives=size) == (Status.UNSUPPORTED, bytes(size))

    for digest in (hashlib.sha512(b"long").digest(), b"\xff" * order_size, b"\x81"):
        e, length = leftmost_bits(digest, curve.order), ctypes.c_size_t(len(digest))
        _, *rs = Reference(curve, plan.operations).answer(Request(d, 0, 0, e, nonce, Opcode.SIGN))
        signature, k = octets(order_size, *rs), octets(order_size, nonce)
        assert call("sign", Key(key, 0), digest, length, k, gives=2 * order_size) == (0, signature)
        assert call("verify", point, digest, length, signature) == 0
    assert call("verify", point, b"\x80", length, signature) == Status.BAD_SIGNATURE
    assert call("load_key", 8, key, 1) == Status.UNSUPPORTED  # That would have to be sealed.
    assert call("sign", held, digest, length, k, gives=1)[0] == Status.BAD_KEY
    assert (call("clear"), call("public_key", held, gives=1)[0]) == (0, Status.BAD_KEY)
    assert not errors
