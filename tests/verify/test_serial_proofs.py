"""Each proof of a word-serial core holds, and fails on a planted fault."""

from dataclasses import replace

import pytest

from ecc_core.designs.plan import Plan
from ecc_core.ir.script import Move, Source
from ecc_core.ir.serial import Op
from ecc_core.verify import flow
from ecc_core.verify.evidence import Standing, examine
from ecc_core.verify.netlist import ProofError
from ecc_core.verify.properties import prove_properties
from ecc_core.verify.scripts import prove_script
from ecc_core.verify.serial import properties
from ecc_core.verify.serial.miniature import check_miniature, miniature_netlist
from ecc_core.verify.serial.programs import prove_code
from support import TOY_EDWARDS, TOY_FILE, TOY_FILES
from verify.planting import AND, OR, XOR, planted, spliced, subject

PRIME = TOY_FILES["prime"]
slow = pytest.mark.slow


def loader():
    return subject(
        PRIME, "wishbone", design="tiny", operations="public_key,ecdh,slots", any_curve=64
    )


@pytest.mark.parametrize(
    ("curves", "operations", "options"),
    [
        (TOY_FILE, "all", {}),
        ([PRIME, TOY_EDWARDS], "all,sealed", {"harden": True}),
        pytest.param(PRIME, "all", {"any_curve": 64, "harden": True}, marks=slow),
        pytest.param("P-256", "ecdh,ecdsa", {"word": 64}, marks=slow),
    ],
    ids=str,
)
def test_the_instructions_compute_the_formulas(curves, operations, options):
    plan = Plan.of(curves, "tiny", operations=operations, **options)
    assert len(list(prove_code(plan))) == len(plan.per_curve) + 1


def with_code(plan, **changes):
    changed = replace(plan)
    vars(changed)["_serial"] = replace(plan.code, **changes), plan._serial[1]
    return changed


