"""A core's configuration: all of its options, in a TOML file or in the header of its Verilog."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import tomli_w

from ..errors import DesignError, InputError, choose, excerpt, nearest
from ..files.curves import locate_curve, split_curves
from ..files.python_files import is_script
from ..files.reading import STANDARD_STREAM, FileName, decode_text, naming, read_bytes, shown
from ..model.catalogue import find_curve
from ..model.curve import Curve
from ..model.curve_table import curve_from_table, curve_to_table
from ..rtl.targets import check_target
from ..schemes.catalogue import listed_names
from .catalogue import design_name, get_design
from .design import OPTIONS
from .plan import Plan

FORMAT = 1
BUS_NAMES = ("wishbone", "axi-lite", "apb", "axi-stream")
NO_BUS = "none"

_TYPES: dict[str, tuple[type, ...]] = {
    "curve": (str, dict, list),
    "design": (str, dict),
    "operations": (str, list),
    **dict.fromkeys(OPTIONS, (int,)),
    **dict.fromkeys(("target", "bus", "name"), (str,)),
    **dict.fromkeys(("harden", "resetn"), (bool,)),
}
KEYS = tuple(_TYPES)
_WORDS = {str: "text in quotes", int: "a whole number", bool: "true or false"}

_SECTION = "Configuration: `ecc-core generate --config` reads it from this file"
_IN_HEADER = re.compile(r"(?m)^// Configuration\b.*\n((?://  .*\n)+)")
_LONGEST = 64 << 10  # bytes of a TOML file, or of a Verilog file's header
_LONGEST_VERILOG = 256 << 20
_LONGEST_NUMBER = 64  # bits: TOML promises no more


@dataclass(frozen=True)
class _OwnDesign:
    """Stands for a user's design in a header, which can hold its name but not its code."""

    name: str


@dataclass(frozen=True)
class Config:
    """The options that were chosen for a core. Any other is left to its default.

    Attributes
    ----------
    settings : by the flags' names. A path in them is relative to the working folder.
    path : the file that they were read from, if there is one.
    sources : that file, and the files that it names.
    """

    settings: Mapping[str, Any] = field(default_factory=dict)
    path: FileName | None = None
    sources: tuple[FileName, ...] = ()

    @classmethod
    def of(cls, path: FileName | None, curve: object = None, **arguments: object) -> Self:
        """A file's settings, with those arguments in their place that are not ``...``."""
        given = {key: value for key, value in arguments.items() if value is not ...}
        given |= {} if curve is None else {"curve": curve}
        if path is None:
            return cls(given)
        config = cls._read(path)
        if not config.settings and curve is None:
            raise InputError(f"{shown(path)} is blank: it needs at least a curve")
        settings = {**config.settings, **given}
        if isinstance(design := settings.get("design"), _OwnDesign):
            raise DesignError(
                f"{shown(path)} was made with a design of your own, {excerpt(design.name)}, which "
                "it cannot hold: give that design too"
            )
        return replace(config, settings=settings)

    @classmethod
    def _read(cls, path: FileName) -> Self:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"config must be a path, not {type(path).__name__}")
        raw = read_bytes(path, limit=_LONGEST_VERILOG)
        folder = "" if path == STANDARD_STREAM else os.path.dirname(path)
        with naming(path):
            table = _checked(_parse(raw))
            settings = {key: _setting(key, value, folder) for key, value in table.items()}
        curve, design = settings.get("curve"), settings.get("design")
        sources = [path]
        curves = curve if isinstance(curve, list) else [curve]
        sources += (each for each in curves if isinstance(each, str) and not find_curve(each))
        sources += [design] if isinstance(design, str) and is_script(design) else []
        return cls(settings, path, tuple(sources))

    def plan(self, **options: int | None) -> Plan:
        """The core's plan, with those design options in place of the file's that are not None."""
        if "curve" not in self.settings:
            lacking = "there is" if self.path is None else f"{shown(self.path)} has"
            raise InputError(f"{lacking} no curve: give one, or a config that has one")
        keys = ("curve", "design", "target", "operations", *OPTIONS)
        chosen = {key: self.settings[key] for key in keys if key in self.settings}
        chosen |= {key: n for key, n in options.items() if n is not None}
        return Plan.of(**chosen)


def _parse(raw: bytes) -> dict[str, Any]:
    text = decode_text(raw[:_LONGEST])
    if section := _IN_HEADER.search(text):
        text = re.sub(r"(?m)^//", "", section[1])
    elif re.search(r"(?m)^(// Module \w+: |module \w+ ?\()", text):
        raise InputError("it is Verilog, but its header has no configuration")
    elif len(raw) > _LONGEST:
        raise InputError(f"it is larger than {_LONGEST >> 10} KiB")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        bare = re.search(r"(?mi)^\s*(curve|design|operations|target|bus|name)\s*=\s*\w", text)
        advice = f"; the value of {bare[1]} needs quotes" if bare else ""
        raise InputError(f"it is not valid TOML: {error}{advice}") from None


