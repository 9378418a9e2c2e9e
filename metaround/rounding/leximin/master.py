"""The solutions found so far, and the linear program that weighs them."""

import numpy as np
from scipy.sparse import csr_array, eye_array

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.mixture import Mixture
from metaround.polytope import Polytope
from metaround.rounding.leximin.levels import PRECISION, Levels
from metaround.rounding.pool import Pool, add, drop_idle, expand

_MOST_COLUMNS, _KEPT_COLUMNS = 2.0, 1.5
"""For each solution that a lottery may need. Every pivot of the LP pays for every column."""

_SPARE_COLUMNS = 50
"""A small LP may have so many more."""


class Master:
    """Solutions of `n` coordinates. Once it has been started, `solve` finds their weights."""

    def __init__(self, n: int) -> None:
        self._n, self._pool = n, Pool.empty(0, 0)
        self._weights = np.empty(0)  # Of those of the pool's solutions that the LP has.
        self._amounts = csr_array((0, n))
        self._usual: Vector | None = None
        self._last_drop = -np.inf

    def __len__(self) -> int:
        return int(self._pool.size[0])

    @property
    def has_new(self) -> bool:
        """Whether a solution has come since the last solve."""
        return len(self) > len(self._weights)

    @property
    def solutions(self) -> csr_array:
        return self._pool.matrix(self._n)

    def offer(self, solution: Vector) -> None:
        self._pool = self._pool.with_room(self._n)
        add(self._pool, np.ascontiguousarray(solution, np.float64))

    def lottery(self) -> Mixture:
        """That of the last solve. Before the first, all solutions are equally likely."""
        weights = self._weights if len(self._weights) else np.ones(len(self))
        kept = np.flatnonzero(weights > 1e-12)
        return Mixture(self.solutions[kept], weights[kept] / weights[kept].sum())

    def start(self, amounts: csr_array) -> Levels:
        """The LP, as yet without solutions. Its last row adds up their weights.

        A column says what a solution gives each person. Where the people far outnumber the
        coordinates, it is shorter to say how the solution differs from the usual one. The LP then
        has variables for the lottery's mean.
        """
        self._amounts, (people, n) = amounts, amounts.shape
        if people <= 2 * n + _SPARE_COLUMNS:
            return Levels(csr_array((people, 0)), Polytope.of(np.empty((1, 0)), 1, 1), growing=True)
        self._usual = np.rint(self.solutions.mean(axis=0))
        sides = np.append(-self._usual, 1.0)
        mean = Polytope.of(-eye_array(n + 1, n), sides, sides, lower=-np.inf, upper=np.inf)
        return Levels(amounts, mean, growing=True, lazy=True)

    def solve(self, levels: Levels) -> None:
        """Give the LP the new solutions, and solve it."""
        for k in range(len(self._weights), len(self)):
            if time_left() <= 0:
                raise OutOfTimeError
            solution = expand(self._pool, k, self._n)
            column = self._amounts @ solution if self._usual is None else solution - self._usual
            levels.add_column(np.append(column, 1.0))
        levels.solve()
        self._weights = levels.z[-len(self) :]
        self._drop_idle(levels)

    def _drop_idle(self, levels: Levels) -> None:
        """The level must rise between two drops, so that the search cannot go in circles."""
        needed = min(self._amounts.shape)
        is_full = len(self) > _MOST_COLUMNS * needed + _SPARE_COLUMNS
        if not is_full or levels.level <= self._last_drop + PRECISION:
            return
        idle = levels.drop_columns(len(self), int(_KEPT_COLUMNS * needed + _SPARE_COLUMNS / 2))
        self._pool.idle[:] = 0
        self._pool.idle[idle] = 1
        drop_idle(self._pool, 1)
        self._weights, self._last_drop = np.delete(self._weights, idle), levels.level
