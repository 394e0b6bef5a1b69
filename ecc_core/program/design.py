"""Designs: the choices that trade speed for area. Each published processor is one of them."""

from dataclasses import dataclass, field
from typing import Any, Self

from ..errors import DesignError, choose
from ..model.curve import Field
from ..model.normal_basis import NormalBasis

MAX_DIGIT = 1024
TARGETS = ("generic", "xc7", "ecp5")
OPTIONS = ("stages", "multipliers", "digit", "dsps", "harden")


@dataclass(frozen=True, kw_only=True)
class Design:
    """What designs for every field have in common."""

    name: str
    summary: str
    choices: dict[str, tuple[int, ...] | range] = field(hash=False)
    """Which of ``OPTIONS`` a user may set, and to what."""

    multipliers: int = 1
    digit: int | None = None
    """The bits of b that a multiplier takes in a step, if it takes several steps."""
    ram: bool = True
    """Whether the registers are a LUT-RAM with a few ports, or flip-flops behind multiplexers."""
    packed: bool = True
    """Whether the generator packs LUTs for a target, or leaves all of that to the synthesiser."""
    harden: bool = False
    """Whether it randomises each multiplication, and checks the result."""

    @property
    def options(self) -> dict[str, Any]:
        """What ``get_design`` takes beside the name to make this design."""
        return {name: getattr(self, name) for name in (*self.choices, *["harden"] * self.harden)}

    @property
    def lanes(self) -> int:
        """How many jobs are under way at once."""
        return 1

    @property
    def caution(self) -> str:
        """What a user must know before relying on it; empty if nothing."""
        return ""

    def suited_to(self, field: Field) -> Self:
        """This design, with the defaults that depend on the field."""
        return self

    def basis(self, field: Field) -> NormalBasis | None:
        """The basis of the core's ports, if it is not the field's own."""
        return None

    def __str__(self) -> str:
        def setting(name: str, n: int) -> str:
            if name in ("digit", "harden"):
                return f"digit {n}" if name == "digit" else "hardened"
            noun = name.replace("dsp", "DSP").removesuffix("s" * (n == 1))
            return f"up to {n} {noun}" if name == "dsps" else f"{n} {noun}"

        return ", ".join([self.name, *(setting(*option) for option in self.options.items())])


def check_choice(what: str, value: object, allowed: tuple[int, ...] | range) -> None:
    if type(value) is not int or value not in allowed:
        if len(allowed) > 3:
            expected = f"from {allowed[0]} to {allowed[-1]}"
        else:
            expected = " or ".join(map(str, allowed))
        raise DesignError(f"{what} must be {expected}, not {value!r}")


def check_target(target: str) -> str:
    """The target as it is spelt here."""
    return choose("target", target, TARGETS, DesignError)
