"""Powers, inverses and square roots in GF(p), each in a fixed number of steps."""

from collections.abc import Callable
from itertools import pairwise
from operator import mul

from ...ir.trace import BackgroundWork, Node, Pair, Tracer
from ...model.prime_field import PrimeField
from .chains import binary_chain


def power(
    value: Node, exponent: int, times: Callable[[Node, Node], Node] = mul, one: Node | None = None
) -> Node:
    """From the lowest bit up, a step's two products are independent.

    A pipelined multiplier does both in the time of one, as quickly as it would run the best
    addition chain for any exponent. ``times`` and ``one`` may be those of another ring.
    """
    one = value.tracer.constant(1) if one is None else one
    if exponent < 2:
        return value if exponent else one
    step = _raising(value.tracer, exponent, times, one)
    return value.tracer.repeat(exponent.bit_length(), step, value, one)[1]


def power_by_chain(value: Node, exponent: int) -> Node:
    """In about half the products of ``power``, each of which waits for the one before.

    That is for an exponent that is nearly all one run of ones, as near a power of two they are.
    """
    rest = f"{exponent:b}".lstrip("1")
    ones = exponent.bit_length() - len(rest)
    if ones <= 4 * len(rest):
        return power(value, exponent)
    runs = {1: value}  # by length
    for length, total in pairwise(binary_chain(ones)):
        (shifted,) = value.tracer.repeat(total - length, lambda x: (x * x,), runs[length])
        runs[total] = shifted * runs[total - length]
    result = runs[ones]
    for bit in rest:
        result = result.square() * value if bit == "1" else result.square()
    return result


def _raising(
    t: Tracer, exponent: int, times: Callable[[Node, Node], Node], one: Node
) -> Callable[[Node, Node], Pair]:
    def step(square: Node, total: Node) -> Pair:
        return times(square, square), times(total, t.select(t.exponent_bit(exponent), square, one))

    return step


def invert_by_fermat(a: Node) -> Node:
    """a^(p - 2), which is 1 / a, or 0 for 0."""
    return power(a, a.tracer.field.size - 2)


def is_reduced(t: Tracer, member: str) -> Node:
    """The flag that a member of the request is below p."""
    return t.is_below(t.integer_input(member), t.literal(t.field.size))


def square_root(a: Node, field: PrimeField, raised: Callable[[Node, int], Node]) -> Node:
    """One of a's roots, or garbage if it has none; by the method of Tonelli and Shanks."""
    twos, odd, _ = field.two_adic_parts
    if twos == 1:
        return raised(a, (odd + 1) // 2)
    return finished_root(a, a, raised(a, odd // 2), field)


def background_root(square: Node, field: PrimeField, steps: int) -> BackgroundWork:
    """The ``half`` of ``finished_root`` as the last of its state, for a loop of so many steps.

    They are no fewer than p has bits. A multiple of p - 1 makes the exponent just that long.
    """
    t, period = square.tracer, field.p - 1
    exponent = field.two_adic_parts[1] // 2
    exponent += -((exponent - (1 << steps - 1)) // period) * period
    assert exponent.bit_length() == steps
    return BackgroundWork(_raising(t, exponent, mul, t.constant(1)), (square, t.constant(1)))


def finished_root(a: Node, square: Node, half: Node, field: PrimeField) -> Node:
    """A root of a / b, where ``square`` is a b, and ``half`` is its power (q - 1) / 2.

    Here p - 1 = 2^s q. This is the constant-time form in RFC 9380, appendix I.4, whose inner loop
    shortens each time. Its two nested loops are one here, of s (s - 1) / 2 passes. A constant has a
    bit for each pass, which is set where the inner loop ends.
    """
    t, one = a.tracer, a.tracer.constant(1)
    twos, _, unity = field.two_adic_parts
    ends = int("".join("1" + "0" * squarings for squarings in range(twos - 1)), 2)

    def step(root: Node, error: Node, unity: Node, probe: Node) -> tuple[Node, ...]:
        """root^2 = error * a / b throughout, and the probe is a power of the error."""
        last = t.exponent_bit(ends)
        factor = t.select(last, t.select(t.is_zero(probe - one), one, unity), one)
        error = (error * factor) * factor
        probe = t.select(last, error, probe) * t.select(last, one, probe)
        return root * factor, error, unity * t.select(last, unity, one), probe

    error = (square * half) * half
    return t.repeat(ends.bit_length(), step, a * half, error, t.constant(unity), error)[0]
