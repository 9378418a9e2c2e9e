"""An integer program made ready for the search: a first solution, and whether walks can move."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.feasibility import with_whole_bounds
from metaround.lazy import cached_property
from metaround.local_search.tables import Data, laid_out
from metaround.local_search.tuning import (
    LARGE_NETWORK,
    TRIAL_MARGIN,
    TRIAL_SUCCESSES,
    TRIAL_WALKS,
    WALKS_IF_PRICING,
    WALKS_TO_A_FIRST_SOLUTION,
)
from metaround.local_search.walk import remember, search, solutions_found
from metaround.polytope import Polytope
from metaround.solvers.highs import LinearSolver
from metaround.solvers.integer import IntegerSolver


class _Start(NamedTuple):
    data: Data  # If the search can move, it knows a solution.
    can_move: bool


class Program:
    """An integer program, with the start that all searches of it share and none changes.

    An error names the constraints that clash only if it is to `explain`.
    """

    def __init__(self, polytope: Polytope, *, explain: bool = True) -> None:
        self.polytope, self.explain = polytope, explain
        self._last_part: tuple[Indices, Program] | None = None
        self._whole: tuple[Indices, Polytope] | None = None

    def restrict(self, support: Indices) -> "Program":
        last = self._last_part
        if last is None or not np.array_equal(last[0], support):
            part = Program(self.polytope.restrict(support), explain=False)
            part._whole = support, self.polytope
            last = self._last_part = support, part
        return last[1]

    @cached_property
    def is_open(self) -> bool:
        """Whether a coordinate lacks a bound of its own."""
        return bool(np.isinf(self.polytope.upper - self.polytope.lower)[: self.polytope.n].any())

    def name_what_is_unbounded(self, loss: Vector) -> None:
        """If this is a part of a program, raise the whole one's error, which has the names."""
        if self._whole is not None:
            support, whole = self._whole
            cost = np.zeros(whole.n)
            cost[support] = loss
            LinearSolver(whole).raw_optimum(cost)

    @cached_property
    def start(self) -> _Start:
        """Find a first solution, and try whether the search can get from there to others."""
        polytope = with_whole_bounds(_with_implied_bounds(self.polytope))
        data = laid_out(polytope)
        if _is_large_network(polytope):
            return _Start(data, False)
        remember(data, self._first_solution(polytope, data.copy()))
        rng, n = np.random.default_rng(0), polytope.n
        for _ in range(TRIAL_WALKS):
            loss = bounded(polytope, rng.standard_normal(n))
            search(data, loss, 1, 1.0)
            if solutions_found(data) > TRIAL_SUCCESSES:
                return _Start(data, self._keeps_up(polytope, data, loss))
            _heed_the_clock()
        return _Start(data, False)

    def _keeps_up(self, polytope: Polytope, data: Data, loss: Vector) -> bool:
        """Whether whole steps do about as well as diving, if there are continuous quantities."""
        quantities = ~polytope.integer & (polytope.upper > polytope.lower)
        # An auxiliary between 0 and 1 mostly stands for a choice.
        quantities[polytope.n :] &= (polytope.upper - polytope.lower > 1)[polytope.n :]
        if not quantities.any():
            return True
        rows = polytope.rows_with(quantities)
        numbers = (
            polytope.matrix.data[rows[polytope.matrix.indices]],
            *(side[rows] for side in (polytope.row_lower, polytope.row_upper)),
            *(bound[quantities] for bound in (polytope.lower, polytope.upper)),
        )
        if any((part != np.rint(part)).any() for part in numbers):
            return False
        loss = bounded(polytope, np.abs(loss) * (-1 if polytope.droppable.all() else 1))
        searched = search(data, loss, WALKS_IF_PRICING, 1.0)[: polytope.n].copy()
        dived = IntegerSolver(polytope, exact=False, explain=False).solve(loss)
        remember(data, dived)
        size = np.abs(loss) @ np.abs(dived[: polytope.n])
        return bool(loss @ (searched - dived[: polytope.n]) <= TRIAL_MARGIN * size)

    def _first_solution(self, polytope: Polytope, data: Data) -> Vector:
        nothing, has_room = np.zeros(polytope.n), (polytope.lower <= polytope.upper).all()
        for _ in range(WALKS_TO_A_FIRST_SOLUTION if has_room else 0):
            best = search(data, nothing, 1, 1.0)
            if solutions_found(data):
                return best
            _heed_the_clock()
        # Among equal costs, HiGHS's presolve can take time and memory that grow as n².
        uneven = bounded(self.polytope, 1 + np.random.default_rng(0).random(polytope.n))
        return IntegerSolver(self.polytope, exact=False, explain=self.explain).solve(uneven)


def _with_implied_bounds(polytope: Polytope) -> Polytope:
    """Give a column without an upper bound the least that a single row implies.

    People often leave out that a share is at most 1, as the shares add up to 1.
    """
    if not (is_open := polytope.upper == np.inf).any():
        return polytope
    entries, upper = polytope.matrix.tocoo(), polytope.upper.copy()
    rows, columns, lower = entries.row, entries.col, polytope.lower
    for way, sides in ((1.0, polytope.row_upper), (-1.0, polytope.row_lower)):
        values = way * entries.data  # Now the row reads values·z ≤ way·sides.
        least_use = np.where(values > 0, lower[columns], polytope.upper[columns])
        least_use[values == 0] = 0.0
        spare = way * sides - np.bincount(rows, values * least_use, len(sides))
        limits = is_open[columns] & (values > 0) & np.isfinite(spare[rows])
        limited = columns[limits]
        np.minimum.at(upper, limited, lower[limited] + spare[rows[limits]] / values[limits])
    return replace(polytope, upper=upper)


def _is_large_network(polytope: Polytope) -> bool:
    """Whether it is like an assignment or a flow, where one LP does the work of many walks."""
    matrix = polytope.matrix
    is_large = matrix.shape[1] >= LARGE_NETWORK and np.diff(matrix.indptr).max() <= 2
    return bool(is_large and (np.abs(matrix.data) == 1).all())


def bounded(polytope: Polytope, loss: Vector) -> Vector:
    """`loss`, without any reward for a move towards a bound that is not there."""
    limit = np.where(loss < 0, polytope.upper[: polytope.n], polytope.lower[: polytope.n])
    return np.where(np.isfinite(limit), loss, 0.0)


def _heed_the_clock() -> None:
    if time_left() <= 0:
        raise OutOfTimeError
