"""The sizes of what a hardened core randomises."""

from math import lcm
from typing import NamedTuple

from ..errors import DesignError
from ..model.curve import Curve
from .loading import AnyCurve


class Hardening(NamedTuple):
    """The entropy's lowest bits scale the projective coordinates. The next blind the scalar."""

    points: int
    """How many the curve has; or a multiple of that, and of how many its twist has."""
    scale_bits: int
    blinding_bits: int
    scalar_bits: int
    """The bits of a blinded scalar."""

    @classmethod
    def of(cls, curve: Curve, *, with_twist: bool = False) -> "Hardening":
        if isinstance(curve, AnyCurve):  # The blinding has a whole row: no mask suits every size.
            return cls(0, curve.field.m - 1, curve.field.m // 2, 2 * curve.field.m)
        if curve.cofactor is None:
            raise DesignError(f"blinding needs {curve.name}'s cofactor: state it in the curve file")
        # The upper half of most standard orders is a run of equal bits, which a factor of less than
        # half their length would leave a part of the key showing through.
        points, blinding = curve.cofactor * curve.order, -(-curve.scalar_bits // 2)
        points = lcm(points, 2 * (curve.field.size + 1) - points) if with_twist else points
        widest = max(points.bit_length(), curve.scalar_bits)
        return cls(points, curve.field.m - 1, blinding, widest + blinding)

    @property
    def entropy_bits(self) -> int:
        """The port has whole 32-bit words, and ignores the bits that are left over."""
        return -(-(self.scale_bits + self.blinding_bits) // 32) * 32
