"""Fields, curves and strategies that several test modules use."""

import base64
import random
import subprocess
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from amaranth.sim import Simulator
from hypothesis import strategies as st

from ecc_core import BinaryField, CurveError, PrimeField, get_curve
from ecc_core.designs.catalogue import WIDE_DESIGNS
from ecc_core.designs.plan import Plan
from ecc_core.formats.keys import Key
from ecc_core.model.primes import is_prime
from ecc_core.schemes.points.operations import MULTIPLY
from ecc_core.sim.requests import run_request
from ecc_core.verify.conformance import uncounted_curve
from ecc_core.verify.harness import Harness
from ecc_core.verify.references.points import point_near

ROOT = Path(__file__).parent.parent
TOY_FILE = ROOT / "examples" / "toy.toml"
TOY_FILES = {"binary": TOY_FILE, "prime": ROOT / "examples" / "toy_prime.toml"}
TOY_EDWARDS, TOY_MONTGOMERY = (
    ROOT / "examples" / f"toy_{n}.toml" for n in ("edwards", "montgomery")
)
TWO_WORDS_FILE = ROOT / "tests" / "two_words.toml"
TOY_K1_FILE = ROOT / "tests" / "toy_k1.toml"
CURVE = get_curve(TWO_WORDS_FILE)
KEY = Key(CURVE, 0x1234_5678, CURVE.multiply(0x1234_5678, CURVE.generator))
NIST_PRIME = [f"P-{m}" for m in (192, 224, 256, 384, 521)]
NIST_BINARY = [f"{kind}-{m}" for m in (163, 233, 283, 409, 571) for kind in "KB"]


@cache
def random_field(m, seed=0):
    """A field whose polynomial has about half of its terms."""
    rng = random.Random(f"{m}/{seed}")
    while True:
        try:
            return BinaryField(1 << m | rng.getrandbits(m) | 1)
        except CurveError:
            pass


curve_with = uncounted_curve


def prime_curve_with(p, a, b):
    return uncounted_curve(PrimeField(p), a, b)


def harness_for(curve, settings, bench="builtin"):
    return Harness(Plan.of(curve, **settings), bench)


def plan_for(program):
    """What the simulator needs of a plan, for a program that no plan has made."""
    plan = SimpleNamespace(program=program, request_fields=program.request_fields)
    vars(plan).update(
        patience=10**6,
        hashes=False,
        is_loaded=False,
        latencies={},
        operation=lambda request: MULTIPLY,
    )
    return plan


def run_program(bench, program, request):
    """The status, x, y and cycles, for such a program."""
    return run_request(bench, plan_for(program), request)[:4]


def words(bits):
    """Integers of this width: edge cases, and ones whose bits are all random."""
    top = (1 << bits) - 1
    uniform = st.integers(0, 1 << 32).map(lambda seed: random.Random(seed).getrandbits(bits))
    return st.one_of(uniform, st.sampled_from([0, 1, top, 1 << bits - 1]), st.integers(0, top))


def points(curve):
    return st.builds(point_near, st.just(curve), words(curve.field.m), st.integers(0, 1))


def fields(largest):
    return st.builds(random_field, st.integers(4, largest), st.integers(0, 9))


@st.composite
def curves(draw, largest):
    field = draw(fields(largest))
    return curve_with(field, draw(words(field.m)), draw(words(field.m).filter(bool)))


def carry_makers(bits, p):
    """Integers of this width near 0, p and powers of two, or made of runs of ones."""
    nudge, position = st.integers(-2, 2), st.integers(0, bits)
    run = st.builds(lambda i, j: (1 << i) - (1 << j), position, position)
    limbs = st.builds(
        lambda size, pattern: sum(
            (1 << size) - 1 << i * size for i in range(bits) if pattern >> i & 1
        ),
        st.sampled_from([17, 24, 32]),
        words(32),
    )
    near = st.sampled_from([0, p, p // 2, -p, 2 * p]) | position.map(lambda i: 1 << i) | run | limbs
    return (st.builds(int.__add__, near, nudge) | words(bits)).map(lambda n: n % (1 << bits))


def residues(p):
    return carry_makers(p.bit_length(), p).map(lambda n: n % p)


@st.composite
def primes(draw, largest):
    """Dense ones, and ones that are near a sum of a few powers of two."""
    bits = draw(st.integers(3, largest))
    sparse = st.integers(0, bits - 1).map(lambda i: (1 << bits) - (1 << i))
    start = max(draw(sparse | words(bits - 1).map(lambda n: n | 1 << bits - 1)), 5)
    return next(filter(is_prime, range(start, 0, -1)))


@st.composite
def prime_curves(draw, largest):
    p = draw(primes(largest))
    coefficient = residues(p) | st.integers(-30, 30).map(lambda n: n % p)
    smooth = st.tuples(coefficient, coefficient).filter(
        lambda c: (4 * c[0] ** 3 + 27 * c[1] ** 2) % p
    )
    return prime_curve_with(p, *draw(smooth))


def openssh_line(point):
    """A point of P-256 as OpenSSH writes it."""
    strings = (b"ecdsa-sha2-nistp256", b"nistp256", b"\4" + b"".join(n.to_bytes(32) for n in point))
    blob = b"".join(len(string).to_bytes(4) + string for string in strings)
    return f"ecdsa-sha2-nistp256 {base64.b64encode(blob).decode()} me@home\n"


def shell(line):
    """Run a command line that has to succeed, and return what it prints."""
    return subprocess.run(line, shell=True, check=True, capture_output=True).stdout


def simulate(dut, testbench, *, clocked=True):
    simulator = Simulator(dut)
    if clocked:
        simulator.add_clock(1e-8)
    simulator.add_testbench(testbench)
    simulator.run()


class SimulatedPort:
    """A pyserial port on a simulated line. It times out at once when the board falls silent."""

    name, baudrate, timeout, in_waiting, is_open = "simulated", 115_200, 60, 0, True

    def __init__(self, line):
        self.line = line

    def write(self, data):
        self.line.write(data)

    def read(self, size):
        for _ in range(100_000):
            if self.line.idle:
                return b""
            if received := self.line.step():
                return received
        raise AssertionError("the line never falls silent")

    def close(self):
        self.is_open = False


def slow_except(cases, *everyday):
    """Parameters for a test, of which only these run without `-m slow`."""
    return [
        pytest.param(
            *case if isinstance(case, tuple) else [case],
            marks=[] if case in everyday else [pytest.mark.slow],
        )
        for case in cases
    ]


def slow_or_benchmark(cases, *repeats):
    """Parameters for a slow test. CI leaves out the repeats, whose paths the others take too."""
    return [
        pytest.param(
            *case if isinstance(case, tuple) else [case],
            marks=pytest.mark.benchmark if case in repeats else pytest.mark.slow,
        )
        for case in cases
    ]


LONGEST = [pytest.mark.slow, pytest.mark.longest]

# tiny takes thousands of cycles even on a toy curve, so it has tests of its own.
EVERY_DESIGN = [(kind, name) for kind in WIDE_DESIGNS for name in WIDE_DESIGNS[kind]]
BALANCED_ONES = ("binary", "balanced"), ("prime", "balanced")
