"""Count a core's cycles, its area and logic depth on Xilinx 7, and its routed clock."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from ..errors import InputError
from ..flow.route import PARTS
from ..sim.report import report_on
from . import options


def configure(parser: ArgumentParser) -> None:
    options.add_curve(parser)
    parser.add_argument("--route", action="store_true", help="also place and route; takes minutes")
    text = "where to route: ecp5, the default, or xc7, whose clock is approximate"
    parser.add_argument("--device", choices=PARTS, help=text)
    options.add_json(parser)
    options.add_design(parser)


def run(args: Namespace) -> int:
    plan = options.plan(args, "xc7")
    if args.device and not args.route:
        raise InputError("--device goes with --route")
    found = report_on(plan, (args.device or "ecp5") if args.route else None)
    program, cycles, area, routed = plan.program, found.cycles, found.area, found.routed

    report: dict[str, Any] = {"curve": plan.curve.name, "design": plan.design.name}
    settings = {f"max_{k}" if k == "dsps" else k: n for k, n in plan.design.options.items()}
    report |= {**settings, "cycles": cycles, "breakdown": program.breakdown}
    report |= {"interval": program.interval, **asdict(area)}
    report["latencies"] = found.latencies
    if routed:
        report["route"] = {**asdict(routed), "time_us": round(cycles / routed.clock_mhz, 3)}
    if args.json:
        print(json.dumps(report))
        return 0

    row = "{:34}{:>9,}".format
    print(plan)
    for remark in filter(None, (plan.curve.weakness, plan.design.caution)):
        print(f"({remark})")
    print()
    print(row("cycles", cycles))
    for phase, share in program.breakdown.items():
        print(row(f"  {phase}", share))
    print(row("cycles between results", program.interval))
    for opcode in plan.opcodes[1:]:
        print(row(f"cycles to {opcode.label}", report["latencies"][opcode.label]))
    print(row("LUTs", area.luts))
    print(row("  as memory", area.memory_luts))
    print(row("flip-flops", area.flip_flops))
    print(row("block RAMs", area.block_rams))
    print(row("DSP blocks", area.dsps))
    print(row("logic depth", area.depth))
    print(row("longest carry chain, bits", area.carry), end="\n\n")
    print("Cycles are counted in simulation; their breakdown and spacing are the schedule's.")
    print(f"The rest is for Xilinx 7, from {area.tool}, and Vivado's figures will differ:")
    print(f"  {area.command}")
    if routed:
        print(
            "\n"
            + row(
                f"routed clock, MHz{', approximate' if routed.approximate else ''}",
                routed.clock_mhz,
            )
        )
        print(row("time per multiplication, us", report["route"]["time_us"]))
        print("critical path, ns")
        for unit, delay in routed.critical_path:
            print(row(f"  {unit}", delay))
        print(f"\nThese are for an {routed.device}, from {routed.tool}:\n  {routed.command}")
        if routed.approximate:
            print("nextpnr's delays for that part are rough, and Vivado's clock will differ.")
    return 0
