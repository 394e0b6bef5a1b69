"""Batches: who shares one, when it starts, and that its jobs keep apart."""

from random import Random

import pytest

from ecc_core import Opcode, Status, get_curve
from ecc_core.compiler.batch import gathering_cycles
from ecc_core.designs.plan import Plan
from ecc_core.gateware.bus import register_map as rm
from ecc_core.gateware.bus.packets import AxiStream
from ecc_core.host.messages import data_members
from ecc_core.measure.cycles import MIXED, counted_intervals
from ecc_core.protocol.codes import Flag
from ecc_core.protocol.schema import Request
from ecc_core.sim.bench import BuiltinBench
from ecc_core.verify.harness import Harness
from ecc_core.verify.jobs import accepted_jobs, example
from ecc_core.verify.packets import PacketMaster
from ecc_core.verify.refusals import directed_trials
from support import ROOT, TOY_EDWARDS, TOY_FILE, TOY_K1_FILE, TOY_MONTGOMERY, harness_for

TOY = get_curve(TOY_FILE)
WIDE_PRIME, EDWARDS_24 = (ROOT / "tests" / f"{name}.toml" for name in ("wide_prime", "edwards_24"))
slow, verilator = pytest.mark.slow, pytest.mark.needs("verilator")


@pytest.fixture(scope="module")
def toy():
    return harness_for(TOY, {"design": "throughput", "operations": "double"})


def products(count, point=TOY.generator):
    return [Request(3 + k, *point) for k in range(count)]


def batch_sizes(harness, responses):
    """A response that follows the last by a step or more is the first of its batch."""
    sizes, step = [], harness.plan.program.context.step_cycles
    for response in responses:
        sizes += [0] * (response.cycles > 2 * step)
        sizes[-1] += 1
    return sizes


def test_a_batch_is_a_run_of_one_operation(toy):
    lanes, double = toy.plan.jobs_at_once, Request(0, *TOY.generator, op=Opcode.DOUBLE)
    responses = toy.stream([*products(lanes + 2), double, double, *products(1)])
    assert batch_sizes(toy, responses) == [lanes, 2, 2, 1]


def test_no_jobs_data_changes_an_answer_or_a_time(toy):
    good = products(toy.plan.jobs_at_once + 1)
    spoilt = [job._replace(k=0, y=job.y ^ i % 2) if i % 3 else job for i, job in enumerate(good)]
    first, second = map(toy.stream, (good, spoilt))
    assert {each.status for each in second} == {Status.POINT, Status.INFINITY, Status.NOT_ON_CURVE}
    assert [each.cycles for each in first] == [each.cycles for each in second]
    assert first[::3] == second[::3]


@pytest.mark.parametrize(("late", "together"), [(0, True), (2, False)])
def test_a_batch_waits_a_bounded_time_for_another_job(toy, late, together):
    first, second = products(2)
    toy.submit(first)
    for _ in range(late * gathering_cycles(toy.plan.program.context) or 20):
        toy.cycle()
    toy.submit(second)
    start = toy.now
    toy.run([])
    assert (toy.now - start < 1.2 * toy.plan.latencies["multiply"]) == together


def test_the_core_takes_two_batches_while_no_answer_is_taken(toy):
    for job in products(toy.plan.capacity):
        toy.submit(job, stalls=1)
    toy.run([], stalls=0.5)


@slow
@verilator
@pytest.mark.parametrize("cores", [1, 2])
def test_keys_and_clears_keep_their_place_among_the_batches(cores):
    settings = {"design": "throughput", "operations": "public_key,slots", "cores": cores}
    harness = harness_for(TOY, settings, "verilator")
    uses = [Request(op=Opcode.PUBLIC_KEY, slot=2), Request(9, op=Opcode.PUBLIC_KEY)] * 3
    load, clear = Request(5, op=Opcode.LOAD_KEY, slot=2), Request(op=Opcode.CLEAR)
    jobs = [load, *uses, clear, clear, *uses, load, *uses, clear, *products(3)]
    assert sum(each.status is Status.BAD_KEY for each in harness.stream(jobs)) == 3
    harness.run(jobs, stalls=0.5)


