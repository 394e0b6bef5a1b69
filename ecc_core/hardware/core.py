"""The scalar multiplier."""

from ..model.catalogue import CurveLike
from ..program.plan import Plan
from .processor import Processor


class Core(Processor):
    """Computes kP in a number of cycles that depends on neither k nor P.

    Parameters
    ----------
    curve : a NIST or SEC name, the path of a curve file, or a curve object.
    design : the name of a design.
    target : ``"xc7"`` or ``"ecp5"`` packs the logic into LUTs, which Amaranth cannot simulate.
    stages, multipliers, digit, dsps : in place of the design's own, where it has the choice.

    Attributes
    ----------
    curve : the curve.
    latency : the cycles from accepting a request to offering its response.

    Ports
    -----
    request : In(stream of ``k``, ``x``, ``y``). It needs to hold only while it is accepted.
    response : Out(stream of ``x``, ``y``, ``status``). It holds until it is taken. Responses
        come in order. ``status`` is a ``Status``; ``x`` and ``y`` are zero unless
        ``valid`` is high and the status is ``Status.POINT``.
    """

    def __init__(
        self,
        curve: CurveLike,
        design: str = "balanced",
        *,
        target: str = "generic",
        **options: int | None,
    ) -> None:
        plan = Plan.of(curve, design, target, **options)
        self.curve = plan.curve
        super().__init__(plan.program, plan.target)
