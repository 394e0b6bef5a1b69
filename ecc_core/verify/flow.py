"""Taint analysis on the netlist: where there is no path of gates and flip-flops, nothing leaks."""

from collections.abc import Collection, Iterable, Iterator

from ..ir.script import SlotHolds, Source, Test
from ..protocol.schema import RESPONSE
from .netlist import Net, Netlist, ProofError
from .subject import SECRETS, Subject

_VALUES = [f"out_{name}" for name, member in RESPONSE.items() if not member.public]
_VALUES += ["wb_dat_r", "s_axi_rdata", "s_apb_prdata", "m_axis_tdata"]
_VERDICTS = (
    Test.IN_RANGE,
    Test.NOISE_FAILED,
    Test.HAS_ROOT,
    Test.TOO_WIDE,
    Test.DIFFERS,
    Test.OCCUPIED,
    Test.HOLDS_NUMBER,
)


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
    handshake = [*subject.port("request__ready"), *subject.port("response__valid")]
    handshake += [net for name in netlist.outputs if name not in _VALUES for net in netlist[name]]
    paths, verdicts = ["sequencer.address", "sequencer.word"], vault_verdicts(subject)
    if subject.plan.design.is_serial:
        paths = [f"{subject.rows}processor.stepper.{name}" for name in ("now", "step", "takes")]
        verdicts += (net for each in subject.processors for net in _serial_verdicts(each))
    sequencer = [net for each in subject.processors for path in paths for net in each.wire(path)]
    if not secrets:
        raise ProofError("the operands are not where the proof looks for them")
    if subject.plan.seals:
        secrets += [*netlist["root_secret"], *netlist["noise_bit"]]
    for what, sinks in (("the sequencer", sequencer), ("the handshake", handshake)):
        if reaches(netlist, secrets, sinks, verdicts):
            raise ProofError(f"a bit of the key or the point can reach {what}, and so the time")
    if subject.plan.seals:
        yield (
            "no bit of a key, a point, the root secret or the noise reaches the sequencer or the "
            "handshake, except by whether a candidate or the request is refused"
        )
    elif subject.script.operands():
        yield (
            "no bit of a key, a point or a message reaches the sequencer or the handshake, except "
            "by whether the request is refused"
        )
    elif subject.plan.design.is_serial:
        yield (
            "no key or point bit reaches the sequencer or the handshake, except by whether the "
            "request is refused"
        )
    else:
        yield "no key or point bit reaches the sequencer or the handshake"
    if subject.plan.design.any_curve:
        yield "nor does a loaded curve, but by its size and the width of its order"


def _serial_verdicts(subject: Subject) -> list[Net]:
    """What a word-serial core's time may depend on. A claim of its own deals with the digit."""
    paths = ["door.refusal_1", "processor.digit_factor"]
    paths += (p for p in ("door.size", "door.order_bits") if subject.has_wire(subject.rows + p))
    return [net for path in paths for net in subject.wire(subject.rows + path)]


def vault_verdicts(subject: Subject) -> list[Net]:
    """The vault's tests that depend on a secret, each of which only refuses something."""
    if not subject.plan.hashes:
        return []
    wires = ["foreign"] + ["alarm"] * subject.plan.design.harden
    conditions = subject.script.conditions
    wires += [f"test_{test.name}" for test in _VERDICTS if test in conditions]
    wires += [f"holds_{each.use.name}" for each in conditions if isinstance(each, SlotHolds)]
    if subject.script.operands():
        wires += ["refuses_nonce", "succeeded"]
    return [net for wire in wires for net in subject.vault(wire)]


def prove_write_only(subject: Subject) -> Iterator[str]:
    netlist = subject.netlist
    outputs = [net for name in netlist.outputs for net in netlist[name]]
    if subject.plan.program.has_slots:
        stored = [
            net for name, nets in netlist.wires.items() if ".keys.slots[" in name for net in nets
        ]
        keys = subject.rows + "keys." if subject.is_in_rows else "keys."
        exit = subject.wire(keys + ("released" if subject.is_in_rows else "o__payload.k"))
        alarm = keys + ("is_faulty" if subject.is_in_rows else "upset")
        alarms = subject.wire(alarm) if subject.plan.design.harden else []
        if not reaches(netlist, stored, exit):
            raise ProofError("the slots are not where the proof looks for them")
        if reaches(netlist, stored, outputs, [*exit, *_lent(subject), *alarms]):
            raise ProofError("a slot reaches an output other than as a request's key")
        to_vault = ", or to the vault" * bool(_lent(subject))
        checked = ", but for a check of their parity" * subject.plan.design.harden
        yield f"a slot's bits go nowhere but into a request's k{to_vault}{checked}"
    if subject.bus and not subject.is_windowed:
        if reaches(
            netlist,
            subject.request(*SECRETS),
            outputs,
            [*subject.port("response__payload"), *vault_verdicts(subject)],
        ):
            raise ProofError("an operand register can be read from the bus")
        yield "no operand register reaches the bus, except through the core's response"


def _lent(subject: Subject) -> list[Net]:
    """The vault's copies of what the key store shows it."""
    wires = ["mover.picked_KEY"] * (Source.KEY in subject.script.sources)
    wires += ["test_HOLDS_NUMBER"] * (Test.HOLDS_NUMBER in subject.script.conditions)
    return [net for wire in wires for net in subject.vault(wire)]
