"""Random numbers for a walk. Their whole state is one integer, so no run can disturb another."""

import numpy as np

from metaround.jit import inlined_kernel


@inlined_kernel
def next_chance(chance: np.uint64) -> np.uint64:
    """Knuth's linear congruential generator, whose high bits are good enough for ties."""
    return chance * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@inlined_kernel
def below(chance: np.uint64, count: int) -> int:
    """A whole number from 0 up to, but not including, `count`."""
    return int(np.int64(chance >> np.uint64(33)) * count >> 31)
