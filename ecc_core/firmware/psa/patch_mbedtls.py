"""Have Mbed TLS 3.6 call ecc-core's PSA driver:  python3 patch_mbedtls.py path/to/mbedtls

It changes the dispatch, both as generated and in its templates, and three places in psa_crypto.c:
that library has no entry point for destroying a key, and refuses to agree with an opaque one.
Nothing is written unless every place is found. Running it again changes nothing.
"""

import re
import shutil
import sys
from pathlib import Path

HEADER = "ecc_core_psa_dispatch.h"
TEMPLATES = "scripts/data_files/driver_templates"
KEY = "attributes, key_buffer, key_buffer_size"

# For each file, its wrappers, each with the driver's function and the arguments for that.
CALLS = {
    "psa_crypto_driver_wrappers.h": {
        "sign_hash": f"sign_hash({KEY}, alg, hash, hash_length, signature, signature_size, "
        "signature_length)",
        "verify_hash": f"verify_hash({KEY}, alg, hash, hash_length, signature, signature_length)",
        "key_agreement": f"key_agreement({KEY}, alg, peer_key, peer_key_length, shared_secret, "
        "shared_secret_size, shared_secret_length)",
        "generate_key": f"generate_key({KEY}, key_buffer_length)",
        "import_key": "import_key(attributes, data, data_length, key_buffer, key_buffer_size, "
        "key_buffer_length, bits)",
        "get_key_buffer_size_from_key_data": "get_key_buffer_size(attributes, key_buffer_size)",
        "export_key": "",
        "copy_key": "",
    },
    "psa_crypto_driver_wrappers_no_static.c": {
        "export_public_key": f"export_public_key({KEY}, data, data_size, data_length)",
        "get_key_buffer_size": "get_key_buffer_size(attributes, key_buffer_size)",
        "get_builtin_key": "get_builtin_key(slot_number, attributes, key_buffer, key_buffer_size, "
        "key_buffer_length)",
    },
}


class UnknownSourceError(Exception):
    """A place that has to be changed is not there."""


def replaced(text: str, pattern: str, replacement: str) -> str:
    text, count = re.subn(pattern, replacement, text, count=1, flags=re.M | re.S)
    if not count:
        raise UnknownSourceError(pattern)
    return text


def begun_with(text: str, wrapper: str, block: str) -> str:
    head = rf"(^[\w ]*psa_driver_wrapper_{wrapper}\([^)]*\)\s*\{{\n)"
    return replaced(text, head, rf"\1    {{ /* ecc-core */\n{block}    }}\n")


def with_header(text: str) -> str:
    return replaced(text, r'(^#include "common.h"\n)', rf'\1#include "{HEADER}"\n')


def dispatching(text: str, name: str) -> str:
    for wrapper, call in CALLS[name].items():
        block = "        if (ecc_psa_is_in_core(attributes)) return PSA_ERROR_NOT_PERMITTED;\n"
        if call:
            block = (
                f"        psa_status_t own = ecc_psa_{call};\n"
                "        if (own != PSA_ERROR_NOT_SUPPORTED || ecc_psa_is_in_core(attributes)) "
                "return own;\n"
            )
        text = begun_with(text, wrapper, block)
    if name.endswith(".h"):
        block = "        psa_status_t own = ecc_psa_init();\n        if (own) return own;\n"
        text = begun_with(text, "init", block)
    return with_header(text)


def releasing_and_agreeing(text: str) -> str:
    text = replaced(
        text,
        r"(^psa_status_t psa_wipe_key_slot\([^)]*\)\s*\{\n)(.*?)^    return status;",
        r"\1    psa_status_t released = ecc_psa_release_key(&slot->attr, slot->key.data, "
        r"slot->key.bytes);\n\2    return status == PSA_SUCCESS ? released : status;",
    )
    for function in ("psa_key_derivation_key_agreement", "psa_raw_key_agreement"):
        getter = rf"(^psa_status_t {function}\((?:(?!^\}}).)*?psa_get_and_lock_)transparent_"
        text = replaced(text, getter, r"\1")
    return with_header(text)


def patch(root: Path) -> None:
    """The templates are written first, so that the generated files stay the newer."""
    version = (root / "include/mbedtls/build_info.h").read_text()
    if not re.search(r'MBEDTLS_VERSION_STRING +"3\.6\.', version):
        sys.exit(f"patch_mbedtls.py: error: {root} is not Mbed TLS 3.6")
    names = {root / TEMPLATES / f"{name}.jinja": name for name in CALLS}
    names |= {path: name for name in CALLS if (path := root / "library" / name).exists()}
    changed = {}
    for path in (*names, root / "library/psa_crypto.c"):
        if HEADER not in (text := path.read_text()):
            changed[path] = (
                dispatching(text, names[path]) if path in names else releasing_and_agreeing(text)
            )
    shutil.copy(Path(__file__).with_name(HEADER), root / "library")
    for path, text in changed.items():
        path.write_text(text)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        patch(Path(sys.argv[1]))
    except OSError as error:
        sys.exit(f"patch_mbedtls.py: error: {error.filename}: {error.strerror}")
    except UnknownSourceError as error:
        sys.exit(f"patch_mbedtls.py: error: this source has nothing that matches {error}")
