"""A core's Verilog for review: a file for each module, with a comment and with telling names."""

import inspect
import re
from collections import Counter
from collections.abc import Iterator
from textwrap import wrap
from typing import NamedTuple

from amaranth.hdl import Fragment
from amaranth.lib import wiring

from ..designs.plan import Plan
from ..flow.asic import with_plain_names
from ..flow.verilog import core_verilog, top_module
from .core import Packaged

_MODULE = re.compile(r"(?ms)^((?://[^\n]*\n)*)module (\w+) ?[(#].*?^endmodule\n")
_NAME = re.compile(r"\\\S+ |(?<![\w'$])[A-Za-z_][\w$]*")
_NAMELESS = re.compile(r"_\d+_|\\\$\S+ ")
_DECLARATION = re.compile(r"(?m)^  (reg|wire|function|input|output) (?:\[\S+\] )?(\\\S+ |\w+)")
_SUFFIXES = {"reg": "_reg", "wire": "_term", "function": "_choice"}
_DRIVEN = re.compile(r"\s*(?:assign |\.)?(\\\S+ |\w+)(?:\S* <?= |\()")


class UnitModule(NamedTuple):
    """A module that one of our components has made."""

    path: tuple[str, ...]
    """The instances' names, from the top module's down."""
    about: str


def units_of(core: Packaged) -> list[UnitModule]:
    """Each described by its component's docstring."""
    design = Fragment.get(top_module(core.plan, core.bus), None).prepare(hierarchy=(core.name,))
    units = []
    for fragment, info in design.fragments.items():
        made_by = [each for each in fragment.origins or () if isinstance(each, wiring.Component)]
        if made_by and (text := inspect.getdoc(made_by[0])):
            units.append(UnitModule(tuple(info.name), text))
    return units


def verilog_files(core: Packaged, units: list[UnitModule]) -> dict[str, str]:
    """By their names, the top module's first. That one opens with the header of ``generate``."""
    text = with_plain_names(core_verilog(core.plan, core.name, core.bus, core.resetn), core.name)
    header, body = text.split("\n\n", 1)
    waivers = "".join(re.findall(r"(?m)^/\* verilator lint_off .*\n", body))
    comments = dict(_comments(core.plan, units))
    files = {}
    for module in _MODULE.finditer(body):
        name, own = module[2], module[0].removeprefix(module[1])
        comment = module[1] or _as_comment(_comment_for(name, comments))
        if body.find("\n`ifdef VERILATOR\nmodule ") in range(module.start()):
            comment = _as_comment("Stands for a vendor's cell, where a simulator has no library.")
            own = f"`ifdef VERILATOR\n{own}`endif\n"
        comment = f"{header}\n//\n{comment}" if name == core.name else comment
        restored = waivers.replace("lint_off", "lint_on")
        files[f"{name}.v"] = f"{comment}\n{waivers}{with_telling_names(own)}{restored}"
    return dict(sorted(files.items(), key=lambda each: each[0] != f"{core.name}.v"))


def _comments(plan: Plan, units: list[UnitModule]) -> Iterator[tuple[str, str]]:
    for path, about in units:
        timing = _timing(plan, path[-1]) if path[-2:-1] == ("datapath",) else []
        yield re.sub(r"\W", "__", ".".join(path)), "\n\n".join([about, *timing])


def _comment_for(name: str, comments: dict[str, str]) -> str:
    if name in comments:
        return comments[name]
    if "__rom_" in name:
        return "A table of constants, as logic. A read port with an enable is registered."
    whole = max((each for each in comments if name.startswith(f"{each}__")), key=len)
    return f"The part `{name.removeprefix(whole + '__')}` of {whole}, whose comment has its timing."


def _timing(plan: Plan, name: str) -> list[str]:
    """When a datapath's unit gives what."""
    if not (used := plan.program.units.get(name)):
        return []
    steps = "steps of the batch" if plan.design.is_batched else "cycles"
    kinds = dict.fromkeys(
        (type(f).__name__, t.latency, t.interval) for f, t in used.timings.items()
    )
    rows = (f"  {kind}: {latency}, {interval}" for kind, latency, interval in kinds)
    title = f"For each function, the {steps} from its start to its result, and to the next start:"
    return ["\n".join([title, *rows])]


def _as_comment(text: str) -> str:
    lines = (
        part for line in text.replace("``", "`").splitlines() for part in wrap(line, 110) or [""]
    )
    return "".join(f"// {line}".rstrip() + "\n" for line in lines)


def with_telling_names(module: str) -> str:
    """Name each net that has only a number for the first named one that it leads to.

    It gets a suffix for its kind, and a count. Nothing else changes.
    """
    kinds: dict[str, str] = {}
    for kind, name in _DECLARATION.findall(module):
        kinds.setdefault(name, kind)
    nameless = {n for n, kind in kinds.items() if _NAMELESS.fullmatch(n) and kind in _SUFFIXES}
    feeds: dict[str, str] = {}
    lines = module.splitlines()
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        driven = _DRIVEN.match(following if line.lstrip().startswith("if (") else line)
        for name in nameless.intersection(_NAME.findall(line)) if driven else ():
            if driven and name != driven[1]:
                feeds.setdefault(name, driven[1])
    taken, counts, names = set(_NAME.findall(module)), Counter[str](), dict[str, str]()
    for name in (each for each in kinds if each in nameless):
        sink, seen = name, set()
        while sink in feeds and sink not in seen:
            seen.add(sink)
            sink = feeds[sink]
        stem = "local" if _NAMELESS.fullmatch(sink) else re.sub(r"\W+", "_", sink).strip("_")
        stem += _SUFFIXES[kinds[name]]
        while name not in names or names[name] in taken:
            counts[stem] += 1
            names[name] = f"{stem}_{counts[stem]}"
    # A name after a dot is a port of another module.
    return _NAME.sub(
        lambda found: (
            found[0] if module[found.start() - 1] == "." else names.get(found[0], found[0])
        ),
        module,
    )
