"""Telling a user why x has no exact lottery."""

import numpy as np

from metaround.arrays import Vector
from metaround.clock import time_left
from metaround.coordinates import Coordinates, Form
from metaround.errors import NoExactLotteryError
from metaround.problem import Problem, ProblemOracle
from metaround.rounding.decompose.separation import Inequality, separate_from_relaxation

_TERMS_SHOWN = 12
_NEAREST = " Mode 'nearest' gives the lottery whose mean is nearest to x."


def offer_of_nearest(problem: Problem) -> str:
    """A sentence to end a refusal with, or nothing if no oracle takes losses of any sign."""
    return _NEAREST if any(problem.oracle(name).signed for name in problem.oracles) else ""


def outside_error(x: Vector, problem: Problem, reason: str, form: Form) -> NoExactLotteryError:
    """For a point outside the relaxation, for the `reason` given in words."""
    error = NoExactLotteryError(f"No exact lottery exists, as {reason}{offer_of_nearest(problem)}")
    error.proven = True
    return _carrying(error, separate_from_relaxation(x, problem.relaxation), x, form)


def out_of_reach_error(
    broken: Inequality | None, x: Vector, oracle: ProblemOracle, form: Form
) -> NoExactLotteryError:
    """For a point that `oracle` did not reach, with the `broken` inequality if one was found."""
    in_time = time_left() > 0  # A later answer may not be the oracle's best.
    proven = oracle.exact and in_time and broken is not None
    message = "No exact lottery exists" if proven else "No exact lottery was found"
    if broken is not None:
        whose = "every solution" if proven else "the oracle's best answer"
        message += f": {whose} has {_in_words(broken, x, oracle.problem.coordinates)}"
    if not oracle.exact:
        message += ". That is no proof, as the oracle is not declared exact (ratio=1)"
    elif not in_time:
        message += ". That is no proof, as the time limit passed"
    natural = "cover" if oracle.problem.sense == "min" else "pack"
    advice = f" Mode {natural!r} may come within a factor." if oracle.problem.nonnegative else ""
    error = NoExactLotteryError(f"{message}.{advice}{_NEAREST}")
    error.proven = proven
    return error if broken is None else _carrying(error, broken, x, form)


def _carrying(
    error: NoExactLotteryError, broken: Inequality, x: Vector, form: Form
) -> NoExactLotteryError:
    error.coefficients, error.bound = form(broken.coefficients), float(broken.bound)
    error.value = float(broken.coefficients @ x)
    return error


def _in_words(broken: Inequality, x: Vector, coordinates: Coordinates) -> str:
    """The inequality and how `x` breaks it, turned round if that saves minus signs."""
    sign = 1.0 if broken.coefficients.sum() >= 0 else -1.0
    coefficients = sign * broken.coefficients
    used = np.flatnonzero(coefficients)
    terms = []
    for i in used[:_TERMS_SHOWN].tolist():
        size, label = f"{abs(coefficients[i]):.6g}", coordinates.labels[i]
        name = repr(label) if coordinates.named else f"c[{label}]"
        terms += ["+" if coefficients[i] > 0 else "-", name if size == "1" else f"{size} {name}"]
    if len(used) > _TERMS_SHOWN:
        terms.append(f"+ ({len(used) - _TERMS_SHOWN:,} more terms)")
    total, relation = " ".join(terms).removeprefix("+ "), "at most" if sign > 0 else "at least"
    return (
        f"{total} {relation} {sign * broken.bound + 0.0:.9g}, "
        f"but x has {coefficients @ x + 0.0:.9g}"
    )
