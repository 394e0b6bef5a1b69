import pytest

from ecc_core import InputError, NotOnCurveError, get_curve
from ecc_core.model.encoding import parse_hex, parse_point
from support import TOY_FILE

TOY = get_curve(TOY_FILE)


@pytest.mark.parametrize("text", ["1aB2", "0x1ab2", "0X01AB2", "1a:b2", " 1A B2\n", "00:1a:\n  b2"])
def test_hexadecimal_is_read_as_people_write_it(text):
    assert parse_hex(text, "k") == 0x1AB2


@pytest.mark.parametrize("text", ["", "0x", "-1", "+1", "1_0", "12g", "1.5", "0x0x1", "\u0661"])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="k is not hexadecimal"):
        parse_hex(text, "k")


def test_every_form_of_every_point_is_read():
    for x, y in TOY.points():
        bit = TOY.field.divide(y, x) & 1 if x else 0
        both = f"{x:02x}{y:02x}"
        for text in (f"{x:x}, {y:#x}", f"04{both}", f"0{2 + bit}{x:02x}", f"0{6 + bit}{both}"):
            assert parse_point(text, TOY) == (x, y)
        with pytest.raises(InputError, match="does not agree"):
            parse_point(f"0{7 - bit}{both}", TOY)


@pytest.mark.parametrize("text", ["00", "0401", "04010203", "050102", "02ff", "1,2,3", "1,"])
def test_a_malformed_point_is_refused(text):
    with pytest.raises(InputError):
        parse_point(text, TOY)


def test_an_x_that_no_point_has_is_off_the_curve():
    x = min(set(range(128)) - {point.x for point in TOY.points()})
    with pytest.raises(NotOnCurveError):
        parse_point(f"02{x:02x}", TOY)
