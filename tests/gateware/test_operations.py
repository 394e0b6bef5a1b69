"""The operations on keys, on the simulated core, against the model."""

import random
import re
from copy import deepcopy
from dataclasses import replace
from itertools import product

import pytest

from ecc_core import (
    BinaryCurve,
    BinaryField,
    Core,
    DesignError,
    Opcode,
    PrimeCurve,
    PrimeField,
    Simulator,
    Status,
    get_curve,
)
from ecc_core.designs.catalogue import WIDE_DESIGNS
from ecc_core.designs.plan import Plan
from ecc_core.gateware.processor import Processor
from ecc_core.gateware.top import Top
from ecc_core.model.ecdsa import is_signature
from ecc_core.protocol.schema import Request
from ecc_core.sim.bench import BuiltinBench
from ecc_core.verify.gates import GateBench
from ecc_core.verify.harness import Harness
from ecc_core.verify.jobs import random_jobs
from ecc_core.verify.subject import Subject
from support import (
    EVERY_DESIGN,
    TOY_FILE,
    TOY_FILES,
    curve_with,
    harness_for,
    prime_curve_with,
    random_field,
    run_program,
    slow_except,
)


def binary(polynomial, b, generator, order, a=0):
    return BinaryCurve(BinaryField(polynomial), a=a, b=b, generator=generator, order=order)


def prime(p, a, b, generator, order):
    return PrimeCurve(PrimeField(p), a=a, b=b, generator=generator, order=order)


# Each takes another way through validation, the cofactor, the quadratic or the square root.
CURVES = {
    "cofactor 2": get_curve(TOY_FILE),
    "cofactor 4": binary(0x83, 3, (18, 42), 29),
    "cofactor 6": binary(0x83, 8, (81, 98), 23, a=1),
    "even m": binary(0x43, 32, (3, 51), 19),
    "order wider than p": prime(251, 1, 4, (237, 42), 271),
    "prime, cofactor 4": prime(113, 1, 4, (68, 108), 31),
    "prime, cofactor 3": prime(109, 0, 3, (101, 6), 43),
    "Montgomery": prime(107, 1, 4, (5, 54), 107),
}


@pytest.mark.parametrize(
    ("kind", "name"),
    slow_except(EVERY_DESIGN, ("binary", "balanced")),
)
def test_every_design_has_every_operation_right(kind, name):
    harness = harness_for(TOY_FILES[kind], {"design": name, "operations": "all"})
    harness.run_quickly(harness.random_jobs(2))
    quick = [job for job in harness.random_jobs(1) if job.op != Opcode.EMBED]
    harness.run(quick[: 1 + 20_000 // harness.latency // len(quick) * 4], stalls=0.3)


@pytest.mark.slow
@pytest.mark.needs("verilator")
@pytest.mark.parametrize("name", CURVES)
def test_every_point_is_validated_and_decompressed_and_many_jobs_are_right(name):
    curve = CURVES[name]
    harness = harness_for(curve, {"operations": "all"}, "verilator")
    harness.run_quickly(Request(0, *point, op=Opcode.VALIDATE) for point in curve.points())
    xs = product(range(1 << curve.field.m), (0, 1))
    harness.run_quickly(Request(0, *pair, op=Opcode.DECOMPRESS) for pair in xs)
    harness.run_quickly(harness.random_jobs(100))


def test_ecdsa_in_lockstep_with_a_multiplier_that_takes_several_cycles():
    harness = harness_for(TOY_FILE, {"design": "cheung", "digit": 3, "operations": "ecdsa"})
    harness.run_quickly(harness.random_jobs(3))


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "target"), [("binary", "ecp5"), ("prime", "xc7")])
def test_a_packed_core_has_them_right_too(kind, target):
    plan = Plan.of(TOY_FILES[kind], "balanced", target, "sign,slots", harden=target == "xc7")
    bench = GateBench(Subject.of(plan).netlist)
    Harness(plan, bench).run_quickly(random_jobs(plan, 2, random.Random(0)))


def test_data_is_embedded_and_extracted_on_any_curve():
    curve = curve_with(random_field(12), a=0x123, b=0x456)
    harness = harness_for(curve, {"operations": "embed,extract"})
    harness.run_quickly(Request(x=data, op=Opcode.EMBED) for data in (0, 1, 127, 128))
    harness.run_quickly(Request(x=x, op=Opcode.EXTRACT) for x in (0, 31, 32, 0xFFF, 0xA55))


