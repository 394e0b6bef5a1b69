"""Requests as packets on a simulated AXI4-Stream, and trials of packets that are no request."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..designs.plan import Plan
from ..errors import DeviceError
from ..gateware.bus import register_map as rm
from ..gateware.bus.packets import request_words, response_words
from ..protocol.codes import Status
from ..protocol.schema import Request, Response
from ..sim.bench import Bench
from ..sim.noise import feed_noise
from .netlist import ProofError
from .transport import command_word

_WORD = (1 << 32) - 1


class PacketMaster:
    """The source of a simulated core's requests, and the sink of its responses."""

    def __init__(self, bench: Bench, plan: Plan) -> None:
        self.bench, self.plan = bench, plan

    def packet(self, request: Request) -> list[int]:
        words = request_words(self.plan)
        return [
            command_word(request),
            *(getattr(request, r.name) >> 32 * i & _WORD for r, i in words),
        ]

    def send(self, packet: Sequence[int]) -> None:
        for place, word in enumerate(packet, start=1):
            self.bench.poke(s_axis_tvalid=1, s_axis_tdata=word, s_axis_tlast=place == len(packet))
            self._wait("s_axis_tready")
            self.bench.run()
        self.bench.poke(s_axis_tvalid=0)

    def receive(self) -> list[int]:
        packet, is_last = list[int](), 0
        self.bench.poke(m_axis_tready=1)
        while not is_last and len(packet) <= len(response_words(self.plan)):
            self._wait("m_axis_tvalid")
            packet.append(self.bench.peek("m_axis_tdata"))
            is_last = self.bench.peek("m_axis_tlast")
            self.bench.run()
        self.bench.poke(m_axis_tready=0)
        if not is_last or len(packet) != 1 + len(response_words(self.plan)):
            raise DeviceError("a response's packet has the wrong length")
        return packet

    def submit(self, request: Request) -> None:
        self.send(self.packet(request))

    def take(self) -> Response:
        """The response to the oldest request. Cycles are not counted."""
        first, *words = self.receive()
        status, results = rm.STATUS.layout.from_bits(first), Counter[str]()
        for (register, i), word in zip(response_words(self.plan), words, strict=True):
            results[register.name] |= word << 32 * i
        if not status.done or status.code > max(Status):
            raise DeviceError(f"a response's packet begins with {first:#x}")
        return Response(
            Status(status.code), results["out_x"], results["out_y"], 0, results["out_digest"]
        )

    def run(self, request: Request, noise: int | None = None) -> Response:
        """``noise`` has the samples that the request may take. With None, the source is silent."""
        self.submit(request)
        if noise is not None and self.plan.draws_noise(self.plan.operation(request)):
            feed_noise(self.bench, noise, until="m_axis_tvalid")
        return self.take()

    def _wait(self, port: str) -> None:
        if self.bench.run(self.plan.patience, until=port) == self.plan.patience:
            raise DeviceError(f"{port} has not risen in {self.plan.patience} cycles")


def try_packets(master: PacketMaster) -> Iterator[str]:
    """Send an idle core each kind of bad packet, and a good one after each."""
    plan = master.plan
    job = plan.at_ports(Request(1, *plan.curve.generator))
    good, right, x_bits = master.packet(job), master.run(job), plan.request_fields["x"]
    bad = {
        "of one word": good[:1],
        "that is a word short": good[:-1],
        "that is a word long": [*good, 0],
        "that is two in one": good * 2,
        "with a stray bit": [good[0] | 1 << 19, *good[1:]],
    }
    if x_bits % 32:
        bad["whose number is too wide"] = master.packet(job._replace(x=job.x | 1 << x_bits))
    for what, packet in bad.items():
        master.send(packet)
        first, *results = master.receive()
        if not rm.STATUS.layout.from_bits(first).code or any(results):
            raise ProofError(f"a packet {what} is not refused")
        if master.run(job) != right:
            raise ProofError(f"a packet {what} spoils the next")
    yield f"a packet is refused, and spoils no other: {'; '.join(bad)}"
