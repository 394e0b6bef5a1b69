"""Build, flash and try the demo on an FPGA board, or simulate one."""

import json
import os
import random
import shlex
import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..board.baud import DEFAULT_BAUD
from ..board.build import RECORD, SCRIPT, Project, script_command
from ..board.clock import MHZ
from ..board.demo import Demo
from ..board.driver import Board
from ..board.families import TOOLCHAINS, family_of
from ..board.flash import chosen_memory, flash, identify, loader, plugged_in_arty
from ..board.root_secret import read_root_secret
from ..board.specs import ARTYS, BOARDS, MEMORIES, get_board
from ..board.timing import TimingError
from ..board.virtual import VirtualBoard
from ..designs.design import OPTIONS
from ..designs.plan import Plan
from ..errors import DesignError, InputError, NotOnCurveError, ToolError
from ..files.curves import CurveLike
from ..files.reading import STANDARD_STREAM, on_disk, read_text, shown
from ..host.device import Device
from ..model.curve import Curve
from ..model.curve_table import curve_from_table, curve_to_table
from ..schemes.catalogue import OPERATIONS, named_operations
from ..tools.outputs import previous
from ..tools.progress import progress_bar, waiting
from . import options, schemes
from .parser import YesOrNo

_BARE_CURVE = "B-163"
_CURVE_FOR_KEYS = "P-256"  # The other is too weak for a key that anyone would keep.
_DEFAULT_TEETH = 6  # That table is small enough for LUTs: the open Xilinx flow has no block RAM.
_BUILD_OPTIONS = ("curve", "design", "operations", *OPTIONS, "clock", "pll", "baud", "toolchain")


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    parsers = {}
    for name, action in {
        "build": _build,
        "flash": _flash,
        "demo": _demo,
        "virtual": _virtual,
    }.items():
        sub = parsers[name] = options.add_subcommand(actions, name, action.__doc__)
        sub.set_defaults(action=action)
        names = ", ".join(board.name for board in BOARDS)
        default = "the Arty that is plugged in" if name == "flash" else BOARDS[0].name
        text = f"{names}, or a .py file that describes one (default: {default})"
        sub.add_argument("--board", metavar="B", help=text)
        usual = f"{_CURVE_FOR_KEYS} if the board has key slots, and otherwise {_BARE_CURVE}"
        options.add_curve(sub, default="the board's" if name == "demo" else usual)
        options.add_design(sub)
        if name != "demo":
            sub.add_argument("--baud", type=int, metavar="N", help=f"default: {DEFAULT_BAUD}")
            text = "32 bytes, raw or in hexadecimal, from which sealed keys are derived (default: "
            text += "random ones)" if name == "virtual" else "none). The bitstream gives them away"
            sub.add_argument("--root-secret", metavar="FILE", help=text)

    for sub in (parsers["build"], parsers["flash"]):
        sub.add_argument(
            "--clock", type=float, metavar="MHZ", help="default: one that should route"
        )
        text = "make the clock with a PLL, or divide the board's (default: a PLL, but for nextpnr)"
        sub.add_argument("--pll", action=YesOrNo, help=text)
        sub.add_argument("--toolchain", choices=TOOLCHAINS, help="default: one that is installed")
        sub.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: build/<board>")
        options.add_force(sub)
    text = "default: sram. The flash survives a power cycle, and loses what it held"
    parsers["flash"].add_argument("--to", choices=MEMORIES, help=text)
    parsers["flash"].add_argument("--bitstream", metavar="FILE", help="one built elsewhere")
    options.add_port(parsers["demo"], default="auto")
    parsers["demo"].add_argument("--count", type=int, default=20, metavar="N", help="default: 20")
    parsers["demo"].add_argument("--seed", type=int, metavar="N", help="to repeat a run")
    options.add_simulator(parsers["virtual"])


def run(args: Namespace) -> int:
    if args.board is not None:
        args.board = get_board(args.board)
    elif args.action is not _flash:  # That asks the loader.
        args.board = BOARDS[0]
    return args.action(args)