@pytest.mark.parametrize(
    ("op", "change"),
    [
        (Op.MULTIPLY, lambda s: {"by_order": not s.by_order}),
        (Op.MULTIPLY, lambda s: {"d": s.d + 1}),
        (Op.SUBTRACT, lambda s: {"op": Op.ADD}),
        (Op.SELECT, lambda s: {"a": s.b}),
        (Op.SEEK, lambda s: {"b": s.b - 1}),
        (Op.FETCH, lambda s: {"b": s.b + 1}),
        (Op.LOOP, lambda s: {"b": s.b - 1}),
        (Op.CHECK, lambda s: {"a": s.a ^ 1}),
        (Op.RELEASE, lambda s: {"op": Op.COPY, "b": s.a}),
        (Op.APPEND, lambda s: {"op": Op.COPY}),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_a_changed_instruction_is_found(op, change):
    plan = Plan.of(PRIME, "tiny", operations="sign")
    statements = list(plan.code.statements)
    at = max(i for i, each in enumerate(statements) if each.op is op)
    statements[at] = statements[at]._replace(**change(statements[at]))
    with pytest.raises(ProofError):
        list(prove_code(with_code(plan, statements=statements)))


@pytest.mark.parametrize("which", range(4))
def test_a_wrong_modulus_or_inverse_is_found(which):
    plan = Plan.of(PRIME, "tiny", operations="sign")
    constants = list(plan.code.constants)
    constants[plan.code.sections[0].moduli[which]] ^= 2
    with pytest.raises(ProofError):
        list(prove_code(with_code(plan, constants=constants)))


def test_a_wipe_that_stops_short_is_found():
    plan = Plan.of(PRIME, "tiny")
    with pytest.raises(ProofError, match="leaves something"):
        list(prove_code(with_code(plan, depth=plan.code.depth + 1)))


@slow
def test_the_miniature_holds_and_fails_on_a_planted_fault():
    ops = Plan.of(TOY_FILE, "tiny", operations="ecdsa").code.ops
    netlist = miniature_netlist(ops, "generic")
    check_miniature(ops, netlist)
    for name in ("is_outside", "carryless_total", "integer_total", "nonzero"):
        with pytest.raises(ProofError, match="wrong in miniature"):
            check_miniature(ops, spliced(netlist, netlist[f"unit.{name}"][0], AND, 0))


def test_a_derivation_that_leaves_out_a_number_of_the_loaded_curve_is_found():
    *_, (_, script, operations, _) = Plan.of(
        PRIME, "tiny", operations="sealed", any_curve=64
    ).script_sections
    (claim,) = prove_script(script, operations, is_loaded=True)
    assert "whole curve" in claim
    moves = [
        i
        for i, s in enumerate(script.steps)
        if isinstance(s, Move) and s.source.place is Source.CURVE
    ]
    steps = list(script.steps)
    steps[moves[-1]] = steps[moves[0]]
    with pytest.raises(ProofError, match="whole curve"):
        list(prove_script(replace(script, steps=steps), operations, is_loaded=True))


@slow
@pytest.mark.parametrize(
    ("group", "wire", "table", "level", "claim"),
    [
        ("slots", "keys.releases", OR, 1, "stored key goes"),
        ("slots", "keys.own_use", OR, 1, "stored key goes"),
        ("slots", "keys.wipes", AND, 0, "empty|erased"),
        ("slots", "keys.changes", OR, 1, "label|written"),
        ("slots", "keys.on_loaded_curve", None, 0, "cannot be written"),
        ("loading", "door.is_missing", AND, 0, "order|all of it"),
        ("offsets", "processor.stepper.acts.LOOP", OR, 1, "digit"),
    ],
)
def test_no_guard_that_keeps_a_key_on_its_curve_can_be_removed(group, wire, table, level, claim):
    core = loader()
    net = core.wire(wire)[0 if table else 3]
    with pytest.raises(ProofError, match=claim):
        list(prove_properties(planted(core, net, table or AND, level), getattr(properties, group)))


@slow
@pytest.mark.parametrize(
    ("wire", "table", "level"), [("is_current_1", OR, 1), ("is_spent_1", AND, 0)]
)
def test_no_guard_of_the_handle_can_be_removed(wire, table, level):
    """A run that shows it is too long for the solver to find, so it is the induction that fails."""
    core = loader()
    for each, holds in (
        (core, True),
        (planted(core, *core.wire(f"door.{wire}"), table, level), False),
    ):
        graph, claims, _, depth = properties.handles(each)
        assert graph.inductive(graph.all(claims.values()), depth) == holds


@slow
def test_a_flag_that_steers_a_loop_is_found():
    core = loader()
    faulty = planted(core, *core.wire("processor.goes_on_1"), XOR, core.wire("processor.flags")[0])
    with pytest.raises(ProofError, match="and so the time"):
        list(flow.prove_constant_time(faulty))


@slow
@pytest.mark.needs("verilator")
@pytest.mark.parametrize(
    "core",
    [
        loader,
        pytest.param(
            lambda: subject(design="tiny", target="xc7", operations="ecdh"),
            marks=pytest.mark.benchmark,
        ),
        pytest.param(
            lambda: subject(
                (PRIME, TOY_EDWARDS),
                "wishbone",
                design="tiny",
                operations="sealed",
                any_curve=64,
                harden=True,
            ),
            marks=pytest.mark.benchmark,
        ),
    ],
    ids=["loading", "binary", "sealed"],
)
def test_prove_covers_the_arithmetic_the_instructions_and_the_wipe(core):
    findings = list(examine(core()))
    said = {s: "; ".join(f.claim for f in findings if f.standing is s) for s in Standing}
    assert not said[Standing.FAILED]
    assert "not decided" not in said[Standing.UNEXAMINED]
    for claim in ("for all operands", "compute the formulas", "zeroes every word", "the handshake"):
        assert claim in said[Standing.PROVED]
