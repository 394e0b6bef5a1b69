"""Runs inside the simulator: third-party AXI4-Stream models against the generated Verilog."""

import os
import random
from itertools import count

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, with_timeout
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource

from ecc_core import Status, get_curve

CURVE, rng = get_curve(os.environ["CURVE"]), random.Random(0)


def words(*numbers):
    return b"".join(number.to_bytes(4, "little") for number in numbers)


@cocotb.test()
async def packets_are_answered_in_order_whatever_either_side_waits(dut):
    Clock(dut.aclk, 10, "ns").start()
    clocking = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False}
    source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), **clocking)
    sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), **clocking)
    for model in (source, sink):
        model.set_pause_generator(rng.random() < 0.5 for _ in count())
        model.log.setLevel("WARNING")
    dut.aresetn.value = 0
    await ClockCycles(dut.aclk, 2)
    dut.aresetn.value = 1

    owed = []
    for k in range(1, 40):
        packet, is_short = words(0, k, *CURVE.generator), k % 17 == 0
        await source.send(packet[:-4] if is_short else packet)
        answer = (
            (Status.UNSUPPORTED, 0, 0) if is_short else (0, *CURVE.multiply(k, CURVE.generator))
        )
        owed.append(words(answer[0] << 8 | 2, *answer[1:]))
    for packet in owed:
        assert (await with_timeout(sink.recv(), 1, "ms")).tdata == packet
