"""Set cover by rounding the optimum of its relaxation."""

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.lazy import cached_property
from metaround.oracle import Routine
from metaround.polytope import Polytope
from metaround.problems.set_cover.greedy import Greedy
from metaround.solvers.highs import LinearSolver


def frequency(polytope: Polytope) -> int:
    """The most sets that any one item is in."""
    return int(np.bincount(polytope.matrix.indices).max(initial=1))


def above_threshold(x: Vector, frequency: int) -> Indices:
    """The sets with x >= 1 / frequency, which cover every item if `x` does."""
    return np.flatnonzero(x >= (1 - 1e-6) / frequency)


class LPRounding(Routine):
    """Rounds the LP optimum in two ways, and returns the cheaper cover.

    Threshold rounding costs at most the frequency times the LP. Completing the large entries
    greedily has no such bound, but is usually far better.
    """

    def __init__(self, polytope: Polytope) -> None:
        self._solver = LinearSolver(polytope)
        self._greedy = Greedy(polytope)

    @cached_property
    def _frequency(self) -> int:
        return frequency(self._solver.polytope)

    def __call__(self, loss: Vector, /) -> Vector:
        x = self._solver.minimize(loss, thorough=False)
        starts = (above_threshold(x, self._frequency), above_threshold(x, 2))
        return min((self._greedy.complete(loss, taken) for taken in starts), key=loss.dot)

    def restrict(self, support: Indices) -> "LPRounding":
        return LPRounding(self._solver.polytope.restrict(support))

    def reset(self) -> None:
        self._solver.reset()
