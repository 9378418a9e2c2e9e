"""The best fixed solution for the sum of a run's losses."""

from typing import NamedTuple

import numpy as np

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError, time_budget, time_left
from metaround.problem import ProblemOracle


class Best(NamedTuple):
    """The best solution found, what it comes to, and a bound that no solution passes."""

    solution: Vector
    cost: float
    bound: float

    @property
    def exact(self) -> bool:
        return self.cost == self.bound


class Hindsight:
    """Looks for the best solution when first called, as that may take longer than the run."""

    def __init__(self, oracle: ProblemOracle, totals: Vector, seconds: float) -> None:
        self._question = (oracle, totals, seconds)
        self._best: Best | None = None

    def __call__(self) -> Best:
        self._best = self._best or _search(*self._question)
        return self._best


def _search(oracle: ProblemOracle, totals: Vector, seconds: float) -> Best:
    """Give the problem's exact oracle `seconds`. Failing that, bound what `oracle` finds."""
    problem, sign = oracle.problem, oracle.problem.sign
    loss, one_sign = sign * totals + 0.0, bool((totals >= 0).all())
    offered = (oracle, *map(problem.oracle, problem.oracles))
    exact = next((one for one in offered if one.exact and (one.signed or one_sign)), None)
    found: list[Vector] = []
    if exact is not None:
        try:
            with time_budget(seconds):
                found.append(exact.checked()(loss))
                if time_left() > 0 or not exact.costly:
                    return Best(found[0], *[float(found[0] @ totals)] * 2)
        except OutOfTimeError:
            pass
    lower = -np.inf
    if not found or not oracle.exact:
        found.append(oracle.checked()(loss if oracle.signed else sign * np.maximum(totals, 0.0)))
        if oracle.ratio is not None and (one_sign or (oracle.exact and oracle.signed)):
            lower = float(found[-1] @ loss) / oracle.ratio
    if problem.has_relaxation:
        lower = max(lower, float(problem.relaxation.region.solver().minimize(loss) @ loss))
    solution = min(found, key=loss.dot)
    cost = float(solution @ totals)
    proven = sign * cost - lower <= 1e-9 * abs(cost)
    return Best(solution, cost, cost if proven else sign * lower)
