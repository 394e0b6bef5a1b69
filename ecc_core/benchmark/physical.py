"""Upsets and switching activity, on the gates of plain cores and of hardened ones."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from random import Random

from ..compiler.microcode import Entry
from ..designs.plan import Plan
from ..errors import EccError
from ..files.curves import CurveLike
from ..model.binary_field import set_bits
from ..model.curve import Point
from ..model.drbg import Drbg
from ..model.ecdsa import candidates, order_bytes
from ..model.edwards_curve import EdwardsCurve
from ..model.prime_curve import PrimeCurve
from ..model.prime_field import PrimeField
from ..protocol.codes import Flag, Status
from ..protocol.operation import Operation
from ..protocol.schema import Request
from ..protocol.sealing import hash_for
from ..rtl.blinder import blinding_cycles
from ..schemes.catalogue import CODES
from ..sim.requests import run_request
from ..sim.simulator import open_core
from ..verify.gates import Copies
from ..verify.harness import OUTPUTS
from ..verify.netlist import Net, Netlist
from ..verify.oracle import Oracle
from ..verify.references.base import GOOD_NOISE, TrialStep
from ..verify.subject import Subject
from .tables import on_every_core, table
from .targets import Blocks, Target

# A prime field's products are broken into gates only up to 32 bits.
_SMALL_PRIME = PrimeCurve(
    PrimeField(2**31 - 1), a=-3, b=132, generator=Point(0, 2081137210), order=2147448181
)
_SMALL_EDWARDS = EdwardsCurve(
    PrimeField(2**31 - 19), a=-1, b=32, generator=Point(13, 839686735), order=268432037
)
_CORES: dict[str, tuple[CurveLike, str]] = {
    "ladder": ("B-163", ""),
    "comb": ("B-163", "public_key"),
    "buckets": (_SMALL_PRIME, "ecdh"),
}
PLANS = {
    f"{method}{', hardened' * harden}": Plan.of(curve, operations=operation, harden=harden)
    for method, (curve, operation) in _CORES.items()
    for harden in (False, True)
}
"""The cores of the studies. Each core is asked for the last of its operations."""
SIGNERS = {
    "signature": Plan.of("B-163", operations="sign"),
    "signature, hardened": Plan.of("B-163", operations="sign", harden=True),
    "signature on the prime curve, hardened": Plan.of(_SMALL_PRIME, operations="sign", harden=True),
    "sealed signature, hardened": Plan.of("B-163", operations="sign_sealed", harden=True),
    "sealed signature, hardened `tiny`": Plan.of(
        _SMALL_PRIME, "tiny", operations="sign_sealed", harden=True
    ),
    "EdDSA": Plan.of(_SMALL_EDWARDS, operations="sign"),
    "EdDSA, hardened": Plan.of(_SMALL_EDWARDS, operations="sign", harden=True),
}
OUTCOMES = ("the right result", "a refusal", "infinity", "no answer", "a wrong result")
UPSETS, TRACES = 1000, 2000
THRESHOLD = 4.5  # the usual one for this test


def _studied(plan: Plan) -> Operation:
    """The operation that the core was made for, among those that this implies."""
    return plan.operations.named("sign_sealed") if plan.seals else plan.operations.public[-1]


def _entry(plan: Plan) -> Entry:
    """The routine of the studied operation, in a core that has no vault."""
    return plan.program.entries[plan.operations.code_of(_studied(plan))]


def _requests(plan: Plan, scalar: int, rng: Random) -> list[Request]:
    """The requests of one copy, with this scalar or key. The last is studied; for EdDSA, both are.

    A sealed signature is deterministic, so that it has one right value. Its first nonce is good, so
    that all take the same time.
    """
    n, op, bits = (
        plan.curve.order,
        CODES[_studied(plan).name],
        plan.request_fields.get("entropy", 0),
    )
    job = Request(scalar, *plan.curve.generator, op=op, entropy=rng.getrandbits(bits))
    if "sign" not in plan.operations.names:
        return [job]
    if _studied(plan).rereads:
        return [job._replace(op=op, data=scalar, length=4) for op in (CODES["sign"], op)]
    if not plan.seals:
        return [job._replace(x2=rng.randrange(n), y2=rng.randrange(1, n))]

    def is_quick(e: int) -> bool:
        seed = b"".join(number.to_bytes(order_bytes(plan.curve)) for number in (scalar, e))
        return 0 < next(candidates(Drbg(hash_for(plan.curve).name, seed), n)) < n

    e = next(filter(is_quick, iter(lambda: rng.randrange(n), None)))
    return [
        Request(scalar, op=CODES["seal_key"], slot=1, flags=Flag.SIGNING),
        job._replace(k=0, x2=e, slot=1, flags=Flag.DETERMINISTIC),
    ]


def started(plan: Plan, netlist: Netlist, scalars: Sequence[int], rng: Random) -> Copies:
    """A copy for each scalar, which has just accepted it with the generator."""
    return _started(plan, netlist, [_requests(plan, scalar, rng) for scalar in scalars])


def _started(plan: Plan, netlist: Netlist, requests: Sequence[Sequence[Request]]) -> Copies:
    copies, rng = Copies(netlist, len(requests)), Random(0)
    for jobs in zip(*requests, strict=True):
        copies.poke(out_ready=1)
        while not copies.peek("in_ready"):
            _give_noise(plan, copies, rng, len(requests))
            copies.tick()
        _offer(plan, copies, jobs)
        copies.poke(in_valid=1, out_ready=0)
        copies.tick()
        copies.poke(in_valid=0)
    return copies


def _give_noise(plan: Plan, copies: Copies, rng: Random, count: int) -> None:
    """A core that blinds by itself refuses a request unless it gets noise."""
    if plan.operations.blinded:
        copies.poke(noise_valid=1)
        copies.poke_planes("noise_bit", [rng.getrandbits(count)])


def _offer(plan: Plan, copies: Copies, jobs: Sequence[Request]) -> None:
    copies.poke(**{f"in_{n}": [int(getattr(job, n)) for job in jobs] for n in plan.request_fields})


def upsets(plan: Plan, count: int = UPSETS) -> list[tuple[str, str]]:
    """Flip one flip-flop or memory bit in one cycle of each job. Gives each place and outcome."""
    netlist, rng = Subject.of(plan).netlist, Random(0)
    scalars = [rng.randrange(1, plan.curve.order) for _ in range(count)]
    requests = [_requests(plan, scalar, rng) for scalar in scalars]
    studied = 2 if _studied(plan).rereads else 1
    copies = _started(plan, netlist, [each[: len(each) + 1 - studied] for each in requests])
    cycles = sum(_cycles(plan, requests[0])[-studied:])
    flips = [(rng.randrange(cycles + 1), rng.randrange(len(copies.flops))) for _ in scalars]
    _offer(plan, copies, [each[-1] for each in requests])
    copies.poke(out_ready=1)
    answers: list[list[tuple[int, ...]]] = [[] for _ in scalars]
    waiting, asking = (1 << count) - 1, 0  # for an answer; and to put a second request
    for cycle in range(2 * cycles):
        for copy, (when, flop) in enumerate(flips):
            if when == cycle:
                copies.flip(flop, copy)
        (valid,), (ready,) = copies.planes("out_valid"), copies.planes("in_ready")
        still_asking = asking & ~ready
        for copy in set_bits(valid & waiting):
            answers[copy].append(tuple(copies.peek(port, copy) for port in OUTPUTS))
            if len(answers[copy]) == studied or answers[copy][-1][0]:
                waiting ^= 1 << copy
            else:
                still_asking |= 1 << copy
        if not waiting:
            break
        _give_noise(plan, copies, rng, count)
        copies.tick()
        if still_asking != asking:
            asking = still_asking
            copies.poke(in_valid=[asking >> copy & 1 for copy in range(count)])

    def outcome(copy: int) -> str:
        if waiting >> copy & 1:
            return "no answer"
        if status := answers[copy][-1][0]:
            return "infinity" if status == Status.INFINITY else "a refusal"
        return OUTCOMES[0 if answers[copy] == _expected(plan, requests[copy])[-studied:] else -1]

    places, outcomes = _places(netlist), list(map(outcome, range(count)))
    if OUTCOMES[0] not in outcomes:
        raise EccError(f"{plan} has given no right result, so its upsets show nothing")
    return list(zip((places[copies.flops[flop]] for _, flop in flips), outcomes, strict=True))


def _expected(plan: Plan, requests: Sequence[Request]) -> list[tuple[int, ...]]:
    """The model's ``OUTPUTS``. Noise only blinds these requests, so any that is good will do."""
    oracle = Oracle(plan)
    return [oracle.outputs(oracle.prepare(TrialStep(each)))[: len(OUTPUTS)] for each in requests]


