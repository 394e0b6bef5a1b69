"""The pipelined parts of the control plane, at the edges of their timing."""

from dataclasses import replace

import pytest

from ecc_core import Opcode, get_curve
from ecc_core.designs.plan import Plan
from ecc_core.gateware import sequencer
from ecc_core.gateware.bus import register_map as rm
from ecc_core.gateware.bus.buses import Wishbone
from ecc_core.ir.functions import InRange, Parity
from ecc_core.protocol.schema import Request
from ecc_core.sim.bench import BuiltinBench
from ecc_core.units import tester
from ecc_core.verify.gates import Copies
from ecc_core.verify.netlist import ProofError
from ecc_core.verify.programs import prove_program
from ecc_core.verify.properties import groups
from ecc_core.verify.subject import SECRETS, Subject
from support import TOY_FILE, harness_for, simulate


@pytest.fixture
def block_ram(monkeypatch):
    monkeypatch.setattr(sequencer, "_MOST_IN_LOGIC", 0)


@pytest.mark.parametrize("curve", ["B-163", "P-256", "P-521"])
def test_a_range_check_is_right_whichever_bit_decides_it(curve):
    n = get_curve(curve).order
    width, mask = n.bit_length() + 1, n // 3
    dut = tester.Tester(width, n, [InRange(), Parity(mask)])
    values = [0, n - 1, n, n + 1, *(base ^ 1 << i for i in range(width) for base in (0, n))]

    async def testbench(ctx):
        for a in values:
            for mode, right in enumerate((0 < a < n, (a & mask).bit_count() % 2)):
                for port, value in ((dut.a, a), (dut.mode, mode), (dut.start, 1)):
                    ctx.set(port, value)
                await ctx.tick()
                ctx.set(dut.start, 0)
                await ctx.tick().repeat(2)
                assert ctx.get(dut.flag) == right

    simulate(dut, testbench)


@pytest.mark.usefixtures("block_ram")
@pytest.mark.parametrize("design", ["balanced", "throughput"])
def test_a_store_in_block_ram_starts_again_after_a_reset(design):
    harness = harness_for(TOY_FILE, {"design": design, "operations": "validate"})
    for cycles, job in enumerate(harness.random_jobs(3)):
        harness.submit(job)
        for _ in range(cycles):
            harness.cycle()
        harness.cycle(reset=True)
        harness.run([job], stalls=0.3)


@pytest.mark.slow
@pytest.mark.usefixtures("block_ram")
@pytest.mark.parametrize("target", ["generic", "ecp5"])
def test_an_engines_claims_follow_by_induction_alone(target):
    """A search would not end on a core of full size."""
    core = Subject.of(Plan.of(TOY_FILE, target=target, operations="ecdh,sign,slots"))
    for group in groups(core):
        graph, claims, lemmas, depth = group(core)
        assert graph.inductive(graph.all([*claims.values(), *lemmas]), depth)


def test_word_0_repeats_so_that_the_address_need_not_wait_for_the_handshake():
    assert Plan.of(TOY_FILE, operations="ecdh,ecdsa").program.words[0].cycles > 1


def test_a_status_that_reads_a_flag_too_early_is_found():
    program = Plan.of(TOY_FILE, operations="slots").program
    assert list(prove_program(program))
    with pytest.raises(ProofError, match="after the status has read it"):
        list(prove_program(replace(program, status_lead=program.status_lead + 1)))


def test_a_key_can_be_used_at_once_and_a_reset_in_any_cycle_of_its_load_forgets_it():
    harness = harness_for(TOY_FILE, {"operations": "public_key,slots"})
    load, use = Request(5, op=Opcode.LOAD_KEY, slot=15), Request(op=Opcode.PUBLIC_KEY, slot=15)
    harness.run([load, use])
    for cycles in range(5):
        harness.submit(load)
        for _ in range(cycles):
            harness.cycle()
        harness.cycle(reset=True)
        harness.run([use])


def test_the_operands_that_come_with_a_clear_leave_no_trace():
    plan = Plan.of(TOY_FILE, operations="sign,slots", harden=True)
    program, copies = plan.program, Copies(Subject.of(plan).netlist, 2)
    secrets = {
        f"in_{n}": [0, (1 << w) - 1] for n, w in program.request_fields.items() if n in SECRETS
    }
    for _ in range(program.wipe.cycles + 16):
        copies.tick()
    copies.poke(in_valid=1, in_op=Opcode.CLEAR, **secrets)
    copies.tick()
    copies.poke(in_valid=0, **dict.fromkeys(secrets, 0))
    for _ in range(program.wipe.cycles):
        copies.tick()
    assert copies.peek("out_valid", 0)
    assert set(copies.state) <= {0, 0b11}


def test_wishbone_answers_in_the_next_cycle_unless_the_master_has_given_up():
    bench = BuiltinBench(Wishbone(Plan.of(TOY_FILE)))
    bench.poke(wb_cyc=1, wb_stb=1, wb_adr=rm.COMMAND.address // 4)  # It may not be read.
    bench.run()
    bench.poke(wb_stb=0)
    assert not bench.peek("wb_err")
    bench.run()
    bench.poke(wb_stb=1, wb_adr=rm.ID.address // 4)
    answers = []
    for _ in range(2):
        answers.append((bench.peek("wb_ack"), bench.peek("wb_err")))
        reply = bench.peek("wb_dat_r")
        bench.run()
    assert (answers, reply) == ([(0, 0), (1, 0)], rm.IDENTIFICATION)
