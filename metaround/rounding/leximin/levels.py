"""The linear program that raises the worst off, one level after another."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import block_array, csr_array, hstack

from metaround.arrays import Indices, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.errors import MetaroundError
from metaround.polytope import Polytope
from metaround.solvers.highs import Status, model_of, run

PRECISION = 1e-9
FAINTEST_PRICE = 1e-5
_PRIMAL_SIMPLEX = 4
_PEOPLE_AT_ONCE = 30

_LEVERAGE = 1e4
"""Prices that add up to more turn the rounding of a floor into an error that shows."""


class Levels:
    """Maximise the `level` that all `free` people reach, while the others keep their `floors`.

    A point z of `polytope` gives the people ``amounts @ z``. After a solve, `prices` is the dual
    solution: it adds up to 1 over the free people, and those with a positive price cannot rise.
    `precise` says that no level so far can owe anything to rounding in the floors below it.

    If it is `lazy`, a person gets a row of the LP only once they are found below the level.
    """

    def __init__(
        self, amounts: csr_array, polytope: Polytope, *, growing: bool = False, lazy: bool = False
    ) -> None:
        people, polytope = amounts.shape[0], polytope.balanced()
        first_rows = amounts[:0] if lazy else amounts
        listed = first_rows.shape[0]
        self._amounts, self._lazy = amounts, lazy
        self._row = np.where(np.arange(people) < listed, np.arange(people), -1)  # Of each person.
        self.free, self.floors = np.ones(people, np.bool_), np.zeros(people)
        self._held, self.precise = ~self.free, True
        self.level, self.prices, self.z = -np.inf, np.zeros(people), np.empty(0)
        whole = Polytope.of(
            block_array([[csr_array(-np.ones((listed, 1))), first_rows], [None, polytope.matrix]]),
            np.append(np.zeros(listed), polytope.row_lower),
            np.append(np.full(listed, np.inf), polytope.row_upper),
            lower=np.append(-np.inf, polytope.lower),
            upper=np.append(np.inf, polytope.upper),
        )
        self._model = model_of(
            whole, primal_feasibility_tolerance=PRECISION, dual_feasibility_tolerance=PRECISION
        )
        self._model.changeColCost(0, -1.0)
        if growing:
            self._stay_feasible()

    def _stay_feasible(self) -> None:
        """New columns and settled people leave the last point feasible."""
        self._model.setOptionValue("simplex_strategy", _PRIMAL_SIMPLEX)
        self._model.setOptionValue("presolve", "off")

    @property
    def due(self) -> Vector:
        """What each person must get: the level if they are free, and else their floor."""
        return np.where(self.free, self.level, self.floors)

    def add_column(self, column: Vector) -> None:
        """Add a variable of at least 0, with entries for the people, unless lazy, and the rows."""
        rows = np.flatnonzero(column).astype(np.int32)
        self._model.addCol(0.0, 0.0, np.inf, len(rows), rows, column[rows])

    def drop_columns(self, among_last: int, keep: int) -> Indices:
        """Drop the least useful of the last columns, but for `keep`; give their places there."""
        costs = np.abs(self._model.getSolution().col_dual)[-among_last:]
        worst = np.argsort(costs, kind="stable")[keep:]
        idle = np.sort(worst[costs[worst] > 10 * PRECISION])
        first = self._model.getNumCol() - among_last
        self._model.deleteCols(len(idle), (first + idle).astype(np.int32))
        return idle

    def solve(self) -> None:
        if not self._lazy:
            self._solve_listed()
            return
        if not (self._row[self.free] >= 0).any():
            self._add_people(below=np.inf)
        self._solve_listed()
        while self._add_people(below=self.level - 1e-12):
            self._solve_listed()

    def _add_people(self, below: float) -> bool:
        """Give rows to the worst off of those who have none and get less than `below`, if any."""
        waiting = np.flatnonzero(self.free & (self._row < 0))
        if not len(waiting):
            return False
        n = self._amounts.shape[1]
        gets = (self._amounts @ (self.z[:n] if len(self.z) else np.ones(n)))[waiting]
        worst = np.argsort(gets, kind="stable")[:_PEOPLE_AT_ONCE]
        new = waiting[worst[gets[worst] < below]]
        if not len(new):
            return False
        self._row[new] = self._model.getNumRow() + np.arange(len(new))
        rows = hstack([csr_array(-np.ones((len(new), 1))), self._amounts[new]], format="csr")
        self._model.addRows(
            *(len(new), np.zeros(len(new)), np.full(len(new), np.inf), rows.nnz),
            *(rows.indptr.astype(np.int32), rows.indices.astype(np.int32), rows.data),
        )
        return True

    def _solve_listed(self) -> None:
        model, status = self._model, run(self._model)
        # Floors are met with nothing to spare, so rounding can make them seem out of reach.
        for give in (0.0, 1e-9, 1e-8, 1e-7):
            if status in (Status.kOptimal, Status.kTimeLimit):
                break
            self._hold(self._held, self.floors - give)
            self.precise &= give == 0
            model.clearSolver()
            status = run(model)
        if status == Status.kTimeLimit:
            raise OutOfTimeError("The time limit passed before any lottery was found.")
        if status != Status.kOptimal:
            raise MetaroundError(f"The fairness LP failed: {model.modelStatusToString(status)}.")
        solution = model.getSolution()
        values = np.array(solution.col_value)
        self.level, self.z = float(values[0]), values[1:]
        self.prices = np.maximum(np.array(solution.row_dual)[self._row], 0.0) * (self._row >= 0)
        short = (self.floors - np.array(solution.row_value)[self._row])[self._held]
        self.precise &= bool(self.prices.sum() <= _LEVERAGE and short.max(initial=0.0) <= 1e-10)

    def settle(self, prices: Vector, faintest: float = FAINTEST_PRICE) -> None:
        """Hold at this level the free people whom the optimal `prices` show to be stuck.

        A price below the part `faintest` of the highest may be noise, and shows nothing.
        """
        stuck = self.free & (prices >= faintest * prices[self.free].max())
        for row in self._row[stuck].tolist():
            if time_left() <= 0:  # Each change takes time in proportion to the whole model.
                raise OutOfTimeError
            self._model.changeCoeff(row, 0, 0.0)
        self.free &= ~stuck
        self._held |= stuck
        self._hold(stuck, np.full(len(stuck), self.level))
        self._stay_feasible()

    def release(self, people: NDArray[np.bool_], amounts: Vector) -> None:
        """Stop tracking `people`, whose `amounts` can no longer change."""
        self.free &= ~people
        self._hold(people, np.full(len(people), -np.inf))
        self.floors[people] = amounts[people]

    def fix_columns(self) -> None:
        """Fix the columns that cannot move without lowering the level, as no later one will."""
        stuck = np.flatnonzero(np.abs(self._model.getSolution().col_dual)[1:] > 1e-7)
        values = self.z[stuck]
        self._model.changeColsBounds(len(stuck), (stuck + 1).astype(np.int32), values, values)

    def _hold(self, people: NDArray[np.bool_], floors: Vector) -> None:
        self.floors[people] = floors[people]
        for i in np.flatnonzero(people & (self._row >= 0)).tolist():
            self._model.changeRowBounds(int(self._row[i]), floors[i], np.inf)
