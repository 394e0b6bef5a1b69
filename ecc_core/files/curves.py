"""From what names a curve to the curve: the catalogue, a curve file, or OpenSSL's parameters."""

import os
import re
import shlex
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from asn1crypto import keys

from ..errors import CurveError, EccError, InputError, excerpt
from ..model.catalogue import find_curve, nearest_curves
from ..model.curve import Curve
from ..model.curve_table import curve_from_table
from .asn1 import parsing, pem_blocks
from .parameters import decode_parameters
from .reading import STANDARD_STREAM, FileName, decode_text, naming, read_bytes

CurveLike = Curve | FileName
CurvesLike = CurveLike | Sequence[CurveLike]
"""One curve; or several, as a list or as names and paths with commas between them."""

_SUFFIXES = (".toml", ".pem", ".der")
_DER = re.compile(rb"(?s)\x06|\x30.{1,3}[\x02\x30]")  # a curve's name, or a structure


def get_curve(curve: CurveLike) -> Curve:
    """The curve for a name, or for the path of a curve file or of OpenSSL's parameters."""
    if isinstance(curve, Curve):
        return curve
    if isinstance(curve, os.PathLike) or curve == STANDARD_STREAM:
        return load_curve(curve)
    if not isinstance(curve, str):
        raise CurveError(f"a curve is a name, a path or a curve object, not {type(curve).__name__}")
    if split_curves(curve) != [curve]:
        raise CurveError(f"one curve is needed here, not the list {excerpt(curve)}")
    return find_curve(curve) or load_curve(locate_curve(curve))


def split_curves(curves: CurvesLike, folder: str = "") -> list[CurveLike]:
    """Each of the curves that are named. A file in the folder may have a comma in its name."""
    if (
        isinstance(curves, str)
        and "," in curves
        and not find_curve(curves)
        and not os.path.exists(os.path.join(folder, curves))
    ):
        curves = [name.strip() for name in curves.split(",") if name.strip()]
    if not isinstance(curves, list | tuple):
        return [curves]  # type: ignore[list-item]
    if not curves:
        raise CurveError("the list of curves is empty")
    return list(curves)


def get_curves(curves: CurvesLike) -> tuple[Curve, ...]:
    return tuple(map(get_curve, split_curves(curves)))


def locate_curve(name: str, folder: str = "") -> str:
    """A catalogue curve's name as it is; or else the path of the file of that name in a folder."""
    if find_curve(name):
        return name
    path = os.path.join(folder, name)
    if (name and os.path.exists(path)) or os.sep in name or name.lower().endswith(_SUFFIXES):
        # Without its folder, a file may be taken for standard input.
        return os.path.join(os.curdir, path) if path == STANDARD_STREAM else path
    raise CurveError(f"unknown curve {excerpt(name)}; the nearest are {nearest_curves(name)}")


def load_curve(path: FileName) -> Curve:
    """Read and validate a curve file, or what ``openssl ecparam`` writes as PEM or DER."""
    try:
        raw = read_bytes(path, limit=64 << 10)
        with naming(path):
            return _decode(raw, path)
    except EccError as error:
        raise CurveError(str(error)) from None


def _decode(raw: bytes, path: FileName) -> Curve:
    text, form = decode_text(raw), "DER"
    if any(line.strip().startswith("-----BEGIN") for line in text.split("\n")):
        blocks, form = pem_blocks(text), "PEM"
        found = [block for block in blocks if block.label in ("EC PARAMETERS", "SM2 PARAMETERS")]
        if len(found) != 1:
            labels = ", ".join(block.label for block in blocks)
            raise InputError(
                f"it has to hold one block of EC PARAMETERS, and holds {labels}; a key or a "
                "certificate goes with --key, and names its own curve"
            )
        raw = found[0].der
    elif not _DER.match(raw):
        name = "custom" if path == STANDARD_STREAM else Path(path).stem[:64]
        return curve_from_text(text, name=name)
    source = f"-inform {form} -in {shlex.quote(os.fspath(path))}"
    with parsing("it is ASN.1, but not the whole parameters of a curve; a key goes with --key"):
        domain = keys.ECDomainParameters.load(raw, strict=True)
        return decode_parameters(domain, f"openssl ecparam {source} -param_enc explicit -out NEW")


def curve_from_text(text: str, *, name: str) -> Curve:
    """Parse and validate a curve file. ``name`` serves if it gives none."""
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        bare = re.search(r"(?mi)^\s*(\w+)\s*=\s*(0\d+|\d*[a-f][0-9a-f]*)\s*(#.*)?$", text)
        advice = f"; {bare[1]} needs quotes or 0x, if it is hexadecimal" if bare else ""
        raise CurveError(f"it is not valid TOML: {error}{advice}") from None
    try:
        return curve_from_table(table, name=name)
    except InputError as error:
        raise CurveError(_blame_decimal_strings(table, name, str(error))) from None


def _blame_decimal_strings(table: dict[str, Any], name: str, failure: str) -> str:
    """Why a table failed, if it has strings that their writer may have meant as decimal."""
    decimal = {
        key: int(value)
        for key, value in table.items()
        if isinstance(value, str) and key.lower() not in ("name", "form")
        if re.fullmatch(r"\s*-?[1-9][0-9]{1,400}\s*", value)
    }
    if not decimal:
        return failure
    rule = "a number in quotes is read as hexadecimal"
    try:
        curve_from_table(table | decimal, name=name)
    except InputError:
        return f"{failure}; {rule}, so if {' or '.join(decimal)} is decimal, leave out its quotes"
    return f"{rule}, and the digits of {', '.join(decimal)} are decimal: leave out the quotes"
