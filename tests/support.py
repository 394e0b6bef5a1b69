"""Fields, curves and strategies that several test modules use."""

import random
from functools import cache
from itertools import count
from pathlib import Path

from hypothesis import strategies as st

from ecc_core import BinaryCurve, BinaryField, CurveError

ROOT = Path(__file__).parent.parent
TOY_FILE = ROOT / "examples" / "toy.toml"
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


def curve_with(field, a, b):
    """Any curve, without counting its points: the generator is its point of order two."""
    return BinaryCurve(field, a=a, b=b, generator=(0, field.square(b, -1)), order=2)


def point_near(curve, x, y_bit=0):
    """The first point whose x is at least this, going round the field."""
    xs = (i % (1 << curve.field.m) for i in count(x))
    return next(filter(None, (curve.decompress(x, y_bit if x else 0) for x in xs)))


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
