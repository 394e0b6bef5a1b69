"""A proof that the vault's gravest tests say what the script takes them to say.

``guards`` shows that no path of the script avoids a test. Here a model checker holds three of the
tests against monitors of their own: without the first two, a caller could work out a key.
"""

from collections.abc import Callable, Iterator

from ..ir.script import Test
from ..protocol.sealing import NOISE_PATIENCE, PROPORTION_CUTOFF, REPETITION_CUTOFF, SEED_SAMPLES
from .claims import Claims, proved
from .solver import Bit, BitVector, Graph, SymbolicCircuit
from .subject import Subject


def prove_verdicts(subject: Subject) -> Iterator[str]:
    makers = {Test.TOO_WIDE: _too_wide, Test.DIFFERS: _differs, Test.NOISE_FAILED: _noise_failed}
    if subject.is_in_rows:  # There the door measures the digest.
        del makers[Test.TOO_WIDE]
    for test, maker in makers.items():
        if test in subject.script.conditions:
            yield from proved(maker(subject))


def _open(subject: Subject, cut: str) -> tuple[Graph, Bit, Callable[[str], BitVector]]:
    """The vault, with its reset and these wires left to be anything."""
    nets = [subject.reset, *(net for path in cut.split() for net in subject.vault(path))]
    machine = SymbolicCircuit(g := Graph(), subject.netlist, nets)
    (reset,) = machine.word([subject.reset])
    return g, reset, lambda path: machine.word(subject.vault(path))


def _too_wide(subject: Subject) -> Claims:
    """A nonce comes from the digest's lowest bits, so two that differ above would share one."""
    g, _, wire = _open(subject, "kept_x2")
    excess = wire("kept_x2")[subject.plan.curve.order.bit_length() :]
    claim = g.any(excess).implies(*wire("test_TOO_WIDE"))
    return Claims(g, {"the vault notices every digest that has more bits than the order": claim})


def _differs(subject: Subject) -> Claims:
    g, reset, wire = _open(
        subject, "mover.compared_hash mover.compared_cells mover.compares restart"
    )
    (restart,), (compares,) = wire("restart"), wire("mover.compares")
    unequal = compares & ~g.equal(wire("mover.compared_hash"), wire("mover.compared_cells"))
    claim = g.since(g.past(unequal & ~reset), restart | reset).implies(*wire("test_DIFFERS"))
    text = (
        "a byte in which the digests of a message's two readings differ is noticed, and remembered"
    )
    return Claims(g, {text: claim})


def _noise_failed(subject: Subject) -> Claims:
    """The monitors follow the very samples that go into the seed."""
    g, reset, wire = _open(subject, "tester.start")
    (start,), (sample,), (sampled,) = (wire(f"tester.{n}") for n in ("start", "sample", "sampled"))
    (offered,), (wanted,) = wire("tester.i__valid"), wire("tester.i__ready")
    own_run, own_ones, own_wait = (wire(f"tester.{name}") for name in ("run", "ones", "waited"))
    afresh = start | reset

    last, drive = g.register()
    drive(sampled & sample | ~sampled & last)
    changes = sampled & (sample ^ last)
    run = g.count(len(own_run), sampled, afresh | changes, [~afresh])
    repeats = g.since(g.equal(run, REPETITION_CUTOFF), afresh)

    ones = g.count(len(own_ones), sampled & sample, afresh)
    too_few = ~g.at_least(ones, SEED_SAMPLES - PROPORTION_CUTOFF + 1)
    lopsided = g.at_least(ones, PROPORTION_CUTOFF) | too_few

    silent = g.at_least(own_wait, NOISE_PATIENCE)
    waits = wanted & ~silent
    waited = g.count(len(own_wait), waits, afresh | waits & offered)

    fails = repeats | lopsided | g.at_least(waited, NOISE_PATIENCE)
    text = "noise that repeats, is lopsided or falls silent is noticed, at SP 800-90B's cut-offs"
    is_over = ~wanted & ~sampled
    lemmas = [
        *map(g.equal, (run, ones, waited), (own_run, own_ones, own_wait)),
        ~(repeats ^ wire("tester.stuck")[0]),
        ~(last ^ wire("tester.o__payload.byte")[-1]) | ~g.any(run) | is_over,
    ]
    return Claims(g, {text: g.past(fails & ~reset).implies(*wire("test_NOISE_FAILED"))}, lemmas)
