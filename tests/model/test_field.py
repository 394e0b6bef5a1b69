from functools import partial

import galois
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecc_core import BinaryField, CurveError, InputError, get_curve
from support import fields, random_field, words

FIELDS = [random_field(4), random_field(8), random_field(64), get_curve("B-163").field]


@pytest.mark.parametrize("field", FIELDS, ids=lambda field: f"m={field.m}")
@given(data=st.data())
def test_arithmetic_agrees_with_galois(field, data):
    a, b = data.draw(words(field.m)), data.draw(words(field.m).filter(bool))
    modulus, p, q = (galois.Poly.Int(n) for n in (field.polynomial, a, b))
    assert field.multiply(a, b) == int(p * q % modulus)
    assert field.square(a, 3) == int(pow(p, 8, modulus))
    assert field.inverse(b) == int(galois.egcd(q, modulus)[1] % modulus)


def test_irreducibility_agrees_with_galois():
    def accepted(polynomial):
        try:
            return BinaryField(polynomial).m >= 4
        except CurveError:
            return False

    expected = {int(p) for m in range(4, 9) for p in galois.irreducible_polys(2, m)}
    assert set(filter(accepted, range(1 << 9))) == expected


@given(fields(70), st.data())
def test_trace_is_the_sum_of_the_conjugates_and_decides_the_quadratic(field, data):
    c = data.draw(words(field.m))
    trace = 0
    for i in range(field.m):
        trace ^= field.square(c, i)
    assert field.trace(c) == trace
    z = field.solve_quadratic(c)
    assert z is None if trace else field.square(z) ^ z == c


@pytest.mark.parametrize(
    ("exponents", "message"),
    [
        ((3, 1, 0), "from 4 to 1024"),
        ((1025, 294, 0), "from 4 to 1024"),
        ((10**15, 1, 0), "from 4 to 1024"),
        ((4, 2, 0), "not irreducible"),
        ((4, 1, 1, 0), "repeated"),
        ((4, -1), "whole numbers"),
        ((), "whole numbers"),
    ],
)
def test_a_bad_polynomial_is_refused(exponents, message):
    with pytest.raises(CurveError, match=message):
        BinaryField.from_exponents(*exponents)


def test_zero_has_no_inverse():
    with pytest.raises(ZeroDivisionError):
        random_field(8).inverse(0)


@pytest.mark.parametrize("value", [-1, 256])
def test_a_value_outside_the_field_is_not_reduced(value):
    field = random_field(8)
    for operation in (field.square, field.inverse, field.trace, partial(field.multiply, 1)):
        with pytest.raises(InputError):
            operation(value)
