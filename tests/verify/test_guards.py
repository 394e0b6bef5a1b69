"""Each guard of the vault's script, the key store and the bus is removed, and `prove` notices."""

from dataclasses import replace

import pytest

from ecc_core.designs.plan import Plan
from ecc_core.ir import script as vault
from ecc_core.ir.script import Branch, HashStage, SlotHolds
from ecc_core.verify import trials
from ecc_core.verify.guards import prove_guards
from ecc_core.verify.netlist import ProofError
from ecc_core.verify.properties import groups, prove_properties
from ecc_core.verify.verdicts import prove_verdicts
from support import TOY_EDWARDS, TOY_FILE, TOY_K1_FILE, TOY_MONTGOMERY, TWO_WORDS_FILE
from verify.planting import AND, OR, planted, subject

# The tests that stop a request by holding. Every other one stops it by failing.
ALARMS = "MALFORMED TOO_LONG TOO_WIDE DIFFERS FOREIGN NONCE_REFUSED NOISE_FAILED OCCUPIED EXHAUSTED"


def is_guard(step):
    is_test = isinstance(step, Branch) and isinstance(
        step.condition, vault.Test | HashStage | SlotHolds
    )
    return is_test and step.condition is not vault.Test.NAMES_SLOT


def without(script, at):
    """The script, with this branch going where it goes when all is well."""
    label, condition, wanted = script.steps[at]
    removed = Branch(label, None, (getattr(condition, "name", "") not in ALARMS.split()) == wanted)
    return replace(script, steps=[*script.steps[:at], removed, *script.steps[at + 1 :]])


@pytest.mark.parametrize(
    ("curve", "operations"),
    [
        (TOY_FILE, "hash"),
        (TOY_FILE, "sealed"),
        (TOY_MONTGOMERY, "sealed"),
        (TOY_EDWARDS, "sign,verify"),
        (TOY_EDWARDS, "all,sealed"),
        (TOY_K1_FILE, "bip340,sealed"),
    ],
)
def test_no_guard_of_the_script_can_be_removed(curve, operations):
    script = (plan := Plan.of(curve, operations=operations)).script
    assert list(prove_guards(script, plan))
    unnoticed = []
    for at in (at for at, step in enumerate(script.steps) if is_guard(step)):
        try:
            list(prove_guards(without(script, at), plan))
            unnoticed.append((at, script.steps[at]))
        except ProofError:
            pass
    assert not unnoticed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("curve", "test", "claim"),
    [
        (TWO_WORDS_FILE, "TOO_WIDE", "more bits than the order"),
        (TOY_FILE, "NOISE_FAILED", "noise that repeats"),
        (TOY_EDWARDS, "DIFFERS", "two readings differ"),
    ],
)
def test_a_grave_test_that_never_holds_is_found(curve, test, claim):
    core = subject(curve, operations="sign" if curve is TOY_EDWARDS else "sign_sealed")
    assert any(claim in each for each in prove_verdicts(core))
    with pytest.raises(ProofError, match=claim):
        list(prove_verdicts(planted(core, *core.vault(f"test_{test}"), AND, 0)))


def proofs_and_refusals(core):
    """The parts of `prove` that are about guards."""
    programme = trials.choose_programme(core)._replace(ground=trials.Ground.GATES, jobs=[])
    list(trials.run_trials(core, programme))
    for group in groups(core)[1:]:
        list(prove_properties(core, group))


benchmark = pytest.mark.benchmark  # On its gates, tiny takes a minute for each.
KEYS = {"operations": "public_key,sign,slots"}
BUS, TINY = {"bus": "wishbone"}, {"bus": "wishbone", "design": "tiny"}


@pytest.mark.slow
@pytest.mark.parametrize("settings", [KEYS, BUS, pytest.param(TINY, marks=benchmark)])
def test_with_every_guard_nothing_is_found(settings):
    proofs_and_refusals(subject(**settings))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("guard", "level"),
    [
        *((name, 1) for name in ("is_permitted", "is_key")),
        *((name, 0) for name in ("in_the_way", "lacks_slot", "stray_slot", "stray_bits")),
    ],
)
def test_no_guard_of_the_key_store_can_be_removed(guard, level):
    core = subject(**KEYS)
    with pytest.raises(ProofError):
        proofs_and_refusals(planted(core, *core.wire(f"keys.{guard}"), (AND, OR)[level], level))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "guard", "level"),
    [
        *((BUS, f"registers.{n}", 0) for n in ("too_wide", "lacking", "lost", "stray_bits")),
        *((BUS, f"registers.{n}", 1) for n in ("takes_operands", "takes_command", "shows_ticket")),
        (BUS, "registers.zeroing_soon", 0),
        (BUS, "insists", 0),
        *(
            pytest.param(TINY, f"registers.{n}", 0, marks=benchmark)
            for n in ("lost", "dropped", "core.rows.wiped.door.too_wide")
        ),
    ],
)
def test_no_guard_of_the_bus_can_be_removed(settings, guard, level):
    core = subject(**settings)
    with pytest.raises(ProofError):
        proofs_and_refusals(planted(core, *core.netlist[guard], (AND, OR)[level], level))
