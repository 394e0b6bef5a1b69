"""The C driver on a core with several curves."""

import ctypes
import hashlib
from types import SimpleNamespace

import pytest

from c_driver import DRAW, WRONG_CURVE, Key, Rig, new_handle, octets, sized, write_driver
from ecc_core import Status, get_curve
from ecc_core.designs.plan import Plan
from ecc_core.model.curve_table import fingerprint
from ecc_core.verify.several import TRIAL_CURVE
from support import TOY_FILES

pytestmark = [pytest.mark.slow, pytest.mark.needs("verilator", "cc")]
FIRST, SECOND, LONG = map(get_curve, (TOY_FILES["prime"], "brainpoolP224r1", "P-192"))


class Description(ctypes.Structure):
    _fields_ = (
        ("bytes", ctypes.c_size_t),
        *((name, ctypes.c_char_p) for name in ("p", "a", "b", "gx", "gy", "n")),
        ("cofactor", ctypes.c_uint32),
    )


@pytest.fixture(scope="module")
def shared_rig(tmp_path_factory):
    operations = "public_key,ecdh,slots,hash,sha512"
    plan = Plan.of([FIRST, SECOND], "tiny", operations=operations, any_curve=192)
    rig = Rig(write_driver(tmp_path_factory.mktemp("driver")), plan)
    assert rig.driver.ecc_init(rig.core, None, DRAW) == 0
    return rig


@pytest.fixture
def rig(shared_rig):
    assert shared_rig.call("clear") == 0
    yield shared_rig
    assert not shared_rig.errors


def load(rig, curve, *, force=False, **changes):
    numbers = {"p": curve.field.p, "a": curve.a, "b": curve.b, "n": curve.order}
    numbers |= dict(zip(("gx", "gy"), curve.generator, strict=True)) | changes
    given = Description(
        32, cofactor=curve.cofactor, **{k: n.to_bytes(32) for k, n in numbers.items()}
    )
    handle = new_handle()
    return rig.driver.ecc_load_curve(handle, rig.core, ctypes.byref(given), int(force)), handle


def public_key(rig, handle, curve, slot=0):
    """The status; and whether the point is that of the key 5."""
    size, key = -(-curve.field.m // 8), key_of(curve)
    held = Key(None, slot) if slot else Key(key, 0)
    status, point = rig.call("public_key", held, gives=2 * size, core=handle)
    return status, point == octets(size, *curve.multiply(5, curve.generator))


def key_of(curve):
    return (5).to_bytes(-(-curve.order.bit_length() // 8))


def test_a_handle_chooses_a_named_curve_or_a_loaded_one(rig):
    second, unknown = new_handle(), new_handle()
    for handle, curve, status in ((second, SECOND, 0), (unknown, LONG, WRONG_CURVE)):
        assert (
            rig.driver.ecc_select_curve(handle, rig.core, ctypes.c_uint32(fingerprint(curve)))
            == status
        )
    assert public_key(rig, unknown, FIRST)[0] != 0
    status, loaded = load(rig, LONG)
    assert status == 0
    for handle, curve in ((loaded, LONG), (rig.core, FIRST), (second, SECOND), (loaded, LONG)):
        assert public_key(rig, handle, curve) == (0, True)


def test_a_loaded_curves_keys_stay_on_it_and_hold_off_the_next(rig):
    _, loaded = load(rig, LONG)
    assert rig.call("load_key", 4, key_of(LONG), 0, core=loaded) == 0
    assert public_key(rig, rig.core, FIRST, slot=4)[0] == Status.BAD_KEY
    assert rig.driver.ecc_slot_curve(found := new_handle(), rig.core, 4) == 0
    assert public_key(rig, found, LONG, slot=4) == (0, True)
    assert [load(rig, curve)[0] for curve in (LONG, TRIAL_CURVE)] == [0, Status.OCCUPIED]
    status, other = load(rig, TRIAL_CURVE, force=True)
    assert (status, public_key(rig, other, TRIAL_CURVE)) == (0, (0, True))
    assert public_key(rig, other, TRIAL_CURVE, slot=4)[0] == Status.BAD_KEY
    assert public_key(rig, loaded, LONG)[0] == Status.NO_CURVE


@pytest.mark.parametrize(
    "changes", [{"gy": 1}, {"p": 0}, {"p": 114}, {"n": 29}, {"p": 2**255 + 1}], ids=str
)
def test_a_bad_curve_is_refused_and_its_handle_is_dead(rig, changes):
    status, handle = load(rig, TRIAL_CURVE, **changes)
    assert (status, public_key(rig, handle, TRIAL_CURVE)[0] != 0) == (Status.BAD_CURVE, True)


def test_a_hash_is_chosen_by_its_size(rig):
    message = bytes(range(150))
    for name, size in (("sha256", 32), ("sha512", 64)):
        found = rig.call("sha2", ctypes.c_size_t(size), *sized(message), gives=size)
        assert found == (0, hashlib.new(name, message).digest())
    assert rig.call("sha2", ctypes.c_size_t(48), *sized(message), gives=48)[0] == Status.UNSUPPORTED


def test_with_no_randomness_a_handle_from_before_a_reset_stays_stale(rig):
    """The curves share all but their generator, and their tickets follow each other."""
    core = new_handle()
    assert rig.driver.ecc_init(core, None, None) == 0
    plain = SimpleNamespace(driver=rig.driver, core=core)
    _, stale = load(plain, TRIAL_CURVE)
    rig.bench.poke(rst=1)
    rig.bench.run()
    rig.bench.poke(rst=0)
    for k in range(2, 22):
        gx, gy = TRIAL_CURVE.multiply(k, TRIAL_CURVE.generator)
        assert load(plain, TRIAL_CURVE, gx=gx, gy=gy)[0] == 0
        assert public_key(rig, stale, TRIAL_CURVE)[0] == Status.NO_CURVE
