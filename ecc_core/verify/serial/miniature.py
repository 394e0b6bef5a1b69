"""Each instruction that computes, on a word-serial unit so small that all operands are tried."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any

from amaranth import Module
from amaranth.back import rtlil
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...ir.passes import PASSES, SUM_LATENCY, cycles
from ...ir.serial import Op
from ...model.binary_field import set_bits
from ...units.serial.arithmetic import ROWS, SerialArithmetic
from ...units.serial.stepper import Stepper, first_passes
from ..gates import Copies
from ..netlist import Netlist, ProofError
from ..subject import Subject

_WORD_BITS, _SIZES = 2, (1, 2, 3)
_PLACES = {name: 4 * i for i, name in enumerate(ROWS.members)}
_TESTS = (Op.IS_ZERO, Op.IN_RANGE, Op.IS_BELOW, Op.IS_ODD)


def _carryless(a: int, b: int) -> int:
    product = 0
    for position in set_bits(a):
        product ^= b << position
    return product


@cache
def _montgomery(total: int, modulus: int, radix: int) -> int:
    """``total`` over the radix, modulo an odd polynomial: one halving at a time."""
    for _ in range(radix.bit_length() - 1):
        total = (total ^ modulus * (total & 1)) >> 1
    return total


_Rule = Callable[[int, int, int, int], int | None]
_RESULTS: dict[Op, _Rule] = {
    Op.MULTIPLY: lambda a, b, m, r: a * b * pow(r, -1, m) % m if min(a, b) < m else None,
    Op.ADD: lambda a, b, m, r: (a + b) % m if max(a, b) < m else None,
    Op.SUBTRACT: lambda a, b, m, r: (a - b) % m if max(a, b) < m else None,
    Op.CARRYLESS_MULTIPLY: lambda a, b, m, r: (
        _montgomery(_carryless(a, b), m, r) if min(a, b).bit_length() < m.bit_length() else None
    ),
    Op.XOR: lambda a, b, m, r: a ^ b,
    Op.SUM: lambda a, b, m, r: (a + b) % r,
    Op.DIFFERENCE: lambda a, b, m, r: (a - b) % r,
    Op.LOW_PRODUCT: lambda a, b, m, r: a * b % r,
    Op.HIGH_PRODUCT: lambda a, b, m, r: a * b // r,
    Op.MASK: lambda a, b, m, r: a & b,
    Op.IS_ZERO: lambda a, b, m, r: a == 0,
    Op.IN_RANGE: lambda a, b, m, r: 0 < a < m,
    Op.IS_BELOW: lambda a, b, m, r: a < b,
    Op.IS_ODD: lambda a, b, m, r: (a & b).bit_count() % 2,
}
"""From a, b, the modulus and the radix. None where the instruction promises nothing."""


class _Unit(wiring.Component):
    """The stepper and the arithmetic. An instruction's result goes to a, and is copied at once."""

    def __init__(self, ops: Sequence[Op], target: str) -> None:
        self._stepper = Stepper(ops, _SIZES, _WORD_BITS)
        self._unit = SerialArithmetic(ops, _WORD_BITS, max(_SIZES), target)
        self._copy = first_passes(ops)[Op.COPY]
        inputs = {"op": len(self._stepper.following), "words": len(self._stepper.words)}
        ports = {"memory": Out(self._unit.memory.signature), "verdict": Out(1), "takes": Out(1)}
        super().__init__({"copies": In(1), **ports} | {n: In(w) for n, w in inputs.items()})

    def elaborate(self, platform: Any) -> Module:
        m, stepper, unit = Module(), self._stepper, self._unit
        m.submodules.stepper, m.submodules.unit = stepper, unit
        wiring.connect(m, wiring.flipped(self.memory), unit.memory)
        m.d.comb += [stepper.following.eq(self.op), stepper.words.eq(self.words)]
        m.d.comb += [unit.now.eq(stepper.now), unit.step.eq(stepper.step)]
        m.d.comb += [unit.rows.eq(ROWS.const(_PLACES | {"D": _PLACES["A"]}))]
        with m.If(self.copies):
            m.d.comb += [unit.rows.B.eq(_PLACES["A"]), unit.rows.D.eq(_PLACES["D"])]
        m.d.comb += self.takes.eq(stepper.takes)
        for test in _TESTS:
            with m.If(stepper.acts[test.name]):
                m.d.comb += self.verdict.eq(unit.verdicts[test.name])
        return m


