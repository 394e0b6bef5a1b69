"""Signing and verifying, as FIPS 186-5 has them in section 6.4.

A product modulo n is Montgomery's, and so is halved once for each bit. The one reciprocal of each
operation is doubled as often, which costs nothing.
"""

from functools import partial

from ...ir.functions import IsBelow
from ...ir.routine import StatusRule
from ...ir.trace import Node, Triple
from ...protocol.opcodes import Status
from ..forms.prime import PrimeForm
from .group import Group, Outcome

_MOST_CANDIDATES = 5  # for x, which covers a cofactor of 4. Each takes a product and a flag.

_wrong = partial(StatusRule, Status.BAD_SIGNATURE)


def sign(group: Group) -> Outcome:
    """s = (e + r d) / k."""
    t, bits = group.tracer, group.curve.scalar_bits
    d, bad_key = group.secret("k", Status.BAD_KEY)
    k, bad_nonce = group.secret("y2", Status.BAD_NONCE)
    inverse = t.reciprocal(k, group.curve.order, doublings=2 * bits)
    r = t.residue(t.to_integer(group.subgroup_product(k, group.generator).point[0]))
    # The bits of a product's second factor steer its steps, so that one is r and not the key.
    s = t.product(t.product(d, r, t.integer_input("x2"), halvings=bits), inverse, halvings=bits)
    zeros = (StatusRule(Status.BAD_NONCE, if_clear=(t.in_range(n),)) for n in (r, s))
    return (r, s), [bad_key, bad_nonce, *zeros]


def verify(group: Group) -> Outcome:
    """The x of u1 G + u2 Q has to be r, modulo n.

    Their sum is complete, as both have odd order unless the key is refused.
    """
    t, bits = group.tracer, group.curve.scalar_bits
    e, r, s = map(t.integer_input, ("k", "x2", "y2"))
    inverse = t.reciprocal(s, group.curve.order, doublings=bits)
    u2, u1 = (t.product(n, inverse, halvings=bits) for n in (r, e))
    total = group.form.complete_sum(
        group.subgroup_triple(u2, group.input()), group.subgroup_triple(u1, group.generator)
    )
    return group.nothing, [
        *group.invalid_public_key(),
        *(_wrong(if_clear=(t.in_range(n),)) for n in (r, s)),
        _wrong(if_set=(t.is_zero(total[2]),)),
        _mismatch(group, total),
    ]


def _mismatch(group: Group, total: Triple) -> StatusRule:
    """The refusal if the x of this finite point is not r modulo n.

    On a prime curve, x can only be one of the r + j n that are below p. So X is compared with each
    of those times Z, which takes no inversion. A binary field cannot form r + j n.
    """
    t, form, size, n = group.tracer, group.form, group.curve.field.size, group.curve.order
    r = t.integer_input("x2")
    if not isinstance(form, PrimeForm) or size > _MOST_CANDIDATES * n:
        x = t.to_integer(group.affine(total).point[0])
        return _wrong(if_set=(t.in_range(t.residue(x, -1, r)),))

    def matches(multiple: int) -> Node:
        difference = total[0] - (t.input("x2") + t.constant(multiple)) * total[2]
        if multiple + n > size:
            below_p = t.node(IsBelow(), r, t.literal(size - multiple))
            difference = t.select(below_p, difference, t.constant(1))
        return t.is_zero(difference)

    group.expect_zero(lambda: form.triple_residue(total))
    return _wrong(if_clear=tuple(map(matches, range(0, size, n))))
