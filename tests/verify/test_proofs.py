"""Each proof holds on every design, and fails on a planted fault."""

import hashlib
import json
from dataclasses import astuple, replace

import pytest
from amaranth import Instance

from ecc_core import BinaryCurve, BinaryField, Opcode, get_curve
from ecc_core.compiler.microcode import ControlWord, Setting
from ecc_core.designs.catalogue import WIDE_DESIGNS
from ecc_core.designs.plan import Plan
from ecc_core.ir.script import Move, Source
from ecc_core.model.bounds import Bounds
from ecc_core.rtl import adder_tree, dsp
from ecc_core.rtl.karatsuba_shape import KaratsubaShape, karatsuba_shape
from ecc_core.rtl.multiplier_shape import multiplier_shape
from ecc_core.rtl.tiling import Tiling
from ecc_core.units.tiled import TiledUnit
from ecc_core.verify import binary_units, flow, prime_units, properties, trials
from ecc_core.verify.evidence import Standing, examine
from ecc_core.verify.gates import GateBench
from ecc_core.verify.latency import prove_constants, prove_latencies
from ecc_core.verify.netlist import ProofError
from ecc_core.verify.programs import prove_program
from ecc_core.verify.properties import groups, prove_properties
from ecc_core.verify.reference import Reference
from ecc_core.verify.scripts import prove_script
from ecc_core.verify.sealing import prove_sealing
from ecc_core.verify.subject import Subject
from ecc_core.verify.tables import prove_tables
from support import (
    BALANCED_ONES,
    EVERY_DESIGN,
    LONGEST,
    TOY_EDWARDS,
    TOY_FILE,
    TOY_FILES,
    TOY_MONTGOMERY,
    curve_with,
    prime_curve_with,
    random_field,
    slow_except,
)
from verify.planting import AND, OR, XOR, planted, spliced, subject

KOBLITZ = BinaryCurve(BinaryField(0x83), a=1, b=1, generator=(101, 89), order=71)

every_design = pytest.mark.parametrize(("kind", "name"), slow_except(EVERY_DESIGN, *BALANCED_ONES))


def pinned(unit, context):
    """A multiplier that keeps the shape which it has in this context."""
    if not isinstance(unit, TiledUnit):
        return unit
    return type("Pinned", (TiledUnit,), {"shape": lambda *_: unit.shape(context)})(dsps=unit.dsps)


def port_claims(core):
    return [claim for group in groups(core) for claim in prove_properties(core, group)]


def test_prove_says_what_is_proved_tested_and_unexamined(cli, tmp_path):
    options = "--curve", TOY_FILE, "--target", "xc7"
    status, out, _ = cli("prove", *options, "--json")
    report = json.loads(out)
    assert (status, report["failed"]) == (0, [])
    assert {claim.partition(":")[0] for claim in report["proved"]} == {
        "arithmetic",
        "programs",
        "timing",
        "ports",
    }
    assert {claim.rpartition(" ")[2] for claim in report["proved"]} == {"[Verilog]", "[plan]"}
    assert "on this netlist" in report["tested"][0]
    assert any("power" in claim for claim in report["unexamined"])
    assert (
        hashlib.sha256(cli("generate", *options, "-o", "-")[1].encode()).hexdigest()
        == report["sha256"]
    )


@pytest.mark.slow
def test_prove_fails_on_hossain_for_its_timing_alone(cli):
    status, out, _ = cli("prove", "--curve", TOY_FILE, "--design", "hossain")
    assert status == 1
    assert out.partition("FAILED\n")[2].partition("\n\n")[0].split(":")[0::2] == ["  timing"]


@pytest.mark.parametrize(
    "curve",
    [pytest.param("B-163", marks=pytest.mark.benchmark), pytest.param("P-256", marks=LONGEST)],
)
def test_everything_is_proved_at_full_size(cli, curve):
    status, out, _ = cli(
        "prove", "--curve", curve, "--target", "xc7" if curve == "B-163" else "generic"
    )
    assert (status, "not decided" in out) == (0, False)


