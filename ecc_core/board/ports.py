"""Finding and opening a board's serial port."""

import errno
from collections import defaultdict

import serial
from serial.tools import list_ports

from ..errors import DeviceError
from ..tools.external import on_windows

PORT_ERRORS = (OSError, ValueError, NotImplementedError)
"""For a rate that a port lacks, pyserial raises another of these on each system."""

_FTDI = 0x0403
_FT2232, _FT231X = 0x6010, 0x6015


def board_ports() -> list[str]:
    """The ports that may be a board's UART. None of them is opened."""
    found, unnamed = [], []
    dual = defaultdict(list)
    for port in sorted(list_ports.comports()):
        if (port.vid, port.pid) == (_FTDI, _FT231X) and "ULX3S" in (port.product or ""):
            found.append(port.device)
        elif (port.vid, port.pid) == (_FTDI, _FT231X) and not port.product:
            unnamed.append(port.device)  # Windows names no product, so it may be a ULX3S.
        elif (port.vid, port.pid) == (_FTDI, _FT2232):
            dual[port.serial_number, (port.location or "").partition(":")[0]].append(port)
    # An FT2232's first channel is JTAG and its second the UART. Linux gives the channel at the
    # end of the location, and Windows at the end of the serial number; macOS only by their order.
    for ports in dual.values():
        last = max(ports, key=lambda port: (port.location or "", port))
        is_jtag = (last.location or "").endswith(":1.0") or (
            on_windows() and (last.serial_number or "").endswith("A")
        )
        if not is_jtag:
            found.append(last.device)
    return sorted(found or unnamed)


def open_port(name: str, baud: int, timeout: float) -> serial.Serial:
    """Open the port for this process alone. ``auto`` is the one board that is plugged in."""
    if name == "auto":
        found = board_ports()
        if not found:
            raise DeviceError(
                "no board was found: plug one in and give --port if it is not detected, "
                "or start `ecc-core board virtual` and give its port"
            )
        if len(found) > 1:
            raise DeviceError(f"several boards were found: choose --port {' or '.join(found)}")
        (name,) = found
    try:
        return serial.Serial(
            name, baud, timeout=timeout, write_timeout=10 * timeout, exclusive=True
        )
    except PORT_ERRORS as error:
        raise DeviceError(_explain(name, error)) from None


def _explain(name: str, error: Exception) -> str:
    match getattr(error, "errno", None):
        case errno.ENOENT:
            found = board_ports()
            advice = f"try --port {' or '.join(found)}" if found else "is the board plugged in?"
            return f"there is no port {name}: {advice}"
        case errno.EACCES | errno.EPERM:
            return (
                f"no permission to open {name}: join the group that owns it "
                "(`sudo usermod -aG dialout $USER`), then log in again"
            )
        case errno.EBUSY | errno.EAGAIN:
            return f"{name} is busy: close the program that has it open, such as a serial terminal"
    return f"cannot use {name} as a serial port: {error}"
