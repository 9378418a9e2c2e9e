"""Column generation: an LP mixes the solutions so far, and its prices ask for the next."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Indices, Stopped, Vector
from metaround.clock import OutOfTimeError, stop_reason, time_left
from metaround.oracle import CheckedOracle
from metaround.polytope import Polytope
from metaround.rounding.leximin.levels import PRECISION, Levels
from metaround.rounding.leximin.reach import Mask, out_of_reach
from metaround.rounding.leximin.twins import distinct_rows

_SMOOTHING = 0.7
_DENSE_CELLS = 20_000_000
_ROWS_AT_ONCE = 100  # Projected out between two looks at the clock.


def _project_out(rows: Vector, settled: Mask) -> Mask:
    """Take the span of the `settled` rows out of all `rows`; say which have nothing left."""
    new = np.flatnonzero(settled & rows.any(axis=1))
    for start in range(0, len(new), _ROWS_AT_ONCE):
        if time_left() <= 0:
            raise OutOfTimeError
        some = rows[new[start : start + _ROWS_AT_ONCE]]
        _, sizes, directions = np.linalg.svd(some, full_matrices=False)
        basis = directions[sizes > 1e-8]
        rows -= rows @ basis.T @ basis
    spent: Mask = np.abs(rows).max(axis=1) <= 1e-12
    rows[spent] = 0.0
    return spent


class _Solutions:
    """The distinct solutions found, in order."""

    def __init__(self, n: int) -> None:
        self._n = n
        self._seen: set[bytes] = set()
        self._entries: list[tuple[Indices, Vector]] = []

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, solution: Vector) -> None:
        index = np.flatnonzero(solution)
        if (key := index.tobytes() + solution[index].tobytes()) not in self._seen:
            self._seen.add(key)
            self._entries.append((index, solution[index]))

    def dense(self, k: int) -> Vector:
        index, value = self._entries[k]
        solution = np.zeros(self._n)
        solution[index] = value
        return solution

    def matrix(self) -> csr_array:
        indices, values = zip(*self._entries, strict=True)
        starts = np.cumsum([0, *map(len, indices)], dtype=np.int32)
        parts = (np.concatenate(values), np.concatenate(indices).astype(np.int32), starts)
        return csr_array(parts, shape=(len(self), self._n))


class FairSearch:
    """Column generation through `oracles`, each of which is asked if those before it fail.

    `report` is told the lowest amount so far.
    """

    def __init__(
        self,
        amounts: csr_array,
        oracles: Sequence[CheckedOracle],
        report: Callable[[float], object] | None = None,
    ) -> None:
        self._amounts, self._oracles, self._report = amounts, oracles, report
        self._n = amounts.shape[1]
        self._pool = _Solutions(self._n)
        self._weights = np.empty(0)
        self._columns = 0  # Those of the pool's solutions that the LP has.
        self.unreached: Mask | None = None  # Those to whom no oracle gives anything, once known.
        self.ceiling = np.inf  # An exact oracle has shown that the first level is no higher.
        self.precise = True  # See `Levels`.

    def offer(self, solution: Vector) -> None:
        """Let the search start from a solution that is known already."""
        self._pool.add(solution)

    def run(
        self, *, leximin: bool, skip_zero: bool, ceiling: float = np.inf
    ) -> tuple[csr_array, Vector, Stopped]:
        """Solutions and their weights, and why the search ended.

        `ceiling` is a known bound on the first level, where everyone is reachable.
        """
        stopped: Stopped = "converged"
        try:
            self._ask(self._oracles[0], 0.0 - self._amounts.sum(axis=0))
            if skip_zero and self._drop_unreachable():
                ceiling = np.inf
            if self._amounts.shape[0]:
                self._amounts = distinct_rows(self._amounts)
                self._raise_levels(leximin, np.inf if leximin else ceiling)
        except (OutOfTimeError, KeyboardInterrupt) as reason:
            if not self._pool:
                raise
            stopped = stop_reason(reason)
        weights = self._weights if len(self._weights) else np.ones(len(self._pool))
        kept = np.flatnonzero(weights > 1e-12)
        solutions = self._pool.matrix()[kept]
        return solutions, weights[kept] / weights[kept].sum(), stopped

    def _ask(self, oracle: CheckedOracle, loss: Vector) -> Vector:
        if self._pool and time_left() <= 0:
            raise OutOfTimeError
        solution = oracle.price(loss)
        self._pool.add(solution)
        if oracle.declared.exact and time_left() <= 0:  # Its answer may then not be the best.
            raise OutOfTimeError
        return solution

    def _drop_unreachable(self) -> bool:
        left = self._amounts @ self._pool.matrix().sum(axis=0) == 0
        for oracle in self._oracles:
            left = out_of_reach(self._amounts, left, partial(self._ask, oracle))
        self._amounts, self.unreached = self._amounts[np.flatnonzero(~left)], left
        return bool(left.any())

    def _raise_levels(self, leximin: bool, ceiling: float) -> None:
        people = self._amounts.shape[0]
        weights = Polytope.of(np.empty((1, 0)), 1, 1)
        levels = Levels(csr_array((people, 0)), weights, growing=True)
        # With more people than coordinates, those settled soon determine what the rest get.
        crowded = leximin and self._n < people and self._n * people <= _DENSE_CELLS
        loose = self._amounts.toarray() if crowded else None
        while levels.free.any():
            prices = self._raise_level(levels, ceiling)
            if not leximin:
                return
            levels.settle(prices)
            if loose is not None:
                determined = _project_out(loose, ~levels.free) & levels.free
                mean = self._weights @ self._pool.matrix()[: len(self._weights)]
                levels.release(determined, self._amounts @ mean)

    def _raise_level(self, levels: Levels, ceiling: float) -> Vector:
        """Raise the free people as far as they go, and return prices that prove it.

        Oracles are first asked at a mix of the LP's prices and the best so far, which swings less.
        """
        centre, least = levels.free / levels.free.sum(), np.inf
        while True:
            self._solve(levels)
            if levels.level >= ceiling - PRECISION:
                return levels.prices
            mixed = _SMOOTHING * centre + (1 - _SMOOTHING) * levels.prices
            trials = [(self._oracles[0], centre if least == np.inf else mixed)]
            for oracle, prices in [*trials, *((each, levels.prices) for each in self._oracles)]:
                gets = self._amounts @ self._ask(oracle, 0.0 - prices @ self._amounts)
                above = gets - np.where(levels.free, levels.level, levels.floors)
                bound = levels.level + prices @ above
                if oracle.declared.exact and levels.free.all():
                    self.ceiling = min(self.ceiling, bound)
                if bound < least:
                    centre, least = prices, bound
                    if oracle.declared.exact and bound - levels.level <= 1e-13:
                        return prices
                is_new = len(self._pool) > self._columns
                if is_new and levels.prices @ above > PRECISION * levels.prices.sum():
                    break
            else:
                return levels.prices

    def _solve(self, levels: Levels) -> None:
        for k in range(self._columns, len(self._pool)):
            if time_left() <= 0:
                raise OutOfTimeError
            levels.add_solution(self._amounts @ self._pool.dense(k))
        self._columns = len(self._pool)
        levels.solve()
        self._weights, self.precise = levels.z, levels.precise
        if self._report is not None:
            self._report(float(np.where(levels.free, levels.level, levels.floors).min()))
