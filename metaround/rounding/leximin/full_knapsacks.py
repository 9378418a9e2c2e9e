"""Where a point fills a knapsack, so does each solution of a lottery with that mean.

Wolfe's method is quick among such solutions, but crawls once it is given others.
"""

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Vector
from metaround.polytope import Polytope
from metaround.rounding.leximin.levels import PRECISION
from metaround.solvers.filling import fill
from metaround.solvers.knapsack import KnapsackSolver, is_knapsack

_ATTEMPTS = (
    *((ways, 0.2) for ways in (32, 128, 512, 2048)),
    *((ways, noise) for ways in (2048, 8192, 32768) for noise in (0.5, 2.0, 8.0, 32.0)),
)
"""The lengths of the lists with which `fill` is tried in turn, and the noise that is added to its
loss. Without noise, ties would offer it only items of like weight."""

_HEAVY = 8
"""An item is heavy if it weighs more than this many of the median one."""


class FullKnapsacks:
    """Finds solutions that fill `knapsack`, and have the 0s and 1s of `point`.

    Fractional or huge weights never fill it exactly. Chances may then be off by `shortfall`.
    """

    def __init__(self, knapsack: KnapsackSolver, point: Vector) -> None:
        self._certain: Vector = 1.0 * (point == 1)
        self._open = np.flatnonzero((point > 0) & (point < 1))
        self._weights = weights = knapsack.weights[self._open]
        self._room = float(knapsack.capacity - knapsack.weights @ self._certain)
        self._is_light = weights <= _HEAVY * np.median(weights) if len(weights) else weights > 0
        self._rng = np.random.default_rng(0)

        # The room that is left costs a chance no digit that is printed, and holds no item.
        error = min(PRECISION, 1e-6 * point[self._open].min(initial=1.0))
        spread = weights @ weights / weights.max(initial=1e-300)  # The heaviest item loses most.
        self._slack = float(min(3 * error * spread, weights.min(initial=np.inf) / 100))
        self.shortfall = 4 * error if self._slack >= 1 or (weights % 1).any() else 0.0
        # Among a few whole weights, column generation is done sooner than long lists are.
        self._most_ways = np.inf if self.shortfall else max(len(weights) ** 2 / 4, 128)
        spare = self._room - weights @ point[self._open]
        self._is_filled = len(weights) > 0 and weights.min() > 0 and spare <= self._slack

    @classmethod
    def at(cls, point: Vector, program: Polytope, view: csr_array) -> "FullKnapsacks | None":
        """The finder, if every lottery that equals `point` in `view` fills a knapsack."""
        if not is_knapsack(program):
            return None
        knapsack = KnapsackSolver(program)
        full = cls(knapsack, point)
        return full if full._is_filled and _fixes_the_load(view, knapsack.weights) else None

    def find(self, loss: Vector, cutoff: float) -> Vector | None:
        """One that costs less than `cutoff`, if any is found."""
        weights, solution = self._weights, self._certain.copy()
        own = loss[self._open]
        own -= weights * (weights @ own) / (weights @ weights)  # This part is the same for all.
        for ways, noise in _ATTEMPTS:
            if ways > self._most_ways:
                break
            noisy = own + noise * (own.std() or 1.0) * self._rng.standard_normal(len(own))
            if len(chosen := self._filled(noisy, ways)):
                solution[self._open] = chosen
                if loss @ solution < cutoff:
                    return solution
        return None

    def _filled(self, loss: Vector, ways: int) -> Vector:
        """As `fill`, which cannot trade one heavy item for many light ones. So those go first.

        The heavy items are taken as the relaxation takes them, and a split one by its chance.
        """
        weights, light = self._weights, self._is_light
        if light.all():
            return fill(loss, weights, self._room, self._slack, ways)
        order, parts = np.argsort(loss / weights), np.empty(len(weights))
        parts[order] = (self._room - weights[order].cumsum()) / weights[order] + 1
        chosen = (~light & (parts > self._rng.random())).astype(np.float64)
        room = self._room - float(weights @ chosen)
        if not 0 < room < weights[light].sum():
            return fill(loss, weights, self._room, self._slack, ways)
        if not len(rest := fill(loss[light], weights[light], room, self._slack, ways)):
            return rest
        chosen[light] = rest
        return chosen


def _fixes_the_load(view: csr_array, weights: Vector) -> bool:
    """Whether each item is in one row of `view`, and a row adds up items of one weight."""
    if not np.array_equal(np.sort(view.indices), np.arange(len(weights))):
        return False
    firsts, weights = view.indptr[:-1].repeat(np.diff(view.indptr)), weights[view.indices]
    return bool((weights == weights[firsts]).all() and (view.data == view.data[firsts]).all())