def _settle_curve(args: Namespace, last: dict[str, Any]) -> None:
    """Choose the curve, unless it was given. ``last`` is the record of the folder's last build.

    A derived key depends on its curve. So a board with keys stays on the curve of a last build that
    had keys too, or that names none: that was built for ``_BARE_CURVE``.
    """
    if args.curve is not None:
        return
    if not _holds_keys(args.design, args.operations):
        args.curve = _BARE_CURVE
    elif last and (last.get("curve") is None or _holds_keys(None, last.get("operations"))):
        args.curve = _curve_of(last)
    else:
        args.curve = _CURVE_FOR_KEYS
        try:
            _plan(args)
        except DesignError as error:
            raise DesignError(
                f"{error}; a board with key slots is for {_CURVE_FOR_KEYS} unless it is given "
                "another --curve"
            ) from None


def _holds_keys(design: str | None, operations: str | None) -> bool:
    with suppress(DesignError):  # With some designs, `all` has no slots.
        return Plan.of(
            _BARE_CURVE, design or "balanced", operations=operations
        ).operations.has_slots
    named = named_operations(operations)
    return any(each.slot.needs_slot for each in OPERATIONS if each.name in named)


def _curve_of(record: dict[str, Any]) -> Any:
    curve = record.get("curve") or _BARE_CURVE
    if isinstance(curve, list):
        return [_curve_of({"curve": each}) for each in curve]
    return curve_from_table(curve, name="custom") if isinstance(curve, dict) else curve


def _plan(args: Namespace) -> Plan:
    curve, asked = args.curve, options.design_options(args)
    if not family_of(args.board.platform()).has_lut_ram:
        asked.setdefault("design", "tiny")
    plan = Plan.of(curve, **asked)
    if "teeth" not in asked and (plan.design.teeth or 0) > _DEFAULT_TEETH:
        return Plan.of(curve, **asked, teeth=_DEFAULT_TEETH)
    return plan


def _baud(args: Namespace) -> int:
    return DEFAULT_BAUD if args.baud is None else args.baud


def _root_secret(args: Namespace) -> bytes | None:
    return None if args.root_secret is None else read_root_secret(args.root_secret)


def _folder(args: Namespace) -> Path:
    return args.output or Path("build", args.board.name)


def _bitstream(args: Namespace, *, required: bool) -> None:
    """Write the project, and build it if that is needed and can be done here."""
    args.root = _root_secret(args)  # A pipe would not give it to a second attempt.
    _settle_curve(args, _last_record(_folder(args)))
    is_ours = args.clock is None
    if is_ours:
        args.clock = _lowered_clock(args)
    try:
        _attempt(args, required=required, lowered=is_ours and args.clock is not None)
    except TimingError as error:
        if not is_ours:
            raise
        # The clock was our guess, so the second try is ours to make.
        print(f"{error}: doing so now", flush=True)
        args.clock = error.advised / MHZ
        _attempt(args, required=required, lowered=True)


def _record_of(args: Namespace) -> dict[str, Any]:
    record = {name: getattr(args, name) for name in _BUILD_OPTIONS} | {"board": args.board.name}
    record["curve"] = (
        list(map(_recorded, args.curve)) if isinstance(args.curve, list) else _recorded(args.curve)
    )
    if path := args.root_secret:  # Where it is, and never what it is.
        lasts = path != STANDARD_STREAM and os.path.isfile(path)
        record["root_secret"] = os.path.realpath(path) if lasts else STANDARD_STREAM
    return record


def _recorded(curve: CurveLike) -> object:
    """A curve that has no file to be read from again is kept whole."""
    return curve_to_table(curve) if isinstance(curve, Curve) else curve


def _last_record(folder: Path) -> dict[str, Any]:
    """The folder's record as its file has it; empty unless that is a build's, and is good."""
    with suppress(InputError):
        _, _, record = _read_record(folder)
        if (folder / SCRIPT).exists():
            return record
    return {}


def _lowered_clock(args: Namespace) -> float | None:
    """The clock that we came down to, if the folder's last build had these very options."""
    last = _last_record(_folder(args))
    last["curve"] = last.get("curve") or _BARE_CURVE
    same = all(
        last.get(name) == value for name, value in _record_of(args).items() if name != "clock"
    )
    return last["clock"] if same and last.get("lowered") else None


