"""One knapsack, solved by dynamic programming over an expanding core (Pisinger, 1997).

It starts from the greedy prefix, and by turns lets the next item in or the last one out. It keeps
only the states that no lighter one beats and whose LP bound is above the best solution.
"""

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Indices, Vector
from metaround.clock import interruptible
from metaround.feasibility import room, whole_part
from metaround.jit import kernel
from metaround.polytope import Polytope
from metaround.solvers.integer import IntegerSolver
from metaround.solvers.knapsack_table import Table

# Real weights with gains in proportion to them leave no state beaten. HiGHS takes over there.
_MAX_STATES = 4_000_000
_QUICK_STATES = 20_000  # About a millisecond.
_CELLS = 25  # Those of the table that take as long as a state.
_GAP = 1e-9
_FINEST_GAP = 1e-16  # Below this, sums of floats lose the small gains. HiGHS takes over there too.


def is_knapsack(polytope: Polytope) -> bool:
    """Whether its whole points are the sets of items that fit into one capacity."""
    if polytope.matrix.shape != (1, polytope.n) or not polytope.integer.all():
        return False
    has_items = (polytope.lower == 0).all() and np.isin(polytope.upper, (0, 1)).all()
    has_capacity = polytope.row_lower[0] <= 0 <= polytope.row_upper[0] < np.inf
    return bool(has_items and has_capacity and (polytope.matrix.data >= 0).all())


class KnapsackSolver:
    """Minimises losses over a polytope that `is_knapsack`."""

    def __init__(self, polytope: Polytope) -> None:
        self.weights: Vector = polytope.matrix.toarray()[0]
        limit = room if (self.weights % 1).any() else whole_part
        self.capacity = float(limit(polytope.row_upper)[0])
        self._is_whole = limit is whole_part and max(self.weights.sum(), self.capacity) < 2**53
        self._fits = (polytope.upper > 0) & (self.weights <= self.capacity)
        self._fallback = IntegerSolver(polytope)

    def minimize(self, loss: Vector, *, thorough: bool = True) -> Vector:
        """The best solution. Unless `thorough`, gains far below the total may be passed over."""
        chosen, is_best = self._search(loss, _MAX_STATES, thorough=thorough)
        return chosen if is_best else self._fallback.minimize(loss, thorough=thorough)

    def quick(self, loss: Vector) -> Vector:
        """The best solution among the first states, which is most often the best of all."""
        return self._search(loss, _QUICK_STATES, thorough=False)[0]

    def _search(self, loss: Vector, states: int, *, thorough: bool) -> tuple[Vector, bool]:
        """A solution. It may not be the best if the gains are far apart, or `states` too few."""
        wanted = (loss < 0) & self._fits
        chosen = 1.0 * (wanted & (self.weights == 0))
        items = np.flatnonzero(wanted & (self.weights > 0))
        items = items[np.argsort(loss[items] / self.weights[items], kind="stable")]
        gains = -loss[items]
        gap = _GAP
        if thorough and len(gains):  # The smallest gain must count, too.
            gap = min(gap, 0.01 * gains.min() / gains.sum())
        if gap < _FINEST_GAP:
            return chosen, False
        taken, solved = self._among(gains, self.weights[items], gap, states)
        chosen[items] = taken
        return chosen, solved

    def _among(
        self, gains: Vector, weights: Vector, gap: float, states: int
    ) -> tuple[NDArray[np.bool_], bool]:
        """If the first states do not settle it, turn to the table, where that is the less work."""
        taken, solved = _solve(gains, weights, self.capacity, gap, _QUICK_STATES)
        if solved:
            return taken, True
        if self._is_whole and (table := Table(weights, self.capacity)).cells <= _CELLS * states:
            return table.best(gains), True
        if states > _QUICK_STATES:
            return _solve(gains, weights, self.capacity, gap, states)
        return taken, False

    def reset(self) -> None:
        self._fallback.reset()


@interruptible
@kernel
def _solve(
    gains: Vector, weights: Vector, capacity: float, gap: float, states: int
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
    turn, solved = 0, True
    while size and (left >= 0 or right < n):
        turn += 1
        if left < 0 or (right < n and turn % 2):
            item, sign, right = right, 1.0, right + 1
        else:
            item, sign, left = left, -1.0, left - 1
        work += size
        if count + size > states or work > 50 * states:
            solved = False
            break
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
    return taken, solved
