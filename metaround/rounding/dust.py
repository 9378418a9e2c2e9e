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

_DUST = 0.01  # No entry above this part of the largest is dust.


class _Reserve(NamedTuple):
    """With these weights, the solutions' sum is at least the dust."""

    dust: Vector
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
    whole = partial(Search, x, -1.0, oracle, eps, target, callback)
    if (reserve := _affordable_reserve(x, oracle, eps)) is None:
        return whole().run(method)
    spare = float(reserve.weights.sum())  # It turns a beta of b into b / (1 + b * spare).

    def tell(now: Progress) -> None:
        if callback is not None:
            callback(Progress(now.beta / (1 + now.beta * spare), now.oracle_calls, now.seconds))

    if target is not None:
        target = target / (1 - target * spare) if target * spare < 1 else None
    search = Search(x - reserve.dust, -1.0, oracle, 0.75 * eps, target, callback and tell)
    outcome = search.run(method)
    if (beta := -search.level) == 0:
        return outcome
    if outcome.stopped == "converged" and beta - beta / (1 + beta * spare) > eps / 4:
        return whole().run(method)  # Beta is above its estimate, and the reserve too dear.
    weights = np.append(outcome.weights, beta * reserve.weights)
    solutions = vstack([outcome.solutions, *reserve.solutions], format="csr")
    return outcome._replace(solutions=solutions, weights=weights / weights.sum())


def _affordable_reserve(x: Vector, oracle: CheckedOracle, eps: float) -> _Reserve | None:
    """The reserve for as much dust as the allowance buys, if there is any."""
    used = x > 0
    if not (x[used] <= _DUST * x.max()).any():
        return None
    estimate = oracle(np.where(used, -1.0, 0.0))[used].sum() / x.sum()  # Of beta, from above.
    if estimate == 0:
        return None
    allowance = eps / 4 / estimate / estimate
    limit = min(allowance / 2, _DUST * x.max())
    while (dust := np.where(x <= limit, x, 0.0)).any():
        reserve = _reserve(dust, oracle)
        if reserve is None or reserve.weights.sum() <= allowance:
            return reserve
        limit = dust.max() / 4
    return None


def _reserve(dust: Vector, oracle: CheckedOracle) -> _Reserve | None:
    """Solutions that hold all of the dust, or None if the oracle cannot reach some of it."""
    lacking, solutions, weights = dust.copy(), [], []
    while lacking.any():
        solution = oracle(0.0 - lacking / lacking.max())
        served = (solution > 0) & (lacking > 0)
        if not served.any():
            return None
        solutions.append(csr_array(solution[None]))
        weights.append((lacking[served] / solution[served]).max())
        lacking[served] = 0.0
    return _Reserve(dust, solutions, np.array(weights))
