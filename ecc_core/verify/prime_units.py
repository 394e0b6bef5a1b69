"""The integer units: by a solver on miniatures, and by their bounds at full width.

No solver can do a 256-bit multiplier. A miniature is the same unit, stating its own timing, in a
tiny field. It has the same kind of reduction, steps and segments, with factors of two and three
bits in place of a DSP block's, and limbs of a few bits. The lazy adder is proved at full width.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.back import rtlil
from amaranth.lib.wiring import In

from ..designs.plan import Plan
from ..ir.functions import (
    Add,
    Correct,
    Divide,
    Function,
    IsZero,
    Multiply,
    Product,
    Quotient,
    Residue,
    quotient_halvings,
)
from ..ir.unit import Context, Timing, Unit
from ..model.bounds import Bounds
from ..model.prime_field import PrimeField
from ..rtl.fold import Fold
from ..rtl.karatsuba_shape import KaratsubaShape
from ..rtl.multiplier_shape import Montgomery, MultiplierShape, streaming_shape
from ..rtl.targets import LUT_SIZES
from ..rtl.tiling import Factor, Tiling
from ..units.adding import AddingUnit
from ..units.divstep import DivstepUnit
from ..units.interleaved import InterleavedUnit
from ..units.tiled import TiledUnit
from .netlist import Netlist, ProofError
from .solver import Bit, Graph, SymbolicCircuit
from .subject import Subject

_P, _ORDER = 13, 23
_FOLDED = 17
"""The prime 2^4 + 1, whose fold has a piece to subtract, as well as a signed one."""
_BLOCK = Factor(2, 3), Factor(3, 4)
_SQUARE_BLOCK = Factor(2, 2), Factor(2, 2)
_KARATSUBA_WIDTH = 8
_LIMB_BITS = 4


@dataclass(frozen=True)
class Miniature:
    """A unit in a tiny core, and what must hold of its component and operands at its latency."""

    what: str
    unit: Unit
    context: Context
    function: Function
    claim: Callable[..., Value]
    """What has to hold, as a function of the component and the operands a, b and c."""
    quiet: int = 0
    """For how many cycles before ``start`` it is taken to be low, as the unit's interval asks."""

    @property
    def timing(self) -> Timing:
        timing = self.unit.timing(self.function, self.context)
        assert timing
        return timing

    def netlist(self) -> Netlist:
        """The unit, and beside it the claim about the operands ``held_a`` to ``held_c``."""
        m = Module()
        m.submodules.unit = part = self.unit.build([self.function], self.context)
        held = [Signal(len(part.a), name=f"held_{name}") for name in "abc"]
        m.d.comb += (holds := Signal(name="holds")).eq(self.claim(part, *held))
        pins = [getattr(part, n) for n, port in part.signature.members.items() if port.flow == In]
        text = rtlil.convert(m, "top", ports=[*pins, *held, holds], emit_src=False)
        return Netlist.of(text, "top", language="rtlil", products=True)

    def holds(self, netlist: Netlist) -> bool:
        """Whether the claim holds for all operands, any state, and any inputs in other cycles."""
        graph = Graph()
        operands = {name: [graph.free() for _ in netlist["a"]] for name in "abc"}
        if isinstance(self.function, Correct):
            operands["c"] = operands["a"]
        timing, mode = self.timing, self.unit.mode(self.function, [self.function], self.context)
        state: dict[int, Bit] = {}
        for cycle in range(-max(timing.lead, self.quiet), timing.latency + 1):
            words: dict[str, Sequence[Bit] | int] = {f"held_{n}": operands[n] for n in "abc"}
            words |= {
                port.name: operands[port.name] for port in timing.ports if port.offset == cycle
            }
            words |= {"start": int(cycle == 0)} if -self.quiet <= cycle < timing.interval else {}
            words |= {"rst": 0, "mode": mode} if cycle == 0 else {"rst": 0}
            for name in words.keys() & netlist.wires.keys():
                word = words[name]
                for i, net in enumerate(netlist[name]):
                    state[net] = Bit(graph, word >> i & 1) if isinstance(word, int) else word[i]
            frame = SymbolicCircuit(graph, netlist, given=state)
            following = frame.word([flop.d for flop in netlist.flops.values()], clocked=False)
            state = dict(zip(netlist.flops, following, strict=True))
        return graph.always(frame.word(netlist["holds"], clocked=False)[0])


