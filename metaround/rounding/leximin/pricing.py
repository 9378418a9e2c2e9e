"""The fairest lottery by column generation. Each level is the linear program

    maximise t  subject to  Σ λ_k · (what solution c_k gives person i) ≥ t  for each free person i,

with λ in the simplex, and with those who are settled held at their levels. Its dual puts a price
on each person, at which the oracle is asked for the next solution.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Mask, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.mixture import Mixture
from metaround.oracle import CheckedOracle
from metaround.polytope import Polytope
from metaround.problem import ProblemOracle
from metaround.rounding.leximin.levels import PRECISION, Levels
from metaround.rounding.leximin.reach import out_of_reach
from metaround.rounding.leximin.twins import distinct_rows
from metaround.rounding.pool import Pool, add, expand
from metaround.rounding.run import Run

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


class FairSearch:
    """Column generation through `oracles`, each of which is asked if those before it fail.

    `run` is told the lowest amount so far, times `unit`.
    """

    def __init__(
        self,
        amounts: csr_array,
        oracles: Sequence[ProblemOracle],
        run: Run,
        unit: float = 1.0,
    ) -> None:
        self._amounts, self._run, self._unit = amounts, run, unit
        self._oracles = [run.counting(oracle.checked()) for oracle in oracles]
        self._n = amounts.shape[1]
        self._pool = Pool.empty(0, 0)
        self._weights = np.empty(0)
        self._columns = 0  # Those of the pool's solutions that the LP has.
        self.unreached: Mask | None = None  # Those to whom no oracle gives anything, once known.
        self.ceiling = np.inf  # An exact oracle has shown that the first level is no higher.
        self.precise = True  # See `Levels`.

    def offer(self, solution: Vector) -> None:
        """Let the search start from a solution that is known already."""
        self._pool = self._pool.with_room(self._n)
        add(self._pool, np.ascontiguousarray(solution, np.float64))

    @property
    def _found(self) -> int:
        return int(self._pool.size[0])

    def solve(self, *, leximin: bool, skip_zero: bool, ceiling: float = np.inf) -> Mixture:
        """The fairest lottery, or the best so far if the run is cut short.

        `ceiling` is a known bound on the first level, where everyone is reachable.
        """
        with self._run.may_be_cut_short(lambda: self._found > 0):
            self._ask(self._oracles[0], 0.0 - self._amounts.sum(axis=0))
            if skip_zero and self._drop_unreachable():
                ceiling = np.inf
            if self._amounts.shape[0]:
                self._amounts = distinct_rows(self._amounts)
                self._raise_levels(leximin, np.inf if leximin else ceiling)
        weights = self._weights if len(self._weights) else np.ones(self._found)
        kept = np.flatnonzero(weights > 1e-12)
        solutions = self._pool.matrix(self._n)[kept]
        return Mixture(solutions, weights[kept] / weights[kept].sum())

    def _ask(self, oracle: CheckedOracle, loss: Vector) -> Vector:
        if self._found and time_left() <= 0:
            raise OutOfTimeError
        solution = oracle.price(loss)
        self.offer(solution)
        if oracle.declared.exact and time_left() <= 0:  # Its answer may then not be the best.
            raise OutOfTimeError
        return solution

    def _drop_unreachable(self) -> bool:
        left = self._amounts @ self._pool.matrix(self._n).sum(axis=0) == 0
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
                mean = self._weights @ self._pool.matrix(self._n)[: len(self._weights)]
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
                is_new = self._found > self._columns
                if is_new and levels.prices @ above > PRECISION * levels.prices.sum():
                    break
            else:
                return levels.prices

    def _solve(self, levels: Levels) -> None:
        for k in range(self._columns, self._found):
            if time_left() <= 0:
                raise OutOfTimeError
            levels.add_solution(self._amounts @ expand(self._pool, k, self._n))
        self._columns = self._found
        levels.solve()
        self._weights, self.precise = levels.z, levels.precise
        lowest = float(np.where(levels.free, levels.level, levels.floors).min())
        self._run.report(lowest * self._unit + 0.0)
