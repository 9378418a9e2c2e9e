"""The exact oracle for one knapsack: dynamic programming over an expanding core (Pisinger, 1997).

It starts from the greedy prefix, and by turns lets the next item in or the last one out. It keeps
only the states that no lighter one beats and whose LP bound is above the best solution.
"""

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Indices, Vector
from metaround.clock import interruptible
from metaround.feasibility import room, whole_part
from metaround.jit import kernel
from metaround.oracle import Routine
from metaround.polytope import Polytope
from metaround.problems.linear import IntegerProgram

# Real weights with gains in proportion to them leave no state beaten. HiGHS takes over there.
_MAX_STATES = 4_000_000
_GAP = 1e-9
_FINEST_GAP = 1e-16  # Below this, sums of floats lose the small gains. HiGHS takes over there too.


class CoreKnapsack(Routine):
    def __init__(self, polytope: Polytope) -> None:
        self._weights = polytope.matrix.toarray()[0]
        limit = room if (self._weights % 1).any() else whole_part
        self._capacity = float(limit(polytope.row_upper)[0])
        self._fits = (polytope.upper > 0) & (self._weights <= self._capacity)
        self._fallback = IntegerProgram(polytope)

    def __call__(self, loss: Vector, /) -> Vector:
        chosen = self._best(loss, thorough=True)
        return self._fallback(loss) if chosen is None else chosen

    def price(self, loss: Vector, /) -> Vector:
        chosen = self._best(loss, thorough=False)
        return self._fallback.price(loss) if chosen is None else chosen

    def _best(self, loss: Vector, *, thorough: bool) -> Vector | None:
        """None if the gains are too far apart for one sum, or the states too many."""
        wanted = (loss < 0) & self._fits
        chosen = 1.0 * (wanted & (self._weights == 0))
        items = np.flatnonzero(wanted & (self._weights > 0))
        items = items[np.argsort(loss[items] / self._weights[items], kind="stable")]
        gains = -loss[items]
        gap = _GAP
        if thorough and len(gains):  # The smallest gain must count, too.
            gap = min(gap, 0.01 * gains.min() / gains.sum())
        if gap < _FINEST_GAP:
            return None
        taken, solved = _solve(gains, self._weights[items], self._capacity, gap)
        chosen[items] = taken
        return chosen if solved else None

    def reset(self) -> None:
        self._fallback.reset()


@interruptible
@kernel
def _solve(
    gains: Vector, weights: Vector, capacity: float, gap: float
) -> tuple[NDArray[np.bool_], bool]:
    """Items come by falling gain per weight. The answer is within the relative `gap`."""
    n, taken = len(gains), np.zeros(len(gains), np.bool_)
    right, load, best = 0, 0.0, 0.0
    while right < n and load + weights[right] <= capacity:
        taken[right] = True
        load, best, right = load + weights[right], best + gains[right], right + 1
    left = right - 1
    # A state is a load, a gain and a step. A step is an item turned, after an earlier step.
    loads, totals, steps, size = np.full(1, load), np.full(1, best), np.full(1, -1), 1
    trail, count, winner, work = np.empty(1024, np.int64), 0, -1, 0
    turn = 0
    while size and (left >= 0 or right < n):
        turn += 1
        if left < 0 or (right < n and turn % 2):
            item, sign, right = right, 1.0, right + 1
        else:
            item, sign, left = left, -1.0, left - 1
        work += size
        if count + size > _MAX_STATES or work > 50 * _MAX_STATES:
            return taken, False
        if count + size > len(trail):
            trail = np.concatenate((trail, np.empty(len(trail) + size, np.int64)))
        fill_rate = gains[right] / weights[right] if right < n else 0.0
        shed_rate = gains[left] / weights[left] if left >= 0 else np.inf
        new_loads, new_totals = np.empty(2 * size), np.empty(2 * size)
        new_steps: Indices = np.empty(2 * size, np.int64)
        kept, turned, new_size, highest = 0, 0, 0, -np.inf
        while kept < size or turned < size:
            changed = kept == size or (
                turned < size and loads[turned] + sign * weights[item] < loads[kept]
            )
            if changed:
                load = loads[turned] + sign * weights[item]
                total, step = totals[turned] + sign * gains[item], steps[turned]
                turned += 1
            else:
                load, total, step = loads[kept], totals[kept], steps[kept]
                kept += 1
            if total <= highest:
                continue
            highest, spare = total, capacity - load
            wins = spare >= 0 and total > best
            if wins or total + spare * (fill_rate if spare >= 0 else shed_rate) > best * (1 + gap):
                if changed:
                    trail[count], step = (step + 1) * n + item, count
                    count += 1
                if wins:
                    best, winner = total, step
                if new_size and new_loads[new_size - 1] == load:
                    new_size -= 1
                new_loads[new_size], new_totals[new_size], new_steps[new_size] = load, total, step
                new_size += 1
        loads, totals, steps, size = new_loads, new_totals, new_steps, new_size
    while winner >= 0:
        taken[trail[winner] % n] ^= True
        winner = trail[winner] // n - 1
    return taken, True
