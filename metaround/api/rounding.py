"""`metaround`: from a fractional point to a lottery."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from metaround.api.point import explaining_zeros, require_near, require_nonnegative
from metaround.arrays import NOISE, Mode, Vector
from metaround.clock import time_budget
from metaround.coordinates import Coordinates
from metaround.errors import MetaroundError, require_callback, require_choice, require_number
from metaround.lottery import Lottery
from metaround.oracle import Oracle
from metaround.problem import OracleLike, Problem, ProblemOracle
from metaround.relaxation import TOLERANCE
from metaround.rounding.methods import METHODS
from metaround.rounding.run import Progress, Run
from metaround.rounding.search import Method, Search
from metaround.rounding.tiny_entries import pack


def metaround(
    x: Any,
    oracle: Problem | OracleLike,
    *,
    eps: float = 0.01,
    mode: Mode | None = None,
    method: str = "auto",
    target: float | None = None,
    time_limit: float | None = None,
    callback: Callable[[Progress], object] | None = None,
    slack: float = 0.0,
) -> Lottery:
    """Turn the fractional point `x` into a lottery over solutions.

    In cover mode this seeks solutions c_k and weights λ in the simplex that

        minimise β   subject to   Σ λ_k · c_k ≤ β · x.

    A draw then costs at most β times what x does, in expectation, under every non-negative loss.
    One draw may cost more. Pack mode maximises β subject to Σ λ_k · c_k ≥ β · x. Exact mode makes
    the mean x itself, to 1e-9, with at most n + 1 solutions. Where no lottery has that mean,
    nearest mode minimises the Euclidean distance ‖Σ λ_k · c_k - x‖.

    The inequality holds however the run ends. A run that converged has β within `eps` of the
    oracle's worst ratio to x, or better. So an oracle with the ratio α against the relaxation
    gives β ≤ α + eps, and you need not know α.

    Parameters
    ----------
    x
        An array, a dict by name, or a pandas object. Results come in the same container. In exact
        mode, a point typed to a few decimals is first moved by no more than its rounding.
    oracle
        A problem, one of its oracles, or a function from a loss to a cheap solution.
    eps
        How near the oracle's worst ratio β must come. Where β is below 1, it is a part of β.
    mode
        "cover", "pack", "exact" or "nearest". By default, the problem's own.
    method
        "auto", or one of the baselines "lp", "erlp" and "softboost".
    target
        Stop as soon as β reaches this.
    time_limit
        Stop after this many seconds, with the best lottery so far. Ctrl-C does the same.
    callback
        Is given a `Progress` as the run goes on.
    slack
        Round ``x + slack``. This is for points whose positive coordinates hold no solution.

    Returns
    -------
    Lottery
        With its `beta`, its `mean`, the `bound` that was proven, and why it `stopped`.

    Raises
    ------
    NoExactLotteryError
        In exact mode. It carries an inequality that the solutions meet and x breaks.
    InfeasibleError
        If no solution keeps to the coordinates where x is positive.
    OracleError
        If an answer is no solution.
    OutOfTimeError
        If the time limit passes before any solution is found.
    MetaroundError
        If x lies outside the relaxation, or the oracle does not take the mode's losses.

    References
    ----------
    Carr and Vempala (2002), Randomized metarounding. Mitsuboshi, Hatano and Takimoto (2023),
    Online combinatorial linear optimization via a Frank-Wolfe based metarounding algorithm.

    Examples
    --------
    >>> from metaround import SetCover
    >>> triangle = SetCover([[1, 1, 0], [0, 1, 1], [1, 0, 1]])
    >>> round(metaround([0.5, 0.5, 0.5], triangle).beta, 4)
    1.3333
    """
    require_choice(method, METHODS, "method")
    require_number(eps, "eps", 1e-9)
    require_number(slack, "slack", 0)
    for what, value in (("target", target), ("time_limit", time_limit)):
        if value is not None:
            require_number(value, what, 0)
    require_callback(callback)
    with time_budget(time_limit):
        bound = oracle_for(x, oracle, mode)
        mode = mode or bound.problem.mode
        run = Run(callback)
        if mode not in ("exact", "nearest"):
            return _scaled_lottery(x, bound, mode, METHODS[method], eps, target, slack, run)
        from metaround.api.exact import exact_lottery

        chosen = None if oracle is bound.problem else bound
        return exact_lottery(x, bound.problem, chosen, method, slack, run)


def _scaled_lottery(
    x: Any,
    oracle: ProblemOracle,
    mode: Mode,
    method: Method,
    eps: float,
    target: float | None,
    slack: float,
    run: Run,
) -> Lottery:
    """A lottery whose mean is at most beta times x or, in pack mode, at least that."""
    _require_mode(oracle, mode)
    problem = oracle.problem
    point = given = _point(x, problem) + slack
    given[given <= NOISE] = 0.0
    checked = run.counting(oracle.checked())
    if mode == "pack":
        point, found = pack(given, checked, method, eps, run, target)
    else:
        with explaining_zeros(point, checked):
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


def oracle_for(x: Any, oracle: Problem | OracleLike, mode: Mode | None) -> ProblemOracle:
    """The oracle with its problem. A bare one gets a problem with the coordinates of `x`."""
    if isinstance(oracle, Problem):
        return oracle.oracle()
    if isinstance(oracle, ProblemOracle):
        return oracle
    # A plain function has declared nothing, so the mode that its owner chose speaks for it.
    declared = oracle if isinstance(oracle, Oracle) else Oracle(oracle, signed=True)
    if mode == "pack":
        declared = replace(declared, signed=True)
    return Problem(declared, names=Coordinates.of(x, "x")).oracle()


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
