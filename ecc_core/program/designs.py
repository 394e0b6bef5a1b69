"""Every design, by the kind of its field and by name."""

from dataclasses import replace
from typing import Any

from ..errors import DesignError, check_flag, excerpt, nearest
from ..model.curve import Field
from .binary import designs as binary
from .design import OPTIONS, Design, check_choice
from .prime import designs as prime

DESIGNS: dict[str, dict[str, Design]] = {
    "binary": {design.name: design for design in binary.DESIGNS},
    "prime": {design.name: design for design in prime.DESIGNS},
}
SUMMARIES = {name: d.summary for designs in DESIGNS.values() for name, d in designs.items()}


def design_name(name: str) -> str:
    """The name as it is spelt here."""
    if (name := str(name)).lower() not in SUMMARIES:
        raise DesignError(
            f"unknown design {excerpt(name)}; the nearest: {nearest(name, SUMMARIES)}"
        )
    return name.lower()


def get_design(field: Field, name: str = "balanced", **options: int | None) -> Design:
    """A named design for a field, with the options that are given in place of its own."""
    kind = field.kind
    designs, name = DESIGNS[kind], design_name(name)
    if name not in designs:
        raise DesignError(f"{name} is not for {kind} curves: choose {', '.join(designs)}")
    design, given = designs[name].suited_to(field), dict[str, Any]()
    for key, value in options.items():
        if value is None:
            continue
        if key == "harden":
            given[key] = check_flag(key, value, DesignError)
            if value and (design.caution or design.lanes > 1):
                raise DesignError(f"{name} cannot be hardened; balanced, fast and compact can")
        elif key in design.choices:
            check_choice(f"{name}'s {key}", value, design.choices[key])
            given[key] = value
        elif key not in OPTIONS:
            raise DesignError(f"unknown option {excerpt(key)}; there are {', '.join(OPTIONS)}")
        elif type(value) is not int:
            raise DesignError(f"{key} must be an integer, not {type(value).__name__}")
        elif value != getattr(design, key, None):
            others = [d.name for d in designs.values() if len(d.choices.get(key, ())) > 1]
            hint = f"{others[0]} has" if others else f"no design for {kind} curves has"
            raise DesignError(f"{name} has no choice of {key}; {hint}")
    return replace(design, **given)
