"""Routines that no design has, on simulated hardware, against the same routines in Python."""

import operator
import random
from contextlib import closing
from dataclasses import dataclass

import pytest

from ecc_core import BinaryField, DesignError, PrimeField
from ecc_core.compiler.lower_prime import PrimeLowering
from ecc_core.designs.catalogue import WIDE_DESIGNS
from ecc_core.designs.compiling import compile_routines
from ecc_core.gateware.batch.processor import BatchProcessor
from ecc_core.gateware.processor import Processor
from ecc_core.gateware.top import Top
from ecc_core.ir.functions import OnScalar
from ecc_core.ir.routine import Routine, StatusRule, functions_of
from ecc_core.ir.trace import Tracer
from ecc_core.ir.unit import Context
from ecc_core.protocol.codes import Status
from ecc_core.protocol.schema import Request
from ecc_core.sim.bench import BuiltinBench
from support import EVERY_DESIGN, run_program

FIELDS = {"binary": [BinaryField(0x83)], "prime": [PrimeField(127), PrimeField(107)]}
SCALAR_BITS = 12


@dataclass(frozen=True)
class Plain:
    """A field element in Python."""

    field: object
    value: int

    def __add__(self, other):
        add = operator.xor if self.field.kind == "binary" else self.field.add
        return Plain(self.field, add(self.value, other.value))

    def __mul__(self, other):
        return Plain(self.field, self.field.multiply(self.value, other.value))

    def times(self, factor):
        return self * Plain(
            self.field, factor % (2 if self.field.kind == "binary" else self.field.p)
        )

    def __sub__(self, other):
        return self + other.times(-1)

    def square(self, times=1):
        return (self * self).square(times - 1) if times else self


class Interpreter:
    """What a tracer offers, done at once."""

    def __init__(self, field, k):
        self.field, self.last = field, 0
        self.bits = [k >> i & 1 for i in range(SCALAR_BITS)]

    def constant(self, value):
        return Plain(self.field, value)

    def next_bit(self):
        self.last = self.bits.pop() if self.bits else 0
        return self.last

    def next_swap(self):
        return self.last ^ self.next_bit()

    def is_zero(self, element):
        return element.value == 0

    def parity(self, element, mask):
        return (element.value & mask).bit_count() & 1

    def select(self, flag, if_set, if_clear):
        return if_set if flag else if_clear

    def repeat(self, count, step, *state):
        for _ in range(count):
            state = step(*state)
        return state


def traced(routine, field, *, scans):
    t = Tracer(field)
    if scans:
        t.scan(t.integer_input("k"))
    x, y = routine(t, t.input("x"), t.input("y"))
    never = StatusRule(Status.NOT_ON_CURVE, if_clear=(t.is_zero(t.constant(0)),))
    return [Routine(("k",) * scans + ("x", "y"), {"x": x, "y": y}, (never,))]


def compiled(routine, field, name, **options):
    context = Context(field=field, width=field.m, operand_bits=field.m, scalar_bits=SCALAR_BITS)
    design = WIDE_DESIGNS[field.kind][name]
    design = design.with_options(**options, **{"digit": 3} if "digit" in design.choices else {})
    routines = traced(routine, field, scans=False)
    if design.is_batched and functions_of(routines, OnScalar):  # There, k is an operand.
        routines = traced(routine, field, scans=True)
    return compile_routines(routines, design, context)


def check(routine, field, name, **options):
    """Returns the program, once it has given Python's answers in its stated time."""
    program, rng = compiled(routine, field, name, **options), random.Random(0)
    basis = program.context.basis
    at_port = basis.to_normal if basis else int
    processor = BatchProcessor if program.is_batched else Processor
    with closing(BuiltinBench(Top(processor(program)))) as bench:
        for x in (0, 1, *(rng.randrange(field.size) for _ in range(2))):
            k, y = rng.getrandbits(SCALAR_BITS), rng.randrange(field.size)
            right = routine(Interpreter(field, k), Plain(field, x), Plain(field, y))
            response = run_program(bench, program, Request(k, at_port(x), at_port(y)))
            assert response == (0, *(at_port(e.value) for e in right), program.cycles)
    return program


def random_routine(seed):
    """It draws the same operations each time that it is run, in every iteration of a loop too."""

    def block(t, rng, values, flags, depth):
        values, flags = list(values), list(flags)

        def pick():
            return rng.choice(values[-4:] if rng.random() < 0.6 else values)

        for _ in range(rng.randint(1, 7)):
            kind = rng.choice("**++-csq??bwzpLL")
            if kind in "*+-":
                values.append(
                    {"*": operator.mul, "+": operator.add, "-": operator.sub}[kind](pick(), pick())
                )
            elif kind == "c":
                values.append(t.constant(rng.choice([0, 1, rng.randrange(100)])))
            elif kind == "s":
                values.append(pick().times(rng.choice([-3, -1, 2, 5, 100])))
            elif kind == "q":
                values.append(pick().square(rng.randint(1, 3)))
            elif kind == "?" and flags:
                values.append(t.select(rng.choice(flags), pick(), pick()))
            elif kind in "bwzp":
                tests = {"z": lambda: t.is_zero(pick()), "p": lambda: t.parity(pick(), 0b101)}
                flags.append(({"b": t.next_bit, "w": t.next_swap} | tests)[kind]())
                values.append(t.select(flags[-1], pick(), pick()))
            elif kind == "L" and depth < 3:
                inner, outside, known = rng.random(), list(values), list(flags)

                def step(*state, inner=inner, outside=outside, known=known):
                    results = block(
                        t, own := random.Random(inner), [*outside, *state], known, depth + 1
                    )
                    return [own.choice(results[-5:]) for _ in state]

                count = rng.choice([1, 2, 3, 9] if depth == 0 else [1, 2, 3])
                values += t.repeat(count, step, *(pick() for _ in range(rng.randint(1, 3))))
        return values

    def routine(t, x, y):
        rng = random.Random(seed)
        values = block(t, rng, block(t, rng, [x, y], [], 0), [], 0)
        return values[-1] + values[-3], values[-2]

    return routine


