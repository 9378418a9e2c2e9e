"""Exact mode of `metaround`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from metaround.api.point import attainable, outside, rounding_radius
from metaround.arrays import NOISE, Vector
from metaround.clock import time_left
from metaround.coordinates import Coordinates, Form
from metaround.errors import MetaroundError, NoExactLotteryError
from metaround.lottery import EXACT, Lottery
from metaround.problem import Problem, ProblemOracle
from metaround.relaxation import TOLERANCE
from metaround.rounding.decompose import ExactSearch, Mixture, decompose_directly
from metaround.rounding.decompose.face import Inequality
from metaround.rounding.leximin.oracles import usable_oracles
from metaround.rounding.run import Progress

_TERMS_SHOWN = 12


def exact_lottery(
    x: Any,
    problem: Problem,
    oracle: ProblemOracle | None,
    *,
    direct: bool,
    slack: float,
    callback: Callable[[Progress], object] | None,
) -> Lottery:
    """Decompose `x`, through the problem's `direct` way if it has one, and else `oracle`.

    Without `oracle`, those of the problem's that take losses of any sign are used.
    """
    if slack:
        raise MetaroundError("An exact lottery has no slack. Drop it, or use mode 'cover'.")
    signed = not problem.nonnegative
    given = problem.coordinates.vector(x, "x", missing=0.0, signed=signed, tolerance=TOLERANCE)
    given[(np.abs(given) if signed else given) <= NOISE] = 0.0
    form, radius = problem.coordinates.form(x), rounding_radius(given)
    if oracle is not None and not oracle.signed:
        raise _needs_signs(f"the {oracle.name} oracle takes")
    if (point := attainable(given, radius, problem)) is None:
        raise _outside(given, problem, form)

    checked = []
    found: Mixture | Inequality | None
    found = decompose_directly(problem.decomposer, point) if direct else None
    if found is None:
        oracles = usable_oracles(problem, 0.0) if oracle is None else [oracle]
        if not oracles:
            raise _needs_signs("the problem's oracles take")
        checked = [each.checked() for each in oracles]
        search = ExactSearch(given, radius, checked, callback, nonnegative=problem.nonnegative)
        found = search.run(point)
        if not isinstance(found, Mixture):
            raise _out_of_reach(found, given, oracles[-1], form)

    solutions, weights, stopped = found.heaviest_first()
    if stopped == "converged":
        mean, near = weights @ solutions, 0.99 * EXACT * max(1.0, np.abs(given).max())
        point = next(aim for aim in (given, point, mean) if np.abs(mean - aim).max() <= near)
    return Lottery(
        point,
        solutions,
        weights,
        coordinates=problem.coordinates,
        form=form,
        mode="exact",
        oracle_calls=sum(each.calls for each in checked),
        stopped=stopped,
        moved=float(np.abs(point - given).max()),
    )


def _needs_signs(subject: str) -> MetaroundError:
    return MetaroundError(
        f"Mode 'exact' sends the oracle both losses and gains, but {subject} only one kind. "
        "Use mode 'cover' or 'pack', or an oracle with signed=True."
    )


def _outside(x: Vector, problem: Problem, form: Form) -> NoExactLotteryError:
    reason = problem.relaxation.violation(x) or ""
    error = NoExactLotteryError(f"No exact lottery exists, as {outside(x, problem, reason)}")
    error.proven = True
    polytope = problem.relaxation.polytope
    if polytope is not None and not polytope.has_auxiliaries:
        broken = _broken_constraint(x, problem)
    else:  # The plane that touches the relaxation at its point nearest to x.
        nearest = problem.relaxation.region.projector()(x)
        normal = (x - nearest) / np.abs(x - nearest).max()
        broken = Inequality(normal, float(normal @ nearest))
    return _carrying(error, broken, x, form)


def _broken_constraint(x: Vector, problem: Problem) -> Inequality:
    """The bound or row of a polytope that `x` breaks most."""
    polytope = problem.relaxation.polytope
    assert polytope is not None
    values, lower, upper = x, polytope.lower, polytope.upper
    if by_row := polytope.broken_bound(x, str, 1e-6) is None:
        values, lower, upper = polytope.matrix @ x, polytope.row_lower, polytope.row_upper
    i = int((np.maximum(lower - values, values - upper) / np.maximum(1, np.abs(values))).argmax())
    row = polytope.matrix[[i]].toarray()[0] if by_row else np.eye(1, len(x), i)[0]
    return Inequality(row, upper[i]) if values[i] > upper[i] else Inequality(0.0 - row, -lower[i])


def _out_of_reach(
    broken: Inequality | None, x: Vector, oracle: ProblemOracle, form: Form
) -> NoExactLotteryError:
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
    error = NoExactLotteryError(f"{message}.{advice}")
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
