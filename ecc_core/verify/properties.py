"""What holds at the ports in every cycle, for every sequence of inputs, by a model checker."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

from ..gateware.sequencer import landmarks
from ..protocol.codes import KEY_DELAY, REPLACE, SLOT_BITS
from ..protocol.operation import Content, KeyUse, Operation, SlotRole
from .claims import Claims, holds_until_taken, opened, proved
from .serial import properties as serial
from .solver import Bit, BitVector, Graph, SymbolicCircuit
from .subject import Subject

ClaimMaker = Callable[[Subject], Claims]


def groups(subject: Subject) -> list[ClaimMaker]:
    """The groups of claims that apply to this core."""
    buses: dict[str | None, list[ClaimMaker]] = {
        None: [],
        "wishbone": [_wishbone],
        "axi-lite": [_axi],
        "apb": [_apb],
        "axi-stream": [_axi_stream],
    }
    plan = subject.plan
    own: list[ClaimMaker] = [serial.streams if plan.design.is_serial else _streams]
    own += [serial.loading, serial.handles] if plan.design.any_curve else []
    if plan.program.has_slots:
        own.append(serial.slots if subject.is_in_rows else _slots)
    return [*own, _held_reset, *buses[subject.bus]]


def prove_properties(subject: Subject, group: ClaimMaker) -> Iterator[str]:
    is_of_each = group in (_streams, serial.streams, serial.offsets)
    for part in subject.processors if is_of_each else [subject]:
        claims = proved(group(part))
    where = "in each processor, " * (subject.plan.design.cores > 1)
    where += "behind the vault, " * (subject.plan.hashes and not subject.is_in_rows)
    yield from (where + claim if is_of_each else claim for claim in claims)


def _streams(subject: Subject) -> Claims:
    inputs = ("request__valid", "request__payload", "response__ready")
    is_batched = subject.plan.design.is_batched
    inner = ["datapath.flags", "datapath.outputs", *["responds"] * is_batched]
    inner += ["intake.asked"] * (is_batched and subject.plan.program.has_opcodes)
    g, reset, wire = opened(subject, *inputs, *inner)
    (offered,), (ready,) = wire("request__valid"), wire("request__ready")
    (valid,), (taken,) = wire("response__valid"), wire("response__ready")
    status, values = (
        wire("response__payload.status"),
        [bit for name in "xy" for bit in wire(f"response__payload.{name}")],
    )

    claims = {
        "a response holds until it is taken": holds_until_taken(
            g, valid, taken, reset, status, values
        )
    }
    is_blank = (~valid | g.any(status)).implies(~g.any(values))
    claims["x and y are zero unless a response of status 0 is offered"] = is_blank
    if is_batched:  # To count its requests takes a whole program, which is left to the trials.
        return Claims(g, claims, [wire("answers")[0].implies(~valid)], depth=4)

    # Bit i is set while more than i requests wait for their responses to be taken.
    waiting, drivers = zip(*(g.register() for _ in range(2)), strict=True)
    up, down = offered & ready & ~(valid & taken), valid & taken & ~(offered & ready)
    for drive, below, own, above in zip(
        drivers, (g.true, *waiting), waiting, (*waiting[1:], g.false), strict=False
    ):
        drive(~reset & (up & below | down & above | ~up & ~down & own))
    claims["no response comes without a request since the last reset"] = valid.implies(waiting[0])
    claims["no more requests are taken than there is room for (1)"] = ~waiting[-1]
    return Claims(g, claims, list(_invariants(subject, g, wire, valid, waiting)), depth=3)


def _invariants(
    subject: Subject, g: Graph, wire: Callable[[str], BitVector], valid: Bit, waiting: BitVector
) -> Iterator[Bit]:
    """How the sequencer stands in its round. The control word follows its ``word``."""
    program, address = subject.plan.program, wire("sequencer.address")
    last, ahead = len(program.words), program.prefetch
    for name, addresses in landmarks(program).items():
        yield ~(wire(f"sequencer.{name}")[0] ^ g.any(g.equal(address, at) for at in addresses))
    if program.has_opcodes:
        carry, wanted = g.true, wire("sequencer.wanted")
        for bit, following in zip(address, wire("sequencer.following"), strict=True):
            yield ~(following ^ bit ^ carry)
            carry &= bit
        yield g.any(wanted) & ~g.any(a & b for a, b in combinations(wanted, 2))
    if (last + 1).bit_length() <= len(address):
        yield ~g.at_least(address, last + 1)

    # Each stage on the way from the store has the word before that of the stage before it.
    stages = _prefetched(subject, g, wire)
    stages.append(lambda name: wire(f"sequencer.word.{name}")[0])
    for number, stage in enumerate(stages):
        yield ~(stage("idle") ^ g.equal(address, number))
        yield ~(stage("respond") ^ g.equal(address, number - 1 if number else last))
        yield (stage("idle") | stage("respond")).implies(~stage("repeats"))
    for number, stage in enumerate(stages[:-1]):
        yield g.equal(address, number + 1).implies(stage("repeats"))
    idle_next, repeats = stages[-1]("idle"), stages[-1]("repeats")
    (idle,), (responding,) = wire("datapath.control.idle"), wire("datapath.control.respond")
    yield responding.implies(idle_next)
    yield idle.implies(g.equal(address, ahead + 1))
    yield idle.implies(repeats if program.words[0].cycles > 1 else ~repeats)
    (unasked,) = wire("unasked")  # The processor is wiping itself after a reset.
    yield unasked.implies(~idle & (responding | ~idle_next))
    yield valid.implies(idle)
    busy = ~unasked & (responding | ~idle & ~idle_next)
    yield ~(waiting[0] ^ (valid | busy))
    yield ~(waiting[1] ^ (valid & busy))


def _prefetched(
    subject: Subject, g: Graph, wire: Callable[[str], BitVector]
) -> list[Callable[[str], Bit]]:
    """If the store is read ahead: its output and the register behind it, by a member's name."""
    if not subject.plan.program.prefetch:
        return []
    word, banks = subject.wire("sequencer.word"), ["sequencer.rom_0", "sequencer.rom_1"]
    banks = [bank for bank in banks if subject.has_wire(f"{bank}_fetched")]

    def place(name: str) -> int:
        return word.index(*subject.wire(f"sequencer.word.{name}"))

    return [
        lambda name: g.any(wire(f"{b}_word")[place(name)] & wire(f"{b}_is_read")[0] for b in banks),
        lambda name: g.any(wire(f"{bank}_fetched")[place(name)] for bank in banks),
    ]