def _cycles(plan: Plan, requests: Sequence[Request]) -> list[int]:
    if not plan.hashes:
        return [_entry(plan).cycles]
    with closing(open_core(plan, "auto")) as bench:
        found = [run_request(bench, plan, request, noise=GOOD_NOISE) for request in requests]
    if [(each.status, each.x, each.y) for each in found] != _expected(plan, requests):
        raise EccError(f"{plan} differs from the model even without an upset")
    return [each.cycles for each in found]


def _places(netlist: Netlist) -> dict[Net, str]:
    """The part of the core that each net is in."""
    parts = {
        "the output register": r"out_",
        "the sequencer's control word": r"core\.wiped(\.processor)?\.sequencer\.(control|word)",
        "the sequencer's counters": r"core\.wiped(\.processor)?\.sequencer\.",
        "the register file": r"core\.wiped(\.processor)?\.datapath\.register",
        "an input register": r"core\.wiped(\.processor)?\.datapath\.input_",
        "a flag": r"core\.wiped(\.processor)?\.datapath\.flags",
        "the scalar": r"core\.wiped(\.processor)?\.datapath\.scalar",
        "the table's address or output": r"core\.wiped(\.processor)?\.datapath\.table",
        "the buckets": r"core\.wiped(\.processor)?\.datapath\.points",
        "a unit's pipeline": r"core\.wiped(\.processor)?\.datapath",
        "the key store": r"core\.wiped(\.processor|\.rows)?\.keys",
        "a word-serial processor": r"core\.wiped\.rows\.processor",
        "the vault or the handshake": r"",
    }
    return {
        net: part
        for part, pattern in reversed(parts.items())
        for name, nets in netlist.wires.items()
        if re.match(pattern, name)
        for net in nets
    }


