"""`fair`: the lottery that does best by the worst off."""

from collections.abc import Callable
from typing import Any

import numpy as np

from metaround.clock import time_budget
from metaround.coordinates import Form
from metaround.errors import MetaroundError, require_callback, require_choice, require_number
from metaround.lottery import Lottery
from metaround.lottery.fairness import Fairness, Rule, shares_of_allowed
from metaround.problem import OracleLike, Problem
from metaround.rounding.leximin.shares import require_resolved, shares_of
from metaround.rounding.leximin.strategy import FairStrategy
from metaround.rounding.run import FairProgress, Run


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

    Solution c gives person i the amount ``shares[i] · c``. The lottery solves

        maximise  the least, over people i, of E[shares[i] · c].

    Those whom no solution includes do not count; the lottery lists them as `unreachable`. People
    whom the problem and the shares cannot tell apart get the same chances.

    Parameters
    ----------
    problem
        Any problem whose oracle takes gains or, for a burden, losses.
    rule
        "maximin" makes the lowest chance as high as it can be. "leximin" then does the same for
        the next lowest, and so on.
    shares
        How much each coordinate gives to each person: a matrix of people × coordinates, or a dict
        from each person to their coordinates or to a dict of amounts. "people" takes those that
        the problem itself knows of, such as an assignment's rows. By default the people are the
        coordinates.
    burden
        Whether being chosen is a duty, so that the highest chance is made low. That is the default
        only under ``shares="people"`` where those shares are the problem's costs.
    oracle
        The name of one of the problem's oracles, or your own. By default a quick one is asked
        first, and an exact one proves the result. A search also does most of the work of a model's
        oracle "exact".
    time_limit
        Seconds after which the best lottery so far is returned.
    callback
        Is given a `FairProgress` as the search goes on.

    Returns
    -------
    Lottery
        With `chances` and `worst_chance`. With an exact oracle it is optimal, to about 1e-7 of
        the largest share. With any other, or when `time_limit` or Ctrl-C ends the run, it is the
        best found, and ``fairness.proven`` is false.

    Raises
    ------
    InfeasibleError
        If the problem has no solution.
    MetaroundError
        If no oracle takes the signs that it would be sent, or shares are too small to be weighed.

    Examples
    --------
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
    if own_costs and burden:
        problem.check_burden()
    run = Run(callback, FairProgress)
    with time_budget(time_limit):
        strategy = FairStrategy(problem, matrix, burden, oracle, run)
        found, unreachable = strategy.solve(leximin=rule == "leximin")
    found = found.heaviest_first()
    mean = found.mean
    if matrix is not None and not run.is_cut_short:
        require_resolved(people, matrix, mean)
    if matrix is None and problem.usable is not None:
        matrix = shares_of_allowed(problem.usable)
        unreachable = np.union1d(unreachable, np.flatnonzero(~problem.usable))
    proven = strategy.exact and run.stopped == "converged"
    names = coordinates.names if coordinates.named else None
    as_dict = names is not None and len(coordinates.shape) == 1
    return Lottery(
        mean,
        found.solutions,
        found.weights,
        coordinates=coordinates,
        form=Form("dict" if as_dict else "array", coordinates.shape, names),
        mode="exact",
        oracle_calls=run.calls,
        stopped=run.stopped,
        fairness=Fairness(rule, burden, people, matrix, unreachable, proven),
    )