@pytest.mark.parametrize("name", slow_except(WIDE_DESIGNS["binary"], "balanced", "hossain"))
def test_binary_units_and_timing_in_every_design(name):
    core = subject(design=name, **{"digit": 3} if name == "cheung" else {})
    assert any("product" in claim for claim in binary_units.prove_units(core))
    if name == "hossain":
        with pytest.raises(ProofError, match="reach the sequencer"):
            list(flow.prove_constant_time(core))
    else:
        assert list(flow.prove_constant_time(core))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "m", "stages"), [("generic", 41, 4), ("xc7", 38, 2), ("ecp5", 19, 1)]
)
def test_a_dense_fields_units_hold_and_fail_on_a_planted_fault(target, m, stages):
    core = subject(curve_with(random_field(m), 1, 3), target=target, stages=stages)
    assert len(list(binary_units.prove_units(core))) == 2
    for unit in ("multiplier", "squarer"):
        result = core.wire(f"datapath.{unit}_result")
        with pytest.raises(ProofError, match=f"bit 3 of {unit}"):
            list(binary_units.prove_units(planted(core, result[3], XOR, result[0])))
    other = Plan.of(curve_with(random_field(m, 1), 1, 3), stages=stages)
    for plan in (other, Plan.of(core.plan.curve, stages=stages % 4 + 1)):
        with pytest.raises(ProofError):
            list(binary_units.prove_units(replace(core, plan=plan)))


@pytest.mark.parametrize(
    ("curve", "design", "operations"),
    [
        pytest.param("secp256k1", "balanced", "sign", marks=pytest.mark.slow),
        pytest.param(TOY_FILES["prime"], "jacobian", "", marks=pytest.mark.slow),
        pytest.param("brainpoolP256r1", "compact", "", marks=pytest.mark.benchmark),
    ],
)
def test_the_solver_proves_each_miniature_and_finds_a_planted_fault(curve, design, operations):
    core = Subject(Plan.of(curve, design, operations=operations), None)
    for _, (miniature, *_) in prime_units.miniatures(core.plan):
        netlist = miniature.netlist()
        assert miniature.holds(netlist)
        result = netlist["result"] if "result" in netlist.wires else netlist["unit.result"]
        assert not miniature.holds(spliced(netlist, result[1], OR, netlist["held_b"][2]))


def test_a_constant_with_a_limb_of_zero_survives_yosys():
    """Montgomery's constant for this miniature is 0b11_000_101."""
    core = Subject(Plan.of(TOY_FILES["prime"]), None)
    (miniature,) = dict(prime_units.miniatures(core.plan))["multiplier"]
    bench = GateBench(replace(miniature.netlist(), outputs=("unit.result",)))
    bench.poke(start=1, a=11, b=5)
    bench.run(miniature.timing.latency)
    assert bench.peek("unit.result") - 128 == (11 * 5 - 11 * 5 * 0b11_000_101 % 512 * 13) // 512


def schoolbook_shape(curve):
    context = Plan.of(curve).program.context
    return multiplier_shape(context.field.p, context.width, context.units[0].dsps, None)


@pytest.mark.parametrize(
    ("curve", "dsps"), [("P-256", 40), ("P-256", 120), ("P-521", 48), ("X25519", 12)]
)
def test_karatsubas_bounds_hold_at_full_width_and_fail_on_a_planted_fault(curve, dsps):
    field = get_curve(curve).field
    shape = karatsuba_shape(field.p, field.m + 8, dsps)
    prime_units.check_karatsuba(shape)
    *earlier, last = shape.fold.rounds

    def misstated(**wrong):
        return type("Misstated", (KaratsubaShape,), wrong)(*astuple(shape))

    def folding(wrong):
        return misstated(fold=replace(shape.fold, rounds=(*earlier, wrong)))

    for fault, message in (
        (misstated(digit_bits=shape.digit_bits - 1), "does not fit"),
        (misstated(leaf_bits=shape.leaf_bits - 1), "too wide for the DSP"),
        (misstated(product_bits=2 * shape.width - 4), "too wide for the fold"),
        (misstated(bounds=shape.fold.bounds), "takes the bias away"),
        (folding(replace(last, pieces=last.pieces[1:])), "changes the residue"),
        (folding(replace(last, bounds=Bounds(0, shape.p))), "leave its stated range"),
    ):
        with pytest.raises(ProofError, match=message):
            prime_units.check_karatsuba(fault)