def _slots(subject: Subject) -> Claims:
    vault = ["keys.sealing__flags"] * subject.plan.seals
    vault += ["keys.sealing__lend"] * subject.plan.operations.lends_keys
    g, reset, wire = opened(subject, "keys.i__valid", "keys.i__payload", "keys.o__ready", *vault)
    op, given, passed = (
        wire("keys.i__payload.op"),
        wire("keys.i__payload.k"),
        wire("keys.o__payload.k"),
    )
    (offered,), (ready,) = wire("keys.i__valid"), wire("keys.i__ready")

    operations = subject.plan.operations

    def among(is_wanted: Callable[[Operation], bool]) -> Bit:
        known = operations.in_processor.items()
        return g.any(g.equal(op, code) for code, each in known if is_wanted(each))

    def has_role(role: SlotRole) -> Bit:
        return among(lambda each: each.slot is role)

    accepted, last = offered & ready, (1 << SLOT_BITS) - 1
    unwiped, bits = wire("keys.unwiped"), subject.plan.program.context.key_bits
    forgets = reset | accepted & has_role(SlotRole.CLEARS)

    def loads_for(use: KeyUse) -> Bit:
        return among(lambda each: each.slot is SlotRole.STORES and each.key_uses == (use,))

    ways = {use: loads_for(use) for use in operations.key_uses}  # of giving a key each use
    if operations.seals:
        sealing, flags = (
            has_role(SlotRole.STORES) & ~g.any(ways.values()),
            wire("keys.sealing__flags"),
        )
        for use in reversed(operations.sealed_uses):
            is_asked = g.all(bit for i, bit in enumerate(flags) if (use.flags or 0) >> i & 1)
            ways[use] |= sealing & is_asked
            sealing &= ~is_asked

    permitted = {use: among(partial(Operation.permits, use=use.code)) for use in ways}

    def of_request(bit: Bit) -> Bit:
        """Whether the bit held for the request whose key is due, with no other or reset since."""
        bit &= accepted
        for _ in range(KEY_DELAY):
            bit = g.past(bit & ~reset) & ~accepted
        return bit

    asks_to_replace = has_role(SlotRole.STORES) & g.equal(wire("keys.i__payload.infinity"), REPLACE)
    destroys = asks_to_replace | has_role(SlotRole.ERASES)
    was_wiping = g.past(g.past(g.any(unwiped)))  # The write comes a cycle after the count.
    loaded, may_use, is_kept, lemmas = g.false, g.false, g.true, []
    for slot in range(1, last + 1):
        named = g.equal(wire("keys.i__payload.slot"), slot)
        given_for = {use: g.since(accepted & named & way, forgets) for use, way in ways.items()}
        loaded |= named & g.any(given_for.values())
        may_use |= named & g.any(given_for[use] & permitted[use] for use in ways)
        key, use_bits = wire(f"keys.slots[{slot}]")[:bits], wire(f"keys.uses[{slot}]")
        waits = g.any(g.equal(unwiped, n) for n in range(slot, last + 1))
        wiped = ~waits & ~g.past(waits)
        as_given = g.any(g.equal(use_bits, use.code) & given_for[use] for use in ways)
        lemmas.append((wiped & g.any(use_bits)).implies(as_given))
        is_lost = g.past(g.any(use_bits)) & ~g.stable([*key, *use_bits])
        is_kept &= is_lost.implies(was_wiping | g.past(of_request(named & destroys)))

    (free,), (starts_wiping, *_) = wire("keys.free"), wire("keys.clearing")
    written = g.any([*wire("keys.given"), *wire("keys.use")])
    lemmas.append(g.any(unwiped).implies(~free & (starts_wiping | ~written)))

    # Where keys are strings, the store sets the lowest bit of a caller's own.
    marked = g.equal(passed[1:], given[1:]) & passed[0] & free
    is_given = g.equal(passed, given) | (marked if subject.plan.curve.raw_key_bytes else g.false)
    released = g.any(passed) & ~is_given
    validates = among(lambda each: each.slot.reads) & g.equal(wire("keys.o__payload.op"), op)
    on_release = {
        "a stored key goes only to an operation that validates": validates,
        "a slot gives no key unless it was loaded after the last reset or clear": loaded,
        "a stored key goes only to what it was loaded for, and never with a caller's nonce": (
            may_use & ~among(lambda each: each.has_operand(Content.NONCE))
        ),
    }
    claims = {text: released.implies(of_request(claim)) for text, claim in on_release.items()}
    claims["a slot keeps its key until a wipe, or a request to replace or erase that"] = is_kept
    return Claims(g, claims, lemmas, depth=KEY_DELAY + 4)


