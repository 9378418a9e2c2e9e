"""Packing a point with tiny entries.

To a packing they are the hardest coordinates: one solution too few leaves beta at 0, and one
step overshoots a million times. But next to no weight serves them all, so they get solutions of
their own, and the search does without them.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from metaround.arrays import Vector
from metaround.oracle import CheckedOracle
from metaround.rounding.search import Method, Outcome, Progress, Search


class _Reserve(NamedTuple):
    """With these weights, the solutions' sum is at least x on the dust."""

    solutions: list[csr_array]
    weights: Vector


def pack(
    x: Vector,
    oracle: CheckedOracle,
    method: Method,
    eps: float,
    target: float | None,
    callback: Callable[[Progress], object] | None,
) -> Outcome:
    """Pack `x` by `method`. The dust takes a quarter of `eps` at most."""
    # A reserve of weight r turns a beta of b into b / (1 + b * r), and 0/1 solutions have
    # b <= 1 / max(x).
    top = min(x.max(), 1.0)
    allowance = eps / 4 * top**2
    order = np.argsort(x, kind="stable")
    dust = np.zeros_like(x)
    smallest = order[np.cumsum(x[order]) <= min(allowance, top / 2)]
    dust[smallest] = x[smallest]
    reserve = _reserve(dust, oracle) if dust.any() else None
    whole = partial(Search, x, -1.0, oracle, eps, target, callback)
    if reserve is None or (spare := float(reserve.weights.sum())) > allowance:
        return whole().run(method)

    def tell(now: Progress) -> None:
        if callback is not None:
            callback(Progress(now.beta / (1 + now.beta * spare), now.oracle_calls, now.seconds))

    if target is not None:
        target = target / (1 - target * spare) if target * spare < 1 else None
    search = Search(x - dust, -1.0, oracle, 0.75 * eps, target, callback and tell)
    outcome = search.run(method)
    if (beta := -search.level) == 0:
        return outcome
    if outcome.stopped == "converged" and beta - beta / (1 + beta * spare) > eps / 4:
        return whole().run(method)  # Larger entries made it larger, and the dust is no dust.
    weights = np.append(outcome.weights, beta * reserve.weights)
    solutions = vstack([outcome.solutions, *reserve.solutions], format="csr")
    return outcome._replace(solutions=solutions, weights=weights / weights.sum())


def _reserve(dust: Vector, oracle: CheckedOracle) -> _Reserve | None:
    """Solutions that hold all of the dust, or None if the oracle cannot reach some of it."""
    lacking, solutions, weights = dust.copy(), [], []
    while lacking.any():
        solution = oracle(np.where(lacking > 0, -1.0, 0.0))
        served = (solution > 0) & (lacking > 0)
        if not served.any():
            return None
        solutions.append(csr_array(solution[None]))
        weights.append((lacking[served] / solution[served]).max())
        lacking[served] = 0.0
    return _Reserve(solutions, np.array(weights))
