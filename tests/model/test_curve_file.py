import pytest

from ecc_core import CurveError, get_curve
from support import TOY_FILE

# Format 1, as users have stored it. It has to open in every release.
FORMAT_1 = """\
format = 1
name = "stored"
polynomial = [163, 7, 6, 3, 0]
a = 1
b = 0x1
gx = "02 FE13C053 7BBC11AC AA07D793 DE4E6D5E 5C94EEE8"
gy = "0x0289070fb05d38ff58321f2e800536d538ccdaa3d9"
order = 0x04000000000000000000020108a2e0cc0d99f8a5ef
cofactor = 2
"""


def load(tmp_path, content):
    path = tmp_path / "curve.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return get_curve(str(path))


@pytest.mark.parametrize(
    "content",
    [
        FORMAT_1,
        FORMAT_1.replace("\n", "\r\n"),
        FORMAT_1.replace("\n", "\r"),
        FORMAT_1.encode("utf-8-sig"),
        FORMAT_1.encode("utf-16"),
        ("# caf\xe9\n" + FORMAT_1).encode("cp1252"),
        FORMAT_1.replace("gx", "Gx").replace("order", "ORDER"),
        FORMAT_1.replace("[163, 7, 6, 3, 0]", '"800000000000000000000000000000000000000c9"'),
        FORMAT_1.replace("cofactor = 2\n", "").replace("format = 1\n", "\n\n"),
    ],
    ids=range(9),
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    curve, expected = load(tmp_path, content), get_curve("K-163")
    assert curve.name == "stored"
    for attribute in ("field", "a", "b", "generator", "order", "cofactor"):
        assert getattr(curve, attribute) == getattr(expected, attribute)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "reads format 1, not '2'"),
        ("a = 1\n", "", "missing a"),
        ("order =", "oder =", "unknown key 'oder'; the nearest are order"),
        ("a = 1", "a = 1\nA = 0", "given twice"),
        ("a = 1", "a = 1.0", "a must be an integer"),
        ("a = 1", "a = true", "a must be an integer"),
        ("a = 1", 'a = "xyz"', "a is not hexadecimal"),
        ("a = 1", "a = ", "not valid TOML"),
        ("a = 1", "a = " + "[" * 5000, "not valid TOML"),
        ("a = 1", "a = " + "9" * 5000, "not valid TOML"),
        ("a = 1", "a = 1 #" + "." * 70_000, "larger than"),
        ("7, 6, 3", "7, 6", "not irreducible"),
        ("163, 7", "2000, 7", "from 4 to 1024"),
        ('"stored"', "7", "name must be a string"),
        ("cofactor = 2", "cofactor = 0", "cofactor is wrong"),
    ],
    ids=lambda value: value[:16],
)
def test_a_broken_file_is_refused_by_name(tmp_path, old, new, message):
    with pytest.raises(CurveError, match=rf"curve\.toml.*{message}"):
        load(tmp_path, FORMAT_1.replace(old, new))


def test_a_missing_file_is_not_taken_for_a_name():
    with pytest.raises(CurveError, match=r"cannot read absent\.toml"):
        get_curve("absent.toml")


def test_a_curve_with_no_name_takes_the_file_name():
    assert get_curve(TOY_FILE).name == "toy"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("order =", "n =", "'n': write order"),
        ("cofactor =", "H =", "'h': write cofactor"),
        ("format = 1", "[curve]", "is a heading"),
        ("b = 0x1", "b = 0a1", "b needs quotes or 0x"),
        (
            "0x04000000000000000000020108a2e0cc0d99f8a5ef",
            f'"{get_curve("K-163").order}"',
            "the digits of order are decimal: leave out the quotes",
        ),
        ("b = 0x1", 'b = "12"', "not on the curve.*if b is decimal"),
    ],
    ids=range(6),
)
def test_a_file_in_other_terms_is_told_ours(tmp_path, old, new, message):
    with pytest.raises(CurveError, match=message):
        load(tmp_path, FORMAT_1.replace(old, new))
