"""Check the hardware against a NIST .rsp file of key pairs."""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

from ..errors import DesignError, InputError
from ..model.catalogue import find_curve, get_curve
from ..model.curve import Curve
from ..program.plan import Plan
from ..tools.device import Device, Request
from ..tools.progress import progress_bar
from ..tools.vectors import KeyPair, read_key_pairs
from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE.rsp")
    options.add_curve(parser, default="every one in the file; with --port, the board's")
    options.add_simulator(parser)
    options.add_port(parser)
    options.add_design(parser)


def run(args: Namespace) -> int:
    pairs = read_key_pairs(args.file)
    only = None if args.curve is None else get_curve(args.curve)
    failures = 0
    with ExitStack() as cleanup:
        board = (
            None if args.port is None else cleanup.enter_context(options.open_device(args, only))
        )
        groups, skipped = _group(args.file, pairs, board.curve if board else only)
        unsuited = {} if board else _drop_unsuited(groups, args)
        for curve, group in groups.items():
            with board or options.open_device(args, curve) as device:
                failures += _check(device, group)
    if skipped and only is None:
        reason = "not on the board" if board else "not in the catalogue"
        print(f"skipped, as {reason}: {', '.join(skipped)}")
    for reason, names in unsuited.items():
        print(f"skipped, as {reason}: {', '.join(names)}")
    checked = sum(map(len, groups.values()))
    rest = f", {len(pairs) - checked} skipped" if (skipped or unsuited) and only is None else ""
    print(f"{checked - failures} passed, {failures} failed{rest}")
    return 1 if failures else 0


def _group(
    path: str, pairs: list[KeyPair], only: Curve | None
) -> tuple[dict[Curve, list[KeyPair]], list[str]]:
    """The key pairs to check, by curve; and the names of the other curves."""
    groups: dict[Curve, list[KeyPair]] = {}
    others: dict[str, None] = {}
    for pair in pairs:
        curve = only
        if pair.curve is not None and (only is None or pair.curve.lower() != only.name.lower()):
            curve = find_curve(pair.curve)
            if curve is None or only not in (None, curve):
                others[pair.curve] = None
                continue
        if curve is None:
            raise InputError(f"{path}, line {pair.line}: no heading names the curve; give --curve")
        try:
            Request.checked(curve, pair.private, curve.generator)
        except InputError as error:
            raise InputError(f"{path}, line {pair.line}: {error}") from None
        groups.setdefault(curve, []).append(pair)
    if not groups:
        wanted = "a catalogue curve" if only is None else only.name
        raise InputError(f"{path} has no key pairs for {wanted}, only for {', '.join(others)}")
    return groups, list(others)


def _drop_unsuited(groups: dict[Curve, list[KeyPair]], args: Namespace) -> dict[str, list[str]]:
    """Remove the curves that the design is not for, and return their names by reason."""
    dropped: dict[str, list[str]] = {}
    for curve in list(groups):
        try:
            _ = Plan.of(curve, **options.design_options(args)).program
        except DesignError as error:
            del groups[curve]
            if not groups:
                raise
            dropped.setdefault(str(error), []).append(curve.name)
    return dropped


def _check(device: Device, pairs: list[KeyPair]) -> int:
    """Report on one curve's key pairs, and return how many failed."""
    name = device.curve.name
    wrong = []
    with progress_bar(name, total=len(pairs), unit="key", delay=0) as bar:
        results = device.multiply_many((pair.private, device.curve.generator) for pair in pairs)
        for pair, result in zip(pairs, results, strict=True):
            if result.point != pair.public:
                wrong.append(pair)
            bar.update()
    for pair in wrong:
        print(f"{name}: FAILED at line {pair.line}: the hardware's d * G is not (Qx, Qy)")
    print(f"{name}: {len(pairs) - len(wrong)} of {len(pairs)} key pairs passed", flush=True)
    return len(wrong)
