"""Sipeed's Tang Nano 9K. The reset is the button on pin 3."""

from amaranth_boards.tang_nano_9k import TangNano9kPlatform

from ecc_core import BoardSpec

BOARD = BoardSpec(
    name="tang-nano-9k",
    platform=TangNano9kPlatform,
    luts=8640,
    loader="tangnano9k",
    reset="button",
)
