"""What ``keygen`` and ``slot`` share: a sealed key's use and making, and a slot's public key."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from ..errors import InputError
from ..formats.keys import Key, check_has_form, encode_public_key
from ..formats.openssh import SshScheme, slot_comment
from ..host.device import Device, keys_on
from ..host.request import Slot
from ..host.schemes.keys import SEALED_USES
from ..model.curve import Curve, Point
from . import keyed, options, schemes


def add_use(parser: ArgumentParser) -> None:
    text = "the one use of a sealed key (default: that of X25519 or Ed25519, or else signing)"
    parser.add_argument("--use", choices=SEALED_USES, help=text)


def use(args: Namespace, curve: Curve) -> str:
    """The use of a key on this curve, which the options must not contradict."""
    asked = args.use or ("signing" if getattr(args, "signing", False) else None)
    schemes.check_usage(args, curve, asked)
    return asked or schemes.use_of(curve) or "signing"


def add_format(parser: ArgumentParser) -> None:
    text = "default: der for a name that ends in .der, and otherwise pem. openssh is for a slot"
    parser.add_argument("--format", choices=("pem", "der", "openssh"), help=text)
    parser.add_argument("--compressed", action="store_true", help="compress the public key")


def is_der(args: Namespace, path: str) -> bool:
    return args.format == "der" if args.format else path.lower().endswith(".der")


def write_public_key(args: Namespace, slot: Slot) -> None:
    """Write the slot's public key to ``--output``."""
    with _board_and_file(args, args.output, slot) as (board, file):
        options.require(board, ["load_key"])
        agrees = board.curve.raw_key_bytes and "ecdh" in board.operations
        held = "agreement" if agrees and not board.can_sign(slot) else None
        curve = schemes.key_curve(args, board, held)
        schemes.check_usage(args, curve)
        keyed.require(board, curve, "load_key", "public_key")
        write = _writer(args, file, args.output, slot, curve)
        write(keys_on(board, curve).public_key(slot))


def make_sealed_key(args: Namespace, slot: Slot, label: str | None = None) -> None:
    """Have the board make a sealed key, from a label if there is one.

    Write its public key to ``--public``, or else say so. With ``--force`` the slot's old key is
    lost, so whatever can stop the file is tried first.
    """
    op, n = "generate_key" if label is None else "derive_key", slot.number
    args.outputs.also_forced = f"destroying the key in slot {n}"
    with _board_and_file(args, args.public) as (board, file):
        curve = schemes.key_curve(args, board, args.use)
        its_use = use(args, curve)
        options.require(board, keys_on(board, curve, its_use).needs("load_key", op))
        write = _writer(args, file, args.public, slot, curve)
        maker, force = keys_on(board, curve, its_use), args.force
        if label is None:
            write(maker.generate_key(n, force=force))
        else:
            write(maker.derive_key(n, label, force=force))
    if args.public is None:
        kind = f"{curve.name} key" if curve.raw_key_bytes else "key"
        print(f"slot {n} holds a sealed {kind} for {its_use}")
    options.warn_of_curve(curve)


@contextmanager
def _board_and_file(
    args: Namespace, path: str | None, slot: Slot | None = None
) -> Iterator[tuple[Device, IO[bytes] | None]]:
    if args.format == "openssh" and args.compressed:
        raise InputError("OpenSSH has no compressed keys")
    if path is None and (args.format or args.compressed):
        raise InputError("--format and --compressed go with --public")
    with ExitStack() as stack:
        file = None if path is None else stack.enter_context(args.outputs.file(path))
        yield stack.enter_context(options.open_board(args, slot)), file


def _writer(
    args: Namespace, file: IO[bytes] | None, path: str, slot: Slot, curve: Curve
) -> Callable[[Point | bytes], object]:
    """What writes a public key to the file, if there is one. No form can describe every curve."""
    if file is None:
        return lambda _: None
    if args.format == "openssh":
        ssh = SshScheme.of(curve)
        return lambda public: file.write(ssh.line(public, slot_comment(slot.number)))
    check_has_form(curve)
    form = {"der": is_der(args, path), "compressed": args.compressed}
    return lambda public: file.write(encode_public_key(Key(curve, None, public), **form))
