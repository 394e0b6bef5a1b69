"""From what names a curve to the curve: the catalogue, a curve file, or OpenSSL's parameters."""

import os
import re
import shlex
from pathlib import Path

from asn1crypto import keys

from ..errors import CurveError, EccError, InputError, excerpt
from .asn1 import parsing, pem_blocks
from .catalogue import find_curve, nearest_curves
from .curve import Curve
from .curve_file import curve_from_text
from .parameters import decode_parameters
from .reading import STANDARD_STREAM, FileName, decode_text, naming, read_bytes

CurveLike = Curve | FileName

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
    if found := find_curve(curve):
        return found
    if os.path.exists(curve) or os.sep in curve or curve.lower().endswith(_SUFFIXES):
        return load_curve(curve)
    raise CurveError(f"unknown curve {excerpt(curve)}; the nearest are {nearest_curves(curve)}")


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
