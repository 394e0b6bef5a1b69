"""Each family's whole project, synthesised by its own script and run on Yosys's cell models."""

import json
import subprocess
from typing import NamedTuple

import pytest

from ecc_core import Board, get_curve
from ecc_core.board.line import SerialLine
from ecc_core.flow.synthesis import measure, yosys, yosys_version
from netlists import WRITE_NETLIST, netlist_bench
from support import TOY_FILE, TOY_FILES, SimulatedPort

BAUD = 3_000_000


class Wiring(NamedTuple):
    options: str
    models: str
    clock_pin: str
    button_pin: str
    inverted: str
    """Before the button and the LEDs, if they are active low."""
    pll: tuple[str, str, str, str, str]
    """Its cell; and its ports for the reference, the clock, the lock and the reset."""


ARTY = Wiring(
    "--board arty --toolchain nextpnr",
    "xilinx",
    "clk100",
    "button",
    "",
    ("PLLE2_BASE", "CLKIN1", "CLKOUT0", "LOCKED", "RST"),
)
ULX3S = Wiring(
    "--board ulx3s", "ecp5", "clk25", "button_fire", "", ("EHXPLLL", "CLKI", "CLKOP", "LOCK", "RST")
)
TANG = Wiring(
    "--board tang-nano-9k",
    "gowin",
    "clk27",
    "button",
    "~",
    ("rPLL", "CLKIN", "CLKOUT", "LOCK", "RESET"),
)


def surroundings(wiring, pll):
    """The board, and for a PLL, of which Yosys has no model, a wire that takes a while to lock."""
    leds = ", ".join(f".led_{i}__io(lit[{i}])" for i in range(4))
    verilog = f"""
    module board(input clk, rst, rx, output tx, output [3:0] leds);
      wire [3:0] lit;
      assign leds = {wiring.inverted}lit;
      top fpga(.{wiring.clock_pin}_0__io(clk), .{wiring.button_pin}_0__io({wiring.inverted}rst),
               .uart_0__rx__io(rx), .uart_0__tx__io(tx), {leds});
    endmodule

    // In place of the ECP5's pad, whose model tests a port for high impedance: Verilator cannot.
    module pad #(parameter DIR = "") (inout B, input I, T, output O);
      if (DIR == "INPUT") assign O = B; else assign B = I;
    endmodule
    """
    if pll:
        _, reference, clock, locked, reset = wiring.pll
        ports = [
            f"{direction} [{len(pll['connections'][name]) - 1}:0] {name}"
            for name, direction in pll["port_directions"].items()
        ]
        verilog += f"""
        module pll #(parameter {", ".join(f"{name} = 0" for name in pll["parameters"])})
            ({", ".join(ports)});
          reg [15:0] locking = 0;
          always @(posedge {reference}) locking <= {reset} ? 16'd0 : {{locking[14:0], 1'b1}};
          assign {{{clock}, {locked}}} = {{{reference}, locking[15]}};
        endmodule
        """
    return verilog


def case(wiring, curve, options, cycles_per_bit, mark=()):
    name = f"{wiring.models} {getattr(curve, 'stem', curve)} {options}"
    return pytest.param(wiring, curve, options, cycles_per_bit, marks=mark, id=name)


@pytest.mark.needs("verilator")
@pytest.mark.parametrize(
    ("wiring", "curve", "options", "cycles_per_bit"),
    [
        case(ARTY, TOY_FILE, "--no-pll --clock 33.4", 100 / 3),
        case(ARTY, TOY_FILES["prime"], "--pll --clock 50", 50 / 3, pytest.mark.benchmark),
        case(ARTY, "B-163", "--pll --clock 50", 50 / 3, pytest.mark.benchmark),
        case(ULX3S, TOY_FILE, "--clock 50", 50 / 3, pytest.mark.slow),
        case(TANG, TOY_FILE, "--clock 54", 54 / 3, pytest.mark.benchmark),
        case(ULX3S, "B-163", "--design compact --no-pll", 25 / 3, pytest.mark.benchmark),
        case(TANG, "B-163", "--design compact --no-pll", 27 / 3, pytest.mark.benchmark),
    ],
)
def test_the_netlist_multiplies_over_its_uart_pins(
    cli, tmp_path, monkeypatch, wiring, curve, options, cycles_per_bit
):
    monkeypatch.setattr("ecc_core.board.build.Project.missing_tools", lambda _: ["the router"])
    if wiring is ULX3S:  # Yosys's model of a block RAM has no behaviour.
        monkeypatch.setenv("AMARANTH_synth_opts", "-nowidelut -nobram")
    options = f"{wiring.options} {options} --baud {BAUD}".split()
    assert "router not found" in "".join(
        cli("board", "build", *options, "--curve", curve, "-o", tmp_path)[1:]
    )

    steps = json.loads((tmp_path / "build_top.json").read_text())["commands"]
    synthesis = next(step[1:] for step in steps if step[0] == "yosys")
    export = (
        f"write_json netlist.json; chtype -map {wiring.pll[0]} pll; chtype -map TRELLIS_IO pad; "
        + WRITE_NETLIST
    )
    subprocess.run([yosys(), *synthesis, "-p", export], cwd=tmp_path, check=True)
    netlist = json.loads((tmp_path / "netlist.json").read_text())["modules"]["top"]
    pll = next((cell for cell in netlist["cells"].values() if cell["type"] == wiring.pll[0]), None)
    assert (pll is None) == ("--no-pll" in options)
    if wiring is ARTY:
        assert measure(netlist, yosys_version()).luts < 0.6 * 20_800

    ports = {"rx": 1, "tx": 1, "leds": 4}
    bench = netlist_bench(tmp_path, wiring.models, "board", ports, surroundings(wiring, pll))
    line = SerialLine(bench, cycles_per_bit)
    line.hold(1, 6)
    with Board(SimulatedPort(line)) as board:
        curve = get_curve(curve)
        k = curve.order - 5
        result = board.multiply(k)
        assert (board.curve, board.retries) == (curve, 0)
        assert (result.point, result.cycles) == (
            curve.multiply(k, curve.generator),
            board.identity.latency,
        )
    assert bench.peek("leds") >> 2 == 0b01
    bench.poke(rst=1)
    bench.run(12)
    assert bench.peek("leds") == 0
