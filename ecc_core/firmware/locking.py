"""The driver's hook for a lock, which is written from its header so that no function lacks it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_INCLUDE = '#include "ecc_core.h"\n'
_HOOKS = ("ecc_write", "ecc_lock", "ecc_unlock")


class _Prototype(NamedTuple):
    gives: str
    name: str
    parameters: str

    @property
    def inner(self) -> str:
        return self.name.replace("ecc_", "unlocked_", 1)

    @property
    def call(self) -> str:
        """Each parameter's name is its last word, or for a function's pointer the starred one."""
        each = (re.sub(r"\(\*(\w+)\).*|\[.*", r"\1", p) for p in self.parameters.split(", "))
        return f"{self.inner}({', '.join(re.split(r'[ *]', text)[-1] for text in each)})"


def with_lock(header: str, source: str) -> str:
    """With ``ECC_CUSTOM_LOCK``, the source's functions get other names, and wrappers."""
    found = re.findall(r"(?m)^(int|void) (ecc_\w+)\(([^;]*)\);", header)
    functions = [_Prototype(g, n, " ".join(p.split())) for g, n, p in found if n not in _HOOKS]
    before, after = ("".join(f"{line}\n" for line in f(functions)) for f in (_renaming, _wrappers))
    return source.replace(_INCLUDE, _INCLUDE + before, 1) + after


def _renaming(functions: list[_Prototype]) -> Iterator[str]:
    yield "\n/* With a lock, each function here is called by one at the end of this file. */"
    yield "#ifdef ECC_CUSTOM_LOCK"
    for each in functions:
        yield f"#define {each.name} {each.inner}"
        yield f"static {each.gives} {each.inner}({each.parameters});"
    yield "#endif"


def _wrappers(functions: list[_Prototype]) -> Iterator[str]:
    yield "\n/* ---- Each function, under the lock ---- */\n\n#ifdef ECC_CUSTOM_LOCK"
    for each in functions:
        keeps, returns = (
            ("int status = ", "  return status;\n") if each.gives == "int" else ("", "")
        )
        yield f"#undef {each.name}\n{each.gives} {each.name}({each.parameters}) {{"
        yield f"  ecc_lock();\n  {keeps}{each.call};\n  ecc_unlock();\n{returns}}}\n"
    yield "#endif"
