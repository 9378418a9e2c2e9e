"""`metaround`: from a fractional point to a lottery."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from metaround.api.scaled import scaled_lottery
from metaround.api.tight import scale_of, tight_lottery
from metaround.arrays import Mode
from metaround.clock import time_budget
from metaround.coordinates import Coordinates
from metaround.errors import MetaroundError, require_callback, require_choice, require_number
from metaround.lottery import Lottery
from metaround.oracle import Oracle
from metaround.problem import OracleLike, Problem, ProblemOracle
from metaround.rounding.methods import METHODS
from metaround.rounding.methods.proving import cheapest_first
from metaround.rounding.run import Progress, Run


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
    tight: bool | float = False,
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
        A problem, one of its oracles, or a function from a loss to a cheap solution. A `Model`
        is searched, and a proof is then tried with a fixed budget of work. Its oracle "exact"
        proves to the end.
    eps
        How near the oracle's worst ratio β must come. Where β is below 1, it is a part of β. In
        nearest mode it is the relative gap between the distance and its bound.
    mode
        "cover", "pack", "exact" or "nearest". By default, the problem's own.
    method
        "auto", or one of the baselines "lp", "erlp" and "softboost".
    target
        Stop as soon as β reaches this, or in nearest mode the distance.
    time_limit
        Stop after this many seconds, with the best lottery so far. Ctrl-C does the same.
    callback
        Is given a `Progress` as the run goes on.
    slack
        Round ``x + slack``. This is for points whose positive coordinates hold no solution.
    tight
        True makes the mean equal to β · x, to 1e-9, with at most n more solutions. A number makes
        it that multiple of x. Coordinates are dropped from a packing's solutions and added to a
        cover's, whose mean stops at the upper bounds. The problem must be able to test solutions.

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
        If x lies outside the relaxation, or the oracle does not take the mode's losses. With
        `tight`, also if the scale is not reached, or if changing a coordinate breaks a solution.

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
    scale = scale_of(tight)
    with time_budget(time_limit):
        bound = oracle_for(x, oracle, mode)
        mode = mode or bound.problem.mode
        run = Run(callback)
        if mode not in ("exact", "nearest"):
            way = METHODS[method]
            if method == "auto":
                bound, way = cheapest_first(bound, is_chosen=oracle is not bound.problem)
            rounding = partial(scaled_lottery, x, bound, mode, way, slack, run)
            if tight:
                return tight_lottery(rounding, bound.problem, scale, eps, target)
            return rounding(eps, target)
        if tight:
            raise MetaroundError(
                f"Mode {mode!r} has no scale to be tight at. Drop tight, or choose the mode "
                "'cover' or 'pack'."
            )
        from metaround.api.exact import exact_lottery
        from metaround.api.nearest import nearest_lottery

        chosen = None if oracle is bound.problem else bound
        if mode == "nearest":
            return nearest_lottery(x, bound.problem, chosen, method, slack, run, eps, target)
        return exact_lottery(x, bound.problem, chosen, method, slack, run)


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
