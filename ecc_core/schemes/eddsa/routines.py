"""The arithmetic of Ed25519, as RFC 8032 has it in section 5.1.

The vault does the hashing, and no caller reaches these routines but through that. It gives the
lower half of the key's digest as ``k``, and any other digest as two operands.
"""

import math
from functools import partial

from ...algorithms.forms.edwards import EdwardsForm
from ...algorithms.group import GroupOn, Outcome
from ...ir.routine import StatusRule
from ...ir.trace import Node, Pair, Triple
from ...protocol.codes import Status
from ..xdh.routines import clamped_key

Edwards = GroupOn[EdwardsForm]


def public_key(group: Edwards) -> Outcome:
    (public,) = _encoded(group, *group.generator_triples(clamped_key(group)))
    return (group.released(public), group.tracer.constant(0)), []


def commit(group: Edwards) -> Outcome:
    """R and A, for the nonce whose digest is in x and y."""
    nonce = _reduced(group, "x", "y")
    if group.is_hardened:
        group.expect_opposite(nonce, _reduced(group, "x", "y", sign=-1))
    public, commitment = _encoded(group, *group.generator_triples(clamped_key(group), nonce))
    return (group.released(commitment), group.released(public)), []


def respond(group: Edwards) -> Outcome:
    """S = r + k a, where the digest of r is in x and y, and that of k in x2 and y2."""
    t, n, a = group.tracer, group.curve.order, clamped_key(group)
    product, zero = partial(t.product, halvings=group.halvings), t.constant(0)
    if not group.is_hardened:
        # The bits of a product's second factor steer its steps, so that one is the public k.
        halved = product(a, _halved(group, "x2", "y2"), _halved(group, "x", "y"))
        return (product(halved, t.literal(pow(2, 3 * group.halvings, n))), zero), []

    def masked(mask: Node, sign: int) -> Node:
        """sign S mask, after the halvings of three products."""
        r, k = (_halved(group, *halves, sign) for halves in (("x", "y"), ("x2", "y2")))
        return product(product(a, mask), k, product(r, mask))

    # The test takes the negatives of the mask, of r and of k, so it shares no product with S.
    mask = group.random_factor()
    other = t.residue(t.literal(0), -1, mask)
    s = product(masked(mask, 1), group.reciprocal(mask, products=4))
    scaled = product(product(product(s, other), t.literal(1)), t.literal(1))
    group.expect_opposite(scaled, masked(other, -1))
    return (group.released(s), zero), []


def verify(group: Edwards) -> Outcome:
    """S B - k A has to be encoded as R. A is in x, R in x2, S in y2, and k's digest in k and y.

    The result is the encoding that was compared, so it is R only for a signature that holds.
    """
    t, form = group.tracer, group.form
    public, commitment, s = map(t.integer_input, ("x", "x2", "y2"))
    y, challenge = t.to_element(_y_of(group, public)), _reduced(group, "k", "y")
    if group.has_windows:
        with t.phase("decoding"):
            x, refusals = _decoded(group, public, form.x_at_once(y))
        scaled = group.subgroup_triple(challenge, (-x, y))
    else:  # The ladder needs only y, so it takes along the square root that gives x.
        search = form.search_for_x(y, group.bits)
        last = group.climb(challenge, (t.constant(0), y), search)
        with t.phase("decoding"):
            x, refusals = _decoded(group, public, form.x_for(y, search))
            scaled = form.recover_triple((-x, y), *last)
    with t.phase("decoding"):
        refusals.append(_small_order(group, (x, y)))
    (found,) = _encoded(group, form.complete_sum(scaled, *group.generator_triples(s)))
    wrong = partial(StatusRule, Status.BAD_SIGNATURE)
    return (found, t.constant(0)), [
        *refusals,
        wrong(if_clear=(t.is_below(s, t.literal(group.curve.order)),)),
        wrong(if_set=(t.is_below(found, commitment),)),
        wrong(if_set=(t.is_below(commitment, found),)),
    ]


def _small_order(group: Edwards, public: Pair) -> StatusRule:
    """The refusal of a key whose order divides the cofactor h: anyone can sign for such a key.

    The order of a point divides 4 exactly if x y = 0, and it is 8 exactly if x^2 + y^2 = 0.
    So this tests (h / 8) A, which on Ed25519 is A itself, or else (h / 4) A.
    """
    form, cofactor = group.form, group.curve.cofactor
    assert cofactor
    tested = math.gcd(cofactor, 8)
    multiple = point = form.triple(public)
    for bit in f"{cofactor // tested:b}"[1:]:
        multiple = form.complete_double(multiple)
        if bit == "1":
            multiple = form.complete_sum(multiple, point)
    x, y, _ = multiple
    witness = x * y * (x.square() + y.square()) if tested == 8 else x * y
    return StatusRule(Status.WRONG_ORDER, if_set=(group.tracer.is_zero(witness),))


def _halved(group: Edwards, lower: str, upper: str, sign: int = 1) -> Node:
    """A digest or its negative modulo the order, after one product's halvings."""
    t, weight = group.tracer, (sign << group.curve.scalar_bits) % group.curve.order
    low = t.integer_input(lower)
    low = low if sign > 0 else t.residue(t.literal(0), -1, low)
    return t.product(t.integer_input(upper), t.literal(weight), low, halvings=group.halvings)


def _reduced(group: Edwards, lower: str, upper: str, sign: int = 1) -> Node:
    """A digest or its negative modulo the order, with no halvings."""
    t, bits = group.tracer, group.halvings
    weight = t.literal((sign << group.curve.scalar_bits + bits) % group.curve.order)
    high = t.product(t.integer_input(upper), weight, halvings=bits)
    return t.residue(high, sign, t.integer_input(lower))


def _encoded(group: Edwards, *triples: Triple) -> list[Node]:
    """One point or two, which share an inversion. The lowest bit of x goes above y."""
    t, form, sign = group.tracer, group.form, 1 << group.curve.scalar_bits - 1
    with t.phase("inversion"):
        zs = [z for _, _, z in triples]
        inverse = form.inverse(zs[0] if len(zs) == 1 else zs[0] * zs[1])
        inverses = [inverse] if len(zs) == 1 else [inverse * z for z in reversed(zs)]
    strings = []
    with t.phase("encoding"):
        for x, y in map(form.affine, triples, inverses):
            group.guard((x, y))
            top = t.select(t.parity(x, 1), t.literal(sign), t.literal(0))
            strings.append(t.splice(t.to_integer(y), sign - 1, top))
    return strings


def _decoded(group: Edwards, string: Node, root: Node) -> tuple[Node, list[StatusRule]]:
    """The string's x, which is the root or its negative; and the refusals unless it is a point."""
    t, sign = group.tracer, 1 << group.curve.scalar_bits - 1
    number, even = _y_of(group, string), t.is_below(string, t.literal(sign))
    even_root, refusal = (
        t.select(t.parity(root, 1), -root, root),
        partial(StatusRule, Status.NOT_ON_CURVE),
    )
    return t.select(even, even_root, -even_root), [
        refusal(if_clear=(t.is_below(number, t.literal(group.curve.field.size)),)),
        refusal(if_clear=(t.is_zero(group.form.residue((root, t.to_element(number)))),)),
        refusal(if_set=(t.is_zero(root),), if_clear=(even,)),
    ]


def _y_of(group: Edwards, string: Node) -> Node:
    return group.tracer.splice(string, (1 << group.curve.scalar_bits - 1) - 1)
