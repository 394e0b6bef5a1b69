"""What every operation is written with: a form of curve, a method, and the checks around them."""

from collections.abc import Sequence
from typing import NamedTuple

from ...errors import DesignError
from ...ir.routine import StatusRule
from ...ir.trace import Node, Pair, as_pair
from ...protocol.hardening import Hardening
from ...protocol.opcodes import Status
from ..forms.form import Form, Multiple
from ..methods.method import Method

Outcome = tuple[Pair, Sequence[StatusRule]]
"""An operation's two results, and the rules for its status."""


class AffineMultiple(NamedTuple):
    point: Pair
    infinite: Node
    """If this flag is set, the point is garbage."""


class Group:
    """One routine's view of the curve.

    Attributes
    ----------
    scalar_checks : a hardened core's checks of its scalars. They hold whatever the inputs.
    point_checks : its checks of its points, which mean something only if the inputs are accepted.
    """

    def __init__(self, form: Form, method: Method, hardening: Hardening | None) -> None:
        self.form, self.curve, self.tracer = form, form.curve, form.tracer
        self._method, self._hardening = method, hardening
        self.scalar_checks: list[StatusRule] = []
        self.point_checks: list[StatusRule] = []

    def input(self, x: str = "x", y: str = "y") -> Pair:
        return self.tracer.input(x), self.tracer.input(y)

    @property
    def generator(self) -> Pair:
        x, y = map(self.tracer.constant, self.curve.generator)
        return x, y

    @property
    def nothing(self) -> Pair:
        """The results of an operation that only has a status."""
        return self.tracer.constant(0), self.tracer.constant(0)

    def secret(self, member: str, code: Status) -> tuple[Node, StatusRule]:
        """An integer of the request, and its refusal unless it is from 1 to n - 1."""
        value = self.tracer.integer_input(member)
        return value, StatusRule(code, if_clear=(self.tracer.in_range(value),))

    def checks(self, x: str, y: str) -> tuple[Node, ...]:
        """Flags that are all set exactly when these inputs are a point of the curve."""
        in_field = self.form.range_checks(x, y)
        return *in_field, self.tracer.is_zero(self.form.residue(self.input(x, y)))

    def off_curve(self, x: str = "x", y: str = "y") -> list[StatusRule]:
        return [StatusRule(Status.NOT_ON_CURVE, if_clear=(check,)) for check in self.checks(x, y)]

    def invalid_public_key(self) -> list[StatusRule]:
        """The refusals of full validation, as in SP 800-56A, section 5.6.2.3.3."""
        t, refusals = self.tracer, self.off_curve()
        if self.curve.cofactor == 1:
            return refusals
        if (flags := self.form.subgroup_test(self.input())) is not None:
            return [*refusals, *(StatusRule(Status.WRONG_ORDER, if_set=(f,)) for f in flags)]
        z = self.multiple(t.literal(self.curve.order), self.input()).z
        return [*refusals, StatusRule(Status.WRONG_ORDER, if_clear=(t.is_zero(z),))]

    def multiple(self, k: Node | None, p: Pair, doublings: int = 0) -> Multiple:
        """2^doublings k P. None is the request's own k, in a core that has no other scalar."""
        if k is not None:
            self.tracer.scan(k)
        bits = (self._hardening or self.curve).scalar_bits + doublings
        name, scalings = type(self._method).__name__, self.form.scalings
        multiple = self._method.multiply(self.form, p, bits)
        if not isinstance(multiple, Multiple) or not callable(multiple.affine):
            raise DesignError(f"{name}.multiply must give a Multiple, whose affine is a function")
        if not isinstance(multiple.z, Node) or not isinstance(multiple.denominator, Node):
            raise DesignError(f"the z and denominator of {name}'s Multiple must be field elements")
        if self.tracer.readings < bits:
            raise DesignError(f"{name} reads {self.tracer.readings} of the scalar's {bits} bits")
        if self._hardening and self.form.scalings == scalings:
            raise DesignError(f"{name} does not use random_scale, so it cannot be hardened")
        if self._hardening:
            self.scalar_checks.append(StatusRule(Status.FAULT, if_clear=(self.tracer.is_intact(),)))
        return multiple

    def guard(self, p: Pair, *infinite: Node) -> None:
        """In a hardened core, release nothing if this finite result is off the curve."""
        if self._hardening:
            on_curve = self.tracer.is_zero(self.form.residue(p))
            self.point_checks.append(StatusRule(Status.FAULT, if_clear=(on_curve, *infinite)))

    def product(self, k: Node | None, p: Pair, doublings: int = 0) -> AffineMultiple:
        multiple = self.multiple(k, p, doublings)
        with self.tracer.phase("inversion"):
            inverse = self.form.inverse(multiple.denominator)
        return self._finished(multiple, inverse)

    def two_products(
        self, first: Multiple, second: Multiple
    ) -> tuple[AffineMultiple, AffineMultiple]:
        """Both for one inversion, by Montgomery's trick."""
        t, zero, one = self.tracer, self.tracer.constant(0), self.tracer.constant(1)
        u, v = first.denominator, second.denominator
        safe_u, safe_v = (t.select(t.is_zero(n), one, n) for n in (u, v))
        inverse = self.form.inverse(safe_u * safe_v)
        return (
            self._finished(first, inverse * t.select(t.is_zero(u), zero, safe_v)),
            self._finished(second, inverse * t.select(t.is_zero(v), zero, safe_u)),
        )

    def _finished(self, multiple: Multiple, inverse: Node) -> AffineMultiple:
        with self.tracer.phase("affine result"):
            product = AffineMultiple(
                as_pair(multiple.affine(inverse)), self.tracer.is_zero(multiple.z)
            )
            self.guard(*product)
            return product
