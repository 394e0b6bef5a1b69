import random

import pytest
from amaranth import Module
from amaranth.lib import fifo, wiring
from amaranth.lib.wiring import In, Out
from hypothesis import given
from hypothesis import strategies as st

from ecc_core.board.line import SerialLine
from ecc_core.gateware.uart.serial import MIN_CYCLES_PER_BIT, Receiver, Transmitter
from ecc_core.sim.bench import BuiltinBench


class Echo(wiring.Component):
    rx: In(1, init=1)
    tx: Out(1, init=1)

    def __init__(self, cycles_per_bit):
        self.cycles_per_bit = cycles_per_bit
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        m.submodules.receiver = receiver = Receiver(self.cycles_per_bit)
        m.submodules.queue = queue = fifo.SyncFIFO(width=8, depth=8)
        m.submodules.transmitter = transmitter = Transmitter(self.cycles_per_bit)
        wiring.connect(m, receiver.o, queue.w_stream)
        wiring.connect(m, queue.r_stream, transmitter.i)
        m.d.comb += [receiver.rx.eq(self.rx), self.tx.eq(transmitter.tx)]
        return m


def echoed(line):
    received = b""
    while not line.idle:
        received += line.step()
    return received


@pytest.mark.slow
@pytest.mark.parametrize("error", [-0.02, 0.02])
@pytest.mark.parametrize(
    ("cycles_per_bit", "count"),
    [
        (MIN_CYCLES_PER_BIT, 60),
        (25e6 / 3e6, 60),
        (8.9, 60),
        (100e6 / 3e6, 20),
        (100e6 / 115_200, 0),
    ],
)
def test_bytes_back_to_back_survive_a_clock_error(cycles_per_bit, count, error):
    line = SerialLine(BuiltinBench(Echo(cycles_per_bit)), cycles_per_bit * (1 + error))
    data = b"\x55\x00\x80" + random.Random(0).randbytes(count)
    line.write(data)
    assert echoed(line) == data


@given(st.floats(MIN_CYCLES_PER_BIT, 40), st.floats(-0.02, 0.02))
def test_any_ratio_of_clock_to_baud_rate(cycles_per_bit, error):
    line = SerialLine(BuiltinBench(Echo(cycles_per_bit)), cycles_per_bit * (1 + error))
    line.write(b"\x55\x7f\x00")
    assert echoed(line) == b"\x55\x7f\x00"


def test_a_break_or_a_glitch_gives_no_byte():
    line = SerialLine(BuiltinBench(Echo(16)), 16)
    for level, bits in ((0, 0.2), (1, 12), (0, 35), (1, 1)):
        line.hold(level, bits)
    line.write(b"ok")
    assert echoed(line) == b"ok"