def _congruent(a: Value, b: Value, modulus: int) -> Value:
    difference = a - b
    return (difference + (modulus << len(difference))).as_unsigned() % modulus == 0


def _context(p: int, width: int | None = None) -> Context:
    field, bits = PrimeField(p), _ORDER.bit_length()
    return Context(
        field=field, width=width or field.m, operand_bits=bits, scalar_bits=bits, order=_ORDER
    )


def _small_shape(real: MultiplierShape) -> MultiplierShape:
    folds, steps, width = isinstance(real.reduction, Fold), min(real.steps, 3), 7
    p = _FOLDED if folds else _P
    digit = -(-(width - 1 if folds else 2 * width - 1 - p.bit_length()) // steps)

    def tiling(like: Tiling, a_bits: int, b_bits: int = digit) -> Tiling:
        return Tiling(a_bits, b_bits, min(like.segments, 2), _LIMB_BITS, _BLOCK)

    if real.streams:
        return streaming_shape(p, width, tiling(real.product, digit, width - 1))
    reduction: Fold | Montgomery | None
    if isinstance(big := real.reduction, Montgomery):
        tilings = tiling(big.quotient, digit), tiling(big.multiple, p.bit_length())
        reduction = Montgomery(pow(p, -1, 1 << digit), *tilings)
    else:
        reduction = Fold.of(p, width + digit + 1 + (steps > 1))
    assert reduction
    return MultiplierShape(p, width, steps, tiling(real.product, width - 1), reduction)


def _small_karatsuba(real: KaratsubaShape, target: str) -> KaratsubaShape:
    """A miniature of the shape: a level in turns if that has one, and another side by side."""
    block = _SQUARE_BLOCK if real.has_square_blocks(target) else _BLOCK
    levels, in_turns = min(real.levels, 2), min(real.in_turns, 2 - (real.levels > real.in_turns))
    return KaratsubaShape(_FOLDED, _KARATSUBA_WIDTH, levels, in_turns, _LIMB_BITS, block)


def _tiled(unit: TiledUnit, real: Context) -> Miniature:
    big = unit.shape(real)
    shape = (
        _small_karatsuba(big, real.target) if isinstance(big, KaratsubaShape) else _small_shape(big)
    )
    small = type("Small", (type(unit),), {"shape": lambda *_: shape})(dsps=unit.dsps)
    context, p = _context(shape.p, shape.width), shape.p

    def claim(part: Any, a: Value, b: Value, c: Value) -> Value:
        result, (low, high) = part.result.as_signed(), small.bounds(Multiply(), context)
        right = _congruent(result * (small.scale(context) % p), a.as_signed() * b.as_signed(), p)
        return right & (result >= low) & (result <= high)

    quiet = shape.interval - 1 if isinstance(shape, KaratsubaShape) else 0
    what = f"p = {p}, {shape.width}-bit operands"
    return Miniature(what, small, context, Multiply(), claim, quiet)


def _interleaved(unit: Unit) -> Miniature:
    def claim(part: Any, a: Value, b: Value, c: Value) -> Value:
        return (a >= _P) | (b >= _P) | (part.result == a * b % _P)

    return Miniature(f"p = {_P}", unit, _context(_P), Multiply(), claim)


def _adder(unit: Unit, function: Function, real: Context) -> Miniature:
    def claim(part: Any, a: Value, b: Value, c: Value) -> Value:
        if function == IsZero():
            return part.flag == (a == 0)
        if unit.lazy:
            a, b = a.as_signed(), b.as_signed()
        if not isinstance(function, Add | Correct):
            return (a < 0) | (b < 0) | (part.flag == (a < b))
        total = a + Mux((a < 0) & isinstance(function, Correct), 1, function.factor) * b
        if unit.lazy:
            return part.result == total[: len(a)]
        return (a >= _P) | (b >= _P) | _congruent(part.result, total, _P) & (part.result < _P)

    what, width = (f"all {real.width} bits", real.width) if unit.lazy else (f"p = {_P}", None)
    return Miniature(what, unit, replace(_context(_P, width), lanes=real.lanes), function, claim)


def _divstep(function: Function) -> Miniature:
    """One divider. The queue that a batch has before its own is left to the trials."""
    context = _context(_P)
    modulus = _P if isinstance(function, Divide) else _ORDER
    if isinstance(function, Product):
        function = replace(function, halvings=context.scalar_bits)
    elif isinstance(function, Quotient | Divide):
        function = replace(function, halvings=quotient_halvings(modulus))

    def claim(part: Any, a: Value, b: Value, c: Value) -> Value:
        reduced = part.result < modulus
        if isinstance(function, Residue):
            return reduced & _congruent(part.result, a + function.sign * b, modulus)
        assert isinstance(function, Product | Quotient | Divide)
        whole = part.result * pow(2, function.halvings, modulus)
        if isinstance(function, Product):
            return reduced & _congruent(whole, a * b + c, modulus)
        right = Mux(b == 0, part.result == 0, _congruent(whole * b, a, modulus))
        return (a >= modulus) | reduced & ((b >= modulus) | right)

    small = DivstepUnit(limb_bits=_LIMB_BITS)
    return Miniature(f"p = {_P}, n = {_ORDER}", small, context, function, claim)


def _of_unit(unit: Unit, functions: Sequence[Function], real: Context) -> list[Miniature]:
    if isinstance(unit, TiledUnit):
        return [_tiled(unit, real)]
    if isinstance(unit, InterleavedUnit):
        return [_interleaved(unit)]
    if isinstance(unit, AddingUnit):
        return [_adder(unit, function, real) for function in functions]
    if isinstance(unit, DivstepUnit):
        return list(map(_divstep, functions))
    return []


def miniatures(plan: Plan) -> Iterator[tuple[str, list[Miniature]]]:
    """For each of our integer units in the core, one for each of its functions.

    Xilinx 7 has logic of its own. The ECP5's is generic logic, but for the vendor's cells.
    """
    real = replace(plan.program.context, target=plan.target)
    target = "xc7" if plan.target == "xc7" else "generic"

    def on_target(small: Miniature) -> Miniature:
        return replace(small, context=replace(small.context, target=target, packed=real.packed))

    for name, used in plan.program.units.items():
        is_copy = name != used.unit.name
        if not is_copy and (each := _of_unit(used.unit, used.functions, real)):
            yield name, list(map(on_target, each))


def prove_miniatures(subject: Subject) -> Iterator[str]:
    for name, each in miniatures(subject.plan):
        if not all(miniature.holds(miniature.netlist()) for miniature in each):
            raise ProofError(f"{name} is wrong in miniature ({each[0].what})")
        yield f"{name} is right in miniature ({each[0].what}), by a solver"


def check_limbs(tiling: Tiling) -> None:
    """Work out again that no limb of the accumulator overflows, even if every tile is full."""
    size, moves = tiling.limbs[0].bits, tiling.segment_limbs
    if moves * size != tiling.segment_bits:
        raise ProofError("a segment is not a whole number of limbs")
    for target in LUT_SIZES:
        row = []
        for start, stop in tiling.limbs:
            parts = (
                (max(tile.start, start), min(tile.stop, stop)) for tile in tiling.tiles(target)
            )
            tiles = sum((1 << high) - (1 << low) >> start for low, high in parts if low < high)
            row.append(tiles + (1 << size) - 1)  # and the constant, at its worst
        totals, carry = [(1 << size) - 1] * (len(row) + moves), 0
        for _ in range(tiling.segments):
            totals = [*map(int.__add__, row, totals[moves:]), *[0] * moves]
            if max(totals) >> size + tiling.overflow_bits:
                raise ProofError("a limb of the multiplier's accumulator can overflow")
            carry += sum(total << i * size for i, total in enumerate(totals[:moves]))
            carry >>= tiling.segment_bits
            if carry >> tiling.overflow_bits:
                raise ProofError("the carry from one digit into the next can overflow")


def check_reduction(shape: MultiplierShape) -> None:
    """Work out again, bit by bit, that the reduction keeps the residue and stays in its range."""
    p, most = shape.p, 1 << shape.width - 1
    if shape.bounds.bits > shape.width or shape.steps * shape.digit < shape.width - 1:
        raise ProofError("the multiplier's result or its operand does not fit")
    for tiling in shape.tilings:
        check_limbs(tiling)
    if isinstance(shape.reduction, Montgomery):
        # A step drops the low digit of t - q p, which keeps the residue only if that digit is 0.
        quotient, multiple = shape.reduction.quotient, shape.reduction.multiple
        if (shape.reduction.inverse * p - 1) % (1 << shape.digit):
            raise ProofError("Montgomery's quotient does not cancel the digit that is dropped")
        q_bits, p_bits = multiple.b_bits, multiple.a_bits
        if shape.streams:  # It is q that comes in segments.
            q_bits, p_bits = multiple.segments * multiple.segment_bits, multiple.b_bits
        t_bits = quotient.segments * quotient.segment_bits
        if min(t_bits, quotient.b_bits, q_bits) < shape.digit or p >> p_bits:
            raise ProofError("a product in Montgomery's reduction is too narrow for its operands")
        if shape.scale != 1 << shape.steps * shape.digit:
            raise ProofError("Montgomery's scale is not what the dropped digits make it")
        # The result is (a b - Q p) / scale, and Q is from 0 to scale - 1.
        low, high = -most * most - (shape.scale - 1) * p, most * most
        if -(-low // shape.scale) < shape.bounds.low or high // shape.scale > shape.bounds.high:
            raise ProofError("Montgomery's reduction can leave its stated range")
        return
    reach = Bounds(-most << shape.digit, most << shape.digit)
    reach = reach.plus((shape.steps > 1) << shape.digit, shape.bounds)
    _check_fold(shape.reduction, p, reach)


def check_karatsuba(shape: KaratsubaShape) -> None:
    """Work out again that Karatsuba's multiplier keeps the residue and stays in its range.

    None of its sums is cut short before the last carries.
    """
    most, size, digits = 1 << shape.width - 1, shape.digit_bits, 1 << shape.levels
    if shape.bounds.bits > shape.width or size * digits < shape.width - 1:
        raise ProofError("the multiplier's result or its operand does not fit")
    sums = Bounds(-(1 << size), digits * ((1 << size) - 1))  # of all digits, one of them signed
    for target in LUT_SIZES:
        if any(parts[-1].stop < sums.bits for parts in shape.factors(target)):
            raise ProofError("a sum of digits is too wide for the DSP blocks")
    bias = sum(1 << (i + 1) * size + shape.overlap_bits - 1 for i in range(2 * digits - 1))
    reach = _check_fold(shape.fold, shape.p, Bounds(-most * most, most * most + bias))
    if Bounds.covering((reach.plus(1, Bounds(0, shape.p - 1)), shape.bounds)) != shape.bounds:
        raise ProofError("the constant that takes the bias away can lead out of the stated range")


def _check_fold(fold: Fold, p: int, reach: Bounds) -> Bounds:
    """Return the range of its results, for inputs within these bounds."""
    for each in fold.rounds:
        if reach.bits > each.input_bits:
            raise ProofError("a sum is too wide for the fold that takes it")
        weights = [0] * each.input_bits
        for piece in each.pieces:
            for i in range(*piece.bits):
                weights[i] += piece.sign << i + piece.shift
        if any((weight - (1 << i)) % p for i, weight in enumerate(weights)):
            raise ProofError("the fold changes the residue")
        weights[-1] *= -1
        reach = Bounds(sum(w for w in weights if w < 0), sum(w for w in weights if w > 0))
        if Bounds.covering((reach, each.bounds)) != each.bounds:
            raise ProofError("the fold can leave its stated range")
    return reach


def prove_bounds(subject: Subject) -> Iterator[str]:
    context = subject.plan.program.context
    for unit in context.units:
        if isinstance(unit, TiledUnit):
            if isinstance(shape := unit.shape(context), KaratsubaShape):
                check_karatsuba(shape)
            else:
                check_reduction(shape)
            if (unit.bounds(Multiply(), context), unit.scale(context)) != (
                shape.bounds,
                shape.scale,
            ):
                raise ProofError(f"{unit.name} does not state its reduction's bounds and scale")
            yield (
                f"at {shape.width} bits, no limb of a product overflows, and the reduction keeps "
                "the residue and its range"
            )