def check_seed(seed):
    kind, name = EVERY_DESIGN[seed % len(EVERY_DESIGN)]
    routine = drawn = random_routine(seed)
    if WIDE_DESIGNS[kind][name].is_batched:  # A batch is built around its multiplier.

        def routine(t, x, y):
            x, y = drawn(t, x, y)
            return x, x * y + y

    check(routine, random.Random(seed).choice(FIELDS[kind]), name)


@pytest.mark.parametrize("first", range(len(EVERY_DESIGN)), ids=["-".join(m) for m in EVERY_DESIGN])
@pytest.mark.parametrize(
    "rounds", [range(3), pytest.param(range(3, 25), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_random_routines(first, rounds):
    for number in rounds:
        check_seed(first + number * len(EVERY_DESIGN))


@pytest.mark.parametrize(("kind", "name"), EVERY_DESIGN)
def test_two_readings_of_the_scalar_in_an_iteration_keep_their_order(kind, name):
    def routine(t, x, y):
        def step(a, b):
            early, late = t.next_bit(), t.next_bit()
            return t.select(late, (t.select(early, a, x) * y) * y, b) * x, b * y

        return t.repeat(SCALAR_BITS // 2, step, x, y)

    check(routine, FIELDS[kind][0], name)


@pytest.mark.parametrize("name", WIDE_DESIGNS["prime"])
@pytest.mark.parametrize(
    "routine",
    [
        lambda t, x, y: t.repeat(9, lambda a, b: (t.select(t.next_bit(), a, a * b), b), x, y),
        lambda t, x, y: t.repeat(40, lambda a, b: (a + b, a), x, y),
        lambda t, x, y: (x * y, y * y),
    ],
    ids=["state through a select", "a sum that grows", "no addition"],
)
def test_prime_routines_are_bounded(name, routine):
    assert check(routine, FIELDS["prime"][0], name).context.width < 16


def test_nested_loops_are_not_unrolled():
    def routine(t, x, y, outer=3):
        def row(a, b):
            return t.repeat(11, lambda c: (c * b + x,), a)[0], b.square() + a

        return t.repeat(outer, row, x, y)

    field = FIELDS["binary"][0]
    short, long = (
        check(routine, field, "balanced"),
        compiled(lambda *a: routine(*a, 99), field, "balanced"),
    )
    assert [loop.depth for loop in short.loops] == [1, 0]
    assert len(short.words) == len(long.words)


def test_a_flags_register_is_used_again():
    def routine(t, x, y):
        for _ in range(10):
            x = t.select(t.is_zero(x + y), y, x) * x
        return x, y

    assert len(check(routine, FIELDS["binary"][0], "balanced").flags) <= 3


def test_the_width_follows_the_sums():
    field = PrimeField(2**61 - 1)
    plain, scaled = (
        compiled(lambda t, x, y, n=n: (n * (x * x), y), field, "fast") for n in (1, 32)
    )
    assert scaled.context.width - plain.context.width in (4, 5)


def test_a_result_that_is_not_fully_reduced_stops_the_generator(monkeypatch):
    reduced = PrimeLowering._reduced

    def one_step_short(*arguments):
        return reduced(*arguments).cases[0][0].operands["a"]

    monkeypatch.setattr(PrimeLowering, "_reduced", one_step_short)
    with pytest.raises(DesignError, match="not fully reduced"):
        compiled(lambda t, x, y: (x * y - x, y), FIELDS["prime"][0], "balanced")


def leaks_from_a_loop(t, x, y):
    inside = []
    t.repeat(2, lambda a: inside.append(a) or (a,), x)
    return inside[0] * x, y


@pytest.mark.parametrize(
    ("routine", "message"),
    [
        (lambda t, x, y: (x + 1, y), "a field element.* not int"),
        (lambda t, x, y: (x if t.is_zero(x) else y, y), "use select, not if"),
        (lambda t, x, y: (t.select(x, x, y), y), "a flag is needed"),
        (lambda t, x, y: (x * t.is_zero(x), y), "not a flag"),
        (lambda t, x, y: (t.constant(128), y), "not an element"),
        (lambda t, x, y: t.repeat(2, lambda a, b: (a,), x, y), "takes 2 values, but gives 1"),
        (lambda t, x, y: (3 * x, y), r"use constant\(3\)"),
        (lambda t, x, y: (x.square(-1), y), "whole number of times"),
        (lambda t, x, y: (*t.repeat(2, lambda a: a * a, x), y), "must give a tuple"),
        (leaks_from_a_loop, "inside a loop"),
    ],
)
def test_a_mistake_in_a_routine_is_named(routine, message):
    with pytest.raises(DesignError, match=message):
        compiled(routine, FIELDS["binary"][0], "balanced")
