"""A knapsack of whole weights, solved by a table of the best gain for each capacity (Bellman).

Its time does not depend on the gains, so it suits those that are nearly in proportion to the
weights, where no bound can prune. Two things keep the table small. The roundest weights come first,
so that it counts in thousands for as long as it can. And it leaves out the capacities that the
items still to come could not bring up to the knapsack's.
"""

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Indices, Vector
from metaround.jit import kernel

_ROUND = 10**15  # A weight is the rounder, the more it has in common with this.


class Table:
    """Row k has the capacities ``units[k] * c``, for c from ``lows[k]`` to ``highs[k]``."""

    def __init__(self, weights: Vector, capacity: float) -> None:
        whole, self._capacity = weights.astype(np.int64), int(capacity)
        self._order = np.lexsort((-whole, -np.gcd(whole, _ROUND)))
        self._weights = whole[self._order]
        self._units = np.gcd.accumulate(self._weights)
        to_come = self._weights.sum() - np.cumsum(self._weights)
        self._lows = np.maximum(self._capacity - to_come, 0) // self._units
        self._highs = self._capacity // self._units
        self.cells = float((self._highs - self._lows + 1).sum(dtype=np.float64))

    def best(self, gains: Vector) -> NDArray[np.bool_]:
        """Which items to take."""
        taken = np.empty(len(gains), np.bool_)
        rows = (self._units, self._lows, self._highs)
        taken[self._order] = _best(gains[self._order], self._weights, self._capacity, *rows)
        return taken


@kernel
def _best(
    gains: Vector, weights: Indices, capacity: int, units: Indices, lows: Indices, highs: Indices
) -> NDArray[np.bool_]:
    starts = np.cumsum(highs - lows + 1) - (highs - lows + 1)
    takes = np.zeros((highs - lows + 1).sum(), np.bool_)
    best, low, unit = np.zeros(1), 0, capacity + 1  # With no items, one cell serves all capacities.
    for k in range(len(gains)):
        before, best = best, np.empty(highs[k] - lows[k] + 1)
        step = weights[k] // units[k]
        for cell in range(len(best)):
            room = (lows[k] + cell) * units[k]
            without, rest = lows[k] + cell, lows[k] + cell - step
            if unit != units[k]:
                without, rest = room // unit, (room - weights[k]) // unit
            best[cell] = before[without - low]
            if rest >= 0 and before[rest - low] + gains[k] > best[cell]:
                best[cell], takes[starts[k] + cell] = before[rest - low] + gains[k], True
        low, unit = lows[k], units[k]

    taken, room = np.zeros(len(gains), np.bool_), capacity
    for k in range(len(gains) - 1, -1, -1):
        taken[k] = takes[starts[k] + room // units[k] - lows[k]]
        room -= taken[k] * weights[k]
    return taken
