"""Nearest mode of `metaround`."""

from typing import Any

import numpy as np

from metaround.api.exact import require_exact_method, signed_oracles
from metaround.errors import MetaroundError
from metaround.lottery import Lottery
from metaround.problem import Problem, ProblemOracle
from metaround.rounding.decompose.nearest import (
    PROOF_BUDGET,
    nearest_directly,
    nearest_through_oracles,
)
from metaround.rounding.run import Run


def nearest_lottery(
    x: Any,
    problem: Problem,
    oracle: ProblemOracle | None,
    method: str,
    slack: float,
    run: Run,
    eps: float,
    target: float | None,
) -> Lottery:
    """The lottery whose mean is nearest to `x`, which may be any point.

    Without `oracle`, those of the problem's that take losses of any sign are used.
    """
    require_exact_method(method, "nearest")
    if slack:
        raise MetaroundError(
            "Mode 'nearest' needs no slack, as it may use every coordinate. Drop the slack."
        )
    point = problem.coordinates.vector(x, "x", missing=0.0)
    oracles, is_auto = signed_oracles(problem, oracle, "nearest"), method == "auto"
    found = nearest_directly(point, problem, run) if is_auto else None
    if found is None:
        has_budget = is_auto and oracle is None and problem.searches_first
        work = PROOF_BUDGET if has_budget else np.inf
        found = nearest_through_oracles(
            point, oracles, run, eps, target, may_search=is_auto, work=work
        )
    return Lottery(
        point,
        *found.heaviest_first(),
        coordinates=problem.coordinates,
        form=problem.coordinates.form(x),
        mode="nearest",
        bound=run.bound,
        oracle_calls=run.calls,
        stopped=run.stopped,
    )
