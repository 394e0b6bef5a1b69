"""Field inversion on its own."""

from dataclasses import replace

from ...errors import check_type
from ...model.binary_field import BinaryField
from ...program.binary.compiler import compile_routines
from ...program.binary.designs import BALANCED, STAGES
from ...program.binary.routines import inversion
from ...program.design import check_choice
from ..processor import Processor


class Inverter(Processor):
    """An Itoh-Tsujii inverter on a shortest addition chain. It maps 0 to 0, in the same time.

    Parameters
    ----------
    stages : the pipeline stages of its multiplier, from 1 to 4.

    Attributes
    ----------
    latency : the cycles from accepting a request to offering its response.

    Ports
    -----
    request : In(stream of ``a``)
    response : Out(stream of ``inverse``). The next request waits until it is taken.
    """

    def __init__(self, field: BinaryField, *, stages: int = 3) -> None:
        check_type(field, BinaryField)
        if stages is not None:
            check_choice("stages", stages, STAGES)
        design = replace(BALANCED, stages=stages or BALANCED.stages)
        super().__init__(compile_routines([inversion(field)], design))
