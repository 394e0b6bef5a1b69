"""Serve a board's signing slots as an ssh-agent, until stopped."""

import shlex
from argparse import ArgumentParser, Namespace

from ..formats.openssh import SshScheme
from ..host.agent import LONGEST_MESSAGE, Agent
from ..schemes.scheme import is_montgomery
from ..tools.message_server import serve_messages
from ..tools.private_socket import private_socket
from . import keyed, options


def configure(parser: ArgumentParser) -> None:
    text = "where to listen (default: in a new, private folder)"
    parser.add_argument("--socket", metavar="PATH", help=text)
    options.add_board(parser)


def run(args: Namespace) -> int:
    with private_socket(args.socket) as listener:
        with options.open_board(args, loads=False) as board:
            if not board.identity.curves:
                SshScheme.of(board.curve)  # OpenSSH has keys on only a few.
            signer = board.on(next((c for c in board.curves if not is_montgomery(c)), board.curve))
            keyed.require(signer, signer.curve, "load_key", "public_key", "sign_sealed")
            args.baud = board.baud  # To search for it would delay every request.
        agent = Agent(lambda: options.open_board(args, loads=False), options.warn)
        path = shlex.quote(listener.getsockname())
        try:
            print(f"SSH_AUTH_SOCK={path}; export SSH_AUTH_SOCK;", flush=True)
            serve_messages(listener, agent.answer, longest=LONGEST_MESSAGE)
        except (KeyboardInterrupt, SystemExit):
            return 0
