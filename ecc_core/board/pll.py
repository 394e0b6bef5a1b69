"""A clock of a chosen frequency, from each family's PLL."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import ClassVar, Self

from amaranth import Instance, Module, Signal, Value

from ..errors import InputError

MHZ = 1_000_000


@dataclass(frozen=True)
class Pll(ABC):
    """The VCO runs at reference * multiply / divide; the clock, at that / output_divide."""

    reference: int
    divide: int
    multiply: int
    output_divide: int

    VCO: ClassVar[tuple[int, int]]
    PHASE_DETECTOR: ClassVar[tuple[int, int]]
    OUTPUT: ClassVar[tuple[int, int]]

    @property
    def vco(self) -> float:
        return self.reference * self.multiply / self.divide

    @property
    def frequency(self) -> int:
        return self.reference * self.multiply // (self.divide * self.output_divide)

    @classmethod
    def at_most(cls, frequency: float, reference: int) -> Self:
        """The fastest clock that does not exceed ``frequency``."""
        low, high = cls.OUTPUT
        legal = [
            pll
            for divide in range(1, reference // cls.PHASE_DETECTOR[0] + 1)
            if reference / divide <= cls.PHASE_DETECTOR[1]
            for pll in (cls(reference, divide, *ratios) for ratios in cls._ratios())
            if cls.VCO[0] <= pll.vco <= cls.VCO[1] and low <= pll.frequency <= frequency
        ]
        if not legal or frequency > high:
            raise InputError(
                f"this board's PLL makes clocks from {low / MHZ:g} to {high / MHZ:g} MHz"
            )
        return max(legal, key=lambda p: (p.frequency, -p.divide, -abs(2 * p.vco - sum(cls.VCO))))

    @staticmethod
    @abstractmethod
    def _ratios() -> Iterator[tuple[int, int]]:
        """Each ``(multiply, output_divide)`` that the dividers can be set to."""

    @abstractmethod
    def instantiate(self, m: Module, reference: Value, clock: Value, locked: Value) -> None: ...


class Series7Pll(Pll):
    """PLLE2_BASE, within the limits of speed grade -1."""

    VCO = 800 * MHZ, 1600 * MHZ
    PHASE_DETECTOR = 19 * MHZ, 450 * MHZ
    OUTPUT = 6_250_000, 400 * MHZ

    @staticmethod
    def _ratios() -> Iterator[tuple[int, int]]:
        return product(range(2, 65), range(1, 129))

    def instantiate(self, m: Module, reference: Value, clock: Value, locked: Value) -> None:
        feedback, unbuffered = Signal(), Signal()
        m.submodules.pll = Instance(
            "PLLE2_BASE",
            p_CLKIN1_PERIOD=1e9 / self.reference,
            p_DIVCLK_DIVIDE=self.divide,
            p_CLKFBOUT_MULT=self.multiply,
            p_CLKOUT0_DIVIDE=self.output_divide,
            i_CLKIN1=reference,
            i_CLKFBIN=feedback,
            i_RST=0,
            i_PWRDWN=0,
            o_CLKFBOUT=feedback,
            o_CLKOUT0=unbuffered,
            o_LOCKED=locked,
        )
        m.submodules.clock_buffer = Instance("BUFG", i_I=unbuffered, o_O=clock)


class Ecp5Pll(Pll):
    """EHXPLLL, with its output as its feedback, and the limits and loop filter that ecppll uses."""

    VCO = 400 * MHZ, 800 * MHZ
    PHASE_DETECTOR = 3_125_000, 400 * MHZ
    OUTPUT = 10 * MHZ, 400 * MHZ

    @staticmethod
    def _ratios() -> Iterator[tuple[int, int]]:
        return ((feedback * out, out) for feedback, out in product(range(1, 81), range(1, 129)))

    def instantiate(self, m: Module, reference: Value, clock: Value, locked: Value) -> None:
        m.submodules.pll = Instance(
            "EHXPLLL",
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            p_FEEDBK_PATH="CLKOP",
            p_CLKOP_ENABLE="ENABLED",
            p_CLKI_DIV=self.divide,
            p_CLKFB_DIV=self.multiply // self.output_divide,
            p_CLKOP_DIV=self.output_divide,
            p_CLKOP_CPHASE=self.output_divide - 1,
            i_CLKI=reference,
            i_CLKFB=clock,
            i_RST=0,
            i_STDBY=0,
            i_ENCLKOP=0,
            o_CLKOP=clock,
            o_LOCK=locked,
        )
