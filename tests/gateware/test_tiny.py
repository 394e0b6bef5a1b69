"""The word-serial design, at its ports and behind a bus."""

import re
from contextlib import closing
from random import Random

import pytest

from c_driver import transfer
from ecc_core import Opcode, Status
from ecc_core.designs.plan import Plan
from ecc_core.flow.verilog import top_module
from ecc_core.gateware.bus import register_map as rm
from ecc_core.gateware.bus.buses import Wishbone
from ecc_core.protocol.codes import Flag
from ecc_core.protocol.schema import Request
from ecc_core.sim.requests import run_request
from ecc_core.sim.simulator import open_bench, open_core
from ecc_core.verify.gates import Copies
from ecc_core.verify.harness import Harness
from ecc_core.verify.jobs import accepted_jobs, edge_jobs, random_jobs
from ecc_core.verify.subject import Subject
from support import TOY_FILE, TOY_FILES, TWO_WORDS_FILE, harness_for

on_verilator = pytest.mark.needs("verilator")
slow = pytest.mark.slow


@pytest.mark.parametrize("kind", TOY_FILES)
def test_it_multiplies_in_the_built_in_simulator(kind):
    harness = harness_for(TOY_FILES[kind], {"design": "tiny"})
    harness.run_quickly(edge_jobs(harness.plan)[:1])


@slow
@on_verilator
@pytest.mark.parametrize("kind", TOY_FILES)
def test_every_operation_and_every_scalar_on_a_toy_curve(kind):
    harness = harness_for(TOY_FILES[kind], {"design": "tiny", "operations": "all"}, "verilator")
    curve, rng = harness.plan.curve, Random(0)
    scalars = range(1 << curve.scalar_bits)
    harness.run_quickly(Request(k, op=Opcode.PUBLIC_KEY) for k in scalars)
    harness.run_quickly(Request(k, *rng.choice(list(curve.points()))) for k in scalars)
    harness.run_quickly(harness.random_jobs(25))
    harness.run(harness.random_jobs(1)[:2], stalls=0.3)


@slow
@on_verilator
@pytest.mark.parametrize(
    ("curve", "bus"),
    [
        ("P-256", "wishbone"),  # Its modulus fills its words.
        ("B-163", "apb"),
        (TWO_WORDS_FILE, "axi-lite"),
        pytest.param("secp256k1", "wishbone", marks=pytest.mark.benchmark),
        pytest.param("brainpoolP256r1", None, marks=pytest.mark.benchmark),
        pytest.param("P-521", "wishbone", marks=pytest.mark.benchmark),
        pytest.param("K-233", None, marks=pytest.mark.benchmark),
    ],
    ids=str,
)
def test_numbers_of_several_words(curve, bus):
    plan = Plan.of(curve, "tiny", operations="decompress,ecdh,ecdsa,add")
    jobs = [*edge_jobs(plan), *accepted_jobs(plan, Random(0)), *random_jobs(plan, 1, Random(1))]
    with closing(open_bench(lambda: top_module(plan, bus), "verilator")) as bench:
        Harness(plan, bench, bus).run_quickly(jobs)


def test_a_hash_does_without_the_processor_and_leaves_no_earlier_result():
    plan = Plan.of(TOY_FILES["prime"], "tiny", operations="double,hash")
    with closing(open_core(plan, "builtin")) as bench:
        piece = Request(0, op=Opcode.HASH, data=5, length=32, flags=Flag.MORE)
        doubling = Request(0, *plan.curve.generator, op=Opcode.DOUBLE)
        _, doubled, hashed = (run_request(bench, plan, each) for each in (piece, doubling, piece))
    assert (doubled.status, doubled.x != 0) == (Status.POINT, True)
    assert (hashed.status, hashed.x, hashed.y) == (Status.POINT, 0, 0)
    assert hashed.cycles - plan.passage.cycles < 4 * piece.length


