"""Taint analysis on the netlist: where there is no path of gates and flip-flops, nothing leaks."""

from collections.abc import Collection, Iterable, Iterator

from ..protocol.schema import RESPONSE
from .netlist import Net, Netlist, ProofError
from .subject import SECRETS, Subject

_VALUES = [f"out_{name}" for name, member in RESPONSE.items() if not member.public]
_VALUES += ["wb_dat_r", "s_axi_rdata"]


def reaches(
    netlist: Netlist, sources: Collection[Net], sinks: Iterable[Net], barrier: Iterable[Net] = ()
) -> bool:
    """Whether any source can affect any sink, at any time, other than through the barrier."""
    sources, barrier = set(sources), set(barrier)
    return any(net in sources for net in netlist.cone(sinks, sources | barrier, clocked=True))


def prove_constant_time(subject: Subject) -> Iterator[str]:
    """Data does steer multiplexers and set the status. Neither is among the sinks."""
    secrets = subject.request(*SECRETS)
    netlist = subject.netlist
    handshake = [*subject.wire("request__ready"), *subject.wire("response__valid")]
    handshake += [net for name in netlist.outputs if name not in _VALUES for net in netlist[name]]
    paths = "sequencer.address", "sequencer.word"
    sequencer = [net for each in subject.processors for path in paths for net in each.wire(path)]
    for what, sinks in (("the sequencer", sequencer), ("the handshake", handshake)):
        if reaches(netlist, secrets, sinks):
            raise ProofError(f"a bit of the key or the point can reach {what}, and so the time")
    yield "no key or point bit reaches the sequencer or the handshake"


def prove_write_only(subject: Subject) -> Iterator[str]:
    netlist = subject.netlist
    outputs = [net for name in netlist.outputs for net in netlist[name]]
    if subject.plan.program.has_slots:
        stored = [
            net for name, nets in netlist.wires.items() if ".keys.slots[" in name for net in nets
        ]
        if not reaches(netlist, stored, exit := subject.wire("keys.o__payload.k")):
            raise ProofError("the slots are not where the proof looks for them")
        if reaches(netlist, stored, outputs, exit):
            raise ProofError("a slot reaches an output other than as a request's key")
        yield "a slot's bits go nowhere but into a request's k"
    if subject.bus:
        if reaches(netlist, subject.request(*SECRETS), outputs, subject.wire("response__payload")):
            raise ProofError("an operand register can be read from the bus")
        yield "no operand register reaches the bus, except through the core's response"
