"""A core's ports, driven and checked against the model."""

from collections import deque
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any, NamedTuple

from ..designs.plan import Plan
from ..errors import DeviceError
from ..protocol.operation import Content
from ..protocol.schema import Request, Response
from ..protocol.sealing import SEED_SAMPLES
from ..schemes.points.operations import MULTIPLY
from ..sim.bench import Bench
from ..sim.requests import run_request, stream_requests
from ..sim.simulator import open_core
from .jobs import random_jobs
from .netlist import ProofError
from .oracle import Oracle
from .packets import PacketMaster
from .references.base import TRIAL_ROOT, Trial, TrialStep
from .transport import Master

OUTPUTS = ("out_status", "out_x", "out_y")

Job = Sequence[int]
"""A ``Request``, or its first members."""


class _Due(NamedTuple):
    cycle: int
    is_fixed: bool
    """Otherwise the answer may come sooner."""
    outputs: tuple[int, ...]


class Harness:
    """Drives a core that has just been reset, and raises ``ProofError`` at any wrong output.

    ``bench`` may be the name of a simulator. ``cycle``, ``submit`` and ``run`` check the core's own
    ports in every cycle. The other methods look only at answers, and work through a ``bus`` too.
    """

    def __init__(self, plan: Plan, bench: Bench | str = "builtin", bus: str | None = None) -> None:
        self.plan, program = plan, plan.program
        self.bench = open_core(plan, bench) if isinstance(bench, str) else bench
        self.latency = max(entry.cycles for entry in program.entries.values())
        self.inputs = plan.request_fields
        self.rng = Random(0)
        self._oracle = Oracle(plan)
        self.reference = self._oracle.reference
        self._noise = 0  # the samples that the source has yet to give
        if plan.seals:
            self.bench.poke(root_secret=TRIAL_ROOT)
        self.now = self._last_taken = 0
        self._patience = plan.patience
        # In a batch, or behind a vault that does not wait, a job's time depends on its neighbours.
        self._is_untimed = plan.design.is_batched or (plan.design.overlaps_jobs and plan.hashes)
        self._stalled = False  # whether an answer has been kept waiting since the core was empty
        self._in_flight: deque[_Due] = deque()
        self.master: Master | PacketMaster | None = None
        if bus == "axi-stream":
            self.master = PacketMaster(self.bench, plan)
        elif bus:
            self.master = Master(self.bench, bus, plan)
            self.master.await_wipe()

    def expected(self, request: Request) -> tuple[int | None, tuple[int, ...]]:
        """The cycles that the request takes, if they are fixed, and what the outputs then are."""
        if self.plan.seals:
            self._noise = self.reference.noise = self.rng.getrandbits(SEED_SAMPLES)
        return self._stated_cycles(request), self._oracle.outputs(request)

    def random_jobs(self, each: int) -> list[Request]:
        return random_jobs(self.plan, each, self.rng)

    def cycle(self, job: Job | None = None, *, take: bool = True, reset: bool = False) -> bool:
        """Offer the job, or else noise, for a cycle. Return whether the job was accepted."""
        bench, in_flight = self.bench, self._in_flight
        due = bool(in_flight) and self.now >= in_flight[0].cycle
        if in_flight and not (self.plan.program.constant_time and in_flight[0].is_fixed):
            due |= bool(bench.peek("out_valid"))  # It may be early, but it is never late.
        if in_flight and self._is_untimed:
            due = bool(bench.peek("out_valid"))
            latest = max(in_flight[0].cycle, self._last_taken) + self._patience
            _require(due or self.now < latest, "an answer does not come")
        elif due and self._stalled and self.plan.design.cores > 1:
            due = bool(bench.peek("out_valid"))  # It may be late, but it is never early.
            _require(due or self.now < self._last_taken + self.latency, "an answer does not come")
        _require(bench.peek("out_valid") == due, f"out_valid is wrong in cycle {self.now}")
        self._stalled = bool(in_flight) and (self._stalled or (due and not take))
        outputs = self._outputs()
        # A digest is shifted in before it is due, and stays until the next request is taken.
        hashing = in_flight[0].outputs[-1] if in_flight else self.reference.digest
        right = in_flight[0].outputs if due else (0, 0, 0, outputs[-1] if hashing else 0)
        _require(outputs == right, f"the outputs are wrong in cycle {self.now}")
        if self.plan.seals:
            bench.poke(noise_valid=(given := self.rng.random() < 0.9), noise_bit=self._noise & 1)
            self._noise >>= given and bench.peek("noise_ready")

        noise = [self.rng.getrandbits(n) for n in (*[self.plan.curve.field.m] * 5, 2, 2)]
        request = _as_request(job or noise)
        self._offer(request, in_valid=bool(job), out_ready=take, rst=reset)
        accepted = bool(job and bench.peek("in_ready"))
        bench.run()
        self.now += 1
        if due and take:
            in_flight.popleft()
            self._last_taken = self.now
        if accepted:
            cycles, outputs = self.expected(request)
            # A short job waits for the long one before it.
            self._stalled |= bool(in_flight) and len(self.plan.operations) > 1
            in_flight.append(_Due(self.now + (cycles or self._patience), bool(cycles), outputs))
        if reset:
            in_flight.clear()
            self.reference.forget()
        return accepted

    def submit(self, job: Job, *, stalls: float = 0.0) -> None:
        """``stalls`` is the share of cycles in which an answer is not taken."""
        tries = (self.cycle(job, take=self.rng.random() >= stalls) for _ in range(self._patience))
        _require(any(tries), "a request is not accepted")

    def run(self, jobs: Iterable[Job], *, stalls: float = 0.0) -> None:
        for job in jobs:
            while self.rng.random() < stalls:
                self.cycle(take=self.rng.random() >= stalls)
            self.submit(job, stalls=stalls)
        while self._in_flight:
            self.cycle(take=self.rng.random() >= stalls)
        self.cycle()

    def run_quickly(self, jobs: Iterable[Job]) -> None:
        """``put`` each job, with random entropy unless it has some.

        A batch takes as long for one job as for many. So there, only the first of each operation
        is put alone, and the others are streamed.
        """
        timed, streamed = set[int](), list[Request]()
        may_stream = self.plan.design.is_batched and not self.master
        for request in map(self._with_entropy, map(_as_request, jobs)):
            if (
                may_stream
                and request.op in timed
                and not self.plan.draws_noise(self.plan.operation(request))
            ):
                streamed.append(request)
            else:
                self.stream(streamed)
                self.put(request)
                timed, streamed = timed | {request.op}, []
        self.stream(streamed)

    def stream(self, jobs: Sequence[Request]) -> list[Response]:
        """Keep the idle core busy with these jobs, none of which may need noise."""
        if not jobs:
            return []
        self.bench.poke(rst=0)
        try:
            responses = list(stream_requests(self.bench, self.plan, map(self.plan.at_ports, jobs)))
        except DeviceError as error:
            raise ProofError(str(error)) from None
        for job, response in zip(jobs, responses, strict=True):
            self._compare(job, response)
        return responses

    def put(self, request: Request) -> Response:
        """Put one request to the idle core. Without a bus, its cycles have to be right too."""
        return self._take_step(TrialStep(request, noise=self.rng.getrandbits(SEED_SAMPLES)))

    def run_trial(self, trial: Trial) -> None:
        try:
            for step in trial.steps:
                status = self._take_step(step).status
                _require(
                    status is step.status, f"the status is {status.name}, not {step.status.name}"
                )
        except ProofError as error:
            raise ProofError(f"in the trial of {trial.topic}, {error}") from None

    def run_together(self, jobs: Sequence[Request]) -> None:
        """Give the core as many jobs as it runs at once, without waiting for any."""
        if not (master := self.master):
            self.stream(jobs)
            return
        if isinstance(master, Master):
            master.dismiss()
        for job in jobs:
            master.submit(self.plan.at_ports(job))
        for job in jobs:
            self._compare(job, master.take())

    def _take_step(self, step: TrialStep) -> Response:
        job = self._oracle.prepare(step)
        plan = self._oracle.plan_for(job)
        stated = None if self.master else self._stated_cycles(job)
        self.bench.poke(rst=0, **({"root_secret": step.root} if plan.seals else {}))
        try:
            if self.master:
                self.master.plan = plan
                response = self.master.run(plan.at_ports(job), step.noise)
            else:
                response = run_request(self.bench, plan, plan.at_ports(job), noise=step.noise)
        except DeviceError as error:
            raise ProofError(str(error)) from None
        self._compare(job, response)
        operation, cycles = plan.operation(job), response.cycles
        only_adds = operation is not MULTIPLY and operation.has_operand(Content.POINT_OR_INFINITY)
        may_be_early = not (plan.program.constant_time or only_adds)
        on_time = stated is None or cycles == stated or (may_be_early and cycles < stated)
        _require(on_time, f"{operation.name} takes {cycles} cycles, not {stated}, for {job}")
        return response

    def _compare(self, job: Request, response: Response) -> None:
        is_right = (*response[: len(OUTPUTS)], response.digest) == self._oracle.outputs(job)
        name = self._oracle.plan_for(job).operation(job).name
        _require(is_right, f"the answer to {name} is not the model's, for {job}")

    def _stated_cycles(self, request: Request) -> int | None:
        """The cycles that the request has to take; None if they vary, as the vault's do."""
        plan = self._oracle.plan_for(request)
        if plan.operation(request) in plan.operations.in_vault:
            return None
        operation = self.reference.runs(request)
        if not operation:  # A word-serial core refuses that at once.
            return None if plan.design.is_serial else plan.program.cycles
        return plan.latencies[operation.name]

    def _outputs(self) -> tuple[int, ...]:
        return *map(self.bench.peek, OUTPUTS), self.plan.hashes and self.bench.peek("out_digest")

    def _with_entropy(self, request: Request) -> Request:
        bits = self.inputs.get("entropy", 0)
        return request._replace(entropy=request.entropy or self.rng.getrandbits(bits))

    def _offer(self, request: Request, **others: int) -> None:
        values = self._with_entropy(self.plan.at_ports(request))._asdict()
        self.bench.poke(**{f"in_{name}": int(values[name]) for name in self.inputs}, **others)


def _as_request(job: Sequence[Any]) -> Request:
    return Request(*job)


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ProofError(otherwise)