def _held_reset(subject: Subject) -> Claims:
    """Whatever the processors and the vault offer."""
    offers = [subject.outermost(name)[0] for name in ("request__ready", "response__valid")]
    machine = SymbolicCircuit(g := Graph(), subject.netlist, offers)
    outer, (inner,) = machine.bit("rst"), machine.word([subject.reset])
    was_reset = ~g.past(~outer)  # Power comes as if after one.
    streams = [*subject.wiper("request__ready"), *subject.wiper("response__valid")]
    is_used = g.any(machine.word([*streams, *subject.outermost("request__valid")]))
    claims = {
        "the wipe starts as a reset begins, runs while it is held, and starts again as it ends": ~(
            inner ^ outer ^ was_reset
        ),
        "no request is taken and no response offered while a reset is held": was_reset.implies(
            ~is_used
        ),
    }
    return Claims(g, claims)


def _around_core(subject: Subject) -> tuple[Graph, SymbolicCircuit]:
    """The netlist, with the core's outputs left to be anything."""
    outputs = ("request__ready", "response__valid", "response__payload")
    cut = [net for output in outputs for net in subject.port(output)]
    if subject.is_windowed:  # Its results come by another way, behind which is all of its RAM.
        cut += subject.netlist["registers.core.word"]
    machine = SymbolicCircuit(Graph(), subject.netlist, cut)
    return machine.graph, machine


