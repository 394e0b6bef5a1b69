"""Write a core as one Verilog file."""

import sys
from argparse import ArgumentParser, Namespace

from ..designs.plan import Plan
from ..files.reading import STANDARD_STREAM
from ..flow.verilog import core_verilog
from ..tools.outputs import VERILOG
from ..tools.progress import waiting
from . import options


def configure(parser: ArgumentParser) -> None:
    options.add_curve(parser)
    options.add_output(parser)
    options.add_verilog(parser)
    options.add_resetn(parser)
    options.add_design(parser)


def run(args: Namespace) -> int:
    plan = options.plan(args, args.target)
    with args.outputs.file(args.output, VERILOG) as file, waiting(f"generating {plan}"):
        file.write(core_verilog(plan, args.name, args.bus, args.resetn).encode())
    options.warn_of_design(plan)
    if args.output != STANDARD_STREAM:
        weak = [curve for curve in plan.named_curves if curve.weakness]
        names = (curve.name if plan.has_several_curves else "the curve" for curve in weak)
        remark = "".join(f"; {name} is {c.weakness}" for name, c in zip(names, weak, strict=True))
        print(f"wrote {args.output}: {_summary(plan)}{remark}", file=sys.stderr)
    return 0


def _summary(plan: Plan) -> str:
    if len(plan.operations) == 1:
        return f"{plan}, {plan.program.cycles} cycles"
    counts = (f"{name} {plan.latencies.get(name, 'vary')}" for name in plan.operations.names)
    where = f" on {plan.curve.name}" if plan.has_several_curves else ""
    return f"{plan.curve_names}, {plan.description}; cycles{where}: {', '.join(counts)}"
