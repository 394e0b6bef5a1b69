"""Signed windows from the highest down: the fewest products for a public key, on prime fields.

Each addition waits for the doublings before it, so these are for a batch, where nothing waits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from ...ir.recoding import Recoding, constant_digit, odd_windows
from ...ir.trace import Node, Pair, Tracer, Triple
from ...model.curve import Curve
from ...model.edwards_curve import EdwardsCurve
from ...model.prime_curve import PrimeCurve
from ..forms import co_z
from ..forms.edwards import EdwardsForm
from ..forms.form import ProjectiveForm
from ..forms.weierstrass import WeierstrassForm
from .glv import scan_halves, splitting
from .method import SubgroupMethod


@dataclass(frozen=True)
class _OddMultiples(SubgroupMethod):
    """A method with a table of P, 3P, 5P and so on: an entry for each digit of ``window`` bits."""

    window: int

    @property
    def _count(self) -> int:
        return 1 << self.window - 1

    def _counting(self, t: Tracer, indices: Sequence[int]) -> Recoding:
        """Digits that name these entries in turn. They wait for no scalar."""
        t.scan(t.literal(0))
        return Recoding(tuple(constant_digit(index, self.window) for index in indices))

    @staticmethod
    def _less_point_if(form: ProjectiveForm, even: Node, total: Triple, point: Pair) -> Triple:
        """Windows spell k + 1 for an even k."""
        minus_p, nothing = form.triple(form.negative(point)), form.known_point(None)
        return form.complete_sum(total, form.tracer.pick(even, minus_p, nothing))


@dataclass(frozen=True)
class Windows(_OddMultiples):
    """On a Weierstrass curve, with windows of 5 bits: 10.6 products a bit, for any a.

    The table's points share their Z, so every addition is a mixed one. Those formulas are not
    complete. But the total is an odd multiple of P, which the doublings make larger than any digit,
    and until the last window it is below n. So only that window needs a complete sum.
    """

    def suits(self, curve: Curve, bits: int) -> bool:
        before_last = (1 << bits >> self.window) + (2 << self.window)
        fits = 2 * self.window < bits == curve.scalar_bits
        return isinstance(curve, PrimeCurve) and fits and before_last < curve.order

    def multiply(self, form: WeierstrassForm, k: Node, point: Pair, bits: int) -> Triple:
        t, z, (parity, windows) = (
            form.tracer,
            self._tabulate(form, point),
            odd_windows(bits, self.window),
        )
        recoding = Recoding((*reversed(windows), parity))
        t.scan(k)
        total = self._descend(form, recoding, z, len(windows), images=(1,))
        with t.phase("windows"):
            return self._less_point_if(form, t.is_negative(t.next_digit(recoding)), total, point)

    def _tabulate(self, form: WeierstrassForm, point: Pair) -> Node:
        """Store each odd multiple as (X, 2Y), and return the Z that they share.

        Going up, each has the Z of the one before times a ratio, which is stored with that one.
        Going down, each is scaled by the ratios from its own up.
        """
        t, count = form.tracer, self._count
        recoding = self._counting(t, [*range(count), *reversed(range(count))])

        def stored(multiple: Pair, twice: Pair) -> tuple[Node, ...]:
            entry = *multiple, multiple[0] - twice[0]
            t.store(count, t.next_digit(recoding), entry)
            return *entry, *twice

        def up(x: Node, y: Node, ratio: Node, twice_x: Node, twice_y: Node) -> tuple[Node, ...]:
            return stored(*co_z.add_and_update((x, y), (twice_x, twice_y), ratio))

        def down(scale: Node) -> tuple[Node]:
            x, y, ratio = t.fetch(count, digit := t.next_digit(recoding), coordinates=3)
            scale *= ratio
            square = scale * scale
            t.store(count, digit, (x * square, (2 * y) * (scale * square)))
            return (scale,)

        with t.phase("table"):
            t.repeat(count - 1, up, *stored(*co_z.first_pair(point, form.a4)))
            return (2 * point[1]) * t.repeat(count, down, form.constant(1))[0]

    def _descend(
        self,
        form: WeierstrassForm,
        recoding: Recoding,
        z: Node,
        windows: int,
        images: Sequence[int],
    ) -> Triple:
        """Each window has a digit for each of the ``images``, by which it multiplies the x."""
        t, zero = form.tracer, form.constant(0)
        a = form.a4 * z.square(2) if form.curve.a else zero  # of the curve that the table is on

        def entry(image: int) -> Pair:
            x, y = t.fetch(self._count, digit := t.next_digit(recoding), coordinates=2)
            return x * form.constant(image), t.select(t.is_negative(digit), -y, y)

        def doubled(x: Node, y: Node, z: Node) -> Triple:
            total = x, y, z, a * z.square(2) if form.curve.a else zero
            for _ in range(self.window):
                total = co_z.double((*total[:3], total[3] if form.curve.a else zero))
            return total[:3]

        def step(*state: Node) -> Triple:
            total = doubled(*state)
            for image in images:
                total = co_z.add_affine(total, entry(image))
            return total

        def projective(x: Node, twice_y: Node, z: Node) -> Triple:
            return x * (2 * z), twice_y, (2 * z) * (z * z)

        with t.phase("windows"):
            total = *entry(images[0]), form.constant(1)
            for image in images[1:]:
                total = co_z.add_affine(total, entry(image))
            x, y, own_z = doubled(*t.repeat(windows - 2, step, *total))
            total = projective(x, y, own_z * z)
            for image in images:
                total = form.complete_sum(total, projective(*entry(image), z))
            return total


@dataclass(frozen=True)
class GlvWindows(Windows):
    """``Windows`` on the two halves of ``Glv``, which share the doublings and the table.

    A sum is exceptional only if its operands' difference stands for 0. Until the last window, that
    is a pair of numbers which is shorter than any that does, and not (0, 0), as one of them is odd.
    """

    def suits(self, curve: Curve, bits: int) -> bool:
        if not isinstance(curve, PrimeCurve) or not (found := splitting(curve, bits)):
            return False
        windows = -(-max(found.extents).bit_length() // self.window)
        before_last = 1 << (windows - 1) * self.window
        shortest = min(u * u + v * v for u, v in found.basis)
        return windows > 2 and 2 * before_last**2 < shortest

    def multiply(self, form: WeierstrassForm, k: Node, point: Pair, bits: int) -> Triple:
        z, found = self._tabulate(form, point), splitting(form.curve, bits)
        assert found is not None
        windows = scan_halves(form, found, k, self.window)
        recoding = Recoding(tuple(chain.from_iterable(reversed(windows))))
        return self._descend(form, recoding, z, len(windows), images=(1, found.beta))


@dataclass(frozen=True)
class EdwardsWindows(_OddMultiples):
    """On an Edwards curve, whose sums are complete: so it is right for a point of any order."""

    def suits(self, curve: Curve, bits: int) -> bool:
        return isinstance(curve, EdwardsCurve) and self.window < bits == curve.scalar_bits

    def multiply(self, form: ProjectiveForm, k: Node, point: Pair, bits: int) -> Triple:
        assert isinstance(form, EdwardsForm)
        t, (parity, windows) = form.tracer, odd_windows(bits, self.window)
        counting = self._counting(t, range(self._count))
        twice = form.complete_double(form.triple(point))

        def up(x: Node, y: Node, z: Node) -> Triple:
            t.store(self._count, t.next_digit(counting), form.entry((x, y, z)))
            return form.complete_sum((x, y, z), twice)

        with t.phase("table"):
            t.repeat(self._count, up, *form.triple(point))
        recoding = Recoding((*reversed(windows), parity))

        def step(x: Node, y: Node, z: Node) -> Triple:
            total, digit = (x, y, z), t.next_digit(recoding)
            for _ in range(self.window - 1):
                total = form.complete_double(total)
            entry = t.fetch(self._count, digit, coordinates=4)
            return form.double_and_add(total, entry, t.is_negative(digit))

        t.scan(k)
        with t.phase("windows"):
            x, y, z = t.repeat(len(windows), step, *form.known_point(None))
            even = t.is_negative(t.next_digit(recoding))
            return self._less_point_if(form, even, (x, y, z), point)
