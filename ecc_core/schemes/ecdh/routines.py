"""Key agreement, as SP 800-56A has it in section 5.7.1.2."""

from functools import partial

from ...algorithms.forms.loaded import LoadedForm
from ...algorithms.group import Group, Outcome
from ...ir.routine import StatusRule
from ...protocol.codes import Status


def ecdh(group: Group, *, with_cofactor: bool = False) -> Outcome:
    """The cofactor's twos are further steps of the method, with zeros for bits."""
    t, h = group.tracer, (with_cofactor and group.curve.cofactor) or 1
    d, bad_key = group.secret("k", Status.BAD_KEY)
    if h > 1 and isinstance(form := group.form, LoadedForm):  # A valid key's order is n.
        product = partial(t.product, halvings=group.halvings)
        d, h = product(product(d, form.tracer.parameter("n_radix")), form.tracer.parameter("h")), 1
    twos = (h & -h).bit_length() - 1
    shared = group.subgroup_x(d, group.input()) if h == 1 else group.product(d, group.input(), twos)
    if h >> twos > 1:
        shared = group.product(t.literal(h >> twos), shared.point)
    infinity = StatusRule(Status.INFINITY, if_set=(shared.infinite,))
    return (shared.point[0], t.constant(0)), [bad_key, *group.invalid_public_key(), infinity]
