"""Load a private key into one of a board's write-only slots, or clear them all."""

from argparse import ArgumentParser, Namespace

from ..host.request import Slot
from ..model.reading import shown
from ..protocol.opcodes import Opcode
from . import keyed, options


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    load, clear = (
        options.add_subcommand(actions, f.__name__[1:], f.__doc__) for f in (_load, _clear)
    )
    load.add_argument("number", type=int, metavar="N", help="from 1 to 15")
    load.add_argument("--key", required=True, metavar="FILE", help="a private key, as PEM or DER")
    text = "let it sign, and so let whoever can ask for a signature work it out"
    load.add_argument("--signing", action="store_true", help=text)
    for sub, action in ((load, _load), (clear, _clear)):
        sub.set_defaults(action=action, simulator=None)
        options.add_curve(sub, default="the board's")
        options.add_port(sub, default="auto")
        options.add_design(sub)


def run(args: Namespace) -> int:
    print(args.action(args))
    return 0


def _load(args: Namespace) -> str:
    """Keep a key in a slot, until a reset or a clear."""
    slot = Slot(args.number)
    with keyed.with_private_key(args, Opcode.LOAD_KEY) as (board, key):
        assert isinstance(key, int)
        board.load_key(slot.number, key, signing=args.signing)
    return f"slot {slot.number} holds {shown(args.key)}"


def _clear(args: Namespace) -> str:
    """Wipe every slot, and the working registers."""
    options.include(args, Opcode.CLEAR)
    with options.open_board(args) as board:
        board.clear()
    return "the slots and the working registers are wiped"
