"""Finding a design: by its name, in a user's file, or as it is."""

import os
from typing import Any

from ..errors import DesignError, check_choice, check_flag, excerpt, nearest
from ..files.python_files import is_script, load_value
from ..model.curve import Curve
from .binary import BINARY_DESIGNS
from .design import OPTIONS, Design
from .prime import PRIME_DESIGNS
from .tiny import BINARY_TINY, PRIME_TINY

DESIGNS: dict[str, dict[str, Design]] = {
    "binary": {design.name: design for design in (*BINARY_DESIGNS, BINARY_TINY)},
    "prime": {design.name: design for design in (*PRIME_DESIGNS, PRIME_TINY)},
}
WIDE_DESIGNS = {
    kind: {name: design for name, design in designs.items() if not design.is_serial}
    for kind, designs in DESIGNS.items()
}
"""The designs whose registers are as wide as a number."""
SUMMARIES = {name: d.summary for designs in DESIGNS.values() for name, d in designs.items()}

DesignLike = str | os.PathLike[str] | Design
"""A name, the path of a Python file that sets ``DESIGN``, or a design."""


def resolve_design(design: DesignLike) -> str | Design:
    """One of our names as it is spelt here, or else a user's design."""
    if isinstance(design, Design):
        return design
    if isinstance(design, os.PathLike) or is_script(name := str(design)):
        return load_value(os.fspath(design), "DESIGN", Design, "a design, as new_design makes")
    if name.lower() not in SUMMARIES:
        raise DesignError(
            f"unknown design {excerpt(name)}; the nearest: {nearest(name, SUMMARIES)}"
        )
    return name.lower()


def design_name(design: DesignLike) -> str:
    return found if isinstance(found := resolve_design(design), str) else found.name


def design_for(kind: str, design: DesignLike) -> Design:
    """A design as it stands, for this kind of field."""
    designs, found = DESIGNS[kind], resolve_design(design)
    chosen = designs.get(found) if isinstance(found, str) else found
    if chosen is None or chosen.field_kind != kind:
        name = design_name(found)
        raise DesignError(f"{name} is not for {kind} curves: choose {', '.join(designs)}")
    return chosen


def get_design(curve: Curve, choice: DesignLike = "balanced", **options: int | None) -> Design:
    """A design for a curve, with the options that are given in place of its own."""
    kind = curve.field.kind
    design, given = design_for(kind, choice).suited_to(curve), dict[str, Any]()
    name = design.name
    for key, value in options.items():
        if value is None:
            continue
        if key == "harden":
            given[key] = check_flag(key, value, DesignError)
            if value and not design.can_harden:
                others = "balanced, fast, compact and tiny can"
                raise DesignError(f"{name} cannot be hardened; {others}")
        elif values := design.values_of(key):
            check_choice(f"{name}'s {key}", value, values)
            given[key] = value
        elif key not in OPTIONS:
            raise DesignError(f"unknown option {excerpt(key)}; there are {', '.join(OPTIONS)}")
        elif type(value) is not int:
            raise DesignError(f"{key} must be an integer, not {type(value).__name__}")
        elif value != design.option(key) and (key, value) != ("teeth", 0):
            if key == "any_curve":
                raise DesignError("only tiny can load a curve, and only if its own are prime")
            able = [d.name for d in DESIGNS[kind].values() if len(d.values_of(key)) > 1]
            hint = f"{able[0]} has" if able else f"no design for {kind} curves has"
            raise DesignError(f"{name} has no choice of {key}; {hint}")
    return design.with_options(**given)
