"""Step 3 of the loop: improving λ. The symbols are those of `search`.

A sweep visits each solution once, and moves its weight by one Newton step on

    (1/η)·ln Σ_i exp(η·mean_i / x_i + bias_i).

The slope for the solution c is ℓ·c - ℓ·mean, where ℓ is the softmax of those exponents over x.
A step touches only the coordinates of c. The weights are brought back to a sum of 1 at the end.
"""

from math import log
from typing import NamedTuple

import numpy as np

from metaround.arrays import Vector
from metaround.jit import kernel
from metaround.jit.simd import WIDTH, exp2, larger, largest, load, spread, store, total, where
from metaround.rounding.engine.tuning import (
    ALWAYS_VISITED,
    LARGEST_STEP,
    NEAR_TOP,
    OVERSHOOT,
    PATIENCE,
    REFRESH_EVERY,
    VISITED_ENTRIES,
)
from metaround.rounding.pool import Pool

ABSENT = -1e300  # The bias of padding, and of coordinates that do not count.


class Softmax(NamedTuple):
    """The working lottery's mean, and the loss that follows from it. The vectors are padded."""

    scale: Vector
    mean: Vector
    bias: Vector
    loss: Vector  # ℓ times the mass, which is the sum of the exponentials.
    rate: Vector  # The scale, damped where the exponent is far from the top.


@kernel
def refresh(softmax: Softmax, eta: float) -> tuple[float, float]:
    """Set the loss and the rate. Return the mass, and the mean's cost ℓ·mean."""
    scale, mean, bias, loss, rate = softmax
    top = spread(-np.inf)
    for b in range(len(scale) // WIDTH):
        top = larger(top, load(mean, b) * load(scale, b) * eta + load(bias, b))
    peak = largest(top)
    mass = costs = spread(0.0)
    for b in range(len(scale) // WIDTH):
        ratio = load(mean, b) * load(scale, b)
        exponent = ratio * eta + load(bias, b) - peak
        exponential = exp2(larger(exponent * (1 / log(2)), spread(-300.0)))
        mass, costs = mass + exponential, costs + exponential * ratio
        store(loss, b, exponential * load(scale, b))
        store(rate, b, load(scale, b) / larger(exponent * (-1 / NEAR_TOP), spread(1.0)))
    return total(mass), total(costs) / total(mass)


@kernel
def sweep(
    pool: Pool,
    softmax: Softmax,
    eta: float,
    mass: float,
    mean_cost: float,
    least_gain: float,
    number: int,
) -> None:
    """Step on each solution whose cost is `least_gain` or more from the mean's, the newest first.

    In a large pool the older solutions take turns, by the `number` of the sweep.
    """
    starts, blocks, masks, values = pool.starts, pool.blocks, pool.masks, pool.values
    weights, idle, loss, rate, mean = (
        pool.weights,
        pool.idle,
        softmax.loss,
        softmax.rate,
        softmax.mean,
    )
    size, total_weight, steps = pool.size[0], 1.0, 0
    stride = 1 + starts[size] // VISITED_ENTRIES
    for k in range(size - 1, -1, -1):
        if idle[k] >= PATIENCE or (
            stride > 1 and k < size - ALWAYS_VISITED and (k + number) % stride
        ):
            continue

        # The slope. A solution that is dear and has no weight to lose is idle.
        entries = range(np.uint64(starts[k]), np.uint64(starts[k + 1]))
        costs = spread(0.0)
        for e in entries:
            costs = where(masks[e], costs + load(loss, blocks[e]) * values[e], costs)
        cost = total(costs)
        gain = mean_cost * mass - cost
        idle[k] = idle[k] + 1 if weights[k] == 0 and gain <= 0 else 0
        if idle[k] or abs(gain) <= least_gain * mass:
            continue

        # The curvature, and Newton's step within its limits.
        curves = reach = spread(0.0)
        for e in entries:
            rates = load(rate, blocks[e]) * values[e]
            curves = where(masks[e], curves + load(loss, blocks[e]) * values[e] * rates, curves)
            reach = where(masks[e], larger(reach, rates * rates), reach)
        curve = total(curves)
        push = OVERSHOOT * gain * mass / max(curve * mass - cost * cost, 1e-200)
        limit = LARGEST_STEP / np.sqrt(largest(reach))
        step = max(min(min(push, limit) / eta, 1.0), -limit / eta, -weights[k], -total_weight / 2)

        # Take the step, and estimate the softmax after it.
        weights[k] += step
        total_weight += step
        push = eta * step
        mass += push * (cost + push * curve / 2)
        for e in entries:
            b, mask = blocks[e], masks[e]
            # Three terms of exp's series are always positive, and the next refresh is exact.
            growth, before = load(rate, b) * (push * values[e]), load(loss, b)
            store(loss, b, where(mask, before + before * growth * (growth * 0.5 + 1.0), before))
            before = load(mean, b)
            store(mean, b, where(mask, before + step * values[e], before))
        steps += 1
        if steps % REFRESH_EVERY == 0:
            mass, mean_cost = refresh(softmax, eta)
            mean_cost /= total_weight
    shrink = 1 / total_weight
    for k in range(size):
        weights[k] *= shrink
    for i in range(len(mean)):
        mean[i] *= shrink
