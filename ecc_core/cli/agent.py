"""Serve a board's slots as an ssh-agent, and as a PKCS #11 token, until stopped."""

import shlex
import tempfile
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ..board.driver import Board
from ..formats.openssh import SshScheme
from ..host.agent import LONGEST_MESSAGE, Agent
from ..host.pkcs11 import server, token
from ..schemes.scheme import is_montgomery
from ..tools.message_server import Service, serve_messages
from ..tools.private_socket import private_socket
from . import keyed, options


def configure(parser: ArgumentParser) -> None:
    text = "where to listen (default: in a new, private folder)"
    parser.add_argument("--socket", metavar="PATH", help=text)
    text = "also serve a PKCS #11 token, at that path with .pkcs11 added; needs a C compiler"
    parser.add_argument("--pkcs11", action="store_true", help=text)
    options.add_board(parser)


def run(args: Namespace) -> int:
    open_board = partial(options.open_board, args, loads=False)
    with ExitStack() as cleanup:
        listener = cleanup.enter_context(private_socket(args.socket))
        with open_board() as board:
            if args.pkcs11:
                keyed.require(board, board.curve, "load_key", "public_key")
                mechanisms = token.mechanisms_of(board)
            else:
                _require_signing(board)
            args.baud = board.baud  # To search for it would delay every request.
        agent = Agent(open_board, options.warn)
        services = [Service(listener, lambda: agent.answer, LONGEST_MESSAGE)]
        variables = {"SSH_AUTH_SOCK": listener.getsockname()}
        if args.pkcs11:
            path = f"{listener.getsockname()}.pkcs11"
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="ecc-core-"))
            variables["ECC_CORE_PKCS11"] = str(server.build_module(Path(folder)))
            variables["ECC_CORE_PKCS11_SOCKET"] = path
            services.append(
                Service(
                    cleanup.enter_context(private_socket(path)),
                    lambda: partial(
                        server.answer, token.Token(open_board, mechanisms), options.warn
                    ),
                    token.LONGEST_MESSAGE,
                )
            )
        try:
            lines = (
                f"{name}={shlex.quote(value)}; export {name};" for name, value in variables.items()
            )
            print("\n".join(lines), flush=True)
            serve_messages(*services)
        except (KeyboardInterrupt, SystemExit):
            return 0


def _require_signing(board: Board) -> None:
    if not board.identity.curves:
        SshScheme.of(board.curve)  # OpenSSH has keys on only a few.
    signer = board.on(next((c for c in board.curves if not is_montgomery(c)), board.curve))
    keyed.require(signer, signer.curve, "load_key", "public_key", "sign_sealed")