@pytest.mark.parametrize(
    ("dsps", "target"),
    [
        pytest.param(40, "xc7", marks=pytest.mark.slow),
        pytest.param(40, "ecp5", marks=pytest.mark.benchmark),
        pytest.param(120, "xc7", marks=pytest.mark.benchmark),
    ],
)
def test_the_solver_proves_karatsubas_miniature_and_finds_a_planted_fault(dsps, target):
    plan = Plan.of("P-256", "throughput", target, dsps=dsps)
    (miniature,) = dict(prime_units.miniatures(plan))["multiplier"]
    assert isinstance(miniature.unit.shape(miniature.context), KaratsubaShape)
    netlist = miniature.netlist()
    assert miniature.holds(netlist)
    result = netlist["result"] if "result" in netlist.wires else netlist["unit.result"]
    assert not miniature.holds(spliced(netlist, result[1], OR, netlist["held_b"][2]))


@pytest.mark.parametrize("curve", ["P-256", "P-521", "secp256k1", "brainpoolP256r1"])
def test_the_bounds_hold_at_full_width_and_fail_on_a_planted_fault(curve):
    shape = schoolbook_shape(curve)
    prime_units.check_reduction(shape)
    faults = [replace(shape, width=shape.p.bit_length())]
    if rounds := getattr(shape.reduction, "rounds", None):
        *earlier, last = rounds
        wrong = replace(last, pieces=last.pieces[1:]), replace(last, bounds=Bounds(0, shape.p))
        faults += [
            replace(shape, reduction=replace(shape.reduction, rounds=(*earlier, w))) for w in wrong
        ]
    else:
        good = shape.reduction
        wrong = (
            replace(good, inverse=good.inverse ^ 4),
            replace(good, quotient=replace(good.quotient, b_bits=shape.digit - 1)),
        )
        faults += [replace(shape, reduction=w) for w in wrong]
    for fault in faults:
        with pytest.raises(ProofError):
            prime_units.check_reduction(fault)


@pytest.mark.parametrize("curve", ["P-256", "P-521", "brainpoolP256r1"])
def test_the_bounds_fail_if_the_accumulators_limbs_are_too_narrow(curve):
    class Narrow(Tiling):
        overflow_bits = 2

    shape = schoolbook_shape(curve)
    narrow = replace(shape, product=Narrow(*astuple(shape.product)))
    with pytest.raises(ProofError, match="can overflow"):
        prime_units.check_reduction(narrow)


@every_design
def test_the_microcode_of_every_operation_computes_its_formulas(kind, name):
    harden = name not in ("hossain", "throughput", "balanced")
    options = {"digit": 3} if name == "cheung" else {}
    operations = "all" if name == "balanced" else "subtract,verify"
    core = Subject(
        Plan.of(TOY_FILES[kind], name, operations=operations, harden=harden, **options), None
    )
    assert "verify" in next(prove_program(core.plan.program))


