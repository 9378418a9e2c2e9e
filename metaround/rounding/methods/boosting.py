"""The two published methods, as baselines, in the words of `search`.

Each solves an entropy program over the pool in every round. They call Clarabel directly, since
cvxpy would take longer to restate a small program than the solver takes to solve it.
"""

from math import log
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from metaround.arrays import Vector
from metaround.rounding.methods.lp import Master
from metaround.rounding.search import Search
from metaround.solvers.clarabel import exponential_cones, is_solved, linear_cones, solve_cones

_MOST_DOUBLINGS = 40
_CRAWL = 100


class _Optimum(NamedTuple):
    point: Vector
    prices: Vector  # Of the rows.
    objective: float


def erlp(search: Search) -> None:
    """Mitsuboshi, Hatano and Takimoto (2023): the dual over the pool, regularised by entropy."""
    n, x = search.n, 1 / np.abs(search.scale)
    master = Master(search)
    while True:
        eta = 2 * log(n) / search.tolerance
        # Over (loss, gamma): x @ loss = 1, and gamma is at most each solution's value.
        rows = np.block([[x, 0.0], [-_solutions(search), np.ones((search.size, 1))]])
        limits = np.append(1.0, np.zeros(search.size))
        found = _least_entropy(x, np.append(np.zeros(n), -1.0), 1 / eta, rows, limits, equal=1)
        if found is None:  # The solver failed. The LP's dual is this program's without entropy.
            value, share = master.solve()
        else:
            search.offer(found.prices[1:])
            value, share = -found.objective - log(n) / eta, _share(x, found.point[:n])
        size = search.size
        if value > search.worst_ratio + search.tolerance / 2:
            search.ask(share)
        if search.size == size:
            master.solve()
            return


def softboost(search: Search, *, paper: bool = False) -> None:
    """Fujita, Hatano and Takimoto (2013): the most even loss that makes the whole pool dear.

    The entropy is that of the share. With `paper`, for covers, it is the loss's, under a cap on
    its sum that doubles as needed; that takes more calls.
    """
    n, x = search.n, 1 / np.abs(search.scale)
    master, cap = Master(search), 1.0
    while True:
        level, share = master.solve()
        if level <= search.worst_ratio + search.tolerance:
            return
        rows = np.vstack([x, -_solutions(search)])
        limits = np.append(1.0, np.full(search.size, -search.worst_ratio - search.tolerance))
        if paper:
            rows, pull = np.vstack([rows, np.ones(n)]), np.full(n, log(n) - 1)
            for _ in range(_MOST_DOUBLINGS):
                found = _least_entropy(np.ones(n), pull, 1.0, rows, np.append(limits, cap), equal=0)
                if found is not None:
                    break
                cap *= 2
        else:
            found = _least_entropy(x, np.zeros(n), 1.0, rows, limits, equal=1)
        before = search.size, search.worst_ratio
        if found is not None:
            search.ask(_share(x, found.point))
        # An answer from the pool raises the worst value by just eps. Far from the level, as where
        # x is tiny, that takes for ever. The LP's dual is feasible too, also if the solver failed.
        far = level - search.worst_ratio > _CRAWL * search.tolerance
        if search.size == before[0] and (far or search.worst_ratio == before[1]):
            search.ask(share)
            if (search.size, search.worst_ratio) == before:
                return


def _solutions(search: Search) -> Vector:
    """The pool as dense rows, signed so that their product with a loss's size is their value."""
    rows: Vector = search.sign * search.pool.matrix(search.n).toarray()
    return rows


def _share(x: Vector, loss: Vector) -> Vector:
    share = np.maximum(x * loss, 1e-300)
    share /= share.sum()
    return share


def _least_entropy(
    units: Vector, cost: Vector, weight: float, rows: Vector, limits: Vector, *, equal: int
) -> _Optimum | None:
    """Minimise ``cost @ z + weight * sum(d * log(d))``, where d is `units` times z's start.

    The first `equal` of ``rows @ z <= limits`` hold with equality. None if there is no answer.
    """
    (m, width), n = rows.shape, len(units)
    row, column = np.nonzero(rows)
    # Each (-t, d, 1) lies in the exponential cone, which says that t >= d * log(d).
    cone, each = m + 3 * np.arange(n), np.arange(n)
    entries = np.concatenate([rows[row, column], np.ones(n), -units])
    places = np.concatenate([row, cone, cone + 1]), np.concatenate([column, width + each, each])
    solution = solve_cones(
        csc_array((width + n, width + n)),
        np.append(cost, np.full(n, weight)),
        csc_array((entries, places), shape=(m + 3 * n, width + n)),
        np.append(limits, np.tile([0.0, 0.0, 1.0], n)),
        [*linear_cones(equal, m - equal), *exponential_cones(n)],
    )
    if not is_solved(solution):
        return None
    return _Optimum(np.array(solution.x[:width]), np.array(solution.z[:m]), solution.obj_val)
