"""Both ends of the token's socket: building the module, and answering its messages."""

import inspect
import os
from collections.abc import Callable, Iterator
from importlib import resources
from pathlib import Path
from typing import Any

from ...errors import EccError
from ...formats.openssh import strings
from ...tools.external import require_tool, run_tool
from .codes import NUMBER, ReturnValue, TokenError, number, require
from .objects import Attributes
from .token import INFO, LONGEST_MESSAGE, SLOT_INFO, TOKEN_INFO, Token


def build_module(folder: Path) -> Path:
    compiler = require_tool("cc", "--pkcs11 builds a small module: install a C compiler")
    sizes = {"INFO_BYTES": len(INFO), "SLOT_INFO_BYTES": len(SLOT_INFO)}
    sizes |= {"TOKEN_INFO_BYTES": len(TOKEN_INFO), "LONGEST_MESSAGE": LONGEST_MESSAGE}
    source, module = (
        resources.files(__package__).joinpath("module.c"),
        folder / "ecc-core-pkcs11.so",
    )
    flags = ["-shared", "-fPIC", "-pthread", "-O1", *(f"-D{name}={n}" for name, n in sizes.items())]
    run_tool([compiler, *flags, "-o", os.fspath(module), "-x", "c", "-"], stdin=source.read_text())
    return module


def answer(token: Token, warn: Callable[[str], None], message: bytes) -> bytes:
    """The reply to any message. A method's annotations say how its arguments are read."""
    try:
        fields = _fields(message)
        name = next(fields).decode("ascii", "replace")
        require(not name.startswith("_") and hasattr(token, name), ReturnValue.ARGUMENTS_BAD)
        parameters = inspect.signature(method := getattr(token, name)).parameters.values()
        results = method(*[_argument(each.annotation, fields) for each in parameters])
        return strings(number(ReturnValue.OK), *results or ())
    except TokenError as error:
        return strings(number(error.outcome))
    except EccError as error:
        warn(f"a PKCS #11 call has failed: {error}")
        return strings(number(ReturnValue.DEVICE_ERROR))


def _fields(message: bytes) -> Iterator[bytes]:
    """A message's fields, in order. To ask for one beyond the last is an error."""
    at = 0
    while True:
        start, at = at + 4, at + 4 + int.from_bytes(message[at : at + 4])
        require(at <= len(message), ReturnValue.ARGUMENTS_BAD)
        yield message[start:at]


def _argument(kind: Any, fields: Iterator[bytes]) -> Any:
    """Bytes; a number; a template; or only the types of a template's attributes."""
    field = next(fields)
    if kind is bytes:
        return field
    require(len(field) == len(number(0)), ReturnValue.ARGUMENTS_BAD)
    value = NUMBER.from_buffer_copy(field).value
    if kind is int:
        return value
    pairs = [(_argument(int, fields), next(fields)) for _ in range(value)]
    return dict(pairs) if kind == Attributes else [attribute for attribute, _ in pairs]
