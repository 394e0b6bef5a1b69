"""The standard curves, by name."""

import os
import re
import tomllib
from functools import cache
from importlib import resources
from typing import Any

from ..errors import CurveError, excerpt, nearest
from .curve import BinaryCurve
from .curve_file import curve_from_table, load_curve

CurveLike = BinaryCurve | str | os.PathLike[str]


@cache
def _tables() -> dict[str, dict[str, Any]]:
    """The catalogue's entries, by SEC name."""
    return tomllib.loads(resources.files(__package__).joinpath("catalogue.toml").read_text())


@cache
def _load(sec_name: str) -> BinaryCurve:
    # The tests validate every entry, which spares each user the wait.
    return curve_from_table(_tables()[sec_name], name=sec_name, trusted=True)


def _names() -> dict[str, str]:
    """Every NIST and SEC name, mapped to the SEC name."""
    return {name: sec for sec, table in _tables().items() for name in (table.get("name", sec), sec)}


def standard_curves() -> dict[str, BinaryCurve]:
    """Every catalogue curve, by SEC name. A curve's ``name`` is its NIST name, if it has one."""
    return {sec_name: _load(sec_name) for sec_name in _tables()}


def find_curve(name: str) -> BinaryCurve | None:
    """The catalogue curve of this name, in any letter case and with or without its hyphen."""

    def plain(text: str) -> str:
        return re.sub(r"[-_\s]", "", text).lower()

    return next(
        (_load(sec) for known, sec in _names().items() if plain(known) == plain(name)), None
    )


def get_curve(curve: CurveLike) -> BinaryCurve:
    """The curve for a NIST or SEC name, or for the path of a curve file."""
    if isinstance(curve, BinaryCurve):
        return curve
    if isinstance(curve, os.PathLike):
        return load_curve(curve)
    if not isinstance(curve, str):
        raise CurveError(f"a curve is a name, a path or a BinaryCurve, not {type(curve).__name__}")
    if found := find_curve(curve):
        return found
    if os.path.exists(curve) or os.sep in curve or curve.lower().endswith(".toml"):
        return load_curve(curve)
    if re.match(r"(?i)p-?\d|secp|prime|brainpool", curve):
        raise CurveError(f"{excerpt(curve)} is over a prime field, and only binary curves work")
    raise CurveError(f"unknown curve {excerpt(curve)}; the nearest are {nearest(curve, _names())}")
