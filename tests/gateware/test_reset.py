"""A reset leaves nothing of a secret, and mends whatever has been flipped."""

import random

import pytest
from amaranth.hdl import ClockDomain, Fragment, Module

from ecc_core.designs.plan import Plan
from ecc_core.gateware.uart.buffer import ForgetfulBuffer
from ecc_core.protocol.codes import Flag
from ecc_core.schemes.catalogue import Opcode
from ecc_core.verify.gates import Copies
from ecc_core.verify.subject import SECRETS, Subject
from support import EVERY_DESIGN, TOY_FILES, simulate, slow_except

CORES = [
    (kind, name, harden)
    for kind, name in EVERY_DESIGN
    for harden in (False, True)
    if not harden or name in ("balanced", "fast")
]
# Prime `throughput` has a test of its own, with all of its memories.
CORES.remove(("prime", "throughput", False))


def run(copies, cycles):
    for _ in range(cycles):
        copies.tick()


@pytest.mark.parametrize(
    ("kind", "name", "harden"),
    slow_except(CORES, ("binary", "balanced", False), ("binary", "li", False)),
)
def test_after_a_reset_no_flip_flop_depends_on_the_job(kind, name, harden):
    """The copies differ only in their secrets. Each reset comes at another stage of the job."""
    operations = "sign,slots" if harden else ""
    plan = Plan.of(TOY_FILES[kind], name, operations=operations, harden=harden)
    program, rng, count = plan.program, random.Random(0), 16
    copies, everyone = Copies(Subject.of(plan).netlist, count), (1 << count) - 1
    secrets = {n: bits for n, bits in program.request_fields.items() if n in SECRETS}
    op = Opcode.SIGN if harden else Opcode.MULTIPLY
    run(copies, program.wipe.cycles + 16)
    for share in (0.02, 0.5, 0.95):
        values = {
            f"in_{n}": [rng.getrandbits(bits) for _ in range(count)] for n, bits in secrets.items()
        }
        copies.poke(in_valid=1, **values, **{"in_op": op} if harden else {})
        copies.tick()
        copies.poke(in_valid=0, **dict.fromkeys(values, 0))
        run(copies, round(share * program.entries[op].cycles))
        assert set(copies.state) - {0, everyone}
        copies.poke(rst=1)
        copies.tick()
        copies.poke(rst=0)
        run(copies, program.wipe.cycles + 16)
        assert set(copies.state) <= {0, everyone}


@pytest.mark.slow
def test_a_wipe_leaves_nothing_in_any_lane_or_queue():
    """One batch has used every unit, and the next is being gathered, as the reset comes."""
    plan = Plan.of(TOY_FILES["prime"], "throughput", operations="ecdh", window=2, dsps=3)
    assert {"points", "divstep", "scalar"} <= plan.program.units.keys()
    copies, rng, count = Copies(Subject.of(plan).netlist, 8), random.Random(0), 8
    wipe, numbers = plan.program.wiping_cycles + 16, ("in_k", "in_x", "in_y")
    run(copies, wipe)
    for _ in range(plan.capacity * 15):
        secrets = {name: [rng.getrandbits(7) for _ in range(count)] for name in numbers}
        copies.poke(in_valid=1, in_op=Opcode.ECDH, **secrets)
        copies.tick()
    copies.poke(in_valid=0, **dict.fromkeys(numbers, 0))
    run(copies, plan.latencies["ecdh"] - 2 * plan.capacity * 15)
    assert set(copies.state) - {0, (1 << count) - 1}
    copies.poke(rst=1)
    copies.tick()
    copies.poke(rst=0)
    run(copies, wipe)
    assert set(copies.state) <= {0, (1 << count) - 1}


@pytest.mark.parametrize(
    ("operations", "settings"),
    [
        ("public_key,slots", {}),
        pytest.param("public_key,slots", {"cores": 2}, marks=pytest.mark.slow),
        pytest.param("public_key,slots", {"design": "tiny"}, marks=pytest.mark.slow),
        pytest.param("sign_sealed", {}, marks=pytest.mark.slow),
    ],
)
def test_keys_are_wiped_while_the_reset_is_held(operations, settings):
    """The copies differ in a stored key, and in that of a job which the reset cuts short."""
    plan, count = Plan.of(TOY_FILES["binary"], operations=operations, **settings), 16
    copies, everyone = Copies(Subject.of(plan).netlist, count), (1 << count) - 1
    keys, wipe = list(range(3, 3 + count)), plan.program.wipe.cycles + 16 + 1500 * plan.hashes

    if plan.seals:
        copies.poke(in_flags=Flag.DETERMINISTIC)

    def put(op, slot):
        copies.poke(in_valid=1, in_op=op, in_slot=slot, in_k=keys, out_ready=1)
        for _ in range(2 * wipe):
            is_taken = copies.peek("in_ready", 0)
            copies.tick()
            if is_taken:
                break
        copies.poke(in_valid=0, in_k=0)
        run(copies, 60 + 2000 * (op == Opcode.SIGN_SEALED))

    put(Opcode.LOAD_SIGNING_KEY if plan.seals else Opcode.LOAD_KEY, 5)
    put(*(Opcode.SIGN_SEALED, 5) if plan.seals else (Opcode.PUBLIC_KEY, 0))
    assert set(copies.state) - {0, everyone}
    copies.poke(rst=1)
    run(copies, wipe)
    assert set(copies.state) <= {0, everyone}


