"""The outcomes of a request."""

from enum import IntEnum


class Status(IntEnum):
    """What a core's response holds."""

    POINT = 0
    INFINITY = 1
    NOT_ON_CURVE = 2
