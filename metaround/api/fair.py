"""`fair`: the lottery that does best by the worst off."""

from collections.abc import Callable
from typing import Any

import numpy as np

from metaround.api.fair_run import FairProgress, FairRun
from metaround.clock import time_budget
from metaround.coordinates import Form
from metaround.errors import MetaroundError, require_callback, require_choice, require_number
from metaround.lottery import Lottery
from metaround.lottery.fairness import Fairness, Rule, shares_of_allowed
from metaround.problem import OracleLike, Problem
from metaround.problems.assignment import Assignment
from metaround.rounding.leximin.shares import require_resolved, shares_of


def fair(
    problem: Problem,
    rule: Rule = "leximin",
    *,
    shares: Any = None,
    burden: bool | None = None,
    oracle: str | OracleLike | None = None,
    time_limit: float | None = None,
    callback: Callable[[FairProgress], object] | None = None,
) -> Lottery:
    """Find the lottery over the solutions of `problem` that gives the fairest chances.

    "maximin" makes the lowest chance as high as it can be. "leximin" then does the same for the
    next lowest, and so on. With `burden`, being chosen is a duty, and the highest chance is made
    low. Those whom no solution includes do not count; the lottery lists them as `unreachable`.

    The people are the coordinates, unless `shares` says how much each coordinate gives to each
    person: a matrix of people × coordinates, or a dict from each person to their coordinates or
    to a dict of amounts. ``shares="people"`` takes those that the problem itself knows of, such
    as an assignment's rows; where their shares are its costs, `burden` is the default.

    People whom the problem and the shares cannot tell apart get the same chances.

    With an exact oracle the result is optimal, to about 1e-7 of the largest share. With any other,
    or when `time_limit` or Ctrl-C ends the run, it is the best found, and ``fairness.proven`` is
    false.

    >>> from metaround import Quotas
    >>> pool = {"ann": {"age": "old"}, "bob": {"age": "old"}, "cat": {"age": "young"}}
    >>> fair(Quotas(pool, 2, {"age": {"old": (0, 1), "young": (0, 2)}})).chances
    {'ann': 0.5, 'bob': 0.5, 'cat': 1.0}
    """
    if not isinstance(problem, Problem):
        raise MetaroundError(
            f"Expected a problem, not {type(problem).__name__}. Wrap a function as "
            "Problem(function, n=..., sense='max')."
        )
    require_choice(rule, ("maximin", "leximin"), "rule")
    if burden not in (None, True, False):
        raise MetaroundError(f"burden is {burden!r}; it must be True or False.")
    if time_limit is not None:
        require_number(time_limit, "time_limit", 0)
    require_callback(callback)
    coordinates = problem.coordinates
    people, matrix = (coordinates, None) if shares is None else shares_of(shares, problem)
    own_costs = isinstance(shares, str) and problem.cost is not None and problem.sense == "min"
    burden = own_costs if burden is None else bool(burden)
    if own_costs and burden and isinstance(problem, Assignment) and problem.is_best_empty:
        raise MetaroundError(
            "Places are optional and have costs, so placing nobody would be fairest. Give gains "
            "instead of costs or ranks, or place everyone."
        )
    with time_budget(time_limit):
        run = FairRun(problem, matrix, burden, oracle, callback)
        found, unreachable = run.solve(rule)
    solutions, weights, stopped = found.heaviest_first()
    if matrix is not None and stopped in ("converged", "stalled"):
        require_resolved(people, matrix, weights @ solutions)
    if matrix is None and isinstance(problem, Assignment) and not problem.allowed.all():
        matrix = shares_of_allowed(problem.allowed.ravel())
        unreachable = np.union1d(unreachable, np.flatnonzero(~problem.allowed))
    names = coordinates.names if coordinates.named else None
    as_dict = names is not None and len(coordinates.shape) == 1
    return Lottery(
        weights @ solutions,
        solutions,
        weights,
        coordinates=coordinates,
        form=Form("dict" if as_dict else "array", coordinates.shape, names),
        mode="exact",
        oracle_calls=run.calls,
        stopped=stopped,
        fairness=Fairness(
            rule, burden, people, matrix, unreachable, run.exact and stopped == "converged"
        ),
    )
