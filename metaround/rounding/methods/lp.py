"""Column generation on a warm linear program."""

import numpy as np

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError
from metaround.rounding.search import Search, StalledError
from metaround.solvers.highs import Status, new_model, run

_PRIMAL_SIMPLEX = 4
_LONG = 300_000  # Entries, from which even a warm solve may take a good part of a second.


class Master:
    """The best lottery over a search's pool: minimise t with ``scale * mean <= t``."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._columns = 0
        n = search.n
        # New columns leave the basis feasible, which is what the primal simplex needs.
        self._model = new_model(simplex_strategy=_PRIMAL_SIMPLEX, presolve="off")
        if np.abs(search.scale).max() > 1e5:  # A weight below the usual tolerance then matters.
            self._model.setOptionValue("primal_feasibility_tolerance", 1e-10)
        lower, upper = np.full(n + 1, -np.inf), np.zeros(n + 1)
        lower[n] = upper[n] = 1.0  # The weights' sum.
        self._model.addRows(n + 1, lower, upper, 0, np.zeros(n + 1, np.int32), [], [])
        self._model.addCol(1.0, -np.inf, np.inf, n, np.arange(n, dtype=np.int32), -np.ones(n))

    def solve(self) -> tuple[float, Vector]:
        """Offer the best lottery to the search; return its level, and the share that proves it."""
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
        values = np.array(solution.col_value)
        share = np.maximum(-np.array(solution.row_dual)[:-1], 0.0)
        search.offer(values[1:])
        return float(values[0]), share / share.sum()


def lp(search: Search, smoothing: float | None = None) -> None:
    """Price at a mix of the master's dual and the best dual so far (Wentges's smoothing).

    An answer that the master cannot use shifts the mix towards the master's dual. The search
    ends only when that dual itself brings nothing.
    """
    if smoothing is None:  # Smooth losses make a solver's work harder.
        smoothing = 0.5 if search.checked.declared.costly else 0.8
    master = Master(search)
    centre, bound = np.full(search.n, 1 / search.n), search.worst_ratio
    while True:
        level, dual = master.solve()
        tolerance = search.tolerance / 100
        if search.checked.declared.exact and level - bound <= tolerance:
            return
        for misses in range(1, 1000):
            pull = max(0.0, 1 - misses * (1 - smoothing) - 1e-12)
            share, size = pull * centre + (1 - pull) * dual, search.size
            k, value = search.ask(share)
            if value > bound:
                centre, bound = share, value
            if k == size and search.ratios(k) @ dual < level - tolerance:
                break
            search.report()
            if pull == 0:
                master.solve()
                return
