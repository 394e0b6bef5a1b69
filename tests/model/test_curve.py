import random
import re
import subprocess
from dataclasses import replace

import galois
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecc_core import CurveError, NotOnCurveError, get_curve, standard_curves
from ecc_core.model.encoding import format_hex, parse_hex, parse_point
from ecc_core.model.primes import is_prime, prime_factors
from support import TOY_FILE, curve_with, curves, points, prime_curves, random_field

B163 = get_curve("B-163")


@given(curves(40) | prime_curves(40), st.data())
def test_the_points_form_a_commutative_group(curve, data):
    p, q, r = (data.draw(points(curve)) for _ in range(3))
    assert curve.add(p, q) in curve
    assert curve.add(p, q) == curve.add(q, p)
    assert curve.add(curve.add(p, q), r) == curve.add(p, curve.add(q, r))
    assert curve.add(p, curve.multiply(-1, p)) is None
    assert curve.multiply(3, p) == curve.add(curve.add(p, p), p)


@pytest.mark.parametrize("m", [4, 5, 6])
def test_points_lists_the_whole_curve_and_the_cofactor_counts_it(m):
    curve = curve_with(random_field(m), 3, 5)
    everything = [(x, y) for x in range(1 << m) for y in range(1 << m) if (x, y) in curve]
    assert sorted(curve.points()) == everything
    assert curve.order * curve.cofactor == len(everything) + 1


@pytest.mark.parametrize("name", standard_curves("all"))
def test_a_catalogue_curve_is_valid(name):
    curve = get_curve(name)
    copy = replace(curve, cofactor=None)  # It is validated, and derives the cofactor.
    assert (copy, copy.cofactor) == (curve, curve.cofactor)
    assert is_prime(curve.order)


def openssl(*arguments, stdin=None):
    command = ["openssl", *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout


@pytest.mark.needs("openssl")
@pytest.mark.parametrize("name", standard_curves("all"))
def test_public_keys_agree_with_openssl(name, tmp_path):
    curve = get_curve(name)
    k = random.Random(name).randrange(1, curve.order)
    # A private key with no public part, which OpenSSL then has to compute.
    name = {"secp192r1": "prime192v1", "secp256r1": "prime256v1"}.get(name, name)
    (tmp_path / "key.cnf").write_text(
        "asn1=SEQUENCE:key\n[key]\nversion=INTEGER:1\n"
        f"private=FORMAT:HEX,OCTETSTRING:{format_hex(k, curve.order.bit_length())}\n"
        f"curve=EXPLICIT:0,OID:{name}\n"
    )
    openssl("asn1parse", "-genconf", tmp_path / "key.cnf", "-out", tmp_path / "key.der")
    expected = curve.multiply(k, curve.generator)
    for form in ("uncompressed", "compressed", "hybrid"):
        read = ["ec", "-inform", "DER", "-in", tmp_path / "key.der"]
        text = openssl(*read, "-conv_form", form, "-text", "-noout")
        assert parse_hex(re.search(r"priv:(.*)pub:", text, re.S)[1], "key") == k
        assert parse_point(re.search(r"pub:(.*)ASN1", text, re.S)[1], curve) == expected


@pytest.mark.parametrize("name", ["B-163", "b163", "b-163", "sect163r2", "SECT163R2", " B-163 "])
def test_a_name_is_found_however_it_is_written(name):
    assert get_curve(name) is B163


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(CurveError, match="nearest are B-163"):
        get_curve("B-164")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"b": 0}, "singular"),
        ({"a": 1 << 163}, "a has 164 bits"),
        ({"a": -1}, "not negative"),
        ({"generator": (1, 1)}, "not on the curve"),
        ({"generator": 5}, "pair"),
        ({"order": B163.order + 2}, "not of the stated order"),
        ({"order": 2 * B163.order}, "order divides"),
        ({"order": 0}, "stated order"),
        ({"order": B163.order << 10_000}, "stated order"),
        ({"cofactor": 4}, "it is 2"),
        ({"name": "two\nlines"}, "printable"),
    ],
)
def test_wrong_parameters_are_refused(change, message):
    with pytest.raises(CurveError, match=message):
        replace(B163, **change)


def test_a_cofactor_that_the_order_does_not_determine_is_still_checked():
    curve = curve_with(B163.field, B163.a, B163.b)
    assert curve.cofactor is None
    assert replace(curve, cofactor=B163.order).cofactor == B163.order
    with pytest.raises(CurveError, match="cofactor is wrong"):
        replace(curve, cofactor=B163.order + 1)


def test_the_model_refuses_a_point_off_the_curve():
    with pytest.raises(NotOnCurveError):
        get_curve(TOY_FILE).multiply(1, (0, 0))


@given(st.integers(2, 1 << 40))
def test_factors_agree_with_galois(n):
    assert prime_factors(n) == galois.factors(n)[0]


def test_a_strong_pseudoprime_is_composite():
    assert not is_prime(3_825_123_056_546_413_051)
    assert prime_factors((2**61 - 1) * (2**89 - 1)) is None
