"""A curve's group law on traced values: what the ladder needs of it, and what the comb does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...ir.trace import Node, Pair, Triple
from ...model.curve import Curve, Point
from ..fields.scalars import Scalars


@dataclass(frozen=True, kw_only=True)
class Formulas:
    """A design's choices among equivalent formulas. None leaves a choice to the form."""

    inversion: Callable[[Node], Node] | None = None
    residue: Callable[..., Node] | None = None
    """A function of x, y, a and b that is zero exactly when the point is on the curve."""
    skips_product_by_one: bool = True
    """Whether a coefficient of 1 saves its multiplication."""
    scalars: Scalars = field(default_factory=Scalars)
    is_batched: bool = False
    """Whether other jobs fill a job's waits. Then only the number of products and sums counts."""


class Multiple(NamedTuple):
    """kP before its inversion, which is left to the caller so that two multiples can share one."""

    z: Node
    """Zero exactly when kP is infinity."""
    denominator: Node
    affine: Callable[[Node], Pair]
    """Takes the inverse of the denominator, or 0 for 0, and gives x and y if kP is finite."""


class Form(ABC):
    """A curve's points, in one tracer, as far as the ladder needs them.

    Attributes
    ----------
    curve : the model's curve, whose coefficients are plain integers.
    tracer : for loops, flags and selections.
    """

    scalings = 0
    """How often ``random_scale`` has been called."""

    def __init__(self, curve: Curve, formulas: Formulas, *, randomised: bool = False) -> None:
        self.curve, self.formulas, self._randomised = curve, formulas, randomised
        self.tracer = formulas.scalars.tracer(
            curve, skips_product_by_one=formulas.skips_product_by_one
        )

    @abstractmethod
    def inverse(self, value: Node) -> Node:
        """1 / value, or 0 for 0."""

    @abstractmethod
    def residue(self, p: Pair) -> Node:
        """Zero exactly when the point is on the curve."""

    @abstractmethod
    def add_x(self, p: Pair, q: Pair, x_difference: Node) -> Pair:
        """P + Q as (X, Z), given the affine x of P - Q. It is symmetric in P and Q."""

    @abstractmethod
    def double_x(self, p: Pair) -> Pair:
        """2P as (X, Z)."""

    @abstractmethod
    def recover(self, p: Pair, last: tuple[Pair, Pair], swapped: Node) -> Multiple:
        """kP from an affine P, and from kP and (k + 1)P as (X, Z), which may be ``swapped``."""

    def ladder_x(self, p: Pair) -> Node:
        """The coordinate that ``add_x`` and ``double_x`` work on."""
        return p[0]

    def range_checks(self, *members: str) -> tuple[Node, ...]:
        """Flags that are all set exactly when these inputs are elements of the field."""
        return ()

    def subgroup_test(self, p: Pair) -> list[Node] | None:
        """Flags that are all clear exactly when P is in the generator's subgroup, if the form has a
        quicker test of that than a multiplication."""
        return None

    def constant(self, value: int) -> Node:
        return self.tracer.constant(value)

    @property
    def generator(self) -> Pair:
        x, y = map(self.constant, self.curve.generator)
        return x, y

    @property
    def order(self) -> Node:
        """The generator's order, as an integer."""
        return self.tracer.literal(self.curve.order)

    def random_scale(self) -> Node:
        """A factor for the first projective coordinates: 1, or in a hardened core a random one."""
        t, one = self.tracer, self.constant(1)
        self.scalings += 1
        if not self._randomised:
            return one
        return t.select(t.is_zero(t.input("entropy")), one, t.input("entropy"))

    def _in_order(self, last: tuple[Pair, Pair], swapped: Node) -> tuple[Pair, Pair]:
        first, second = last
        return self.tracer.pick(swapped, second, first), self.tracer.pick(swapped, first, second)


class ProjectiveForm(Form):
    """A form that can add any two multiples of its generator.

    A ``Triple`` is a point in the form's own projective coordinates, with x = X/Z. Sums of those
    are *complete* on points of odd order: they have no exceptional case.
    """

    @abstractmethod
    def negative(self, p: Pair) -> Pair:
        """-P."""

    @abstractmethod
    def recover_triple(self, p: Pair, last: tuple[Pair, Pair], swapped: Node) -> Triple:
        """kP from the ladder's last state, with no inversion, if kP is finite."""

    @abstractmethod
    def triple(self, p: Pair) -> Triple:
        """An affine point as a triple with Z = 1. ``negative`` works on its X and Y, too."""

    @abstractmethod
    def constant_triple(self, p: Point | None) -> tuple[int, int, int]:
        """The coordinates of a point of the model, or of infinity, as a triple has them."""

    @abstractmethod
    def rescaled(self, p: Triple, factor: Node) -> Triple:
        """P with its coordinates scaled, which is the same point for any factor but 0."""

    @abstractmethod
    def complete_sum(self, p: Triple, q: Triple) -> Triple:
        """P + Q, if both are of odd order."""

    @abstractmethod
    def complete_double(self, p: Triple) -> Triple:
        """2P, if P is of odd order."""

    @abstractmethod
    def affine(self, p: Triple, inverse: Node) -> Pair:
        """Given the inverse of Z."""

    @abstractmethod
    def constant_entry(self, p: Point) -> tuple[int, ...]:
        """The words that a table keeps of a point."""

    @abstractmethod
    def double_and_add(self, p: Triple, entry: Sequence[Node], negative: Node) -> Triple:
        """2P plus the point that has those words, or minus it if the flag is set."""

    def known_point(self, p: Point | None) -> Triple:
        x, y, z = map(self.constant, self.constant_triple(p))
        return x, y, z

    def randomised(self, p: Triple) -> Triple:
        """P, with coordinates that are random in a hardened core."""
        factor = self.random_scale()
        return p if factor is self.constant(1) else self.rescaled(p, factor)