@pytest.mark.parametrize("kind", TOY_FILES)
def test_the_microcode_fails_with_any_word_a_cycle_late_or_on_the_wrong_register(kind):
    core = Subject(Plan.of(TOY_FILES[kind]), None)
    program = core.plan.program

    def changed(at, word):
        return replace(program, words=(*program.words[:at], word, *program.words[at + 1 :]))

    (loop, *_) = program.loops
    faults = [replace(program, loops=(loop._replace(passes=loop.passes - 1), *program.loops[1:]))]
    faults += [replace(program, checks=program.checks[1:])]
    if kind == "prime":
        units = {
            n: replace(u, unit=pinned(u.unit, program.context)) for n, u in program.units.items()
        }
        narrow = replace(program.context, width=program.context.field.m + 1)
        faults.append(replace(program, context=narrow, units=units))
    for at in range(loop.first, loop.last + 1, 1 + (loop.last - loop.first) // 8):
        settings, cycles = program.words[at]
        faults.append(changed(at, ControlWord(settings, cycles + 1)))
        if "write_enable" in settings:
            address = settings.get("write_address", Setting(0, 0)).if_clear ^ 1
            faults.append(
                changed(
                    at, ControlWord(settings | {"write_address": Setting(address, address)}, cycles)
                )
            )
    for fault in faults:
        with pytest.raises(ProofError):
            list(prove_program(fault))


@every_design
def test_every_unit_keeps_its_stated_timing(kind, name):
    options = {"digit": 3} if name in ("cheung", "compact") else {}
    operations = "verify" if name in ("throughput", "cheung", "jacobian") else ""
    core = subject(TOY_FILES[kind], design=name, operations=operations, **options)
    assert "multiplier" in next(prove_latencies(core))


def misstated(unit, error):
    """The unit, with the same hardware, stating another latency."""

    def timing(self, function, context):
        stated = type(unit).timing(self, function, context)
        return stated and replace(stated, latency=stated.latency + error)

    return type("Misstated", (type(unit),), {"timing": timing})(**vars(unit))


@pytest.mark.parametrize(
    ("kind", "name", "index", "error"),
    slow_except(
        [
            ("prime", "balanced", 0, 1),
            ("prime", "balanced", 0, -1),
            ("prime", "balanced", 1, 1),
            ("prime", "compact", 0, -1),
            ("prime", "jacobian", 0, -1),
            ("binary", "balanced", 1, 1),
            ("binary", "hossain", 1, -1),
        ],
        ("binary", "balanced", 1, 1),
        ("binary", "hossain", 1, -1),
    ),
)
def test_a_latency_that_the_hardware_does_not_have_is_found(kind, name, index, error):
    units = list((design := WIDE_DESIGNS[kind][name]).units)
    units[index] = misstated(units[index], error)
    options = {"digit": 3} if name == "compact" else {}
    core = Subject.of(Plan.of(TOY_FILES[kind], replace(design, units=tuple(units)), **options))
    if name != "compact":  # Its last steps take only the sign, which has reached the result before.
        with pytest.raises(ProofError, match=f"{units[index].name}'s result, after the"):
            list(prove_latencies(core))
    if kind == "prime":
        with pytest.raises(ProofError, match="wrong in miniature"):
            list(prime_units.prove_miniatures(core))


@pytest.mark.parametrize(
    "lost", [{"sign": 1}, {"word": "unsigned"}], ids=["subtraction", "sign bit"]
)
def test_an_adder_tree_that_ignores_signs_is_found(monkeypatch, lost):
    honest = adder_tree._unsigned

    def careless(terms):
        return honest(
            t._replace(**{"word": t.word.as_unsigned()} if "word" in lost else lost) for t in terms
        )

    monkeypatch.setattr(adder_tree, "_unsigned", careless)
    with pytest.raises(ProofError, match="multiplier is wrong in miniature"):
        list(prime_units.prove_miniatures(Subject(Plan.of("P-256"), None)))


@pytest.mark.slow
def test_a_fault_in_logic_that_only_xilinx_has_is_found(monkeypatch):
    honest = adder_tree._look_ahead

    def passes_no_carry_on(m, makes, may, target):
        return list(makes) if target == "xc7" else honest(m, makes, may, target)

    def adder_holds(target):
        adder, *_ = dict(prime_units.miniatures(Plan.of("P-256", target=target)))["adder"]
        return adder.holds(adder.netlist())

    monkeypatch.setattr(adder_tree, "_look_ahead", passes_no_carry_on)
    assert adder_holds("generic")
    assert not adder_holds("xc7")


def test_a_wrong_bit_in_the_rom_is_found():
    core = subject()
    assert list(prove_constants(core))
    net = next(net for net in core.wire("datapath.rom_result") if net > 1)
    with pytest.raises(ProofError, match="does not always give the constant"):
        list(prove_constants(planted(core, net, XOR, core.wire("datapath.flags")[0])))


def test_a_wrong_entry_in_a_table_is_found():
    core = subject(operations="public_key")
    assert list(prove_tables(core))
    net, (_, index, *_) = core.wire("datapath.table_result")[3], core.wire("datapath.table_a")
    with pytest.raises(ProofError, match="does not give entry 1 "):
        list(prove_tables(planted(core, net, XOR, index)))


@pytest.mark.parametrize(
    ("curve", "unit"),
    slow_except(
        [(TOY_FILES["prime"], "points"), (KOBLITZ, "expander"), (TOY_FILE, "table")],
        (TOY_FILES["prime"], "points"),
        (TOY_FILE, "table"),
    ),
    ids=["buckets", "tau", "comb"],
)
def test_the_microcode_fails_without_any_one_use_of_a_table(curve, unit):
    operation = "public_key" if unit == "table" else "ecdh"
    program = Plan.of(curve, operations=operation, window=2).program
    assert list(prove_program(program))
    uses = [at for at, word in enumerate(program.words) if f"{unit}_start" in word.settings]
    for at in [at for at in uses if at < program.wipe.word][:: 1 + len(uses) // 6]:
        settings, cycles = program.words[at]
        word = ControlWord({k: v for k, v in settings.items() if k != f"{unit}_start"}, cycles)
        words = *program.words[:at], word, *program.words[at + 1 :]
        with pytest.raises(ProofError):
            list(prove_program(replace(program, words=words)))


@pytest.mark.slow
def test_every_processor_of_several_is_proved():
    core = subject(bus="wishbone", operations="public_key,slots", cores=2)
    findings = list(examine(core))
    assert not [each for each in findings if each.standing is Standing.FAILED]
    assert [each.topic for each in findings if each.standing is Standing.UNEXAMINED] == [
        "ports",  # that a key goes to one processor alone
        "physical",
        "physical",
    ]
    first = core.processors[0]
    broken = planted(core, first.wire("datapath.table_result")[0], XOR, 1)
    assert any(
        each.standing is Standing.FAILED and "table" in each.claim for each in examine(broken)
    )


def test_a_key_bit_that_delays_the_response_is_found():
    core = subject()
    leak = planted(core, *core.wire("response__valid"), AND, core.wire("datapath.flags")[0])
    with pytest.raises(ProofError, match="and so the time"):
        list(flow.prove_constant_time(leak))


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"stages": 8, "operations": "ecdh", "target": "ecp5"}])
def test_the_streams_keep_their_rules_with_several_lanes(settings):
    """That each request of a batch gets one response is left to the trials."""
    assert len(port_claims(subject(design="throughput", **settings))) == 4


