"""The combs, buckets, windows, GLV and the tau-adic method on simulated hardware, with no refusals.

The operations refuse a scalar that is not from 1 to n - 1. Here a routine is the method alone, so
that its answer shows for every scalar that fits the port.
"""

from contextlib import closing
from itertools import product

import pytest

from ecc_core import BinaryCurve, BinaryField, Opcode, PrimeCurve, PrimeField, Status, get_curve
from ecc_core.algorithms.forms.binary import BinaryForm
from ecc_core.algorithms.forms.prime import PrimeForm
from ecc_core.algorithms.group import Group
from ecc_core.algorithms.methods.block_comb import BlockComb, _may_meet
from ecc_core.algorithms.methods.buckets import Buckets
from ecc_core.algorithms.methods.comb import Comb
from ecc_core.algorithms.methods.glv import Glv
from ecc_core.algorithms.methods.tau import TauAdic
from ecc_core.algorithms.methods.windows import GlvWindows, Windows
from ecc_core.designs.compiling import compile_routines
from ecc_core.designs.plan import Plan
from ecc_core.gateware.batch.processor import BatchProcessor
from ecc_core.gateware.processor import Processor
from ecc_core.gateware.top import Top
from ecc_core.ir.routine import Routine, StatusRule
from ecc_core.model.endomorphism import endomorphism
from ecc_core.model.frobenius import tau_eigenvalue
from ecc_core.protocol.schema import Request
from ecc_core.sim.requests import stream_requests
from ecc_core.sim.simulator import open_bench
from support import TOY_FILES, TOY_K1_FILE, plan_for, run_program

OF_KEY, OF_GENERATOR = Opcode.MULTIPLY, Opcode.PUBLIC_KEY


def binary(polynomial, a, b, generator, order):
    return BinaryCurve(BinaryField(polynomial), a=a, b=b, generator=generator, order=order)


def prime(p, a, b, generator, order):
    return PrimeCurve(PrimeField(p), a=a, b=b, generator=generator, order=order)


# Each with the method that it has for a key.
TOYS = {
    "prime order": (prime(47, -3, 15, (2, 8), 41), Buckets),
    "cofactor 2": (prime(47, -3, 17, (34, 16), 19), Buckets),
    "cofactor 4": (prime(47, -3, 3, (34, 30), 13), Buckets),
    "GLV": (prime(43, 0, 7, (2, 12), 31), Glv),
    "GLV, n above p": (prime(67, 0, 2, (2, 12), 73), Glv),
    "GLV, cofactor 3": (prime(67, 0, 4, (57, 3), 19), Glv),
    "GLV, cofactor 4": (prime(43, 0, 2, (24, 25), 13), Glv),
    "Koblitz, cofactor 2": (binary(0x83, 1, 1, (101, 89), 71), TauAdic),
    "Koblitz, cofactor 4": (binary(0x211, 0, 1, (173, 175), 127), TauAdic),
    "Koblitz, cofactor 14": (binary(0x211, 1, 1, (434, 15), 37), TauAdic),
    "binary, cofactor 2": (binary(0x25, 1, 3, (28, 2), 19), None),
    "binary, cofactor 4": (binary(0x25, 0, 3, (31, 30), 7), None),
    "binary, any a": (binary(0x43, 0x20, 3, (59, 19), 37), None),
}
IN_CI = {("cofactor 2", 2), ("GLV", 3), ("Koblitz, cofactor 2", 4), ("binary, any a", 3)}


def methods_alone(curve, backend, **options):
    """The program, and a bench that runs it."""
    plan = Plan.of(curve, operations="public_key,ecdh", **options)
    context, design, routines = plan.program.context, plan.design, []
    for opcode in (OF_KEY, OF_GENERATOR):
        kind = BinaryForm if curve.field.kind == "binary" else PrimeForm
        form = kind(curve, design.formulas, randomised=design.harden)
        group = Group(form, design.methods_for(opcode.label), context.hardening)
        point = group.input() if opcode is OF_KEY else group.generator
        (x, y), infinite = group.subgroup_product(form.tracer.integer_input("k"), point)
        rules = *group.scalar_checks, StatusRule(Status.INFINITY, (infinite,)), *group.point_checks
        inputs = tuple(plan.program.inputs)
        routines.append(Routine(inputs, {"x": x, "y": y}, rules, (opcode,)))
    program = compile_routines(routines, design, context)
    kind = BatchProcessor if design.is_batched else Processor
    return program, closing(open_bench(lambda: Top(kind(program)), backend))


