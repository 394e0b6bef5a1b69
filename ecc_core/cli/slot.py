"""Work with a board's write-only key slots."""

from argparse import ArgumentParser, Namespace

from ..errors import InputError
from ..files.reading import STANDARD_STREAM, shown
from ..host.device import keys_on
from ..host.request import Slot
from ..host.schemes.keys import SEALED_USES
from . import keyed, options, slot_keys


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    functions = (_load, _derive, _public, _list, _erase, _clear)
    parsers = [options.add_subcommand(actions, f.__name__[1:], f.__doc__) for f in functions]
    load, derive, public, _, erase, _ = parsers
    for sub in (load, derive, public, erase):
        sub.add_argument("number", type=int, metavar="N", help="from 1 to 15")

    load.add_argument("--key", required=True, metavar="FILE", help=keyed.PRIVATE_FORMS)
    keyed.add_password(load)
    text = "seal it for signing, which a key of Ed25519 always is for"
    load.add_argument("--signing", action="store_true", help=text)
    text = "give it one use, and let no request reveal it"
    load.add_argument("--sealed", action="store_true", help=text)
    slot_keys.add_use(load)
    load.add_argument("--force", action="store_true", help="replace the key that the slot holds")

    text = "at most as many bytes as the core's digest: 32 on P-256, and 64 on Ed25519"
    derive.add_argument("--label", required=True, metavar="L", help=text)
    slot_keys.add_use(derive)
    derive.add_argument("--public", metavar="FILE", help="write the public key")
    text = "default: standard output"
    public.add_argument("-o", "--output", default=STANDARD_STREAM, metavar="FILE", help=text)
    for sub in (derive, public):
        slot_keys.add_format(sub)
        options.add_force(sub, keys=sub is derive)

    for sub, action in zip(parsers, functions, strict=True):
        sub.set_defaults(action=action, simulator=None)
        options.add_board(sub)


def run(args: Namespace) -> int:
    args.action(args)
    return 0


def _load(args: Namespace) -> None:
    """Keep a key in a slot, until a reset or a clear."""
    slot = Slot(args.number)
    if args.use and not args.sealed:
        raise InputError("--use goes with --sealed")
    if args.signing and args.use not in (None, "signing"):
        raise InputError(f"a sealed key has one use: give --signing or --use {args.use}, not both")
    key = keyed.given_key(args, private=True)
    assert key.private is not None
    use = slot_keys.use(args, key.curve)
    # ECDSA's nonce reveals the key to whoever chooses it, so only a sealed key may sign by that.
    seals = args.sealed or (args.signing and not key.curve.raw_key_bytes)
    with keyed.device_for(args, key, "seal_key" if seals else "load_key") as board:
        scheme = keys_on(board, key.curve, use if seals else "agreement")
        (scheme.seal_key if seals else scheme.load_key)(slot.number, key.private, force=args.force)
    print(f"slot {slot.number} holds {shown(args.key)}" + f", sealed for {use}" * seals)


def _derive(args: Namespace) -> None:
    """Make a sealed key from the board's root secret. The same label and use give it again."""
    slot_keys.make_sealed_key(args, Slot(args.number), args.label)


def _public(args: Namespace) -> None:
    """Write the public key of a slot, sealed or not."""
    slot_keys.write_public_key(args, Slot(args.number))


def _list(args: Namespace) -> None:
    """Print each slot that holds a key, and what that key is for."""
    options.include(args, "describe_slot")
    with options.open_board(args, loads=False) as board:
        uses = board.list_slots()
        curves = {n: f", on {board.on(Slot(n)).curve.name}" for n in uses if board.identity.curves}
    for number, use in uses.items():
        kind = (
            f"sealed, for {use}" if use in SEALED_USES else "loaded, for agreement and decryption"
        )
        print(f"slot {number}: {kind}{curves.get(number, '')}")
    if not uses:
        print("every slot is empty")


def _erase(args: Namespace) -> None:
    """Destroy the key of one slot."""
    slot = Slot(args.number)
    options.include(args, "erase_slot")
    with options.open_board(args, loads=False) as board:
        board.erase_slot(slot)
    print(f"slot {slot.number} is empty")


def _clear(args: Namespace) -> None:
    """Wipe every slot, and the working registers."""
    options.include(args, "clear")
    with options.open_board(args, loads=False) as board:
        board.clear()
    print("the slots and the working registers are wiped")
