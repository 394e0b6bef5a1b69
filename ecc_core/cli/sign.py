"""Sign a file by ECDSA, with the nonce of RFC 6979."""

from argparse import ArgumentParser, Namespace

from ..formats.signatures import encode_signature
from ..protocol.opcodes import Opcode
from . import keyed, options, signing


def configure(parser: ArgumentParser) -> None:
    keyed.add_key(parser, private=True)
    signing.add_message(parser)
    options.add_output(parser)


def run(args: Namespace) -> int:
    with (
        keyed.with_private_key(args, Opcode.SIGN) as (device, key),
        args.outputs.file(args.output) as file,
    ):
        digest, hash = signing.digest_and_hash(args)
        signature = device.sign(key, digest, hash=hash)
        file.write(encode_signature(signature, args.signature_format, device.curve))
    signing.warn_of_hash(hash, device.curve)
    return 0
