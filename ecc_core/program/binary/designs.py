"""The designs for binary curves."""

from dataclasses import dataclass, replace
from typing import Self

from ...model.curve import Field
from ...model.normal_basis import NormalBasis, normal_basis
from ..design import MAX_DIGIT, Design
from . import formulas
from .chains import Chain, binary_chain, shortest_chain

STAGES = (1, 2, 3, 4)

Cascade = tuple[tuple[int, ...], ...]
"""A squarer's steps, one after another: for each, the numbers of squarings that it can do."""


@dataclass(frozen=True, kw_only=True)
class BinaryDesign(Design):
    stages: int | None = None
    """A product can enter another multiplication this many cycles after its operands entered.

    Without stages the multiplier is serial, and takes ``digit`` bits of b in a cycle.
    """
    interleaved: bool = False
    """Every register becomes a ring that holds ``lanes`` jobs, each on a two-stage schedule."""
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

    chain: Chain = shortest_chain
    """The addition chain of the inversion."""
    normal: bool = False
    """Values are in a normal basis. The machine is the one-stage one, in lockstep with multipliers
    that give ``digit`` bits of a product in a cycle."""
    affine: bool = False
    """Double-and-add in affine coordinates, on a bit-serial multiplier and a Euclidean inverter."""

    @property
    def caution(self) -> str:
        return "its time depends on the scalar: it is not for secret scalars" if self.affine else ""

    def suited_to(self, field: Field) -> Self:
        return replace(self, digit=min(self.digit, field.m)) if self.digit else self

    def basis(self, field: Field) -> NormalBasis | None:
        return normal_basis(field) if self.normal else None

    @property
    def lanes(self) -> int:
        return self.stages // 2 if self.interleaved and self.stages else 1


BALANCED = BinaryDesign(
    name="balanced",
    summary="the best product of area and time",
    stages=3,
    choices={"stages": STAGES},
)

DESIGNS = (
    BALANCED,
    BinaryDesign(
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
    BinaryDesign(
        name="throughput",
        summary="the most results a second for its area",
        stages=4,
        choices={"stages": (4, 6, 8)},
        interleaved=True,
        squarings=((0, 3), (1, 2)),
    ),
    BinaryDesign(
        name="compact",
        summary="the smallest",
        digit=4,
        choices={"digit": range(1, MAX_DIGIT + 1)},
        bypasses=False,
        squarings=((1,),),
    ),
    BinaryDesign(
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
    BinaryDesign(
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
    BinaryDesign(
        name="cheung",
        summary="the normal-basis processor of Cheung et al.",
        stages=1,
        multipliers=2,
        digit=16,
        choices={"multipliers": (1, 2, 4), "digit": range(1, MAX_DIGIT + 1)},
        ram=False,
        squarers=2,
        doubling=formulas.double_in_parallel,
        skips_product_by_one=False,
        chain=binary_chain,
        normal=True,
        packed=False,
    ),
    BinaryDesign(
        name="hossain",
        summary="the affine bit-serial processor of Hossain et al., whose time depends on the "
        "scalar: it is not for secret scalars",
        choices={},
        accumulates=False,
        squarings=((0,),),
        affine=True,
        packed=False,
    ),
)
