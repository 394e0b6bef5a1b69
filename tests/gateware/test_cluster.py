"""Several cores behind one stream, one bus and one serial line."""

import random
import re
from contextlib import closing

import pytest

from c_driver import transfer
from ecc_core import Board, Core, DesignError, Opcode, Simulator, Status, get_curve
from ecc_core.board.virtual import simulated_line
from ecc_core.designs.plan import Plan
from ecc_core.gateware.bus import register_map as rm
from ecc_core.gateware.bus.buses import Wishbone
from ecc_core.measure.cycles import counted_interval
from ecc_core.protocol.schema import Request
from ecc_core.sim.simulator import open_bench
from ecc_core.verify.gates import GateBench
from ecc_core.verify.harness import Harness
from ecc_core.verify.jobs import random_job
from ecc_core.verify.reference import Reference
from ecc_core.verify.subject import Subject
from support import CURVE, TOY_FILE, TWO_WORDS_FILE, SimulatedPort, harness_for, slow_except

TOY = get_curve(TOY_FILE)
QUEUE = rm.COMMAND.layout.const({"queue": 1}).as_bits()


@pytest.mark.parametrize("cores", slow_except([2, 3, 8], 3))
def test_results_grow_with_the_cores(cores):
    one, several = (Plan.of(TOY, cores=n) for n in (1, cores))
    assert counted_interval(one) / counted_interval(several) >= 0.9 * cores
    assert several.interval(several.program.cycles) == -(-counted_interval(several) // 1)


@pytest.mark.parametrize(
    ("design", "operations", "cores"),
    slow_except(
        [("balanced", "validate,public_key,slots", 3), ("throughput", "validate", 2)],
        ("balanced", "validate,public_key,slots", 3),
    ),
)
def test_long_and_short_jobs_are_answered_in_order_with_one_key_store(design, operations, cores):
    harness = harness_for(TOY, {"design": design, "operations": operations, "cores": cores})
    for stalls in (0, 0.6):
        harness.run(harness.random_jobs(4), stalls=stalls)


@pytest.mark.slow
def test_a_key_serves_on_every_core_until_it_is_cleared_behind_their_jobs():
    harness = harness_for(TOY, {"operations": "public_key,slots", "cores": 3})
    uses = [Request(op=Opcode.PUBLIC_KEY, slot=2)] * 4
    load, clear = Request(5, op=Opcode.LOAD_KEY, slot=2), Request(op=Opcode.CLEAR)
    harness.run([load, *uses, clear, clear, *uses, load, *uses])
    harness.submit(uses[0])
    harness.cycle(reset=True)
    harness.run(uses)


@pytest.mark.slow
def test_the_ecp5s_copies_of_the_turn_follow_it_through_a_reset():
    subject = Subject.of(Plan.of(TWO_WORDS_FILE, target="ecp5", cores=2))
    assert "copy_of_giving_24" in subject.verilog
    harness = Harness(subject.plan, GateBench(subject.netlist))
    jobs = [(k, *subject.plan.curve.generator) for k in (5, 6, 7)]
    harness.run(jobs, stalls=0.5)
    harness.submit(jobs[0])  # The second processor has it.
    for _ in range(harness.latency + 2):
        harness.cycle(take=False)
    harness.cycle(take=False, reset=True)
    harness.run(jobs[:2])


@pytest.mark.slow
def test_clearing_leaves_no_trace_in_any_core(tmp_path):
    def final_state(seed):
        path, rng = tmp_path / "wave.vcd", random.Random(seed)
        with Simulator(TOY, operations="public_key,slots", cores=2, vcd=path) as core:
            slot = core.load_key(rng.randrange(1, 16), rng.randrange(1, 71))
            assert core.public_key(slot) == core.public_key(slot)
            core.clear()
        changes = re.findall(r"^(b\d+ |[01])(\S+)$", path.read_text(), re.M)
        return {net: bits for bits, net in changes}

    assert final_state(1) == final_state(2)


def test_the_count_of_cores_is_checked():
    assert Core(TOY, cores=2).latency == Core(TOY).latency
    for cores in (0, 17, 2.0):
        with pytest.raises(DesignError, match="cores"):
            Core(TOY, cores=cores)


class Bus:
    def __init__(self, plan, backend="builtin"):
        self.plan, self.bench = plan, open_bench(lambda: Wishbone(plan), backend)

    def status(self):
        return rm.STATUS.layout.from_bits(transfer(self.bench, "wb", rm.STATUS.address))

    def write(self, address, value):
        return transfer(self.bench, "wb", address, value) is not None

    def command(self, job, flags):
        for register in rm.OPERANDS[:3]:
            assert self.write(register.address, getattr(job, register.name))
        return self.write(rm.COMMAND.address, job.op | job.slot << 8 | job.infinity << 16 | flags)

    def answer(self):
        status = next(status for _ in range(100) if (status := self.status()).done)
        results = [transfer(self.bench, "wb", register.address) for register in rm.RESULTS[:2]]
        assert self.write(rm.STATUS.address, 0b10)
        return status.code, *results


def test_a_bus_queues_commands_and_keeps_a_refusal_in_its_place():
    bus = Bus(Plan.of(TOY, "compact", digit=1, cores=3))
    jobs = [Request(k, *TOY.generator) for k in (5, 6, 1 << 20, 7)]
    right = [(0, *TOY.multiply(job.k, TOY.generator)) for job in jobs]
    assert bus.status().extra_cores == 2
    assert all(bus.command(job, QUEUE) for job in jobs[:3])
    assert not bus.status().busy  # Too wide a number takes its turn like any other.
    assert [bus.answer() for _ in range(2)] == right[:2]
    assert bus.command(jobs[3], QUEUE)
    assert [bus.answer() for _ in range(2)] == [(rm.TOO_WIDE, 0, 0), right[3]]

    # This core has no use for a slot, so the bus refuses such a command itself.
    assert all(bus.command(job, QUEUE) for job in (jobs[0], jobs[1]._replace(slot=1)))
    assert bus.status().busy  # The refusal waits.
    assert bus.answer() == right[0]
    assert bus.command(jobs[3], QUEUE)
    bus.bench.run(bus.plan.program.cycles)  # Its result is now waiting behind the refusal.
    assert [bus.answer() for _ in range(2)] == [(Status.UNSUPPORTED, 0, 0), right[3]]

    # A command that does not queue drops what is left of those that did.
    assert all(map(bus.command, (jobs[0], jobs[1], jobs[3]), (QUEUE, QUEUE, 0)))
    assert bus.answer() == right[3]
    bus.bench.run(bus.plan.program.cycles)
    assert (bus.status().busy, bus.status().done) == (0, 0)


def test_a_single_core_does_not_queue():
    bus = Bus(Plan.of(TOY))
    assert (bus.status().extra_cores, bus.write(rm.COMMAND.address, QUEUE)) == (0, False)


@pytest.mark.slow
@pytest.mark.needs("verilator")
def test_any_mix_of_commands_on_a_bus():
    plan, rng = Plan.of(TOY, operations="validate,ecdh,slots", cores=3), random.Random(0)
    bus, reference, owed = Bus(plan, "verilator"), Reference(TOY, plan.operations), []
    with closing(bus.bench):
        for _ in range(1500):
            bus.bench.run(rng.choice([0, 0, 1, 2, 3, 40]))
            if owed and rng.random() < 0.4:
                assert bus.answer() == owed.pop(0)
            elif not bus.status().busy:
                job, queues = (
                    random_job(plan, rng.choice(plan.operations.public), rng),
                    rng.random() < 0.8,
                )
                too_wide = job.op != Opcode.CLEAR and rng.random() < 0.1
                assert bus.command(job._replace(k=job.k | too_wide << 20), QUEUE * queues)
                answer = (rm.TOO_WIDE, 0, 0) if too_wide else reference.answer(job)
                owed = [*owed, answer] if queues else [answer]


@pytest.mark.slow
@pytest.mark.needs("verilator")
def test_the_serial_line_keeps_the_cores_busy():
    """The jobs are long, or the line would be the limit."""
    curve, times = CURVE, {}
    jobs = [(k, curve.generator) for k in range(1, 25)]
    for cores in (1, 3):
        plan = Plan.of(curve, "compact", digit=1, cores=cores)
        line = simulated_line(plan, "verilator")
        with closing(line.bench), Board(SimulatedPort(line)) as board:
            start, results = line._now, list(board.multiply_many(jobs))
            times[cores] = line._now - start
        assert [result.point for result in results] == [curve.multiply(*job) for job in jobs]
        assert {result.cycles for result in results} == {plan.program.cycles}
    assert times[1] / times[3] >= 0.9 * 3