def test_the_streams_keep_their_rules_unless_a_fault_is_planted():
    core = subject()
    assert len(port_claims(core)) == 6
    (offered,) = core.wire("request__valid")
    for wire, table, broken in (
        ("response__payload.x", AND, "a response holds"),
        ("response__valid", OR, "holds until|without a request"),
        ("request__ready", OR, "no more requests"),
    ):
        with pytest.raises(ProofError, match=broken):
            port_claims(planted(core, core.wire(wire)[0], table, offered))


@pytest.mark.slow
def test_a_slot_cannot_be_read_unless_a_fault_is_planted():
    core = subject(operations="public_key,slots")
    assert len([*port_claims(core), *flow.prove_write_only(core)]) == 11
    stored = core.wire("keys.slots[3]")[0]
    with pytest.raises(ProofError, match="a slot reaches an output"):
        list(flow.prove_write_only(planted(core, core.netlist["out_y"][0], OR, stored)))
    with pytest.raises(ProofError, match="goes only to an operation that validates"):
        port_claims(planted(core, core.wire("keys.o__payload.k")[0], OR, stored))
    with pytest.raises(ProofError, match="keeps its key"):
        port_claims(planted(core, core.wire("keys.slots[2]")[0], OR, stored))
    with pytest.raises(ProofError, match="after the last reset"):
        port_claims(planted(core, core.wire("keys.unwiped")[3], AND, 0))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bus", "answer", "data"),
    [
        ("wishbone", "wb_ack", "wb_dat_r"),
        ("axi-lite", "s_axi_bvalid", "s_axi_rdata"),
        ("apb", "s_apb_pready", "s_apb_prdata"),
    ],
)
def test_a_bus_keeps_its_rules_unless_a_fault_is_planted(bus, answer, data):
    core = subject(bus=bus)
    assert len([*port_claims(core), *flow.prove_write_only(core)]) == 10 + (bus == "wishbone")
    with pytest.raises(ProofError, match=r"Wishbone|AXI|APB"):
        port_claims(planted(core, *core.netlist[answer], OR, *core.netlist["irq"]))
    with pytest.raises(ProofError, match="reach the handshake"):
        list(
            flow.prove_constant_time(planted(core, *core.netlist["irq"], AND, core.request("k")[0]))
        )
    with pytest.raises(ProofError, match="can be read from the bus"):
        list(flow.prove_write_only(planted(core, core.netlist[data][0], OR, core.request("k")[0])))