@pytest.mark.slow
def test_a_held_reset_leaves_nothing_of_a_digest_whenever_it_begins():
    """Two copies, which differ in their message, are reset in each cycle. There are two hashes."""
    plan, cycles = Plan.of(TOY_FILES["prime"], "tiny", operations="hash,sha512"), 520
    copies, half = Copies(Subject.of(plan).netlist, 2 * cycles), (1 << cycles) - 1
    while not copies.peek("in_ready"):
        copies.tick()
    copies.poke(in_valid=1, in_op=Opcode.HASH, in_length=1, in_data=[1] * cycles + [2] * cycles)
    copies.tick()
    copies.poke(in_valid=0, in_data=0)
    for cycle in range(cycles):
        assert cycle < cycles - 1 or copies.peek("out_valid", cycle)
        held = (2 << cycle) - 1
        copies.poke_planes("rst", [held << cycles | held])
        copies.tick()
    run(copies, plan.program.wipe.cycles + 300)
    assert not any(bits & half != bits >> cycles for bits in copies.state)


@pytest.mark.parametrize("kind", TOY_FILES)
def test_no_flipped_bit_outlives_a_reset(kind):
    """Each copy has another flip-flop or bit of memory flipped."""
    plan = Plan.of(TOY_FILES[kind])
    netlist, (x, y) = Subject.of(plan).netlist, plan.curve.generator
    count = len(Copies(netlist, 1).flops)
    copies = Copies(netlist, count)
    run(copies, plan.program.wipe.cycles)
    for flop in range(count):
        copies.flip(flop, flop)
    copies.poke(rst=1)
    copies.tick()
    copies.poke(rst=0, in_valid=1, in_k=29, in_x=x, in_y=y)
    run(copies, plan.program.wipe.cycles + plan.program.cycles + 4)
    answers = {tuple(copies.peek(f"out_{n}", c) for n in ("valid", "x", "y")) for c in range(count)}
    assert answers == {(1, *plan.curve.multiply(29, (x, y)))}


def test_the_uarts_buffer_keeps_order_and_forgets_what_has_been_taken():
    buffer, rng, sent, taken = ForgetfulBuffer(8), random.Random(0), [], []
    fragment = Fragment.get(buffer, None)
    cells = fragment.find_subfragment("cells")._data

    async def testbench(ctx):
        for cycle in range(600):
            ctx.set(buffer.i.valid, cycle < 560 and rng.random() < (0.6 if cycle < 300 else 0.2))
            ctx.set(buffer.i.payload, byte := rng.randrange(1, 256))
            ctx.set(buffer.o.ready, cycle >= 560 or rng.random() < 0.5)
            if ctx.get(buffer.i.valid & buffer.i.ready):
                sent.append(byte)
            if ctx.get(buffer.o.valid & buffer.o.ready):
                taken.append(ctx.get(buffer.o.payload))
            await ctx.tick()
        assert (taken, len(sent) > 100) == (sent, True)
        assert not any(ctx.get(cells[i]) for i in range(8))

    simulate(fragment, testbench)


def test_the_uarts_buffer_forgets_while_its_reset_is_held():
    buffer, m = ForgetfulBuffer(8), Module()
    m.domains.sync = domain = ClockDomain()
    m.submodules.buffer = fragment = Fragment.get(buffer, None)
    cells = fragment.find_subfragment("cells")._data

    async def testbench(ctx):
        ctx.set(buffer.i.valid, 1)
        ctx.set(buffer.i.payload, 0x5A)
        await ctx.tick().repeat(6)
        ctx.set(buffer.i.valid, 0)
        assert any(ctx.get(cells[i]) for i in range(8))
        ctx.set(domain.rst, 1)
        for _ in range(10):
            await ctx.tick()
        assert not any(ctx.get(cells[i]) for i in range(8))

    simulate(m, testbench)
