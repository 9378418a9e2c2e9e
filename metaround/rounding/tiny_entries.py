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
from metaround.clock import time_left
from metaround.feasibility import NEARLY
from metaround.oracle import CheckedOracle
from metaround.rounding.run import Progress
from metaround.rounding.search import Method, Outcome, Search

_DUST = 0.01  # No entry above this part of the largest is dust.


class _Reserve(NamedTuple):
    """With these weights, the solutions' sum is at least the dust, less what is `beyond` reach."""

    dust: Vector
    beyond: Vector
    solutions: list[csr_array]
    weights: Vector


def pack(
    x: Vector,
    oracle: CheckedOracle,
    method: Method,
    eps: float,
    target: float | None,
    callback: Callable[[Progress], object] | None,
) -> tuple[Vector, Outcome]:
    """Pack `x` by `method`. The dust takes a quarter of the tolerance at most.

    A solver's noise where no solution can go would make beta 0. So `x` comes back without it.
    """
    whole = partial(Search, x, -1.0, oracle, eps, target, callback)
    if (reserve := _affordable_reserve(x, oracle, eps)) is None:
        return x, whole().run(method)
    if reserve.beyond.any():
        if reserve.beyond.max() > NEARLY * min(x.max(), 1.0):
            return x, whole().run(method)
        return pack(x - reserve.beyond, oracle, method, eps, target, callback)
    spare = float(reserve.weights.sum())  # It turns a beta of b into b / (1 + b * spare).

    def tell(now: Progress) -> None:
        if callback is not None:
            callback(Progress(now.beta / (1 + now.beta * spare), now.oracle_calls, now.seconds))

    if target is not None:
        target = target / (1 - target * spare) if target * spare < 1 else None
    search = Search(x - reserve.dust, -1.0, oracle, 0.75 * eps, target, callback and tell)
    outcome = search.run(method)
    if (beta := -search.level) == 0:
        return x, outcome
    if outcome.stopped == "converged" and beta - beta / (1 + beta * spare) > eps * min(beta, 1) / 4:
        return x, whole().run(method)  # Beta is above its estimate, and the reserve too dear.
    weights = np.append(outcome.weights, beta * reserve.weights)
    solutions = vstack([outcome.solutions, *reserve.solutions], format="csr")
    return x, outcome._replace(solutions=solutions, weights=weights / weights.sum())


def _affordable_reserve(x: Vector, oracle: CheckedOracle, eps: float) -> _Reserve | None:
    """The reserve for as much dust as the allowance buys, if there is any."""
    used = x > 0
    if not (x[used] <= _DUST * x.max()).any():
        return None
    estimate = oracle.price(np.where(used, -1.0, 0.0))[used].sum() / x.sum()  # Of beta, from above.
    if estimate == 0:
        return None
    allowance = eps / 4 / estimate / max(estimate, 1.0)
    limit = min(max(allowance / 2, NEARLY), _DUST * x.max())
    while (dust := np.where(x <= limit, x, 0.0)).any():
        reserve = _reserve(dust, oracle)
        if reserve is None or reserve.beyond.any() or reserve.weights.sum() <= allowance:
            return reserve
        limit = dust.max() / 4
    return None


def _reserve(dust: Vector, oracle: CheckedOracle) -> _Reserve | None:
    """Solutions that hold all of the dust that the oracle can reach; None if time runs out."""
    lacking, solutions, weights = dust.copy(), [], []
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
    return _Reserve(dust, lacking, solutions, np.array(weights))
