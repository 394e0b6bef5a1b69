"""A slot as a key of pyca/cryptography, against that library's own keys."""

import copy
import hashlib
import runpy

import pytest
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils, x25519

from ecc_core import InputError, RefusedError, Slot
from ecc_core.pyca import SlotKey
from model_device import ModelDevice
from support import ROOT, TOY_FILE

D = 0x1234_5678
OWN = ec.derive_private_key(D, ec.SECP256R1())
SHA256 = ec.ECDSA(hashes.SHA256())


@pytest.fixture
def device():
    return ModelDevice("P-256")


@pytest.mark.parametrize(
    ("name", "curve", "hash"),
    [("P-256", ec.SECP256R1(), hashes.SHA256()), ("P-384", ec.SECP384R1(), hashes.SHA384())],
)
def test_a_deterministic_signature_is_the_librarys_own(name, curve, hash):
    device, own = ModelDevice(name), ec.derive_private_key(D, curve)
    key = SlotKey(device, device.seal_key(1, D))
    assert (key.public_key(), key.curve.name) == (own.public_key(), curve.name)
    assert key.key_size == own.key_size
    digest = hashlib.new(hash.name, b"text").digest()
    for data, algorithm in ((b"text", hash), (memoryview(digest), utils.Prehashed(hash))):
        scheme = ec.ECDSA(algorithm, deterministic_signing=True)
        assert key.sign(data, scheme) == own.sign(data, scheme)


@pytest.mark.parametrize("hash", [hashes.SHA256(), hashes.SHA3_384(), hashes.SHA512_224()])
def test_other_signatures_differ_and_verify(device, hash):
    key = SlotKey(device, device.seal_key(1, D))
    signatures = {key.sign(b"text", ec.ECDSA(hash)) for _ in range(2)}
    assert len(signatures) == 2
    OWN.public_key().verify(signatures.pop(), b"text", ec.ECDSA(hash))


def test_both_sides_agree(device):
    device.generate_key(1, use="agreement")
    key = copy.deepcopy(copy.copy(SlotKey(device, 1)))
    assert key.exchange(ec.ECDH(), OWN.public_key()) == OWN.exchange(ec.ECDH(), key.public_key())


def test_what_a_slot_cannot_do_is_refused(device):
    key = SlotKey(device, device.seal_key(1, D))
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    other = ec.derive_private_key(D, ec.SECP384R1()).public_key()
    sha3 = ec.ECDSA(utils.Prehashed(hashes.SHA3_256()), deterministic_signing=True)
    for error, message, call in [
        (RefusedError, "stays in slot 1", key.private_numbers),
        (RefusedError, "stays", lambda: key.private_bytes(*form, serialization.NoEncryption())),
        (RefusedError, "not for that", lambda: key.exchange(ec.ECDH(), OWN.public_key())),
        (RefusedError, "empty", lambda: SlotKey(device, 2)),
        (InputError, "on secp384r1", lambda: key.exchange(ec.ECDH(), other)),
        (InputError, "must be an Ell", lambda: key.exchange(ec.ECDH(), OWN)),
        (InputError, "32 bytes, not 4", lambda: key.sign(b"text", sha3)),
        (InputError, "not sha3_256", lambda: key.sign(bytes(32), sha3)),
        (InputError, "no keys on toy", lambda: SlotKey(ModelDevice(TOY_FILE), 1)),
        (InputError, "Board or a Simulator", lambda: SlotKey("auto", 1)),
        (UnsupportedAlgorithm, "ECDSA", lambda: key.sign(b"text", ec.ECDH())),
        (UnsupportedAlgorithm, "ECDH", lambda: key.exchange(SHA256, OWN.public_key())),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_a_key_that_has_been_replaced_is_not_used(device):
    key = SlotKey(device, device.load_key(1, D, signing=True))
    device.load_key(1, D + 1, signing=True, force=True)
    with pytest.raises(RefusedError, match="no longer"):
        key.sign(b"text", SHA256)
    with pytest.raises(RefusedError, match="no longer"):
        key.exchange(ec.ECDH(), OWN.public_key())


def test_the_example_has_a_key_born_and_then_keeps_it(device, monkeypatch, capsys):
    monkeypatch.setattr("ecc_core.Simulator", lambda *_, **__: device)
    monkeypatch.setattr("sys.argv", ["certificate_request.py"])
    keys = []
    for _ in range(2):
        runpy.run_path(str(ROOT / "examples" / "certificate_request.py"))
        keys.append(x509.load_pem_x509_csr(capsys.readouterr().out.encode()).public_key())
    assert keys == [SlotKey(device, Slot(1)).public_key()] * 2


def test_an_ed25519_slot_signs_a_request_until_its_key_is_replaced():
    (device := ModelDevice("Ed25519")).ed25519.generate_key(1)
    key = SlotKey(device, 1)
    request = x509.CertificateSigningRequestBuilder().subject_name(x509.Name([])).sign(key, None)
    assert isinstance(key, ed25519.Ed25519PrivateKey)
    assert (request.is_signature_valid, request.public_key()) == (True, key.public_key())
    device.ed25519.generate_key(1, force=True)
    with pytest.raises(RefusedError, match="no longer holds"):
        key.sign(b"text")
    with pytest.raises(RefusedError, match="cannot be read"):
        key.private_bytes_raw()


@pytest.mark.parametrize("curve", ["X25519", "Ed25519"])
def test_an_x25519_slot_agrees_until_its_key_is_replaced(curve):
    (device := ModelDevice(curve)).x25519.generate_key(1)
    key, peer = SlotKey(device, 1), x25519.X25519PrivateKey.generate()
    assert key.exchange(peer.public_key()) == peer.exchange(key.public_key())
    device.x25519.generate_key(1, force=True)
    with pytest.raises(RefusedError, match="no longer holds"):
        key.exchange(peer.public_key())
    with pytest.raises(RefusedError, match="slot 2"):
        SlotKey(device, 2)
