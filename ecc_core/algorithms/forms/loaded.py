"""A curve y^2 = x^3 + a x + b whose numbers are loaded at run time."""

from operator import mul

from ...ir.trace import Node, Pair
from ...model.prime_curve import PrimeCurve
from ..fields.rows import LoadedTracer
from .form import Formulas
from .prime import PrimeForm


class LoadedForm(PrimeForm):
    """The formulas for any a, with parameters where a named curve has constants."""

    tracer: LoadedTracer

    def __init__(self, curve: PrimeCurve, formulas: Formulas, *, randomised: bool = False) -> None:
        super().__init__(curve, formulas, randomised=randomised)
        self.a = self.a4 = self._element("a")
        self.b = self._element("b")
        self._two_b, self._three_b, self._four_b = (n * self.b for n in (2, 3, 4))

    @property
    def generator(self) -> Pair:
        return self._element("gx"), self._element("gy")

    @property
    def order(self) -> Node:
        return self.tracer.parameter("n")

    def inverse(self, value: Node) -> Node:
        return self.tracer.inverse_power(value, "p", mul, self.constant(1))

    def range_checks(self, *members: str) -> tuple[Node, ...]:
        t = self.tracer
        return tuple(t.is_below(t.integer_input(each), t.parameter("p")) for each in members)

    def _element(self, name: str) -> Node:
        return self.tracer.to_element(self.tracer.parameter(name))