def t_statistics(plan: Plan, traces: int = TRACES) -> list[float]:
    """Welch's t in each cycle, between a fixed scalar and random ones, of the bits that toggle."""
    import numpy as np  # Importing it takes a moment, which the other benchmarks need not pay.

    rng, n, half = Random(0), plan.curve.order, traces // 2
    scalars = [rng.randrange(1, n)] * half + [rng.randrange(1, n) for _ in range(half)]
    copies, size, found = (
        started(plan, Subject.of(plan).netlist, scalars, rng),
        -(-traces // 8),
        [],
    )
    for _ in range(_entry(plan).cycles):
        before = copies.state
        copies.tick()
        changes = (old ^ new for old, new in zip(before, copies.state, strict=True) if old != new)
        planes = np.frombuffer(b"".join(c.to_bytes(size, "little") for c in changes), np.uint8)
        toggles = np.unpackbits(planes.reshape(-1, size), axis=1, bitorder="little").sum(
            axis=0, dtype=np.int32
        )
        fixed, varied = toggles[:half], toggles[half : 2 * half]
        spread = ((fixed.var(ddof=1) + varied.var(ddof=1)) / half) ** 0.5
        found.append(float((fixed.mean() - varied.mean()) / spread) if spread else 0.0)
    return found


def method_cycles(plan: Plan) -> slice:
    """From the scalar's first reading to the end of the method's main loop."""
    hardening, (main, *_) = plan.program.context.hardening, _entry(plan).breakdown.values()
    return slice(blinding_cycles(hardening) + 6 if hardening else 0, main)


def upset_blocks() -> Blocks:
    plans = PLANS | SIGNERS
    runs = dict(zip(plans, on_every_core(upsets, list(plans.values())), strict=True))
    counts = {name: Counter(outcome for _, outcome in run) for name, run in runs.items()}
    rows = ((name, *map(count.__getitem__, OUTCOMES)) for name, count in counts.items())
    text = table(("core", *OUTCOMES), rows) + "\n"
    for name, run in runs.items():
        places = Counter(place for place, outcome in run if outcome == OUTCOMES[-1])
        listed = ", ".join(f"{place} {n}" for place, n in places.most_common())
        if plans[name].design.harden and places:
            text += f"- Wrong results by where the upset was ({name}): {listed}.\n"
    yield text
    for name in (name for name, plan in SIGNERS.items() if plan.design.harden):
        yield Target(f"{name}: wrong results in {UPSETS:,} upsets", 0, counts[name][OUTCOMES[-1]])


def leakage_blocks() -> Blocks:
    runs = dict(zip(PLANS, on_every_core(t_statistics, list(PLANS.values())), strict=True))

    def figures(run: Sequence[float]) -> tuple[str, str]:
        return (
            f"{max(map(abs, run)):.1f}",
            f"{sum(abs(t) > THRESHOLD for t in run):,} of {len(run):,}",
        )

    rows = (
        (name, *figures(run[method_cycles(PLANS[name])]), *figures(run))
        for name, run in runs.items()
    )
    header = (
        "core",
        "main loop: greatest t",
        f"cycles above {THRESHOLD}",
        "whole job: greatest t",
        f"cycles above {THRESHOLD}",
    )
    yield table(header, rows)