def check(curve, program, bench, scalars, keys, entropy=0):
    """``keys`` are points to multiply beside the generator."""
    for op, point in ((OF_GENERATOR, curve.generator), *((OF_KEY, key) for key in keys)):
        for k in scalars:
            right = curve.multiply(k, point)
            answer = (Status.POINT, *right) if right else (Status.INFINITY, 0, 0)
            response = run_program(bench, program, Request(k, *point, op=op, entropy=entropy))
            assert response == (*answer, program.entries[op].cycles), (op, k, point)


def chosen(curve, window, **options):
    plan = Plan.of(curve, operations="ecdh", window=window, **options)
    bits = (plan.program.context.hardening or curve).scalar_bits
    methods = plan.design.methods_for(Opcode.ECDH).for_public_key
    return next((type(method) for method in methods if method.suits(curve, bits)), None)


@pytest.mark.needs("verilator")
@pytest.mark.parametrize(
    ("name", "size"),
    [
        pytest.param(*case, marks=pytest.mark.slow if case in IN_CI else pytest.mark.benchmark)
        for case in product(TOYS, (2, 3, 4))
    ],
)
def test_every_scalar_and_every_point_of_the_subgroup(name, size):
    curve, method = TOYS[name]
    # On so small a curve, an entry of the larger tables may be infinity.
    assert chosen(curve, size) in (method, None if method is TauAdic and size > 2 else method)
    program, opened = methods_alone(curve, "verilator", teeth=size, window=size)
    keys = [curve.multiply(i, curve.generator) for i in range(1, curve.order)]
    with opened as bench:
        check(curve, program, bench, range(1 << curve.scalar_bits), keys)


@pytest.mark.needs("verilator")
@pytest.mark.parametrize(
    ("curve", "window", "method"),
    [
        pytest.param(prime(251, -3, 26, (2, 84), 223), 2, Windows, marks=pytest.mark.slow),
        pytest.param(prime(757, 0, 2, (1, 243), 787), 2, GlvWindows, marks=pytest.mark.slow),
        pytest.param(prime(241, 5, 3, (0, 56), 257), 3, Windows, marks=pytest.mark.benchmark),
        pytest.param(get_curve(TOY_K1_FILE), 3, GlvWindows, marks=pytest.mark.benchmark),
    ],
    ids=["a = -3", "GLV", "n above p", "GLV, and a comb of blocks"],
)
def test_every_scalar_in_batches_with_sums_that_are_not_complete(curve, window, method):
    """Every key is a generator, so one will do."""
    assert chosen(curve, window, design="throughput") is method
    program, opened = methods_alone(curve, "verilator", design="throughput", teeth=4, window=window)
    points = {OF_GENERATOR: curve.generator, OF_KEY: curve.multiply(2, curve.generator)}
    jobs = [
        Request(k, *p, op=op) for op, p in points.items() for k in range(1 << curve.scalar_bits)
    ]
    with opened as bench:
        for job, response in zip(
            jobs, stream_requests(bench, plan_for(program), jobs), strict=True
        ):
            right = curve.multiply(job.k, points[job.op])
            assert response[:3] == ((Status.POINT, *right) if right else (Status.INFINITY, 0, 0))


@pytest.mark.slow
@pytest.mark.needs("verilator")
def test_the_scalars_whose_last_sum_collides_in_a_comb_of_blocks():
    """The operands are equal if k would be 0 or n with the last column's digits negated."""
    curve = get_curve(TOY_K1_FILE)
    n, tables = curve.order, BlockComb(4).tables(curve, curve.scalar_bits)
    last_column = sum(1 << i for rows in tables.rows for i in rows)
    everything = range(1 << curve.scalar_bits)
    equal = [k for k in everything if (k - (2 * (k & last_column) - last_column)) % n == 0]
    program, opened = methods_alone(curve, "verilator", teeth=4, window=0)
    with opened as bench:
        check(curve, program, bench, [0, n, *equal, *everything[::101]], [])
    assert equal


