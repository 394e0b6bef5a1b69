"""Addition chains."""

from collections.abc import Callable
from functools import cache

Chain = Callable[[int], tuple[int, ...]]


def binary_chain(n: int) -> tuple[int, ...]:
    """Double for each bit of n after the first, and add 1 if it is set."""
    return (1,) if n == 1 else (*binary_chain(n - 1 if n % 2 else n // 2), n)


@cache
def shortest_chain(n: int) -> tuple[int, ...]:
    """A shortest sequence from 1 to n in which each term is the one before plus an earlier one.

    Chains of that form include a shortest of all chains for every n below 12,509: see
    Knuth, "The art of computer programming", volume 2, section 4.6.3.
    """
    steps = n.bit_length() - 1
    while (chain := _extend((1,), n, steps)) is None:
        steps += 1
    return chain


def _extend(chain: tuple[int, ...], n: int, steps: int) -> tuple[int, ...] | None:
    last = chain[-1]
    if last == n:
        return chain
    if steps == 0:
        return None
    for earlier in reversed(chain):
        term = last + earlier
        reach = term << (steps - 1)
        if reach < n:
            break
        # Unless doubling alone gets there, some step falls short of doubling and loses ground.
        if reach != n and steps > 1 and (term + last) << (steps - 2) < n:
            continue
        if term <= n and (found := _extend((*chain, term), n, steps - 1)):
            return found
    return None
