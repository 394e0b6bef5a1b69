"""A generator of constant-time elliptic-curve hardware.

The public interface is what this module, ``ecc_core.units``, ``ecc_core.extend`` and
``ecc_core.pyca`` export.
"""

import os
import re
import warnings

from amaranth.hdl import UnusedElaboratable

from .board.driver import Board
from .board.specs import BoardSpec
from .errors import (
    CurveError,
    DesignError,
    DeviceError,
    EccError,
    InputError,
    NotOnCurveError,
    RefusedError,
    SlotOccupiedError,
    ToolError,
)
from .files.curves import get_curve
from .flow.verilog import generate_verilog
from .formats.ecdsa_signature import Signature
from .gateware.bus.peripherals import ApbCore, AxiLiteCore, AxiStreamCore, WishboneCore
from .gateware.core import Core
from .host.device import Device
from .host.request import Slot
from .host.schemes.bip340 import Bip340
from .host.schemes.eddsa import Ed25519
from .host.schemes.points import Result
from .host.schemes.xdh import X25519
from .measure.report import report
from .model.binary_curve import BinaryCurve
from .model.binary_field import BinaryField
from .model.catalogue import standard_curves
from .model.curve import Point
from .model.normal_basis import NormalBasis
from .model.prime_curve import PrimeCurve
from .model.prime_field import PrimeField
from .protocol.codes import Status
from .schemes.catalogue import Opcode
from .sim.simulator import Simulator
from .version import __version__

__all__ = [
    "X25519",
    "ApbCore",
    "AxiLiteCore",
    "AxiStreamCore",
    "BinaryCurve",
    "BinaryField",
    "Bip340",
    "Board",
    "BoardSpec",
    "Core",
    "CurveError",
    "DesignError",
    "Device",
    "DeviceError",
    "EccError",
    "Ed25519",
    "InputError",
    "NormalBasis",
    "NotOnCurveError",
    "Opcode",
    "Point",
    "PrimeCurve",
    "PrimeField",
    "RefusedError",
    "Result",
    "Signature",
    "Simulator",
    "Slot",
    "SlotOccupiedError",
    "Status",
    "ToolError",
    "WishboneCore",
    "__version__",
    "generate_verilog",
    "get_curve",
    "report",
    "standard_curves",
]

# An estimate builds parts only to read their shape. Amaranth warns of each when it is collected,
# which may be at any later time. A core that the caller makes and never uses is still warned of.
warnings.filterwarnings(
    "ignore", category=UnusedElaboratable, module=re.escape(__path__[0] + os.sep)
)
