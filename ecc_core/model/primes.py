"""Just enough number theory to confirm a prime, its shape, and the order of a point."""

import random

_TRIAL_LIMIT = 1 << 20


def is_prime(n: int) -> bool:
    """Miller-Rabin with 32 bases drawn from n itself, so the verdict is repeatable."""
    if n < 4 or n % 2 == 0:
        return n in (2, 3)
    twos = ((n - 1) & (1 - n)).bit_length() - 1
    bases = random.Random(n)
    for _ in range(32):
        x = pow(bases.randrange(2, n - 1), (n - 1) >> twos, n)
        if x != 1 and all(pow(x, 1 << i, n) != n - 1 for i in range(twos)):
            return False
    return True


def prime_factors(n: int) -> list[int] | None:
    """The distinct prime factors of n, or None if more than one of them is above 2^20."""
    factors = []
    divisor = 1
    while n > 1 and not is_prime(n):
        divisor = next((d for d in range(divisor + 1, _TRIAL_LIMIT) if n % d == 0), 0)
        if not divisor:
            return None
        factors.append(divisor)
        while n % divisor == 0:
            n //= divisor
    return factors if n == 1 else [*factors, n]


def signed_digits(n: int) -> list[tuple[int, int]]:
    """The fewest (exponent, sign) pairs whose powers of two add up to n, lowest first."""
    digits = []
    while n:
        exponent = (n & -n).bit_length() - 1
        sign = 2 - (n >> exponent & 3)
        digits.append((exponent, sign))
        n -= sign << exponent
    return digits
