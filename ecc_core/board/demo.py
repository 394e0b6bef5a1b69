"""The demo for one board: its core, clock and baud rate, checked before anything is built."""

from contextlib import suppress
from dataclasses import dataclass, replace
from math import isfinite
from numbers import Real
from typing import Any

from amaranth.vendor import LatticePlatform, XilinxPlatform

from ..errors import DesignError, InputError
from ..interfaces.gateware import Gateware
from ..interfaces.uart import MIN_CYCLES_PER_BIT
from ..model.catalogue import standard_curves
from ..program.designs import DESIGNS
from ..program.plan import Plan
from ..tools.flow.estimate import ROUTABLE, estimate
from .pll import MHZ, Ecp5Pll, Pll, Series7Pll
from .specs import BOARDS, BoardSpec
from .top import BoardTop

DEFAULT_BAUD = 115_200
MAX_BAUD = 3_000_000


@dataclass(frozen=True)
class Family:
    target: str
    pll: type[Pll]
    register_ns: float
    level_ns: float
    """A LUT and its wiring in the slowest speed grade, on the cautious side."""
    carry_ns: float
    """A bit of carry chain, likewise."""
    uart_luts: int


XC7 = Family("xc7", Series7Pll, register_ns=4, level_ns=1.5, carry_ns=0.03, uart_luts=800)
ECP5 = Family("ecp5", Ecp5Pll, register_ns=6, level_ns=1.8, carry_ns=0.04, uart_luts=1500)


def family_of(board: BoardSpec) -> Family:
    platform = board.platform()
    if isinstance(platform, XilinxPlatform) and platform.family == "series7":
        return XC7
    if isinstance(platform, LatticePlatform) and platform.family == "ecp5":
        return ECP5
    raise InputError(f"{board.name} is neither Xilinx 7 nor ECP5, the families whose PLL is known")


def check_baud(baud: int) -> None:
    if not (isinstance(baud, Real) and DEFAULT_BAUD <= float(baud) <= MAX_BAUD):
        raise InputError(f"the baud rate must be from {DEFAULT_BAUD} to {MAX_BAUD}, not {baud!r}")


class Demo:
    """``clock`` is in hertz, and is rounded down to one that the PLL can make."""

    def __init__(
        self, board: BoardSpec, plan: Plan, *, clock: float | None = None, baud: int = DEFAULT_BAUD
    ) -> None:
        check_baud(baud)
        if clock is not None and not isfinite(clock):
            raise InputError("the clock must be a number of megahertz")
        if excess := _excess(board, plan):
            raise DesignError(f"{plan} needs {excess}; {_alternative(board, plan)}")
        self.family = family = family_of(board)
        self.board, self.plan, self.baud = board, replace(plan, target=family.target), baud
        if clock is None:
            logic = estimate(self.plan)
            period = family.register_ns + family.level_ns * logic.depth
            period += family.carry_ns * logic.carry
            clock = max(1000 / period // 5 * 5 * MHZ, family.pll.OUTPUT[0])
        self.pll = self.pll_for(clock)
        if self.pll.frequency < MIN_CYCLES_PER_BIT * baud:
            raise InputError(
                f"{baud} baud needs a clock of {MIN_CYCLES_PER_BIT * baud / MHZ:g} MHz or more, "
                f"not {self.pll.frequency / MHZ:g}: lower --baud, or raise --clock"
            )

    def __str__(self) -> str:
        clock = f"{self.pll.frequency / MHZ:g} MHz"
        return f"{self.plan}, for {self.board.name} at {clock} and {self.baud} baud"

    def pll_for(self, clock: float) -> Pll:
        return self.family.pll.at_most(clock, round(self.board.platform().default_clk_frequency))

    def top(self) -> Any:
        gateware = Gateware(self.plan, clock=self.pll.frequency, baud=self.baud)
        return BoardTop(gateware, self.pll, self.board.reset)


def _excess(board: BoardSpec, plan: Plan) -> str:
    """What the demo needs more of than the board has; empty if it fits."""
    family = family_of(board)
    needs = estimate(replace(plan, target=family.target))
    if board.dsps is not None and needs.dsps > board.dsps:
        return f"{needs.dsps} DSP blocks, and {board.name} has {board.dsps}"
    if (luts := round(needs.luts + family.uart_luts, -2)) > ROUTABLE * board.luts:
        share = f"{ROUTABLE:.0%} of {board.name}'s {board.luts:,}"
        return f"about {luts:,} LUTs, too many to route: over {share}"
    return ""


def _fits(board: BoardSpec, plan: Plan) -> bool:
    return not _excess(board, plan)


def _alternative(board: BoardSpec, plan: Plan) -> str:
    """Something that does fit: by preference, the same curve on the same board."""
    kind = plan.curve.field.kind
    for design in DESIGNS[kind].values():
        with suppress(DesignError):  # It may lack one of the operations.
            other = Plan.of(
                plan.curve, design.name, operations=plan.opcodes, harden=plan.design.harden
            )
            if design.packed and _fits(board, other):
                return f"--design {design.name} fits, with its own default options"
    advice = [f"--board {other.name}" for other in BOARDS if _fits(other, plan)][:1]
    for curve in standard_curves(kind).values():
        with suppress(DesignError):  # The design may not be for this field.
            if not _fits(board, replace(plan, curve=curve)):
                break
            name = f"--curve {curve.label}"
            advice = [name, *(a for a in advice if a.startswith("--board"))]
    return f"{' or '.join(advice)} fits" if advice else "no standard curve fits"
