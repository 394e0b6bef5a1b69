"""Signing and verifying, as FIPS 186-5 has them in section 6.4."""

from functools import partial

from ...ir.routine import StatusRule
from ...protocol.opcodes import Status
from .group import Group, Outcome


def sign(group: Group) -> Outcome:
    """s = (e + r d) / k is taken as e / k + r / (k / d), which needs no multiplier modulo n."""
    t = group.tracer
    d, bad_key = group.secret("k", Status.BAD_KEY)
    k, bad_nonce = group.secret("y2", Status.BAD_NONCE)
    e = t.residue(t.integer_input("x2"))
    r = t.residue(t.to_integer(group.product(k, group.generator).point[0]))
    s = t.residue(t.quotient(e, k), 1, t.quotient(r, t.quotient(k, d)))
    zeros = (StatusRule(Status.BAD_NONCE, if_clear=(t.in_range(n),)) for n in (r, s))
    return (r, s), [bad_key, bad_nonce, *zeros]


def verify(group: Group) -> Outcome:
    """u2 Q is finite if the key and r are valid. u1 G is infinity for a digest of 0 modulo n."""
    t = group.tracer
    e, r, s = t.residue(t.integer_input("k")), t.integer_input("x2"), t.integer_input("y2")
    first, second = group.two_products(
        group.multiple(t.quotient(e, s), group.generator),
        group.multiple(t.quotient(r, s), group.input()),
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
