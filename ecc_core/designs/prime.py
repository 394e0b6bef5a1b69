"""The designs for prime curves."""

from dataclasses import replace
from math import inf

from ..algorithms.fields.scalars import ScalarsInRegisters
from ..algorithms.fields.unit import invert_in_a_unit
from ..algorithms.forms.form import Formulas
from ..algorithms.methods.buckets import Buckets
from ..algorithms.methods.glv import Glv
from ..algorithms.methods.jacobian import JacobianDoubleAndAdd
from ..algorithms.methods.ladder import Ladder
from ..algorithms.methods.windows import EdwardsWindows, GlvWindows, Windows
from ..compiler.machine import Scheduling, Wiring
from ..units.exact_adder import ExactAdderUnit
from ..units.interleaved import InterleavedUnit
from ..units.lazy_adder import LazyAdderUnit
from ..units.tiled import TiledUnit
from .design import MAX_DIGIT, Design

_DSPS = range(3, 4097)
_EVERY_UNIT = ("multiplier", "adder", "divstep", "tester", "scalar", "points", "rom", "response")
_ARITHMETIC = ("multiplier", "adder")

_BALANCED = Design(
    name="balanced",
    summary="the best product of area and time",
    field_kind="prime",
    # On a short prime, more blocks would be as good in area times time, but too congested to route.
    units=(TiledUnit(dsps=80, short_dsps=32), LazyAdderUnit()),
    wiring=Wiring(read_ports=2, registered=_EVERY_UNIT),
    # That ladder waits for its results more than it works, so each cycle of latency counts.
    montgomery=(
        Wiring(read_ports=2, bypass=_ARITHMETIC, registered=_EVERY_UNIT),
        Scheduling(packed="multiplier"),
    ),
    method=Ladder(),
    teeth=9,
    windowed=(Glv, Buckets),
    window=4,
    formulas=Formulas(inversion=invert_in_a_unit),
    choices={"dsps": _DSPS},
)

_FAST = replace(
    _BALANCED,
    name="fast",
    summary="the lowest latency",
    units=(TiledUnit(dsps=240), LazyAdderUnit()),
    wiring=Wiring(read_ports=4, bypass=_ARITHMETIC, registered=_EVERY_UNIT),
    montgomery=None,
    # Its ladder waits for three products a bit, and so would the buckets' doublings.
    windowed=(Glv,),
)

_THROUGHPUT = replace(
    _BALANCED,
    name="throughput",
    summary="the most results a second for its area",
    units=(TiledUnit(dsps=120, short_dsps=40, in_flight=inf), LazyAdderUnit()),
    wiring=Wiring(read_ports=4, batched=True),
    montgomery=None,
    windowed=(GlvWindows, Windows, EdwardsWindows),
    window=5,
    formulas=Formulas(inversion=invert_in_a_unit, scalars=ScalarsInRegisters(), is_batched=True),
)

_COMPACT = replace(
    _BALANCED,
    name="compact",
    summary="the smallest that is as wide as a number",
    units=(TiledUnit(dsps=4, digit=24, folding_digit=68), LazyAdderUnit()),
    wiring=Wiring(read_ports=1),
    montgomery=None,
    teeth=0,
    window=0,
    formulas=Formulas(),  # It inverts by a power, which needs no divider.
    choices={"digit": range(1, MAX_DIGIT + 1), "dsps": _DSPS},
)

JACOBIAN = replace(
    _BALANCED,
    name="jacobian",
    summary="Jacobian double-and-add on interleaved multipliers, as published",
    units=(InterleavedUnit(copies=4), ExactAdderUnit()),
    wiring=Wiring(read_ports=2),
    method=JacobianDoubleAndAdd(),
    teeth=None,
    windowed=(),
    window=0,
    formulas=Formulas(),
    choices={"multipliers": range(1, 9)},
    packed=False,
)

PRIME_DESIGNS = (_BALANCED, _FAST, _THROUGHPUT, _COMPACT, JACOBIAN)
