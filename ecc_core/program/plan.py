"""The whole way from a curve and a design to a program."""

from dataclasses import dataclass
from functools import lru_cache

from ..model.catalogue import CurveLike, get_curve
from ..model.curve import BinaryCurve
from .assemble import assemble
from .design import Design, check_choice, check_target, get_design
from .equip import equip
from .lower import lower
from .microcode import Program
from .routines import scalar_multiplication
from .schedule import schedule
from .trace import Routine


def compile_routine(routine: Routine, design: Design, *, adds_registers: bool = False) -> Program:
    machine = equip(design, routine, adds_registers=adds_registers)
    return assemble(routine, design, schedule(lower(routine, machine), machine))


@dataclass(frozen=True)
class Plan:
    """A core before it is hardware: a curve says what it computes, and a design says how."""

    curve: BinaryCurve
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
        if (digit := options.get("digit")) is not None:
            check_choice("the digit", digit, range(1, curve.field.m + 1))
        chosen = get_design(design, **options)
        return cls(curve, chosen, target)

    def __str__(self) -> str:
        return f"{self.curve.name}, {self.design}"

    @property
    def program(self) -> Program:
        return _compile(self.curve, self.design)


@lru_cache(maxsize=64)
def _compile(curve: BinaryCurve, design: Design) -> Program:
    skips = design.skips_product_by_one
    routine = scalar_multiplication(curve, design.doubling, skips_product_by_one=skips)
    # Without that product, the doubling also lacks the addend that took X + Z.
    return compile_routine(routine, design, adds_registers=skips and curve.b == 1)
