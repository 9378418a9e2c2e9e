"""Packing a point with tiny entries.

To a packing they are the hardest coordinates: one solution too few leaves β at 0, and one step
overshoots a million times. But next to no weight serves them all. So they get solutions of their
own, the *reserve*, and the search does without them.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from metaround.arrays import Vector
from metaround.clock import time_left
from metaround.feasibility import NEARLY
from metaround.mixture import Mixture
from metaround.oracle import CheckedOracle
from metaround.rounding.run import Run
from metaround.rounding.search import Method, Search
from metaround.support import OnSupport

_LARGEST_TINY = 0.01
"""No entry above this part of the largest counts as tiny."""

_RESERVE_PART = 0.25
"""The part of `eps` that the reserve may cost. The search gets the rest."""


class _Reserve(NamedTuple):
    """With these weights, the solutions' sum is at least ``tiny - unreachable``."""

    tiny: Vector
    unreachable: Vector
    solutions: list[csr_array]
    weights: Vector


def pack(
    x: Vector, oracle: CheckedOracle, method: Method, eps: float, run: Run, target: float | None
) -> tuple[Vector, Mixture]:
    """Pack `x` by `method`. Return the point that was packed, and its lottery.

    A solver's noise where no solution can go would make β 0. So the point comes back without it.
    """

    def without_reserve() -> tuple[Vector, Mixture]:
        return x, Search(x, -1.0, oracle, eps, run, target).solve(method)

    if (reserve := _affordable_reserve(x, oracle, eps)) is None:
        return without_reserve()
    if reserve.unreachable.any():
        if reserve.unreachable.max() > NEARLY * min(x.max(), 1.0):
            return without_reserve()
        return pack(x - reserve.unreachable, oracle, method, eps, run, target)
    reserved = float(reserve.weights.sum())

    def with_reserve(beta: float) -> float:
        """What is left of the search's β once the reserve has its weight."""
        return beta / (1 + beta * reserved)

    raised = None if target is None or target * reserved >= 1 else target / (1 - target * reserved)
    rest_of_eps = (1 - _RESERVE_PART) * eps
    search = Search(x - reserve.tiny, -1.0, oracle, rest_of_eps, run, raised, with_reserve)
    found = search.solve(method)
    if (beta := -search.beta) == 0:
        return x, found
    too_dear = beta - with_reserve(beta) > _RESERVE_PART * eps * min(beta, 1)
    if run.stopped == "converged" and too_dear:  # β came out above its estimate.
        return without_reserve()
    weights = np.append(found.weights, beta * reserve.weights)
    solutions = vstack([found.solutions, *reserve.solutions], format="csr")
    return x, Mixture(solutions, weights / weights.sum())


def _affordable_reserve(x: Vector, oracle: CheckedOracle, eps: float) -> _Reserve | None:
    """The reserve for as many tiny entries as its part of `eps` buys, if there are any."""
    used = x > 0
    if not (x[used] <= _LARGEST_TINY * x.max()).any():
        return None
    on_support = OnSupport(oracle, np.flatnonzero(used), avoid=False)
    counts = used[on_support.support]
    estimate = on_support.price(np.where(counts, -1.0, 0.0))[counts].sum() / x.sum()  # Of β.
    if estimate == 0:
        return None
    allowance = _RESERVE_PART * eps / estimate / max(estimate, 1.0)
    limit = min(max(allowance / 2, NEARLY), _LARGEST_TINY * x.max())
    while (tiny := np.where(x <= limit, x, 0.0)).any():
        reserve = _reserve(tiny, oracle)
        if reserve is None or reserve.unreachable.any() or reserve.weights.sum() <= allowance:
            return reserve
        limit = tiny.max() / 4
    return None


def _reserve(tiny: Vector, oracle: CheckedOracle) -> _Reserve | None:
    """Solutions that hold all of `tiny` that the oracle can reach; None if time runs out."""
    lacking, solutions, weights = tiny.copy(), [], []
    while lacking.any():
        solution = oracle.price(0.0 - lacking / lacking.max())
        if time_left() <= 0:
            return None
        served = (solution > 0) & (lacking > 0)
        if not served.any():
            break
        solutions.append(csr_array(solution[None]))
        weights.append((lacking[served] / solution[served]).max())
        lacking[served] = 0.0
    return _Reserve(tiny, lacking, solutions, np.array(weights))
