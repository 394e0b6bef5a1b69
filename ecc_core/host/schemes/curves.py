"""Choosing among a core's curves, and loading one."""

import secrets
from typing import Any

from ...errors import CurveError, DeviceError, InputError, RefusedError, SlotOccupiedError
from ...files.curves import CurveLike, get_curve
from ...model.catalogue import standard_curves
from ...model.curve import Curve
from ...model.curve_table import curve_from_table
from ...protocol.codes import REPLACE, Status
from ...protocol.loading import (
    HANDLE_BITS,
    LOADED,
    NUMBERS,
    PART_MEMBERS,
    PARTS,
    any_curve,
    description,
    loaded_size,
)
from ...protocol.schema import Request, Response
from ...schemes.xdh.operations import montgomery_form
from ..channel import Channel, CurveOffer
from ..request import Slot

_DESCRIBED = NUMBERS[:8]  # The others follow from these.
_INTERRUPTED = "another caller has loaded a curve meanwhile, or the core was reset: try again"


class CurveCalls(Channel):
    """A device's curves."""

    @property
    def curves(self) -> tuple[Curve, ...]:
        """The curves that the core has by name."""
        return tuple(each.curve for each in self._named if each.curve)

    def obstacle(self, curve: CurveLike) -> str:
        """Why the core cannot compute on this curve; empty if it can, be it after loading that."""
        curve = get_curve(curve)
        if self._number_of(curve) is not None:
            return ""
        if not self.any_curve:
            return f"the core has {', '.join(each.name for each in self.curves)}, not {curve.name}"
        try:
            description(curve)
        except CurveError as error:
            return str(error)
        if loaded_size(curve) > self.any_curve:
            return (
                f"{curve.name} is too large: the core loads curves of up to {self.any_curve} bits"
            )
        return ""

    @property
    def _named(self) -> tuple[CurveOffer, ...]:
        return self._offers or (CurveOffer(self.curve, self.operations),)

    def _number_of(self, curve: Curve) -> int | None:
        """A core for an Edwards curve agrees keys on its Montgomery curve, unless it names that."""
        numbers = {
            montgomery_form(own): number
            for number, (own, operations) in enumerate(self._named)
            if own and "ecdh" in operations
        }
        return (numbers | {own: number for number, own in enumerate(self.curves)}).get(curve)

    def _select(self, wanted: Curve | Slot, *, force: bool = False) -> None:
        """Make this device one for that curve, or for the curve of that slot's key."""
        if isinstance(wanted, Slot):
            self._select_by_slot(wanted)
        elif reason := self.obstacle(wanted):
            raise InputError(reason)
        elif (number := self._number_of(wanted)) is not None:
            self._turn_to(number)
        else:
            numbers = description(wanted)
            if self._find() != {name: numbers[name] for name in _DESCRIBED}:
                self._load(wanted, numbers, force)
            self.curve = wanted

    def _turn_to(self, number: int) -> None:
        curve, self.operations = self._named[-1 if number == LOADED else number]
        self.curve, self._number, self._handle = curve or any_curve(self.any_curve), number, 0

    def _select_by_slot(self, slot: Slot) -> None:
        """An empty slot leaves the curve as it is."""
        if not self._offers:
            return
        earlier = self.curve, self.operations, self._number, self._handle
        self._turn_to(0)
        use, number = self._point(self._ask("describe_slot", slot=slot.number))
        if not use:
            self.curve, self.operations, self._number, self._handle = earlier
        elif number != LOADED:
            self._turn_to(number)
        elif numbers := self._find():
            self.curve = _curve_of(numbers)
        else:
            raise DeviceError(_INTERRUPTED)

    def _find(self) -> dict[str, int]:
        """Turn to the curve that is loaded, and return its numbers. There are none without one."""
        self._turn_to(LOADED)
        if (found := self._about_curve("find_curve")).status is Status.NO_CURVE:
            return {}
        self._handle = self._point(found).x
        pairs = (
            self._about_curve("describe_curve", infinity=i) for i in range(len(_DESCRIBED) // 2)
        )
        return dict(
            zip(_DESCRIBED, (n for pair in pairs for n in self._went_on(pair)), strict=True)
        )

    def _load(self, curve: Curve, numbers: dict[str, int], force: bool) -> None:
        first, second, third = (
            dict(zip(PART_MEMBERS, map(numbers.get, part), strict=True)) for part in PARTS
        )
        self._handle = secrets.randbits(HANDLE_BITS)  # After a reset, handles start from this.
        begun = self._about_curve("begin_curve", infinity=REPLACE * force, **first)
        if begun.status is Status.OCCUPIED:
            raise SlotOccupiedError(
                f"{curve.name} cannot be loaded while the last loaded curve has keys: erase their "
                "slots first (in Python, force=True does so)"
            )
        self._handle = self._went_on(begun)[0]
        self._went_on(self._about_curve("continue_curve", **second))
        if (last := self._about_curve("finish_curve", **third)).status is Status.BAD_CURVE:
            raise RefusedError(f"the hardware refused {curve.name}: it fails the core's checks")
        self._went_on(last)

    def _about_curve(self, name: str, **members: Any) -> Response:
        (response,) = self._serve(name, [Request(**members)])
        return response

    def _went_on(self, response: Response) -> tuple[int, int]:
        if response.status is Status.NO_CURVE:
            raise DeviceError(_INTERRUPTED)
        return self._point(response)


def _curve_of(numbers: dict[str, int]) -> Curve:
    """Another caller may have loaded it, so it is checked like a file's, for primality too."""
    table = {name: numbers[name] for name in ("p", "a", "b", "gx", "gy")}
    table |= {"order": numbers["n"], "cofactor": numbers["h"]}
    try:
        curve = curve_from_table(table, name="the loaded curve")
        description(curve)
    except InputError as error:
        raise RefusedError(f"the curve that the core has loaded is not valid: {error}") from None
    return next((known for known in standard_curves("prime").values() if known == curve), curve)
