"""Maximin and leximin lotteries. A solution c gives the people ``amounts @ c``; more is better."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from metaround.arrays import Stopped, Vector
from metaround.clock import OutOfTimeError, stop_reason, time_left
from metaround.oracle import CheckedOracle
from metaround.relaxation.polytope import Polytope
from metaround.rounding.exact import Mixture
from metaround.rounding.fair.levels import PRECISION, Levels
from metaround.rounding.pool import Pool, add, expand

_SMOOTHING = 0.7
_DENSE_CELLS = 20_000_000


def fairest_point(
    amounts: csr_array, polytope: Polytope, *, leximin: bool, skip_zero: bool
) -> Vector:
    """The fairest point of a relaxation. If it is a mixture of solutions, none is fairer.

    With `skip_zero`, those who cannot rise above 0 do not count as the worst off.
    """
    n = polytope.n
    live = np.flatnonzero((polytope.lower[:n] != 0) | (polytope.upper[:n] != 0))
    part, amounts = polytope.restrict(live), amounts[:, live]
    if skip_zero:
        amounts = amounts[np.flatnonzero(np.diff(amounts.indptr))]
    amounts.resize((max(amounts.shape[0], 1), len(part.lower)))
    levels = Levels(amounts, part)
    while levels.free.any():
        levels.solve()
        if not leximin and not (skip_zero and levels.level <= PRECISION):
            break
        levels.fix_columns()
        levels.settle(levels.prices)
    point = np.zeros(n)
    point[live] = np.clip(levels.z, part.lower, part.upper)[: len(live)]
    return np.where(np.abs(point - np.rint(point)) <= 1e-11, np.rint(point), point)


def out_of_reach(
    amounts: csr_array, people: NDArray[np.bool_], ask: Callable[[Vector], Vector]
) -> NDArray[np.bool_]:
    """Those of `people` to whom `ask`, a minimiser, gives nothing when they alone count."""
    sizes = abs(amounts).sum(axis=1)
    left, fixed = people & (sizes > 0), people & (sizes == 0)
    while left.any():
        got = np.abs(amounts @ ask(0.0 - (left / np.where(left, sizes, 1.0)) @ abs(amounts))) > 0
        if not (left & got).any():
            break
        left &= ~got
    return np.asarray(left | fixed)


def _project_out(rows: Vector, settled: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Take the span of the `settled` rows out of all `rows`; say which have nothing left."""
    if len(new := rows[settled & rows.any(axis=1)]):
        _, sizes, directions = np.linalg.svd(new, full_matrices=False)
        basis = directions[sizes > 1e-8]
        rows -= rows @ basis.T @ basis
    spent: NDArray[np.bool_] = np.abs(rows).max(axis=1) <= 1e-12
    rows[spent] = 0.0
    return spent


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
        self._pool = Pool.empty(64, 8 * self._n + 1)
        self._weights = np.empty(0)
        self._columns = 0  # Those of the pool's solutions that the LP has.
        self.searched = False  # Whether it is known who is unreachable.

    def run(self, *, leximin: bool, skip_zero: bool, ceiling: float = np.inf) -> Mixture:
        """`ceiling` is a known bound on the first level, where everyone is reachable."""
        stopped: Stopped = "converged"
        try:
            self._ask(self._oracles[0], 0.0 - self._amounts.sum(axis=0))
            if skip_zero and self._drop_unreachable():
                ceiling = np.inf
            self.searched = True
            if self._amounts.shape[0]:
                self._raise_levels(leximin, np.inf if leximin else ceiling)
        except (OutOfTimeError, KeyboardInterrupt) as reason:
            if not self._pool.size[0]:
                raise
            stopped = stop_reason(reason)
        weights = self._weights if len(self._weights) else np.ones(self._pool.size[0])
        kept = np.flatnonzero(weights > 1e-12)
        solutions = self._pool.matrix(self._n)[kept]
        return Mixture(solutions, weights[kept] / weights[kept].sum(), stopped)

    def _ask(self, oracle: CheckedOracle, loss: Vector) -> Vector:
        if self._pool.size[0] and time_left() <= 0:
            raise OutOfTimeError
        solution = oracle(loss)
        self._pool = self._pool.with_room(self._n + 1)
        add(self._pool, solution)
        if oracle.declared.exact and time_left() <= 0:  # Its answer may then not be the best.
            raise OutOfTimeError
        return solution

    def _drop_unreachable(self) -> bool:
        left = self._amounts @ self._pool.matrix(self._n).sum(axis=0) == 0
        for oracle in self._oracles:
            left = out_of_reach(self._amounts, left, partial(self._ask, oracle))
        self._amounts = self._amounts[np.flatnonzero(~left)]
        return bool(left.any())

    def _raise_levels(self, leximin: bool, ceiling: float) -> None:
        people = self._amounts.shape[0]
        levels = Levels(csr_array((people, 0)), Polytope.of(np.empty((1, 0)), 1, 1), growing=True)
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
                if (bound := levels.level + prices @ above) < least:
                    centre, least = prices, bound
                    if oracle.declared.exact and bound - levels.level <= 1e-13:
                        return prices
                is_new = self._pool.size[0] > self._columns
                if is_new and levels.prices @ above > PRECISION * levels.prices.sum():
                    break
            else:
                return levels.prices

    def _solve(self, levels: Levels) -> None:
        for k in range(self._columns, self._pool.size[0]):
            levels.add_solution(self._amounts @ expand(self._pool, k, self._n))
        self._columns = int(self._pool.size[0])
        levels.solve()
        self._weights = levels.z
        if self._report is not None:
            self._report(float(np.where(levels.free, levels.level, levels.floors).min()))
