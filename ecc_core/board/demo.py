"""The demo for one board: its core, clock and baud rate, checked before anything is built."""

from contextlib import suppress
from dataclasses import replace
from math import isfinite
from typing import Any

from ..designs.catalogue import DESIGNS
from ..designs.plan import Plan
from ..errors import DesignError, InputError
from ..flow.estimate import ROUTABLE, Estimate, estimate
from ..gateware.uart.serial import MIN_CYCLES_PER_BIT
from ..gateware.uart.server import Gateware
from ..model.catalogue import standard_curves
from .baud import DEFAULT_BAUD, check_baud
from .clock import MHZ, ClockSource
from .families import family_of
from .family import Family, Toolchain
from .root_secret import root_port
from .specs import BOARDS, BoardSpec
from .top import BoardTop


class Demo:
    """What is built for a board.

    Parameters
    ----------
    toolchain : its name. By default, the first of the family's usual ones that is installed.
    clock : in hertz, rounded down to one that can be made. By default, one that should route.
    pll : whether a PLL makes it, or a division of the board's. By default, the toolchain's choice.
    root_secret : the bytes that sealed keys are derived from. Without them, none can be.
    """

    def __init__(
        self,
        board: BoardSpec,
        plan: Plan,
        *,
        toolchain: str | None = None,
        clock: float | None = None,
        pll: bool | None = None,
        baud: int = DEFAULT_BAUD,
        root_secret: bytes | None = None,
    ) -> None:
        check_baud(baud, board.ftdi)
        self._root = root_port(plan, root_secret)
        if clock is not None and not isfinite(clock):
            raise InputError("the clock must be a number of megahertz")
        self.family = family = family_of(board.platform())
        self.logic = _logic(family, plan)
        if excess := _excess(board, family, plan):
            raise DesignError(f"{plan} needs {excess}; {_alternative(board, plan)}")
        self.board, self.plan, self.baud = board, replace(plan, target=family.target), baud
        self.toolchain = _toolchain(board, family, toolchain)
        self.has_pll = self.toolchain.pll_by_default if pll is None else pll
        source: type[ClockSource] | None = (
            self.toolchain.pll if self.has_pll else self.toolchain.divider
        )
        if source is None:
            raise InputError(f"{board.name} is built without a PLL: leave out --pll")
        self.wanted = max(self._expected_clock(), source.slowest()) if clock is None else clock
        self.clock = source.at_most(self.wanted, round(board.platform().default_clk_frequency))
        if self.clock.frequency < MIN_CYCLES_PER_BIT * baud:
            raise InputError(
                f"{baud} baud needs a clock of {MIN_CYCLES_PER_BIT * baud / MHZ:g} MHz or more, "
                f"not {self.clock.frequency / MHZ:g}: lower --baud, or raise --clock"
            )

    def __str__(self) -> str:
        clock = f"{self.clock.frequency / MHZ:g} MHz{'' if self.has_pll else ', with no PLL,'}"
        return f"{self.plan}, for {self.board.name} at {clock} and {self.baud} baud"

    @property
    def is_secret(self) -> bool:
        """Whether its sources and its bitstream give a root secret away."""
        return bool(self._root)

    def top(self) -> Any:
        gateware = Gateware(self.plan, clock=self.clock.frequency, baud=self.baud)
        return BoardTop(gateware, self.clock, self.board, self.family, self._root)

    def _expected_clock(self) -> float:
        megahertz = 1000 // self.family.period_ns(self.logic)
        return (megahertz if megahertz < 50 else megahertz // 5 * 5) * MHZ


def _toolchain(board: BoardSpec, family: Family, name: str | None) -> Toolchain:
    if name is None:
        ready = (
            t for t in family.defaults if not t.missing(board.platform(toolchain=t.amaranth_name))
        )
        return next(ready, family.defaults[0])
    named = {toolchain.name: toolchain for toolchain in family.toolchains}
    if name not in named:
        raise InputError(f"{board.name} is built with {' or '.join(named)}, not {name}")
    return named[name]


def _logic(family: Family, plan: Plan) -> Estimate:
    """The estimate of the whole demo."""
    core = estimate(replace(plan, target=family.counted_as))
    return replace(core, luts=core.luts + family.uart_luts + family.sealing_luts * plan.seals)


def _excess(board: BoardSpec, family: Family, plan: Plan) -> str:
    """What the demo needs more of than the board has; empty if it fits."""
    if not (family.has_lut_ram or plan.design.is_serial):
        return f"RAM in LUTs, which the {family.name} lacks"
    needs = _logic(family, plan)
    if needs.dsps and family.no_dsps:
        return f"DSP blocks, and {family.no_dsps}"
    if board.dsps is not None and needs.dsps > board.dsps:
        return f"{needs.dsps} DSP blocks, and {board.name} has {board.dsps}"
    if (luts := round(needs.luts, -2)) > ROUTABLE * board.luts:
        share = f"{ROUTABLE:.0%} of {board.name}'s {board.luts:,}"
        return f"about {luts:,} LUTs, too many to route: over {share}"
    return ""


def _fits(board: BoardSpec, plan: Plan) -> bool:
    family = family_of(board.platform())
    return not _excess(board, family, plan)


def _alternative(board: BoardSpec, plan: Plan) -> str:
    """Something that does fit: by preference, the same curve on the same board."""
    kind = plan.curve.field.kind
    if plan.has_several_curves:
        larger = next((other for other in BOARDS if _fits(other, plan)), None)
        return (
            f"--board {larger.name} fits"
            if larger
            else "no known board fits: ask for fewer curves or --operations"
        )
    for design in DESIGNS[kind].values():
        with suppress(DesignError):  # It may lack one of the operations.
            other = Plan.of(
                plan.curve, design.name, operations=plan.operations.names, harden=plan.design.harden
            )
            if design.packed and _fits(board, other):
                return f"--design {design.name} fits, with its own default options"
    advice = [f"--board {other.name}" for other in BOARDS if _fits(other, plan)][:1]
    if plan.curve.raw_key_bytes:  # No other curve can stand in for its scheme.
        return f"{advice[0]} fits" if advice else "no known board fits: ask for fewer --operations"
    for curve in standard_curves(kind).values():
        with suppress(DesignError):  # The design may not be for this field.
            if not _fits(board, replace(plan, curve=curve)):
                break
            name = f"--curve {curve.label}"
            advice = [name, *(a for a in advice if a.startswith("--board"))]
    return f"{' or '.join(advice)} fits" if advice else "no standard curve fits"