def _checked(table: dict[str, Any]) -> dict[str, Any]:
    """The table's options, once its format, its keys and their types are known to be right."""
    entries = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(entries) != len(table):
        raise InputError("a key is given twice, in different letter case")
    for key, value in entries.items():
        if isinstance(value, int) and value.bit_length() > _LONGEST_NUMBER:
            raise InputError(f"the number for {excerpt(key)} is far too large")
    if type(number := entries.pop("format", FORMAT)) is not int:
        raise InputError(f"format must be {_WORDS[int]}")
    if number != FORMAT:
        raise InputError(f"this release reads format {FORMAT}, not {number}")
    if {"gx", "gy"} <= entries.keys():
        raise InputError("it is a curve file: give it as the curve")
    for key, value in entries.items():
        if key not in _TYPES and isinstance(value, dict):
            raise InputError(f"{excerpt(key)} is a heading: leave it out, as a file is one core")
        if key not in _TYPES:
            raise InputError(f"unknown key {excerpt(key)}; the nearest are {nearest(key, KEYS)}")
        if type(value) not in _TYPES[key]:
            raise InputError(f"{key} must be {_WORDS[_TYPES[key][0]]}, not {_as_written(value)}")
    return entries


def _as_written(value: object) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a heading or a table"
    return f"the text {excerpt(value)}" if isinstance(value, str) else str(value).lower()[:40]


def _setting(key: str, value: Any, folder: str) -> Any:
    """A value of the right type, as its flag would give it. ``folder`` holds the file."""
    if isinstance(value, str) and not value.isprintable() and key != "operations":
        raise InputError(f"{key} has a control character: write a path with /, or in single quotes")
    match key, value:
        case "curve", dict():
            return curve_from_table(value, name="custom")
        case "curve", list() if not all(isinstance(each, str | dict) for each in value):
            raise InputError("each of the curves must be a name in quotes, or a table")
        case "curve", _ if (curves := split_curves(value, folder)) != [value]:
            settings = (_setting(key, each, folder) for each in curves)
            return [one for each in settings for one in (each if type(each) is list else [each])]
        case "curve", _:
            return locate_curve(value, folder)
        case "design", {"own": str(name)} if len(value) == 1:
            return _OwnDesign(name)
        case "design", dict():
            raise InputError("design is a heading: leave it out, as a file is one core")
        case "design", _:
            return os.path.join(folder, value) if is_script(value) else design_name(value)
        case "operations", list() if not all(isinstance(name, str) for name in value):
            raise InputError("each of the operations must be a name in quotes")
        case "operations", _:
            return ",".join(listed_names(value if isinstance(value, str) else ",".join(value)))
        case "target", _:
            return check_target(value)
        case "bus", _:
            return None if (bus := choose(key, value, (*BUS_NAMES, NO_BUS))) == NO_BUS else bus
    return value


def settings_of(plan: Plan) -> dict[str, Any]:
    """What a file has to say to give this plan again. It names no other file."""
    curves = list(map(_curve_setting, plan.named_curves))
    settings = {"curve": curves if len(curves) > 1 else curves[0], **_design_settings(plan)}
    if others := plan.operation_names[1:]:
        settings["operations"] = ", ".join(others)
    return settings | {"target": plan.target}


def _curve_setting(curve: Curve) -> str | dict[str, Any]:
    known, table = find_curve(curve.name), curve_to_table(curve)
    return curve.name if known and curve_to_table(known) == table else table


def _design_settings(plan: Plan) -> dict[str, Any]:
    """The design, and the options that are not its defaults, which may depend on the curve."""
    design = plan.design
    options = {key: design.option(key) for key in OPTIONS}
    with suppress(DesignError):  # We have no design of that name, or none with those options.
        usual = get_design(plan.curve, design.name)
        changed = {key: n for key, n in options.items() if n != usual.option(key)}
        if get_design(plan.curve, design.name, **changed) == design:
            return {"design": design.name, **changed}
    free = {key: n for key, n in options.items() if key == "harden" or design.values_of(key)}
    return {"design": {"own": design.name}, **free}


def header_section(settings: Mapping[str, Any]) -> Iterator[str]:
    """The lines of a Verilog header, without their ``//``, from which ``Config`` reads these."""
    yield _SECTION
    yield from (f"  {line}" for line in config_lines(settings))


def config_lines(settings: Mapping[str, Any]) -> Iterator[str]:
    """The lines of a TOML file from which ``Config`` reads these."""
    return (f"{key} = {_inline(value)}" for key, value in {"format": FORMAT, **settings}.items())


def _inline(value: Any) -> str:
    """A value on one line. A heading would take in the keys that follow it."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_toml_lines(value))} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    (line,) = _toml_lines({"key": value})
    return line.removeprefix("key = ")


def _toml_lines(table: Mapping[str, Any]) -> list[str]:
    """One line of ASCII for each entry: some tools take other characters for a comment's end."""
    text = re.sub(r"[^\n -~]", lambda other: f"\\U{ord(other[0]):08x}", tomli_w.dumps(table))
    return text.splitlines()
