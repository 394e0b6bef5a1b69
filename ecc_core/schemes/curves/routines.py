"""Keeping a curve's numbers, checking them, and giving them back."""

from functools import partial

from ...algorithms.forms.loaded import LoadedForm
from ...algorithms.group import GroupOn, Outcome
from ...ir.functions import Keep
from ...ir.routine import StatusRule
from ...ir.trace import Node
from ...protocol.codes import Status
from ...protocol.loading import NUMBERS, PART_MEMBERS, PARTS
from ...protocol.request_sets import request_set

LoadedGroup = GroupOn[LoadedForm]

_bad = partial(StatusRule, Status.BAD_CURVE)


def keep(group: LoadedGroup, *, part: int) -> Outcome:
    t = group.tracer
    for name, member in zip(PARTS[part], PART_MEMBERS, strict=True):
        t.node(Keep(name), t.integer_input(member))
    return group.nothing, []


def finish(group: LoadedGroup) -> Outcome:
    """Keep the last part, and check the whole. That p and n are prime is left to the caller.

    If Montgomery's constants are wrong, so are the later tests, but the curve is refused anyway.
    """
    keep(group, part=len(PARTS) - 1)
    form, t = group.form, group.form.tracer
    p, n, h, points = map(t.parameter, ("p", "n", "h", "points"))
    zero, one = t.literal(0), t.literal(1)
    holds = [t.is_below(t.literal(3), p), t.is_below(one, n), t.is_below(zero, h)]
    holds += [t.is_below(t.parameter(name), p) for name in ("a", "b", "gx", "gy")]
    holds += [t.are_equal(t.row_product(h, n), points)]
    holds += [t.are_equal(t.row_product(h, n, upper=True), zero)]
    # Each is 1 times that modulus's R^2, after two of Montgomery's products.
    ones = t.to_integer(t.to_element(t.row_sum(one, 1, zero))), t.radix(1)
    ones = ones[0], t.product(ones[1], one, halvings=group.halvings)
    for name, found in zip("pn", ones, strict=True):
        modulus, inverse, radix = (t.parameter(name + end) for end in ("", "_inverse", "_radix"))
        holds += [t.are_equal(t.row_product(modulus, inverse), one)]
        holds += [t.is_below(radix, modulus), t.are_equal(found, one)]
    holds += [t.is_zero(form.residue(group.generator))]
    holds += [t.is_zero(group.multiple(n, group.generator).z)]
    discriminant = 4 * (form.a4 * form.a4 * form.a4) + 27 * (form.b * form.b)
    refusals = [_bad(if_clear=(flag,)) for flag in holds]
    return group.nothing, [*refusals, _bad(if_set=(t.is_zero(discriminant),))]


def describe(group: LoadedGroup) -> Outcome:
    """Two of the first eight numbers: the pair that the request's ``infinity`` counts."""
    t = group.form.tracer

    def bit_of_pair(index: int) -> Node:
        return t.is_among(request_set(lambda op, pair: pair >> index & 1))

    def chosen(names: tuple[str, ...]) -> Node:
        a, b, c, d = map(t.parameter, names)
        low, high = t.select(bit_of_pair(0), b, a), t.select(bit_of_pair(0), d, c)
        return t.row_sum(t.select(bit_of_pair(1), high, low), 1, t.literal(0))

    return (chosen(NUMBERS[0:8:2]), chosen(NUMBERS[1:8:2])), []
