"""Signed windows from the lowest up, for a public key on a prime curve."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...ir.recoding import Digit, Recoding, constant_digit, odd_windows
from ...ir.trace import Node, Pair, Triple
from ...model.curve import Curve
from ...model.prime_curve import PrimeCurve
from ..forms.jacobian import double_modified
from ..forms.prime import PrimeForm
from ..forms.weierstrass import WeierstrassForm
from .method import SubgroupMethod


@dataclass(frozen=True)
class Buckets(SubgroupMethod):
    """Each window adds a doubled P to the bucket of its digit, and the buckets are summed last.

    See Yao, "On the evaluation of powers" (1976). With windows of 4 bits, it takes 12.25 products a
    bit: 8 to double, and a quarter of 17 to add. Unlike those of a method from the top, the
    doublings wait for no addition, so the additions fill the gaps in a deep multiplier's pipeline.

    The windows spell k + 1 for an even k, so then the first bucket starts from -P.

    P has odd order, so no double of it is infinity, and the form's sums are complete on all of its
    multiples. No case is exceptional.
    """

    window: int

    def suits(self, curve: Curve, bits: int) -> bool:
        return isinstance(curve, PrimeCurve)

    def multiply(self, form: WeierstrassForm, k: Node, point: Pair, bits: int) -> Triple:
        t, (parity, windows) = form.tracer, odd_windows(bits, self.window)
        recoding = self._recoding([parity, *windows])
        t.scan(k)
        self._empty(form, recoding)
        even, minus_p = t.is_negative(t.next_digit(recoding)), form.triple(form.negative(point))
        first = form.randomised(t.pick(even, minus_p, form.known_point(None)))
        t.store(self._count, t.literal(0), first)
        self._fill(form, recoding, point, len(windows))
        return self._sum(form, recoding)

    @property
    def _count(self) -> int:
        """Bucket i is for the digits 2i + 1 and -(2i + 1)."""
        return 1 << self.window - 1

    @property
    def _merges(self) -> list[tuple[int, int]]:
        """Additions of one bucket to another, after which the first holds the weighted sum.

        With weights u >= v, u A + v B is (u - v) A + v (A + B). See de Rooij, "Efficient
        exponentiation using precomputation and vector addition chains" (EUROCRYPT 1994).
        """
        weights, merges = {i: 2 * i + 1 for i in range(self._count)}, []
        while len(weights) > 1:
            *_, target, source = sorted(weights, key=lambda bucket: (weights[bucket], bucket))
            merges.append((source, target))
            weights[source] -= weights[target]
            weights = {bucket: weight for bucket, weight in weights.items() if weight}
        return merges

    def _recoding(self, digits: Sequence[Digit]) -> Recoding:
        """Around the scalar's own digits, constant ones name the buckets to empty and to merge."""
        emptied = (constant_digit(i, self.window) for i in range(self._count))
        merged = (constant_digit(i, self.window) for merge in self._merges for i in merge)
        return Recoding((*emptied, *digits, *merged))

    def _empty(self, form: WeierstrassForm, recoding: Recoding) -> None:
        t, infinity = form.tracer, form.randomised(form.known_point(None))

        def step() -> tuple[()]:
            t.store(self._count, t.next_digit(recoding), infinity)
            return ()

        with t.phase("buckets"):
            t.repeat(self._count, step, overlaps=False)

    def _fill(
        self,
        form: WeierstrassForm,
        recoding: Recoding,
        point: Pair,
        windows: int,
        images: Sequence[int] = (1,),
    ) -> None:
        """Each window has a digit for each of the ``images``, by which it multiplies the x."""
        assert isinstance(form, PrimeForm)
        t, zero = form.tracer, form.constant(0)

        def step(x: Node, y: Node, z: Node, w: Node) -> tuple[Node, ...]:
            big_x, big_z = (2 * x) * z, (2 * z) * (z * z)  # out of the Jacobian coordinates
            for image in map(form.constant, images):
                digit = t.next_digit(recoding)
                addend = image * big_x, t.select(t.is_negative(digit), -y, y), big_z
                t.store(self._count, digit, form.complete_sum(self._bucket(form, digit), addend))
            doubled = x, y, z, w if form.curve.a else zero
            for _ in range(self.window):
                doubled = double_modified(doubled)
            return doubled

        with t.phase("buckets"):
            z = form.random_scale()
            zz = z * z
            start = point[0] * zz, (2 * point[1] * z) * zz, z, form.a * (zz * zz)
            t.repeat(windows, step, *start, overlaps=False)

    def _sum(self, form: WeierstrassForm, recoding: Recoding) -> Triple:
        t = form.tracer

        def step() -> tuple[()]:
            source, target = t.next_digit(recoding), t.next_digit(recoding)
            total = form.complete_sum(self._bucket(form, source), self._bucket(form, target))
            t.store(self._count, target, total)
            return ()

        with t.phase("sum of buckets"):
            t.repeat(len(self._merges), step, overlaps=False)
            return self._bucket(form, t.literal(0))

    def _bucket(self, form: WeierstrassForm, digit: Node) -> Triple:
        x, y, z = form.tracer.fetch(self._count, digit, coordinates=3)
        return x, y, z
