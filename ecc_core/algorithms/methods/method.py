"""What a way of multiplying has to state."""

from abc import ABC, abstractmethod

from ...ir.trace import Pair
from ...model.curve import Curve
from ..forms.form import Form, Multiple


class Method(ABC):
    """A way of multiplying a point by the scalar."""

    caution = ""
    """What a user must know before relying on it. With one, it is refused for private keys."""

    @abstractmethod
    def multiply(self, form: Form, point: Pair, bits: int) -> Multiple:
        """kP, for every k and every affine P on the curve, whatever its order.

        It reads k from ``form.tracer``: at least ``bits`` bits, highest first.
        """

    def obstacle(self, curve: Curve) -> str:
        """Why it does not work on this curve; empty if it does."""
        return ""
