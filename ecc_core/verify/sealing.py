"""A proof that keys, the root secret and the generator's state leave only as they are meant to.

The wiring leaves them two ways out of the vault: as the number that goes to the processor, and
through the hash, which also serves callers. A model checker then shows when each way is open.
"""

from collections.abc import Iterable, Iterator

from ..ir.script import OPERANDS, Sink, Source, Station, asked_in
from ..protocol.operation import Operation
from .claims import Claims, proved
from .flow import reaches, vault_verdicts
from .latency import TernaryCircuit
from .netlist import Net, ProofError
from .solver import Bit, BitVector, Graph, SymbolicCircuit
from .subject import Subject

_TO_DIGEST = "shown showing"


def prove_sealing(subject: Subject) -> Iterator[str]:
    """A script that hashes a slot's key has the vault hold one, even if none is sealed."""
    if subject.plan.seals or Source.KEY in subject.script.sources:
        yield from _wiring(subject)
        for station, hashes in subject.script.stations.items():
            _restart(subject, station, max(each.block_bytes for each in hashes))
        yield "after a restart, a hash gives nothing until nothing is left of what it held"
        yield from proved(_gates(subject))


def _wires(subject: Subject, paths: str) -> list[Net]:
    """The nets of these wires of the vault's, whose paths have spaces between them."""
    return [net for path in paths.split() for net in subject.vault(path)]


def _listed(names: Iterable[str]) -> str:
    return " and ".join(", ".join(names).rsplit(", ", 1))


def _numbers(subject: Subject) -> tuple[str, list[str]]:
    """The registers that the script fills, and the members of a request that those stand for."""
    operands = subject.script.operands()
    filled = {move.sink for move in subject.script.moves} - {Sink.NUMBER}
    registers = [
        "number",
        *(f"operand_{name}" for sink, name in OPERANDS.items() if sink in filled),
    ]
    members = [n for n, places in operands.items() if any(isinstance(p, Sink) for p in places)]
    return " ".join(registers), members


def _to_processor(subject: Subject) -> str:
    return " ".join(f"processor.request__payload.{name}" for name in _numbers(subject)[1])


def _wiring(subject: Subject) -> Iterator[str]:
    netlist, verdicts = subject.netlist, vault_verdicts(subject)
    outputs = [net for name in netlist.outputs for net in netlist[name]]
    secrets = {}
    if Source.KEY in subject.script.sources:
        secrets["a lent key"] = subject.vault("mover.picked_KEY")
    if subject.plan.seals:
        secrets["the root secret"] = netlist["root_secret"]
        secrets["the noise"] = netlist["noise_bit"]
    kept = "the generator's state" if subject.plan.seals else "the vault's memory"
    secrets[kept] = subject.within("mover.cells[")
    if subject.is_in_rows:
        number = to_processor = subject.vault("mover.number")
        destination = "a number in the processor's RAM"
    else:
        registers, members = _numbers(subject)
        number, to_processor = _wires(subject, registers), _wires(subject, _to_processor(subject))
        destination = f"the {_listed(members)} of the processor's request"
    to_hash, to_digest = subject.vault("mover.byte"), _wires(subject, _TO_DIGEST)
    for what, nets in secrets.items():
        if not reaches(netlist, nets, number):
            raise ProofError(f"{what} is not where the proof looks for it")
        if reaches(netlist, nets, outputs, [*verdicts, *to_processor, *to_digest]):
            raise ProofError(f"{what} reaches an output other than by the number or the digest")
        if reaches(netlist, nets, to_processor, [*verdicts, *number]):
            raise ProofError(f"{what} reaches the processor other than by the number")
        if reaches(netlist, nets, to_digest, [*verdicts, *to_hash]):
            raise ProofError(f"{what} reaches the digest other than by the hash's input")
    yield (
        f"{_listed(secrets)} reach the outputs only as a refusal, as {destination}, "
        "or by way of the hash"
    )


def _restart(subject: Subject, station: Station, block_bytes: int) -> None:
    """Run a hash from an unknown state, with unknown inputs, until it could take a byte."""
    netlist, (restart,) = subject.netlist, subject.vault("restart")

    def ports(names: str) -> list[Net]:
        return _wires(subject, " ".join(f"{station.name}.{name}" for name in names.split()))

    choices = (f"stage.{name}" for name in ("keyed", "variant"))
    cut = {restart, *ports("i__valid i__payload o__ready")}
    for choice in (name for name in choices if subject.within(f"{station.name}.{name}")):
        cut.update(ports(choice))
    outputs = ports("i__ready o__valid o__payload.byte")
    cone = netlist.cone(outputs, cut, clocked=True)
    state = (net for net in cone if net in netlist.flops and net not in cut)
    circuit = TernaryCircuit(netlist, [*outputs, *state], cut)
    circuit.step({restart: 1})
    for _ in range(2 * block_bytes):
        ready, valid, *rest = circuit.step({restart: 0})
        if (ready, valid) != (0, 0):
            break
        if None not in rest:
            return
    raise ProofError(f"a restart leaves something in the {station.name}")


def _gates(subject: Subject) -> Claims:
    """Whatever the caller, the hash and the processor do, and wherever the script is at."""
    free = "player mover.message__valid mover.byte" + " alarm" * subject.plan.design.harden
    free += " mover.digest__valid mover.digest__ready mover.digest__payload"
    if not subject.is_in_rows:
        free += f" {_numbers(subject)[0]} processor.request__ready"
    cut = [
        *_wires(subject, free),
        *subject.port("request__valid"),
        *subject.port("request__payload"),
    ]
    machine = SymbolicCircuit(g := Graph(), subject.netlist, cut)

    def wire(paths: str) -> BitVector:
        return machine.word(_wires(subject, paths))

    restart, feeds = wire("restart mover.message__valid")
    tainted = g.since(feeds & g.any(wire("mover.byte")), restart | machine.word([subject.reset])[0])
    shows = g.any(machine.word([subject.netlist.flops[n].d for n in _wires(subject, _TO_DIGEST)]))
    claims = {
        "the digest takes nothing from the hash if a secret has entered that since its restart": (
            tainted.implies(~shows)
        )
    }
    return Claims(g, claims if subject.is_in_rows else claims | _requests(subject, machine))


def _requests(subject: Subject, machine: SymbolicCircuit) -> dict[str, Bit]:
    """What a vault with registers puts to its processor."""
    g, operations = machine.graph, subject.plan.operations
    own_requests = asked_in(subject.script.steps)

    def wire(paths: str) -> BitVector:
        return machine.word(_wires(subject, paths))

    def asks_for(wanted: Iterable[Operation]) -> Bit:
        op = wire("processor.request__payload.op")
        return g.any(g.equal(op, code) for code in operations.codes_of(wanted))

    own, asked = wire("own processor.request__valid")
    callers = machine.word(subject.request(*_numbers(subject)[1]))
    return {
        "the number goes only with a request of the vault's own": (
            (~own).implies(g.equal(wire(_to_processor(subject)), callers))
        ),
        f"such a request is one of these: {', '.join(each.name for each in own_requests)}": (
            (asked & own).implies(asks_for(own_requests))
        ),
        "no caller's request is passed on as a private one, or as one that the vault takes": (
            (asked & ~own).implies(~asks_for([*operations.private, *operations.in_vault]))
        ),
    }
