"""A testbench in plain Verilog, and its requests with the model's answers."""

from collections.abc import Iterator
from random import Random

from ..designs.plan import Plan
from ..gateware.bus import register_map as rm
from ..gateware.bus.own_map import own_registers
from ..gateware.bus.packets import request_words, response_words
from ..protocol.codes import Status
from ..protocol.schema import Request
from ..protocol.sealing import ROOT_BYTES, SEED_SAMPLES
from ..verify.oracle import Oracle
from ..verify.references.base import TrialStep
from ..verify.transport import command_word
from ..verify.trials import choose_jobs, choose_refusals
from .core import Packaged

_WORD = (1 << 32) - 1
_VECTORS = "testbench/vectors.mem"


def testbench_files(core: Packaged) -> dict[str, str]:
    plan, records = core.plan, list(_records(core))
    operands, results = request_words(plan), response_words(plan)

    def places(words: list[tuple[rm.Register, int]]) -> dict[rm.Register, range]:
        registers = [register for register, _ in words]
        return {r: range(at := registers.index(r), at + registers.count(r)) for r in registers}

    values = {"operands": places(operands), "results": places(results), "steps": len(records)}
    values |= {"operand_words": len(operands), "result_words": len(results), "rm": rm}
    values["constants"] = [each for each in own_registers(plan) if each.constant is not None]
    values["burst"] = _burst_jobs(plan)
    values |= {"vectors": _VECTORS, "samples": SEED_SAMPLES, "root_words": ROOT_BYTES // 4}
    lines = ["// The steps of testbench.v, which describes them. Each answer is the model's."]
    lines += (f"// step {number}: {record}" for number, record in enumerate(records))
    return {
        "testbench/testbench.v": core.render("testbench.v", **values),
        _VECTORS: "\n".join(lines) + "\n",
    }


def _burst_jobs(plan: Plan) -> int:
    """Enough to fill every lane, though the first batch may start before it is full."""
    return 3 * plan.jobs_at_once if plan.design.overlaps_jobs else 0


def _steps(core: Packaged) -> Iterator[tuple[str, TrialStep]]:
    plan, rng = core.plan, Random(0)
    for job in choose_jobs(plan):
        yield "", TrialStep(job, noise=rng.getrandbits(SEED_SAMPLES))
    for topic, steps in choose_refusals(plan):
        yield from ((f", in the trial of {topic}", step) for step in steps)


def _records(core: Packaged) -> Iterator[str]:
    plan, oracle = core.plan, Oracle(core.plan)
    for remark, step in _steps(core):
        job = oracle.prepare(step)
        own, outputs = oracle.plan_for(job), oracle.outputs(job)
        operation = own.operation(job)
        step = step._replace(request=own.at_ports(job))
        step = step if own.draws_noise(operation) else step._replace(noise=None)
        yield _record(core, f"{operation.name}{remark}", step, outputs)
    if core.bus and (bits := plan.request_fields["x"]) % 32:
        too_wide = TrialStep(Request(1, 1 << bits), noise=None)
        yield _record(core, "a number that is too wide", too_wide, (Status.TOO_WIDE, 0, 0, 0))
    rng = Random(0)
    for _ in range(_burst_jobs(plan)):
        job = Request(rng.randrange(1, plan.curve.order), *plan.curve.generator)
        step = TrialStep(plan.at_ports(job), noise=None)
        yield _record(core, "multiply, in the burst", step, oracle.outputs(job))


def _record(core: Packaged, topic: str, step: TrialStep, outputs: tuple[int, ...]) -> str:
    plan, (status, *numbers) = core.plan, outputs
    given = dict(zip(rm.RESULTS, numbers, strict=True))
    words = [command_word(step.request), status]
    words += (getattr(step.request, r.name) >> 32 * i for r, i in request_words(plan))
    words += (given[register] >> 32 * i for register, i in response_words(plan))
    if plan.seals:
        words += (step.root >> i for i in range(0, 8 * ROOT_BYTES, 32))
        words += [
            step.noise is not None,
            *((step.noise or 0) >> i for i in range(0, SEED_SAMPLES, 32)),
        ]
    title = ascii(f"{topic}: {Status(status).name}")[1:-1]
    return f"{title}\n" + " ".join(f"{word & _WORD:08x}" for word in words)
