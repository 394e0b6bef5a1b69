"""Count a core's cycles, its area and logic depth on Xilinx 7, and its clock."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace
from typing import Any

from ..errors import InputError
from ..flow.liberty import Mapped, map_core
from ..flow.route import PARTS, Routed, too_large
from ..measure.report import report_on
from ..tools.progress import waiting
from . import options

_row = "{:34}{:>9,}".format


def configure(parser: ArgumentParser) -> None:
    options.add_curve(parser)
    parser.add_argument("--route", action="store_true", help="also place and route; takes minutes")
    text = "where to route: ecp5, the default, or xc7, whose clock is approximate"
    parser.add_argument("--device", choices=PARTS, help=text)
    text = "also map it to these standard cells, for gate equivalents and a period from OpenSTA"
    parser.add_argument("--liberty", metavar="FILE", help=text)
    options.add_bus(parser)
    options.add_json(parser)
    options.add_design(parser)


def run(args: Namespace) -> int:
    plan = options.plan(args, "xc7")
    if args.device and not args.route:
        raise InputError("--device goes with --route")
    mapped = None
    if args.liberty is not None:
        with waiting(f"mapping {plan}"):
            mapped = map_core(plan, args.bus, args.liberty)
    found = report_on(plan, (args.device or "ecp5") if args.route else None, args.bus)
    program, cycles, area, routed = plan.program, found.cycles, found.area, found.routed

    report: dict[str, Any] = {"curve": plan.curve.name, "design": plan.design.name}
    settings = {f"max_{k}" if k == "dsps" else k: n for k, n in plan.options.items()}
    report |= {**settings, "cycles": cycles, "breakdown": program.breakdown}
    interval = plan.interval(program.cycles)
    report |= {"interval": interval, **asdict(area)}
    report |= {"latencies": found.latencies, "intervals": found.intervals, "busy": found.busy}
    report |= {"bus": args.bus, "estimated_clock_mhz": found.estimated_clock_mhz}
    if routed:
        times = {name: round(n / routed.clock_mhz, 3) for name, n in found.latencies.items()}
        report["route"] = {**asdict(routed), "time_us": times["multiply"], "times_us": times}
    if mapped:
        report["asic"] = asdict(mapped)
    if args.json:
        print(json.dumps(report))
        return 0

    print(f"{plan}; behind {args.bus}" if args.bus else plan)
    for remark in filter(None, (plan.curve.weakness, plan.design.caution)):
        print(f"({remark})")
    print()
    print(_row("cycles", cycles))
    for phase, share in program.breakdown.items():
        print(_row(f"  {phase}", share))
    print(_row("cycles between results", interval))
    for name, latency in found.latencies.items():
        if name != "multiply":
            print(_row(f"cycles to {name}", latency))
    if found.intervals:
        print(_row("jobs at once", plan.jobs_at_once))
    for name, between in found.intervals.items():
        if name != "multiply":
            print(_row(f"cycles between results, {name}", round(between)))
    print(_row("LUTs", area.luts))
    print(_row("  as memory", area.memory_luts))
    print(_row("flip-flops", area.flip_flops))
    print(_row("block RAMs", area.block_rams))
    print(_row("DSP blocks", area.dsps))
    print(_row("logic depth", area.depth))
    print(_row("longest carry chain, bits", area.carry), end="\n\n")
    _print_busy(found.busy)
    print("Cycles are counted in simulation; their breakdown and shares are the schedule's.")
    if args.bus:
        print("They are the core's own: the transfers on the bus come on top.")
    print(f"The rest is for Xilinx 7, from {area.tool}, and Vivado's figures will differ:")
    print(f"  {area.command}\n")
    if mapped:
        _print_mapped(mapped)
    if routed:
        _print_routed(routed, report["route"]["times_us"])
        return 0
    print(_row("estimated clock on ECP5, MHz", found.estimated_clock_mhz))
    print(f"\nThat is an estimate for an {PARTS['ecp5'].name}, from a model of routed cores.")
    excess = too_large(replace(plan, target="ecp5"), args.bus)
    print(f"This one needs {excess}." if excess else "--route measures it.")
    return 0


def _print_busy(busy: dict[str, dict[str, float]]) -> None:
    print("each unit's share of busy cycles")
    for operation, shares in busy.items():
        print(f"  {operation:18}" + ", ".join(f"{unit} {n:.0%}" for unit, n in shares.items()))
    print()


def _print_mapped(mapped: Mapped) -> None:
    print(_row("gate equivalents, without RAM", mapped.gate_equivalents))
    print(_row("bits of RAM", mapped.ram_bits))
    print(_row("  as flip-flops, gate equivalents", mapped.ram_gate_equivalents))
    print(_row("period, ns", mapped.period_ns))
    print(f"\nThese are for {mapped.library}, from {mapped.tool}:\n  {mapped.command}")
    print("The period has no wires and an ideal clock, and the RAMs as flip-flops.\n")


def _print_routed(routed: Routed, times: dict[str, float]) -> None:
    print(_row(f"routed clock, MHz{', approximate' * routed.approximate}", routed.clock_mhz))
    for name, time in times.items():
        what = "per multiplication" if name == "multiply" else f"to {name}"
        print(_row(f"time {what}, us", time))
    print(_row("routed LUTs", routed.luts))
    print(_row("routed DSP multipliers", routed.dsps))
    print(_row("routed block RAMs", routed.block_rams))
    print("critical path, ns")
    for unit, delay in routed.critical_path:
        print(_row(f"  {unit}", delay))
    print(f"\nThese are for an {routed.device}, from {routed.tool}:\n  {routed.command}")
    print("The LUTs include those of the shift registers that stand in for pins.")
    if routed.approximate:
        print("nextpnr's delays for that part are rough, and Vivado's clock will differ.")
