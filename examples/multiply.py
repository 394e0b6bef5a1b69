"""Agree on a secret by Diffie-Hellman, with every multiplication done in hardware.

It simulates the hardware, unless it is given a board's serial port, or `auto`, as its argument.
"""

import secrets
import sys

from ecc_core import Board, Simulator

with Board(sys.argv[1]) if sys.argv[1:] else Simulator("K-163", stages=2) as core:
    alice, bob = (1 + secrets.randbelow(core.curve.order - 1) for _ in range(2))
    alice_public, bob_public = core.multiply(alice).point, core.multiply(bob).point
    hers, his = core.multiply(alice, bob_public), core.multiply(bob, alice_public)

assert hers.point is not None
assert hers == his
print(f"both have x = {hers.point.x:x}, after {hers.cycles} cycles each")
