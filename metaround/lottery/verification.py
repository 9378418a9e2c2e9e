"""Rechecking a lottery: its own arithmetic, and what it says of a problem."""

from contextlib import suppress
from math import fsum
from typing import Any

import numpy as np

from metaround.arrays import Indices
from metaround.clock import OutOfTimeError, time_budget, time_left
from metaround.errors import MetaroundError, require_number
from metaround.lottery.bounds import at_most
from metaround.lottery.checks import Checks
from metaround.lottery.display import rounded_point, tightness, worst_off
from metaround.lottery.facts import LotteryFacts
from metaround.lottery.fair_verification import FairClaims, list_as_unchecked
from metaround.lottery.gap import nothing_better
from metaround.problem import Problem
from metaround.text import counted


def verify(
    lottery: LotteryFacts, problem: Problem | None, shares: Any, time_limit: float | None
) -> Checks:
    if time_limit is not None:
        require_number(time_limit, "time_limit", 0)
    if shares is not None and (problem is None or lottery.fairness is None):
        raise MetaroundError("Shares can be checked only for a fair lottery, given its problem.")
    weights = lottery.weights
    if not (weights >= 0).all() or abs(fsum(weights) - 1) > 1e-9:
        raise MetaroundError("The weights must be at least 0 and add up to 1.")
    checks = Checks(["The weights are not negative, and add up to 1.", _certificate(lottery)])
    if lottery.tight:
        if not lottery.is_tight:
            raise MetaroundError("The mean is not beta * x, so the lottery is not tight.")
        checks.append(f"From the solutions and weights, {tightness(lottery)}.")
    if claim := nothing_better(lottery):
        checks.not_checked.append(f"That {claim}. To prove it, round x again.")
    if problem is None:
        checks.not_checked.append(
            "Whether the solutions solve your problem. That needs the problem."
        )
        list_as_unchecked(lottery, checks)
        return checks
    if not isinstance(problem, Problem):
        raise MetaroundError(f"Expected a problem, not {type(problem).__name__}.")
    if not problem.can_test:
        raise MetaroundError("The problem cannot test solutions. Give it is_solution=.")
    if lottery.coordinates.n != problem.n and problem.earlier_reading is not None:
        with suppress(MetaroundError):
            if (as_saved := problem.earlier_reading()).n == lottery.coordinates.n:
                problem = as_saved
                checks.append("Its coordinates are the file's as an earlier version read it.")
    positions = _positions(lottery, problem)
    with time_budget(time_limit):
        _check_solutions(lottery, problem, positions, checks)
        if lottery.fairness is not None:
            FairClaims(lottery, problem, positions, checks).check(shares)
    return checks


def _certificate(lottery: LotteryFacts) -> str:
    if (fair := lottery.fairness) is not None:
        worst = worst_off(lottery)
        if left_out := len(fair.left_out):
            worst += f" of all but the {left_out:,} listed as unreachable"
        own = "solutions and weights" if fair.of_coordinates else "solutions, weights and shares"
        return f"The {worst}, from the lottery's {own}, is {lottery.worst_chance:.9g}."
    if lottery.mode == "nearest":
        return f"The distance from x, from the solutions and weights, is {lottery.distance:.9g}."
    if lottery.mode != "exact":
        against = f" against {rounded_point(lottery)}" if lottery.slack else ""
        return f"beta{against}, from the solutions and weights, is {lottery.beta:.9g}."
    if lottery.stopped == "converged" and not lottery.is_exact:
        raise MetaroundError(f"The mean is {lottery.error:.3g} from x, so it is not exact.")
    return f"The mean, from the solutions and weights, is within {at_most(lottery.error, 2)} of x."


def _check_solutions(
    lottery: LotteryFacts, problem: Problem, positions: Indices, checks: Checks
) -> None:
    total, solution = len(lottery.weights), np.zeros(problem.n)
    for row in range(total):
        solution[positions] = lottery.flat_solution(row)
        try:
            if time_left() <= 0:
                raise OutOfTimeError
            reason = problem.fault(solution)
        except OutOfTimeError:
            checks.out_of_time(f"Whether {total - row:,} of the {total:,} solutions are sound")
            return
        if reason:
            raise MetaroundError(f"Solution {row + 1} does not solve the problem: {reason}.")
    if problem.tests_solutions:
        checks.append(f"Every solution solves the problem ({counted(total, 'solution')}).")
    else:
        checks.append(f"Every solution lies in the relaxation ({counted(total, 'solution')}).")
        checks.not_checked.append("Whether they solve the problem. Give it is_solution=.")


def _positions(lottery: LotteryFacts, problem: Problem) -> Indices:
    """Where the problem has each of the lottery's coordinates; names match in any order."""
    own = lottery.coordinates
    if own.n != problem.n:
        raise MetaroundError(
            f"The lottery has {counted(own.n, 'coordinate')}, but the problem has {problem.n:,}."
        )
    if not (own.named and problem.coordinates.named):
        return np.arange(own.n)
    return problem.coordinates.positions(own.names, "The lottery", complete=True)
