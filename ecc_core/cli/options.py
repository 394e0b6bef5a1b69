"""The options that several commands share."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from contextlib import ExitStack
from typing import Any

from ..board.driver import Board
from ..designs.catalogue import SUMMARIES, design_name
from ..designs.config import BUS_NAMES, KEYS, NO_BUS, Config
from ..designs.design import OPTIONS, TABLES
from ..designs.plan import Plan
from ..errors import DesignError, InputError
from ..files.curves import CurveLike, get_curve, get_curves, split_curves
from ..files.python_files import is_script
from ..files.reading import STANDARD_STREAM, shown
from ..flow.verilog import DEFAULT_NAME
from ..host.device import Device
from ..host.request import Slot
from ..model.catalogue import find_curve
from ..model.curve import Curve
from ..rtl.targets import TARGETS
from ..schemes.catalogue import (
    CODES,
    GROUPS,
    curve_obstacle,
    listed_names,
    named_operations,
    offered,
    option_for,
)
from ..sim.simulator import BACKENDS, Simulator
from ..tools.outputs import Outputs
from .parser import YesOrNo

_INPUTS = (
    "config",
    "curve",
    "key",
    "peer",
    "signature",
    "file",
    "board",
    "bitstream",
    "liberty",
    "design",
    "root_secret",
    "password_file",
    "scalar_file",
)
"""Every option that can name a file to read."""

_DEFAULTS = {"target": "generic", "name": DEFAULT_NAME}


def add_subcommand(commands: Any, name: str, summary: str | None) -> ArgumentParser:
    # An abbreviation that works today could become ambiguous in a later release.
    return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)


def add_curve(parser: ArgumentParser, *, default: str | None = None) -> None:
    """``--curve``, and ``--config``, which holds it and every other option of a core.

    A curve is required unless there is a ``default`` to describe. The command applies that.
    """
    text = (
        "a TOML file of the core's options, under these flags' names; or Verilog that `generate` "
    )
    text += "wrote. A flag overrides it"
    parser.add_argument("--config", metavar="FILE", help=text)
    text = "a name (see `ecc-core curves`), a curve file, or OpenSSL's parameters"
    text += "; for tiny also several, with commas between them"
    text += f" (default: {default})" if default else ""
    parser.add_argument("--curve", metavar="C", help=text)
    parser.set_defaults(needs_curve=not default)


def add_design(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("design")
    names = "; ".join(f"{name}: {summary}" for name, summary in SUMMARIES.items())
    group.add_argument(
        "--design",
        metavar="NAME|FILE.py",
        help=f"{names}; or a file that sets DESIGN (default: balanced)",
    )
    group.add_argument("--stages", type=int, metavar="N", help="binary curves: pipeline stages")
    group.add_argument(
        "--multipliers", type=int, metavar="N", help="for cheung, jacobian and binary fast"
    )
    group.add_argument(
        "--digit", type=int, metavar="D", help="for compact and cheung: the bits in a step"
    )
    group.add_argument("--dsps", type=int, metavar="N", help="prime curves: the most DSP blocks")
    group.add_argument("--word", type=int, metavar="N", help="for tiny: 32 or 64 bits")
    text = "for tiny: also load any prime Weierstrass curve of up to this size, at run time"
    group.add_argument("--any-curve", type=int, metavar="BITS", help=text)
    text = "of the comb for the generator, whose table has 2^(N - 1) points; or 0 for the ladder"
    group.add_argument("--teeth", type=int, metavar="N", help=text)
    text = "prime and Koblitz curves: the bits in a digit for a public key; or 0 for the ladder"
    group.add_argument("--window", type=int, metavar="N", help=text)
    text = "how many share the work, behind one port and with one key store"
    group.add_argument("--cores", type=int, metavar="N", help=text)
    add_abilities(group)


def add_abilities(group: Any) -> None:
    """What a core can do, whatever its design."""
    text = "blind the scalar, randomise the coordinates, and check each result"
    group.add_argument("--harden", action=YesOrNo, help=text)
    others = ", ".join([*list(CODES | GROUPS)[1:], "all"])
    text = (
        f"to have beside multiply: {others}. A slot signs by ECDSA only with `sealed`. `all` "
        "leaves out `recover`, and `hash`, `sealed` and `bip340`, which add ports"
    )
    group.add_argument("--operations", metavar="A,B", help=text)


def add_verilog(parser: ArgumentParser) -> None:
    """What decides a core's text, beside its curve and design."""
    text = f"the top module (default: {DEFAULT_NAME})"
    parser.add_argument("--name", metavar="TOP", help=text)
    text = "generic, the default, uses no vendor primitive; xc7 and ecp5 pack the logic into LUTs; "
    text += "asic has no initial values, and its RAMs are modules"
    parser.add_argument("--target", choices=TARGETS, help=text)
    add_bus(parser)


