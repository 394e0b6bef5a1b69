"""Signing and verifying, as FIPS 186-5 has them in section 6.4.

A product modulo n is Montgomery's, and so is halved once for each bit. The one reciprocal of each
operation is doubled as often, which costs nothing.
"""

from functools import partial

from ...algorithms.forms.loaded import LoadedForm
from ...algorithms.forms.prime import PrimeForm
from ...algorithms.group import Group, Outcome
from ...ir.routine import StatusRule
from ...ir.trace import Node, Triple
from ...protocol.codes import Status

_MOST_CANDIDATES = 5  # for x, which covers a cofactor of 4. Each takes a product and a flag.

_wrong = partial(StatusRule, Status.BAD_SIGNATURE)


def sign(group: Group) -> Outcome:
    """s = (e + r d) / k."""
    if group.is_hardened:
        return _sign_hardened(group)
    t, bits = group.tracer, group.halvings
    d, bad_key = group.secret("k", Status.BAD_KEY)
    k, bad_nonce = group.secret("y2", Status.BAD_NONCE)
    inverse = group.reciprocal(k, products=2)
    r = t.residue(t.to_integer(group.subgroup_product(k, group.generator).point[0]))
    # The bits of a product's second factor steer its steps, so that one is r and not the key.
    product, e = partial(t.product, halvings=bits), t.integer_input("x2")
    if group.has_block_comb:  # This form of s has one more product, but only one waits for r.
        s = product(product(d, inverse), r, product(e, inverse))
    else:
        s = product(product(d, r, e), inverse)
    zeros = (StatusRule(Status.BAD_NONCE, if_clear=(t.in_range(n),)) for n in (r, s))
    return (r, s), [bad_key, bad_nonce, *zeros]


def _sign_hardened(group: Group) -> Outcome:
    """s = (e b + r d b) / (k b), for a random b. It leaves only if s k b' = e b' + r d b' too.

    The second factor of a product steers its steps, and a divisor those of a quotient. None of
    those is now a secret that outlasts the job. The test takes b' = -b, so that it shares no
    product with what it tests.
    """
    t, bits = group.tracer, group.halvings
    product = partial(t.product, halvings=bits)
    d, bad_key = group.secret("k", Status.BAD_KEY)
    k, bad_nonce = group.secret("y2", Status.BAD_NONCE)
    b, zero = group.random_factor(), t.literal(0)
    (kb, db, eb), (kb2, db2, eb2) = (
        [product(n, mask) for n in (k, d, t.integer_input("x2"))]
        for mask in (b, t.residue(zero, -1, b))
    )
    inverse = group.reciprocal(kb, products=2)
    point, infinite = group.subgroup_product(k, group.generator)
    r = t.residue(x := t.to_integer(point[0]))
    s = product(product(db, r, eb), inverse)
    # Each test is made to wait for the one before. So the last two, which read r and s and with
    # that check their parity, come just before those leave.
    wrong_r = t.in_range(t.residue(x, -1, r))
    ks = t.select(wrong_r, zero, product(kb2, s))
    wrong_s = t.in_range(t.residue(product(db2, r, eb2), -1, ks))
    faults = (StatusRule(Status.FAULT, if_set=(flag,)) for flag in (infinite, wrong_r, wrong_s))
    zeros = (t.in_range(t.select(wrong_s, zero, n)) for n in (r, s))
    # A fault must not pass for a bad nonce, which would only be followed by another.
    checks, group.point_checks = group.point_checks, []
    refusals = (StatusRule(Status.BAD_NONCE, if_clear=(flag,)) for flag in zeros)
    return (r, s), [bad_key, bad_nonce, *checks, *faults, *refusals]


def verify(group: Group) -> Outcome:
    """The x of u1 G + u2 Q has to be r, modulo n.

    Their sum is complete, as both have odd order unless the key is refused. The result is r plus
    the comparison's own difference. So it is r only if that is zero, whatever a flag says.
    """
    t, bits = group.tracer, group.halvings
    e, r, s = map(t.integer_input, ("k", "x2", "y2"))
    inverse = group.reciprocal(s, products=1)
    u2, u1 = (t.product(n, inverse, halvings=bits) for n in (r, e))
    total = group.form.complete_sum(
        group.subgroup_triple(u2, group.input()), group.subgroup_triple(u1, group.generator)
    )
    witness, mismatch = _compared(group, total)
    return (witness, t.constant(0)), [
        *group.invalid_public_key(),
        *(_wrong(if_clear=(t.in_range(n),)) for n in (r, s)),
        _wrong(if_set=(t.is_zero(total[2]),)),
        mismatch,
    ]


def _compared(group: Group, total: Triple) -> tuple[Node, StatusRule]:
    """r plus its difference from this point's x modulo n; and the refusal unless that is 0.

    On a prime curve, x can only be one of the r + j n that are below p. So X is compared with each
    of those times Z, which takes no inversion. A binary field cannot form r + j n, and
    a loaded curve does not say how many there are.
    """
    t, form, size, n = group.tracer, group.form, group.curve.field.size, group.curve.order
    r = t.integer_input("x2")
    has_candidates = size <= _MOST_CANDIDATES * n and not isinstance(form, LoadedForm)
    if not (isinstance(form, PrimeForm) and has_candidates):
        x = t.to_integer(group.affine(total).point[0])
        difference = t.residue(x, -1, r)
        return t.input("x2") + t.to_element(difference), _wrong(if_set=(t.in_range(difference),))

    def difference_from(multiple: int) -> Node:
        difference = total[0] - (t.input("x2") + t.constant(multiple)) * total[2]
        if multiple + n > size:
            below_p = t.is_below(r, t.literal(size - multiple))
            difference = t.select(below_p, difference, t.constant(1))
        return difference

    group.expect_zero(lambda: form.triple_residue(total))
    chosen, *others = differences = list(map(difference_from, range(0, size, n)))
    for other in others:
        chosen = t.select(t.is_zero(other), other, chosen)
    chosen = t.select(t.is_zero(total[2]), t.constant(1), chosen)  # Infinity would match any r.
    return t.input("x2") + chosen, _wrong(if_clear=tuple(map(t.is_zero, differences)))
