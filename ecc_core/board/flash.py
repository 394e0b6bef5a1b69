"""Loading a bitstream with openFPGALoader."""

from pathlib import Path

from ..errors import InputError, ToolError
from ..tools.external import require_tool, run_tool
from .specs import BoardSpec


def loader() -> str:
    return require_tool(
        "openFPGALoader", "install it, for example with `apt install openfpgaloader`"
    )


def flash(board: BoardSpec, bitstream: Path, *, persistent: bool) -> None:
    """Load the FPGA's SRAM; or its flash, from which it then loads itself at every power-up."""
    if not bitstream.is_file():
        raise InputError(f"there is no bitstream at {bitstream}")
    memory = "--write-flash" if persistent else "--write-sram"
    command = [loader(), "--board", board.loader, memory, str(bitstream.absolute())]
    try:
        run_tool(command)
    except ToolError as error:
        raise ToolError(
            f"{error}; check that the board is plugged in, and that openFPGALoader's udev rules "
            "are installed"
        ) from None
