"""Count a core's cycles, and its area and logic depth on Xilinx 7."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from ..tools.measure import counted_cycles
from ..tools.progress import waiting
from ..tools.synthesis import synthesise
from ..tools.verilog import DEFAULT_NAME, core_verilog
from . import options


def configure(parser: ArgumentParser) -> None:
    options.add_curve(parser)
    options.add_json(parser)
    options.add_design(parser)


def run(args: Namespace) -> int:
    plan = options.plan(args)
    with waiting(f"synthesising {plan}"):
        area = synthesise(core_verilog(plan), DEFAULT_NAME)
    cycles, breakdown = counted_cycles(plan), plan.program.breakdown

    if args.json:
        design = {
            "curve": plan.curve.name,
            "design": plan.design.name,
            "stages": plan.design.stages,
        }
        print(json.dumps({**design, "cycles": cycles, "breakdown": breakdown, **asdict(area)}))
        return 0

    row = "{:18}{:>8,}".format
    print(plan, end="\n\n")
    print(row("cycles", cycles))
    for phase, share in breakdown.items():
        print(row(f"  {phase}", share))
    print(row("LUTs", area.luts))
    print(row("  as memory", area.memory_luts))
    print(row("flip-flops", area.flip_flops))
    print(row("block RAMs", area.block_rams))
    print(row("logic depth", area.depth), end="\n\n")
    print("Cycles are counted in simulation; their breakdown is the schedule's.")
    print(f"The rest is for Xilinx 7, from {area.tool}, and Vivado's figures will differ:")
    print(f"  {area.command}")
    return 0