@pytest.mark.slow
@pytest.mark.parametrize("p", [5, 7, 13, 17, 41])
def test_square_roots_for_any_power_of_two_in_p_minus_one(p):
    harness = harness_for(prime_curve_with(p, 1, 1), {"design": "fast", "operations": "decompress"})
    pairs = product(range(0, 1 << p.bit_length(), 1 + p // 16), (0, 1))
    harness.run_quickly(Request(0, *pair, op=Opcode.DECOMPRESS) for pair in pairs)


def test_a_core_pays_only_for_what_it_includes():
    def units(operations):
        return set(Plan.of("B-163", operations=operations).program.units)

    assert units("ecdh") - units("") == {"input_k", "tester"}
    assert units("sign") - units("ecdh") == {"input_x2", "input_y2", "divstep", "table"}
    fields = Core("B-163", operations="ecdh").request.p.shape().members
    assert list(fields) == ["k", "x", "y", "op", "infinity"]


@pytest.mark.parametrize(
    ("curve", "design", "operation", "reason"),
    [
        ("P-256", "balanced", "encrypt", "is for binary curves"),
        ("K-163", "hossain", "sign", "not for secret scalars"),
        (curve_with(random_field(9), 1, 1), "balanced", "ecdh", "not an odd prime"),
        (CURVES["order wider than p"], "jacobian", "verify", "too narrow"),
    ],
)
def test_an_operation_that_cannot_be_safe_is_refused(curve, design, operation, reason):
    with pytest.raises(DesignError, match=reason):
        Plan.of(curve, design, operations=operation)


def test_only_operations_that_validate_get_a_stored_key():
    curve = get_curve(TOY_FILE)
    harness = harness_for(curve, {"operations": "add,validate,public_key,ecdh,ecdsa,decrypt,slots"})
    g = curve.generator

    def status(op, slot, point=g, k=0):
        job = Request(k, *point, *g, op, slot=slot)._replace(
            **{"y2": 9} if op == Opcode.SIGN else {}
        )
        expected, *_ = deepcopy(harness.reference).answer(job)
        harness.run_quickly([job])
        return expected

    assert status(Opcode.LOAD_KEY, 3, k=5) == Status.POINT
    assert status(Opcode.LOAD_KEY, 4, k=curve.order) == Status.BAD_KEY
    assert status(Opcode.LOAD_KEY, 3, k=6) == Status.OCCUPIED  # The 5 stays.
    others = set(range(32)) - {Opcode.CLEAR, Opcode.ERASE_SLOT, Opcode.DESCRIBE_SLOT}
    usable = {op for op in others if status(op, 3) in range(3)}
    assert usable == {Opcode.PUBLIC_KEY, Opcode.ECDH, Opcode.DECRYPT}
    assert status(Opcode.ECDH, 3, curve.decompress(0, 0)) == Status.WRONG_ORDER
    assert status(Opcode.LOAD_SIGNING_KEY, 4, k=5) == Status.UNSUPPORTED
    harness.cycle(reset=True)
    assert status(Opcode.PUBLIC_KEY, 3) == Status.BAD_KEY


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        pytest.param(kind, name, marks=pytest.mark.benchmark)  # The binary one has the same lanes.
        if (kind, name) == ("prime", "throughput")
        else pytest.param(kind, name, marks=[pytest.mark.slow] * (name != "balanced"))
        for kind in WIDE_DESIGNS
        for name in WIDE_DESIGNS[kind]
        if name != "hossain"
    ],
)
def test_clearing_leaves_no_trace_in_any_signal_or_memory(kind, name, tmp_path):
    def final_state(seed, *, clear):
        path, rng = tmp_path / "wave.vcd", random.Random(seed)
        with Simulator(TOY_FILES[kind], name, operations="sign,slots", vcd=path) as core:
            core.load_key(rng.randrange(2, 16), key := rng.randrange(1, 71))
            core.sign(key, rng.randbytes(1), nonce=rng.randrange(2, 30))
            core.clear() if clear else core.load_key(1, 1)
        return {
            net: bits for bits, net in re.findall(r"^(b\d+ |[01])(\S+)$", path.read_text(), re.M)
        }

    assert final_state(1, clear=True) == final_state(2, clear=True)
    if name == "balanced" and kind == "binary":
        assert final_state(1, clear=False) != final_state(2, clear=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "curve", [binary(0x83, 1, (101, 89), 71, a=1), prime(43, 0, 7, (2, 12), 31)], ids=["tau", "GLV"]
)
def test_clearing_leaves_no_trace_in_the_tables_that_are_made_from_a_key(curve, tmp_path):
    def final_state(d):
        path = tmp_path / "wave.vcd"
        with Simulator(curve, operations="ecdh,slots", window=3, vcd=path) as core:
            core.ecdh(d, curve.multiply(d, curve.generator))
            core.clear()
        wave = path.read_text()
        assert "module points" in wave
        return {net: bits for bits, net in re.findall(r"^(b\d+ |[01])(\S+)$", wave, re.M)}

    assert final_state(5) == final_state(22)


@pytest.mark.slow
@pytest.mark.parametrize("kind", TOY_FILES)
def test_with_its_status_stuck_at_0_verify_gives_r_only_for_a_good_signature(kind):
    """So a flipped flag, which changes the status, does not make a verdict."""
    plan = Plan.of(TOY_FILES[kind], operations="verify")
    blind = replace(plan.program, checks=plan.program.checks[:1])
    bench, curve = BuiltinBench(Top(Processor(blind))), plan.curve
    public, verdicts = curve.multiply(9, curve.generator), set()
    good = next(
        rs for rs in product(range(1, 9), range(1, 70)) if is_signature(curve, public, 5, rs)
    )
    for r, s in (good, (good[0] + 1, good[1]), (good[0], good[1] + 1), (good[0], 0)):
        status, x, _, _ = run_program(bench, blind, Request(5, *public, r, s, Opcode.VERIFY))
        assert (status, x == r) == (Status.POINT, is_signature(curve, public, 5, (r, s)))
        verdicts.add(x == r)
    assert verdicts == {False, True}
    assert run_program(bench, blind, Request(5, 0, 0, *good, Opcode.VERIFY))[1] != good[0]
