from hypothesis import given, settings
from hypothesis import strategies as st

from ecc_core.algorithms.forms import brier_joye
from ecc_core.rtl.fold import Fold
from support import carry_makers, points, prime_curves, primes, residues


@settings(max_examples=200)
@given(prime_curves(10), st.data())
def test_a_ladder_step_and_recovery_agree_with_affine_arithmetic(curve, data):
    """The formulas are polynomials, so plain integers serve as elements."""
    f, a, b = curve.field, curve.a, curve.b
    p, q = data.draw(points(curve)), data.draw(st.none() | points(curve))
    r, scales = curve.add(p, q), residues(f.p).filter(bool)

    def project(point, z):
        return (z, 0) if point is None else (point.x * z, z)

    def affine(*coordinates):
        *top, z = (n % f.p for n in coordinates)
        return tuple(f.divide(n, z) for n in top) if z else None

    q_xz, r_xz = project(q, data.draw(scales)), project(r, data.draw(scales))
    for got, expected in (
        (brier_joye.double_x(q_xz, a, 4 * b), curve.add(q, q)),
        (brier_joye.add_x(q_xz, r_xz, p.x, a, 4 * b), curve.add(q, r)),
    ):
        assert any(n % f.p for n in got)
        assert affine(*got) == (expected and (expected.x,))
    assert affine(*brier_joye.recover(p, q_xz, r_xz, a, 2 * b)) == (r and q if p.y else None)


@settings(max_examples=100)
@given(primes(80), st.integers(1, 90), st.data())
def test_a_fold_is_congruent_and_its_bound_is_reached(p, extra, data):
    fold = Fold.of(p, p.bit_length() + extra)
    for each in fold.rounds if fold else ():
        top = each.input_bits - 1

        def folded(n, each=each, top=top):
            total = 0
            for (start, stop), shift, sign in each.pieces:
                bits = n >> start if stop > top else n >> start & (1 << stop - start) - 1
                total += sign * bits << start + shift
            return total

        weights = [1 << i for i in range(top)] + [-1 << top]
        lowest, highest = (sum(w for w in weights if s * folded(w) > 0) for s in (-1, 1))
        assert (folded(lowest), folded(highest)) == each.bounds
        n = data.draw(carry_makers(top + 1, p)) - (1 << top)
        assert (folded(n) - n) % p == 0
