"""Make a key pair. The host draws the private key, and the hardware gives the public one."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

from ..errors import InputError
from ..formats import keys
from ..model.ecdsa import random_scalars
from ..model.parameters import encode_parameters
from ..protocol.opcodes import Opcode
from ..tools.outputs import SECRET
from . import options


def configure(parser: ArgumentParser) -> None:
    options.add_curve(parser, default="with --port, the board's")
    options.add_output(parser)
    parser.add_argument("--public", metavar="FILE", help="also write the public key")
    text = "default: der for a name that ends in .der, and otherwise pem"
    parser.add_argument("--format", choices=("pem", "der"), help=text)
    parser.add_argument("--sec1", action="store_true", help="SEC 1's structure, not PKCS #8")
    parser.add_argument("--compressed", action="store_true", help="compress the public key")
    parser.add_argument("--parameters", action="store_true", help="add an EC PARAMETERS block")
    options.add_device(parser)


def run(args: Namespace) -> int:
    def is_der(path: str) -> bool:
        return args.format == "der" if args.format else path.lower().endswith(".der")

    if (
        args.public
        and args.public != "-"
        and os.path.realpath(args.public) == os.path.realpath(args.output)
    ):
        raise InputError("the private and the public key need a file each")
    if args.parameters and is_der(args.output):
        raise InputError("only PEM has a parameters block")
    options.include(args, Opcode.PUBLIC_KEY)
    with ExitStack() as stack:
        public = args.public and stack.enter_context(args.outputs.file(args.public))
        private = stack.enter_context(args.outputs.file(args.output, SECRET))
        with options.open_device(args, args.curve) as device:
            curve = device.curve
            encode_parameters(curve)  # A key file cannot describe every curve.
            d = next(random_scalars(curve.order))
            key = keys.Key(curve, d, device.public_key(d))
        form = {"sec1": args.sec1, "parameters": args.parameters, "compressed": args.compressed}
        private.write(keys.encode_private_key(key, der=is_der(args.output), **form))
        if public:
            der = is_der(args.public)
            public.write(keys.encode_public_key(key, der=der, compressed=args.compressed))
            public.flush()  # If that fails, neither file appears.
    if curve.weakness:
        options.warn(f"{curve.name} is {curve.weakness}")
    return 0