@pytest.mark.parametrize("bus", [None, "wishbone", "axi-lite", "apb"])
def test_the_trials_fail_on_a_planted_fault(bus):
    core = subject(bus=bus)
    programme = trials.choose_programme(core)
    assert programme.ground is trials.Ground.GATES
    assert list(trials.run_trials(core, programme))
    with pytest.raises(ProofError, match="not the model's"):
        list(trials.run_trials(planted(core, core.wire("datapath.written")[2], OR, 1), programme))


@pytest.mark.parametrize("curve", ["sect113r1", "P-192"])
def test_the_trials_see_each_operation_succeed_however_long_it_takes(curve):
    plan = Plan.of(curve, "compact", operations="ecdh,ecdsa,slots")
    reference = Reference(plan.curve, plan.operations)
    accepted = [job for job in trials.choose_jobs(plan) if not reference.answer(job)[0]]
    assert {job.op for job in accepted} == set(plan.operations.by_code)
    assert any(job.slot for job in accepted if job.op == Opcode.ECDH)


@pytest.mark.slow
@pytest.mark.needs("verilator")
@pytest.mark.parametrize(("target", "bus"), [("xc7", "wishbone"), ("ecp5", None)])
def test_the_trials_run_a_packed_prime_core_in_verilator(target, bus):
    core = subject(prime_curve_with(2**61 - 1, -3, 5), bus, target=target)
    programme = trials.choose_programme(core)
    assert programme.ground is trials.Ground.VERILATOR
    assert list(trials.run_trials(core, programme))


@pytest.mark.slow
@pytest.mark.parametrize("pin", [{"i_CE0": 0}, {"i_RST0": 1}], ids=["disabled", "in reset"])
def test_the_trials_find_an_ecp5_multiplier_with_a_pin_tied_wrongly(monkeypatch, pin):
    def instance(cell, **ports):
        return Instance(cell, **ports | (pin if cell == "MULT18X18D" else {}))

    monkeypatch.setattr(dsp, "Instance", instance)
    core = Subject.of(Plan.of(TOY_FILES["prime"], target="ecp5"))
    with pytest.raises(ProofError):
        list(trials.run_trials(core, trials.choose_programme(core)))


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"bus": "wishbone", "harden": True, "target": "ecp5"}])
def test_sealed_secrets_keep_to_their_ways_out(settings):
    core = subject(operations="sign_sealed", **settings)
    proofs = prove_sealing, flow.prove_constant_time, flow.prove_write_only
    assert len([claim for proof in proofs for claim in proof(core)]) == 8 + ("bus" in settings)
    # On the ECP5, a vault's reset comes from a register of its own.
    assert len(list(properties.prove_properties(core, properties._held_reset))) == 2


