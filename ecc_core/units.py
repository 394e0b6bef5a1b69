"""Units as Amaranth components, for use on their own."""

from .hardware.binary.inverter import Inverter
from .hardware.binary.linear import Reducer, Squarer
from .hardware.binary.multiplier import Multiplier
from .hardware.prime.jacobian import JacobianAdder, JacobianDoubler
from .hardware.prime.modular import InterleavedMultiplier, ModularAdder, ModularSubtractor

__all__ = [
    "InterleavedMultiplier",
    "Inverter",
    "JacobianAdder",
    "JacobianDoubler",
    "ModularAdder",
    "ModularSubtractor",
    "Multiplier",
    "Reducer",
    "Squarer",
]
