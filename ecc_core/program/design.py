"""Designs: the choices that trade speed for area, and the machine that each one builds."""

from dataclasses import dataclass, replace
from typing import Any

from ..errors import DesignError, excerpt, nearest
from ..model.field import BinaryField
from .machine import Action, Function, Machine, Port, Unit
from .trace import Routine

MAX_STAGES = 4


def check_stages(stages: int) -> None:
    if type(stages) is not int or not 1 <= stages <= MAX_STAGES:
        raise DesignError(f"stages must be from 1 to {MAX_STAGES}, not {stages!r}")


@dataclass(frozen=True, kw_only=True)
class Design:
    name: str
    stages: int
    """A product can enter another multiplication this many cycles after its operands entered."""

    def __post_init__(self) -> None:
        check_stages(self.stages)

    def __str__(self) -> str:
        return f"{self.name}, {self.stages} stage{'s' * (self.stages > 1)}"

    @property
    def options(self) -> dict[str, Any]:
        """What ``get_design`` takes beside the name to make this design."""
        return {"stages": self.stages}

    def machine(self, routine: Routine, *, adds_registers: bool = False) -> Machine:
        """The units for a routine. With ``adds_registers``, the squarer gets a second read port."""
        bypass = frozenset({"multiplier", "squarer"})
        multiplier = Unit(
            "multiplier",
            (Function(Action.MULTIPLY),),
            latency=self.stages,
            ports=(
                Port("a", (0,), bypass),
                Port("b", (1,), bypass),
                Port("c", (2,), bypass, offset=self.stages - 1),
            ),
        )
        squarer = Unit(
            "squarer",
            (
                *(Function(Action.SQUARE, n) for n in _squarings(routine.field)),
                Function(Action.TEST),
            ),
            latency=1,
            ports=(Port("a", (2, 3) if adds_registers else (2,), bypass, terms=2),),
        )
        inputs = (
            Unit(f"input_{name}", (Function(Action.LOAD, number),), latency=0)
            for number, name in enumerate(routine.inputs)
        )
        scalar = Unit("scalar", (Function(Action.SWAP),), latency=0)
        outputs = tuple(Port(name, (number,)) for number, name in enumerate(routine.outputs))
        response = Unit("response", (Function(Action.RESPOND),), latency=0, ports=outputs)
        return Machine((multiplier, squarer, *inputs, scalar, response))


def _squarings(field: BinaryField) -> tuple[int, ...]:
    """How many squarings the squarer can do in a cycle.

    The ladder needs 1 and 2. A third choice shortens the inversion; its area grows as m and the
    multiplier's as m^1.6, so it pays in the larger fields. Trinomials keep it sparse for longer.
    """
    if field.m < 192:
        return 1, 2
    return 1, 2, 4 if field.polynomial.bit_count() == 3 else 3


DESIGNS = {design.name: design for design in (Design(name="balanced", stages=3),)}


def get_design(name: str = "balanced", *, stages: int | None = None) -> Design:
    """A named design, with the options that are given in place of its own."""
    design = DESIGNS.get(str(name).lower())
    if design is None:
        name = str(name)
        raise DesignError(f"unknown design {excerpt(name)}; the nearest: {nearest(name, DESIGNS)}")
    return design if stages is None else replace(design, stages=stages)
