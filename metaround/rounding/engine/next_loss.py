"""Step 6 of the loop: the loss at which the oracle is asked next.

    ℓ = (1 - e) · softmax(η · mean / x + bias) / x  +  e · (the even loss)

The paper has a fixed η, no bias and e = 0. Here η starts low and grows, the bias does the rest of
its work, and the even part e keeps a heuristic from wasting coordinates that are nearly free.
"""

from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.jit import kernel
from metaround.jit.simd import WIDTH, larger, largest, load, spread, store
from metaround.rounding.engine.sweep import Softmax, refresh
from metaround.rounding.engine.tuning import (
    AVERAGE_RECENCY,
    AVERAGED_EVERY,
    BIAS_FADING,
    BIAS_MEMORY,
    BIAS_RANGE,
    BIAS_STEP,
    BIAS_WIDENING,
    ETA_CEILING,
    ETA_GROWTH,
    ETA_POWER,
    ETA_START,
    EVEN_PART,
    FIRST_AVERAGED,
    LEAST_EVEN_PART,
    NOISE_FROM,
    NOISE_SLOWS_BIAS,
    NOISE_SLOWS_ETA,
    SHARP_EVERY,
)
from metaround.rounding.engine.workspace import gap


@kernel
def shift_bias(status: Any, softmax: Softmax, absent: Vector) -> None:
    """Remember the coordinates whose ratio stays high, as the method of multipliers does.

    That evens out the ratios at a low η, where sweeps converge fast and heuristics answer well.
    """
    scale, mean, bias = softmax.scale, softmax.mean, softmax.bias
    slowing = 1 + _noise(status) * status.calls / NOISE_SLOWS_BIAS
    step = BIAS_STEP * status.eta * status.calls**-BIAS_FADING / slowing
    top = spread(-np.inf)
    for b in range(len(bias) // WIDTH):
        store(bias, b, load(bias, b) * BIAS_MEMORY + load(mean, b) * load(scale, b) * step)
        top = larger(top, load(bias, b))
    peak = largest(top)
    widening = (status.calls - status.calls_at_progress) / BIAS_WIDENING
    floor = spread(-(BIAS_RANGE + widening))
    for b in range(len(bias) // WIDTH):
        store(bias, b, larger(load(bias, b) - peak, floor) + load(absent, b))


@kernel
def set_eta(status: Any, mean_cost: float) -> None:
    """Raise η as planned, but less near its ceiling or under noise. It is relative to β."""
    planned = ETA_START + ETA_GROWTH * (status.head_start + status.calls) ** ETA_POWER
    relative = 1 / (1 / planned + 1 / ETA_CEILING + NOISE_SLOWS_ETA * _noise(status))
    # A packing's β is 0 until it holds every coordinate, but the costs show how large it will be.
    status.eta = relative / max(abs(status.beta), abs(mean_cost), -status.worst_ratio / 2, 1e-12)


@kernel
def _noise(status: Any) -> float:
    """The part by which answers keep beating the lottery, once the first rounds are over."""
    calls = status.calls
    return float(max(status.advantage, 0.0) * calls**2 / (calls**2 + NOISE_FROM**2))


@kernel
def set_loss(
    status: Any, softmax: Softmax, even_loss: Vector, average_loss: Vector, loss: Vector
) -> None:
    """Write the next ℓ. Now and then it is sharp, with hardly an even part, or an average."""
    mass, _ = refresh(softmax, status.eta)
    even = LEAST_EVEN_PART if (status.calls + 1) % SHARP_EVERY == 0 else EVEN_PART
    newest = min(1.0, AVERAGE_RECENCY / (status.calls + 1))
    for b in range(len(loss) // WIDTH):
        sharp, average = load(softmax.loss, b) * (1 / mass), load(average_loss, b)
        store(average_loss, b, average + (sharp - average) * newest)
        store(loss, b, sharp * (1 - even) + load(even_loss, b) * even)
    if status.calls % AVERAGED_EVERY == FIRST_AVERAGED and gap(status) > 0.5:
        for i in range(len(loss)):
            loss[i] = average_loss[i] + LEAST_EVEN_PART * even_loss[i]
        _normalise(loss, softmax.scale)


@kernel
def set_even_loss(loss: Vector, scale: Vector) -> None:
    """For a cover it is in proportion to 1 / x.

    A packing would chase the huge gains where x is tiny, so its even loss is flat below x = 1.
    """
    for i in range(len(scale)):
        loss[i] = max(scale[i], -1.0)
    _normalise(loss, scale)


@kernel
def _normalise(loss: Vector, scale: Vector) -> None:
    """Make ℓ·x = 1."""
    whole = 0.0
    for i in range(len(scale)):
        whole += loss[i] / scale[i] if scale[i] else 0.0
    for i in range(len(scale)):
        loss[i] /= whole