def _attempt(args: Namespace, *, required: bool, lowered: bool) -> None:
    demo, folder = _demo_for(args), _folder(args)
    project = Project(demo, folder)
    record = _record_of(args) | {"lowered": lowered, "built_with": demo.toolchain.name}
    last = _last_record(folder)
    # A record that exists but cannot be read may have named a root secret.
    had_secret = "root_secret" in last if last else (folder / RECORD).exists()
    with waiting("writing the project"):
        project.write(json.dumps(record), args.outputs, is_build=bool(last), had_secret=had_secret)
    print(f"{folder}: {demo}", flush=True)
    _warn_of(demo, args)
    current = project.bitstream.exists()
    if not current and (missing := project.missing_tools()):
        command = f"cd {shlex.quote(str(folder))} && {' '.join(script_command())}"
        advice = (
            f"{', '.join(missing)} not found, so no bitstream was built. The project is complete: "
            f"{demo.toolchain.advice}, then run `{command}`, here or on another machine"
        )
        for other in () if args.toolchain else demo.family.defaults[1:]:
            advice += f". Or build with {other.name}: {other.advice}, and run this command again"
        if (earlier := previous(project.bitstream)).exists():
            advice += f". `board flash --bitstream {earlier}` loads the one from other sources"
        if required:
            raise ToolError(advice)
        print(advice)
        return
    with waiting("building") as doing:
        timing = project.build(doing)
    outcome = f"{project.bitstream} is up to date" if current else f"built {project.bitstream}"
    print(f"{outcome}: {timing}")


def _demo_for(args: Namespace) -> Demo:
    clock = None if args.clock is None else args.clock * MHZ
    settings = {"toolchain": args.toolchain, "clock": clock, "pll": args.pll, "baud": _baud(args)}
    return Demo(args.board, _plan(args), **settings, root_secret=args.root)


def _warn_of(demo: Demo, args: Namespace) -> None:
    options.warn_of_design(demo.plan)
    if demo.is_secret:
        options.warn(
            f"the root secret can be read from the sources and the bitstream in {_folder(args)}, "
            "so that folder is private: guard any copy, and the board's flash, as you do the secret"
        )
    if demo.has_pll and demo.toolchain.pll_caution:
        options.warn(demo.toolchain.pll_caution)
    could_help = demo.toolchain.pll and demo.clock.frequency < 0.9 * demo.wanted
    if args.pll is None and not demo.has_pll and could_help:
        print(f"--pll would come nearer to {demo.wanted / MHZ:g} MHz", flush=True)


def _read_record(folder: Path) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """The board and the options of the folder's last build, and the record that they are from."""
    path = folder / RECORD
    try:
        record = json.loads(read_text(path, limit=1 << 16))
        board, recalled = record["board"], {name: record.get(name) for name in _BUILD_OPTIONS}
        recalled["curve"] = _curve_of(record)
        if not isinstance(record.get("root_secret", ""), str):
            raise TypeError
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged: give the options of the build again") from None
    return board, recalled, record


def _recall(args: Namespace) -> None:
    """Take the options of the folder's last build, if there was one."""
    folder = _folder(args)
    if not (folder / RECORD).exists():
        others = (Path("build", arty.name) for arty in ARTYS if args.board in ARTYS)
        if args.output is None and (
            other := next((f for f in others if (f / RECORD).exists()), None)
        ):
            options.warn(f"{other} is for another Arty, so this builds with none of its options")
        return
    board, recalled, record = _read_record(folder)
    if board != args.board.name:
        raise InputError(f"{folder} was built for {board}, not {args.board.name}: give its --board")
    vars(args).update(recalled)
    if args.root_secret is None:
        args.root_secret = record.get("root_secret")
        if args.root_secret == STANDARD_STREAM:
            raise InputError(f"{folder} got its root secret from a pipe: give --root-secret again")
    family = family_of(args.board.platform())
    # What is installed now does not change how a bitstream was made.
    if not args.toolchain and (folder / family.bitstream).exists():
        args.toolchain = record.get("built_with")


