"""Signing and verifying, as FIPS 186-5 has them in section 6.4.

A product modulo n is Montgomery's, and so is halved once for each bit. The one reciprocal of each
operation is doubled as often, which costs nothing.
"""

from functools import partial

from ...ir.routine import StatusRule
from ...protocol.opcodes import Status
from .group import Group, Outcome


def sign(group: Group) -> Outcome:
    """s = (e + r d) / k."""
    t, bits = group.tracer, group.curve.scalar_bits
    d, bad_key = group.secret("k", Status.BAD_KEY)
    k, bad_nonce = group.secret("y2", Status.BAD_NONCE)
    inverse = t.reciprocal(k, group.curve.order, doublings=2 * bits)
    r = t.residue(t.to_integer(group.product(k, group.generator).point[0]))
    # The bits of a product's second factor steer its steps, so that one is r and not the key.
    s = t.product(t.product(d, r, t.integer_input("x2"), halvings=bits), inverse, halvings=bits)
    zeros = (StatusRule(Status.BAD_NONCE, if_clear=(t.in_range(n),)) for n in (r, s))
    return (r, s), [bad_key, bad_nonce, *zeros]


def verify(group: Group) -> Outcome:
    """u2 Q is finite if the key and r are valid. u1 G is infinity for a digest of 0 modulo n."""
    t, bits = group.tracer, group.curve.scalar_bits
    e, r, s = map(t.integer_input, ("k", "x2", "y2"))
    inverse = t.reciprocal(s, group.curve.order, doublings=bits)
    first, second = group.two_products(
        group.multiple(t.product(e, inverse, halvings=bits), group.generator),
        group.multiple(t.product(r, inverse, halvings=bits), group.input()),
    )
    total = group.form.add(first.point, second.point)
    x = t.select(first.infinite, second.point[0], total.point[0])
    wrong = partial(StatusRule, Status.BAD_SIGNATURE)
    return group.nothing, [
        *group.invalid_public_key(),
        *(wrong(if_clear=(t.in_range(n),)) for n in (r, s)),
        wrong(if_set=(total.same_x, total.opposite_y), if_clear=(first.infinite,)),
        wrong(if_set=(t.in_range(t.residue(t.to_integer(x), -1, r)),)),
    ]
