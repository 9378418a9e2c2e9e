"""The draw: a hash of the seed, placed among the weights in exact arithmetic.

Published lotteries depend on this rule, so it must never change.
"""

from bisect import bisect_right
from hashlib import shake_256
from itertools import accumulate
from numbers import Integral

import numpy as np

from metaround.arrays import Vector
from metaround.errors import MetaroundError, require_whole

Seed = str | int


def interval_ends(weights: Vector) -> list[int]:
    """The running sums of `weights`, exactly, in a unit that makes them all whole."""
    fractions, exponents = np.frexp(weights)
    digits = np.ldexp(fractions, 53).astype(np.int64).tolist()
    shifts = (exponents - exponents.min()).tolist()
    return list(accumulate(digit << shift for digit, shift in zip(digits, shifts, strict=True)))


def drawn_row(ends: list[int], seed: Seed, number: int) -> int:
    """The first row whose interval ends above the point that the seed hashes to."""
    require_whole(number, "The number of the draw", 0)
    if isinstance(seed, bool) or not isinstance(seed, str | Integral) or seed == "":
        raise MetaroundError(f"The seed is {seed!r}. Give a whole number or some text.")
    try:
        message = f"metaround/1/{number}/{seed}".encode()
    except ValueError as error:
        raise MetaroundError(f"The seed cannot be written as UTF-8 text: {error}.") from None
    point = int.from_bytes(shake_256(message).digest(16), "big")
    return bisect_right(ends, ends[-1] * point >> 128)
