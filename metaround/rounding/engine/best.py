"""Step 4 of the loop: keeping the best lottery.

The working lottery circles the optimum, so the average of the recent ones is often better.
"""

from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.jit import kernel
from metaround.jit.simd import WIDTH, larger, largest, load, spread
from metaround.rounding.engine.tuning import (
    PATIENCE,
    SHORTEST_WINDOW,
    WINDOW_DIVISOR,
)
from metaround.rounding.pool import Pool, drop_idle, mix


@kernel
def beta_of(mean: Vector, scale: Vector, absent: Vector) -> float:
    """The highest ratio of `mean` to x."""
    top = spread(-np.inf)
    for b in range(len(mean) // WIDTH):
        top = larger(top, load(mean, b) * load(scale, b) + load(absent, b))
    return float(largest(top))


@kernel
def keep_best(
    status: Any, pool: Pool, mean: Vector, summed_means: Vector, scale: Vector, absent: Vector
) -> None:
    """Keep the working lottery or the average of the recent ones, if it is the best so far."""
    if status.window >= max(SHORTEST_WINDOW, status.calls // WINDOW_DIVISOR):
        status.window = 0
        summed_means[:] = 0.0
        pool.summed[: pool.size[0]] = 0.0
        drop_idle(pool, PATIENCE)
        # Rescaling after each sweep can magnify rounding errors, so start again from the weights.
        pool.weights[: pool.size[0]] /= pool.weights[: pool.size[0]].sum()
        mix(pool, pool.weights, mean)
    status.window += 1
    for i in range(len(mean)):
        summed_means[i] += mean[i]
    for k in range(pool.size[0]):
        pool.summed[k] += pool.weights[k]

    working = beta_of(mean, scale, absent)
    averaged = beta_of(summed_means, scale, absent) / status.window
    # Online, the first round always counts: a lottery that never moves would learn nothing.
    if min(working, averaged) < status.beta or (status.calls == 1 and status.is_online):
        status.beta = min(working, averaged)
        chosen, factor = (
            (pool.weights, 1.0) if working <= averaged else (pool.summed, 1 / status.window)
        )
        for k in range(pool.size[0]):
            pool.best[k] = chosen[k] * factor


@kernel
def return_to_best(pool: Pool, mean: Vector) -> None:
    """Make the best lottery the working one, and write its `mean`."""
    for k in range(pool.size[0]):
        pool.weights[k] = pool.best[k]
        pool.idle[k] *= pool.best[k] == 0
    mix(pool, pool.weights, mean)
