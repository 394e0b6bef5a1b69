"""The word-serial design, which is much the same for either kind of field."""

from dataclasses import replace

from ..algorithms.fields.rows import ScalarsInRows
from ..algorithms.forms.form import Formulas
from ..algorithms.methods.ladder import Ladder
from ..algorithms.methods.windows import EdwardsWindows, Windows
from ..compiler.machine import Wiring
from ..ir.rows import WORD_SIZES
from ..units.serial.unit import SerialUnit
from .design import Design

PRIME_TINY = Design(
    name="tiny",
    summary="one word wide, with its numbers in block RAM: the smallest, and for several curves",
    field_kind="prime",
    units=(SerialUnit(),),
    wiring=Wiring(read_ports=2),
    method=Ladder(),
    teeth=6,
    windowed=(Windows, EdwardsWindows),
    window=4,
    formulas=Formulas(scalars=ScalarsInRows()),
    choices={"word": WORD_SIZES},
)
BINARY_TINY = replace(PRIME_TINY, field_kind="binary", teeth=5, windowed=(), window=0)