def test_a_meeting_is_found_exactly_if_some_scalar_has_one():
    def value(mask, k):
        return 2 * (k & mask) - mask

    bits, found = 7, set()
    masks = [(0b0101_0010, 0b0010_0100), (0b1_0000_1001, 0b0_1100_0010), (0b1, 0b11_0000_0100)]
    for (first, second), constant, n in product(masks, (0, 511), (61, 67, 97, 101, 127)):
        sums = (
            constant + value(first, k) + sign * value(second, k)
            for k, sign in product(range(1 << bits), (1, -1))
        )
        meets = any(total % n == 0 for total in sums)
        assert _may_meet(constant, first, second, n, bits) == meets
        found.add(meets)
    assert found == {False, True}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["GLV, cofactor 4", "Koblitz, cofactor 2"])
def test_the_edges_of_the_scalar(name):
    curve, method = TOYS[name]
    assert chosen(curve, 2) is method
    program, opened = methods_alone(curve, "builtin", teeth=3, window=2)
    with opened as bench:
        scalars = 0, curve.order - 1, (1 << curve.scalar_bits) - 1
        check(curve, program, bench, scalars, [curve.multiply(2, curve.generator)])


@pytest.mark.slow
@pytest.mark.needs("verilator")
def test_every_blinding_of_every_scalar():
    """A blinded scalar is longer than n, so sums collide in every step, and not just the last."""
    curve, _ = TOYS["prime order"]
    program, opened = methods_alone(curve, "verilator", teeth=3, window=2, harden=True)
    hardening, scalars = program.context.hardening, range(1 << curve.scalar_bits)
    with opened as bench:
        for r in range(1 << hardening.blinding_bits):
            entropy = r << hardening.scale_bits | 3 * r
            check(curve, program, bench, scalars, [curve.generator], entropy)


@pytest.mark.needs("verilator")
@pytest.mark.parametrize(
    "name",
    [
        pytest.param("sect163k1", marks=pytest.mark.slow),
        *(
            pytest.param(name, marks=pytest.mark.benchmark)
            for name in ("B-163", "K-233", "P-256", "secp256k1")
        ),
    ],
)
def test_the_scalars_whose_sums_collide_at_full_size(name):
    """The last sum of each method is of opposite points for 0 and n. It is of equal ones for a
    scalar that would be 0 or n if its last digit were negated."""
    curve = get_curve(name)
    n, bits = curve.order, curve.scalar_bits
    table = Comb(9).table(curve, bits)
    last_column = sum(1 << tooth * table.spacing for tooth in range(table.teeth))
    scalars = [0, 1, 2, n - 1, n, n + 1, (1 << bits) - 1, last_column, n ^ last_column]
    for k in scalars[-2:]:
        signs = (2 * (k >> i & 1) - 1 << i for i in range(0, bits, table.spacing))
        assert (k - sum(signs)) % n == 0  # The last entry is half of kG.
    if tau := tau_eigenvalue(curve):
        digits = product((1, -1), repeat=4)
        scalars += [2 * sum(sign * tau**i for i, sign in enumerate(d)) % n for d in digits]
    if found := endomorphism(curve):  # The two halves meet in a bucket.
        scalars += [(i + j * found.eigenvalue) % n for i, j in product((-1, 0, 1), (-1, 1))]
    program, opened = methods_alone(curve, "verilator", window=4)
    with opened as bench:
        check(curve, program, bench, scalars, [curve.multiply(7, curve.generator)])


@pytest.mark.parametrize(
    ("curve", "options", "method"),
    [
        ("P-256", {}, Buckets),
        ("secp256k1", {}, Glv),
        ("secp256k1", {"harden": True}, Buckets),
        ("brainpoolP256r1", {"design": "throughput"}, Windows),
        ("secp256k1", {"design": "throughput"}, GlvWindows),
        ("K-233", {}, TauAdic),
        ("K-233", {"harden": True}, None),
        ("B-163", {}, None),
    ],
)
def test_a_curve_gets_the_quickest_method_that_suits_it(curve, options, method):
    assert chosen(get_curve(curve), None, **options) is method


def test_a_comb_loses_teeth_if_an_entry_would_be_infinity():
    curve, _ = TOYS["binary, cofactor 4"]  # With 2 teeth, 3 bits apart, an entry is 7 G / 2.
    assert (curve.order, Comb(2).suits(curve, 5)) == (7, False)
    assert "table" not in Plan.of(curve, operations="public_key").program.units
    # Of order 71, with 3 teeth: 64 + 8 - 1.
    assert Comb(3).table(get_curve(TOY_FILES["binary"]), 7)[:2] == (2, 4)
