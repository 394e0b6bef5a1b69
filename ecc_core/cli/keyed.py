"""What the commands that work with keys share."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from getpass import getpass

from ..errors import InputError
from ..files.curves import CurveLike
from ..files.reading import read_text, shown
from ..formats.keys import Key, public_half, read_key
from ..formats.protected import no_password
from ..host.device import Device, keys_on
from ..host.request import Slot
from ..model.curve import Curve, Point
from . import options, schemes

PRIVATE_FORMS = "a private key, as PEM or DER, or OpenSSH's"
PUBLIC_FORMS = "a public key or a certificate, as PEM or DER; OpenSSH's; or a raw one"


def add_key(parser: ArgumentParser, *, private: bool) -> None:
    """``--key``, and the options that say on which hardware to use it."""
    group = parser.add_mutually_exclusive_group(required=True)
    text = PRIVATE_FORMS if private else f"{PUBLIC_FORMS}, with --curve"
    group.add_argument("--key", metavar="FILE", help=text)
    if private:
        group.add_argument("--slot", type=int, metavar="N", help="a key that the board keeps")
    add_password(parser)
    options.add_curve(parser, default="the key's")
    options.add_device(parser)


def add_password(parser: ArgumentParser) -> None:
    text = "its first line opens a key that has a password (default: ask on the terminal)"
    parser.add_argument("--password-file", metavar="FILE", help=text)


def _password(args: Namespace, key_file: str) -> bytes:
    if args.password_file is not None:
        text = read_text(args.password_file, limit=1 << 16).partition("\n")[0]
    elif sys.stderr.isatty():
        try:
            text = getpass(f"Password for {shown(key_file)}: ")
        except EOFError:
            text = ""
    else:
        return no_password()
    if "\ufffd" in text:
        raise InputError("the password's file is not in UTF-8 or UTF-16")
    if not text:
        raise InputError("it is password-protected, and the password that was given is empty")
    return text.encode()


def read_peer(args: Namespace, curve: Curve) -> Point | bytes:
    """Any 32 bytes would pass for a key of X25519, so a raw one needs ``--curve``."""
    named = None if curve.raw_key_bytes and not options.one_curve(args) else curve
    key = read_key(args.peer, named, partial(_password, args, args.peer))
    _check_curve(args.peer, key, curve)
    return public_of(args.peer, key)


def named_slot(args: Namespace) -> Slot:
    if args.port is None:
        raise InputError("--slot needs the --port of a board: a simulation keeps no keys")
    return Slot(args.slot)


@contextmanager
def with_private_key(args: Namespace, *needed: str) -> Iterator[tuple[Device, int | bytes | Slot]]:
    """A device that has these operations, and what stands for the key on it."""
    if args.key is None:
        slot, purpose = named_slot(args), schemes.purpose_of(*needed)
        with options.open_board(args, slot) as board:
            curve = schemes.key_curve(args, board, purpose)
            schemes.check_usage(args, curve, purpose)
            require(board, curve, "load_key", *needed)
            yield board, slot
        return
    key = given_key(args, private=True)
    assert key.private is not None
    with device_for(args, key, *needed) as device:
        yield device, key.private


@contextmanager
def with_public_key(args: Namespace, *needed: str) -> Iterator[tuple[Device, Point | bytes]]:
    key = given_key(args, private=False)
    with device_for(args, key, *needed) as device:
        yield device, public_of(args.key, key)


def given_key(args: Namespace, *, private: bool, x_only: bool = False) -> Key:
    """The key of ``--key``, which has to be on ``--curve`` if there is one.

    With ``x_only``, the file may be a public key of BIP 340.
    """
    given = options.one_curve(args)
    key = read_key(args.key, given, partial(_password, args, args.key), x_only=x_only)
    _check_curve(args.key, key, given)
    if private and key.private is None:
        of_raw = ", in PKCS #8: a raw key is always taken for a public one"
        raise InputError(
            f"{shown(args.key)} is a public key, and this needs the private one"
            + of_raw * bool(given and given.raw_key_bytes)
        )
    # Of two descriptions of the one curve, only one may state its cofactor.
    return replace(key, curve=given) if given and given.cofactor else key


@contextmanager
def device_for(args: Namespace, key: Key, *needed: str) -> Iterator[Device]:
    """A device that can do these with the key of ``--key``."""
    schemes.check_usage(args, key.curve, schemes.purpose_of(*needed))
    with open_with(args, key.curve, *needed) as device:
        if key.curve not in device.key_curves:
            _check_curve(args.key, key, device.curve)
        require(device, key.curve, *needed)
        yield device


def open_with(args: Namespace, curve: CurveLike | None, *needed: str) -> Device:
    """A simulation that has these operations; or the board, of which to ``require`` them."""
    if args.port is None:
        options.include(args, *needed)
    return options.open_device(args, curve)


def require(device: Device, curve: Curve, *needed: str) -> None:
    """Refuse a device that cannot do these with a key on that curve."""
    options.require(device, keys_on(device, curve).needs(*needed))


def public_of(path: str, key: Key) -> Point | bytes:
    if (public := public_half(key)) is None:
        raise InputError(
            f"{shown(path)} holds no public key: derive it with `openssl pkey -pubout`"
        )
    return public


def _check_curve(path: str, key: Key, curve: Curve | None) -> None:
    if curve and curve != key.curve:
        raise InputError(
            f"{shown(path)} is a key for another curve: {key.curve.name}, not {curve.name}"
        )
