"""The operations on points."""

from dataclasses import replace

from ...protocol.codes import MAIN_OPERATION
from ...protocol.operation import Argument, Content, Operation, SlotRole
from ..scheme import PRIVATE_KEY, PUBLIC_KEY, Scheme, is_weierstrass, needs_square_root
from . import routines

_P, _Q = (Argument(name, Content.POINT_OR_INFINITY) for name in "PQ")

MULTIPLY = Operation(
    code=MAIN_OPERATION,
    name="multiply",
    operands={"k": Argument("k", Content.INTEGER), "x": _P},
    results={"x": Argument("kP", Content.POINT)},
    routine=routines.multiply,
    any_order=True,
)
ADD = Operation(
    code=1,
    name="add",
    operands={"x": _P, "x2": _Q},
    results={"x": Argument("P + Q", Content.POINT)},
    routine=routines.add_points,
    suits=is_weierstrass,
    any_order=True,
)
SUBTRACT = replace(ADD, code=2, name="subtract", results={"x": Argument("P - Q", Content.POINT)})
DOUBLE = replace(
    ADD, code=3, name="double", operands={"x": _P}, results={"x": Argument("2P", Content.POINT)}
)
VALIDATE = Operation(
    code=4,
    name="validate",
    operands={"x": PUBLIC_KEY},
    routine=routines.validate,
    suits=is_weierstrass,
)
DECOMPRESS = Operation(
    code=5,
    name="decompress",
    operands={
        "x": Argument("x", Content.ELEMENT),
        "y": Argument("compression bit", Content.ELEMENT),
    },
    results={"x": Argument("the point", Content.POINT)},
    routine=routines.decompress,
    suits=is_weierstrass,
    obstacle=needs_square_root,
    any_order=True,
)
KEY_TO_POINT = Operation(
    code=6,
    name="public_key",
    operands={"k": PRIVATE_KEY},
    results={"x": Argument("dG", Content.POINT)},
    routine=routines.public_key,
    slot=SlotRole.MAY_READ,
    key_uses=None,
    suits=is_weierstrass,
    on_generator=True,
)

POINTS_SCHEME = Scheme(
    "points",
    "Weierstrass curves; `multiply` is on every curve",
    (MULTIPLY, ADD, SUBTRACT, DOUBLE, VALIDATE, DECOMPRESS, KEY_TO_POINT),
)
