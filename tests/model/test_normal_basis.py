import subprocess
from dataclasses import replace

import galois
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecc_core import DesignError, NormalBasis, get_curve
from ecc_core.model.catalogue import paper_curves
from ecc_core.model.normal_basis import basis_type, normal_basis
from ecc_core.model.primes import is_prime
from ecc_core.tools.external import find_tool
from support import ROOT, random_field, words

# The degrees with an optimal normal basis, as Mullin, Onyszchuk, Vanstone and Wilson list them.
TYPE_1 = [4, 10, 12, 18, 28, 36, 52, 58, 60, 66, 82, 100]
TYPE_2 = [5, 6, 9, 11, 14, 18, 23, 26, 29, 30, 33, 35, 39, 41, 50, 51, 53, 65, 69, 74, 81, 83, 86]
TYPE_2 += [89, 90, 95, 98, 99]


def test_every_degree_with_an_optimal_basis_gets_it():
    found = {m: basis_type(m) for m in range(4, 101) if basis_type(m) in (1, 2)}
    assert found == dict.fromkeys(TYPE_2, 2) | dict.fromkeys(TYPE_1, 1)


def test_nists_fields_get_the_types_of_fips_186():
    assert [basis_type(m) for m in (163, 233, 283, 409, 571)] == [4, 2, 6, 4, 10]


@given(st.sampled_from([*TYPE_1, *TYPE_2, 7, 13, 17, 19]), st.integers(0, 3), st.data())
def test_the_table_multiplies_and_a_rotation_squares(m, seed, data):
    field = random_field(m, seed)
    basis, a, b = NormalBasis(field), data.draw(words(m)), data.draw(words(m))
    u, v = basis.to_normal(a), basis.to_normal(b)
    terms = [(i, j) for i, row in enumerate(basis.table) for j in row]
    bits = (sum(u >> (i + k) % m & v >> (j + k) % m & 1 for i, j in terms) % 2 for k in range(m))
    polynomials = (galois.Poly.Int(n) for n in (a, b, field.polynomial))
    expected = int(next(polynomials) * next(polynomials) % next(polynomials))
    assert basis.from_normal(sum(bit << k for k, bit in enumerate(bits))) == expected
    assert basis.to_normal(field.square(a)) == (u << 1 | u >> m - 1) % (1 << m)
    assert len(terms) == 2 * m - 1 if basis.type <= 2 else len(terms) < basis.type * m


def test_the_element_never_changes():
    """Stored coordinates, and boards in the field, depend on it."""
    assert (
        normal_basis(get_curve("B-163").field).element == 0x703EE180041C51A851273041DADADE85BEAB173
    )


def test_a_degree_with_no_basis_gets_the_nearest_that_have_one():
    with pytest.raises(
        DesignError, match=r"GF\(2\^16\).* are 14 \(weak: small, composite m\) and 17 "
    ):
        NormalBasis(random_field(16))


@pytest.mark.parametrize(
    ("name", "weakness"),
    [("onb113", "small"), ("onb162", "small, composite m"), ("onb270", "composite m")],
)
def test_the_papers_curves_are_valid_and_labelled(name, weakness):
    curve = paper_curves()[name]
    assert (replace(curve, cofactor=None), curve.weakness) == (curve, f"weak: {weakness}")
    assert is_prime(curve.order)


@pytest.mark.needs("gp")
@pytest.mark.parametrize("name", paper_curves())
def test_the_script_derives_them(name, tmp_path):
    command = [find_tool("gp"), "-q", "-f", ROOT / "examples" / "derive_curve.gp"]
    text = subprocess.check_output(command, input=f"derive({name[3:]})", text=True)
    (tmp_path / "derived.toml").write_text(text)
    assert get_curve(tmp_path / "derived.toml") == get_curve(name)