def add_resetn(parser: ArgumentParser) -> None:
    text = "in place of clk and rst: aclk and aresetn on an AXI bus, or pclk and presetn on apb"
    parser.add_argument("--resetn", action=YesOrNo, help=text)


def add_bus(parser: ArgumentParser) -> None:
    text = (
        "put the core behind 32-bit registers or packets, in place of its own ports (default: none)"
    )
    parser.add_argument("--bus", choices=(*BUS_NAMES, NO_BUS), help=text)


def add_simulator(parser: ArgumentParser) -> None:
    text = "auto, the default, uses Verilator for long runs if it is installed"
    parser.add_argument("--simulator", choices=BACKENDS, help=text)


def add_port(parser: ArgumentParser, *, default: str | None = None) -> None:
    text = "a board's serial port, or auto to find it"
    parser.add_argument("--port", default=default, metavar="P", help=text)
    parser.add_argument("--baud", type=int, metavar="N", help="default: try the common rates")


def add_device(parser: ArgumentParser) -> None:
    """What ``open_device`` reads."""
    add_simulator(parser)
    add_port(parser)
    add_design(parser)


def add_board(parser: ArgumentParser) -> None:
    """What ``open_board`` reads, for a command that a simulation cannot serve."""
    add_curve(parser, default="the board's")
    add_port(parser, default="auto")
    add_design(parser)


def add_output(parser: ArgumentParser) -> None:
    text = "or - for standard output"
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help=text)
    add_force(parser)


def add_force(parser: ArgumentParser, *, keys: bool = False) -> None:
    text = "overwrite a file that is private, or that is not ours"
    text = f"replace the key that the slot holds, and {text}" if keys else text
    parser.add_argument("--force", action="store_true", help=text)


def resolve_files(args: Namespace) -> None:
    """Read ``--config``, and a curve from standard input; give ``args.outputs``, which guards them.

    ``args.configured`` is then the settings that come from the file, and not from a flag.
    """
    inputs = {name: path for name in _INPUTS if (path := getattr(args, name, None))}
    if "design" in inputs and not is_script(inputs["design"]):  # It is a name.
        del inputs["design"]
    piped = [name for name, path in inputs.items() if path == STANDARD_STREAM]
    if len(piped) > 1:
        raise InputError(
            f"standard input can be only one file, not both the {' and the '.join(piped)}"
        )
    curves = split_curves(inputs.pop("curve")) if "curve" in inputs else []
    files = [each for each in map(str, curves) if not find_curve(each)]  # A name reads no file.
    if piped == ["curve"]:
        args.curve = get_curve(STANDARD_STREAM)
    sources = [*inputs.values(), *files, *_apply_config(args).sources]
    args.outputs = Outputs(inputs=sources, force=getattr(args, "force", False))


def _apply_config(args: Namespace) -> Config:
    """Fill the command's options that no flag has set: from the file, or else by default."""
    flags = {key: value for key in KEYS if (value := getattr(args, key, None)) is not None}
    config = Config.of(getattr(args, "config", None), **flags)
    args.configured = {key: value for key, value in config.settings.items() if key not in flags}
    vars(args).update(
        {key: value for key, value in {**_DEFAULTS, **config.settings}.items() if key in args}
    )
    if getattr(args, "curve", None) is not None and len(curves := split_curves(args.curve)) == 1:
        (args.curve,) = curves
    if flags.get("bus") == NO_BUS:
        args.bus = None
    if getattr(args, "needs_curve", False) and args.curve is None:
        raise no_curve(args, "a --config that has one")
    return config


def no_curve(args: Namespace, alternative: str) -> InputError:
    lacking = "" if args.config is None else f"{shown(args.config)} has no curve: "
    return InputError(f"{lacking}give --curve, or {alternative}")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def design_options(args: Namespace) -> dict[str, Any]:
    """The design options that were given, as keyword arguments."""
    options = {name: getattr(args, name) for name in ("design", "operations", *OPTIONS)}
    return {name: value for name, value in options.items() if value is not None}


def plan(args: Namespace, target: str) -> Plan:
    return Plan.of(args.curve, target=target, **design_options(args))


def one_curve(args: Namespace) -> Curve | None:
    """The curve to compute on, if ``--curve`` names that, and not the several of a core."""
    curves = () if args.curve is None else get_curves(args.curve)
    return curves[0] if len(curves) == 1 and not getattr(args, "any_curve", None) else None


def obstacle(args: Namespace, curve: Curve) -> str:
    """Why the simulation that the options describe cannot compute on this curve; or empty."""
    try:
        _ = Plan.of(curves := _simulated(args, curve), **design_options(args)).program
        return Simulator(curves, **design_options(args)).obstacle(curve)
    except DesignError as error:
        return str(error)


