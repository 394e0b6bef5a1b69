"""The core behind each bus, as users make it."""

from types import EllipsisType

from amaranth.lib import wiring

from ...designs.catalogue import DesignLike
from ...designs.config import Config
from ...files.curves import CurvesLike
from ...files.reading import FileName
from ...model.curve_table import fingerprint
from ...protocol.operation import OperationNames
from .buses import Apb, AxiLite, Wishbone
from .packets import AxiStream


class _Peripheral(wiring.Component):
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
        self.curve, self.basis, self.fingerprint = plan.curve, plan.basis, fingerprint(plan.curve)
        self.curves = plan.named_curves
        self.latencies = dict(plan.latencies)
        super().__init__(plan)


class WishboneCore(_Peripheral, Wishbone):
    """A core as a slave of Wishbone B4. It takes the parameters of ``Core``.

    Attributes
    ----------
    curve, curves, basis, latencies : as on ``Core``. The bus's own cycles come on top.
    fingerprint : what the register ``CURVE`` reads.

    Ports
    -----
    Those of the Verilog, but for the clock and the reset: ``wb_*`` and ``irq``, and with
    ``sealed`` also ``noise_valid``, ``noise_ready``, ``noise_bit`` and ``root_secret``.
    """


class AxiLiteCore(_Peripheral, AxiLite):
    """As ``WishboneCore``, but on AXI4-Lite, with the ports ``s_axi_*``."""


class ApbCore(_Peripheral, Apb):
    """As ``WishboneCore``, but on APB4, with the ports ``s_apb_*``."""


class AxiStreamCore(_Peripheral, AxiStream):
    """As ``WishboneCore``, but with packets on ``s_axis_*`` and ``m_axis_*``, and no ``irq``."""
