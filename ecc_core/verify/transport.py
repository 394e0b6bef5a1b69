"""A request through a simulated bus, as a driver would put it."""

from collections.abc import Iterable

from ..designs.plan import Plan
from ..errors import DeviceError
from ..gateware.bus import register_map as rm
from ..gateware.bus.window import has_window
from ..protocol.codes import Status
from ..protocol.schema import Request, Response
from ..sim.bench import Bench
from ..sim.noise import feed_noise

_PATIENCE = 20  # cycles
_WORD = (1 << 32) - 1


class BusError(DeviceError):
    """The core has answered a transfer with its bus's error."""

    def __init__(self, address: int) -> None:
        super().__init__(f"the bus answers {address:#x} with an error")


def command_word(request: Request, *, queue: bool = False) -> int:
    members = {n: int(getattr(request, n)) for n in rm.COMMAND.fields if n in Request._fields}
    return rm.COMMAND.layout.const(members | {"queue": queue}).as_bits()


class Master:
    """The master of a simulated core's bus. Addresses count bytes."""

    def __init__(self, bench: Bench, bus: str, plan: Plan) -> None:
        self.bench, self.plan = bench, plan
        self._transfer = {"wishbone": _wishbone, "axi-lite": _axi, "apb": _apb}[bus]

    def read(self, address: int) -> int:
        return self._transfer(self.bench, address, None)

    def write(self, address: int, value: int) -> None:
        self._transfer(self.bench, address, value)

    def reset(self) -> None:
        self.bench.poke(rst=1)
        self.bench.run()
        self.bench.poke(rst=0)

    def await_wipe(self) -> None:
        """After a reset, a core whose operands are in its RAM is busy until it has wiped that."""
        for _ in range(0, self.plan.patience if has_window(self.plan) else 0, _PATIENCE):
            if not rm.STATUS.layout.from_bits(self.read(rm.STATUS.address)).busy:
                return
            self.bench.run(_PATIENCE)

    def put_operands(
        self, request: Request, registers: Iterable[rm.Register] = rm.OPERANDS
    ) -> None:
        for register in registers:
            for i in range(0, self.plan.request_fields.get(register.name, 0), 32):
                self.write(register.address + i // 8, getattr(request, register.name) >> i & _WORD)

    def command(self, request: Request, *, queue: bool = False) -> None:
        self.write(rm.CONTROL.address, 1)
        self.write(rm.COMMAND.address, command_word(request, queue=queue))

    def code(self) -> int:
        """Wait until the command is done, and return its code."""
        self.bench.run(_PATIENCE)  # The last command's interrupt has to fall.
        _wait(self.bench, "irq", self.plan.patience)
        return rm.STATUS.layout.from_bits(self.read(rm.STATUS.address)).code

    def response(self) -> Response:
        """Wait until the command is done, and read all that it gives. Cycles are not counted."""
        code, plan = self.code(), self.plan
        widths = plan.operand_bits, plan.operand_bits, plan.digest_bits
        x, y, digest = (
            sum(self.read(register.address + i // 8) << i for i in range(0, bits, 32))
            for register, bits in zip(rm.RESULTS, widths, strict=True)
        )
        if code not in list(Status):
            raise DeviceError(f"the bus gives the status {code}")
        return Response(Status(code), x, y, 0, digest)

    def dismiss(self) -> None:
        self.write(rm.STATUS.address, rm.STATUS.layout.const({"done": 1}).as_bits())

    def submit(self, request: Request) -> None:
        """Queue a request behind the earlier ones. The core has to have room for it."""
        self.put_operands(request)
        self.command(request, queue=True)
        for _ in range(self.plan.patience):
            if not rm.STATUS.layout.from_bits(self.read(rm.STATUS.address)).busy:
                return
        raise DeviceError("a queued command is not taken")

    def take(self) -> Response:
        """The response to the oldest request."""
        response = self.response()
        self.dismiss()
        return response

    def run(self, request: Request, noise: int | None = None) -> Response:
        """``noise`` has the samples that the request may take. With None, the source is silent."""
        self.put_operands(request)
        self.command(request)
        if noise is not None and self.plan.draws_noise(self.plan.operation(request)):
            self.bench.run(_PATIENCE)
            feed_noise(self.bench, noise, until="irq")
        return self.response()


def _wait(bench: Bench, port: str, cycles: int = _PATIENCE) -> None:
    if bench.run(cycles, until=port) == cycles:
        raise DeviceError(f"{port} has not risen in {cycles} cycles")


def _wishbone(bench: Bench, address: int, value: int | None) -> int:
    bench.poke(wb_cyc=1, wb_stb=1, wb_sel=15, wb_adr=address // 4)
    bench.poke(wb_we=int(value is not None), wb_dat_w=value or 0)
    bench.run()
    acknowledged, reply = bench.peek("wb_ack"), bench.peek("wb_dat_r")
    bench.run()
    bench.poke(wb_cyc=0, wb_stb=0)
    if not acknowledged:
        bench.run()  # Only once the strobe has fallen may the write be tried again.
        raise BusError(address)
    return reply


def _axi(bench: Bench, address: int, value: int | None) -> int:
    asking, answer = (["ar"], "r") if value is None else (["aw", "w"], "b")
    bench.poke(s_axi_araddr=address, s_axi_awaddr=address, s_axi_wdata=value or 0, s_axi_wstrb=15)
    bench.poke(s_axi_bready=1, s_axi_rready=1, **{f"s_axi_{c}valid": 1 for c in asking})
    _wait(bench, f"s_axi_{asking[0]}ready")
    bench.run()
    bench.poke(**{f"s_axi_{c}valid": 0 for c in asking})
    _wait(bench, f"s_axi_{answer}valid")
    if bench.peek(f"s_axi_{answer}resp"):
        raise BusError(address)
    return bench.peek("s_axi_rdata")


def _apb(bench: Bench, address: int, value: int | None) -> int:
    writes = int(value is not None)
    bench.poke(s_apb_psel=1, s_apb_paddr=address, s_apb_pwrite=writes)
    bench.poke(s_apb_pwdata=value or 0, s_apb_pstrb=15 * writes)
    bench.run()
    bench.poke(s_apb_penable=1)
    _wait(bench, "s_apb_pready")
    is_error, reply = bench.peek("s_apb_pslverr"), bench.peek("s_apb_prdata")
    bench.run()
    bench.poke(s_apb_psel=0, s_apb_penable=0)
    if is_error:
        raise BusError(address)
    return reply
