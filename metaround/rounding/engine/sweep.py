"""Re-weighting the pool, in the words of `search`.

The share is the softmax of ``eta * scale * mean + bias``. A sweep visits each solution once, and
moves its weight by one Newton step on the matching log-sum-exp. A step touches only that
solution's coordinates; the weights are brought back to a sum of 1 at the end.
"""

from math import log
from typing import NamedTuple

import numpy as np

from metaround.arrays import Vector
from metaround.jit import kernel
from metaround.rounding.pool import Pool
from metaround.rounding.simd import WIDTH, exp2, larger, largest, load, spread, store, total, where

ABSENT = -1e300  # The bias of padding, and of coordinates that do not count.
PATIENCE = 20  # Sweeps in a row for which a solution may be useless before it is left out.
_OVERSHOOT = 1.15  # Steps a little past Newton's converge sooner.
_MAX_GROWTH = 1.5  # The most by which one step may change an exponent.
_REPRICE = 8  # Steps after which the estimated loss is worked out afresh.
_VISITED = 40_000  # About the most entries that one sweep visits.
_NEAR = 4.0  # An exponent this far below the top may change in proportion to its distance.


class Loads(NamedTuple):
    """Padded vectors over the coordinates."""

    scale: Vector
    mean: Vector
    bias: Vector
    loss: Vector  # Up to a factor, the mass.
    rate: Vector  # The scale, damped where the exponent is far from the top.


@kernel
def price(loads: Loads, eta: float) -> tuple[float, float]:
    """Set the loss and the rate. Return the mass, and the value of the mean."""
    scale, mean, bias, loss, rate = loads
    top = spread(-np.inf)
    for b in range(len(scale) // WIDTH):
        top = larger(top, load(mean, b) * load(scale, b) * eta + load(bias, b))
    peak = largest(top)
    mass = burden = spread(0.0)
    for b in range(len(scale) // WIDTH):
        scaled = load(mean, b) * load(scale, b)
        exponent = scaled * eta + load(bias, b) - peak
        share = exp2(larger(exponent * (1 / log(2)), spread(-300.0)))
        mass, burden = mass + share, burden + share * scaled
        store(loss, b, share * load(scale, b))
        store(rate, b, load(scale, b) / larger(exponent * (-1 / _NEAR), spread(1.0)))
    return total(mass), total(burden) / total(mass)


@kernel
def sweep(
    pool: Pool, loads: Loads, eta: float, mass: float, burden: float, least: float, turn: int
) -> None:
    """Step on each solution whose value is `least` or more from `burden`, the newest first.

    In a large pool the older solutions take turns.
    """
    starts, blocks, masks, values = pool.starts, pool.blocks, pool.masks, pool.values
    weights, idle, loss, rate, mean = pool.weights, pool.idle, loads.loss, loads.rate, loads.mean
    size, weight, steps = pool.size[0], 1.0, 0
    stride = 1 + starts[size] // _VISITED
    for k in range(size - 1, -1, -1):
        if idle[k] >= PATIENCE or (stride > 1 and k < size - 8 and (k + turn) % stride):
            continue
        entries = range(np.uint64(starts[k]), np.uint64(starts[k + 1]))
        costs = spread(0.0)
        for e in entries:
            costs = where(masks[e], costs + load(loss, blocks[e]) * values[e], costs)
        cost = total(costs)
        gain = burden * mass - cost
        idle[k] = idle[k] + 1 if weights[k] == 0 and gain <= 0 else 0
        if idle[k] or abs(gain) <= least * mass:
            continue

        curves = reach = spread(0.0)
        for e in entries:
            rates = load(rate, blocks[e]) * values[e]
            curves = where(masks[e], curves + load(loss, blocks[e]) * values[e] * rates, curves)
            reach = where(masks[e], larger(reach, rates * rates), reach)
        curve = total(curves)
        push = _OVERSHOOT * gain * mass / max(curve * mass - cost * cost, 1e-200)
        limit = _MAX_GROWTH / np.sqrt(largest(reach))
        step = max(min(min(push, limit) / eta, 1.0), -limit / eta, -weights[k], -weight / 2)

        weights[k] += step
        weight += step
        push = eta * step
        mass += push * (cost + push * curve / 2)
        for e in entries:
            b, mask = blocks[e], masks[e]
            # Three terms of exp's series are always positive, and the next pricing is exact.
            growth, before = load(rate, b) * (push * values[e]), load(loss, b)
            store(loss, b, where(mask, before + before * growth * (growth * 0.5 + 1.0), before))
            before = load(mean, b)
            store(mean, b, where(mask, before + step * values[e], before))
        steps += 1
        if steps % _REPRICE == 0:
            mass, burden = price(loads, eta)
            burden /= weight
    shrink = 1 / weight
    for k in range(size):
        weights[k] *= shrink
    for i in range(len(mean)):
        mean[i] *= shrink
