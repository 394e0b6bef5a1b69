"""The TOML description of a curve, as ``docs/curves.md`` specifies it."""

import os
import tomllib
from pathlib import Path
from typing import Any

from ..errors import CurveError, InputError, excerpt, nearest
from .curve import BinaryCurve, Point
from .encoding import parse_hex, read_text
from .field import BinaryField

FORMAT = 1

_REQUIRED = ("polynomial", "a", "b", "gx", "gy", "order")
_KEYS = (*_REQUIRED, "cofactor", "name", "format")


def load_curve(path: str | os.PathLike[str]) -> BinaryCurve:
    """Read and validate a curve file."""
    try:
        text = read_text(path, limit=64 << 10)
    except InputError as error:
        raise CurveError(str(error)) from None
    try:
        return curve_from_table(tomllib.loads(text), name=Path(path).stem[:64])
    except InputError as error:
        raise CurveError(f"{os.fspath(path)}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise CurveError(f"{os.fspath(path)} is not valid TOML: {error}") from None


def curve_from_table(table: dict[str, Any], *, name: str, trusted: bool = False) -> BinaryCurve:
    """Make a curve from a parsed file. ``name`` serves if the table has none."""
    entries = {key.lower(): value for key, value in table.items()}
    if len(entries) != len(table):
        raise CurveError("a key is given twice, in different letter case")
    if entries.get("format", FORMAT) not in (FORMAT, str(FORMAT)):
        found = excerpt(str(entries["format"]))
        raise CurveError(f"this release reads format {FORMAT}, not {found}")
    for key in entries:
        if key not in _KEYS:
            raise CurveError(f"unknown key {excerpt(key)}; the nearest are {nearest(key, _KEYS)}")
    if missing := [key for key in _REQUIRED if key not in entries]:
        raise CurveError(f"missing {', '.join(missing)}")

    def number(key: str) -> int:
        value = entries[key]
        if isinstance(value, str):
            return parse_hex(value, key)
        if type(value) is not int:
            raise CurveError(f"{key} must be an integer or a hexadecimal string")
        return value

    if isinstance(entries["polynomial"], list):
        field = BinaryField.from_exponents(*entries["polynomial"])
    else:
        field = BinaryField(number("polynomial"))
    return BinaryCurve(
        field,
        a=number("a"),
        b=number("b"),
        generator=Point(number("gx"), number("gy")),
        order=number("order"),
        cofactor=number("cofactor") if "cofactor" in entries else None,
        name=entries.get("name", name),
        _trusted=trusted,
    )


def curve_to_table(curve: BinaryCurve) -> dict[str, Any]:
    """What ``curve_from_table`` reads back as this curve."""
    values = (
        curve.field.polynomial,
        curve.a,
        curve.b,
        *curve.generator,
        curve.order,
        curve.cofactor,
    )
    numbers = zip((*_REQUIRED, "cofactor"), values, strict=True)
    return {"name": curve.name} | {key: f"{n:x}" for key, n in numbers if n is not None}
