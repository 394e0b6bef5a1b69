"""NIST's response files of key pairs."""

import os
import re
from dataclasses import dataclass

from ..errors import InputError, excerpt
from ..model.curve import Point
from ..model.encoding import parse_hex, read_text

_FIELDS = ("d", "qx", "qy")


@dataclass(frozen=True)
class KeyPair:
    curve: str | None
    """As the heading above it has it."""
    line: int
    private: int
    public: Point


def read_key_pairs(path: str | os.PathLike[str]) -> list[KeyPair]:
    """Every key pair in the file. Anything that is not understood is an error, never skipped."""
    pairs: list[KeyPair] = []
    curve: str | None = None
    record: dict[str, int] = {}
    start = 0
    promised: tuple[int, int, int] | None = None  # by an `N =` line: its number, N, pairs before

    def error(line: int, reason: str) -> InputError:
        return InputError(f"{os.fspath(path)}, line {line}: {reason}")

    def finish_record() -> None:
        if record:
            missing = " or ".join(name.capitalize() for name in _FIELDS if name not in record)
            raise error(start, f"the key pair has no {missing.replace('D', 'd')}")

    def finish_section() -> None:
        finish_record()
        if promised and (found := len(pairs) - promised[2]) != promised[1]:
            raise error(promised[0], f"N is {promised[1]}, but {found} key pairs follow")

    for number, raw in enumerate(read_text(path, limit=64 << 20).split("\n"), start=1):
        line = raw.partition("#")[0].strip().strip("\x1a")
        key, equals, value = (part.strip() for part in line.partition("="))
        if heading := re.fullmatch(r"\[\s*(.*?)\s*\]", line):
            finish_section()
            promised = None
            if not re.match(r"(?i)B\.4\.\d", heading[1]):  # That is how FIPS 186 made the keys.
                curve = heading[1]
        elif equals and key.lower() == "n" and re.fullmatch(r"[0-9]{1,9}", value):
            finish_section()
            promised = (number, int(value), len(pairs))
        elif equals and key.lower() in _FIELDS:
            if key.lower() in record:
                finish_record()
            start = start if record else number
            try:
                record[key.lower()] = parse_hex(value, key)
            except InputError as cause:
                raise error(number, str(cause)) from None
            if len(record) == len(_FIELDS):
                pairs.append(KeyPair(curve, start, record["d"], Point(record["qx"], record["qy"])))
                record = {}
        elif line:
            raise error(number, f"a key-pair file has d, Qx and Qy, not {excerpt(line)}")
    finish_section()
    if not pairs:
        raise InputError(f"{os.fspath(path)} holds no key pairs")
    return pairs
