"""Exact mode of `metaround`."""

from typing import Any

import numpy as np

from metaround.api.point import attainable, outside, rounding_radius
from metaround.arrays import NOISE, Mode
from metaround.errors import MetaroundError
from metaround.lottery import Lottery
from metaround.lottery.facts import EXACT
from metaround.mixture import Mixture
from metaround.problem import Problem, ProblemOracle
from metaround.relaxation import TOLERANCE
from metaround.rounding.decompose.direct import decompose_directly
from metaround.rounding.decompose.refusal import out_of_reach_error, outside_error
from metaround.rounding.decompose.through_oracles import ExactSearch
from metaround.rounding.leximin.oracles import usable_oracles
from metaround.rounding.run import Run


def exact_lottery(
    x: Any,
    problem: Problem,
    oracle: ProblemOracle | None,
    method: str,
    slack: float,
    run: Run,
) -> Lottery:
    """Decompose `x`, through the problem's decomposer if `method` is "auto", and else `oracle`.

    Without `oracle`, those of the problem's that take losses of any sign are used.
    """
    require_exact_method(method, "exact")
    if slack:
        raise MetaroundError("An exact lottery has no slack. Drop it, or use mode 'cover'.")
    signed = not problem.nonnegative
    given = problem.coordinates.vector(x, "x", missing=0.0, signed=signed, tolerance=TOLERANCE)
    given[(np.abs(given) if signed else given) <= NOISE] = 0.0
    form, radius = problem.coordinates.form(x), rounding_radius(given)
    if oracle is not None:  # An unsuitable choice is refused even if it would not be asked.
        signed_oracles(problem, oracle, "exact")
    if (point := attainable(given, radius, problem)) is None:
        reason = outside(given, problem, problem.relaxation.violation(given) or "")
        raise outside_error(given, problem, reason, form)

    found = decompose_directly(problem.decomposer, point, run) if method == "auto" else None
    if found is None:
        oracles = signed_oracles(problem, oracle, "exact")
        search = ExactSearch(given, radius, oracles, run, may_search=method == "auto")
        answer = search.solve(point)
        if not isinstance(answer, Mixture):
            raise out_of_reach_error(answer, given, oracles[-1], form)
        found = answer

    solutions, weights = found.heaviest_first()
    if run.stopped == "converged":
        mean, near = weights @ solutions, 0.99 * EXACT * max(1.0, np.abs(given).max())
        point = next(aim for aim in (given, point, mean) if np.abs(mean - aim).max() <= near)
    return Lottery(
        point,
        solutions,
        weights,
        coordinates=problem.coordinates,
        form=form,
        mode="exact",
        oracle_calls=run.calls,
        stopped=run.stopped,
        moved=float(np.abs(point - given).max()),
    )


def require_exact_method(method: str, mode: Mode) -> None:
    """Refuse the methods that only make covers and packings."""
    if method not in ("auto", "lp"):
        raise MetaroundError(
            f"The method {method!r} has no {mode} mode. Use 'auto' or 'lp', or choose the mode "
            "'cover' or 'pack'."
        )


def signed_oracles(
    problem: Problem, chosen: ProblemOracle | None, mode: Mode
) -> list[ProblemOracle]:
    """The `chosen` oracle, or else the problem's, with the most thorough last."""
    oracles = usable_oracles(problem, 0.0) if chosen is None else [chosen]
    if oracles and oracles[0].signed:
        return oracles
    subject = "the problem's oracles take" if chosen is None else f"the {chosen.name} oracle takes"
    raise MetaroundError(
        f"Mode {mode!r} sends the oracle both losses and gains, but {subject} only one kind. "
        "Use mode 'cover' or 'pack', or an oracle with signed=True."
    )
