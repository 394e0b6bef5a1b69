"""The operations that hash a message: by the curve's hash, or by one that they name."""

from dataclasses import replace

from ...protocol.operation import Argument, Content, Operation
from ..scheme import Scheme
from . import scripts

HASH = Operation(
    code=18,
    name="hash",
    results={"digest": Argument("the digest", Content.BYTES)},
    script=scripts.hashing("hash"),
    reads_message=True,
    any_order=True,
    in_all=False,  # Hashing brings ports of its own, which a user of `all` has not connected.
)
NAMED_HASHES = tuple(
    replace(HASH, code=code, name=name, script=scripts.hashing(name), implies=("hash",))
    for name, code in (("sha256", 29), ("sha384", 30), ("sha512", 35))
)

HASHING_SCHEME = Scheme("hashing", "every curve", (HASH, *NAMED_HASHES))
