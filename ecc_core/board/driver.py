"""A board, as a device."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from ..errors import DeviceError, InputError
from ..files.curves import CurvesLike, get_curves
from ..gateware.uart import messages
from ..gateware.uart.messages import Identity, MessageType, Refusal
from ..host.channel import CurveOffer
from ..host.device import Device
from ..host.framing import Message, pack, unpack
from ..model.curve import Curve
from ..model.normal_basis import normal_basis
from ..protocol.codes import Status
from ..protocol.loading import whole_size
from ..protocol.operation import Operation
from ..protocol.schema import Request, Response
from .baud import DEFAULT_BAUD, check_baud
from .link import Link, NoAnswerError
from .ports import PORT_ERRORS, open_port

_COMMON_BAUDS = (DEFAULT_BAUD, 3_000_000, 1_000_000, 2_000_000, 921_600, 460_800, 230_400)
_ATTEMPTS = 5
_SLOWEST = 32  # multiplications: a square root on P-224, or ECDSA on the quickest binary cores
_SLOWEST_SEALING = 1_000_000  # cycles: to wait for noise, and to refuse candidates
_FEWEST_CYCLES_PER_BYTE = 40  # on the virtual board; a real one takes far more


class Board(Device):
    """A core on a board, real or virtual, behind a serial port.

    Parameters
    ----------
    port : the port's name, ``"auto"`` for the one board that is plugged in, or an open pyserial
        port with a time-out.
    curve : the curve that the board has to have. By default, whichever it has, or its first.
        A board with several turns to this one, which it loads if it has to. A list is only checked.
    baud : the board's rate. By default the common ones are tried, 115,200 first.
    timeout : the seconds of silence after which a request is sent again.

    Attributes
    ----------
    identity : the board's ``curve``, ``design``, ``options``, ``clock`` and ``operations``.
    """

    def __init__(
        self,
        port: Any = "auto",
        curve: CurvesLike | None = None,
        *,
        baud: int | None = None,
        timeout: float = 0.5,
        _loads: bool = True,
    ) -> None:
        wanted = () if curve is None else get_curves(curve)
        if baud is not None:
            check_baud(baud)
        if not (isinstance(timeout, int | float) and timeout > 0):
            raise InputError("the time-out must be a number of seconds, more than 0")
        if isinstance(port, str | os.PathLike):
            port = open_port(os.fspath(port), baud or DEFAULT_BAUD, timeout)
        elif not hasattr(port, "timeout"):
            raise InputError(f"the port must be a name or an open port, not {type(port).__name__}")
        elif not port.timeout:
            raise InputError("the open port needs a time-out")
        self._link = Link(port)
        try:
            self.identity = self._identify_at(baud)
            self.curve, self.operations = self.identity.curve, self.identity.operations
            self._entropy_bits = self.identity.entropy_bits or 0
            if element := self.identity.normal_element:
                self._basis = normal_basis(self.curve.field)
                if self._basis.element != element:
                    raise DeviceError("the board's normal basis is not this release's: upgrade")
            self._offers = tuple(CurveOffer(*each) for each in self.identity.curves or ())
            self.any_curve = whole_size(self.identity.options.get("any_curve", 0))
            self._link.buffer = self.identity.buffer
            slowest = _SLOWEST * (self.identity.slowest or self.identity.latency)
            slowest += _SLOWEST_SEALING * self._has("seed")
            self._link.patience += slowest // _FEWEST_CYCLES_PER_BYTE
            self._require_curves(wanted, loads=_loads)
        except BaseException:
            self.close()
            raise

    def _require_curves(self, wanted: Sequence[Curve], *, loads: bool) -> None:
        """Refuse a board that lacks one of these curves. Turn to it, if there is only one."""
        for curve in wanted:
            if reason := self.obstacle(curve):
                names = ", ".join(each.name for each in self.curves)
                fact = f"the board has {names}, not the {curve.name} asked for"
                raise InputError(
                    f"{reason if self.any_curve else fact}: "
                    "leave out --curve, or run `ecc-core board flash` with it"
                )
        if len(wanted) == 1 and (loads or self._number_of(wanted[0]) is not None):
            self._select(wanted[0])

    @property
    def baud(self) -> int:
        """The rate at which the board has answered."""
        return self._link.port.baudrate

    @property
    def retries(self) -> int:
        """How many requests have had to be sent again."""
        return self._link.resent

    def close(self) -> None:
        self._link.port.close()

    def _identify_at(self, baud: int | None) -> Identity:
        link, port = self._link, self._link.port
        first = baud or port.baudrate
        for rate in (first, *(rate for rate in _COMMON_BAUDS if rate != first)):
            try:
                port.baudrate = rate
            except PORT_ERRORS:
                continue
            try:
                (reply,) = link.exchange(
                    MessageType.IDENTIFY, [b""], attempts=3 if rate == first else 1
                )
            except NoAnswerError:
                continue
            if baud not in (None, rate):
                raise DeviceError(f"the board runs at {rate} baud, not {baud}: give --baud {rate}")
            link.resent = 0
            try:
                return Identity.decode(self._body(reply, MessageType.IDENTITY))
            except (ValueError, KeyError, TypeError) as error:
                raise DeviceError(f"cannot read the board's identity ({error}): upgrade") from None
        if link.heard:
            raise DeviceError(
                f"{port.name} answers, but not in ecc-core's protocol: give the --baud that the "
                "board was built with, or run `ecc-core board flash`"
            )
        raise DeviceError(
            f"the board on {port.name} is silent: run `ecc-core board flash` if its first LED does "
            "not blink; on an Arty, use the second of its two ports"
        )

    def _exchange(self, operation: Operation, requests: list[Request]) -> Iterator[Response]:
        used = {name for request in requests for name, value in request._asdict().items() if value}
        used |= {"data"} if "digest" in operation.results else set()  # Only that reply has one.
        layouts = self.identity.requests.items()
        kind, job = next((kind, job) for kind, job in layouts if used <= job.members.keys())
        reply_kind, product = self.identity.reply_to(kind)
        bodies = (pack(job, **{n: int(getattr(r, n)) for n in job.members}) for r in requests)
        # A frame that is lost is sent again after later ones, which only a stateless job can bear.
        runs = ([body] for body in bodies) if operation.changes_state else [bodies]
        replies = (self._link.exchange(kind, run, attempts=_ATTEMPTS) for run in runs)
        for reply in chain.from_iterable(replies):
            body = self._body(reply, reply_kind)
            if len(body) != product.size // 8 or body[0] not in list(Status):
                raise DeviceError("the board's answer does not fit its identity: was it reflashed?")
            answer = unpack(product, body)
            members = {name: answer[name] for name in product.members}
            yield Response(**members | {"status": Status(answer.status)})

    @staticmethod
    def _body(reply: Message, expected: MessageType) -> bytes:
        if reply.version != messages.VERSION:
            raise DeviceError(
                f"the board speaks protocol {reply.version}, and this release {messages.VERSION}: "
                "upgrade ecc-core, or run `ecc-core board flash`"
            )
        if reply.kind != expected:
            reasons = {bytes([r]): r.name.lower().replace("_", " ") for r in Refusal}
            reason = reasons.get(reply.body, "no reason given")
            raise DeviceError(f"the board refused the request ({reason}): was it reflashed?")
        return reply.body
