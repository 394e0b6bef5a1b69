"""The core, as users make it."""

from types import EllipsisType
from typing import Any

from amaranth import Module
from amaranth.lib import wiring

from ..designs.catalogue import DesignLike
from ..designs.config import Config
from ..errors import DesignError
from ..files.curves import CurvesLike
from ..files.reading import FileName
from ..protocol.operation import OperationNames
from .whole import processors


class Core(wiring.Component):
    """Computes kP in a number of cycles that depends on neither k nor P, except in ``hossain``.

    Parameters
    ----------
    curve : a NIST or SEC name, the path of a curve file, or a curve object. For ``tiny``, also
        a list of those, or text with commas between them.
    design : the name of a design, by default ``"balanced"``; or one's own, or the path of its file.
    target : ``"xc7"`` or ``"ecp5"`` packs the logic into LUTs, which Amaranth cannot simulate.
        The default is ``"generic"``.
    operations : the names of those to have beside multiplication, such as ``"ecdh,ecdsa"``.
    stages, multipliers, digit, dsps : in place of the design's own, where it has the choice.
    teeth, window : likewise the sizes of the tables for the generator and for a public key.
    word, any_curve : for ``tiny``: the bits of its datapath, and of the largest curve it can load.
    cores : how many processors take the requests in turn.
    harden : randomise each multiplication by the request's ``entropy``, and check its result.
    config : the path of a TOML file of these options, or of a generated Verilog file. An argument
        overrides it. With a curve in it, ``curve`` may be left out.

    Attributes
    ----------
    curve, curves : the first curve, which the cycles are for; and all that are named.
    latency : the cycles from accepting a request to offering its response: at most, in ``hossain``.
    latencies : the same for each operation whose cycles are fixed, by name.
    basis : the ``NormalBasis`` that the ports' coordinates are in, or None for the field's own.

    Ports
    -----
    request : In(stream of ``k``, ``x``, ``y``). It needs to hold only while it is accepted.
        With more operations it also has ``op``, an ``Opcode``; ``infinity``, a bit for each point;
        and, if they are needed, the operands ``x2`` and ``y2``, ``slot`` and ``entropy``.
    response : Out(stream of ``x``, ``y``, ``status``). It holds until it is taken. Responses
        come in order. ``status`` is a ``Status``; ``x`` and ``y`` are zero unless
        ``valid`` is high and the status is ``Status.POINT``.
        With ``hash``, a request has ``data``, ``length`` and ``flags``, and a response ``digest``.
    noise : In(stream of bits), from an entropy source. Only with ``sealed``.
    root_secret : In(256), from which keys are derived. Likewise.
    """

    def __init__(
        self,
        curve: CurvesLike | None = None,
        design: DesignLike | EllipsisType = ...,
        *,
        target: str | EllipsisType = ...,
        operations: OperationNames | EllipsisType = ...,
        config: FileName | None = None,
        **options: int | None,
    ) -> None:
        chosen = Config.of(config, curve, design=design, target=target, operations=operations)
        plan = chosen.plan(**options)
        if plan.target == "asic":
            raise DesignError("asic is a form of Verilog: ask generate_verilog for it")
        self.curve, self.basis = plan.curve, plan.basis
        self.curves = plan.named_curves
        self.latencies = dict(plan.latencies)
        self.latency, self._processors = plan.program.cycles, processors(plan)
        super().__init__(self._processors.signature)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = self._processors
        wiring.connect(m, wiring.flipped(self), self._processors)
        return m
