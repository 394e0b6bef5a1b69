"""Field units as Amaranth components, for use on their own."""

from .hardware.inverter import Inverter
from .hardware.units.linear import Reducer, Squarer
from .hardware.units.multiplier import Multiplier

__all__ = ["Inverter", "Multiplier", "Reducer", "Squarer"]
