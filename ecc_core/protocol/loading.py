"""What a core is told of a curve that it loads at run time."""

from functools import cache

from ..errors import CurveError
from ..model.curve import Curve, Point
from ..model.prime_curve import PrimeCurve
from ..model.prime_field import PrimeField
from ..model.primes import is_prime

CURVE_BITS = 4
LOADED = (1 << CURVE_BITS) - 1
"""The number by which a request names the loaded curve. The named ones count from 0."""
HANDLE_BITS = 32
SIZE_STEP = 64
"""A loaded curve's *size* is a multiple of this, whatever the core's word. R is 2 to that size."""

PARTS = (
    ("n", "p", "h", "points"),
    ("a", "b", "gx", "gy"),
    ("p_inverse", "p_radix", "n_inverse", "n_radix"),
)
"""The numbers of each of the three requests that load a curve. ``points`` is h n. For a modulus,
``inverse`` is its inverse modulo R, and ``radix`` is R^2 modulo itself."""
PART_MEMBERS = ("x", "y", "x2", "y2")
NUMBERS = tuple(name for part in PARTS for name in part)

DERIVATION_MARK = b"curve"
"""Stands before a loaded curve's digest in a derived key's seed. The two are longer than a named
curve's fingerprint and any label, so no seed of one kind is also one of the other."""


class AnyCurve(PrimeCurve):
    """Stands for whichever curve is loaded, while a core is generated. Only its sizes count."""


def whole_size(bits: int) -> int:
    return -(-bits // SIZE_STEP) * SIZE_STEP


@cache
def any_curve(bits: int, order_bits: int = 0) -> AnyCurve:
    """The stand-in for the curves of up to this size, whose orders have up to so many bits."""
    size = whole_size(bits)
    field = PrimeField(next(filter(is_prime, range((1 << size) - 1, 0, -2))))
    order = next(filter(is_prime, range((1 << (order_bits or size)) - 1, 0, -2)))
    # A cofactor of 1 would spare a test that some of those curves need.
    numbers = {"a": 0, "b": 1, "generator": Point(0, 1), "order": order, "cofactor": 2}
    return AnyCurve(field, name=f"any curve of {size} bits", _trusted=True, **numbers)  # type: ignore[arg-type]


def loaded_size(curve: Curve) -> int:
    return whole_size(max(curve.field.m, ((curve.cofactor or 1) * curve.order).bit_length()))


def description(curve: Curve) -> dict[str, int]:
    """The ``NUMBERS`` of a curve, if a core can load it."""
    if not isinstance(curve, PrimeCurve):
        raise CurveError(f"only a prime Weierstrass curve can be loaded, and {curve.name} is none")
    if curve.cofactor is None:
        raise CurveError(f"loading needs {curve.name}'s cofactor: state it in the curve file")
    if curve.order == 2 or not is_prime(curve.order):
        raise CurveError(f"{curve.name} cannot be loaded: its generator's order is no odd prime")
    radix, moduli = 1 << loaded_size(curve), {"p": curve.field.p, "n": curve.order}
    numbers = moduli | {"h": curve.cofactor, "points": curve.cofactor * curve.order}
    numbers |= {"a": curve.a, "b": curve.b, "gx": curve.generator.x, "gy": curve.generator.y}
    for name, modulus in moduli.items():
        numbers |= {f"{name}_inverse": pow(modulus, -1, radix), f"{name}_radix": radix**2 % modulus}
    return {name: numbers[name] for name in NUMBERS}


def description_bytes(numbers: dict[str, int], size: int) -> bytes:
    """What a core hashes of a loaded curve, to derive a key on it."""
    return b"".join(numbers[name].to_bytes(size // 8) for name in NUMBERS)