@pytest.mark.slow
def test_each_planted_way_out_of_the_vault_is_found():
    core = subject(operations="sign_sealed")
    ports, (is_public,) = core.netlist, core.vault("is_public")
    root, state = ports["root_secret"][9], core.vault("mover.cells[3]")[0]
    operand = core.vault("processor.request__payload.y2")[0]
    for net, table, other, found in (
        (ports["out_digest"][0], XOR, root, "the root secret reaches an output"),
        (ports["noise_ready"][0], XOR, state, "reaches an output"),
        (operand, XOR, state, "reaches the processor other than"),
        (core.vault("mover.data_2")[0], XOR, state, "reaches the digest other than"),
        (
            core.vault("hash_32.stage.key[5]")[0],
            XOR,
            core.vault("hash_32.stage.keyed")[0],
            "leaves something",
        ),
        (is_public, OR, 1, "the digest takes nothing"),
        (operand, XOR, core.vault("number")[-1], "only with a request of the vault's"),
        (core.vault("asked")[3], OR, 1, "such a request is one of"),
        (core.vault("is_own")[0], AND, 0, "that the vault takes"),
    ):
        with pytest.raises(ProofError, match=found):
            list(prove_sealing(planted(core, net, table, other)))
    with pytest.raises(ProofError, match="reach the sequencer"):
        list(flow.prove_constant_time(planted(core, *core.vault("own"), OR, root)))
    sealed = core.wire("keys.uses[3]")[-1]
    with pytest.raises(ProofError, match="what it was loaded for"):
        list(prove_properties(planted(core, sealed, OR, 1), groups(core)[1]))


@pytest.mark.parametrize("harden", [False, True])
def test_the_scripts_numbers_come_from_their_secrets_unless_a_step_is_changed(harden):
    script = (plan := Plan.of(TOY_FILE, operations="sign_sealed", harden=harden)).script
    assert list(prove_script(script, plan.operations))
    for was, becomes, found in (
        (Source.KEY, Source.LITERAL, "sign_sealed"),
        (Source.X2, Source.LITERAL, "sign_sealed"),
        (Source.HASH, Source.X2, "generate_key"),
        (Source.NOISE, Source.DATA, "generate_key"),
        (Source.ROOT, Source.LITERAL, "derive_key"),
    ):
        steps = [
            step._replace(source=step.source._replace(place=becomes))
            if isinstance(step, Move) and step.source.place is was
            else step
            for step in script.steps
        ]
        with pytest.raises(ProofError, match=found):
            list(prove_script(replace(script, steps=steps), plan.operations))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("curve", "options"),
    [
        (TOY_MONTGOMERY, "--operations all --bus apb"),
        pytest.param(TOY_EDWARDS, "--operations all,sealed --harden", marks=pytest.mark.benchmark),
        pytest.param("X25519", "--operations ecdh", marks=pytest.mark.benchmark),
    ],
)
def test_prove_takes_the_25519_forms(cli, curve, options):
    status, out, _ = cli("prove", "--curve", curve, *options.split())
    assert (status, "not decided" in out) == (0, False)


@pytest.mark.parametrize(
    ("curve", "operations"),
    [(TOY_EDWARDS, "all"), (TOY_FILES["prime"], "sign"), (TOY_FILE, "sign")],
)
@pytest.mark.parametrize("harden", [False, True])
def test_the_microcode_is_proved_where_it_selects_among_integers(curve, operations, harden):
    assert list(prove_program(Plan.of(curve, operations=operations, harden=harden).program))


@pytest.mark.slow
def test_eddsas_secrets_keep_to_their_ways_out():
    core = subject(TOY_EDWARDS, operations="sealed")
    proofs = prove_sealing, flow.prove_constant_time, flow.prove_write_only
    assert len([claim for proof in proofs for claim in proof(core)]) == 8
    leak = planted(core, core.netlist["out_x"][0], XOR, core.vault("operand_y")[0])
    with pytest.raises(ProofError, match="reaches an output"):
        list(prove_sealing(leak))


@pytest.mark.slow
def test_a_slots_key_is_followed_through_eddsas_hash_with_nothing_sealed():
    core = subject(TOY_EDWARDS, design="compact", operations="slots,sign")
    _, slots, _ = groups(core)
    assert len(list(prove_properties(core, slots))) == 4
    assert len(list(prove_sealing(core))) == 6
    leak = planted(core, core.netlist["out_x"][0], XOR, core.vault("mover.picked_KEY")[0])
    with pytest.raises(ProofError, match="a lent key reaches an output"):
        list(prove_sealing(leak))
