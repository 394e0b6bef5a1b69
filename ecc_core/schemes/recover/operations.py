"""The operation that recovers a public key."""

from ...model.curve import Curve
from ...protocol.operation import Argument, Content, Operation
from ..ecdsa.operations import DIGEST, R, S
from ..scheme import Scheme, is_weierstrass, needs_square_root
from . import routines


def _obstacle(curve: Curve) -> str:
    if curve.field.kind != "prime":
        return f"recovery is for prime curves, and {curve.name} is binary"
    return needs_square_root(curve)


RECOVER = Operation(
    code=28,
    name="recover",
    operands={
        "k": DIGEST,
        "x": Argument("recovery id div 2", Content.INTEGER),
        "y": Argument("id mod 2", Content.ELEMENT),
        "x2": R,
        "y2": S,
    },
    results={"x": Argument("public key Q", Content.POINT)},
    routine=routines.recover,
    suits=is_weierstrass,
    obstacle=_obstacle,
    on_generator=True,
    on_public_key=True,
    in_all=False,
)

RECOVER_SCHEME = Scheme("recover", "prime Weierstrass curves", (RECOVER,))
