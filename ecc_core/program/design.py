"""Designs: the choices that trade speed for area. Each published processor is one of them."""

from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import DesignError, excerpt, nearest
from . import formulas

STAGES = (1, 2, 3, 4)
MAX_DIGIT = 1024
TARGETS = ("generic", "xc7", "ecp5")

Cascade = tuple[tuple[int, ...], ...]
"""A squarer's steps, one after another: for each, the numbers of squarings that it can do."""


@dataclass(frozen=True, kw_only=True)
class Design:
    name: str
    summary: str

    stages: int | None = None
    """A product can enter another multiplication this many cycles after its operands entered."""
    multipliers: int = 1
    digit: int | None = None
    """Instead of stages: the multiplier is serial, and takes this many bits of b in a cycle."""
    choices: dict[str, tuple[int, ...] | range] = field(hash=False)
    """Which of those three a user may set, and to what."""

    interleaved: bool = False
    """Every register becomes a ring that holds ``lanes`` jobs, each on a two-stage schedule."""
    ram: bool = True
    """Whether the registers are a LUT-RAM with a few ports, or flip-flops behind multiplexers."""
    bypasses: bool = True
    """Whether any result can be an operand as it emerges, or only a square for the next one."""
    accumulates: bool = True
    """Whether the multiplier has an addend. If not, the squarer's unit does the adding."""
    squarers: int = 1
    squarings: Cascade | None = None
    """None leaves it to the size of the field."""
    doubling: formulas.Doubling = formulas.double_by_root
    skips_product_by_one: bool = True
    """Whether a curve with b = 1 saves a multiplication in each step."""
    step_cycles: int = 0
    """The fewest cycles that a ladder step is given."""
    cuts: tuple[int, ...] | None = None
    """The layers of the Karatsuba multiplier that registers follow. None cuts it by depth."""
    packed: bool = True
    """Whether the generator packs LUTs for a target, or leaves all of that to the synthesiser."""

    @property
    def options(self) -> dict[str, Any]:
        """What ``get_design`` takes beside the name to make this design."""
        return {name: getattr(self, name) for name in self.choices}

    @property
    def lanes(self) -> int:
        """How many jobs are under way at once."""
        return self.stages // 2 if self.interleaved and self.stages else 1

    def __str__(self) -> str:
        settings = (
            f"digit {n}" if name == "digit" else f"{n} {name.removesuffix('s' * (n == 1))}"
            for name, n in self.options.items()
        )
        return ", ".join([self.name, *settings])


_DESIGNS = (
    Design(
        name="balanced",
        summary="the best product of area and time",
        stages=3,
        choices={"stages": STAGES},
    ),
    Design(
        name="fast",
        summary="the lowest latency",
        stages=1,
        multipliers=3,
        choices={"multipliers": (1, 2, 3), "stages": STAGES},
        ram=False,
        squarers=2,
        squarings=((1, 2, 4),),
        doubling=formulas.double_in_parallel,
    ),
    Design(
        name="throughput",
        summary="the most results a second for its area",
        stages=4,
        choices={"stages": (4, 6, 8)},
        interleaved=True,
        squarings=((0, 3), (1, 2)),
    ),
    Design(
        name="compact",
        summary="the smallest",
        digit=4,
        choices={"digit": range(1, MAX_DIGIT + 1)},
        bypasses=False,
        squarings=((1,),),
    ),
    Design(
        name="li",
        summary="the pipelined multiply-accumulator of Li and Li",
        stages=3,
        choices={"stages": (2, 3, 4)},
        ram=False,
        squarings=((1,),),
        doubling=formulas.double_by_squares,
        skips_product_by_one=False,
        packed=False,
    ),
    Design(
        name="harb",
        summary="the pipelined Karatsuba processor of Harb et al.",
        stages=3,
        choices={"stages": (3,)},
        ram=False,
        bypasses=False,
        accumulates=False,
        squarings=((0, 1),),
        doubling=formulas.double_by_squares,
        skips_product_by_one=False,
        step_cycles=14,
        cuts=(2, -2),  # after the schoolbook products, and before the last join
        packed=False,
    ),
)

DESIGNS = {design.name: design for design in _DESIGNS}
OPTIONS = ("stages", "multipliers", "digit")


def check_choice(what: str, value: object, allowed: tuple[int, ...] | range) -> None:
    if type(value) is not int or value not in allowed:
        if len(allowed) > 3:
            expected = f"from {allowed[0]} to {allowed[-1]}"
        else:
            expected = " or ".join(map(str, allowed))
        raise DesignError(f"{what} must be {expected}, not {value!r}")


def check_target(target: str) -> None:
    if target not in TARGETS:
        raise DesignError(f"unknown target {excerpt(str(target))}: choose {', '.join(TARGETS)}")


def get_design(name: str = "balanced", **options: int | None) -> Design:
    """A named design, with the options that are given in place of its own."""
    design = DESIGNS.get(str(name).lower())
    if design is None:
        name = str(name)
        raise DesignError(f"unknown design {excerpt(name)}; the nearest: {nearest(name, DESIGNS)}")
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    for key, value in given.items():
        if key in design.choices:
            check_choice(f"{design.name}'s {key}", value, design.choices[key])
        elif key not in OPTIONS:
            raise DesignError(f"unknown option {excerpt(key)}; there are {', '.join(OPTIONS)}")
        elif value != getattr(design, key):
            others = [other.name for other in _DESIGNS if len(other.choices.get(key, ())) > 1]
            raise DesignError(f"{design.name} has no choice of {key}; {others[0]} has")
    return replace(design, **given)