def _simulated(args: Namespace, curve: CurveLike | None) -> Any:
    return curve if curve is not None and (args.curve is None or one_curve(args)) else args.curve


def open_board(
    args: Namespace, turning_to: Curve | Slot | None = None, *, loads: bool = True
) -> Board:
    """The board on ``--port``, provided that it has the curves and design that were asked for.

    Unless ``--curve`` chooses among several, it turns to the curve or the slot that is given.
    A command that computes on no curve of its own choosing never ``loads`` one.
    """
    asked = design_options(args)
    if "design" in asked:
        asked["design"] = design_name(asked["design"])
    operations = listed_names(asked.pop("operations", ()))
    is_by_slot = isinstance(turning_to, Slot)
    board = Board(args.port, args.curve, baud=args.baud, _loads=loads and not is_by_slot)
    # A board states the size of a table only if one of its operations could use that.
    unstated: dict[str, Any] = {"multipliers": 1, "cores": 1, "any_curve": 0, "harden": False}
    unstated |= {name: asked.get(name) for name in TABLES}
    actual = {"design": board.identity.design, **unstated, **board.identity.options}
    with ExitStack() as on_error:
        on_error.callback(board.close)
        if turning_to and board.identity.curves and (is_by_slot or not one_curve(args)):
            board._select(turning_to)
            if (
                is_by_slot
                and (wanted_curve := one_curve(args))
                and wanted_curve not in board.key_curves
            ):
                raise InputError(f"that slot has no key on {wanted_curve.name}")
        on_error.pop_all()
    wanted = named_operations(operations, (), board.curve)
    if board.identity.curves:  # With several curves, an operation counts if any of them has it.
        wanted -= {name for _, names in board.identity.curves for name in names} - {"hash"}
    require(board, wanted)
    for name, value in asked.items():
        if actual.get(name) != value:
            board.close()
            raise InputError(_difference(args, name, actual.get(name, "none"), value))
    return board


def _difference(args: Namespace, name: str, actual: object, asked: object) -> str:
    fact, flag = f"has {name} {actual}, not {asked}", f"--{name.replace('_', '-')}"
    if name == "harden":
        fact, flag = ("is not hardened", flag) if asked else ("is hardened", "--no-harden")
    given = f"{name} in {shown(args.config)}" if name in args.configured else flag
    return f"the board {fact}: leave out {given}, or flash a design that has it"


def require(device: Device, names: Collection[str]) -> None:
    """Close a board that lacks one of these operations, and say how to flash it."""
    if missing := [name for name in CODES if name in names and name not in device.operations]:
        device.close()
        raise InputError(_advice_on(missing, device.curve))


def _advice_on(missing: list[str], curve: Curve) -> str:
    for name in missing:
        if reason := curve_obstacle(curve, name):
            return f"the board cannot {name}: {reason}"
    wanted = [option_for(offered(curve)[name]) for name in missing]
    if "sealed" in wanted:
        return "the board has no sealed keys: flash it with `--operations sealed`"
    if missing[0] in ("erase_slot", "describe_slot"):
        return "the board cannot list or erase its slots: flash it with `--operations slots`"
    other = " or `--operations sealed`" if missing[0] == "hash" else ""
    return f"the board cannot {missing[0]}: flash it with `--operations {wanted[0]}`{other}"


def open_device(args: Namespace, curve: CurveLike | None, *, vcd: str | None = None) -> Device:
    """The board if there is a ``--port``, and otherwise a simulator. It is on this curve."""
    chosen = None if curve is None or len(split_curves(curve)) > 1 else get_curve(curve)
    if args.port is not None:
        if args.simulator or vcd is not None:
            raise InputError("--simulator and --vcd are for simulation, and do not go with --port")
        return open_board(args, chosen)
    if args.baud is not None:
        raise InputError("--baud goes with --port")
    if curve is None:
        raise no_curve(args, "the --port of a board")
    settings = {"backend": args.simulator or "auto", "vcd": vcd, "_outputs": args.outputs}
    with ExitStack() as on_error:
        device = on_error.enter_context(
            Simulator(_simulated(args, curve), **settings, **design_options(args))
        )
        if chosen:
            device._select(chosen)
        on_error.pop_all()
    return device


def include(args: Namespace, *names: str) -> None:
    """Add the operations that a command needs to those that were asked for."""
    args.operations = ",".join([args.operations or "", *names])


def warn(message: str) -> None:
    print(f"ecc-core: warning: {message}", file=sys.stderr)


def warn_of_curve(curve: Curve) -> None:
    if curve.weakness:
        warn(f"{curve.name} is {curve.weakness}")


def warn_of_design(plan: Plan) -> None:
    if caution := plan.design.caution:
        warn(f"{plan.design.name}: {caution}")
