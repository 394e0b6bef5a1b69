"""The ``ecc-core`` command. Each subcommand is a module with ``configure`` and ``run``."""

import argparse
import io
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from amaranth.hdl import UnusedElaboratable

from ..errors import EccError, InputError
from ..files.python_files import SCRIPT_NAME, is_script
from ..version import __version__
from . import (
    agent,
    board,
    check,
    curves,
    decrypt,
    driver,
    ecdh,
    encrypt,
    explore,
    generate,
    hash,
    keygen,
    mul,
    options,
    package,
    point,
    prove,
    report,
    sign,
    slot,
    verify,
)
from .parser import Parser

_COMMANDS = (
    *(curves, generate, package, driver, report, explore, check, prove, board),
    *(mul, point, hash, keygen, ecdh, sign, verify, encrypt, decrypt, slot, agent),
)


def _parser() -> Parser:
    parser = Parser(
        prog="ecc-core",
        description="Generate, simulate and measure elliptic-curve hardware.",
        epilog="Exit status: 0 done; 1 input refused, or a check or tool failed; 2 wrong usage.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"ecc-core {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _COMMANDS:
        command = options.add_subcommand(commands, module.__name__.split(".")[-1], module.__doc__)
        command.set_defaults(run=module.run)
        module.configure(command)
    return parser


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Take a request to stop as an exception, so that no draft of a file is left behind."""
    with ExitStack() as cleanup:
        for name in ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK"):
            number = getattr(signal, name, None)  # No system has them all.
            if number and signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                before = signal.signal(number, lambda number, _: sys.exit(128 + number))
                cleanup.callback(signal.signal, number, before)
        yield


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    warnings.simplefilter("ignore", UnusedElaboratable)
    warnings.formatwarning = lambda message, *_, **__: f"ecc-core: warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may have letters that it cannot encode.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = argparse.Namespace()
    try:
        with _unwinding_on_signals():
            if sys.stdout is None:
                raise InputError("standard output is closed")
            args = _parser().parse_all(arguments)
            options.resolve_files(args)
            status = args.run(args)
            sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (EccError, OSError, MemoryError) as error:
        message = "out of memory" if isinstance(error, MemoryError) else str(error)
        _print_error(_place_in_users_file(error), message)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        # With a user's design, its mistakes can surface anywhere, such as in Amaranth.
        design = getattr(args, "design", None) or ""
        place = _place_in_users_file(error) or (design if is_script(design) else "")
        if not place:
            raise
        _print_error(f"{place}: {type(error).__name__}", str(error))
        return 2


def _print_error(source: str, message: str) -> None:
    """On one line. ``source`` says where it arose, unless it is empty."""
    opening = f"ecc-core: error: {source}:" if source else "ecc-core: error:"
    print(opening, *message.splitlines(), file=sys.stderr)


def _place_in_users_file(error: Exception) -> str:
    """The line of a design's or a board's file that an error has come through, if there is one."""
    frames = traceback.walk_tb(error.__traceback__)
    own = [(f, line) for f, line in frames if f.f_globals.get("__name__") == SCRIPT_NAME]
    return f"{own[-1][0].f_code.co_filename}, line {own[-1][1]}" if own else ""
