"""Inverses, traces and quadratic equations in GF(2^m)."""

from dataclasses import dataclass
from itertools import pairwise

from ...ir.trace import Node, Pair
from ...model.binary_field import BinaryField
from .chains import Chain, binary_chain, shortest_chain
from .element import F


def root_of_inverse(a: F, m: int, chain: Chain = shortest_chain) -> F:
    """The square root of 1/a, or 0 for a = 0, by an addition chain.

    See Itoh and Tsujii, "A fast algorithm for computing multiplicative inverses in GF(2^m) using
    normal bases" (1988).
    That is a^(2^(m-1) - 1), and a^(2^(i+j) - 1) = (a^(2^i - 1))^(2^j) * a^(2^j - 1).
    """
    powers = {1: a}
    for i, total in pairwise(chain(m - 1)):
        powers[total] = powers[i].square(total - i) * powers[total - i]
    return powers[m - 1]


def conjugate_sum(c: F, count: int, stride: int) -> F:
    """The sum of ``count`` terms from c on, each the one before squared ``stride`` times over."""
    sums = {1: c}
    for i, total in pairwise(binary_chain(count)):
        sums[total] = sums[i].square(stride * (total - i)) + sums[total - i]
    return sums[count]


@dataclass(frozen=True)
class ItohTsujii:
    """Inversion by products and squarings."""

    chain: Chain = shortest_chain

    def __call__(self, a: Node) -> Node:
        return root_of_inverse(a, a.tracer.field.m, self.chain).square()


def bit(value: Node, index: int) -> Node:
    """The flag of a coefficient in the polynomial basis."""
    return value.tracer.parity(value, 1 << index)


def trace(value: Node, field: BinaryField) -> Node:
    """As a flag."""
    return value.tracer.parity(value, field.trace_mask)


def solve_quadratic(c: Node, field: BinaryField) -> Node:
    """A z with z^2 + z = c, if the trace of c is 0. See IEEE 1363-2000, A.4.7."""
    if field.m % 2:  # the half-trace
        return conjugate_sum(c, (field.m + 1) // 2, 2)
    t = c.tracer
    tau = t.constant(field.trace_mask & -field.trace_mask)  # Its trace is 1.

    def step(z: Node, w: Node) -> Pair:
        return z.square() + w.square() * tau, w.square() + c

    return t.repeat(field.m - 1, step, t.constant(0), c)[0]
