"""The manual's generated tables: the cores that each shows, and its text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..files.reading import read_text
from ..firmware.sources import register_rows
from ..flow.published import PUBLISHED
from ..measure.cycles import MIXED
from ..protocol.codes import MEANINGS
from ..schemes.catalogue import SCHEMES
from ..tools.outputs import Outputs
from .engines import BUS, OPERATIONS
from .figures import (
    Build,
    Figure,
    Value,
    area,
    clock,
    cycles,
    cycles_by_curve,
    gates,
    leakage,
    rates,
    software,
    upsets,
)
from .normal import PUBLISHED_CYCLES
from .physical import OUTCOMES
from .records import MOST_BYTES, Records
from .tables import table

RECORDS = Path("docs", "figures.json")

Values = Mapping[Figure, Value]


class Table(NamedTuple):
    """What stands between ``<!-- name -->`` and ``<!-- end -->`` on a page."""

    page: str
    name: str
    text: Callable[[Values], str]
    figures: tuple[Figure, ...] = ()

    def current(self, root: Path, records: Records) -> bool:
        """Whether the page has this table, as the records give it."""
        return self._rewritten(root, records) == read_text(root / self.page, limit=MOST_BYTES)

    def write(self, root: Path, records: Records) -> None:
        """Rewrite the table in its page, unless one of its figures has no record."""
        if text := self._rewritten(root, records):
            with Outputs(force=True).file(root / self.page) as file:
                file.write(text.encode())

    def _rewritten(self, root: Path, records: Records) -> str | None:
        if not all(figure in records for figure in self.figures):
            return None
        text = self.text({figure: records[figure] for figure in self.figures})
        block = re.compile(rf"(?<=<!-- {self.name} -->\n).*?(?=<!-- end -->)", re.S)
        page = read_text(root / self.page, limit=MOST_BYTES)
        page, found = block.subn(lambda _: text, page, count=1)
        if not found:
            raise InputError(f"{self.page} has no <!-- {self.name} --> block")
        return page


def _each(builds: Iterable[Build | str], *measures: Callable[..., Value]) -> tuple[Figure, ...]:
    return tuple(Figure(measure, build) for build in builds for measure in measures)


def _tools(values: Values, measure: Callable[..., Value], form: str) -> str:
    """A line for each different way in which this kind of figure was measured."""
    found = (form.format(**value) for f, value in values.items() if f.measure is measure)
    return "\n" + "".join(f"{line}\n" for line in dict.fromkeys(found))


def _operations(_: Values) -> str:
    def rows() -> Iterator[tuple[object, ...]]:
        for scheme in SCHEMES:
            yield "", f"**{scheme.name}**, on {scheme.curves}", "", "", "", ""
            yield from sorted({(op.code, f"`{op.name}`", *op.columns) for op in scheme.operations})

    header = "`in_op`", "name", "`in_k`", "`in_x`, `in_y`", "`in_x2`, `in_y2`", "`out_x`, `out_y`"
    return table(header, rows())


def _statuses(_: Values) -> str:
    rows = ((int(status), f"`{status.name}`", meaning) for status, meaning in MEANINGS.items())
    return table(("`out_status`", "`Status`", "meaning"), rows)


def _registers(_: Values) -> str:
    return table(("offset", "register", "access", "meaning"), register_rows())


def _engine(curve: str, operations: str = OPERATIONS, design: str = "balanced") -> Build:
    return Build(curve, design, operations, BUS, "xc7")


_P256 = _engine("P-256")
_VERIFIER = _engine("P-256", "verify", "tiny")
_USUAL = "public_key", "sign", "verify", "ecdh"
_AREA = {"LUTs": "luts", "flip-flops": "flip_flops", "DSPs": "dsps", "18-kbit RAMs": "block_rams"}


def _cores(name: str, title: str, cores: Mapping[str, Build], operations: Sequence[str]) -> Table:
    """A table of cores, with the cycles of some operations and the area on Xilinx 7."""

    def text(values: Values) -> str:
        rows = (
            (
                label,
                *(values[Figure(cycles, build)].get(each, "") for each in operations),
                *(values[Figure(area, build)][key] for key in _AREA.values()),
            )
            for label, build in cores.items()
        )
        header = title, *(f"`{each}`" for each in operations), *_AREA
        return table(header, rows) + _tools(values, area, "Xilinx 7, {tool}, `{command}`.")

    return Table("docs/performance.md", name, text, _each(cores.values(), cycles, area))


_CURVES = {
    "P-256": _P256,
    **{curve: _engine(curve) for curve in ("secp256k1", "P-384", "B-163")},
    "X25519, `public_key,ecdh`": _engine("X25519", "public_key,ecdh"),
    "Ed25519, `public_key,ecdh,sign,verify`": _engine("Ed25519", "public_key,ecdh,sign,verify"),
}
_DESIGNS = {
    "`--design fast`": replace(_P256, design="fast"),
    "`--design compact`": replace(_P256, design="compact"),
    "`--design tiny`": replace(_P256, design="tiny"),
    "`--design tiny`, only `verify`": _VERIFIER,
    "`--teeth 0 --window 0`": replace(_P256, options=(("teeth", 0), ("window", 0))),
    "`--harden`": replace(_P256, harden=True),
}
_SEALED = {"P-256": _engine("P-256", f"{OPERATIONS},sealed")}
_BITCOIN = {"secp256k1": _engine("secp256k1", f"{OPERATIONS},recover,bip340")}
_EVERY_CURVE = replace(
    _engine("P-256,P-384,P-521,secp256k1", design="tiny"),
    options=(("word", 64), ("any_curve", 521)),
)
_SEALED_TINY = replace(
    _engine("P-256,P-384", "sealed", "tiny"), harden=True, options=(("word", 64),)
)


def _by_curve(name: str, build: Build, operations: Sequence[str]) -> Table:
    """A core's cycles on each of its curves, and its area on Xilinx 7."""

    def text(values: Values) -> str:
        found, size = values[Figure(cycles_by_curve, build)], values[Figure(area, build)]
        rows = (
            (curve, *(own.get(each, "") for each in operations)) for curve, own in found.items()
        )
        sizes = ", ".join(f"{size[key]:,} {label}" for label, key in _AREA.items())
        said = f"\n`{build}` takes {sizes}." + _tools(
            values, area, "Xilinx 7, {tool}, `{command}`."
        )
        return table(("curve", *(f"`{each}`" for each in operations)), rows) + said

    return Table("docs/performance.md", name, text, _each([build], cycles_by_curve, area))


