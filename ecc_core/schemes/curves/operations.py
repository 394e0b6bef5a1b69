"""The operations that load a curve. Only a core with ``any_curve`` has them, and it has all."""

from dataclasses import replace
from functools import partial

from ...model.curve import Curve
from ...protocol.loading import PART_MEMBERS, PARTS, AnyCurve
from ...protocol.operation import Argument, Content, CurveRole, Operation
from ..scheme import Scheme, is_weierstrass
from ..writer import acknowledge
from . import routines

_HANDLE = Argument("handle", Content.INTEGER)
_COME_WITH_ANY_CURVE = "it comes with --any-curve, for the curve that is loaded"


def _part(number: int) -> dict[str, Argument]:
    names = (Argument(name, Content.INTEGER) for name in PARTS[number])
    return dict(zip(PART_MEMBERS, names, strict=True))


def _obstacle(curve: Curve) -> str:
    return "" if isinstance(curve, AnyCurve) else _COME_WITH_ANY_CURVE


BEGIN_CURVE = Operation(
    code=36,
    name="begin_curve",
    operands=_part(0),
    results={"x": _HANDLE},
    routine=partial(routines.keep, part=0),
    loading=CurveRole.BEGINS,
    suits=lambda curve: is_weierstrass(curve) and curve.field.kind == "prime",
    obstacle=_obstacle,
    in_all=False,
)
CONTINUE_CURVE = replace(
    BEGIN_CURVE,
    code=37,
    name="continue_curve",
    operands=_part(1),
    results={},
    routine=partial(routines.keep, part=1),
    loading=CurveRole.CONTINUES,
)
FINISH_CURVE = replace(
    CONTINUE_CURVE,
    code=38,
    name="finish_curve",
    operands=_part(2),
    routine=routines.finish,
    loading=CurveRole.FINISHES,
)
FIND_CURVE = replace(
    BEGIN_CURVE,
    code=39,
    name="find_curve",
    operands={},
    routine=acknowledge,
    loading=CurveRole.FINDS,
)
DESCRIBE_CURVE = replace(
    FIND_CURVE,
    code=40,
    name="describe_curve",
    results={
        "x": Argument("a number", Content.INTEGER),
        "y": Argument("the next", Content.INTEGER),
    },
    routine=routines.describe,
    loading=CurveRole.DESCRIBES,
)

CURVES_SCHEME = Scheme(
    "curves",
    "the curve that is loaded",
    (BEGIN_CURVE, CONTINUE_CURVE, FINISH_CURVE, FIND_CURVE, DESCRIBE_CURVE),
    elsewhere=lambda curve: _COME_WITH_ANY_CURVE,
)
