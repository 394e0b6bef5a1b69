"""Which curves are weak today."""

from .primes import is_prime

_SUFFICIENT_BITS = 112  # the least that NIST accepts


def weakness(security_bits: int, degree: int | None) -> str:
    """Why a curve is weak, or empty. ``degree`` is that of a binary field."""
    reasons = ["small"] if security_bits < _SUFFICIENT_BITS else []
    if degree is not None and not is_prime(degree):
        reasons.append("composite m")  # which opens it to Weil descent
    return f"weak: {', '.join(reasons)}" if reasons else ""


def labelled(name: str, weakness: str) -> str:
    return f"{name} ({weakness})" if weakness else name
