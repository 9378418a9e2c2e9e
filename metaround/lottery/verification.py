"""Rechecking a lottery by plain arithmetic, with no oracle and no rounding method."""

from math import fsum
from typing import TYPE_CHECKING

import numpy as np

from metaround.arrays import Indices
from metaround.errors import MetaroundError
from metaround.lottery.display import count, worst_off
from metaround.problem import Problem

if TYPE_CHECKING:
    from metaround.lottery import Lottery


def verify(lottery: "Lottery", problem: Problem | None) -> list[str]:
    weights = lottery.weights
    if not (weights >= 0).all() or abs(fsum(weights) - 1) > 1e-9:
        raise MetaroundError("The weights must be at least 0 and add up to 1.")
    checks = ["The weights are not negative, and add up to 1.", _certificate(lottery)]
    if problem is None:
        return checks
    if not isinstance(problem, Problem):
        raise MetaroundError(f"Expected a problem, not {type(problem).__name__}.")
    if not problem.can_test:
        raise MetaroundError("The problem cannot test solutions. Give it is_solution=.")
    positions, solution = _positions(lottery, problem), np.zeros(problem.n)
    for row in range(len(weights)):
        solution[positions] = lottery.flat_solution(row)
        if reason := problem.fault(solution):
            raise MetaroundError(f"Solution {row + 1} does not solve the problem: {reason}.")
    return [*checks, f"Every solution solves the problem ({count(len(weights), 'solution')})."]


def _certificate(lottery: "Lottery") -> str:
    if lottery.fairness is not None:
        worst = worst_off(lottery)
        if left_out := len(lottery.fairness.unreachable):
            worst += f" of all but the {left_out:,} listed as unreachable"
        return f"The {worst}, from the solutions and weights, is {lottery.worst_chance:.9g}."
    if lottery.mode != "exact":
        return f"beta, from the solutions and weights, is {lottery.beta:.9g}."
    if lottery.stopped == "converged" and not lottery.is_exact:
        raise MetaroundError(f"The mean is {lottery.error:.3g} from x, so it is not exact.")
    return f"The mean, from the solutions and weights, is within {lottery.error:.2g} of x."


def _positions(lottery: "Lottery", problem: Problem) -> Indices:
    """Where the problem has each of the lottery's coordinates; names match in any order."""
    own = lottery.coordinates
    if own.n != problem.n:
        raise MetaroundError(
            f"The lottery has {count(own.n, 'coordinate')}, but the problem has {problem.n:,}."
        )
    if not (own.named and problem.coordinates.named):
        return np.arange(own.n)
    return problem.coordinates.positions(own.names, "The lottery", complete=True)
