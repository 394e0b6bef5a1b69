"""The C driver's encodings, against Python's; and its hook for a lock."""

import ctypes
import re
import subprocess
from random import Random

import pytest

from c_driver import (
    WRONG_CURVE,
    Handle,
    Rig,
    compile_driver,
    new_handle,
    octets,
    sized,
    write_driver,
)
from ecc_core import Signature, Status, get_curve
from ecc_core.designs.plan import Plan
from ecc_core.model.encoding import encode_point
from support import TOY_FILES

pytestmark = [pytest.mark.slow, pytest.mark.needs("cc")]


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return compile_driver(write_driver(tmp_path_factory.mktemp("driver")))


def handle_for(order_bytes, string_bytes=0):
    """What `ecc_init` would leave, as far as these functions look."""
    core = new_handle()
    view = Handle.from_buffer(core)
    view.operations, view.order_bytes, view.string_bytes = 1, order_bytes, string_bytes
    return core


def written(function, *arguments, room):
    """The status and the bytes. Nothing may be written beyond the room, nor after an error."""
    buffer, size = ctypes.create_string_buffer(b"\xa5" * (room + 8)), ctypes.c_size_t(room)
    status = function(*arguments, buffer, ctypes.byref(size))
    used = 0 if status else size.value
    assert set(buffer.raw[used:-1]) == {0xA5}
    return status, buffer.raw[:used]


@pytest.mark.parametrize("size", [1, 32, 62, 66, 129])
def test_a_signature_goes_to_der_and_back_from_a_padded_field(driver, size):
    core, rng, top = handle_for(size), Random(size), 1 << 8 * size
    numbers = [
        0,
        1,
        127,
        128,
        top // 2 - 1,
        top // 2,
        top - 1,
        *(rng.randrange(top) >> i for i in range(9)),
    ]
    for r, s in zip(numbers, [*numbers[:7], *numbers[:6:-1]], strict=True):
        raw, der = octets(size, r, s), Signature(r, s).to_der()
        assert len(der) <= 2 * size + 12
        assert written(driver.ecc_signature_to_der, core, raw, room=len(der)) == (0, der)
        assert (
            written(driver.ecc_signature_to_der, core, raw, room=len(der) - 1)[0] == Status.BAD_DATA
        )
        for padding in (b"", bytes(3), b"\xff" * 2, b"\0\xff", b"\xff\0", b"\1"):
            found = ctypes.create_string_buffer(2 * size)
            status = driver.ecc_signature_from_padded_der(core, *sized(der + padding), found)
            is_padding = set(padding) in (set(), {0}, {0xFF})
            assert (status, found.raw) == (
                (0, raw) if is_padding else (Status.BAD_SIGNATURE, bytes(2 * size))
            )
        for cut in range(len(der)):
            assert (
                driver.ecc_signature_from_padded_der(core, *sized(der[:cut]), found)
                == Status.BAD_SIGNATURE
            )
    assert (
        written(driver.ecc_signature_to_der, handle_for(size, 32), raw, room=300)[0] == WRONG_CURVE
    )


@pytest.mark.needs("verilator")
@pytest.mark.parametrize("kind", TOY_FILES)
def test_a_point_goes_to_sec1_and_back(tmp_path, kind):
    curve = get_curve(TOY_FILES[kind])
    rig = Rig(write_driver(tmp_path), Plan.of(curve, operations="decompress"))
    assert rig.driver.ecc_init(rig.core, None, None) == 0
    for k in range(1, 7):
        point = curve.multiply(k, curve.generator)
        raw = octets(1, *point)
        for compressed in (0, 1):
            right = encode_point(point, curve, compressed=bool(compressed))
            found = written(
                rig.driver.ecc_point_to_sec1, rig.core, raw, compressed, room=len(right)
            )
            assert found == (
                (Status.UNSUPPORTED, b"") if compressed and kind == "binary" else (0, right)
            )
            assert rig.call("point_from_sec1", *sized(right), gives=2) == (0, raw)
    assert written(rig.driver.ecc_point_to_sec1, rig.core, raw, 0, room=2)[0] == Status.BAD_DATA
    for wrong in (b"", b"\0", b"\4" + raw[:1], b"\6" + raw, b"\2" + raw, b"\4" + raw + b"\0"):
        assert rig.call("point_from_sec1", *sized(wrong), gives=2) == (Status.BAD_DATA, bytes(2))


LOCKING = """
int depth, takings, unguarded;
void ecc_lock(void) { takings++; unguarded += depth++; }
void ecc_unlock(void) { depth--; }
uint32_t ecc_read(volatile void *base, uint32_t offset) { unguarded += depth != 1; return 0; }
void ecc_write(volatile void *base, uint32_t offset, uint32_t value) { unguarded += depth != 1; }
"""


def test_every_function_takes_the_lock_once_and_touches_the_bus_only_under_it(tmp_path):
    write_driver(tmp_path)
    (tmp_path / "hooks.c").write_text("#include <stdint.h>" + LOCKING)
    flags = (
        "-DECC_CUSTOM_IO -DECC_CUSTOM_LOCK -std=c99 -Wall -Wextra -Wconversion -pedantic -Werror"
    )
    for command in (
        f"cc {flags} -fPIC -c ecc_core.c",
        "cc -shared -fPIC ecc_core.o hooks.c -o locked.so",
    ):
        subprocess.run(command.split(), cwd=tmp_path, check=True)
    library = ctypes.CDLL(str(tmp_path / "locked.so"))
    names = set(re.findall(r"(?m)^(?:int|void) (ecc_\w+)\(", (tmp_path / "ecc_core.h").read_text()))
    names -= {"ecc_lock", "ecc_unlock", "ecc_write"}
    for name in names:
        core = new_handle()
        view = Handle.from_buffer(core)
        view.operations, view.limit, view.field_bytes, view.order_bytes, view.hash_bytes = (
            2**31 - 1,
            2,
            1,
            1,
            32,
        )
        text = re.search(rf"{name}\(([^;]*)\);", (tmp_path / "ecc_core.h").read_text())[1]
        others = [
            new_handle() if re.search(r"[*[]", each) and "random" not in each else None
            for each in text.split(",")[1:]
        ]
        getattr(library, name)(core, *others)
    counts = [
        ctypes.c_int.in_dll(library, each).value for each in ("depth", "takings", "unguarded")
    ]
    assert counts == [0, len(names), 0]
