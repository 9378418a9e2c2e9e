"""Column generation on the linear program

    minimise β  subject to  Σ λ_c·c / x ≤ β in each coordinate,  Σ λ_c = 1,  λ ≥ 0

over the solutions c in the pool. Its dual is a loss ℓ with ℓ·x = 1. That loss jumps from round to
round, so the oracle is asked at a mix of it and the best loss so far (Wentges's smoothing). The
best loss is the one whose answer cost most.
"""

from collections.abc import Callable

import numpy as np

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError
from metaround.rounding.search import Search, StalledError
from metaround.solvers.highs import Status, new_model, run

_PRIMAL_SIMPLEX = 4
_LONG = 300_000
"""Entries, from which even a warm solve may take a good part of a second."""

SMOOTHING = 0.8
"""The best loss's part of the mix. Without it, the method needs more calls."""

SMOOTHING_IF_COSTLY = 0.5
"""Less for a costly oracle, since smooth losses make a solver's work harder."""


def lp(
    search: Search, smoothing: float | None = None, until: Callable[[], bool] = lambda: False
) -> None:
    """Go on until the dual brings nothing. `until` is asked after each LP, and may stop it."""
    declared = search.checked.declared
    if smoothing is None:
        smoothing = SMOOTHING_IF_COSTLY if declared.costly else SMOOTHING
    master = Master(search)
    best, best_cost = np.full(search.n, 1 / search.n), search.worst_ratio
    while True:
        # 1. Solve the LP over the pool. No lottery beats the cost of an exact oracle's answer.
        beta, dual = master.solve()
        tolerance = search.tolerance / 100
        if (declared.exact and beta - best_cost <= tolerance) or until():
            return

        # 2. Ask until an answer can lower β. Each miss shifts the mix towards the dual.
        for attempt in range(1, 1000):
            part = max(0.0, 1 - attempt * (1 - smoothing) - 1e-12)
            distribution, size = part * best + (1 - part) * dual, search.size
            k, cost = search.ask(distribution)
            if cost > best_cost:
                best, best_cost = distribution, cost
            if k == size and search.ratios(k) @ dual < beta - tolerance:
                break
            search.report()

            # 3. Stop when the dual itself brings nothing.
            if part == 0:
                master.solve()
                return


class Master:
    """The LP above, kept warm as a search's pool grows.

    It has a row for each coordinate, and a last one for Σ λ = 1. Its first column is β, and each
    of the others is a λ_c.
    """

    def __init__(self, search: Search) -> None:
        self._search = search
        self._columns = 0
        n = search.n
        # New columns leave the basis feasible, which is what the primal simplex needs.
        self._model = new_model(simplex_strategy=_PRIMAL_SIMPLEX, presolve="off")
        if np.abs(search.scale).max() > 1e5:  # A weight below the usual tolerance then matters.
            self._model.setOptionValue("primal_feasibility_tolerance", 1e-10)
        lower, upper = np.full(n + 1, -np.inf), np.zeros(n + 1)
        lower[n] = upper[n] = 1.0
        self._model.addRows(n + 1, lower, upper, 0, np.zeros(n + 1, np.int32), [], [])
        self._model.addCol(1.0, -np.inf, np.inf, n, np.arange(n, dtype=np.int32), -np.ones(n))

    @property
    def pivots(self) -> int:
        """Those of the last solve."""
        return int(self._model.getInfo().simplex_iteration_count)

    def solve(self) -> tuple[float, Vector]:
        """Offer the best lottery to the search; return its β, and the dual as a distribution."""
        search, model = self._search, self._model
        for k in range(self._columns, search.size):
            column = np.append(search.ratios(k), 1.0)
            rows = np.flatnonzero(column).astype(np.int32)
            model.addCol(0.0, 0.0, np.inf, len(rows), rows, column[rows])
        self._columns = search.size
        status = run(model, long_from=_LONG)
        if status not in (Status.kOptimal, Status.kTimeLimit):
            model.clearSolver()
            status = run(model, long_from=_LONG)
        if status == Status.kTimeLimit:
            raise OutOfTimeError
        if status != Status.kOptimal:
            raise StalledError
        solution = model.getSolution()
        beta, *weights = solution.col_value
        dual = np.maximum(-np.array(solution.row_dual)[:-1], 0.0)
        search.offer(np.array(weights))
        return float(beta), dual / dual.sum()
