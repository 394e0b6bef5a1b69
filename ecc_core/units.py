"""Units as Amaranth components, for use on their own."""

from .hardware.binary.bitwise import BitSerialMultiplier, EuclideanInverter
from .hardware.binary.inverter import Inverter
from .hardware.binary.linear import Reducer, Squarer
from .hardware.binary.multiplier import Multiplier
from .hardware.binary.normal import NormalMultiplier
from .hardware.prime.jacobian import JacobianAdder, JacobianDoubler
from .hardware.prime.modular import InterleavedMultiplier, ModularAdder, ModularSubtractor

__all__ = [
    "BitSerialMultiplier",
    "EuclideanInverter",
    "InterleavedMultiplier",
    "Inverter",
    "JacobianAdder",
    "JacobianDoubler",
    "ModularAdder",
    "ModularSubtractor",
    "Multiplier",
    "NormalMultiplier",
    "Reducer",
    "Squarer",
]
