"""`metaround`: from a fractional point to a lottery."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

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
from metaround.rounding.search import Search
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

    `oracle` is a problem, one of its oracles, or a function from a loss to a cheap solution.
    However the run ends, ``mean <= beta * x`` in cover mode and ``mean >= beta * x`` in pack
    mode. That bounds the expected cost of a draw under every non-negative loss; one draw may
    cost more. A run that converged has beta within `eps` of the oracle's worst ratio to x, or
    better, so an oracle with ratio alpha against the relaxation gives ``beta <= alpha + eps``
    (Mitsuboshi, Hatano and Takimoto, 2023). You need not know alpha. Where beta is below 1, `eps`
    is a part of it.

    In exact mode the mean is x to 1e-9, with at most n + 1 solutions, or `NoExactLotteryError`
    carries an inequality that the solutions meet and x breaks. If x was typed to a few decimals,
    it is first moved by no more than its rounding, and the lottery's `moved` says how far.

    The run stops early once beta reaches `target`, after `time_limit` seconds, or on Ctrl-C.
    `callback` is called as it goes, with the fields `beta`, `oracle_calls` and `seconds`.
    `slack` rounds ``x + slack``, for points whose positive coordinates hold no solution.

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
        problem = bound.problem
        mode = mode or problem.mode
        if mode == "exact":
            from metaround.api.exact import exact_lottery

            if method not in ("auto", "lp"):
                raise MetaroundError(
                    f"The method {method!r} has no exact mode. Use 'auto' or 'lp', or choose the "
                    "mode 'cover' or 'pack'."
                )
            chosen, direct = None if oracle is problem else bound, method == "auto"
            return exact_lottery(x, problem, chosen, direct=direct, slack=slack, callback=callback)
        _require_mode(bound, mode)
        point = given = _point(x, problem) + slack
        given[given <= NOISE] = 0.0
        run = Run(callback)
        checked = run.counting(bound.checked())
        if mode == "pack":
            point, found = pack(given, checked, METHODS[method], eps, run, target)
        else:
            with explaining_zeros(point, checked):
                found = Search(point, 1.0, checked, eps, run, target).solve(METHODS[method])
    return Lottery(
        point,
        found.solutions,
        found.weights,
        coordinates=problem.coordinates,
        form=problem.coordinates.form(x),
        mode=mode,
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
    require_choice(mode, ("cover", "pack", "exact"), "mode")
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
