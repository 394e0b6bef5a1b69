"""The whole way from a curve and a design to a program."""

from dataclasses import dataclass
from functools import lru_cache

from ..model.catalogue import CurveLike, get_curve
from ..model.curve import BinaryCurve
from .assemble import assemble
from .design import Design, get_design
from .lower import lower
from .machine import Machine
from .microcode import Program
from .routines import scalar_multiplication
from .schedule import schedule
from .trace import Routine


def compile_routine(routine: Routine, machine: Machine) -> Program:
    return assemble(routine, schedule(lower(routine, machine), machine))


@dataclass(frozen=True)
class Plan:
    """A core before it is hardware: a curve says what it computes, and a design says how."""

    curve: BinaryCurve
    design: Design

    @classmethod
    def of(cls, curve: CurveLike, design: str = "balanced", **options: int | None) -> "Plan":
        return cls(get_curve(curve), get_design(design, **options))

    def __str__(self) -> str:
        return f"{self.curve.name}, {self.design}"

    @property
    def program(self) -> Program:
        return _compile(self)


@lru_cache(maxsize=64)
def _compile(plan: Plan) -> Program:
    routine = scalar_multiplication(plan.curve)
    # With b = 1 the doubling loses a product, and with it the addend that took X + Z.
    machine = plan.design.machine(routine, adds_registers=plan.curve.b == 1)
    return compile_routine(routine, machine)
