"""A scheme as a value, and the terms that several schemes' operations share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..model.curve import Curve
from ..protocol.loading import AnyCurve
from ..protocol.operation import Argument, Content, Operation

PRIVATE_KEY = Argument("private key d", Content.PRIVATE_KEY)
PUBLIC_KEY = Argument("public key Q", Content.PUBLIC_KEY)

_MOST_EDWARDS_BYTES = 32


def is_weierstrass(curve: Curve) -> bool:
    return curve.form == "weierstrass"


def is_montgomery(curve: Curve) -> bool:
    return curve.form == "montgomery"


def is_edwards(curve: Curve) -> bool:
    return curve.form == "edwards"


def unknown_cofactor(curve: Curve) -> str:
    """The obstacle to an operation that needs the curve's cofactor."""
    if curve.cofactor is None:
        return f"the cofactor of {curve.name} is not known: state it in the curve file"
    return ""


def needs_square_root(curve: Curve) -> str:
    """The obstacle to an operation that takes a square root."""
    if isinstance(curve, AnyCurve):
        return "a square root's steps depend on p, so its curve has to be named in --curve"
    return ""


def raw_key_obstacle(curve: Curve) -> str:
    """Why this curve's keys cannot be used, if they are raw bytes. Clamping needs the cofactor."""
    if is_edwards(curve) and curve.raw_key_bytes > _MOST_EDWARDS_BYTES:
        return "SHA-512 is too short for EdDSA in a field of over 255 bits"
    return unknown_cofactor(curve) if curve.raw_key_bytes else ""


def _for_weierstrass_curves(curve: Curve) -> str:
    return f"it is for Weierstrass curves, and {curve.name} is none"


@dataclass(frozen=True, eq=False)
class Scheme:
    """Operations that belong together."""

    name: str
    curves: str
    """The curves that the scheme is for, in the manual's words."""
    operations: tuple[Operation, ...]
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Names that stand for several operations. Several schemes may add to one group."""
    elsewhere: Callable[[Curve], str] = _for_weierstrass_curves
    """Why an operation of this scheme is refused on a curve that it does not suit."""
