"""Hash a file in hardware, by the SHA-2 that the curve's strength needs, or by another."""

from argparse import ArgumentParser, Namespace

from ..errors import choose
from ..model.ecdsa import known_hash
from ..model.sha2 import SHA2
from . import options, schemes
from .messages import streamed


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the message, or - for standard input")
    parser.add_argument(
        "--hash", metavar="H", help="sha256, sha384 or sha512 (default: the curve's)"
    )
    options.add_curve(parser, default="with --port, the board's")
    options.add_device(parser)


def run(args: Namespace) -> int:
    name = None if args.hash is None else choose("hash", known_hash(args.hash) or args.hash, SHA2)
    options.include(args, name if name and args.port is None else "hash")
    with options.open_device(args, args.curve) as device, streamed(args.file, "hashing") as message:
        schemes.own_curve(args, device)  # It decides the hash.
        digest = device.hash(message, name)
    print(f"{digest.hex()}  {args.file}")
    return 0
