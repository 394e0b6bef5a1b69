"""Verify a file's ECDSA signature."""

from argparse import ArgumentParser, Namespace

from ..errors import RefusedError
from ..formats.signatures import read_signature
from ..protocol.opcodes import Opcode
from . import keyed, signing


def configure(parser: ArgumentParser) -> None:
    keyed.add_key(parser, private=False)
    signing.add_message(parser)
    parser.add_argument("--signature", required=True, metavar="FILE", help="see --signature-format")


def run(args: Namespace) -> int:
    with keyed.with_public_key(args, Opcode.VERIFY) as (device, public):
        signature = read_signature(args.signature, args.signature_format, device.curve)
        digest, hash = signing.digest_and_hash(args)
        if not device.verify(public, digest, signature):
            subject = "digest and key" if args.digest else f"file, key and {hash}"
            raise RefusedError(f"the signature is not valid for this {subject}")
    signing.warn_of_hash(hash, device.curve)
    print("the signature is valid")
    return 0
