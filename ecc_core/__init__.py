"""A generator of constant-time elliptic-curve hardware.

The public interface is what this module and ``ecc_core.units`` export.
"""

from .board.driver import Board
from .board.specs import BoardSpec
from .errors import (
    CurveError,
    DesignError,
    DeviceError,
    EccError,
    InputError,
    NotOnCurveError,
    ToolError,
)
from .hardware.core import Core
from .model.catalogue import get_curve, standard_curves
from .model.curve import BinaryCurve, Point
from .model.field import BinaryField
from .program.routines import Status
from .tools.device import Device, Result
from .tools.simulator import Simulator
from .tools.verilog import generate_verilog
from .version import __version__

__all__ = [
    "BinaryCurve",
    "BinaryField",
    "Board",
    "BoardSpec",
    "Core",
    "CurveError",
    "DesignError",
    "Device",
    "DeviceError",
    "EccError",
    "InputError",
    "NotOnCurveError",
    "Point",
    "Result",
    "Simulator",
    "Status",
    "ToolError",
    "__version__",
    "generate_verilog",
    "get_curve",
    "standard_curves",
]