def miniature_netlist(ops: Sequence[Op], target: str) -> Netlist:
    return Netlist.of(rtlil.convert(_Unit(ops, target)), "top", language="rtlil", products=True)


def prove_instructions(subject: Subject) -> Iterator[str]:
    """The ECP5's logic is generic logic, but for the vendor's cells."""
    ops, target = subject.plan.code.ops, "xc7" if subject.plan.target == "xc7" else "generic"
    check_miniature(ops, miniature_netlist(ops, target))
    yield (
        f"with words of {_WORD_BITS} bits and rows of up to {max(_SIZES)}, these are right for all "
        "operands and odd moduli, and in time for the next instruction: "
        + ", ".join(op.name.lower() for op in ops if op in _RESULTS)
    )


def check_miniature(ops: Sequence[Op], netlist: Netlist) -> None:
    for op, words in product(filter(_RESULTS.__contains__, ops), _SIZES):
        count, rows, wanted = _cases(op, words)
        if _run(Copies(netlist, count), ops, op, words, rows) != wanted:
            raise ProofError(f"{op.name.lower()} is wrong in miniature, on rows of {words} words")


@cache
def _cases(op: Op, words: int) -> tuple[int, dict[str, list[int]], list[int]]:
    """Their number; and bit by bit, for all of them at once, each row and the result."""
    radix = 1 << (bits := words * _WORD_BITS)
    has_modulus = any(
        each.constant.name == "MODULUS" or each.y.name == "MODULUS" for each in PASSES[op]
    )
    times = _carryless if op is Op.CARRYLESS_MULTIPLY else int.__mul__
    moduli = range(3, radix if has_modulus else 4, 2)
    inverses = {m: next(i for i in range(radix) if times(m, i) % radix == 1) for m in moduli}
    every = product(range(radix), range(radix), moduli)
    cases = [
        (a, b, m, inverses[m], result)
        for a, b, m in every
        if (result := _RESULTS[op](a, b, m, radix)) is not None
    ]
    *rows, results = (_planes(column, bits) for column in zip(*cases, strict=True))
    named = dict(zip(("A", "B", "MODULUS", "INVERSE"), rows, strict=True))
    return len(cases), named, results[:1] if op in _TESTS else results


def _planes(numbers: Sequence[int], bits: int) -> list[int]:
    """For each position, an integer with that bit of every number."""
    octets = bytes(numbers)
    digits = (bytes(b"01"[n >> i & 1] for n in range(256)) for i in range(bits))
    return [int(octets.translate(table), 2) for table in digits]


def _run(
    copies: Copies, ops: Sequence[Op], op: Op, words: int, rows: dict[str, list[int]]
) -> list[int]:
    """Play the memories, whose addresses are the same in every copy. Return the result's bits."""
    given = {
        _PLACES[name] + i: bits[i * _WORD_BITS : (i + 1) * _WORD_BITS]
        for name, bits in rows.items()
        for i in range(words)
    }
    ram, numbers, blank = dict(given), first_passes(ops), [0] * _WORD_BITS
    copies.poke(op=numbers[op], words=words)
    while not copies.peek("takes"):
        copies.tick()
    verdict, own = 0, cycles(op, words, _WORD_BITS)
    copies.tick()
    copies.poke(op=numbers[Op.COPY])
    for cycle in range(own + words + SUM_LATENCY):
        copies.poke(copies=cycle >= own)
        memories = {"x": ram, "y": ram, "constant": given}
        address = {port: copies.peek(f"memory__{port}__address") for port in (*memories, "write")}
        written = copies.peek("memory__write__enable") and copies.planes("memory__write__word")
        verdict |= copies.planes("verdict")[0]
        read = {port: memory.get(address[port], blank) for port, memory in memories.items()}
        copies.tick()
        if written:
            ram[address["write"]] = written
        for port, word in read.items():
            copies.poke_planes(f"memory__{port}__word", word)
    return (
        [verdict]
        if op in _TESTS
        else [b for i in range(words) for b in ram.get(_PLACES["D"] + i, blank)]
    )