_ROUTED = {
    "P-256 engine": _P256,
    "with `sealed`": _SEALED["P-256"],
    "P-256 `tiny`, only `verify`": _VERIFIER,
    "`tiny` for every curve, on P-256": _EVERY_CURVE,
}
_TIMED = "sign", "verify", "ecdh"


def _clock(build: Build) -> Figure:
    return Figure(clock, replace(build, target="ecp5"))


_BATCHED = replace(_P256, design="throughput")
_WIDE = (("dsps", 120),)
_BATCHES = {
    "P-256": _BATCHED,
    "P-256, `--dsps 120`": replace(_BATCHED, options=_WIDE),
    "secp256k1, `--dsps 120`": replace(_BATCHED, curve="secp256k1", options=_WIDE),
    "Ed25519, `--dsps 120`, only `verify`": replace(
        _BATCHED, curve="Ed25519", operations="verify", options=_WIDE
    ),
}
_BATCH_AREAS = {label: build for label, build in _BATCHES.items() if build.curve == "P-256"}


def _batches(values: Values) -> str:
    def row(label: str, build: Build) -> tuple[object, ...]:
        found = values[Figure(rates, build)]
        between = (found["between"].get(each, "") for each in (*_TIMED, MIXED))
        return (
            label,
            found["jobs"],
            *between,
            found["dsps"],
            found["dsps"] * found["between"]["verify"],
        )

    header = "`throughput` engine", "jobs in a batch", *(f"`{each}`" for each in _TIMED), MIXED
    return table(
        (*header, "DSPs", "DSP-cycles to `verify`"), (row(*each) for each in _BATCHES.items())
    )


_KEPT_BUSY = {
    "P-256 `throughput` engine": (_BATCHED, "verify"),
    "B-163 `throughput`": (Build("B-163", "throughput", target="xc7"), "multiply"),
    "B-163 `fast`": (Build("B-163", "fast", target="xc7"), "multiply"),
    "B-163 `li --stages 4`": (
        Build("B-163", "li", target="xc7", options=(("stages", 4),)),
        "multiply",
    ),
}


def _results(values: Values) -> str:
    def row(label: str, build: Build, operation: str) -> tuple[object, ...]:
        routed, between = values[_clock(build)], values[Figure(rates, build)]["between"][operation]
        sizes = (routed[key] for key in ("clock_mhz", "luts", "dsps", "block_rams"))
        return (
            label,
            *sizes,
            f"`{operation}`",
            between,
            int(round(1e6 * routed["clock_mhz"] / between, -2)),
        )

    header = (
        "core",
        "MHz",
        "LUT4s",
        "multipliers",
        "block RAMs",
        "operation",
        "cycles",
        "results a second",
    )
    rows = (row(label, *each) for label, each in _KEPT_BUSY.items())
    return table(header, rows) + _tools(values, clock, "ECP5 {device}, {tool}, `{command}`.")


_RESULTS = tuple(
    f for build, _ in _KEPT_BUSY.values() for f in (Figure(rates, build), _clock(build))
)


def _clocks(values: Values) -> str:
    def row(label: str, build: Build) -> tuple[object, ...]:
        routed, counts = values[_clock(build)], values[Figure(cycles, build)]
        mhz = routed["clock_mhz"]
        times = (round(counts[each] / mhz) if each in counts else "" for each in _TIMED)
        return label, mhz, routed["luts"], routed["dsps"], routed["block_rams"], *times

    header = "core", "MHz", "LUT4s", "multipliers", "block RAMs", *(f"`{t}`, us" for t in _TIMED)
    rows = (row(*each) for each in _ROUTED.items())
    return table(header, rows) + _tools(values, clock, "ECP5 {device}, {tool}, `{command}`.")


