"""Functional units, one in each file: its statement to the compiler, its size, and its component.

The names exported here are public: components, for use on their own.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..rtl.linear import Reducer, Squarer
from .bit_serial import BitSerialMultiplier
from .euclid import EuclideanInverter
from .exact_adder import ModularAdder, ModularSubtractor
from .interleaved import InterleavedMultiplier
from .karatsuba import Multiplier
from .normal_multiplier import NormalMultiplier

if TYPE_CHECKING:
    from ..gateware.standalone import Inverter, JacobianAdder, JacobianDoubler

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


def __getattr__(name: str) -> Any:
    """Three of those are whole processors. They are built from this package, so it loads first."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("..gateware.standalone", __name__), name)
