"""Agree a secret with a peer. The hardware validates the peer's key."""

from argparse import ArgumentParser, Namespace

from ..protocol.opcodes import Opcode
from ..tools.outputs import SECRET
from . import keyed, options


def configure(parser: ArgumentParser) -> None:
    keyed.add_key(parser, private=True)
    parser.add_argument("--peer", required=True, metavar="FILE", help=keyed.PUBLIC_FORMS)
    parser.add_argument("--cofactor", action="store_true", help="multiply by the cofactor too")
    options.add_output(parser)


def run(args: Namespace) -> int:
    opcode = Opcode.COFACTOR_ECDH if args.cofactor else Opcode.ECDH
    with keyed.with_private_key(args, opcode) as (device, key):
        peer = keyed.public_point(args.peer, keyed.key_on(device.curve, args.peer))
        with args.outputs.file(args.output, SECRET) as file:
            file.write(device.ecdh(key, peer, cofactor=args.cofactor))
    return 0
