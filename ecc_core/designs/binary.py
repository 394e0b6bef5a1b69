"""The designs for binary curves."""

from dataclasses import replace

from ..algorithms.fields.binary import ItohTsujii
from ..algorithms.fields.chains import binary_chain
from ..algorithms.fields.scalars import ScalarsInRegisters
from ..algorithms.fields.unit import invert_in_a_unit
from ..algorithms.forms.form import Formulas
from ..algorithms.forms.lopez_dahab import double_by_squares, double_in_parallel, expanded_residue
from ..algorithms.methods.affine import AffineDoubleAndAdd
from ..algorithms.methods.ladder import Ladder
from ..algorithms.methods.tau import TauAdic
from ..compiler.machine import Scheduling, Wiring
from ..units.bit_serial import BitSerialUnit
from ..units.chained import ChainedUnit
from ..units.converter import ConverterUnit
from ..units.digit_serial import DigitSerialUnit
from ..units.euclid import EuclidUnit
from ..units.karatsuba import KaratsubaUnit
from ..units.normal_multiplier import NormalBasisUnit
from ..units.rotator import RotatorUnit
from ..units.squarer import SquarerUnit
from .design import MAX_DIGIT, Design

STAGES = (1, 2, 3, 4)

_DIGITS = range(1, MAX_DIGIT + 1)
_CHAINED = (ChainedUnit(name="adder", times=0), ChainedUnit(name="chained_squarer", times=1))
_EVERY_UNIT = ("multiplier", "squarer", "adder", "chained_squarer")
_AS_PUBLISHED = Formulas(skips_product_by_one=False)

BALANCED = Design(
    name="balanced",
    summary="the best product of area and time",
    field_kind="binary",
    units=(KaratsubaUnit(stages=3), SquarerUnit()),
    wiring=Wiring(read_ports=4, bypass=_EVERY_UNIT),
    method=Ladder(),
    teeth=9,
    windowed=(TauAdic,),
    window=4,
    window_from=192,  # Below that, the squarer takes at most two squarings at once.
    scheduling=Scheduling(exhaustive=True),
    choices={"stages": STAGES},
)

_FAST = replace(
    BALANCED,
    name="fast",
    summary="the lowest latency",
    units=(
        KaratsubaUnit(stages=2, copies=2),  # Fewer stages or more copies lose more in the clock.
        *_CHAINED,
        SquarerUnit(cascade=((1, 2, 4),), stored_terms=2, copies=2),
    ),
    wiring=Wiring(read_ports=None, bypass=_EVERY_UNIT),
    method=Ladder(double=double_in_parallel),
    window=0,
    choices={"multipliers": (1, 2, 3), "stages": STAGES},
)

_THROUGHPUT = replace(
    BALANCED,
    name="throughput",
    summary="the most results a second for its area",
    units=(
        KaratsubaUnit(stages=4),
        SquarerUnit(cascade=((0, 3), (1, 2)), stored_terms=2, stages=3),
    ),
    wiring=Wiring(read_ports=5, batched=True),
    formulas=Formulas(scalars=ScalarsInRegisters(), is_batched=True),
    windowed=(),
    window=0,
    choices={"stages": (4, 6, 8)},
)

_COMPACT = replace(
    BALANCED,
    name="compact",
    summary="the smallest that is as wide as a number",
    units=(DigitSerialUnit(digit=4), SquarerUnit(cascade=((1,),), terms=1)),
    wiring=Wiring(read_ports=1),
    teeth=0,
    window=0,
    choices={"digit": _DIGITS},
)

_LI = replace(
    BALANCED,
    name="li",
    summary="the pipelined multiply-accumulator of Li and Li",
    units=(KaratsubaUnit(stages=3), SquarerUnit(cascade=((1,),), stored_terms=2)),
    wiring=Wiring(read_ports=None, bypass=_EVERY_UNIT),
    method=Ladder(double=double_by_squares),
    teeth=None,
    windowed=(),
    window=0,
    formulas=_AS_PUBLISHED,
    choices={"stages": (2, 3, 4)},
    packed=False,
)

_HARB = replace(
    _LI,
    name="harb",
    summary="the pipelined Karatsuba processor of Harb et al.",
    units=(
        # Registers follow the schoolbook products, and precede the last join.
        KaratsubaUnit(stages=3, cuts=(2, -2), accumulates=False),
        SquarerUnit(cascade=((0, 1),), stored_terms=2),
    ),
    wiring=Wiring(read_ports=None),
    scheduling=Scheduling(exhaustive=True, shortest_period=14),
    choices={"stages": (3,)},
)

_CHEUNG = replace(
    _FAST,
    name="cheung",
    summary="the normal-basis processor of Cheung et al.",
    units=(NormalBasisUnit(digit=16, copies=2), *_CHAINED, RotatorUnit(copies=2), ConverterUnit()),
    teeth=None,
    windowed=(),
    window=0,
    formulas=replace(_AS_PUBLISHED, inversion=ItohTsujii(binary_chain), residue=expanded_residue),
    # With the inversion kept apart, the count of cycles has a closed form.
    scheduling=Scheduling(exhaustive=True, apart="inversion"),
    choices={"multipliers": (1, 2, 4), "digit": _DIGITS},
    packed=False,
)

_HOSSAIN = Design(
    name="hossain",
    summary="the affine bit-serial processor of Hossain et al., whose time depends on the "
    "scalar: it is not for secret scalars",
    field_kind="binary",
    units=(
        BitSerialUnit(),
        EuclidUnit(),
        # It only adds: as in the paper, squares are products.
        SquarerUnit(cascade=((0,),), stored_terms=2, bypasses_itself=False),
    ),
    wiring=Wiring(read_ports=2),
    method=AffineDoubleAndAdd(),
    formulas=Formulas(inversion=invert_in_a_unit),
    packed=False,
)

BINARY_DESIGNS = (BALANCED, _FAST, _THROUGHPUT, _COMPACT, _LI, _HARB, _CHEUNG, _HOSSAIN)
