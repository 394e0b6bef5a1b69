"""What every routine is written with: a form of curve, its methods, and checks around them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from ..errors import DesignError
from ..ir.functions import Constant
from ..ir.routine import StatusRule
from ..ir.trace import BackgroundWork, Node, Pair, Triple, as_pair
from ..protocol.codes import Status
from ..protocol.hardening import Hardening
from ..protocol.operation import Operation
from ..protocol.operation_set import OperationSet
from .forms.form import Form, Multiple
from .forms.weierstrass import WeierstrassForm
from .methods.block_comb import BlockComb
from .methods.comb import Comb
from .methods.ladder import Ladder
from .methods.method import Methods, SubgroupMethod

Outcome = tuple[Pair, Sequence[StatusRule]]
"""An operation's two results, and the rules for its status."""


SomeForm = TypeVar("SomeForm", bound=Form)


class AffineMultiple(NamedTuple):
    point: Pair
    infinite: Node
    """If this flag is set, the point is garbage."""


class GroupOn(Generic[SomeForm]):
    """One routine's view of the curve.

    ``shares_reader`` says that another of the core's routines scans a scalar.

    Attributes
    ----------
    bits : the width of a scalar as a method reads it. That is the core's, which may be blinded.
        It is a byte above the form's where an Edwards core runs X25519 on a field of whole bytes.
    operations : all of the core's.
    served : the operations that share this routine.
    scalar_checks : a hardened core's checks of its scalars. They hold whatever the inputs.
    point_checks : its checks of its points, which mean something only if the inputs are accepted.
    """

    def __init__(
        self,
        form: SomeForm,
        methods: Methods,
        hardening: Hardening | None,
        *,
        scalar_bits: int | None = None,
        operations: OperationSet | None = None,
        served: Sequence[Operation] = (),
        shares_reader: bool = False,
    ) -> None:
        self.form, self.curve, self.tracer = form, form.curve, form.tracer
        self.operations, self.served = operations or OperationSet(), served
        self._shares_reader = shares_reader
        self._methods_form: Any = form  # A plan gives a curve only the methods that take its form.
        self._methods, self._hardening = methods, hardening
        self.bits = hardening.scalar_bits if hardening else scalar_bits or self.curve.scalar_bits
        self.scalar_checks: list[StatusRule] = []
        self.point_checks: list[StatusRule] = []

    @property
    def is_hardened(self) -> bool:
        return self._hardening is not None

    @property
    def halvings(self) -> int:
        """How often a product modulo n is halved."""
        return self.form.formulas.scalars.halvings(self.curve)

    @property
    def has_windows(self) -> bool:
        """Whether there is a quicker method than the ladder for a public key."""
        return any(each.suits(self.curve, self.bits) for each in self._methods.for_public_key)

    @property
    def has_block_comb(self) -> bool:
        """Whether the generator's method leaves time for several long instructions beside it."""
        return isinstance(self._quicker_method(self.generator), BlockComb)

    def reciprocal(self, a: Node, products: int) -> Node:
        """1 / a modulo n, doubled so as to make up for the halvings of so many products."""
        return self.form.formulas.scalars.reciprocal(self.curve, a, products)

    def own_scalar(self) -> Node | None:
        """The request's ``k``, for ``product``; or None if that is the scalar already."""
        is_held = self.form.formulas.scalars.holds_k and not (
            self._hardening or self._shares_reader
        )
        return None if is_held else self.tracer.integer_input("k")

    def random_factor(self) -> Node:
        """In a hardened core: from 1 to n - 1."""
        t = self.tracer
        drawn = t.residue(t.integer_input("entropy"))
        return t.select(t.in_range(drawn), drawn, t.literal(1))

    def input(self, x: str = "x", y: str = "y") -> Pair:
        return self.tracer.input(x), self.tracer.input(y)

    @property
    def generator(self) -> Pair:
        return self.form.generator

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
        return [*self.off_curve(), *self.wrong_order(self.input(), Status.WRONG_ORDER)]

    def wrong_order(self, p: Pair, code: Status) -> list[StatusRule]:
        """The refusals of a point of the curve that is no multiple of the generator."""
        if self.curve.cofactor == 1:
            return []
        if (flags := self.form.subgroup_test(p)) is not None:
            return [StatusRule(code, if_set=(flag,)) for flag in flags]
        z = self.multiple(self.form.order, p).z
        return [StatusRule(code, if_clear=(self.tracer.is_zero(z),))]

    def multiple(self, k: Node | None, p: Pair, doublings: int = 0) -> Multiple:
        """2^doublings k P. None is the request's own k, in a core that has no other scalar."""
        if k is not None:
            self.tracer.scan(k)
        method, bits = self._methods.for_any_point, self.bits + doublings
        name, scalings = type(method).__name__, self.form.scalings
        multiple = method.multiply(self._methods_form, p, bits)
        if not isinstance(multiple, Multiple) or not callable(multiple.affine):
            raise DesignError(f"{name}.multiply must give a Multiple, whose affine is a function")
        if not isinstance(multiple.z, Node) or not isinstance(multiple.denominator, Node):
            raise DesignError(f"the z and denominator of {name}'s Multiple must be field elements")
        if self.tracer.readings < bits:
            raise DesignError(f"{name} reads {self.tracer.readings} of the scalar's {bits} bits")
        if self._hardening and self.form.scalings == scalings:
            raise DesignError(f"{name} does not use random_scale, so it cannot be hardened")
        self._check_scalar()
        return multiple

    def product(self, k: Node | None, p: Pair, doublings: int = 0) -> AffineMultiple:
        """``multiple``, as an affine point."""
        return self._finished(self.multiple(k, p, doublings))

    def subgroup_product(self, k: Node, p: Pair) -> AffineMultiple:
        """kP, where P is the generator, or a public key that is refused unless it is valid."""
        if self._quicker_method(p):
            return self.affine(self.subgroup_triple(k, p))
        return self.product(k, p)

    def subgroup_x(self, k: Node, p: Pair) -> AffineMultiple:
        """``subgroup_product``, but y may be garbage. A hardened core needs y for its check."""
        usual = self._methods.for_any_point
        if self._hardening or self._quicker_method(p) or type(usual) is not Ladder:
            return self.subgroup_product(k, p)
        self.tracer.scan(k)
        return self._finished(usual.multiply_x(self.form, p, self.bits))

    def subgroup_triple(self, k: Node, p: Pair) -> Triple:
        """``subgroup_product``, in projective coordinates."""
        form, usual = self._methods_form, self._methods.for_any_point
        if method := self._quicker_method(p):
            triple = method.multiply(form, k, p, self.bits)
        elif type(usual) is Ladder:
            self.tracer.scan(k)
            triple = usual.multiply_projectively(form, p, self.bits)
        else:
            point, infinite = self.product(k, p)
            return self.tracer.pick(infinite, form.known_point(None), form.triple(point))
        self._check_scalar()
        return triple

    def generator_triples(self, *scalars: Node) -> list[Triple]:
        """kG for one scalar or two. Only a unit that is wide and does not blind can keep both."""
        comb = self._quicker_method(self.generator)
        has_room = len(scalars) <= self.form.formulas.scalars.at_once and not self._hardening
        if isinstance(comb, Comb) and has_room:
            return comb.multiply_each(self._methods_form, scalars, self.bits)
        return [self.subgroup_triple(k, self.generator) for k in scalars]

    def climb(
        self, k: Node, p: Pair, background: BackgroundWork | None = None
    ) -> tuple[tuple[Pair, Pair], Node]:
        """kP and (k + 1)P as the ladder leaves them, and the flag that they are swapped."""
        self.tracer.scan(k)
        last = Ladder().climb(self.form, p, self.bits, background)
        self._check_scalar()
        return last

    def affine(self, p: Triple) -> AffineMultiple:
        return self._finished(Multiple(p[2], p[2], partial(self._methods_form.affine, p)))

    def guard(self, p: Pair, *infinite: Node) -> None:
        """In a hardened core, release nothing if this finite result is off the curve."""
        self.expect_zero(lambda: self.form.residue(p), *infinite)

    def expect_zero(self, residue: Callable[[], Node], *unless: Node) -> None:
        """In a hardened core, release nothing unless this is 0. No other core computes it."""
        if self._hardening:
            is_zero = self.tracer.is_zero(residue())
            self.point_checks.append(StatusRule(Status.FAULT, if_clear=(is_zero, *unless)))

    def expect_opposite(self, a: Node, b: Node) -> None:
        """Release nothing unless these integers add up to 0 modulo n."""
        differs = self.tracer.in_range(self.tracer.residue(a, 1, b))
        self.point_checks.append(StatusRule(Status.FAULT, if_set=(differs,)))

    def released(self, integer: Node) -> Node:
        """In a hardened core, a copy that waits for the checks, so that it is in no register long.

        A register's parity is checked as it is read, and for a response's operands that is too
        late. To choose between a value and itself changes nothing, but has to wait for the flag.
        """
        t, whole = self.tracer, (1 << self.curve.scalar_bits) - 1
        for flag in (flag for rule in self.point_checks for flag in rule.flags):
            integer = t.splice(t.select(flag, integer, integer), whole)
        return integer

    def _quicker_method(self, p: Pair) -> SubgroupMethod | None:
        is_generator = all(isinstance(each.function, Constant) for each in p)
        methods = self._methods.for_generator if is_generator else self._methods.for_public_key
        return next((each for each in methods if each.suits(self.curve, self.bits)), None)

    def _check_scalar(self) -> None:
        if self._hardening:
            self.scalar_checks.append(StatusRule(Status.FAULT, if_clear=(self.tracer.is_intact(),)))

    def _finished(self, multiple: Multiple) -> AffineMultiple:
        with self.tracer.phase("inversion"):
            inverse = self.form.inverse(multiple.denominator)
        with self.tracer.phase("affine result"):
            product = AffineMultiple(
                as_pair(multiple.affine(inverse)), self.tracer.is_zero(multiple.z)
            )
            self.guard(*product)
            return product


Group = GroupOn[WeierstrassForm]
