"""The option `tight` of `metaround`."""

from collections.abc import Callable
from dataclasses import replace
from math import inf
from numbers import Real

import numpy as np

from metaround.clock import OutOfTimeError, time_budget, time_left
from metaround.errors import MetaroundError
from metaround.lottery import Lottery, display
from metaround.lottery.facts import PROOF_NOISE
from metaround.lottery.gap import nothing_better
from metaround.mixture import Mixture
from metaround.problem import Problem
from metaround.rounding.tight import tightened

Rounding = Callable[[float, float | None], Lottery]
"""Gives a cover or a packing of x, for an `eps` and a `target`."""

_SEARCH_PART = 0.8
"""The part of a time limit that the search gets. The rest is for changing its solutions."""

_HAIR = 1e-10
"""A β that misses the scale by this part of it has reached it, but for rounding."""

_FINEST_EPS = 1e-9


def scale_of(tight: bool | float) -> float | None:
    """The β that `tight` asks for, or None if it is only true or false."""
    if isinstance(tight, bool | np.bool_):
        return None
    if not isinstance(tight, Real) or not 0 < tight < inf:
        raise MetaroundError(f"tight is {tight!r}; it must be True, False or a number above 0.")
    return float(tight)


def tight_lottery(
    rounding: Rounding, problem: Problem, scale: float | None, eps: float, target: float | None
) -> Lottery:
    """A lottery whose mean is `scale` times x. Without a scale, it is the best β that is found."""
    if scale is not None and target is not None:
        raise MetaroundError(f"tight={scale:g} is a target already. Give only one of the two.")
    if not problem.can_test:
        raise MetaroundError(
            "A tight lottery changes the oracle's solutions, but nothing here can test the changed "
            "ones. Give a Problem with is_solution= or with a relaxation."
        )
    with time_budget(_SEARCH_PART * time_left()):
        loose = rounding(eps, target) if scale is None else _reaching(scale, rounding, eps)
    goal = (loose.beta if scale is None else scale) * loose.point
    try:
        found = Mixture(loose.solutions, loose.weights)
        solutions, weights = tightened(found, goal, loose.mode == "pack", problem)
    except OutOfTimeError:
        raise OutOfTimeError(
            "The time limit passed while the lottery was being made tight. Allow more time."
        ) from None
    return replace(loose, solutions=solutions, weights=weights, tight=True)


def _reaching(scale: float, rounding: Rounding, eps: float) -> Lottery:
    """A lottery whose β is `scale` or better."""
    lottery = rounding(eps, scale)
    near = abs(lottery.beta - scale) <= eps * max(lottery.beta, scale)
    if _misses(lottery, scale) and near and lottery.stopped == "converged":
        # The scale may be just what the oracle can give, as its guarantee often is.
        lottery = lottery if _rules_out(lottery, scale) else rounding(_FINEST_EPS, scale)
    if _misses(lottery, scale):
        raise _missed_error(lottery, scale)
    return lottery


def _shortfall(lottery: Lottery, beta: float, scale: float) -> float:
    return (scale - beta if lottery.mode == "pack" else beta - scale) / scale


def _misses(lottery: Lottery, scale: float) -> bool:
    return bool(lottery.point.any()) and _shortfall(lottery, lottery.beta, scale) > _HAIR


def _rules_out(lottery: Lottery, scale: float) -> bool:
    return lottery.bound is not None and _shortfall(lottery, lottery.bound, scale) > PROOF_NOISE


def _missed_error(lottery: Lottery, scale: float) -> MetaroundError:
    proven = nothing_better(lottery) or "no bound on beta is proven"
    remedy = f"Ask for a {'lower' if lottery.mode == 'pack' else 'higher'} scale"
    if _rules_out(lottery, scale):
        remedy += "."
    elif lottery.stopped in ("time_limit", "interrupted"):
        remedy += ", or allow more time: the search was cut short."
    else:
        remedy += ", or use a better oracle."
    return MetaroundError(
        f"The scale {scale:.9g} was not reached. The best lottery found has beta = "
        f"{display.beta_bound(lottery)}, and {proven}. {remedy}"
    )