@slow
@verilator
@pytest.mark.parametrize(
    ("curve", "operations", "options"),
    [
        (WIDE_PRIME, "ecdh,ecdsa,recover", {"dsps": 3, "teeth": 5, "window": 3}),
        (TOY_K1_FILE, "ecdh,verify", {"window": 3}),
        (EDWARDS_24, "ecdh,sign,verify", {"window": 3}),
        (TOY_MONTGOMERY, "public_key,ecdh", {}),
    ],
    ids=["a = -3", "GLV", "edwards", "montgomery"],
)
def test_every_form_of_curve_runs_good_and_bad_jobs_in_batches(curve, operations, options):
    harness = Harness(Plan.of(curve, "throughput", operations=operations, **options), "verilator")
    plan = harness.plan
    jobs = [*accepted_jobs(plan, harness.rng), *harness.random_jobs(plan.jobs_at_once + 1)]
    harness.run_quickly(jobs)
    for trial in directed_trials(plan):
        harness.run_trial(trial)


@slow
@verilator
@pytest.mark.parametrize(
    "options", [{"design": "throughput"}, {"cores": 3}], ids=["batch", "cores"]
)
def test_a_vault_hashes_the_next_message_while_the_last_is_checked(options):
    harness = harness_for(TOY_EDWARDS, {"operations": "sign,verify,sealed", **options}, "verilator")
    plan, rng = harness.plan, Random(1)
    verify, sign, hashing = map(plan.operations.named, ("verify", "sign", "hash"))

    def requests(operation, size):
        return example(plan, operation, rng, rng.randbytes(size))

    short, long = requests(verify, 5), requests(verify, 70)
    assert [bool(job.flags & Flag.MORE) for job in long] == [True, False]
    alone = harness.put(short[0]).cycles
    responses = harness.stream((short + long) * 3)
    assert not any(each.status for each in responses)
    assert sum(each.cycles for each in responses) < 4 * alone

    broken = [long[1], long[0]._replace(length=100), long[1], short[0]._replace(x2=1)]
    mixed = [*long, *requests(hashing, 70), *broken, *requests(sign, 9), *short] * 2
    harness.stream(mixed)
    harness.run(mixed, stalls=0.7)


@pytest.mark.benchmark
@verilator
def test_p256_verifies_in_batches_on_karatsubas_multiplier():
    plan = Plan.of("P-256", "throughput", operations="ecdsa,sealed")
    named = map(plan.operations.named, ("sign", "verify", "sign_sealed"))
    counted = counted_intervals(plan, named, "verilator")
    assert counted["verify"] == pytest.approx(plan.interval(plan.latencies["verify"]), abs=1)
    assert counted["sign_sealed"] < 1.5 * counted["sign"] < counted[MIXED]


def test_no_packet_continues_a_message_that_may_have_lost_a_piece():
    plan = Plan.of(TOY, operations="hash")
    master = PacketMaster(BuiltinBench(AxiStream(plan)), plan)

    def piece(data, flags):
        return master.packet(Request(op=Opcode.HASH, flags=flags, **data_members(data)))

    first, last = piece(b"a" * 32, Flag.MORE), piece(b"c", Flag.CONTINUES)
    middle = piece(b"b" * 32, Flag.MORE | Flag.CONTINUES)
    too_wide = [*middle[:2], 1 << 31, *middle[3:]]

    def codes(*packets):
        for packet in packets:
            master.send(packet)
            yield rm.STATUS.layout.from_bits(master.receive()[0]).code

    assert list(codes(first, middle[:-1], last)) == [0, Status.UNSUPPORTED, Status.UNSUPPORTED]
    assert list(codes(first, too_wide, last)) == [0, rm.TOO_WIDE, Status.UNSUPPORTED]
    assert list(codes(first, middle, last)) == [0, 0, 0]
