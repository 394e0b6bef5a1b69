"""`check` on files of signatures, and on what it skips."""

import hashlib
from pathlib import Path

import pytest

from ecc_core.model.ecdsa import leftmost_bits
from support import CURVE, KEY, TWO_WORDS_FILE

CHECK = f"check vectors --curve {TWO_WORDS_FILE}"
GENERATION, RESPONSE, VERIFICATION = "Msg d Qx Qy k R S", "Msg Qx Qy R S", "Msg Qx Qy R S Result"


def write(opening, fields, messages, hash):
    """Right signatures of these messages; or, without a hash, of these digests."""
    n, d, k, text = CURVE.order, KEY.private, 0x777, opening
    r = CURVE.multiply(k, CURVE.generator).x % n
    for message in messages:
        e = leftmost_bits(hashlib.new(hash, message).digest() if hash else message, n)
        numbers = {"d": d, "k": k, "R": r, "S": (e + r * d) * pow(k, -1, n) % n}
        numbers |= {"Qx": KEY.public.x, "Qy": KEY.public.y}
        values = {"Msg": message.hex(), "Result": "P"} | {a: f"{b:x}" for a, b in numbers.items()}
        text += "\n" + "".join(f"{name} = {values[name]}\n" for name in fields.split())
    Path("vectors").write_text(text)


@pytest.mark.parametrize("fields", [GENERATION, RESPONSE, VERIFICATION])
def test_a_message_as_long_as_a_digest_is_still_hashed(run, fields):
    write("[two_words,SHA-256]", fields, [b"a" * 32, b"b" * 32], "sha256")
    assert run(CHECK).endswith("2 passed, 0 failed\n")


def test_digests_are_verified_when_the_user_says_so(run, cli):
    write("[two_words,SHA-512/256]", VERIFICATION, [b"a" * 32], None)
    assert run(f"{CHECK} --digest").endswith("1 passed, 0 failed\n")
    status, out, _ = cli(*CHECK.split())
    assert (status, "give --digest" in out) == (1, True)


@pytest.mark.parametrize(
    ("title", "fields"), [('# "SigGenComponent" information', RESPONSE), ("", GENERATION)]
)
def test_a_component_test_is_known_by_its_title_or_its_arithmetic(run, title, fields):
    write(f"{title}\n[two_words,SHA-1]", fields, [b"a" * 20], None)
    assert run(CHECK).endswith("1 passed, 0 failed\n")


def test_a_file_that_names_no_hash_is_of_fips_186_2_or_needs_one(run, cli, stdin):
    write("# Curves selected: two_words\n[two_words]", VERIFICATION, [b"a"], "sha1")
    assert run(CHECK).endswith("1 passed, 0 failed\n")
    assert "only for [two_words,SHA-1]" in cli(*CHECK.split(), "--hash", "sha256")[2]
    write("[two_words]", VERIFICATION, [b"a"], "sha384")
    status, _, err = cli(*CHECK.split())
    assert (status, "give --hash" in err) == (2, True)
    stdin(Path("vectors").read_bytes())
    assert "1 passed" in run(f"check - --curve {TWO_WORDS_FILE} --hash SHA-384")


def test_sections_that_were_not_asked_for_are_listed(run):
    write("", VERIFICATION, [b"a"], "sha1")
    case, headings = Path("vectors").read_text(), ("two_words,SHA-1", "two_words,SHA-256", "P-256")
    Path("vectors").write_text("".join(f"[{heading}]{case}" for heading in headings))
    assert "not asked for: P-256, [two_words,SHA-256]\n1 passed" in run(f"{CHECK} --hash sha1")


@pytest.mark.slow
@pytest.mark.parametrize("file", ["186-2-SigGen.txt", "186-2-SigVer.rsp"])
def test_nists_files_for_fips_186_2_pass(run, nist_vectors, file):
    out = run(f"check {nist_vectors / file} --curve K-163 --sample 2")
    assert out.endswith("2 passed, 0 failed\n")


def test_check_fails_a_case_that_goes_the_wrong_way_and_names_what_it_skips(run, cli, tmp_path):
    case = "Qx = {:x}\nQy = {:x}\nResult = ".format(*KEY.public)
    (tmp_path / "pkv").write_text(
        f"{case}P (0 )\n{case}F (2)\nQx = {1 << 36:x}\nQy = 1\nResult = F"
    )
    status, out, _ = cli("check", "pkv", "--curve", TWO_WORDS_FILE)
    assert (status, out.splitlines()[-1]) == (1, "2 passed, 1 failed")
    assert "line 4: the hardware accepts it" in out
    case = f"Msg = 00\nR = 1\nS = 1\n{case}F\n"
    (tmp_path / "ver").write_text(f"[two_words,SHA-1]\n{case}[two_words,MD5]\n{case}")
    assert "unknown: [two_words,MD5]\n1 passed" in run(f"check ver --curve {TWO_WORDS_FILE}")
