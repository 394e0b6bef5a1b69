"""The PSA Crypto driver's files."""

from collections.abc import Iterator
from importlib import resources

from ...files.curves import get_curve
from ...model.curve_table import fingerprint

_FILES = ("ecc_core_psa.h", "ecc_core_psa_dispatch.h", "ecc_core_psa.c", "patch_mbedtls.py")
_FAMILIES = {
    "SECP_R1": ("P-192", "P-224", "P-256", "P-384", "P-521"),
    "SECP_K1": ("secp256k1",),
    "BRAINPOOL_P_R1": tuple(f"brainpoolP{bits}r1" for bits in (224, 256, 320, 384, 512)),
    "MONTGOMERY": ("X25519", "Ed25519"),  # A core for Ed25519 agrees by X25519 too.
}


def psa_files() -> dict[str, str]:
    """The text of each file, by its name."""
    files = {name: resources.files(__package__).joinpath(name).read_text() for name in _FILES}
    return files | {"ecc_core_psa_curves.h": "".join(f"{line}\n" for line in _curves())}


def _curves() -> Iterator[str]:
    yield "/* For ecc_core_psa.c: the curves that PSA and a core may share, with their orders. */"
    yield "static const known_curve curves[] = {"
    for family, names in _FAMILIES.items():
        for curve in map(get_curve, names):
            octets = curve.order.to_bytes(-(-curve.field.m // 8))
            order = "".join(f"\\x{octet:02x}" for octet in octets)
            numbers = f"{curve.field.m}, {fingerprint(curve):#010x}u"
            yield f"    {{PSA_ECC_FAMILY_{family}, {numbers}, /* {curve.name} */"
            yield f'     (const uint8_t *)"{order}"}},'
    yield "};"