def _wishbone(subject: Subject) -> Claims:
    g, machine = _around_core(subject)
    cyc, stb, ack, err = (machine.bit(f"wb_{name}") for name in ("cyc", "stb", "ack", "err"))
    waited = cyc & stb & g.past(cyc & stb & ~ack & ~err & ~machine.bit("rst"))
    writes, (carried_out,) = machine.bit("wb_we"), machine.word(subject.port("access__valid"))
    is_same = cyc & stb & writes & g.stable(machine["wb_adr"])
    claims = {
        "Wishbone answers only an access that has waited a cycle": (ack | err).implies(waited),
        "Wishbone answers in the cycle after the strobe": waited.implies(ack | err),
        "Wishbone never gives both ack and err": ~(ack & err),
        "Wishbone does not carry out a refused write whose strobe is held": (
            g.since(err & writes, ~is_same & ~(err & writes) | machine.bit("rst")) & is_same
        ).implies(~(carried_out | ack)),
    }
    return Claims(g, claims)


def _axi(subject: Subject) -> Claims:
    g, machine = _around_core(subject)
    reset, channels = machine.bit("rst"), ("aw", "w", "b", "ar", "r")
    valid, ready = (
        {c: machine.bit(f"s_axi_{c}{pin}") for c in channels} for pin in ("valid", "ready")
    )
    moves = {c: valid[c] & ready[c] for c in channels}
    withdrawn = g.any(~holds_until_taken(g, valid[c], ready[c], reset) for c in ("aw", "w", "ar"))
    lawful = ~withdrawn & ~g.since(withdrawn, g.false)

    def answered(asking: str, answer: str, *payload: str) -> Bit:
        owed = g.since(moves[asking], moves[answer] | reset)
        words = (machine[f"s_axi_{name}"] for name in payload)
        once = ~(valid[answer] ^ owed) & ~(moves[asking] & owed)
        return once & holds_until_taken(g, valid[answer], ready[answer], reset, *words)

    claims = {
        "each AXI write gets one response, which holds until it is taken": answered(
            "aw", "b", "bresp"
        ),
        "each AXI read likewise": answered("ar", "r", "rresp", "rdata"),
        "an AXI write's address and data are taken together": ~(moves["aw"] ^ moves["w"]),
    }
    return Claims(g, {text: lawful.implies(claim) for text, claim in claims.items()})


def _apb(subject: Subject) -> Claims:
    g, machine = _around_core(subject)
    pins = "sel", "enable", "ready", "slverr"
    selected, enabled, ready, error = (machine.bit(f"s_apb_p{pin}") for pin in pins)
    waited = g.past(selected & enabled & ~ready & ~machine.bit("rst"))
    claims = {
        "APB is ready only after a cycle of an access phase": ready.implies(waited),
        "APB has one wait state": waited.implies(ready),
        "APB gives no error and no data unless it is ready": (
            error | g.any(machine["s_apb_prdata"])
        ).implies(ready),
    }
    return Claims(g, claims)


def _axi_stream(subject: Subject) -> Claims:
    g, machine = _around_core(subject)
    valid, ready = machine.bit("m_axis_tvalid"), machine.bit("m_axis_tready")
    word = [*machine["m_axis_tdata"], machine.bit("m_axis_tlast")]
    claims = {
        "a word of a response's packet holds until it is taken": holds_until_taken(
            g, valid, ready, machine.bit("rst"), word
        ),
        "the stream's data is zero while no word is offered": g.any(word).implies(valid),
    }
    return Claims(g, claims)
