"""Cover and pack mode of `metaround`, in which the mean is held to a multiple of x."""

from typing import Any, get_args

import numpy as np

from metaround.api.point import explaining_zeros, require_near, require_nonnegative
from metaround.arrays import NOISE, Mode, Vector
from metaround.errors import MetaroundError, require_choice
from metaround.lottery import Lottery
from metaround.problem import Problem, ProblemOracle
from metaround.relaxation import TOLERANCE
from metaround.rounding.run import Run
from metaround.rounding.search import Method, Search
from metaround.rounding.tiny_entries import pack


def scaled_lottery(
    x: Any,
    oracle: ProblemOracle,
    mode: Mode,
    method: Method,
    slack: float,
    run: Run,
    eps: float,
    target: float | None,
) -> Lottery:
    """A lottery whose mean is at most beta times x or, in pack mode, at least that."""
    _require_mode(oracle, mode)
    problem = oracle.problem
    point = given = _point(x, problem) + slack
    given[given <= NOISE] = 0.0
    checked = run.counting(oracle.checked())
    with explaining_zeros(point, problem, checked):
        if mode == "pack":
            point, found = pack(given, checked, method, eps, run, target)
        else:
            found = Search(point, 1.0, checked, eps, run, target).solve(method)
    return Lottery(
        point,
        found.solutions,
        found.weights,
        coordinates=problem.coordinates,
        form=problem.coordinates.form(x),
        mode=mode,
        bound=run.bound,
        oracle_calls=run.calls,
        stopped=run.stopped,
        worst_ratio=run.worst_ratio,
        slack=slack,
        moved=0.0 if point is given else float((given - point).max()),
    )


def _require_mode(oracle: ProblemOracle, mode: Mode) -> None:
    require_choice(mode, get_args(Mode), "mode")
    problem = oracle.problem
    natural = "cover" if problem.sense == "min" else "pack"
    if mode != natural and not oracle.signed:
        sends = {"cover": "losses", "pack": "gains"}
        raise MetaroundError(
            f"Mode {mode!r} sends the oracle {sends[mode]}, but the {oracle.name} oracle takes "
            f"only {sends[natural]}. Use mode {natural!r}, or an oracle with signed=True."
        )
    require_nonnegative(problem, mode)


def _point(x: Any, problem: Problem) -> Vector:
    given = problem.coordinates.vector(x, "x", missing=0.0, signed=False, tolerance=TOLERANCE)
    point = np.where(given <= NOISE, 0.0, given)
    reason = problem.relaxation.violation(point) if problem.has_relaxation else None
    if reason and problem.relaxation.violation(given):  # A big M can need what looks like noise.
        require_near(point, problem, reason)
    return point
