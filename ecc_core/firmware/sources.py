"""What the register map yields for software: the C header, and the tables of its page."""

from collections.abc import Iterator
from importlib import resources

from ..designs.design import MAX_LOADED_BITS
from ..gateware.bus import register_map as rm
from ..model.catalogue import curves_25519, standard_curves
from ..model.curve_table import fingerprint
from ..protocol.codes import NO_OPERATION, REPLACE, Flag, Status
from ..protocol.loading import LOADED, SIZE_STEP
from ..protocol.sealing import hash_for_order
from ..schemes.catalogue import CODES, KEY_USES
from .locking import with_lock


def driver_files() -> dict[str, str]:
    """The text of each file, by its name. The driver knows the map only through the header."""
    folder = resources.files(__package__)
    header, source = (folder.joinpath(name).read_text() for name in ("ecc_core.h", "ecc_core.c"))
    driver = {"ecc_core.h": header, "ecc_core.c": with_lock(header, source)}
    return {"ecc_core_regs.h": "".join(f"{line}\n" for line in _header()), **driver}


def _header() -> Iterator[str]:
    yield "/* An ecc-core peripheral's registers, from `ecc-core driver`. Offsets are in bytes. */"
    yield from ("#ifndef ECC_CORE_REGS_H", "#define ECC_CORE_REGS_H", "")
    yield f"#define ECC_IDENTIFICATION {rm.IDENTIFICATION:#x}u"
    yield f"#define ECC_NO_OPERATION {NO_OPERATION}"
    for register in rm.REGISTERS:
        name = register.name.upper()
        yield from ("", f"/* {register.access}: {register.meaning} */".replace("`", ""))
        yield f"#define ECC_REG_{name} {register.address:#05x}u"
        for field, (offset, width, _) in register.fields.items():
            yield f"#define ECC_{name}_{field.upper()}_SHIFT {offset}"
            yield f"#define ECC_{name}_{field.upper()}_MASK {(1 << width) - 1 << offset:#x}u"
    statuses = {"OK" if s is Status.POINT else s.name: int(s) for s in Status}
    for prefix, values in (
        ("ECC_OP_", {name.upper(): code for name, code in CODES.items()}),
        ("ECC_FLAG_", {name: int(flag) for name, flag in Flag.__members__.items()}),
        ("ECC_INFINITY_", {"TO_REPLACE": REPLACE}),
        (
            "ECC_USE_",
            {"EMPTY": 0} | {use.name.upper(): code for code, use in sorted(KEY_USES.items())},
        ),
        (
            "ECC_FLAG_TO_SEAL_FOR_",
            {u.name.upper(): int(u.flags) for u in KEY_USES.values() if u.flags},
        ),
        ("ECC_FORM_", {form.upper(): code for code, form in enumerate(rm.FORMS)}),
        ("ECC_", statuses),
        (
            "ECC_ENTRY_",
            {name.upper(): 4 * i for i, name in enumerate(rm.CURVE_ENTRY)}
            | {"BYTES": 4 * rm.ENTRY_WORDS},
        ),
        (
            "ECC_",
            {"LOADED_CURVE": LOADED, "SIZE_STEP": SIZE_STEP, "MAX_LOADED_BITS": MAX_LOADED_BITS},
        ),
        # The width of an order from which a curve has that hash.
        (
            "ECC_",
            {f"{hash_for_order(n).name.upper()}_FROM": n for n in range(MAX_LOADED_BITS, 0, -1)},
        ),
    ):
        yield ""
        yield from (f"#define {prefix}{name} {value}" for name, value in values.items())
    yield from ("", "/* What CURVE reads, by each name of each standard curve. */")
    for sec_name, curve in (standard_curves("all") | curves_25519()).items():
        for name in dict.fromkeys((sec_name, curve.name)):
            yield f"#define ECC_CURVE_{name.upper().replace('-', '')} {fingerprint(curve):#010x}u"
    order = standard_curves("prime")["secp256k1"].order.to_bytes(32)
    yield from ("", f"#define ECC_ORDER_SECP256K1 {{{', '.join(map(hex, order))}}}", "", "#endif")


def register_rows() -> Iterator[tuple[str, ...]]:
    """Offset, name, access or bits, and meaning: for each register, and then for its fields."""
    for register in rm.REGISTERS:
        yield (
            f"`{register.address:#05x}`",
            f"`{register.name.upper()}`",
            register.access,
            register.meaning,
        )
        for name, (offset, width, meaning) in register.fields.items():
            bits = f"bit {offset}" if width == 1 else f"bits {offset} to {offset + width - 1}"
            yield "", f"`.{name}`", bits, meaning
