"""The registers as a Wishbone, AXI4-Lite or APB slave, with plain ports."""

from typing import Any, ClassVar

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...designs.config import BUS_NAMES
from ...designs.plan import Plan
from ...rtl.logic import delay, named
from ..vault.pins import connect_pins, sealing_pins
from .packets import AxiStream
from .register_map import ADDRESS_BITS
from .registers import Registers

_SLVERR = 0b10


class Slave(wiring.Component):
    """The registers of a plan's core, behind the ports that a subclass names."""

    _PORTS: ClassVar[dict[str, Any]]

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        super().__init__({**self._PORTS, "irq": Out(1), **sealing_pins(plan)})

    def _registers(self, m: Module) -> Any:
        m.submodules.registers = registers = Registers(self._plan)
        m.d.comb += self.irq.eq(registers.irq)
        connect_pins(m, self, registers)
        return registers.access


class Wishbone(Slave):
    """Wishbone B4, classic cycles. ``wb_adr`` counts words. The answer comes a cycle later.

    A master that ignores ERR holds its strobe, and its write would be carried out as soon as the
    core fell idle. So a refused write stays refused until the strobe falls or the address changes.
    """

    _PORTS: ClassVar = {
        "wb_cyc": In(1),
        "wb_stb": In(1),
        "wb_we": In(1),
        "wb_adr": In(ADDRESS_BITS - 2),
        "wb_sel": In(4),
        "wb_dat_w": In(32),
        "wb_dat_r": Out(32),
        "wb_ack": Out(1),
        "wb_err": Out(1),
    }

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        access, asked = self._registers(m), self.wb_cyc & self.wb_stb
        answering, was_refused = Signal(), Signal()
        same_write = asked & self.wb_we & (self.wb_adr == delay(m, self.wb_adr, "last_address"))
        insists = named(m, "insists", was_refused & same_write)
        m.d.sync += [
            answering.eq(asked & ~answering),
            was_refused.eq(self.wb_err & self.wb_we | insists),
        ]
        m.d.comb += [
            access.valid.eq(asked & ~answering & ~insists),
            access.write.eq(self.wb_we),
            access.address.eq(self.wb_adr),
            access.data.eq(self.wb_dat_w),
            access.strobes.eq(self.wb_sel),
            self.wb_dat_r.eq(access.reply),
            # A master may give up on a cycle, and must then see no answer to it.
            self.wb_ack.eq(asked & answering & ~access.error),
            self.wb_err.eq(asked & answering & access.error),
        ]
        return m


class AxiLite(Slave):
    """AXI4-Lite, whose addresses count bytes. No output depends combinationally on an input.

    A write is taken once its address and its data are both there. Reads and writes take turns.
    """

    _PORTS: ClassVar = {
        "s_axi_awaddr": In(ADDRESS_BITS),
        "s_axi_awvalid": In(1),
        "s_axi_awready": Out(1),
        "s_axi_wdata": In(32),
        "s_axi_wstrb": In(4),
        "s_axi_wvalid": In(1),
        "s_axi_wready": Out(1),
        "s_axi_bresp": Out(2),
        "s_axi_bvalid": Out(1),
        "s_axi_bready": In(1),
        "s_axi_araddr": In(ADDRESS_BITS),
        "s_axi_arvalid": In(1),
        "s_axi_arready": Out(1),
        "s_axi_rdata": Out(32),
        "s_axi_rresp": Out(2),
        "s_axi_rvalid": Out(1),
        "s_axi_rready": In(1),
    }

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        access, writing, reading = self._registers(m), Signal(), Signal()
        response = Mux(access.error, _SLVERR, 0)
        writes = self.s_axi_awvalid & self.s_axi_wvalid & ~writing & ~self.s_axi_bvalid
        reads = self.s_axi_arvalid & ~reading & ~self.s_axi_rvalid
        # A master may not withdraw a transfer, so the access begins a cycle before the handshake.
        m.d.comb += [
            self.s_axi_awready.eq(writing),
            self.s_axi_wready.eq(writing),
            self.s_axi_arready.eq(reading),
            access.valid.eq(writes | reads),
            access.write.eq(writes),
            access.address.eq(Mux(writes, self.s_axi_awaddr, self.s_axi_araddr)[2:]),
            access.data.eq(self.s_axi_wdata),
            access.strobes.eq(self.s_axi_wstrb),
        ]
        m.d.sync += [writing.eq(writes), reading.eq(reads & ~writes)]
        with m.If(writing):
            m.d.sync += [self.s_axi_bvalid.eq(1), self.s_axi_bresp.eq(response)]
        with m.Elif(self.s_axi_bready):
            m.d.sync += self.s_axi_bvalid.eq(0)
        with m.If(reading):
            m.d.sync += [self.s_axi_rvalid.eq(1), self.s_axi_rresp.eq(response)]
            m.d.sync += self.s_axi_rdata.eq(access.reply)
        with m.Elif(self.s_axi_rready):
            m.d.sync += [self.s_axi_rvalid.eq(0), self.s_axi_rdata.eq(0)]
        return m


class Apb(Slave):
    """APB4, whose addresses count bytes. No output depends combinationally on an input.

    A transfer has one wait state: nothing happens in its setup phase, however long that is.
    """

    _PORTS: ClassVar = {
        "s_apb_psel": In(1),
        "s_apb_penable": In(1),
        "s_apb_pwrite": In(1),
        "s_apb_paddr": In(ADDRESS_BITS),
        "s_apb_pwdata": In(32),
        "s_apb_pstrb": In(4),
        "s_apb_prdata": Out(32),
        "s_apb_pready": Out(1),
        "s_apb_pslverr": Out(1),
    }

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        access = self._registers(m)
        m.d.sync += self.s_apb_pready.eq(access.valid)
        m.d.comb += [
            access.valid.eq(self.s_apb_psel & self.s_apb_penable & ~self.s_apb_pready),
            access.write.eq(self.s_apb_pwrite),
            access.address.eq(self.s_apb_paddr[2:]),
            access.data.eq(self.s_apb_pwdata),
            access.strobes.eq(self.s_apb_pstrb),
            self.s_apb_prdata.eq(access.reply),
            self.s_apb_pslverr.eq(self.s_apb_pready & access.error),
        ]
        return m


BUSES: dict[str, type[Slave | AxiStream]] = dict(
    zip(BUS_NAMES, (Wishbone, AxiLite, Apb, AxiStream), strict=True)
)
