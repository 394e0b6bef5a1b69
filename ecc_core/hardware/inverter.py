"""Field inversion on its own."""

from ..model.field import BinaryField
from ..program.design import get_design
from ..program.plan import compile_routine
from ..program.routines import inversion
from .processor import Processor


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
        routine = inversion(field)
        super().__init__(compile_routine(routine, get_design(stages=stages)))
