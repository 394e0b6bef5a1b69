"""Lowering for GF(p).

The adder takes a small factor with its second operand, so most products by a constant are free.
With a Montgomery multiplier, values are kept times its scale: constants from the start, inputs by
one product, and outputs lose it by another.
"""

from functools import cache
from itertools import product

from ..lower import Lowering
from ..machine import Action, Function, Machine
from ..operations import ZERO, Constant, Operand, Operation, just
from ..trace import Kind, Node, Routine
from .bounds import Bounds


class PrimeLowering(Lowering):
    """``bounds`` is None for a machine that reduces every result fully."""

    def __init__(
        self, routine: Routine, machine: Machine, bounds: Bounds | None = None, scale: int = 1
    ) -> None:
        self._p, self._bounds, self._scale = routine.field.size, bounds, scale
        self._factors = frozenset(machine.modes(Action.ADD))
        super().__init__(routine, machine)

    def _translate(self, node: Node) -> Operand:
        match node.kind, node.arguments:
            case Kind.INPUT, _ if self._scale != 1:
                return self._rescale(node, super()._translate(node), self._scale**2 % self._p)
            case Kind.MULTIPLY, (a, b):
                return self._do(node, Action.MULTIPLY, self._form(a), self._form(b))
            case Kind.SQUARE, (a,):
                return self._do(node, Action.MULTIPLY, self._form(a), self._form(a))
            case Kind.SCALE, (a,):
                return self._multiple(node, self._form(a), node.number)
            case Kind.ADD, (a, b):
                # Whichever has a sign or a factor to give the adder goes second.
                a, b = sorted((a, b), key=lambda n: abs(f := self._split(n)[0]) + 2 * (f < 0))
                factor, rest, base = self._split(b)
                second = self._multiple(node, self._form(base), rest)
                return self._do(node, Action.ADD, self._form(a), second, factor)
        return super()._translate(node)

    def _split(self, node: Node) -> tuple[int, int, Node]:
        """A node as a product: of a factor that the adder can take, another, and a node."""
        if node.kind is not Kind.SCALE:
            return 1, 1, node
        fitting = (f for f in self._factors if node.number % f == 0 and node.number * f > 0)
        factor = max(fitting, key=abs)
        return factor, node.number // factor, node.arguments[0]

    def _multiple(self, node: Node, operand: Operand, times: int) -> Operand:
        multiples = {0: ZERO, 1: operand}
        for a, factor, b in _chain(times, self._factors):
            multiples[a + factor * b] = self._do(
                node, Action.ADD, multiples[a], multiples[b], factor
            )
        return multiples[times]

    def _materialise(self, node: Node, operand: Operand) -> Operand:
        return self._do(node, Action.ADD, operand, ZERO, 1)

    def _stored(self, constant: int) -> int:
        return constant * self._scale % self._p

    def _output(self, node: Node) -> Operand:
        value = self._form(node)
        return self._reduced(node, value if self._scale == 1 else self._rescale(node, value, 1))

    def _test(self, node: Node) -> Operation:
        if node.kind is Kind.IS_REDUCED:
            operands = {"a": super()._translate(node.arguments[0]), "b": just(Constant(self._p))}
            return self._emit(node, Function(Action.COMPARE), operands)
        if node.kind is Kind.IS_ZERO:
            value = self._reduced(node, self._form(node.arguments[0]))
            return self._emit(node, Function(Action.TEST), {"a": value, "b": ZERO})
        return super()._test(node)

    def _reduced(self, node: Node, value: Operand) -> Operand:
        """The value from 0 to p - 1, by non-restoring division in a fixed number of steps."""
        if self._bounds is None:
            return value
        low, high = self._bounds.of(value)
        for power in reversed(range((max(~low, high) // self._p).bit_length())):
            value = self._do(node, Action.CORRECT, value, just(Constant(self._p << power)), -1)
        return self._do(node, Action.CORRECT, value, just(Constant(self._p)), 0)

    def _rescale(self, node: Node, value: Operand, by: int) -> Operand:
        return self._do(node, Action.MULTIPLY, value, just(Constant(by)))

    def _do(self, node: Node, action: Action, a: Operand, b: Operand, mode: int = 0) -> Operand:
        return just(self._emit(node, Function(action, mode), {"a": a, "b": b}))


@cache
def _chain(n: int, factors: frozenset[int]) -> tuple[tuple[int, int, int], ...]:
    """The fewest steps (a, factor, b) from 1 to n, each of which makes a + factor * b."""
    chains: dict[int, tuple[tuple[int, int, int], ...]] = {1: ()}
    while n not in chains:
        for last, chain in list(chains.items()):
            for a, factor, b in product((last, 1, 0), sorted(factors, reverse=True), (last, 1)):
                if 0 < abs(a + factor * b) <= abs(n) + 1:
                    chains.setdefault(a + factor * b, (*chain, (a, factor, b)))
    return chains[n]
