"""Half the doublings, on a curve that has a cheap endomorphism."""

from dataclasses import dataclass
from itertools import chain

from ...ir.recoding import Digit, ScalarBit, in_windows
from ...ir.trace import Node, Pair, Triple
from ...model.curve import Curve
from ...model.endomorphism import Endomorphism, endomorphism
from ..forms.weierstrass import WeierstrassForm
from .buckets import Buckets
from .method import has_one_subgroup


@dataclass(frozen=True)
class Glv(Buckets):
    """kP is k1 P + k2 (lambda P), where k1 and k2 are half as long, and lambda P is (beta x, y).

    See Gallant, Lambert and Vanstone, "Faster point multiplication on elliptic curves with
    efficient endomorphisms" (CRYPTO 2001). Both halves share the doublings and the buckets, whose
    sums are complete, so no case is exceptional.
    """

    def suits(self, curve: Curve, bits: int) -> bool:
        return super().suits(curve, bits) and splitting(curve, bits) is not None

    def multiply(self, form: WeierstrassForm, k: Node, point: Pair, bits: int) -> Triple:
        found = splitting(form.curve, bits)
        assert found is not None
        windows = scan_halves(form, found, k, self.window)
        recoding = self._recoding(list(chain.from_iterable(windows)))
        self._empty(form, recoding)
        self._fill(form, recoding, point, len(windows), images=(1, found.beta))
        return self._sum(form, recoding)


def splitting(curve: Curve, bits: int) -> Endomorphism | None:
    """The endomorphism by which a scalar of so many bits can be split, if there is one.

    A blinded scalar cannot: the split would undo the blinding.
    """
    if bits != curve.scalar_bits or not (found := endomorphism(curve)):
        return None
    return found if has_one_subgroup(curve) and max(found.extents) < curve.field.size else None


def scan_halves(
    form: WeierstrassForm, found: Endomorphism, k: Node, window: int
) -> list[tuple[Digit, Digit]]:
    """Split k, and scan k1 and k2. Return each window's digit of both, the lowest first.

    Splitting k takes no unit of its own. With a short basis v1, v2 of the pairs that stand for 0,
    (k, 0) is (c1 v1 + c2 v2) / n for integers c1 and c2. Taking those modulo n leaves a short pair
    that stands for k. Its members are whole numbers below p, so the field can divide them by n.
    """
    t, n, p, bits = form.tracer, form.curve.order, form.curve.field.size, form.curve.scalar_bits
    (a1, b1), (a2, b2) = found.basis
    used = max(found.extents).bit_length()
    length = used + -used % window

    # Bits that stand for +1 or -1 turn a half h into 2h - (2^length - 1). And each half is
    # raised, so as not to be negative. So what is split is k / 2 + offset.
    half, raised = pow(2, -1, n), [-min(u, 0) - min(v, 0) for u, v in ((a1, a2), (b1, b2))]
    offset = ((1 << length) - 1) * (1 + found.eigenvalue) * half
    offset -= raised[0] + raised[1] * found.eigenvalue

    def coefficient(factor: int) -> Node:
        times, plus = (t.literal((factor * c << bits) % n) for c in (half, offset))
        # The bits of a product's second factor steer its steps, so that one is the constant.
        return t.to_element(t.product(k, times, plus, halvings=bits))

    with t.phase("split"):
        c1, c2 = coefficient(b2), coefficient(-b1)
        for (u, v), extra in zip(((a1, a2), (b1, b2)), raised, strict=True):
            over_u, over_v = (form.constant(each * pow(n, -1, p) % p) for each in (u, v))
            t.scan(t.to_integer(c1 * over_u + c2 * over_v + form.constant(extra)))

    first, second = (
        in_windows([i < used and ScalarBit(i, earlier) for i in range(length)], window)
        for earlier in (True, False)
    )
    return list(zip(first, second, strict=True))