_CLOCKS = (*_each(_ROUTED.values(), cycles), *map(_clock, _ROUTED.values()))
_ASIC = replace(_VERIFIER, target="generic")


def _gates(values: Values) -> str:
    names = "gate_equivalents", "ram_bits", "ram_gate_equivalents", "period_ns"
    header = "core", "GE without RAM", "bits of RAM", "their GE as flip-flops", "period, ns"
    row = "P-256 `tiny`, only `verify`", *(values[Figure(gates, _ASIC)][name] for name in names)
    return table(header, [row]) + _tools(values, gates, "{library}, {tool}, `{command}`.")


def _software(values: Values) -> str:
    rows = ((f.subject, *(round(value[each]) for each in _TIMED)) for f, value in values.items())
    header = "OpenSSL", *(f"`{each}`, us" for each in _TIMED)
    return table(header, rows) + _tools(values, software, "{tool}.")


_PRINTED = {paper.authors: paper.cycles for paper in PUBLISHED if paper.m == 163}
_PRINTED["Cheung et al."] = PUBLISHED_CYCLES
_PAPERS = {
    "Li and Li": Build("B-163", "li"),
    "Harb et al.": Build("B-163", "harb"),
    "Hossain et al.": Build("K-163", "hossain"),
    "Cheung et al.": Build("onb270", "cheung", options=(("multipliers", 1), ("digit", 90))),
}


def _papers(values: Values) -> str:
    def row(authors: str, build: Build) -> tuple[object, ...]:
        design = " ".join([build.design, *(f"--{name} {value}" for name, value in build.options)])
        ours = (values[Figure(cycles, each)]["multiply"] for each in (build, Build(build.curve)))
        return authors, build.curve, f"`{design}`", _PRINTED[authors], *ours

    header = "paper", "curve", "`--design`", "the paper's cycles", "that design's", "`balanced`'s"
    return table(header, (row(*each) for each in _PAPERS.items()))


_SIGNERS = [Build("B-163", operations="sign", harden=harden) for harden in (False, True)]
_LADDERS = [Build("B-163", harden=harden) for harden in (False, True)]
_HARDENING = "plain", "`--harden`"


def _upsets(values: Values) -> str:
    counts = ([values[Figure(upsets, build)][each] for each in OUTCOMES] for build in _SIGNERS)
    rows = ((label, *each) for label, each in zip(_HARDENING, counts, strict=True))
    return table(("`sign` on B-163", *OUTCOMES), rows)


def _leakage(values: Values) -> str:
    found = (values[Figure(leakage, build)] for build in _LADDERS)
    rows = ((label, t["loop"], t["job"]) for label, t in zip(_HARDENING, found, strict=True))
    return table(("`multiply` on B-163", "greatest t in the main loop", "in the whole job"), rows)


TABLES = (
    Table("docs/core.md", "operations", _operations),
    Table("docs/core.md", "statuses", _statuses),
    Table("docs/bus.md", "registers", _registers),
    _cores("curves", "engine", _CURVES, _USUAL),
    _cores("designs", "P-256 engine with", _DESIGNS, _USUAL),
    _cores("sealed", "with `sealed`", _SEALED, ("sign_sealed", "generate_key", "derive_key")),
    _cores(
        "bitcoin", "with `recover,bip340`", _BITCOIN, ("recover", "bip340_sign", "bip340_verify")
    ),
    _by_curve("every-curve", _EVERY_CURVE, _USUAL),
    _by_curve("sealed-tiny", _SEALED_TINY, ("sign_sealed",)),
    Table("docs/performance.md", "batches", _batches, _each(_BATCHES.values(), rates)),
    _cores("latency", "`throughput` engine, a lone job", _BATCH_AREAS, _USUAL),
    Table("docs/performance.md", "results", _results, _RESULTS),
    Table("docs/performance.md", "clocks", _clocks, _CLOCKS),
    Table("README.md", "clocks", _clocks, _CLOCKS),
    Table("docs/performance.md", "gates", _gates, _each([_ASIC], gates)),
    Table("docs/performance.md", "software", _software, _each(["P-256", "P-384"], software)),
    Table(
        "docs/performance.md",
        "papers",
        _papers,
        _each([*_PAPERS.values(), *(Build(each.curve) for each in _PAPERS.values())], cycles),
    ),
    Table("docs/security.md", "upsets", _upsets, _each(_SIGNERS, upsets)),
    Table("docs/security.md", "leakage", _leakage, _each(_LADDERS, leakage)),
)


def figures_of(tables: Iterable[Table]) -> list[Figure]:
    """The figures that the tables show, each once."""
    return list(dict.fromkeys(figure for each in tables for figure in each.figures))
