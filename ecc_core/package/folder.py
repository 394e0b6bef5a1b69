"""Every file of a core's folder."""

from dataclasses import replace

from ..designs.config import config_lines
from ..firmware.psa import psa_files
from ..firmware.sources import driver_files
from ..flow.asic import licence
from ..flow.verilog import whole_settings
from ..model.encoding import coordinate_bytes
from ..verify.evidence import Standing, examine
from ..verify.netlist import ProofError
from ..verify.subject import Subject
from .core import Packaged, licensed
from .datasheet import datasheet
from .listing import listing
from .modules import units_of, verilog_files
from .pictures import block_diagram, timing_diagram
from .registers import register_files
from .testbench import testbench_files

VARYING_FILES = "rtl/*", "driver/*", "psa/*", "model/*", "registers/*", "*.core", "*.sdc"
"""Patterns for the files that one core's folder may have and another's may not."""


def folder_files(core: Packaged, *, prove: bool = False) -> dict[str, str]:
    """The text of each file, by its path. A core with a false claim gets no folder."""
    units = units_of(core)
    files = {f"rtl/{name}": text for name, text in verilog_files(core, units).items()}
    sources = list(files)
    files |= testbench_files(core) | {
        "Makefile": core.render("Makefile", sources=sources),
        f"{core.name}.core": core.render("fusesoc.core", sources=sources),
        f"{core.name}.sdc": core.render("constraints.sdc"),
        "microcode.txt": listing(core.plan),
        "pictures/blocks.svg": block_diagram(core, units),
        "pictures/timing.svg": timing_diagram(core),
        "README.md": _proved_datasheet(core) if prove else datasheet(core, None),
    }
    files |= register_files(core) if core.has_registers else {}
    files |= _firmware(core) if core.has_driver else {}
    files = {name: licensed(name, text) for name, text in files.items()}
    return files | options_file(core) | {"LICENSE": "".join(f"{line}\n" for line in licence()[2:])}


def options_file(core: Packaged) -> dict[str, str]:
    settings = whole_settings(core.plan, core.name, core.bus, core.resetn)
    return {
        "core.toml": licensed("core.toml", "".join(f"{line}\n" for line in config_lines(settings)))
    }


def _firmware(core: Packaged) -> dict[str, str]:
    curve = core.plan.curve
    k = next(k for k in range(5, 0, -1) if curve.multiply(k, curve.generator))
    points = {"generator": curve.generator, "expected": curve.multiply(k, curve.generator) or ()}
    numbers = {"k": k.to_bytes(max(-(-curve.order.bit_length() // 8), coordinate_bytes(curve)))}
    numbers |= {
        name: b"".join(n.to_bytes(coordinate_bytes(curve)) for n in point)
        for name, point in points.items()
    }
    model = ("ecc_model.h", "ecc_model.cpp", "example.c")
    files = {f"model/{name}": core.render(name, numbers=numbers) for name in model}
    files |= {f"psa/{name}": text for name, text in psa_files().items()}
    return files | {f"driver/{name}": text for name, text in driver_files().items()}


def _proved_datasheet(core: Packaged) -> str:
    """The proofs know the usual reset, and start from initial values."""
    plan, differences = core.plan, ["with `clk` and `rst`"] * core.resetn
    if plan.target == "asic":
        plan, differences = replace(plan, target="generic"), [*differences, "with initial values"]
    usual = Packaged(plan, core.name, core.bus)
    text = "".join(verilog_files(usual, units_of(usual)).values())
    findings = list(examine(Subject.of_text(text, plan, core.bus, core.name)))
    if failed := [str(each) for each in findings if each.standing is Standing.FAILED]:
        raise ProofError(f"{plan} is not packaged, as a proof has failed: {failed[0]}")
    proved_as = f"this core {' and '.join(differences)}" if differences else ""
    return datasheet(core, findings, proved_as=proved_as)
