"""The whole way from a curve and a design to a program."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from ..model.catalogue import CurveLike, get_curve
from ..model.curve import Curve
from .binary import compiler as binary
from .design import Design, check_choice, check_target
from .designs import get_design
from .microcode import Program
from .prime import compiler as prime

_COMPILERS: dict[str, Callable[..., Program]] = {
    "binary": binary.compile_core,
    "prime": prime.compile_core,
}


@dataclass(frozen=True)
class Plan:
    """A core before it is hardware: a curve says what it computes, and a design says how."""

    curve: Curve
    design: Design
    target: str = "generic"

    def __post_init__(self) -> None:
        check_target(self.target)

    @classmethod
    def of(
        cls,
        curve: CurveLike,
        design: str = "balanced",
        target: str = "generic",
        **options: int | None,
    ) -> "Plan":
        curve = get_curve(curve)
        if (digit := options.get("digit")) is not None and curve.field.kind == "binary":
            check_choice("the digit", digit, range(1, curve.field.m + 1))
        chosen = get_design(curve.field.kind, design, **options)
        return cls(curve, chosen, target)

    def __str__(self) -> str:
        return f"{self.curve.name}, {self.design}"

    @property
    def program(self) -> Program:
        return _compile(self.curve, self.design)


@lru_cache(maxsize=64)
def _compile(curve: Curve, design: Design) -> Program:
    return _COMPILERS[curve.field.kind](curve, design)