@slow
def test_no_upset_in_a_walk_over_the_rows_cuts_a_result_or_shows_it_to_the_next_caller():
    plan = Plan.of(TOY_FILES["prime"], "tiny", operations="double,hash", harden=True)
    netlist, (x, y) = Subject.of(plan).netlist, plan.curve.generator

    def flips_of(pattern, cycles):
        names = (name for name in netlist.wires if re.search(pattern, name))
        return [(net, cycle) for name in names for net in netlist[name] for cycle in cycles]

    copies = Copies(netlist, 500)  # Copy 0 has no upset, and each flip gets one of the others.

    def answers(flips, **request):
        while not copies.peek("in_ready"):
            copies.tick()
        copies.poke(in_valid=1, out_ready=0, **request)
        copies.tick()
        copies.poke(in_valid=0, **dict.fromkeys(request, 0))
        for cycle in range(plan.about(plan.operations.named("double")) + 100):
            for copy, (net, when) in enumerate(flips, start=1):
                if when == cycle:
                    copies.flip(copies.flops.index(net), copy)
            copies.tick()
        ports = "out_valid", "out_status", "out_x", "out_y"
        found = {tuple(copies.peek(port, n) for port in ports) for n in range(1 + len(flips))}
        copies.poke(out_ready=1)
        copies.tick()
        return {each[1:] for each in found if each[0]}

    flips, fault = flips_of(r"\breading_at$", [100]), (Status.FAULT, 0, 0)
    twice = Status.POINT, *plan.curve.add((x, y), (x, y))
    assert answers(flips, in_op=Opcode.DOUBLE, in_x=x, in_y=y) == {twice, fault}
    flips = flips_of(r"\bbefore_(at|active)$", range(45))
    assert answers(flips, in_op=Opcode.HASH) == {(Status.POINT, 0, 0), fault}
    # A flip of the vault's `starts` sets the processor off in the middle of a script.
    flips = flips_of(r"\bvault\.starts$", [100])
    assert answers(flips, in_op=Opcode.HASH) == {(Status.POINT, 0, 0), fault}


def test_the_register_maps_rules_hold_though_its_numbers_are_in_ram():
    plan = Plan.of(TOY_FILE, "tiny", operations="double")
    bench, (x, y) = open_bench(lambda: Wishbone(plan), "builtin"), plan.curve.generator
    at = {register.name: register.address for register in rm.REGISTERS}

    def access(name, value=None, offset=0):
        return transfer(bench, "wb", at[name] + offset, value)

    def status():
        return rm.STATUS.layout.from_bits(access("status"))

    def run(command, **operands):
        assert all(access(name, value) == 0 for name, value in operands.items())
        access("command", command)
        while not (now := status()).done:
            assert now.busy
        return now.code, access("out_x"), access("out_y")

    assert (status().busy, access("x", x)) == (1, None)  # It is wiping its RAM.
    bench.run(plan.program.wipe.cycles)
    twice = (Status.POINT, *plan.curve.add((x, y), (x, y)))
    assert run(Opcode.DOUBLE, x=x, y=y) == (Status.FAULT, 0, 0)  # That write was lost.
    assert run(Opcode.DOUBLE, x=x, y=y) == twice
    assert [access("x"), access("out_x", 1), access("x", 1, 4), access("x2", 1)] == [None] * 4
    assert run(Opcode.DOUBLE, y=y) == (Status.NOT_ON_CURVE, 0, 0)  # x was zeroed.
    for refused, operands, code in (
        (Opcode.DOUBLE, {"k": 1 << 31}, rm.TOO_WIDE),
        (Opcode.DOUBLE, {"k": 1 << plan.curve.scalar_bits}, rm.TOO_WIDE),
        (Opcode.SIGN, {}, Status.UNSUPPORTED),
        (Opcode.DOUBLE | 1 << 8, {}, Status.UNSUPPORTED),
    ):
        assert run(refused, x=x, y=y, **operands) == (code, 0, 0)
        assert run(Opcode.DOUBLE, y=y)[0] == Status.NOT_ON_CURVE
    access("x", 1 << 31)
    assert run(Opcode.DOUBLE, x=x, y=y) == twice  # What was too wide has been written over.
    access("status", 2)
    assert (access("out_x"), status().done) == (0, 0)
    access("command", Opcode.MULTIPLY)
    assert (access("k", 1), access("out_x")) == (None, 0)


@slow
@pytest.mark.parametrize("kind", TOY_FILES)
def test_after_a_reset_no_flip_flop_or_word_depends_on_the_job(kind):
    plan, rng = Plan.of(TOY_FILES[kind], "tiny", operations="sign"), Random(0)
    copies, wipe = Copies(Subject.of(plan).netlist, 8), plan.program.wipe.cycles + 16
    operands = {f"in_{name}": [rng.getrandbits(6) for _ in range(8)] for name in ("k", "x2", "y2")}
    for cycles, inputs in (
        (wipe, {}),
        (1, {"in_valid": 1, "in_op": Opcode.SIGN, **operands}),
        (900, {"in_valid": 0, **dict.fromkeys(operands, 0)}),
        (1, {"rst": 1}),
        (wipe, {"rst": 0}),
    ):
        copies.poke(**inputs)
        for _ in range(cycles):
            copies.tick()
        if cycles == 900:
            assert set(copies.state) - {0, 255}
    assert set(copies.state) <= {0, 255}
