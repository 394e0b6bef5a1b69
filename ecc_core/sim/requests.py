"""Putting requests to a simulated core's ports, and counting the cycles to its responses."""

from collections import deque
from collections.abc import Iterable, Iterator

from ..designs.plan import Plan
from ..errors import DeviceError
from ..protocol.codes import Status
from ..protocol.schema import Request, Response
from ..tools.progress import progress_bar
from .bench import Bench
from .noise import feed_noise
from .verilator import VerilatorBench

_STRIDE = 128  # the built-in simulator's cycles between updates of the progress bar


def run_request(
    bench: Bench, plan: Plan, request: Request, *, noise: int | None = None, progress: bool = False
) -> Response:
    """Put a request to an idle core, and count the cycles to its response.

    ``noise`` has the samples for it to take, if it takes any. With None, the source is silent.
    """
    operation, patience = plan.operation(request), plan.patience
    _offer(bench, plan, request)
    if bench.run(patience, until="in_ready") == patience:
        raise DeviceError("the simulated core does not accept a request")
    stride = _STRIDE * (256 if isinstance(bench, VerilatorBench) else 1)
    bench.run()
    bench.poke(in_valid=0)
    cycles, total = 0, None if plan.is_loaded else plan.latencies.get(operation.name)
    if noise is not None and plan.draws_noise(operation):
        cycles = feed_noise(bench, noise, until="out_valid")
    with progress_bar("simulating", enabled=progress, total=total, unit="cycle") as bar:
        while not bench.peek("out_valid"):
            if cycles > patience:
                raise DeviceError(f"the simulated core has not answered in {cycles} cycles")
            elapsed = bench.run(stride, until="out_valid")
            cycles += elapsed
            bar.update(elapsed)
    response = _offered(bench, plan, cycles)
    bench.run()
    return response


def stream_requests(bench: Bench, plan: Plan, requests: Iterable[Request]) -> Iterator[Response]:
    """Keep a request waiting at an idle core until all are taken, and take each response at once.

    A response's ``cycles`` are those since the response before, or since the first request was
    accepted. So they add up to the time of all. The source of noise is silent.
    """
    waiting, owed, cycles = deque(requests), 0, 0
    while waiting or owed:
        if waiting:
            _offer(bench, plan, waiting[0])
        else:
            bench.poke(in_valid=0)
        elapsed = bench.run(
            plan.patience, until=("in_ready", "out_valid") if waiting else "out_valid"
        )
        if elapsed == plan.patience:
            raise DeviceError(f"the simulated core has done nothing for {elapsed} cycles")
        cycles += elapsed if owed or cycles else 0
        response = _offered(bench, plan, cycles) if bench.peek("out_valid") else None
        is_first = not (owed or cycles)
        if waiting and bench.peek("in_ready"):
            waiting.popleft()
            owed += 1
        bench.run()
        cycles = 1 if response else cycles + (not is_first)
        if response:
            owed -= 1
            yield response
    bench.poke(in_valid=0)


def _offer(bench: Bench, plan: Plan, request: Request) -> None:
    inputs = {f"in_{name}": int(getattr(request, name)) for name in plan.request_fields}
    bench.poke(in_valid=1, out_ready=1, **inputs)


def _offered(bench: Bench, plan: Plan, cycles: int) -> Response:
    status, x, y = (bench.peek(f"out_{name}") for name in ("status", "x", "y"))
    return Response(Status(status), x, y, cycles, bench.peek("out_digest") if plan.hashes else 0)
