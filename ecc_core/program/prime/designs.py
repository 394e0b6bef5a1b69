"""The designs for prime curves."""

from dataclasses import dataclass, replace
from typing import Self

from ...model.curve import Field
from ..design import MAX_DIGIT, Design
from .fold import Fold

_DSPS = range(3, 4097)


@dataclass(frozen=True, kw_only=True)
class PrimeDesign(Design):
    dsps: int | None = None
    """The most DSP blocks of Xilinx 7 that the multiplier may take; its values are then lazily
    reduced. With None, multipliers are interleaved ones, and every value is below p."""
    read_ports: int = 2
    """The register file's. With fewer than four, the multipliers and the adder share them."""
    bypasses: bool = False
    """Whether a result can be an operand as it emerges."""
    short_dsps: int | None = None
    """In place of ``dsps`` for a prime of up to 256 bits that is reduced by folding."""

    def suited_to(self, field: Field) -> Self:
        if self.short_dsps and field.m <= 256 and Fold.of(field.size, 2 * field.m + 16):
            return replace(self, dsps=self.short_dsps)
        return self


JACOBIAN = PrimeDesign(
    name="jacobian",
    summary="Jacobian double-and-add on interleaved multipliers, as published",
    multipliers=4,
    choices={"multipliers": range(1, 9)},
    packed=False,
)

DESIGNS = (
    PrimeDesign(
        name="balanced",
        summary="the best product of area and time",
        dsps=80,
        # More would be as good in area times time, but too congested for nextpnr to route.
        short_dsps=32,
        choices={"dsps": _DSPS},
    ),
    PrimeDesign(
        name="fast",
        summary="the lowest latency",
        dsps=240,
        choices={"dsps": _DSPS},
        read_ports=4,
        bypasses=True,
    ),
    PrimeDesign(
        name="compact",
        summary="the smallest",
        digit=24,
        dsps=4,
        choices={"digit": range(1, MAX_DIGIT + 1), "dsps": _DSPS},
        read_ports=1,
    ),
    JACOBIAN,
)
