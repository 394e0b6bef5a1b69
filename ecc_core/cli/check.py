"""Check the hardware against a NIST .rsp file of key pairs."""

from argparse import ArgumentParser, Namespace

from ..errors import InputError
from ..model.catalogue import find_curve, get_curve
from ..model.curve import BinaryCurve
from ..tools.device import Device, Request
from ..tools.progress import progress_bar
from ..tools.vectors import KeyPair, read_key_pairs
from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE.rsp")
    parser.add_argument("--curve", metavar="C", help=f"only this curve: {options.CURVE_HELP}")
    options.add_device(parser)
    options.add_design(parser)


def run(args: Namespace) -> int:
    only = None if args.curve is None else get_curve(args.curve)
    groups, unknown = _group(args.file, only)
    failures = 0
    for curve, pairs in groups.items():
        with options.open_device(args, curve) as device:
            failures += _check(device, pairs)
    if unknown and only is None:
        print(f"skipped, as not in the catalogue: {', '.join(unknown)}")
    print(f"{sum(map(len, groups.values())) - failures} passed, {failures} failed")
    return 1 if failures else 0


def _group(
    path: str, only: BinaryCurve | None
) -> tuple[dict[BinaryCurve, list[KeyPair]], list[str]]:
    """The key pairs to check, by curve; and the names of the curves that are not known."""
    groups: dict[BinaryCurve, list[KeyPair]] = {}
    others: dict[str, BinaryCurve | None] = {}
    for pair in read_key_pairs(path):
        curve = only
        if pair.curve is not None and (only is None or pair.curve.lower() != only.name.lower()):
            curve = find_curve(pair.curve)
            if curve is None or only not in (None, curve):
                others[pair.curve] = curve
                continue
        if curve is None:
            raise InputError(f"{path}, line {pair.line}: no heading names the curve; give --curve")
        try:
            Request.checked(curve, pair.private, None)
        except InputError as error:
            raise InputError(f"{path}, line {pair.line}: {error}") from None
        groups.setdefault(curve, []).append(pair)
    if not groups:
        wanted = "a catalogue curve" if only is None else only.name
        raise InputError(f"{path} has no key pairs for {wanted}, only for {', '.join(others)}")
    return groups, [name for name, curve in others.items() if curve is None]


def _check(device: Device, pairs: list[KeyPair]) -> int:
    """Report on one curve's key pairs, and return how many failed."""
    name = device.curve.name
    wrong = []
    with progress_bar(name, total=len(pairs), unit="key", delay=0) as bar:
        results = device.multiply_many((pair.private, None) for pair in pairs)
        for pair, result in zip(pairs, results, strict=True):
            if result.point != pair.public:
                wrong.append(pair)
            bar.update()
    for pair in wrong:
        print(f"{name}: FAILED at line {pair.line}: the hardware's d * G is not (Qx, Qy)")
    print(f"{name}: {len(pairs) - len(wrong)} of {len(pairs)} key pairs passed", flush=True)
    return len(wrong)