def _build(args: Namespace) -> int:
    """Write the demo's project, and build it if the tools are here."""
    # Vivado is often on another machine, for which the project alone is of use.
    _bitstream(args, required=args.toolchain not in (None, "vivado"))
    return 0


def _flash(args: Namespace) -> int:
    """Build the demo if need be, and load it. Without options, it is the one last built."""
    specific = any(getattr(args, name) is not None for name in ("config", *_BUILD_OPTIONS))
    if args.bitstream and (specific or args.root_secret is not None):
        raise InputError("--bitstream is loaded as it is: leave out the options of a build")
    loader()
    board = args.board = args.board or plugged_in_arty()
    memory = chosen_memory(board, args.to)
    name = family_of(board.platform()).bitstream
    bitstream = args.bitstream or _folder(args) / name
    if not args.bitstream:
        identify(board, memory)  # A build takes minutes, so this comes first too.
        if not specific:
            _recall(args)
        _bitstream(args, required=True)
    with on_disk(bitstream, name) as file, waiting(f"writing to {memory}"):
        is_confirmed = flash(board, file, memory)
    what = f"{shown(bitstream)} to {board.name}'s {memory}"
    doubt = "but this openFPGALoader does not say whether the FPGA has started"
    print(f"wrote {what}" if is_confirmed else f"sent {what}, {doubt}", end="")
    print("; now run `ecc-core board demo`")
    return 0


def _demo(args: Namespace) -> int:
    """Run random multiplications on a board, and compare them with the model."""
    if args.count < 1:
        raise InputError("--count must be at least 1")
    with options.open_board(args) as board:
        identity, clock = board.identity, f"{board.identity.clock / MHZ:g} MHz"
        is_free = len(board.curves) > 1 and not options.one_curve(args)
        errors = 0
        for device in map(board.on, board.curves) if is_free else [board]:
            curve = schemes.own_curve(args, device)
            print(f"{curve.name}, {identity.design}, at {clock}: {', '.join(device.operations)}")
            errors += _multiply_at_random(args, board, device)
    return 1 if errors else 0


def _multiply_at_random(args: Namespace, board: Board, device: Device) -> int:
    """Report on one of the board's curves, and return the number of errors."""
    curve, rng, resent = device.curve, random.Random(args.seed), board.retries
    # The model goes first, so that the rate below is the board's and not the host's.
    jobs, expected = [], []
    point = curve.generator
    for _ in progress_bar("model", iterable=range(args.count), unit="job"):
        jobs.append((rng.getrandbits(curve.scalar_bits), point))
        expected.append(curve.multiply(*jobs[-1]))
        point = expected[-1] or curve.generator

    cycles: set[int] = set()
    done = errors = 0
    start = time.perf_counter()
    with progress_bar("board", total=args.count, unit="job", delay=0) as bar:
        while done < args.count:
            try:
                for result in device.multiply_many(jobs[done:]):
                    cycles.add(result.cycles)
                    errors, done = errors + (result.point != expected[done]), done + 1
                    bar.update()
            except NotOnCurveError:  # Every point here is on the curve.
                errors, done = errors + 1, done + 1
                bar.update()
    rate = args.count / (time.perf_counter() - start)
    print(
        f"{args.count} multiplications, {errors} errors, {board.retries - resent} requests resent"
    )
    print(f"cycles: {', '.join(map(str, sorted(cycles)))}")
    print(f"operations a second, over the line: {rate:.1f}")
    return errors


def _virtual(args: Namespace) -> int:
    """Simulate a board behind a pseudo-terminal, whose path is printed first."""
    _settle_curve(args, {})
    plan, root_secret = _plan(args), _root_secret(args)
    with waiting(f"building {plan}"):
        board = VirtualBoard(plan, args.simulator or "auto", _baud(args), root_secret)
    try:
        print(board.path, flush=True)
        print(f"serving {plan} until stopped", file=sys.stderr, flush=True)
        board.serve()
    except (KeyboardInterrupt, SystemExit):
        return 0
